"""A creature's shape for any drive, computed with numpy as `creatures/posing.py` computes it with nodes."""

import numpy as np

from ..creatures import blending
from ..creatures.blending import Drive, Term
from ..creatures.poses import FLARE_ANGLE, Clip, Variant, pitched, unbowed


def posed(body: Variant, drive: Drive, radius: float) -> np.ndarray:
    """Moments × vertices × 3, for a drive with a value for each moment."""
    clips, drive = body.clips, Drive(*np.broadcast_arrays(*map(np.atleast_1d, drive)))
    none = np.zeros(len(drive.phase))

    def total(terms: list[Term]) -> np.ndarray:
        weights = {clip: np.zeros((len(none), len(clips[clip])), np.float32) for clip, _, _ in terms}
        for clip, weight, place in terms:
            weights[clip] += (weight + none)[:, None] * shares(clip, len(clips[clip]), none if place is None else place)
        return np.tensordot(np.hstack(list(weights.values())), np.concatenate([clips[clip] for clip in weights]), 1)

    shape = total(blending.flying(drive, clips))
    if Clip.STAND not in clips or not drive.settle.any():
        return shape
    flare, down = blending.flaring(drive, clips), blending.grounding(drive, clips)[:, None, None]
    if Clip.FLARE in clips:
        shape += total([Term(Clip.FLARE, flare), Term(Clip.GLIDE, -flare)])
    perched = total(blending.perched(drive, clips, body.stand_seconds, body.strides))
    perched[..., 2] += (drive.lift * radius)[:, None]
    if Clip.PECK in clips:
        perched = unbowed(perched, drive.bow[:, None], radius)
    return (pitched(shape, flare[:, None] * FLARE_ANGLE) * (1 - down) + perched * down).astype(np.float32)


def shares(clip: Clip, count: int, place: np.ndarray) -> np.ndarray:
    """Moments × the clip's poses."""
    if count == 1:
        return np.ones((len(place), 1))
    distances = place[:, None] * (count - (not clip.loops)) - np.arange(count)
    return np.maximum(1 - np.abs((distances + count / 2) % count - count / 2 if clip.loops else distances), 0)
