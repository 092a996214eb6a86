"""What a .blend file stores: `Object.flock`, `Collection.flock` and `Scene.flock`."""

from collections.abc import Callable
from typing import cast

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, Object, PropertyGroup

from ...shot.direction import Encounter, Network, Path, Pattern, Perch, Wind
from ...shot.flocks import Emitter, Flock, Weights, plain_flock
from ...shot.model import Shot
from ...shot.placed import Goal, Volume
from ...shot.species import SPECIES
from ..declared import declares, property_value
from ..roles import active_flock, emitters_of, select_only
from ..units import metres_per_unit
from .look import FlockBake, FlockLook

ROLES = [
    ("NONE", "None", "An ordinary object"),
    ("FLOCK", "Flock", "Holds a flock's settings"),
    ("EMITTER", "Emitter", "Gives birth to boids"),
    ("GOAL", "Goal", "Draws boids to it"),
    ("VOLUME", "Volume", "Keeps boids inside it"),
    ("PATH", "Path", "A curve that boids follow"),
    ("PATTERN", "Pattern", "A figure that boids fly"),
    ("NETWORK", "Network", "A mesh whose edges boids patrol"),
    ("ENCOUNTER", "Encounter", "A leader, prey or threat"),
    ("PERCH", "Perch", "Boids land on it"),
]
METHODS = [
    ("AUTO", "Automatic", "Keyframes, unless there would be too many"),
    ("KEYFRAMES", "Keyframes", "One ordinary keyed object for each boid"),
    ("INSTANCES", "Instances", "The flight is stored in the file and played by Geometry Nodes; for large flocks"),
]
TIMINGS = [
    ("START", "At the Start", "All are born on the first frame of the bake"),
    ("BURST", "Burst", "All are born on one frame"),
    ("STREAM", "Stream", "They are born evenly from one frame to another"),
]


def _has_role(role: str) -> Callable[[PropertyGroup, Object], bool]:
    return lambda _, obj: obj.flock.role == role and bool(obj.users_scene)


def apply_species(settings: PropertyGroup, context: Context) -> None:
    metres = metres_per_unit(context.scene)
    for name, value in SPECIES[settings.species].settings.items():
        setattr(settings, name, property_value(settings, name, value, metres))
    # A range that Add Flock chose belongs to the old species; one that the artist typed is theirs.
    flock = cast(Object, settings.id_data)
    if settings.roam and settings.roam == flock.flock.usual_range:
        count = sum(obj.flock.emitter.count for obj in emitters_of(context.scene, flock))
        settings.roam = flock.flock.usual_range = plain_flock(settings.species).usual_range(count) / metres


def _start_with_the_scene(emitter: PropertyGroup, context: Context) -> None:
    if emitter.timing != "START" and not emitter.is_property_set("frame_start"):
        emitter.frame_start = context.scene.frame_start
    if emitter.timing == "STREAM" and not emitter.is_property_set("frame_end"):
        emitter.frame_end = emitter.frame_start + 48


def _show_shape(settings: PropertyGroup, _: Context) -> None:
    if settings.id_data.type == "EMPTY":
        settings.id_data.empty_display_type = "SPHERE" if settings.shape == "sphere" else "CUBE"


def _show_radius(settings: PropertyGroup, _: Context) -> None:
    if settings.id_data.type == "EMPTY":
        settings.id_data.empty_display_size = settings.radius


@declares(Flock, species=apply_species)
class FlockSettings(PropertyGroup):
    pass


@declares(Weights)
class FlockWeights(PropertyGroup):
    pass


@declares(Emitter, skip=["shape", "frame_start", "frame_end"])
class FlockEmitter(PropertyGroup):
    frame_start: IntProperty(name="Start", description="The frame of the first birth", default=1, options=set())
    frame_end: IntProperty(name="End", description="The frame of the last birth", default=49, options=set())
    flock: PointerProperty(type=Object, name="Flock", description="The flock that it feeds", poll=_has_role("FLOCK"))
    timing: EnumProperty(
        items=TIMINGS, name="Timing", description="When boids are born", options=set(), update=_start_with_the_scene
    )
    shape: EnumProperty(
        items=[("box", "Box", "A box"), ("sphere", "Sphere", "A sphere, or an ellipsoid when scaled unevenly")],
        name="Shape",
        description="Where boids are born. A mesh emits from its surface instead",
        options=set(),
        update=_show_shape,
    )


@declares(Goal, radius=_show_radius)
class FlockGoal(PropertyGroup):
    next: PointerProperty(
        type=Object,
        name="Next Goal",
        description="The goal to fly on to; if empty, the one that was added after this one",
        poll=_has_role("GOAL"),
    )


@declares(Volume, shape=_show_shape)
class FlockVolume(PropertyGroup):
    pass


@declares(Path)
class FlockPath(PropertyGroup):
    pass


@declares(Pattern)
class FlockPattern(PropertyGroup):
    pass


@declares(Network)
class FlockNetwork(PropertyGroup):
    pass


@declares(Encounter)
class FlockEncounter(PropertyGroup):
    other_flock: PointerProperty(
        type=Object,
        name="Other Flock",
        description="React to this flock's boids, not to this object",
        poll=_has_role("FLOCK"),
    )


@declares(Perch)
class FlockPerch(PropertyGroup):
    on_edges: BoolProperty(name="On Edges", description="Land along the mesh's edges, not on its faces", options=set())


@declares(Wind, skip=["kind", "strength", "gust_size", "reach", "falloff"])
class FlockWind(PropertyGroup):
    pass


class FlockLink(PropertyGroup):
    flock: PointerProperty(type=Object, name="Flock", poll=_has_role("FLOCK"))


class FlockBelonging(PropertyGroup):
    object: PointerProperty(type=Object)


class FlockCollection(PropertyGroup):
    is_obstacle: BoolProperty(name="Obstacle", description="Boids fly round all that is in it", options=set())
    flocks: CollectionProperty(type=FlockLink, description="The flocks that it acts on; none means all")


class FlockHero(PropertyGroup):
    """On the hero and not on its flock, so that a duplicate of the flock has no heroes."""

    flock: PointerProperty(type=Object, name="Flock", description="The flock that it was taken from")
    index: IntProperty(name="Boid", description="The boid of that flock whose place it takes", options=set())


class FlockObject(PropertyGroup):
    version: IntProperty(description="The format of these settings", options={"HIDDEN"})
    order: IntProperty(description="Its place among its kind, so that renaming changes no take", options={"HIDDEN"})
    role: EnumProperty(items=ROLES, name="Role", description="What the object is to the flocks", options=set())
    is_obstacle: BoolProperty(name="Obstacle", description="Boids fly round it and its children", options=set())
    flocks: CollectionProperty(type=FlockLink, description="The flocks that it acts on; none means all")
    usual_range: FloatProperty(description="The range that was chosen for its species", options={"HIDDEN"})
    belongings: CollectionProperty(type=FlockBelonging, description="What is appended with it", options={"HIDDEN"})
    settings: PointerProperty(type=FlockSettings)
    weights: PointerProperty(type=FlockWeights)
    look: PointerProperty(type=FlockLook)
    bake: PointerProperty(type=FlockBake)
    hero: PointerProperty(type=FlockHero)
    emitter: PointerProperty(type=FlockEmitter)
    goal: PointerProperty(type=FlockGoal)
    volume: PointerProperty(type=FlockVolume)
    path: PointerProperty(type=FlockPath)
    pattern: PointerProperty(type=FlockPattern)
    network: PointerProperty(type=FlockNetwork)
    encounter: PointerProperty(type=FlockEncounter)
    perch: PointerProperty(type=FlockPerch)
    wind: PointerProperty(type=FlockWind)


def _active_index(settings: PropertyGroup) -> int:
    active = bpy.context.view_layer.objects.active
    return settings.id_data.objects.find(active.name) if active else -1


def _flock_index(settings: PropertyGroup) -> int:
    flock = active_flock(bpy.context)
    return settings.id_data.objects.find(flock.name) if flock else -1


def _activate(settings: PropertyGroup, index: int) -> None:
    select_only(bpy.context, settings.id_data.objects[index])


def _clearance_in_metres(settings: PropertyGroup, context: Context) -> None:
    if not settings.is_property_set("lens_clearance"):
        settings.lens_clearance /= metres_per_unit(context.scene)


class FlockNote(PropertyGroup):
    text: StringProperty()


@declares(Shot, skip=["version", "fps"])
class FlockScene(PropertyGroup):
    version: IntProperty(description="The format of these settings", options={"HIDDEN"})
    use_range: BoolProperty(name="Own Range", description="Bake other frames than the scene's", options=set())
    method: EnumProperty(items=METHODS, name="Method", description="How the flight is stored", options=set())
    use_lock: BoolProperty(
        name="Lock", description="A bake keeps the last bake up to this frame, and flies only the rest", options=set()
    )
    lock_frame: IntProperty(name="Lock Frame", description="The last frame that a bake keeps", default=1, options=set())
    use_lens: BoolProperty(
        name="Keep Off the Lens",
        description="Boids keep clear of the scene's camera, or of each marker's camera while it is on",
        options=set(),
        update=_clearance_in_metres,
    )
    lens_clearance: FloatProperty(
        name="Clearance",
        description="No boid comes nearer to the camera than this",
        default=2,
        min=0.01,
        subtype="DISTANCE",
        options=set(),
    )
    warnings: CollectionProperty(type=FlockNote, description="What the last bake warned of")
    active_flock: PointerProperty(type=Object, description="The flock that the panel shows", options={"HIDDEN"})
    flock_index: IntProperty(name="Active Flock", get=_flock_index, set=_activate, options={"HIDDEN"})
    active_index: IntProperty(name="Active Object", get=_active_index, set=_activate, options={"HIDDEN"})


CLASSES = [
    FlockSettings, FlockWeights, FlockEmitter, FlockGoal, FlockVolume, FlockPath, FlockPattern, FlockNetwork,
    FlockEncounter, FlockPerch, FlockWind, FlockLink, FlockBelonging, FlockCollection, FlockHero, FlockObject,
    FlockNote, FlockScene,
]  # fmt: skip
