"""Python can evaluate only the viewport, so for a while the viewport is given the render's settings."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from bpy.types import Collection, Modifier, Object, Scene

from ..memory import require_memory
from .sources import instanced_by, nodes_of

Difference = tuple[Any, str, Any]  # a viewport setting's owner and name, and the render's value
RENDER_TWINS = {
    "SCREW": ("steps", "render_steps"),
    "OCEAN": ("viewport_resolution", "resolution"),
}
SUBDIVIDERS = ("SUBSURF", "MULTIRES")
BYTES_PER_SUBDIVIDED_FACE = 300


@contextmanager
def temporarily(owner: Any, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextmanager
def as_rendered(scene: Scene, objects: list[Object]) -> Iterator[None]:
    with ExitStack() as stack:
        for obj in objects:
            _require_memory_to_subdivide(scene, obj)
        for difference in differences(scene, objects):
            stack.enter_context(temporarily(*difference))
        yield


def differences(scene: Scene, objects: list[Object]) -> list[Difference]:
    settings = [setting for obj in objects if not _is_proxy(obj) for setting in _render_settings(scene, obj)]
    for block in {block for obj in objects for block in instanced_by(obj) if isinstance(block, Collection)}:
        shown = set(block.all_objects) - unrendered_in(block)
        collections = (block, *block.children_recursive)
        holders = (collection for collection in collections if not shown.isdisjoint(collection.all_objects))
        settings += [(part, "hide_viewport", False) for part in (*shown, *holders)]
    return [(owner, name, value) for owner, name, value in settings if getattr(owner, name) != value]


def unrendered_in(collection: Collection) -> set[Object]:
    """What its instances leave out. If that would be everything, it is a set of proxies and all of it counts."""

    def rendered(collection: Collection) -> set[Object]:
        children = (child for child in collection.children if not child.hide_render or child.flock.is_obstacle)
        kept = {obj for obj in collection.objects if not obj.hide_render or collection.flock.is_obstacle}
        return kept.union(*map(rendered, children))

    shown = rendered(collection)
    return {obj for obj in collection.all_objects if shown and obj not in shown and not obj.flock.is_obstacle}


def viewport_warnings(scene: Scene, objects: list[Object], is_simplified: bool = True) -> list[str]:
    """Warnings for objects that cannot be read as they render."""
    found, cap = [], scene.render.simplify_subdivision if is_simplified and scene.render.use_simplify else 99
    for obj in (obj for obj in objects if obj.modifiers and not _is_proxy(obj)):
        if any(node.bl_idname == "GeometryNodeIsViewport" and node.outputs[0].is_linked for node in nodes_of(obj)):
            found.append(f"'{obj.name}' has an Is Viewport node, and was read as the viewport shows it")
        if any(_render_levels(scene, modifier) > cap for modifier in obj.modifiers):
            found.append(f"'{obj.name}' was read with less subdivision than it renders with, because of Simplify")
    return found


def _is_proxy(obj: Object) -> bool:
    return obj.hide_render and obj.flock.is_obstacle


def _render_settings(scene: Scene, obj: Object) -> Iterator[Difference]:
    if obj.is_instancer and obj.type != "EMPTY":
        yield obj, "show_instancer_for_viewport", obj.show_instancer_for_render
    for modifier in obj.modifiers:
        if modifier.type == "PARTICLE_SYSTEM":
            particles = modifier.particle_system.settings
            if particles.render_type not in ("OBJECT", "COLLECTION"):
                continue
            yield particles, "display_method", "RENDER"
            yield particles, "display_percentage", 100
            yield particles, "child_percent", particles.rendered_child_count
        elif modifier.type in SUBDIVIDERS:
            yield modifier, "levels", _render_levels(scene, modifier)
        elif twins := RENDER_TWINS.get(modifier.type):
            yield modifier, twins[0], getattr(modifier, twins[1])
        yield modifier, "show_viewport", modifier.show_render
    if obj.type == "META":
        yield obj.data, "resolution", obj.data.render_resolution
    elif obj.type in ("CURVE", "SURFACE", "FONT") and obj.data.render_resolution_u:
        # Setting the curve's resolution would overwrite each spline's, and putting it back would not restore them.
        for owner in [obj.data] if obj.type == "FONT" else obj.data.splines:
            yield owner, "resolution_u", obj.data.render_resolution_u


def _render_levels(scene: Scene, modifier: Modifier) -> int:
    levels = modifier.render_levels if modifier.type in SUBDIVIDERS and modifier.show_render else 0
    return min(levels, scene.render.simplify_subdivision_render) if scene.render.use_simplify else levels


def _require_memory_to_subdivide(scene: Scene, obj: Object) -> None:
    """Blender crashes if it runs out."""
    if obj.type == "MESH" and not _is_proxy(obj) and (levels := sum(_render_levels(scene, m) for m in obj.modifiers)):
        faces = len(obj.data.loops) * 4 ** (levels - 1)
        subject = f"The {faces:,} faces that '{obj.name}' renders with"
        require_memory(faces * BYTES_PER_SUBDIVIDED_FACE, subject, "Lower its Render levels, or use a lighter proxy")
