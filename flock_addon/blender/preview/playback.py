"""Noticing edits during playback. Blender folds them into the change of frame, and reports no update."""

from typing import Any

from bpy.types import Action, Depsgraph, Object, Scene

from ..declared import Edits
from ..scene.camera_view import render_aspect
from ..scene.proxy import stands_still
from ..scene.timeline import flown_range
from ..units import metres_per_unit


class Playback:
    def __init__(self) -> None:
        self._updated: set[int] = set()
        self._settings: Any = None

    def edited(self, scene: Scene, depsgraph: Depsgraph, obstacles: set[int]) -> set[int] | None:
        """What may have been edited, or None if it is only the frame that has changed.

        Animation touches the same things on every frame, and never what stands still.
        """
        blocks = [block for update in depsgraph.updates if _matters(block := update.id.original, obstacles)]
        updated, settings = {block.session_uid for block in blocks}, _settings(scene)
        still = {b.session_uid for b in blocks if isinstance(b, Object) and stands_still(b, depsgraph.view_layer)}
        edited, is_same = (updated ^ self._updated) | still, settings == self._settings
        self._updated, self._settings = updated, settings
        return None if is_same and not edited else edited


def _matters(block: Any, obstacles: set[int]) -> bool:
    if not isinstance(block, Object):
        return isinstance(block, Action)
    plays_a_part = block.flock.role != "NONE" or block.flock.is_obstacle or block.session_uid in obstacles
    return plays_a_part or block.type == "CAMERA" or bool(block.field and block.field.type != "NONE")


def _settings(scene: Scene) -> tuple[Any, ...]:
    plain = (p for p in scene.flock.bl_rna.properties if p.type in ("BOOLEAN", "INT", "FLOAT") and not p.is_hidden)
    values = [getattr(scene.flock, p.identifier) for p in plain]
    timing = (flown_range(scene), scene.render.fps, scene.render.fps_base)
    picture = render_aspect(scene), [marker.frame for marker in scene.timeline_markers]
    return Edits.count, values, timing, picture, metres_per_unit(scene), len(scene.objects)
