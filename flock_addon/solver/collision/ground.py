"""For walkers: faces gentle enough to stand on are ground, and the rest are walls."""

from dataclasses import dataclass, replace

import numpy as np

from ...shot.flocks import Flock
from ...shot.placed import Obstacle
from ...shot.polygons import Polygons
from ...spatial.triangles import normals
from ...spatial.vectors import GRAVITY, UP, cross, dot, length, transformed, unit
from ..clock import STEP, Clock, PoseTrack
from ..modes import ON_GROUND
from ..state import Attributes, Boids, Slot, attribute
from .bodies import Body
from .cliffs import HIGHEST_STEP, fenced, floor_heights
from .colliders import FAR, Colliders
from .copies import obstacles_for

STEEPEST = 0.64  # the cosine of 50°
MOST_RISE = 1.3  # for each metre ahead, a little more than the steepest ground
MOST_JOLT = 3  # g
SLOPE_BLEND = 0.3


@dataclass(slots=True)
class Footing(Attributes):
    slope: np.ndarray = attribute(np.float32)  # of its way, smoothed


FOOTING = Slot("footing", Footing)


class Ground:
    def __init__(self, floors: Colliders | None, flock: Flock) -> None:
        self.floors, self.height = floors, flock.radius

    @property
    def bodies(self) -> list[Body]:
        return self.floors.bodies if self.floors else []

    def _heights(self, start: np.ndarray, time: int) -> np.ndarray:
        """Of a walker standing on the first ground under each start; NaN where there is none."""
        return floor_heights(self.bodies, start, time) + self.height

    def stride(self, start: np.ndarray, offset: np.ndarray, time: int) -> tuple[np.ndarray, np.ndarray]:
        """Where a level offset takes a walker, up or down with the ground, and whether a drop or low roof stops it."""
        end, rise, is_stopped = start + offset, np.zeros(start.shape[1]), np.zeros(start.shape[1], bool)
        for body in self.bodies:
            bvh = body.bvh(time)
            met = bvh.first_crossing(body.to_local(start, time), body.to_local(end, time))
            at = np.flatnonzero(met.triangle >= 0)
            normal = body.turned(normals(bvh.triangles[:, met.triangle[at]]), time)
            is_stopped[at] |= dot(normal, offset[:, at]) * normal[2] > 0
            rise[at] = MOST_RISE * length(offset[:, at]) * (1 - met.share[at]) + 0.1 * self.height
        height = self._heights(end + UP * rise, time)
        is_stopped |= start[2] - height > MOST_RISE * length(offset) + HIGHEST_STEP * self.height
        if len(void := np.flatnonzero(np.isnan(height))):
            is_stopped[void] |= np.isfinite(self._heights(start[:, void], time))
        return np.array([*end[:2], np.where(np.isnan(height), start[2], height)]), is_stopped

    def sighted(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The end of the line along which a stride meets walls. It dips only a little, to meet a cliff's fence."""
        return np.array([*end[:2], np.maximum(end[2], start[2] - 0.8 * self.height)])

    def placed(self, position: np.ndarray, time: int) -> np.ndarray:
        """Newborns stand on the ground below, or else on that above. With none, they keep their height."""
        below, above = self._heights(position + UP * 1e-3, time), self._heights(position + UP * (FAR / 2000), time)
        return np.array(
            [*position[:2], np.where(np.isnan(below), np.where(np.isnan(above), position[2], above), below)]
        )

    def walked(self, before: Boids, after: Boids, time: int) -> tuple[Boids, int]:
        """On the ground, and how many of them had to be lifted faster than their legs could."""
        stride = length((after.position - before.position) * (1 - UP))
        height = self._heights(after.position + UP * (MOST_RISE * stride), time)
        height = np.where(np.isnan(height), before.position[2], height)
        # Its legs take up the jolt of a step. From a height it drops, and does not snap down.
        steady, give = before.position[2] + before[FOOTING].slope * stride, MOST_JOLT * GRAVITY * STEP**2
        eased, lowest = np.clip(height, steady - give, steady + give), height - HIGHEST_STEP * self.height
        height = np.maximum(eased, lowest)
        slope = np.clip((height - before.position[2]) / (stride + 0.01 * self.height), -1, 1).astype(np.float32)
        slope = after[FOOTING].slope + (slope - after[FOOTING].slope) * SLOPE_BLEND
        walks = ON_GROUND.take(after.mode)
        level = 1 - UP * walks
        position = np.array([*after.position[:2], np.where(walks, height, after.position[2])])
        after = after.but(position=position, velocity=after.velocity * level, heading=unit(after.heading * level))
        return after.having(FOOTING, Footing(slope)), int(np.count_nonzero(walks & (lowest > eased)))


def ground_and_colliders(
    obstacles: tuple[Obstacle, ...], flock: Flock, clock: Clock
) -> tuple[Ground | None, Colliders | None]:
    obstacles = obstacles_for(obstacles, flock, clock)
    if not flock.abilities.on_ground:
        return None, Colliders.of(obstacles, flock, clock)
    parts = [_floor_and_wall(obstacle, clock) for obstacle in obstacles]
    floors = Colliders.of(tuple(floor for floor, _ in parts), flock, clock)
    walls = (fenced(wall, floor, floors, clock) if floors else wall for floor, wall in parts)
    return Ground(floors, flock), Colliders.of(tuple(walls), flock, clock)


def _floor_and_wall(obstacle: Obstacle, clock: Clock) -> tuple[Obstacle, Obstacle]:
    vertices = obstacle.vertices.values[0]
    triangles = obstacle.faces.triangles(vertices)
    typical = vertices if obstacle.instances is None else transformed(obstacle.instances[0], vertices.T).T
    a, b, c = typical[triangles].transpose(1, 2, 0)
    is_level = np.abs(PoseTrack(obstacle, clock).at(0).turned(unit(cross(b - a, c - a)))[2]) >= STEEPEST
    floor, wall = (replace(obstacle, faces=Polygons.of(triangles[chosen])) for chosen in (is_level, ~is_level))
    return floor, wall
