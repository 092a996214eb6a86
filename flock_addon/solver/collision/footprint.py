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
INSTANCE_BYTES = 900
# Real copies are quicker to search, so they are made until they add so many triangles: to a set, and of one mesh.
FEW_COPIED, FEW_COPIED_OF_ONE = 1_000_000, 1000


class Load(NamedTuple):
    label: str
    triangles: int
    moves: bool = False
    deforms: bool = False
    more_bytes: int = 0  # to read it from a scene
    instances: int = 0  # that share these triangles


def worth_sharing(meshes: Iterable[tuple[int, int]]) -> list[bool]:
    """For each mesh of a set, from its triangles and its copies."""
    copied = [triangles * (copies - 1) for triangles, copies in meshes]
    is_heavy = sum(copied) > FEW_COPIED
    return [is_heavy and added > FEW_COPIED_OF_ONE for added in copied]


def load_of(at: int, obstacle: Obstacle, is_shared: bool) -> Load:
    label, moves = obstacle.label(f"obstacles[{at}]"), math.isfinite(obstacle.still_until)
    if is_shared:
        return Load(label, obstacle.triangle_count, moves, instances=obstacle.copies)
    return Load(label, obstacle.triangle_count * obstacle.copies, moves, obstacle.vertices.is_animated)


def require_memory_for(loads: Iterable[Load]) -> None:
    loads = list(loads)
    still = sum(load.triangles for load in loads if not (load.moves or load.instances))
    held, building = _bvh_bytes(still)
    shares: Counter[str] = Counter()
    for load in loads:
        tree_bytes, tree_building = _bvh_bytes(load.triangles)
        shares[load.label] += load.more_bytes + load.instances * INSTANCE_BYTES
        if load.instances:
            shares[load.label] += 2 * tree_bytes  # the meshes' trees are copied into one
            building = max(building, tree_building)
        elif load.moves:
            shares[load.label] += BODY_BYTES + tree_bytes * (1 + POSES_KEPT * load.deforms)
            building = max(building, tree_building)
        elif still:
            shares[load.label] += held * load.triangles // still
    if loads:
        label = max(shares, key=shares.__getitem__)
        deforms = any(load.deforms for load in loads if load.label == label)
        instances = sum(load.instances for load in loads)
        require_memory(
            shares.total() + building,
            f"The obstacles' {sum(load.triangles for load in loads):,} triangles"
            + f" and {instances:,} instances" * bool(instances),
            f"The heaviest is {label}{', which deforms' * deforms}; make a lighter proxy the obstacle instead",
        )


def _bvh_bytes(triangles: int) -> tuple[int, int]:
    """Measured: what it holds, and what more it takes while it is built. Its leaves are padded to a full tree."""
    leaves = BRANCHES
    while leaves < triangles:
        leaves *= BRANCHES
    return 76 * triangles + 56 * leaves, 205 * triangles + 90 * leaves
