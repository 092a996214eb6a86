"""`Object.flock` and `Collection.flock`."""

# mypy: disable-error-code="valid-type"

import math
from collections.abc import Callable

import bpy
from bpy.props import CollectionProperty, FloatProperty, IntProperty, PointerProperty
from bpy.types import Context, Object, PropertyGroup

from ...shot.direction import Wind
from ...shot.flocks import Emitter, Flock, Weights, plain_flock
from ...shot.placed import Goal, Volume
from ...shot.species import SPECIES
from ...shot.traits import Traits
from .. import props
from ..declared import counting, declares, property_value
from ..roles import boid_count, has_role
from ..scene.role import Direction
from ..scene.role_table import DIRECTIONS, ROLES
from ..scene.timeline import frame_range
from ..stretching import playhead
from ..units import metres_per_unit
from .counts import follow_count
from .look import FlockBake, FlockLook, show_followers
from .tuning import FlockPins, FlockWish

ROLE_ITEMS = [(role.key, role.label, role.about) for role in ROLES]
TIMINGS = [
    ("START", "At the Start", "All are born on the first frame of the bake"),
    ("BURST", "Burst", "All are born on one frame"),
    ("STREAM", "Stream", "They are born evenly from one frame to another"),
]


def apply_species(settings: "bpy.types.FlockSettings", context: Context) -> None:
    metres = metres_per_unit(context.scene)
    for name, value in SPECIES[settings.species].settings.items():
        setattr(settings, name, property_value(settings, name, value, metres))
    # A range that Add Flock chose belongs to the old species; one that the artist typed is theirs.
    flock = settings.id_data
    if settings.roam and settings.roam == flock.flock.usual_range:
        count = boid_count(context.scene, flock)
        settings.roam = flock.flock.usual_range = plain_flock(settings.species).usual_range(count) / metres


def _start_with_the_scene(emitter: "bpy.types.FlockEmitter", context: Context) -> None:
    if emitter.timing != "START" and not emitter.is_property_set("frame_start"):
        emitter.frame_start = context.scene.frame_start
    if emitter.timing == "STREAM" and not emitter.is_property_set("frame_end"):
        emitter.frame_end = emitter.frame_start + 48


def _show_shape(settings: "bpy.types.FlockVolume", _: Context) -> None:
    if settings.id_data.type == "EMPTY":
        settings.id_data.empty_display_type = {"sphere": "SPHERE", "camera": "PLAIN_AXES"}.get(settings.shape, "CUBE")


def _default_frame(name: str, share: float) -> Callable[[PropertyGroup, Context], None]:
    """A frame that is turned on starts as the current one. If that is the first, it starts so far through the shot."""

    def update(settings: PropertyGroup, context: Context) -> None:
        if not settings.is_property_set(name):
            (first, last), now = frame_range(context.scene), playhead(context.scene)
            setattr(settings, name, now if first < now <= last else math.floor(first + (last - first) * share))

    return update


def _show_radius(settings: "bpy.types.FlockGoal", _: Context) -> None:
    if settings.id_data.type == "EMPTY":
        settings.id_data.empty_display_size = settings.radius


def _preroll_by_hand(settings: "bpy.types.FlockSettings", _: Context) -> None:
    if settings.auto_preroll:
        settings.auto_preroll = False


def _preroll_by_itself(settings: "bpy.types.FlockSettings", _: Context) -> None:
    if settings.auto_preroll and settings.preroll:
        settings.preroll = 0
        settings.auto_preroll = True


@declares(
    Flock, species=apply_species, followers=show_followers, preroll=_preroll_by_hand, auto_preroll=_preroll_by_itself
)
class FlockSettings(PropertyGroup):
    wingspan: props.number(
        "Wingspan",
        "The width of a boid from wing tip to wing tip. Spacing and other distances grow with it",
        subtype="DISTANCE",
        min=0,
        override={"LIBRARY_OVERRIDABLE"},
        get=lambda settings: 2 * settings.radius,
        set=lambda settings, width: setattr(settings, "radius", width / 2),
    )


@declares(Weights)
class FlockWeights(PropertyGroup):
    pass


@declares(Traits)
class FlockTraits(PropertyGroup):
    pass


@declares(Emitter, skip=["shape", "frame_start", "frame_end"], count=follow_count)
class FlockEmitter(PropertyGroup):
    frame_start: props.integer("Start", "The frame of the first birth", default=1)
    frame_end: props.integer("End", "The frame of the last birth", default=49)
    flock: props.pointer("Flock", "The flock that its boids belong to", type=Object, poll=has_role("FLOCK"))
    timing: props.choice("Timing", "When boids are born", items=TIMINGS, update=_start_with_the_scene)
    shape: props.choice(
        "Shape",
        "Where boids are born. A mesh emits from its surface instead",
        items=[("box", "Box", "A box"), ("sphere", "Sphere", "A sphere, or an ellipsoid when scaled unevenly")],
        update=_show_shape,
    )


@declares(
    Goal,
    radius=_show_radius,
    use_arrive_frame=_default_frame("arrive_frame", 0.75),
    use_frame_start=_default_frame("frame_start", 0.5),
    use_frame_end=_default_frame("frame_end", 0.5),
)
class FlockGoal(PropertyGroup):
    next: props.pointer(
        "Next Goal",
        "The goal to fly on to; if empty, the one that was added after this one",
        type=Object,
        poll=has_role("GOAL"),
    )


@declares(Volume, skip=["fov", "aspect", "shift"], shape=_show_shape, use_exit_frame=_default_frame("exit_frame", 0.9))
class FlockVolume(PropertyGroup):
    camera: props.pointer(
        "Camera",
        "The camera whose view it is; if empty, the scene's camera, with the cuts that markers make",
        type=Object,
        poll=lambda _, obj: obj.type == "CAMERA",
    )
    own_aspect: props.number("Aspect", "The picture's width over its height; 0 follows the render", min=0)


def _group_of(direction: Direction) -> type:
    group = type(f"Flock{direction.key.title()}", (PropertyGroup,), {"__annotations__": dict(direction.properties)})
    return declares(direction.section, use_arrive_frame=_default_frame("arrive_frame", 0.75))(group)


DIRECTION_GROUPS = {direction.group_name: _group_of(direction) for direction in DIRECTIONS.values()}


@declares(Wind, skip=["kind", "strength", "gust_size", "reach", "falloff"])
class FlockWind(PropertyGroup):
    pass


class FlockLink(PropertyGroup):
    flock: PointerProperty(type=Object, name="Flock", poll=has_role("FLOCK"))


class FlockBelonging(PropertyGroup):
    object: PointerProperty(type=Object)


class FlockCollection(PropertyGroup):
    bake: PointerProperty(type=FlockBake)
    is_obstacle: props.switch("Obstacle", "Boids fly around all that is in it")
    flocks: CollectionProperty(type=FlockLink, description="The flocks that it acts on; none means all")


class FlockHero(PropertyGroup):
    """On the hero and not on its flock, so that a duplicate of the flock has no heroes."""

    flock: props.pointer("Flock", "The flock that it was taken from", type=Object)
    index: props.integer("Boid", "The boid of that flock whose place it takes")


class FlockObject(PropertyGroup):
    version: IntProperty(description="The format of these settings", options={"HIDDEN"})
    order: IntProperty(description="Its place among its kind, so that renaming changes no take", options={"HIDDEN"})
    role: props.choice("Role", "What the object is to the flocks", items=ROLE_ITEMS)
    is_obstacle: props.switch("Obstacle", "Boids fly around it and its children")
    is_muted: props.switch(
        "Mute", "Leave it out of the preview, the next bake and the shot file", update=counting(None)
    )
    flocks: CollectionProperty(type=FlockLink, description="The flocks that it acts on; none means all")
    usual_range: FloatProperty(description="The range that was chosen for its species", options={"HIDDEN"})
    fitted_count: IntProperty(description="The Count for which its size was chosen", options={"HIDDEN"})
    belongings: CollectionProperty(type=FlockBelonging, description="What is appended with it", options={"HIDDEN"})
    settings: PointerProperty(type=FlockSettings)
    weights: PointerProperty(type=FlockWeights)
    traits: PointerProperty(type=FlockTraits)
    wish: PointerProperty(type=FlockWish)
    pins: PointerProperty(type=FlockPins)
    look: PointerProperty(type=FlockLook)
    bake: PointerProperty(type=FlockBake)
    hero: PointerProperty(type=FlockHero)
    emitter: PointerProperty(type=FlockEmitter)
    goal: PointerProperty(type=FlockGoal)
    volume: PointerProperty(type=FlockVolume)
    wind: PointerProperty(type=FlockWind)


FlockObject.__annotations__ |= {name: PointerProperty(type=group) for name, group in DIRECTION_GROUPS.items()}
