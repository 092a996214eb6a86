"""How finely each boid is modelled, by the most pixels that its wings ever span."""

import numpy as np
from bpy.types import Object

from ..attributes import read_attribute
from ..creatures.asset import LEVEL, Creature
from ..creatures.poses import Level
from .baked import Baked
from .info import INSTANCER
from .keyframes import MODIFIER

LEAST_PIXELS = {Level.MEDIUM: 60, Level.HIGH: 320}
# Vertices that each level may add.
KEYED_BUDGET, RENDER_BUDGET, VIEWPORT_BUDGET = 300_000, 600_000, 40_000


def levels_for(pixels: np.ndarray, creature: Creature, budget: int) -> np.ndarray:
    """Each boid's level of detail. The budget of vertices goes to the largest boids first."""
    levels, order = np.full(len(pixels), creature.levels[0], np.int32), np.argsort(-pixels, kind="stable")
    for level in creature.levels[1:]:
        if len(large := order[pixels[order] >= LEAST_PIXELS[level]]):
            levels[large[: budget // creature.vertex_count(level)]] = level
    return levels


def levels_in(baked: Baked) -> np.ndarray:
    """The level of detail at which each baked boid is rendered."""
    if baked.chunks:
        return read_attribute(baked.objects[INSTANCER].data, LEVEL, np.int32)
    levels = np.zeros(baked.count, np.int32)
    for key, boid in baked.objects.items():
        levels[int(key) - baked.first_id] = level_of(boid)
    return levels


def level_of(boid: Object) -> int:
    """If its nodes put a finer mesh in the place of its own, they have the level."""
    tree = getattr(boid.modifiers.get(MODIFIER), "node_group", None)
    return (tree and tree.get(LEVEL)) or boid.data.get(LEVEL, 0)


def allowed(levels: np.ndarray, creature: Creature) -> np.ndarray:
    return np.clip(levels, creature.levels[0], creature.levels[-1]).astype(np.int32)
