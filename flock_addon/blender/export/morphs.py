"""Wings as shape keys, for formats that cannot run the bake's nodes."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Mesh, Object

from ..bake.loops import looped_stroke
from ..creatures import blending
from ..creatures.blending import Drive, Term
from ..creatures.poses import DEEPEST_BOW, FLARE_ANGLE, LOOP, Clip, Variant, pitched, resampled, unbowed
from ..creatures.shape_keys import mesh_with_shape_keys
from ..pending import PendingData
from .cast import Cast
from .shapes import shares

# Of each clip that has more than one. Exporters and game engines are slow with many.
SHAPES = {Clip.FLAP: LOOP, Clip.BANK: 3, Clip.LAND: 5, Clip.TAKE_OFF: 5, Clip.WALK: 4, Clip.STANCE: 4, Clip.PECK: 7}
SHARED_SHAPES = SHAPES | {Clip.FLAP: LOOP // 2}  # for flocks that are too large for wings of their own
GAIT_SHAPES = {Clip.WALK: 12, Clip.RUN: 12}  # for a model that only walks and runs
UNSEEN = 1e-4  # a weight


def looping_mesh(body: Variant, number: int, cast: Cast, pending: PendingData) -> Mesh:
    """It glides as a boid in level flight does."""
    frames, info = cast.subframes, cast.info
    cycle, offset = info.frame_count * info.loops, float(cast.loops.offsets[number])
    stroke = cast.stroke_at(looped_stroke(info.beat, offset, cast.timing.take_at(frames), info.fps, cycle), frames)
    drive = Drive(*np.broadcast_arrays(*Drive(cast.loop_phase(number, frames), stroke)))
    return _morphing_mesh(body, cast, drive, pending)


def exact_mesh(body: Variant, boid: Object, rotations: np.ndarray, cast: Cast, pending: PendingData) -> Mesh:
    """The boid has those rotations on the file's frames."""
    return _morphing_mesh(body, cast, cast.drive_of(boid, rotations), pending)


def _morphing_mesh(body: Variant, cast: Cast, drive: Drive, pending: PendingData) -> Mesh:
    """A copy of the body whose shape keys follow the drive, which has a value for each subframe."""
    shapes = _shapes(body, drive, cast.asset.radius, SHAPES if cast.is_exact else SHARED_SHAPES)
    return mesh_with_shape_keys(
        body, ((name, shape, cast.subframes, weights) for name, shape, weights in shapes), pending
    )


def _shapes(
    body: Variant, drive: Drive, radius: float, counts: dict[Clip, int]
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Those that show, each with its name and its weights. The glide is the basis, and takes what is left."""
    clips, counts = dict(body.clips), counts | GAIT_SHAPES if Clip.RUN in body.clips else counts
    weights: dict[Clip, np.ndarray] = {}
    offsets: dict[Clip, np.ndarray] = {}
    down = blending.grounding(drive, clips)
    terms = [term._replace(weight=term.weight * (1 - down)) for term in blending.flying(drive, clips)]
    if Clip.STAND in clips:
        terms += [Term(Clip.FLARE, blending.flaring(drive, clips) * (1 - down))]
        perched = blending.perched(drive, clips, body.stand_seconds, body.strides)
        # As differences from standing, so that no weight is below 0, which an importer may not allow.
        added = [term for term in perched if term.clip not in (Clip.STAND, Clip.HANG)]
        perched += [Term(Clip.STAND, term.weight) for term in added]
        terms += [term._replace(weight=term.weight * down) for term in perched]
        stood = clips[Clip.STAND][0] - clips[Clip.GLIDE][0]
        offsets = {term.clip: stood for term in added}
        clips[Clip.STAND] = clips[Clip.STAND] + (0, 0, drive.lift[len(drive.lift) // 2] * radius)
        clips[Clip.FLARE] = pitched(clips.get(Clip.FLARE, clips[Clip.GLIDE]), FLARE_ANGLE)
    for clip, weight, place in terms:
        if np.abs(weight).max() <= UNSEEN and clip != Clip.FLAP:
            continue
        of_poses = shares(clip, counts.get(clip, 1), 0 * down if place is None else place)
        weights[clip] = weights.get(clip, 0) + weight[:, None] * of_poses
    weights.pop(Clip.GLIDE, None)
    for clip, columns in weights.items():
        shapes = resampled(clip, clips[clip], count := columns.shape[1])
        if clip == Clip.PECK:
            shapes = unbowed(shapes, np.linspace(0, DEEPEST_BOW, count)[:, None], radius)
        for at, (shape, column) in enumerate(zip(shapes - offsets.get(clip, 0), columns.T, strict=True)):
            is_glide = clip == Clip.BANK and at == 1
            if clip == Clip.FLAP or (np.abs(column).max() > UNSEEN and not is_glide):
                yield f"{clip.value} {at + 1}" if count > 1 else clip.value, shape, column
