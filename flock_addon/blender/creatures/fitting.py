"""Turning the measured shapes of an artist's model into poses. Shapes are frames × vertices × 3."""

import numpy as np

from ...flight.footing import PERCH_DEPTH
from .poses import LOOP, Clip, Clips
from .torso import Torso

MOST_SWAY = 0.04  # wingspans that the body may bob within a beat


def axis(name: str) -> np.ndarray:
    return np.eye(3)["XYZ".index(name[-1])] * (-1 if name.startswith("NEG") else 1)


def facing(forward_name: str, up_name: str) -> np.ndarray:
    """Multiplying points by this puts their nose to −Y and their back to +Z."""
    forward = axis(forward_name)
    up = axis(up_name) if up_name != "AUTO" else forward[2] * axis("POS_Y") if forward[2] else axis("POS_Z")
    return np.column_stack([np.cross(up, forward), -forward, up])


def looped(shapes: np.ndarray, torso: Torso) -> np.ndarray:
    """LOOP poses that join up and stay on the spot, from LOOP + 1 that include both ends of a clip."""
    ramp, way = np.linspace(0, 1, LOOP + 1)[:, None, None], torso.centres(shapes)[:, None]
    sway = way - ramp * (way[-1] - way[0])
    sway -= sway[:-1].mean(axis=0)
    most = MOST_SWAY * torso.span
    shapes = shapes - way + sway * most / max(np.linalg.norm(sway, axis=2).max(), most)
    gap = shapes[-1] - shapes[0]
    if np.abs(gap).max() > 0.75 * np.ptp(shapes, axis=0).max():  # half a beat: play it there and back
        return np.concatenate([shapes[:-1:2], shapes[:0:-2]])
    return (shapes - ramp * gap)[:-1]


def fitted(
    flap: np.ndarray, glide: np.ndarray | None, sit: np.ndarray | None, torso: Torso, radius: float, span_axis: int
) -> Clips:
    """All poses at the wingspan, with the origin in the body, and sitting on the perch."""
    flap = looped(flap, torso)
    flap = np.roll(flap, -int(flap[..., 2].mean(axis=1).argmax()), axis=0)
    widths = np.ptp(flap[..., span_axis], axis=1)
    ranked = np.argsort(widths, kind="stable")
    # Other clips may have been animated anywhere, such as on the ground.
    glide = flap[ranked[-1]] if glide is None else glide - torso.centres(glide)
    sit = flap[[ranked[0]] * LOOP] if sit is None else looped(sit, torso)
    poses = np.concatenate([flap, glide[None], sit]) * (2 * radius / widths.max())
    poses[LOOP + 1 :, :, 2] -= poses[LOOP + 1 :, :, 2].min() + PERCH_DEPTH * radius
    return dict(
        zip((Clip.FLAP, Clip.GLIDE, Clip.STAND), np.split(poses.astype(np.float32), [LOOP, LOOP + 1]), strict=True)
    )
