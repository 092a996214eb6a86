"""Taking out how a clip turns the whole model. Shapes are frames × vertices × 3."""

import numpy as np

MOST_VERTICES = 2000  # that a rotation is fitted to
SAME_HEADING = np.radians(3)
MOST_ROCKING = np.radians(35)  # from the first frame; a body that turns further is on its way somewhere
OTHER_HEADING = np.radians(15)  # between two clips; less may be only the difference in their poses
CONTINUITY = 3  # the weight of the shape before, against that of the first


def centred(shapes: np.ndarray) -> np.ndarray:
    return shapes - shapes.mean(axis=-2, keepdims=True)


def without_drift(shapes: np.ndarray) -> np.ndarray:
    """Each shape less its median move from the first. The vertices that move least are the body's."""
    return shapes - np.median(shapes - shapes[0], axis=1, keepdims=True)


def steadying(shapes: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """For each shape of a motion, the matrix to multiply it by so that it is turned as the first is.

    They are fitted to their mean, and not to the first: an eel that bends the other way would fit that rolled over.
    """
    weights = np.broadcast_to(weights, shapes.shape[1:2])
    shapes = (shapes - (weights @ shapes / weights.sum())[:, None]) * np.sqrt(weights)[:, None]
    followed = [shapes[0]]
    for shape in shapes[1:]:
        followed.append(shape @ _fit(shape, shapes[0] + CONTINUITY * followed[-1]))
    turns = _fit(shapes, np.mean(followed, axis=0))
    return turns @ turns[0].T


def without_turns(shapes: np.ndarray) -> np.ndarray:
    """A cycle that turns, banks or loops on its way, with the body held as on its first frame. Rocking is kept."""
    few = centred(shapes[:, :: shapes.shape[1] // MOST_VERTICES + 1])
    turns = steadying(few)
    angles = np.arccos(np.clip((np.trace(turns, axis1=1, axis2=2) - 1) / 2, -1, 1))
    misfits = ((few @ turns - few[0]) ** 2).sum(axis=2)
    # Wings or a tail that move also tilt the best fit, but they explain less than a body that stays as it is.
    moves = few - few[0]
    unturned = ((moves - np.median(moves, axis=1, keepdims=True)) ** 2).sum(axis=2)
    is_rigid = np.median(misfits, axis=1) < 0.25 * np.median(unturned, axis=1)
    if not (is_rigid & (angles > MOST_ROCKING)).any() and not (is_rigid[-1] and angles[-1] > SAME_HEADING):
        return shapes
    for _ in range(3):  # the vertices that fit best are the body's
        misfit = ((few @ turns - few[0]) ** 2).sum(axis=2).mean(axis=0)
        weights = 1 / (misfit + np.median(misfit) / 4 + 1e-12 * np.ptp(few[0]) ** 2)
        few = few - (weights @ few / weights.sum())[:, None]
        turns = steadying(few, weights)
    middles = shapes.mean(axis=1, keepdims=True)
    return (shapes - middles) @ turns + middles


def turn_between(shape: np.ndarray, other: np.ndarray) -> float:
    """The angle about Z that makes a shape face as the other does."""
    turn = _fit(centred(shape), centred(other))
    angle = np.arctan2(turn[0, 1] - turn[1, 0], turn[0, 0] + turn[1, 1])
    return float(angle) if abs(angle) > OTHER_HEADING and turn[2, 2] > -0.5 else 0.0


def without_weaving(shapes: np.ndarray, allowed: float) -> np.ndarray:
    """An upright cycle that yaws by no more than so many radians to either side."""
    middles = shapes.mean(axis=1, keepdims=True)
    flat = (shapes - middles)[..., :2] @ (1, 1j)
    yaws = np.angle((flat * flat.mean(axis=0).conj()).sum(axis=1, keepdims=True))
    most = np.abs(yaws).max()
    return yawed(shapes - middles, yaws * (allowed / most - 1)) + middles if most > allowed else shapes


def _fit(shapes: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The rotation that best lays a shape, or each of several, on the target (Kabsch's method)."""
    left, _, right = np.linalg.svd(np.nan_to_num(np.swapaxes(shapes, -1, -2) @ target))
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return left @ right


def yawed(shapes: np.ndarray, angles: np.ndarray | float) -> np.ndarray:
    flat = (shapes[..., :2] @ (1, 1j)) * np.exp(1j * angles)
    return np.stack([flat.real, flat.imag, shapes[..., 2]], axis=-1)
