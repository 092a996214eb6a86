"""A temporary proxy of the scene, whose frame can change while the artist's stays where it is."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy
from bpy.types import Depsgraph, Object, Scene, ViewLayer

from .. import roles, versions
from ..as_rendered import temporarily
from ..sources import with_sources
from ..stretching import set_playhead


def stands_still(obj: Object, layer: ViewLayer) -> bool:
    """Whether it plainly cannot depend on time, and Blender has it evaluated already."""
    data = obj.data
    return (
        not (obj.animation_data or obj.constraints or obj.modifiers or obj.rigid_body or obj.is_instancer)
        and not (data and (data.animation_data or getattr(data, "shape_keys", None)))
        and obj.type in ("EMPTY", "MESH", "CURVE")
        and obj.visible_get(view_layer=layer)
        and (not obj.parent or stands_still(obj.parent, layer))
    )


@contextmanager
def proxy_scene(scene: Scene, objects: list[Object]) -> Iterator[tuple[Scene, Depsgraph]]:
    """It holds only these objects, hidden or not. Leave it before Blender runs on, or an undo step could keep it.

    Only an active dependency graph writes animated values back to the objects. `ViewLayer.update` and
    `Context.evaluated_depsgraph_get` would make this one active, so neither may be used on it.
    """
    with ExitStack() as stack:
        for flock in roles.with_role(scene, "FLOCK"):
            # Blender would follow this pointer, and play every baked boid.
            if flock.flock.bake.collection and not flock.library:
                stack.enter_context(temporarily(flock.flock.bake, "collection", None))
        for obj in objects:
            action = obj.animation_data and obj.animation_data.action
            for _, curves in versions.curves_by_slot(action) if action else ():
                # In bulk, which Blender does not notice; if it did, it would apply the action over un-keyed edits.
                stack.callback(curves.foreach_set, "mute", [curve.mute for curve in curves])
                curves.foreach_set("mute", [curve.mute or curve.data_path == "hide_viewport" for curve in curves])
            if obj.hide_viewport:
                stack.enter_context(temporarily(obj, "hide_viewport", False))
        copy = bpy.data.scenes.new("Flock proxy")  # Blender 4.2 miscounts the users of what `Scene.copy` shares
        stack.callback(bpy.data.scenes.remove, copy)
        _match(copy, scene)
        instanced = [child for obj in objects if obj.instance_type in ("VERTS", "FACES") for child in obj.children]
        if scene.rigidbody_world and any(obj.rigid_body for obj in with_sources(objects)):
            # Their cache belongs to the scene, so all of it must come along.
            copy.background_set = scene
            objects, instanced = [obj for obj in objects if not obj.visible_get()], []
        for obj in {*objects, *instanced}:
            copy.collection.objects.link(obj)
        set_playhead(copy, scene.frame_float)
        stack.callback(set_playhead, copy, scene.frame_float)  # for the sake of other add-ons' frame handlers
        yield copy, copy.view_layers[0].depsgraph


def _match(copy: Scene, scene: Scene) -> None:
    """In what objects can depend on."""
    for name in ("frame_start", "frame_end", "camera"):
        setattr(copy, name, getattr(scene, name))
    for name in ("fps", "fps_base", "frame_map_old", "frame_map_new", "use_simplify", "simplify_subdivision"):
        setattr(copy.render, name, getattr(scene.render, name))
    for name, value in scene.items():
        if isinstance(value, int | float):  # for drivers that read the active scene
            copy[name] = value
