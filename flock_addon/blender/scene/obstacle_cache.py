"""The obstacles as last read, since most edits leave them alone. It holds nothing of Blender's."""

from dataclasses import dataclass, field
from typing import Any

from bpy.types import Object

from ...shot.model import Shot
from ..revisions import ANY_ACTION, revision_of
from ..sources import with_sources
from .surfaces import ObstacleMeshes, Surfaces


@dataclass
class ObstacleCache:
    key: Any = None
    members: set[int] = field(default_factory=set)  # by session_uid
    revision: int = 0
    is_animated: bool = False
    meshes: dict[bool, list[ObstacleMeshes]] = field(default_factory=dict)  # for each obstacle, by roughness

    def holds(self, obstacles: list[Object], shot: Shot, metres: float, is_rough: bool) -> bool:
        """Forgets what was read of other obstacles, or for other frames."""
        timing = (shot.fps, shot.frame_start, shot.frame_end, shot.first_birth_frame, [f.preroll for f in shot.flocks])
        key = (metres, timing, [obj.session_uid for obj in obstacles])
        is_edited = revision_of([*self.members, ANY_ACTION]) != self.revision
        # Blender tells of no changes to what is hidden.
        if key != self.key or is_edited or not all(obj.visible_get() for obj in obstacles):
            self.key, self.members, self.meshes = key, {obj.session_uid for obj in with_sources(obstacles)}, {}
            self.revision = revision_of([*self.members, ANY_ACTION])
        return is_rough in self.meshes

    def store(self, obstacles: list[Object], surfaces: Surfaces, is_rough: bool) -> None:
        self.is_animated, meshes = surfaces.is_animated, surfaces.meshes_of(obstacles)
        self.meshes |= dict.fromkeys([is_rough] if self.is_animated else [True, False], meshes)
