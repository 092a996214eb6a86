"""The memory that obstacles take in the solver, known from their triangle counts alone."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ...memory import require_memory
from ...shot.placed import Obstacle
from ...spatial.bvh import BRANCHES

POSES_KEPT = 32  # bvhs of a deforming body
BODY_BYTES = 50_000  # a moving body's own tables


class Load(NamedTuple):
    label: str
    triangles: int
    moves: bool = False
    deforms: bool = False
    more_bytes: int = 0  # to read it from a scene


def load_of(at: int, obstacle: Obstacle) -> Load:
    triangles = len(obstacle.faces.corners) - 2 * len(obstacle.faces.sizes)
    moves = math.isfinite(obstacle.still_until)
    return Load(obstacle.label(f"obstacles[{at}]"), triangles, moves, obstacle.vertices.is_animated)


def require_memory_for(loads: Iterable[Load]) -> None:
    loads = list(loads)
    still = sum(load.triangles for load in loads if not load.moves)
    held, building = _bvh_bytes(still)
    shares: Counter[str] = Counter()
    for load in loads:
        own, own_building = _bvh_bytes(load.triangles)
        shares[load.label] += load.more_bytes
        if load.moves:
            shares[load.label] += BODY_BYTES + own * (1 + POSES_KEPT * load.deforms)
            building = max(building, own_building)
        elif still:
            shares[load.label] += held * load.triangles // still
    if loads:
        label = max(shares, key=shares.__getitem__)
        deforms = any(load.deforms for load in loads if load.label == label)
        require_memory(
            shares.total() + building,
            f"The obstacles' {sum(load.triangles for load in loads):,} triangles",
            f"The heaviest is {label}{', which deforms' * deforms}; make a lighter proxy the obstacle instead",
        )


def _bvh_bytes(triangles: int) -> tuple[int, int]:
    """Measured: what it holds, and what more it takes while it is built. Its leaves are padded to a full tree."""
    leaves = BRANCHES
    while leaves < triangles:
        leaves *= BRANCHES
    return 76 * triangles + 56 * leaves, 205 * triangles + 90 * leaves
