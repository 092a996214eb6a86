"""A model's clips for a perch, as poses. Shapes are frames × vertices × 3, already turned and scaled."""

import numpy as np

from ...flight.footing import PERCH_DEPTH
from .poses import DEEPEST_BOW, Clip, pitched, resampled
from .root_motion import yawed

SOLE = 0.04  # radii above the ground, within which a vertex is part of a foot
UNDER = 0.3  # radii ahead of the middle of the body, or behind it
AIRBORNE = 0.08  # radii that the feet are raised
AT_REST = 0.1  # of the most that it differs from standing
SAME_FLOOR = 0.15  # radii: two clips whose lowest points are this near were made on one floor
MOST_TURN = np.radians(60)
POSES = 13
PECKING_BOW = 0.84  # radians, the least at which any species' beak is down
USUAL_STRIDE = 0.4  # radii


def on_the_ground(poses: np.ndarray, floor: float, radius: float) -> np.ndarray:
    return poses - (0, 0, floor + PERCH_DEPTH * radius)


def facing_ahead(poses: np.ndarray) -> np.ndarray:
    """If it turns round in the clip, it would pass through itself on the way to any other. The flight turns it."""
    flat = poses[..., :2] @ (1, 1j)
    turns = np.angle((flat * flat[0].conj()).sum(axis=1, keepdims=True))
    return yawed(poses, -turns) if np.abs(turns).max() > MOST_TURN else poses


def stride_of(walk: np.ndarray, radius: float) -> float:
    """In radii: how far the ground must move in one loop, for the feet that are on it to stay put."""
    _, back, rise = np.moveaxis(np.roll(walk, -1, axis=0) - walk, -1, 0)
    is_planted = (walk[..., 2] < (SOLE - PERCH_DEPTH) * radius) & (np.abs(rise) < 0.3 * back)
    stride = float(np.median(back[is_planted])) * len(walk) / radius if is_planted.any() else 0
    return stride if stride > USUAL_STRIDE / 8 else USUAL_STRIDE


def taking_off(shapes: np.ndarray, stood: np.ndarray, radius: float) -> np.ndarray:
    """From its first stir until the feet leave. A landing is the same, backwards."""
    heights, planted = shapes[:, _feet(stood, radius), 2].mean(axis=1), _planted(shapes, stood, radius)
    change = np.linalg.norm(planted - planted[0], axis=2).mean(axis=1)
    first = max(int((change > AT_REST * change.max()).argmax()) - 1, 0)
    is_up = (heights > heights[0] + AIRBORNE * radius) & (np.arange(len(shapes)) > first + 1)
    poses = resampled(Clip.TAKE_OFF, planted[first : (is_up.argmax() if is_up.any() else change.argmax()) + 1], POSES)
    poses = poses + (stood - poses[0]) * np.linspace(1, 0, POSES)[:, None, None]
    poses[..., 2] = np.maximum(poses[..., 2], stood[:, 2].min())
    return poses


def pecking(shapes: np.ndarray, stood: np.ndarray, radius: float) -> np.ndarray:
    """Down to the first time that the head is lowest, evenly by how far down it is."""
    planted = _planted(shapes, stood, radius)
    drops = np.maximum.accumulate((planted[0] - planted)[:, stood[:, 1] <= np.median(stood[:, 1]), 2].max(axis=1))
    shares = np.minimum(np.linspace(0, DEEPEST_BOW / PECKING_BOW, POSES), 1)
    poses = planted[np.minimum(np.searchsorted(drops, shares * drops[-1] * 0.999), len(drops) - 1)]
    return poses + (stood - poses[0]) * (1 - shares)[:, None, None]


def hanging(poses: np.ndarray, glide: np.ndarray, radius: float) -> np.ndarray:
    """The boid itself is turned head down, so a clip that hangs already is turned back."""
    _, back, up = poses[0, glide[:, 1].argmin()] - poses[0, glide[:, 1].argmax()]
    poses = pitched(poses, np.pi / 2) if -up > abs(back) else poses
    feet = poses[0, poses[0, :, 1] >= poses[0, :, 1].max() - SOLE * radius].mean(axis=0)
    return poses - (feet[0], poses[..., 1].max() - PERCH_DEPTH * radius, feet[2])


def _feet(stood: np.ndarray, radius: float) -> np.ndarray:
    """The lowest vertices under the body. A tail may touch the ground too."""
    aside = np.abs(stood[:, 1])
    heights = np.where(aside <= aside.min() + UNDER * radius, stood[:, 2], np.inf)
    return heights <= heights.min() + SOLE * radius


def _planted(shapes: np.ndarray, stood: np.ndarray, radius: float) -> np.ndarray:
    feet = _feet(stood, radius)
    return shapes - shapes[:, feet].mean(axis=1, keepdims=True) + stood[feet].mean(axis=0)
