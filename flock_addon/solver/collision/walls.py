"""The broad walls, floors and ceilings round each boid, as planes. Pillars and trees are left to `avoidance.py`."""

from dataclasses import dataclass

import numpy as np

from ...shot.flocks import Flock
from ...spatial.triangles import normals
from ...spatial.vectors import dot
from ..containment.edges import ABSENT, Edges
from ..state import Attributes, Boids, Slot, attribute
from ..steering.contract import SteeringTarget
from .bodies import Body
from .colliders import Colliders

WALL_STEPS, MOST_WALLS = 6, 6
_RINGS = ((0, 12), (0.7, 4), (-0.7, 4), (np.pi / 2, 1), (-np.pi / 2, 1))  # radians upward, and rays in the ring
_PITCH = np.array([pitch for pitch, count in _RINGS for _ in range(count)])
_YAW = np.array([2 * np.pi * ray / count + 0.1 + pitch for pitch, count in _RINGS for ray in range(count)])
RAYS = np.array([np.cos(_YAW) * np.cos(_PITCH), np.sin(_YAW) * np.cos(_PITCH), np.sin(_PITCH)])[..., None]
ROUGHNESS = 0.3  # of a wall's distance, by which another ray may pass beyond it


@dataclass(slots=True)
class Walls(Attributes):
    normal: np.ndarray = attribute(np.float32, 3, MOST_WALLS)
    offset: np.ndarray = attribute(np.float64, MOST_WALLS, first=-ABSENT)  # of its plane from the world's origin

    def edges(self, position: np.ndarray) -> Edges | None:
        """As many planes as any boid has. They are stored nearest first."""
        if not (count := np.count_nonzero((self.offset != -ABSENT).any(axis=1))):
            return None
        normal = self.normal[:, :count]
        edges = Edges.of(normal, dot(normal, position[:, None]) - self.offset[:count])
        return edges.without(edges.distance.min(axis=0) < 0)  # then its scout is in another room


WALLS = Slot("walls", Walls)


def wall_reach(flock: Flock) -> float:
    return 6 * flock.turning_radius + 1.5 * flock.speed


def find_walls(
    flock: Flock,
    colliders: Colliders | None,
    boids: Boids,
    free: np.ndarray | None,
    target: SteeringTarget | None,
    step: int,
) -> Walls:
    """For those who are `free` and wary. One scout in each part of the flock casts rays for those round it."""
    walls, reach = Walls.blank(len(boids)), wall_reach(flock)
    who = np.arange(len(boids)) if free is None else free
    who = who[target.wariness[who] > 0.01] if target else who
    if not (body := colliders and colliders.still):
        return walls
    position = boids.position.take(who, axis=1)
    near = body.within(position, position, reach, step)
    if not len(near):
        return walls
    x, y, z = np.floor(position[:, near] * (6 / reach)).astype(np.int64)
    _, scouts, scout_of = np.unique((x << 42) + (y << 21) + z, return_index=True, return_inverse=True)
    normal, offset = _planes(body, position[:, near[scouts]], reach, step)
    walls.normal[..., who[near]], walls.offset[:, who[near]] = normal[..., scout_of], offset[:, scout_of]
    return walls


def _planes(body: Body, scouts: np.ndarray, reach: float, step: int) -> tuple[np.ndarray, np.ndarray]:
    """A face that a ray meets is a wall if no other ray gets past its plane."""
    bvh, shape, rays = body.bvh(step), (RAYS.shape[1], scouts.shape[1]), RAYS * (1.6 * reach)
    starts = np.broadcast_to(scouts[:, None], (3, *shape))
    met = bvh.first_crossing(starts.reshape(3, -1), (starts + rays).reshape(3, -1))
    ends = rays * np.minimum(met.share, 1).reshape(shape)
    normal = normals(bvh.triangles[:, met.triangle]).reshape(3, *shape)
    normal *= -np.sign(dot(normal, rays))
    depths = -dot(normal[:, :, None], ends[:, None])  # plane × ray × scout
    distance = -dot(normal, ends)
    is_wall = (met.triangle.reshape(shape) >= 0) & (distance < reach)
    is_wall &= depths.max(axis=1) < (1 + ROUGHNESS) * distance + 1e-3
    left, column = np.where(is_wall, distance, ABSENT), np.arange(shape[1])
    chosen, distances = [], []
    for _ in range(MOST_WALLS):
        nearest = left.argmin(axis=0)
        distances.append(left[nearest, column])
        chosen.append(normal[:, nearest, column] * (distances[-1] < ABSENT))
        left = np.where(dot(normal, chosen[-1][:, None]) > 0.85, ABSENT, left)  # the same wall again
    normal = np.stack(chosen, axis=1).astype(np.float32)
    return normal, dot(normal, scouts[:, None]) - np.array(distances)
