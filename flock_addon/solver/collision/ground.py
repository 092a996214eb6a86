"""For walkers: faces gentle enough to stand on are ground, and the rest are walls."""

from dataclasses import dataclass, replace

import numpy as np

from ...shot.flocks import Flock
from ...shot.placed import Obstacle
from ...shot.polygons import Polygons
from ...spatial.vectors import GRAVITY, UP, cross, length, unit
from ..clock import STEP, Clock, PoseTrack
from ..modes import ON_GROUND
from ..state import Attributes, Boids, Slot, attribute
from .colliders import FAR, Colliders
from .footprint import load_of, require_memory_for

STEEPEST = 0.64  # the cosine of 50°
SLOPE_BLEND = 0.3


@dataclass(slots=True)
class Footing(Attributes):
    slope: np.ndarray = attribute(np.float32)  # of its way, smoothed


FOOTING = Slot("footing", Footing)


class Ground:
    def __init__(self, floors: Colliders | None, flock: Flock) -> None:
        self.floors, self.height = floors, flock.radius

    def _heights(self, start: np.ndarray, time: int) -> np.ndarray:
        """Of a walker standing on the first ground under each start; NaN where there is none."""
        share = np.full(start.shape[1], np.inf)
        for body in self.floors.bodies if self.floors else ():
            ends = (body.to_local(points, time) for points in (start, start - UP * (FAR / 1000)))
            share = np.minimum(share, body.bvh(time).first_crossing(*ends).share)
        return np.where(np.isfinite(share), start[2] - share * (FAR / 1000) + self.height, np.nan)

    def placed(self, position: np.ndarray, time: int) -> np.ndarray:
        """Newborns stand on the ground below, or else on that above. With none, they keep their height."""
        below, above = self._heights(position, time), self._heights(position + UP * (FAR / 2000), time)
        return np.array(
            [*position[:2], np.where(np.isnan(below), np.where(np.isnan(above), position[2], above), below)]
        )

    def walked(self, before: Boids, after: Boids, time: int) -> Boids:
        stride = length((after.position - before.position) * (1 - UP))
        height = self._heights(after.position + UP * (1.3 * stride), time)
        # It drops off a ledge and does not snap down.
        height = np.maximum(
            np.where(np.isnan(height), before.position[2], height),
            before.position[2] - 1.3 * stride - GRAVITY * STEP / 2,
        )
        slope = np.clip((height - before.position[2]) / (stride + 0.01 * self.height), -1, 1).astype(np.float32)
        slope = after[FOOTING].slope + (slope - after[FOOTING].slope) * SLOPE_BLEND
        walks = ON_GROUND.take(after.mode)
        level = 1 - UP * walks
        position = np.array([*after.position[:2], np.where(walks, height, after.position[2])])
        after = replace(after, position=position, velocity=after.velocity * level, heading=unit(after.heading * level))
        return after.having(FOOTING, Footing(slope))


def ground_and_colliders(
    obstacles: tuple[Obstacle, ...], flock: Flock, clock: Clock
) -> tuple[Ground | None, Colliders | None]:
    require_memory_for(load_of(at, obstacle) for at, obstacle in enumerate(obstacles) if obstacle.acts_on(flock.name))
    if not flock.abilities.on_ground:
        return None, Colliders.of(obstacles, flock, clock)
    floors: list[Obstacle] = []
    walls: list[Obstacle] = []
    for obstacle in obstacles:
        vertices = obstacle.vertices.values[0]
        triangles = obstacle.faces.triangles(vertices)
        a, b, c = vertices[triangles].transpose(1, 2, 0)
        is_level = np.abs(PoseTrack(obstacle, clock).at(0).turned(unit(cross(b - a, c - a)))[2]) >= STEEPEST
        for group, chosen in ((floors, triangles[is_level]), (walls, triangles[~is_level])):
            group.append(replace(obstacle, faces=Polygons(chosen.ravel(), np.full(len(chosen), 3))))
    return Ground(Colliders.of(tuple(floors), flock, clock), flock), Colliders.of(tuple(walls), flock, clock)
