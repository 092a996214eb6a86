"""Taking out how a clip turns the whole model. Shapes are frames × vertices × 3."""

import numpy as np

MOST_VERTICES = 2000  # that a rotation is fitted to
SAME_HEADING = np.radians(3)
MOST_ROCKING = np.radians(35)  # from the first frame; a body that turns further is on its way somewhere
OTHER_HEADING = np.radians(15)  # between two clips; less may be only the difference in their poses
HALF_TURNS = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])  # none, and about each axis


def centred(shapes: np.ndarray) -> np.ndarray:
    return shapes - shapes.mean(axis=-2, keepdims=True)


def rotations_onto(shapes: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each shape, the matrix to multiply it by so that it fits the target (Kabsch's method).

    An eel that bends the other way fits best when it is rolled over. So of the fits that differ by half a turn, each
    shape after the first takes the one nearest to that before it.
    """
    weights = np.ones(len(target)) if weights is None else weights
    target = (target - weights @ target / weights.sum()) * weights[:, None]
    left, _, right = np.linalg.svd(np.nan_to_num(centred(shapes).transpose(0, 2, 1) @ target))
    left[..., 2] *= np.linalg.det(left @ right)[:, None]
    fits = (left[:, None] * HALF_TURNS[:, None]) @ right[:, None]
    chosen = [fits[0, 0]]
    for options in fits[1:]:
        chosen.append(options[(options * chosen[-1]).sum(axis=(1, 2)).argmax()])
    return np.array(chosen)


def without_turns(shapes: np.ndarray) -> np.ndarray:
    """A cycle that turns, banks or loops on its way, with the body held as on its first frame. Rocking is kept."""
    few = centred(shapes[:, :: shapes.shape[1] // MOST_VERTICES + 1])
    turns = rotations_onto(few, few[0])
    angles = np.arccos(np.clip((np.trace(turns, axis1=1, axis2=2) - 1) / 2, -1, 1))
    misfits = ((few @ turns - few[0]) ** 2).sum(axis=2)
    # Wings that move also tilt the best fit, but leave much of the change unexplained.
    is_rigid = misfits.mean(axis=1) < 0.25 * ((few - few[0]) ** 2).sum(axis=2).mean(axis=1)
    if not (is_rigid & (angles > MOST_ROCKING)).any() and not (is_rigid[-1] and angles[-1] > SAME_HEADING):
        return shapes
    for _ in range(3):  # the vertices that fit best are the body's
        misfit = ((few @ turns - few[0]) ** 2).sum(axis=2).mean(axis=0)
        weights = 1 / (misfit + np.median(misfit) / 4 + 1e-12 * np.ptp(few[0]) ** 2)
        few = few - (weights @ few / weights.sum())[:, None]
        turns = rotations_onto(few, few[0], weights)
    middles = shapes.mean(axis=1, keepdims=True)
    return (shapes - middles) @ turns + middles


def turn_between(shape: np.ndarray, other: np.ndarray) -> float:
    """The angle about Z that makes a shape face as the other does."""
    turn = rotations_onto(shape[None], other)[0]
    angle = np.arctan2(turn[0, 1] - turn[1, 0], turn[0, 0] + turn[1, 1])
    return float(angle) if abs(angle) > OTHER_HEADING and turn[2, 2] > -0.5 else 0.0


def without_weaving(shapes: np.ndarray, allowed: float) -> np.ndarray:
    """An upright cycle that yaws by no more than so many radians to either side."""
    middles = shapes.mean(axis=1, keepdims=True)
    flat = (shapes - middles)[..., :2] @ (1, 1j)
    yaws = np.angle((flat * flat.mean(axis=0).conj()).sum(axis=1, keepdims=True))
    most = np.abs(yaws).max()
    return yawed(shapes - middles, yaws * (allowed / most - 1)) + middles if most > allowed else shapes


def yawed(shapes: np.ndarray, angles: np.ndarray | float) -> np.ndarray:
    flat = (shapes[..., :2] @ (1, 1j)) * np.exp(1j * angles)
    return np.stack([flat.real, flat.imag, shapes[..., 2]], axis=-1)
