"""Turning the measured shapes of an artist's model into poses. Shapes are frames × vertices × 3."""

import numpy as np

from . import grounding
from .poses import Clip, Clips
from .torso import STRIP, Torso

MOST_SWAY = 0.04  # wingspans that the body may bob within a beat


def axis(name: str) -> np.ndarray:
    return np.eye(3)["XYZ".index(name[-1])] * (-1 if name.startswith("NEG") else 1)


def chosen_axes(forward_name: str, up_name: str) -> tuple[np.ndarray, np.ndarray]:
    forward = axis(forward_name)
    return forward, axis(up_name) if up_name != "AUTO" else forward[2] * axis("POS_Y") if forward[2] else axis("POS_Z")


def facing(forward: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Multiplying points by this puts their nose to −Y and their back to +Z."""
    return np.column_stack([np.cross(up, forward), -forward, up])


def looped(shapes: np.ndarray, torso: Torso) -> np.ndarray:
    """Poses that join up and stay on the spot, from one more shape than that, which include both ends of a clip."""
    ramp, way = np.linspace(0, 1, len(shapes))[:, None, None], torso.centres(shapes)[:, None]
    sway = way - ramp * (way[-1] - way[0])
    sway -= sway[:-1].mean(axis=0)
    most = MOST_SWAY * torso.span
    shapes = shapes - way + sway * most / max(np.linalg.norm(sway, axis=2).max(), most)
    gap = shapes[-1] - shapes[0]
    if np.abs(gap).max() > 0.75 * np.ptp(shapes, axis=0).max():  # half a beat: play it there and back
        return np.concatenate([shapes[:-1:2], shapes[:0:-2]])
    return (shapes - ramp * gap)[:-1]


def fitted(
    flap: np.ndarray, others: dict[str, np.ndarray], torso: Torso, radius: float, span_axes: list[int]
) -> tuple[Clips, float]:
    """All clips at the wingspan, with the origin in the body; and the stride. The other shapes are by slot."""
    flap = looped(flap, torso)
    flap = np.roll(flap, -int(flap[..., 2].mean(axis=1).argmax()), axis=0)
    widths = np.ptp(flap[..., span_axes], axis=1).max(axis=1)
    ranked, scale = np.argsort(widths, kind="stable"), 2 * radius / widths.max()
    # Other clips may have been animated anywhere, such as on the ground.
    held = {slot: (shapes[0] - torso.centres(shapes[0])) * scale for slot, shapes in others.items() if len(shapes) == 1}
    loops = {slot: looped(others[slot], torso) * scale for slot in ("sit", "walk", "hang") if slot in others}
    flap, stride = flap * scale, 1.0
    glide = held.get("glide", flap[ranked[-1]])
    stand = loops["sit"] if "sit" in loops else loops.get("walk", flap[ranked])[:1]
    floor = stand[0, :, 2].min()  # a toe that dips once must not lift it
    stand = grounding.on_the_ground(grounding.facing_ahead(stand), floor, radius)
    clips = {Clip.GLIDE: glide[None], Clip.FLAP: flap, Clip.STAND: stand}
    if held.keys() & {"bank_left", "bank_right"}:
        banks = held.get("bank_left", glide), glide, held.get("bank_right", glide)
        clips[Clip.BANK] = np.array([_levelled(pose, glide) for pose in banks])
    if "flare" in held:
        clips[Clip.FLARE] = _levelled(held["flare"], glide)[None]
    if "land" in others:
        clips[Clip.LAND] = grounding.taking_off(others["land"][::-1] * scale, stand[0], radius)[::-1]
    if "take_off" in others:
        clips[Clip.TAKE_OFF] = grounding.taking_off(others["take_off"] * scale, stand[0], radius)
    if "walk" in loops:
        walking, standing = (torso.centres(others.get(use, others["walk"]))[:-1, 2].mean() for use in ("walk", "sit"))
        shared, walk_floor = floor - (walking - standing) * scale, np.median(loops["walk"][..., 2].min(axis=1))
        is_shared = abs(shared - walk_floor) < grounding.SAME_FLOOR * radius
        clips[Clip.WALK] = grounding.on_the_ground(loops["walk"], shared if is_shared else walk_floor, radius)
        stride = grounding.stride_of(clips[Clip.WALK], radius)
    if "peck" in others:
        clips[Clip.PECK] = grounding.pecking(others["peck"] * scale, stand[0], radius)
    if "hang" in loops:
        clips[Clip.HANG] = grounding.hanging(loops["hang"], glide, radius)
    return {clip: poses.astype(np.float32) for clip, poses in clips.items()}, stride


def _levelled(pose: np.ndarray, glide: np.ndarray) -> np.ndarray:
    """Turned so that its body lies as in the glide, since the flight does the rolling and the rearing."""
    body = np.abs(glide[:, 0]) <= max(STRIP * np.abs(glide[:, 0]).max(), np.abs(glide[:, 0]).min())
    left, _, right = np.linalg.svd(pose[body].T @ glide[body] + 1e-4 * (glide[body] ** 2).sum() * np.eye(3))
    return pose @ (left * (1, 1, np.linalg.det(left @ right))) @ right
