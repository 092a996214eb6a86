"""Wings as blend shapes that give the bake's very poses, with every weight from 0 to 1, as importers want."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Mesh

from ...flight.footing import FOLDED
from ...take import Job, within
from ..creatures.blending import Drive
from ..creatures.poses import IN_THE_AIR, Clip, Variant
from .bodies import is_smooth, normals_of
from .formats import SUBFRAMES
from .morphs import morphs_of
from .shapes import posed
from .tracks import needed_keys

TOLERANCE = 0.003  # radii


class BlendShapes(NamedTuple):
    names: list[str]
    offsets: np.ndarray  # shapes × vertices × 3, from the glide
    normal_offsets: np.ndarray | None  # None unless the mesh is smooth
    keys: list[tuple[np.ndarray, np.ndarray]]  # for each drive: some of its moments, and moments × shapes of weights


def blend_shapes_of(body: Variant, drives: list[Drive], radius: float) -> Job[BlendShapes]:
    """The drives are on the subframes.

    Flying is a blend of the clips' poses. Landing and pecking also turn the body, so their shapes are fitted.
    """
    flyer = replace(body, clips={clip: poses for clip, poses in body.clips.items() if clip in IN_THE_AIR})
    morphs, glide = (yield from within(morphs_of(flyer, drives, radius, True), 0, 0.2)), body.clips[Clip.GLIDE][0]
    basis, fits = np.zeros((0, glide.size), np.float32), []
    for drive in drives:
        # Folded wings do nothing fast.
        moments = np.flatnonzero((drive.settle < FOLDED) | (np.arange(len(drive.phase)) % SUBFRAMES == 0))
        down = (drive.settle[moments] > 0) & (Clip.STAND in body.clips)
        offsets = basis[:0]
        if down.any():
            poses = posed(body, Drive(*(values[moments[down]] for values in drive)), radius)
            offsets = (poses - glide).reshape(len(poses), -1)
            basis = widened(basis, offsets, TOLERANCE * radius)
        fits.append((moments, down, offsets @ basis.T))
        yield 0.2 + 0.8 * len(fits) / len(drives)
    keys, flying = [], len(morphs.shapes)
    for (moments, down, fitted), in_the_air in zip(fits, morphs.weights, strict=True):
        weights = np.zeros((len(moments), flying + len(basis)), np.float32)
        weights[~down, :flying], weights[down, flying : flying + fitted.shape[1]] = in_the_air[moments[~down]], fitted
        keys.append((moments[needed := needed_keys(weights)], weights[needed]))
    names = [*morphs.shapes, *(f"Perch {at + 1}" for at in range(len(basis)))]
    offsets = np.concatenate([np.array(list(morphs.shapes.values())) - glide, basis.reshape(-1, *glide.shape)])
    normals = _normal_offsets(body.mesh, glide, offsets, flying, keys) if is_smooth(body.mesh) else None
    return _from_zero_to_one(BlendShapes(names, offsets, normals, keys))


def widened(basis: np.ndarray, rows: np.ndarray, tolerance: float) -> np.ndarray:
    """An orthonormal basis, with as many more vectors as it takes to give every row."""
    left = rows - rows @ basis.T @ basis
    while (errors := np.abs(left).max(axis=1)).max() > tolerance:
        new, left = left[errors.argmax()], left[errors > tolerance]
        new = new - basis @ new @ basis  # against rounding
        basis = np.vstack([basis, new := new / np.linalg.norm(new)])
        left -= np.outer(left @ new, new)
    return basis


def _normal_offsets(
    mesh: Mesh, glide: np.ndarray, offsets: np.ndarray, flying: int, keys: list[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """The first so many offsets are whole poses. The normals of the others are fitted to some of their blends."""
    rest, fitted = normals_of(mesh, glide), offsets[flying:]
    found = np.array([normals_of(mesh, glide + offset) - rest for offset in offsets[:flying]])
    if not len(fitted):
        return found
    weights = np.concatenate([weights[:, flying:] for _, weights in keys])
    weights = weights[weights.any(axis=1)]
    spread = np.linspace(0, len(weights) - 1, 2 * len(fitted)).astype(np.int64)
    weights = weights[np.unique([*weights.argmin(axis=0), *weights.argmax(axis=0), *spread])]
    normals = np.array([(normals_of(mesh, glide + blend) - rest).ravel() for blend in np.tensordot(weights, fitted, 1)])
    return np.concatenate([found, (np.linalg.pinv(weights, 1e-4) @ normals).reshape(fitted.shape)])


def _from_zero_to_one(shapes: BlendShapes) -> BlendShapes:
    """Each shape is stretched over its weights' range. One more, always on, holds where those ranges begin."""
    low = np.min([weights.min(axis=0, initial=0) for _, weights in shapes.keys], axis=0)
    high = np.max([weights.max(axis=0, initial=0) for _, weights in shapes.keys], axis=0)
    reach, more = np.where(low < 0, high - low, np.maximum(high, 1)), int(low.any())

    def stretched(offsets: np.ndarray) -> np.ndarray:
        return np.concatenate([offsets * reach[:, None, None], np.tensordot(low[None][:more], offsets, 1)])

    keys = [(at, np.pad((each - low) / reach, [(0, 0), (0, more)], constant_values=1)) for at, each in shapes.keys]
    normals = None if shapes.normal_offsets is None else stretched(shapes.normal_offsets)
    return BlendShapes([*shapes.names, *["Base"] * more], stretched(shapes.offsets), normals, keys)
