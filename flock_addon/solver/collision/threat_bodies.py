"""A threat's body is an obstacle, so that no boid passes through it."""

from collections.abc import Iterator

import numpy as np

from ...shot.keyed import Keyed
from ...shot.model import Shot
from ...shot.placed import Obstacle
from ...shot.polygons import Polygons

RINGS, SIDES = 7, 10


def threat_bodies(shot: Shot) -> Iterator[Obstacle]:
    for at, threat in enumerate(shot.encounters):
        if threat.action in ("flee", "evade") and threat.other_flock is None and threat.body.all():
            vertices, faces = _oval(threat.body / 2)
            yield Obstacle(
                threat.name or f"encounters[{at}]",
                threat.location,
                threat.rotation,
                threat.flocks,
                vertices,
                faces,
                None,
            )


def _oval(half: np.ndarray) -> tuple[Keyed, Polygons]:
    """A little large, so that its flat faces lie outside the true shape."""
    down, around = np.meshgrid(np.linspace(0, np.pi, RINGS), np.arange(SIDES) * (2 * np.pi / SIDES), indexing="ij")
    ball = np.stack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)], axis=-1)
    here = np.arange(RINGS * SIDES).reshape(RINGS, SIDES)
    beside = np.roll(here, -1, axis=1)
    upper, lower = (here[:-2], here[1:-1], beside[1:-1]), (here[1:-1], beside[2:], beside[1:-1])
    triangles = np.concatenate([np.stack(corners, axis=-1).reshape(-1, 3) for corners in (upper, lower)])
    return Keyed.constant(ball.reshape(-1, 3) * half * 1.09), Polygons.of(triangles)
