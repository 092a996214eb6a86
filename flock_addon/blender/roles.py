"""Finding the objects that play a part, and giving them one."""

import math
from collections.abc import Callable

import bpy
from bpy.types import Collection, Context, Object, PropertyGroup, Scene

SETTINGS_VERSION = 2


def in_order(objects: list[Object]) -> list[Object]:
    return sorted(objects, key=lambda obj: (obj.flock.order, obj.name))


def with_role(scene: Scene, role: str) -> list[Object]:
    return in_order([obj for obj in scene.objects if obj.flock.role == role])


def flown_flocks(scene: Scene) -> list[Object]:
    """A linked flock cannot take a bake, and keeps the one that its own file gave it."""
    return [flock for flock in with_role(scene, "FLOCK") if not flock.library]


def is_of_linked_flock(obj: Object) -> bool:
    """Whether it is one, feeds one, or came with one and reacts to it."""
    settings = obj.flock
    if settings.role == "ENCOUNTER":
        flock = obj.library and settings.encounter.other_flock
    else:
        flock = {"FLOCK": obj, "EMITTER": settings.emitter.flock}.get(settings.role)
    return bool(flock and flock.library)


def has_role(role: str) -> Callable[[PropertyGroup, Object], bool]:
    """A poll for pointer properties."""
    return lambda _, obj: obj.flock.role == role and bool(obj.users_scene)


def acts_on(obj: Object, flock: Object) -> bool:
    chosen = [link.flock for link in obj.flock.flocks]
    return flock in chosen or not chosen


def is_muted(obj: Object) -> bool:
    """A shot leaves it out, as if it were deleted."""
    return obj.flock.is_muted and obj.flock.role not in ("FLOCK", "EMITTER")


def past_muted(obj: Object | None) -> Object | None:
    """The object itself, or for a muted goal the first that is not muted among its Next Goals."""
    passed = []
    while obj and is_muted(obj):
        passed.append(obj)
        obj = None if obj.flock.goal.next in passed else obj.flock.goal.next
    return obj


def emitters_of(scene: Scene, flock: Object | None) -> list[Object]:
    return [obj for obj in with_role(scene, "EMITTER") if obj.flock.emitter.flock == flock]


def boid_count(scene: Scene, flock: Object) -> int:
    """Without followers."""
    return sum(obj.flock.emitter.count for obj in emitters_of(scene, flock))


def birth_settings(emitter: "bpy.types.FlockEmitter") -> list[str]:
    """The frame settings that its Timing uses."""
    return {"BURST": ["frame_start"], "STREAM": ["frame_start", "frame_end"]}.get(emitter.timing, [])


def winds(scene: Scene) -> list[Object]:
    """Blender's own force fields need no marking."""
    return in_order(list(filter(is_wind, scene.objects)))


def is_wind(obj: Object) -> bool:
    return obj.field is not None and obj.field.type in ("WIND", "VORTEX", "TURBULENCE")


def obstacle_collections(scene: Scene) -> list[Collection]:
    return [collection for collection in scene.collection.children_recursive if collection.flock.is_obstacle]


def heroes_of(scene: Scene, flock: Object) -> list[Object]:
    return [obj for obj in scene.objects if obj.flock.hero.flock == flock]


def cameras(scene: Scene) -> list[tuple[Object, float, float]]:
    """Each camera that is looked through, with the frames of the cuts to it and away from it."""
    # Blender makes no cut to a camera that is hidden in renders.
    bound = (marker for marker in scene.timeline_markers if marker.camera and not marker.camera.hide_render)
    marked = sorted(bound, key=lambda marker: marker.frame)
    cuts = [cut for at, cut in enumerate(marked) if not at or cut.camera != marked[at - 1].camera]
    frames = [-math.inf, *(cut.frame for cut in cuts[1:]), math.inf]
    shots = zip([cut.camera for cut in cuts] or [scene.camera], frames, frames[1:], strict=False)
    return [(camera, start, end) for camera, start, end in shots if camera]


def active_flock(context: Context) -> Object | None:
    """The flock of the active object, or else the one last chosen, or else the first."""
    scene, obj = context.scene, context.view_layer.objects.active
    if obj and obj.flock.role == "EMITTER":
        obj = obj.flock.emitter.flock
    for candidate in (obj, scene.flock.active_flock):
        if candidate and candidate.flock.role == "FLOCK" and scene in candidate.users_scene:
            return candidate
    return next(iter(with_role(scene, "FLOCK")), None)


def put_last(scene: Scene, objects: list[Object]) -> None:
    """Stamps objects that have been given a part, and puts them last among their kind."""
    last = max((obj.flock.order for obj in scene.objects), default=0)
    for order, obj in enumerate(objects, last + 1):
        obj.flock.version, obj.flock.order = SETTINGS_VERSION, obj.flock.order or order
        if obj.override_library:
            obj.override_library.is_system_override = False  # or the panel would show it greyed out
    scene.flock.version = SETTINGS_VERSION


def new_object(scene: Scene, collection: Collection, name: str, role: str, data: bpy.types.ID | None = None) -> Object:
    obj = bpy.data.objects.new(name, data)
    collection.objects.link(obj)
    obj.flock.role = role
    put_last(scene, [obj])
    return obj


def select_only(context: Context, obj: Object) -> None:
    layer = context.view_layer
    layer.update()
    if obj.flock.role == "FLOCK":
        context.scene.flock.active_flock = obj
    if context.mode == "OBJECT" and obj.name in layer.objects:
        for other in list(layer.objects.selected):
            other.select_set(False)
        obj.select_set(True)
        layer.objects.active = obj
