"""What one flock meets, asked about for many frames at once. Points are 3 × frames × boids."""

from collections.abc import Iterator

import numpy as np

from ..shot.flocks import Flock
from ..shot.model import Shot
from ..shot.placed import Obstacle
from ..solver.clock import Clock
from ..solver.collision.bodies import Body
from ..solver.collision.colliders import Colliders, closest_approach
from ..solver.collision.ground import MOST_RISE, ground_and_colliders
from ..solver.wind import Air
from ..spatial.triangles import normals
from ..spatial.vectors import UP, dot, length

WORTH_A_FIELD = 5000  # queries; fewer are quicker without the distance field, which is built as it is asked


class Scenery:
    def __init__(self, shot: Shot, flock: Flock, obstacles: tuple[Obstacle, ...]) -> None:
        self.flock, clock = flock.at_its_fastest(), Clock(shot.first_birth_frame, shot.fps)
        self.times = clock.times(np.arange(shot.frame_start, shot.frame_end + 1))
        self.ground, self.colliders = ground_and_colliders(obstacles, self.flock, clock)
        self.air, self.clearance = Air(shot, flock, clock), closest_approach(flock)
        self.floors = self.ground.floors if self.ground else None
        for colliders in filter(None, (self.colliders, self.floors)):
            colliders.go_to(int(self.times[-1]))

    def wind(self, rows: np.ndarray, points: np.ndarray) -> np.ndarray | float:
        if not self.air.winds or self.ground:
            return 0.0
        return np.stack([self.air.velocity(points[:, at], self.times[row]) for at, row in enumerate(rows)], axis=1)

    def rise(self, rows: np.ndarray, points: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """How much higher a walker stands at that offset."""
        rise = np.zeros(points.shape[1:], np.float32)
        if self.ground and self.floors:
            for part, time in self._spells(rows, any(body.moves for body in self.floors.bodies)):
                old, way = _flat(points[:, part]), _flat(offset[:, part])
                new = self.ground.placed(old + way + UP * (MOST_RISE * length(way)), int(time))
                rise[part] = (new[2] - self.ground.placed(old, int(time))[2]).reshape(rise[part].shape)
        return rise

    def first_faces(
        self, rows: np.ndarray, start: np.ndarray, end: np.ndarray, start_rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The share of each line that is clear, or infinity; and the normal of the face that it meets, turned to it."""
        share, facing = np.full(start.shape[1:], np.inf), np.zeros(start.shape)
        for body, part, time in self._bodies(self.colliders, rows):
            then = time if start_rows is None else self.times[start_rows[part][0]]
            here, there = body.to_local(_flat(start[:, part]), then), body.to_local(_flat(end[:, part]), time)
            if len(near := _near(body, here, there, 0, time)):
                bvh, shares, faces = body.bvh(time), share[part].reshape(-1), facing[:, part].reshape(3, -1)
                met = bvh.first_crossing(here[:, near], there[:, near])
                at = near[is_first := met.share < shares[near]]
                normal = normals(bvh.triangles[:, met.triangle[is_first]])
                shares[at] = met.share[is_first]
                faces[:, at] = body.turned(normal * np.sign(dot(normal, here[:, at] - there[:, at])), time)
        return share, facing

    def crosses(self, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Whether the move onto each frame goes through an obstacle."""
        share = self.first_faces(rows[1:], points[:, :-1], points[:, 1:], rows[:-1])[0]
        return np.pad(np.isfinite(share), [(1, 0), (0, 0)])

    def room(self, rows: np.ndarray, points: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """The distance to the nearest surface, up to the reach, and the unit vector away from it."""
        distance, away = np.full(points.shape[1:], reach), np.zeros(points.shape)
        for body, part, time in self._bodies(self.colliders, rows):
            local = body.to_local(_flat(points[:, part]), time)
            if len(near := _near(body, local, local, reach, time)):
                distances, ways = distance[part].reshape(-1), away[:, part].reshape(3, -1)
                closest = body.bvh(time).closest(local[:, near], reach)
                at = near[is_nearest := (closest.triangle >= 0) & (closest.distance < distances[near])]
                distances[at] = closest.distance[is_nearest]
                ways[:, at] = body.turned(local[:, at] - closest.point[:, is_nearest], time) / (distances[at] + 1e-9)
        return distance, away

    def _bodies(self, colliders: Colliders | None, rows: np.ndarray) -> Iterator[tuple[Body, slice, float]]:
        for body in colliders.bodies if colliders else ():
            yield from ((body, *spell) for spell in self._spells(rows, body.moves))

    def _spells(self, rows: np.ndarray, moves: bool) -> list[tuple[slice, float]]:
        """Runs of frames over which nothing moves."""
        if not moves:
            return [(slice(None), float(self.times[-1]))]
        return [(slice(at, at + 1), float(self.times[row])) for at, row in enumerate(rows)]


def _near(body: Body, start: np.ndarray, end: np.ndarray, reach: float, time: float) -> np.ndarray:
    """Indices of the lines that may come within reach of it."""
    near = body.within(start, end, reach, time)
    if len(near) < WORTH_A_FIELD:
        return near
    start, end = start.take(near, axis=1), end.take(near, axis=1)
    return near[body.free_radius((start + end) / 2) <= length(end - start) / 2 + reach]


def _flat(points: np.ndarray) -> np.ndarray:
    return points.reshape(3, -1).astype(float)
