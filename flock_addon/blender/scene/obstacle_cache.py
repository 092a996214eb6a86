"""The obstacles as last read, since most edits leave them alone. It holds nothing of Blender's."""

from dataclasses import dataclass, field
from typing import Any

from bpy.types import Action, Depsgraph, Object

from ...shot.model import Shot
from ..sources import with_sources
from .surfaces import ObstacleMeshes, Surfaces


@dataclass
class ObstacleCache:
    key: Any = None
    members: set[int] = field(default_factory=set)  # by session_uid
    is_animated: bool = False
    meshes: dict[bool, list[ObstacleMeshes]] = field(default_factory=dict)  # for each obstacle, by roughness

    def notice(self, depsgraph: Depsgraph) -> None:
        for update in depsgraph.updates:
            is_moved = update.is_updated_transform or update.is_updated_geometry
            if isinstance(update.id, Action) or (is_moved and update.id.original.session_uid in self.members):
                self.meshes.clear()

    def holds(self, obstacles: list[Object], shot: Shot, metres: float, is_rough: bool) -> bool:
        """Forgets what was read of other obstacles, or for other frames."""
        timing = (shot.fps, shot.frame_start, shot.frame_end, shot.first_birth_frame, [f.preroll for f in shot.flocks])
        key = (metres, timing, [obj.session_uid for obj in obstacles])
        # Blender tells of no changes to what is hidden.
        if key != self.key or not all(obj.visible_get() for obj in obstacles):
            self.key, self.members, self.meshes = key, {obj.session_uid for obj in with_sources(obstacles)}, {}
        return is_rough in self.meshes

    def store(self, obstacles: list[Object], surfaces: Surfaces, is_rough: bool) -> None:
        self.is_animated, meshes = surfaces.is_animated, surfaces.meshes_of(obstacles)
        self.meshes |= dict.fromkeys([is_rough] if self.is_animated else [True, False], meshes)
