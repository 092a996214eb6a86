"""`Scene.flock`."""

# mypy: disable-error-code="valid-type"

import bpy
from bpy.props import CollectionProperty, IntProperty, IntVectorProperty, PointerProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup

from ...shot.model import Shot
from .. import props
from ..bake import lock
from ..declared import declares
from ..roles import active_flock, select_only
from ..units import metres_per_unit

METHODS = [
    ("AUTO", "Automatic", "Keyframes, unless there would be too many"),
    ("KEYFRAMES", "Keyframes", "One ordinary keyed object for each boid"),
    ("INSTANCES", "Instances", "The flight is stored in the file and played by Geometry Nodes; for large flocks"),
]


def _active_index(settings: PropertyGroup) -> int:
    active = bpy.context.view_layer.objects.active
    return settings.id_data.objects.find(active.name) if active else -1


def _flock_index(settings: PropertyGroup) -> int:
    flock = active_flock(bpy.context)
    return settings.id_data.objects.find(flock.name) if flock else -1


def _activate(settings: PropertyGroup, index: int) -> None:
    settings.id_data.flock.active_flock = active_flock(bpy.context)  # it may have been picked in the viewport
    select_only(bpy.context, settings.id_data.objects[index])


def _clearance_in_metres(settings: "bpy.types.FlockScene", context: Context) -> None:
    if not settings.is_property_set("lens_clearance"):
        settings.lens_clearance /= metres_per_unit(context.scene)


def _remember_lock(settings: PropertyGroup, context: Context) -> None:
    lock.remember(settings.id_data)


class FlockNote(PropertyGroup):
    text: StringProperty()


@declares(Shot, skip=["version", "fps"])
class FlockScene(PropertyGroup):
    version: IntProperty(description="The format of these settings", options={"HIDDEN"})
    use_range: props.switch("Custom Frame Range", "Bake a different frame range than the scene's")
    method: props.choice("Method", "How the flight is stored", items=METHODS)
    use_lock: props.switch(
        "Lock", "The next bake keeps the frames up to this one, and changes only the later ones", update=_remember_lock
    )
    lock_frame: props.integer(
        "Lock Frame", "The last frame of the timeline that a bake keeps", default=1, update=_remember_lock
    )
    locked_take: IntVectorProperty(
        size=2,
        description="The last frame of the take, and of a loop's tail how many, that were locked",
        options={"HIDDEN"},
    )
    use_lens: props.switch(
        "Keep Off the Lens",
        "Boids keep clear of the scene's camera, or of each marker's camera while it is on",
        update=_clearance_in_metres,
    )
    lens_clearance: props.number(
        "Clearance", "No boid comes closer to the camera than this", default=2, min=0.01, subtype="DISTANCE"
    )
    warnings: CollectionProperty(type=FlockNote, description="What the last bake warned of")
    active_flock: PointerProperty(type=Object, description="The flock that the panel shows", options={"HIDDEN"})
    flock_index: IntProperty(name="Active Flock", get=_flock_index, set=_activate, options={"HIDDEN"})
    active_index: IntProperty(name="Active Object", get=_active_index, set=_activate, options={"HIDDEN"})
