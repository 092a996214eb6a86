"""Turning the measured shapes of an artist's model into poses. Shapes are frames × vertices × 3."""

import numpy as np

from .poses import GLIDE, LOOP, PERCH_DEPTH, SIT

MOST_BEATS = 12


def axis(name: str) -> np.ndarray:
    return np.eye(3)["XYZ".index(name[-1])] * (-1 if name.startswith("NEG") else 1)


def facing(forward_name: str, up_name: str) -> np.ndarray:
    """Multiplying points by this puts their nose to −Y and their back to +Z."""
    forward = axis(forward_name)
    up = axis(up_name) if up_name != "AUTO" else forward[2] * axis("POS_Y") if forward[2] else axis("POS_Z")
    return np.column_stack([np.cross(up, forward), -forward, up])


def beats_in(shapes: np.ndarray) -> int:
    """How often the clip repeats itself, judged from the main rhythm of the wings about the body."""
    moves = shapes - np.median(shapes, axis=1, keepdims=True)
    liveliest = np.argsort(-moves.var(axis=0).sum(axis=1), kind="stable")[:64]
    power = (np.abs(np.fft.rfft(moves[:, liveliest], axis=0)) ** 2).sum(axis=(1, 2))
    return 1 + int(power[1 : MOST_BEATS + 1].argmax())


def looped(shapes: np.ndarray) -> np.ndarray:
    """LOOP poses that join up, from LOOP + 1 that include both ends of a clip."""
    ramp = np.linspace(0, 1, LOOP + 1)[:, None, None]
    shapes = shapes - ramp * np.median(shapes[-1] - shapes[0], axis=0)
    gap = shapes[-1] - shapes[0]
    if np.abs(gap).max() > 0.75 * np.ptp(shapes, axis=0).max():  # half a beat: play it there and back
        return np.concatenate([shapes[:-1:2], shapes[:0:-2]])
    return (shapes - ramp * gap)[:-1]


def fitted(
    flap: np.ndarray, glide: np.ndarray | None, sit: np.ndarray | None, radius: float, span_axis: int
) -> np.ndarray:
    """All poses at the wingspan, with the origin in the body, and sitting on the perch."""
    widths = np.ptp(flap[..., span_axis], axis=1)
    flap = np.roll(flap, -int(flap[..., 2].mean(axis=1).argmax()), axis=0)
    ranked = np.argsort(np.ptp(flap[..., span_axis], axis=1), kind="stable")
    glide = flap[ranked[-1]] if glide is None else glide
    sit = flap[[ranked[0]] * LOOP] if sit is None else sit
    poses = np.concatenate([flap, glide[None], sit])
    centre = _body_centre(flap.mean(axis=0))
    poses[:GLIDE] -= centre
    # Other clips may have been animated anywhere, such as on the ground.
    poses[GLIDE] -= centre + np.median(glide - flap.mean(axis=0), axis=0)
    poses[SIT:] -= _body_centre(sit.mean(axis=0))
    poses *= 2 * radius / widths.max()
    poses[SIT:, :, 2] -= poses[SIT:, :, 2].min() + PERCH_DEPTH * radius
    return poses.astype(np.float32)


def _body_centre(shape: np.ndarray) -> np.ndarray:
    middle = (shape.min(axis=0) + shape.max(axis=0)) / 2
    out = np.abs(shape[:, 0] - middle[0])
    body = shape[out <= out.min() + 0.25 * np.ptp(out)]
    return np.array([middle[0], *((body.min(axis=0) + body.max(axis=0)) / 2)[1:]])
