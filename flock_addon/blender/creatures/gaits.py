"""A model's clips as the poses of a flock that walks. Shapes are frames × vertices × 3, already turned."""

import numpy as np

from .fitting import looped
from .poses import Clip, Clips
from .root_motion import without_drift
from .torso import Torso

FOOT = 0.06  # of its height: vertices that come this near the floor are on its feet
UPRIGHT = 0.7  # of its height in the walk; a clip in which it gets lower is not for standing
LEAST_STRIDE, USUAL_STRIDE = 0.05, 1.0  # radii; one that has no feet to go by gets the second


def fitted(shapes: dict[str, np.ndarray], torso: Torso, radius: float) -> tuple[Clips, tuple[float, float]]:
    """With its feet a radius below the origin; and the strides. The shapes are by slot: walk, and maybe run and sit."""
    loops = {slot: looped(clip, torso) for slot, clip in shapes.items()}
    scale = 2 * radius / np.ptp(loops["walk"][..., :2], axis=1).max()
    walk, run = (_on_the_floor(loops.get(slot, loops["walk"]) * scale, radius) for slot in ("walk", "run"))
    legs_together = np.linalg.norm(walk - walk.mean(axis=0), axis=2).mean(axis=1).argmin()
    stand = loops["sit"] * scale if "sit" in loops else walk[[legs_together]]
    stand = stand - (0, 0, np.median(stand[..., 2].min(axis=1)) + radius)
    # Boids that share their poses play only GLIDE and FLAP, so those hold the stand and the walk.
    clips = {Clip.GLIDE: stand[:1], Clip.FLAP: walk, Clip.STAND: stand, Clip.WALK: walk, Clip.RUN: run}
    measured = (stride_of(poses) / radius for poses in (walk, run))
    walk_stride, run_stride = (stride if stride > LEAST_STRIDE else USUAL_STRIDE for stride in measured)
    return {clip: poses.astype(np.float32) for clip, poses in clips.items()}, (walk_stride, run_stride)


def sorted_out(cycles: list[np.ndarray], lengths: list[float]) -> dict[str, int]:
    """Which of some unnamed cycles, of so many frames, is for each slot.

    The slowest that takes steps is the walk and the fastest the run. The calmest that takes none is for standing.
    """
    strides = [stride_of(without_drift(shapes)[:-1]) for shapes in cycles]
    least = max(max(strides) / 5, LEAST_STRIDE * np.ptp(cycles[0][0], axis=0).max())
    stepping = sorted((at for at, way in enumerate(strides) if way > least), key=lambda at: strides[at] / lengths[at])
    if not stepping:
        return {}
    heights = [np.ptp(shapes[..., 2], axis=1).min() for shapes in cycles]
    upright = [at for at, way in enumerate(strides) if way <= least and heights[at] > UPRIGHT * heights[stepping[0]]]
    return {"walk": stepping[0], "run": stepping[-1]} | ({"sit": upright[-1]} if upright else {})


def stride_of(poses: np.ndarray) -> float:
    """How far the ground must move in one loop, for the feet that are on it to stay put. 0 if it takes no steps."""
    heights = poses[..., 2] - np.quantile(poses[..., 2].min(axis=1), 0.25)
    heights = (heights + np.roll(heights, -1, axis=0)) / 2
    back = (np.roll(poses, -1, axis=0) - poses)[..., 1]
    sweeps = np.ptp(poses[..., 1], axis=0) * (heights.min(axis=0) < FOOT * heights.max())
    feet = sweeps > sweeps.max() / 2  # a belly or a tail may touch the ground too
    heights, back = heights[:, feet], back[:, feet]
    pushes = back > 0
    if not pushes.any():
        return 0.0
    return float(np.median(back[pushes & (heights <= np.median(heights[pushes]))])) * len(poses)


def _on_the_floor(poses: np.ndarray, radius: float) -> np.ndarray:
    """A toe that dips once must not lift it, nor a leap sink it."""
    return poses - (0, 0, np.quantile(poses[..., 2].min(axis=1), 0.25) + radius)
