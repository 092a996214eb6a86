"""Operators that set a shot up."""

# mypy: disable-error-code="valid-type"

from itertools import zip_longest
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty
from bpy.types import Collection, Context, Event, Object, Scene

from ...errors import FlockError
from ...shot.flocks import MAX_BOIDS, Emitter, Flock, fitted_emitter, plain_flock
from ...shot.placed import Goal, Volume
from ...shot.settings import Group
from ...shot.species import SPECIES
from .. import manifest, props, roles
from ..scene.building import SceneBuilder
from ..scene.camera_view import depth_range, render_aspect, view_of
from ..scene.reading import SceneReader
from ..scene.timeline import frame_range
from ..units import metres_per_unit, tidy
from .reporting import ReportingOperator

SPECIES_ITEMS = [(name, name.title(), species.about) for name, species in SPECIES.items()]
KEEPING = {"GOAL": "circle", "PATH": "fly_on"}


class SetUpOperator(ReportingOperator):
    bl_options: set[Any] = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT"


class DirectingOperator(SetUpOperator):
    """By default boids vanish where they arrive. From a panel or a menu, that would leave the viewport empty."""

    keeps_boids: BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[Any]:
        self.keeps_boids = True
        return self.execute(context)

    def choose_arrival(self, scene: Scene, obj: Object) -> None:
        if self.keeps_boids and obj.flock.role in KEEPING and not _all_stream_to_the_end(scene):
            settings = getattr(obj.flock, obj.flock.role.lower())
            if settings.on_arrival == "vanish":
                settings.on_arrival = KEEPING[obj.flock.role]


def _all_stream_to_the_end(scene: Scene) -> bool:
    """Then new boids replace those that vanish, and a loop needs them to."""
    emitters = [obj.flock.emitter for obj in roles.with_role(scene, "EMITTER")]
    return bool(emitters) and all(e.timing == "STREAM" and e.frame_end >= frame_range(scene)[1] for e in emitters)


def builder(context: Context) -> SceneBuilder:
    collection = context.collection
    if collection.library or collection.override_library or any(map(manifest.is_baked, collection.objects[:1])):
        collection = context.scene.collection
    if not manifest.is_local(context.scene):
        raise FlockError(f"Scene '{context.scene.name}' is from another file; add to it there")
    return SceneBuilder(context.scene, collection)


def at_cursor(context: Context, section: Any, **data: Any) -> Any:
    location = np.array(context.scene.cursor.location) * metres_per_unit(context.scene)
    return Group(section).read({"location": location} | data, "")


def editable_selection(context: Context) -> list[Object]:
    objects = [obj for obj in context.selected_objects if not manifest.is_baked(obj)]
    for obj in objects:
        if obj.library:
            raise FlockError(
                f"'{obj.name}' is linked from another file; make a library override, or put it in a collection"
            )
    return objects


def _require_unused(mesh: Object, flock: Object) -> None:
    """An object has one role, and an emitter feeds one flock."""
    role, fed = mesh.flock.role, mesh.flock.emitter.flock
    if role == "EMITTER" and fed and fed != flock and fed.users_scene:
        raise FlockError(f"'{mesh.name}' is already an emitter of '{fed.name}'. Use a copy of it")
    if role not in ("NONE", "EMITTER"):
        label = mesh.flock.bl_rna.properties["role"].enum_items[role].name
        raise FlockError(f"'{mesh.name}' is already in use as {label}. Remove it from that list, or use a copy of it")


def editable(obj: Object) -> Object:
    if obj.library:
        raise FlockError(f"'{obj.name}' is linked from another file; make a library override to change it here")
    return obj


def _named(context: Context, name: str) -> Object:
    """By its full name, since a linked object may have the name of a local one."""
    objects = context.scene.objects
    obj = next((other for other in objects if other.name_full == name), None) or objects.get(name)
    if obj is None:
        raise FlockError(f"The scene has no object named '{name}'")
    return obj


def the_flock(context: Context) -> Object:
    flock = roles.active_flock(context)
    if flock is None:
        raise FlockError("The scene has no flock; press Add Flock")
    return flock


class FLOCK_OT_add(SetUpOperator):
    """Add a flock with an emitter at the 3D cursor, ready to bake"""

    bl_idname, bl_label = "flock.add", "Add Flock"

    species: props.choice("Species", "The animal", items=SPECIES_ITEMS, default="bat")
    count: props.integer(
        "Count", "How many boids", default=200, min=1, max=MAX_BOIDS, soft_max=5000, options={"SKIP_SAVE"}
    )

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if not self.properties.is_property_set("count"):
            self.count = SPECIES[self.species].usual_count
        return self.execute(context)

    def run(self, context: Context) -> None:
        plain = plain_flock(self.species)
        roam = plain.usual_range(self.count)
        data = {"species": self.species, "roam": roam, "emitters": [fitted_emitter(plain, self.count)]}
        flock = builder(context).flock(Group(Flock).read(data | {"auto_preroll": True, "auto_followers": True}, ""))
        flock.flock.usual_range = flock.flock.settings.roam
        flock.location = context.scene.cursor.location
        (emitter,) = roles.emitters_of(context.scene, flock)
        emitter.parent, emitter.flock.fitted_count = flock, self.count
        roles.select_only(context, flock)
        if view := context.region_data or getattr(context.space_data, "region_3d", None):
            view.view_distance = max(view.view_distance, 2.8 * roam / metres_per_unit(context.scene))


class FLOCK_OT_add_emitter(SetUpOperator):
    """Add an emitter to the flock"""

    bl_idname, bl_label = "flock.add_emitter", "Add Emitter"

    shape: props.choice(
        "Shape",
        "Where boids are born",
        items=[
            ("box", "Box", "A box at the 3D cursor"),
            ("sphere", "Sphere", "A sphere at the 3D cursor"),
            ("mesh", "Selected Meshes", "The surfaces of the selected meshes"),
        ],
    )

    def run(self, context: Context) -> None:
        flock = editable(the_flock(context))
        if self.shape != "mesh":
            obj = builder(context).emitter(at_cursor(context, Emitter, shape=self.shape), flock)
            # Standing on the cursor, which is often on the ground.
            obj.location.z += 2.5 / metres_per_unit(context.scene)
            roles.select_only(context, obj)
            return
        meshes = [obj for obj in editable_selection(context) if obj.type == "MESH"]
        if not meshes:
            raise FlockError("Select the meshes that boids should be born on")
        for obj in meshes:
            _require_unused(obj, flock)
        for obj in meshes:
            obj.flock.role, obj.flock.emitter.flock = "EMITTER", flock
        roles.put_last(context.scene, meshes)


class FLOCK_OT_add_goal(DirectingOperator):
    """Add a goal at the 3D cursor, for boids to fly to"""

    bl_idname, bl_label = "flock.add_goal", "Add Goal"

    def run(self, context: Context) -> None:
        goal = builder(context).goal(at_cursor(context, Goal))
        self.choose_arrival(context.scene, goal)
        roles.select_only(context, goal)


class FLOCK_OT_add_volume(SetUpOperator):
    """Add a volume at the 3D cursor, for boids to stay inside"""

    bl_idname, bl_label = "flock.add_volume", "Add Volume"

    def run(self, context: Context) -> None:
        roles.select_only(context, builder(context).volume(at_cursor(context, Volume, size=[40, 40, 20])))


class FLOCK_OT_stay_in_frame(SetUpOperator):
    """Add a volume that is the view of the scene's camera, so that boids stay in the picture"""

    bl_idname, bl_label = "flock.stay_in_frame", "Stay in Frame"

    def run(self, context: Context) -> None:
        scene, metres = context.scene, metres_per_unit(context.scene)
        if not scene.camera:
            raise FlockError(f"Scene '{scene.name}' has no camera; add one, and then press Stay in Frame")
        flocks = SceneReader(context).outline.flocks
        view = view_of(scene.camera.evaluated_get(context.evaluated_depsgraph_get()), scene, metres)
        near, far = np.transpose([depth_range(view, render_aspect(scene), flock) for flock in flocks])
        # Boids beyond Clip End are not drawn.
        clip_end = 0.99 * scene.camera.data.clip_end * metres
        depths = {"near": near.min(), "far": min(far.max(), clip_end) if clip_end > 2 * near.min() else far.max()}
        data = {"shape": "camera", "location": view["location"], "margin": 0.05}
        volume = Group(Volume).read(data | {name: float(tidy(depth, 3)) for name, depth in depths.items()}, "")
        roles.select_only(context, builder(context).picture(volume))


class FLOCK_OT_add_obstacle(SetUpOperator):
    """Make the selected objects obstacles, with their children"""

    bl_idname, bl_label = "flock.add_obstacle", "Add Obstacle"

    collection: props.text(
        "Collection", "Make all that is in this collection an obstacle instead", options={"SKIP_SAVE"}
    )

    def run(self, context: Context) -> None:
        if self.collection:
            _local_collection(self.collection).flock.is_obstacle = True
            return
        objects = [obj for obj in editable_selection(context) if obj.type != "EMPTY" or obj.flock.role == "NONE"]
        if not objects:
            raise FlockError("Select the objects that boids should fly around")
        for obj in objects:
            obj.flock.is_obstacle = True
        roles.put_last(context.scene, objects)


def _local_collection(name: str) -> Collection:
    collection = bpy.data.collections.get((name, None))
    if collection is None:
        raise FlockError(f"This file has no collection of its own named '{name}'")
    return collection


class FLOCK_OT_remove(SetUpOperator):
    """Remove it from the list. Your own objects stay in the scene"""

    bl_idname, bl_label, bl_options = "flock.remove", "Remove", {"UNDO", "INTERNAL"}

    name: StringProperty()
    as_obstacle: BoolProperty(options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        obj = editable(_named(context, self.name))
        if self.as_obstacle:
            obj.flock.is_obstacle = False
            return
        emitters = roles.emitters_of(context.scene, obj) if obj.flock.role == "FLOCK" else []
        for part in (*(emitter for emitter in emitters if not emitter.library), obj):
            part.flock.role = "NONE"
            # A deleted override would come back from its library.
            if part.type == "EMPTY" and manifest.is_local(part) and not (part.children or part.instance_collection):
                bpy.data.objects.remove(part)


class FLOCK_OT_toggle_flock(SetUpOperator):
    """Choose whether it acts on this flock"""

    bl_idname, bl_label, bl_options = "flock.toggle_flock", "Acts On", {"UNDO", "INTERNAL"}

    owner: StringProperty()
    flock: StringProperty()

    def run(self, context: Context) -> None:
        links, flocks = editable(_named(context, self.owner)).flock.flocks, roles.with_role(context.scene, "FLOCK")
        chosen = {link.flock for link in links if link.flock in flocks} if links else set(flocks)
        chosen ^= {_named(context, self.flock)}
        if not chosen:
            raise FlockError(f"'{self.owner}' must act on at least one flock")
        # An override cannot lose the library's links, only point them elsewhere.
        if not _named(context, self.owner).override_library:
            links.clear()
        wanted = roles.in_order(list(chosen)) if len(chosen) < len(flocks) or links else []
        for link, flock in zip_longest(list(links), wanted):
            (link or links.add()).flock = flock
