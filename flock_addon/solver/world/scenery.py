"""All the obstacles that act on one flock."""

from dataclasses import dataclass

import numpy as np

from ...shot.flocks import Flock
from ...shot.placed import Obstacle
from ..clock import STEP, Clock
from ..vectors import dot, length
from .bodies import Body, DeformingBody, RigidBody, StillBody
from .guard import Passage, guard
from .triangles import normals

FAR = 1e6


def berth(flock: Flock) -> float:
    """How far a boid likes its centre to be from a surface."""
    return flock.radius + flock.clearance * flock.span


@dataclass(frozen=True)
class Nearness:
    """Each boid's nearest surface."""

    distance: np.ndarray
    normal: np.ndarray  # towards the boid
    closing: np.ndarray  # m/s, the surface's own motion included

    def block(self, part: slice) -> "Nearness":
        return Nearness(self.distance[part], self.normal[:, part], self.closing[part])


class Scenery:
    def __init__(self, obstacles: list[tuple[str, Obstacle]], flock: Flock, clock: Clock) -> None:
        self.flock, self.skin = flock, max(0.03, 0.4 * flock.radius)
        sizes = (max(2 * flock.span, flock.speed * STEP, 0.15), berth(flock) + 4 * flock.speed * STEP)
        still = [item for item in obstacles if not item[1].moves]
        self.still = StillBody(still, clock, *sizes) if still else None
        self.bodies: list[Body] = [self.still] if self.still else []
        for item in obstacles:
            if item[1].moves:
                self.bodies.append((DeformingBody if item[1].vertices.is_animated else RigidBody)(item, clock, *sizes))

    @classmethod
    def of(cls, obstacles: tuple[Obstacle, ...], flock: Flock, clock: Clock) -> "Scenery | None":
        own = [
            (obstacle.label(f"obstacles[{at}]"), obstacle)
            for at, obstacle in enumerate(obstacles)
            if obstacle.acts_on(flock.name) and len(obstacle.faces.sizes)
        ]
        return cls(own, flock, clock) if own else None

    def guard(self, start: np.ndarray, end: np.ndarray, first: float, last: float, skin: float) -> Passage:
        return guard(self.bodies, start, end, (first, last), skin)

    def nearness(self, position: np.ndarray, velocity: np.ndarray, time: int) -> Nearness:
        count, reach = position.shape[1], berth(self.flock)
        found = Nearness(np.full(count, FAR, np.float32), np.zeros((3, count), np.float32), np.zeros(count, np.float32))
        for body in self.bodies:
            local = body.to_local(position, time)
            near = body.within(local, local, reach, time)
            normal, signed = body.signed(local.take(near, axis=1), time)
            closer = np.flatnonzero(np.abs(signed) < np.minimum(found.distance[near], reach))
            near, signed = near[closer], signed[closer]
            normal, here, relative = normal[:, closer] * np.where(signed < 0, -1, 1), position[:, near], velocity[:, near]
            if body.moves and len(near):
                normal = body.to_world(local[:, near] + normal, time) - here
                relative = relative - (body.to_world(body.carried(here, time, time + 1, reach), time + 1) - here) / STEP
            found.distance[near], found.normal[:, near], found.closing[near] = np.abs(signed), normal, -dot(relative, normal)
        return found

    def has_room(self, points: np.ndarray, within: np.ndarray, centre: np.ndarray | None, time: int) -> np.ndarray:
        """Where a boid may be born: off surfaces, not spilled through one, and not inside what the emitter overlaps."""
        fits = np.ones(points.shape[1], bool)
        for body in self.bodies:
            tree, local = body.tree(time), body.to_local(points, time)
            fits &= tree.closest(local, max(self.flock.span, 2 * self.skin)).triangle < 0
            if length(points - within).any():
                fits &= tree.first_crossing(local, body.to_local(within, time)).triangle < 0
            if centre is not None:
                middle = np.broadcast_to(body.to_local(centre, time), local.shape)
                met = tree.first_crossing(local, middle).triangle
                fits &= (met < 0) | (dot(normals(tree.triangles[:, met]), middle - local) < 0)
        return fits

    def enclosure(self, point: np.ndarray, time: int) -> str | None:
        """The label of the obstacle whose inside is most of what this point sees, if it sees next to no sky."""
        rays = np.indices((3, 3, 3)).reshape(3, -1) - np.array([[1.013], [0.991], [1.007]])
        for body in self.bodies:
            tree, local = body.tree(time), body.to_local(point, time).repeat(27, axis=1)
            met = tree.first_crossing(local, local + rays * (length(tree.high - tree.low) / length(rays))).triangle
            inner = [body.label(face) for face in met[(met >= 0) & (dot(normals(tree.triangles[:, met]), rays) > 0)]]
            for label in inner:
                if (met >= 0).sum() >= 23 and inner.count(label) >= 14:
                    return label
        return None
