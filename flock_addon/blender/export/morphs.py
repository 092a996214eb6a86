"""Wings as shapes and their weights, for formats that cannot run the bake's nodes."""

from typing import NamedTuple

import numpy as np

from ...take import Job
from ..creatures import blending
from ..creatures.blending import Drive, Term
from ..creatures.poses import DEEPEST_BOW, FLARE_ANGLE, LOOP, Clip, Variant, pitched, resampled, unbowed
from .shapes import shares

# Of each clip that has more than one. Importers and game engines are slow with many.
SHAPES = {Clip.FLAP: LOOP, Clip.BANK: 3, Clip.LAND: 5, Clip.TAKE_OFF: 5, Clip.WALK: 4, Clip.STANCE: 4, Clip.PECK: 7}
SHARED_SHAPES = SHAPES | {Clip.FLAP: LOOP // 2}  # for flocks that are too large for wings of their own
GAIT_SHAPES = {Clip.WALK: 12, Clip.RUN: 12}  # for a model that only walks and runs
# These are differences from standing, so that no weight is below 0, which an importer may not allow.
FROM_STANDING = {Clip.LAND, Clip.TAKE_OFF, Clip.WALK, Clip.RUN, Clip.STANCE, Clip.PECK, Clip.GRIP, Clip.FLOAT}
LIFTS = {"Raised": 1, "Lowered": -1}  # by a radius
UNSEEN = 1e-4  # a weight


class Morphs(NamedTuple):
    """The glide is the basis, and takes the weight that is left."""

    shapes: dict[str, np.ndarray]  # by name
    weights: list[np.ndarray]  # for each drive, moments × shapes


def morphs_of(body: Variant, drives: list[Drive], radius: float, is_exact: bool) -> Job[Morphs]:
    """Only the shapes that some drive shows."""
    counts = (SHAPES if is_exact else SHARED_SHAPES) | (GAIT_SHAPES if Clip.RUN in body.clips else {})
    columns: list[dict[str, np.ndarray]] = []
    for drive in drives:
        columns.append(dict(_weights(body, drive, counts)))
        yield len(columns) / len(drives)
    used, none = set[str]().union(*columns), np.zeros(len(drives[0].phase), np.float32)
    shapes = {name: shape for name, shape in _shapes(body, radius, counts).items() if name in used}
    return Morphs(shapes, [np.stack([found.pop(name, none) for name in shapes], axis=1) for found in columns])


def _weights(body: Variant, drive: Drive, counts: dict[Clip, int]) -> list[tuple[str, np.ndarray]]:
    clips, found = body.clips, []
    down = blending.grounding(drive, clips)
    terms = [term._replace(weight=term.weight * (1 - down)) for term in blending.flying(drive, clips)]
    if Clip.STAND in clips and drive.settle.any():
        terms += [Term(Clip.FLARE, blending.flaring(drive, clips) * (1 - down))]
        perched = blending.perched(drive, clips, body.stand_seconds, body.strides)
        perched += [Term(Clip.STAND, term.weight) for term in perched if term.clip in FROM_STANDING]
        terms += [term._replace(weight=term.weight * down) for term in perched]
        found = [(name, (sign * drive.lift * down).clip(0)) for name, sign in LIFTS.items()]
    weights: dict[Clip, np.ndarray] = {}
    for clip, weight, place in terms:
        if clip == Clip.FLAP or (clip != Clip.GLIDE and np.abs(weight).max() > UNSEEN):
            of_poses = shares(clip, counts.get(clip, 1), 0 * down if place is None else place)
            weights[clip] = weights.get(clip, 0) + weight[:, None] * of_poses
    for clip, columns in weights.items():
        found += zip(_names(clip, counts), columns.T, strict=True)
    always = _names(Clip.FLAP, counts)
    return [(name, each.astype(np.float32)) for name, each in found if name in always or np.abs(each).max() > UNSEEN]


def _shapes(body: Variant, radius: float, counts: dict[Clip, int]) -> dict[str, np.ndarray]:
    clips, glide = dict(body.clips), body.clips[Clip.GLIDE]
    shapes: dict[str, np.ndarray] = {}
    if Clip.STAND in clips:
        clips[Clip.FLARE] = pitched(clips.get(Clip.FLARE, glide), FLARE_ANGLE)
    for clip in (clip for clip in Clip if clip in clips and clip != Clip.GLIDE):
        poses = resampled(clip, clips[clip], count := counts.get(clip, 1))
        if clip == Clip.PECK:
            poses = unbowed(poses, np.linspace(0, DEEPEST_BOW, count)[:, None], radius)
        if clip in FROM_STANDING and Clip.STAND in clips:
            poses = poses - clips[Clip.STAND][0] + glide
        shapes |= zip(_names(clip, counts), poses, strict=True)
    shapes.pop(_names(Clip.BANK, counts)[1], None)  # it is the glide
    return shapes | {name: glide[0] + (0, 0, sign * radius) for name, sign in LIFTS.items()}


def _names(clip: Clip, counts: dict[Clip, int]) -> list[str]:
    return [f"{clip.value} {at + 1}" for at in range(counts[clip])] if clip in counts else [clip.value]
