"""Variants share one node group, so each must have the same clips, of the same lengths."""

from dataclasses import replace

import numpy as np

from ...flight.footing import PERCH_DEPTH
from .poses import DEEPEST_BOW, MOST_POINTS, TOES, Clip, Clips, Variant, pitched, resampled

NEEDED = (Clip.GLIDE, Clip.FLAP, Clip.STAND)
FEWEST_POSES = 8  # of any loop; if these do not fit, only the needed clips are kept


def matched(variants: list[Variant], radius: float) -> list[Variant]:
    counts = {clip: max(len(variant.clips.get(clip, ())) for variant in variants) for clip in Clip}
    if counts[Clip.LAND] or counts[Clip.TAKE_OFF]:
        counts[Clip.LAND] = counts[Clip.TAKE_OFF] = max(counts[Clip.LAND], counts[Clip.TAKE_OFF])
    vertices = sum(len(variant.mesh.vertices) for variant in variants)
    counts = _within({clip: count for clip, count in counts.items() if count}, vertices)

    def filled(clips: Clips) -> Clips:
        return {clip: resampled(clip, _poses(clips, clip, count, radius), count) for clip, count in counts.items()}

    return [replace(variant, clips=filled(variant.clips)) for variant in variants]


def _within(counts: dict[Clip, int], vertices: int) -> dict[Clip, int]:
    """The longest clips give up poses first."""
    room, beat = MOST_POINTS // vertices, counts[Clip.FLAP]
    for kept in (counts, {clip: counts[clip] for clip in NEEDED}):
        for most in range(max(kept.values()), FEWEST_POSES - 1, -1):
            fewer = {clip: min(count, most) for clip, count in kept.items()} | {Clip.FLAP: beat}
            if sum(fewer.values()) <= room:
                return fewer
    raise AssertionError("MAX_VERTICES leaves room for the needed clips")


def _poses(clips: Clips, clip: Clip, count: int, radius: float) -> np.ndarray:
    """Those of the clip. If the variant lacks it, poses that look the same as having no such clip."""
    if clip in clips:
        return clips[clip]
    glide, stood = clips[Clip.GLIDE], clips[Clip.STAND][:1]
    if clip == Clip.PECK:
        bows, up = np.linspace(0, DEEPEST_BOW, count)[:, None], np.array([0, 0, radius], np.float32)
        return pitched(stood + up * PERCH_DEPTH, -bows) - up * (PERCH_DEPTH - TOES * np.sin(bows))[..., None]
    stand_ins = {
        Clip.LAND: [glide, stood],
        Clip.TAKE_OFF: [stood, glide],
        Clip.WALK: [stood],
        Clip.HANG: [clips[Clip.STAND]],
    }
    return np.concatenate(stand_ins.get(clip, [glide]))
