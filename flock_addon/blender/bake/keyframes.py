"""The keyframe bake: an object for each boid, with its own keys and a modifier that poses the shared mesh."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve, NodeTree, Object

from ...flight.wings import ABSENT, FIELDS, Moment
from ...take import Job
from .. import versions
from ..creatures.asset import CreatureAsset, apply_wing_settings, blur_wings, random_of, scaled_phase, scaled_stroke
from ..manifest import MEMBER
from ..pending import PendingData
from .info import BakeInfo

MODIFIER = "Flock Wings"
HIDDEN = "flock_hidden"
WING_INPUTS = {"phase": "Socket_1", "stroke": "Socket_2", "settle": "Socket_3"}
OFFSET_INPUT = "Socket_4"
CONSTANT, LINEAR = 0, 1
SPEED_KEY_STEP = 4
BYTES_PER_BOID_FRAME = 800


def write(info: BakeInfo, moments: Iterable[Moment], pending: PendingData) -> Job[dict[str, Object]]:
    """Returns the boids by id. They have a placeholder mesh until their creature is attached."""
    rows = []
    for moment in moments:
        rows.append(moment)
        yield 0.1 * len(rows) / info.frame_count
    tracks = {name: np.stack([getattr(row, name) for row in rows], 1) for name in FIELDS}
    placeholder, randoms = pending.mesh(info.name), random_of(info.columns)
    boids = {}
    for at, column in enumerate(info.columns.tolist()):
        boid = boids[str(column)] = pending.add(bpy.data.objects.new(info.name_of(str(column)) + "~", placeholder))
        boid[MEMBER], boid["flock_id"], boid["flock_random"] = str(column), column, float(randoms[at])
        boid.rotation_mode, boid.scale = "QUATERNION", [info.sizes[at]] * 3
        blur_wings(boid)
        curves = versions.animate(boid, pending.action(boid.name))
        _key_boid(boid, curves, info.frames, Moment(**{name: track[at] for name, track in tracks.items()}))
        yield 0.1 + 0.9 * (at + 1) / len(info.columns)
    return boids


def attach_creature(
    flock: Object, info: BakeInfo, boids: dict[str, Object], asset: CreatureAsset, pending: PendingData
) -> None:
    tree = _wings_tree(flock, info, asset, pending)
    columns = np.array([int(key) for key in boids], int)
    for boid, variant, random in zip(boids.values(), asset.variant_of(columns), random_of(columns), strict=True):
        boid.data = asset.variants[variant].mesh
        modifier = boid.modifiers.get(MODIFIER) or boid.modifiers.new(MODIFIER, "NODES")
        modifier.node_group = tree
        versions.set_input(modifier, OFFSET_INPUT, 60 * float(random))


def hide(boid: Object, hidden: bool, frame: float) -> None:
    """It keeps its keys, so that it can be shown again, and locked."""
    if boid.get(HIDDEN, False) == hidden:
        return
    boid[HIDDEN] = boid.hide_viewport = boid.hide_render = hidden
    for curve in versions.curves_of(boid):
        if curve.data_path in ("hide_viewport", "hide_render"):
            curve.mute = hidden
            setattr(boid, curve.data_path, hidden or bool(curve.evaluate(frame)))


def add_keys(curves: Any, path: str, index: int, frames: np.ndarray, values: np.ndarray, kind: int = LINEAR) -> None:
    keys = np.empty((len(frames), 2), np.float32)
    keys[:, 0], keys[:, 1] = frames, values
    curve = curves.new(path, index=index)
    curve.keyframe_points.add(len(keys))
    curve.keyframe_points.foreach_set("co", keys.ravel())
    curve.keyframe_points.foreach_set("interpolation", np.full(len(keys), kind, np.int32))
    # No update(): the keys are in order, and working out handles that straight lines never use takes as long again.


def _key_boid(boid: Object, curves: Any, frames: np.ndarray, track: Moment) -> None:
    alive = track.state != ABSENT
    living = np.flatnonzero(alive)
    life = slice(living[0], living[-1] + 1) if len(living) else slice(0, 1)
    for path, values in (("location", track.positions), ("rotation_quaternion", track.rotations)):
        for axis in range(values.shape[1]):
            add_keys(curves, path, axis, frames[life], values[life, axis])
    for name, identifier in WING_INPUTS.items():
        if (values := getattr(track, name)[life]).any():
            add_keys(curves, versions.input_path(MODIFIER, identifier), 0, frames[life], values)
    boid["flock_speed"], boid["flock_state"] = 0.0, 0
    add_keys(curves, '["flock_speed"]', 0, frames[life][::SPEED_KEY_STEP], track.speed[life][::SPEED_KEY_STEP])
    if len(living) and track.state[life].any():
        changes = _changes(track.state[life])
        add_keys(curves, '["flock_state"]', 0, frames[life][changes], track.state[life][changes], CONSTANT)
    if not alive.all():
        changes = _changes(alive)
        for path in ("hide_viewport", "hide_render"):
            add_keys(curves, path, 0, frames[changes], ~alive[changes], CONSTANT)
        # Some formats know only scale. It is full before the shutter opens on a birth, or the newborn would blur.
        early = frames[changes] - 0.49 * alive[changes]
        for axis in range(3):
            add_keys(curves, "scale", axis, early, alive[changes] * boid.scale[axis], CONSTANT)


def _changes(values: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))


def _wings_tree(flock: Object, info: BakeInfo, asset: CreatureAsset, pending: PendingData) -> NodeTree:
    graph = pending.graph(f"{info.name} Wings")
    geometry, phase, stroke, settle, offset = graph.inputs(
        Geometry="Geometry", Phase="Float", Stroke="Float", Settle="Float", Offset="Float"
    )
    phase, stroke = scaled_phase(graph, phase), scaled_stroke(graph, stroke)
    seconds = graph.math("ADD", graph.add("GeometryNodeInputSceneTime"), offset)
    posed = graph.call(asset.pose, geometry, phase, stroke, settle, seconds).outputs[0]
    tree = graph.finish(graph.store(posed, "flock_phase", graph.math("FRACT", phase)))
    apply_wing_settings(tree, flock)
    return tree


def read(boid: Object, frames: np.ndarray) -> Moment:
    """A boid on those frames, with whatever the artist has done to its keys."""
    curves = {(curve.data_path, curve.array_index): curve for curve in versions.curves_of(boid)}

    def track(path: str, index: int = 0, unkeyed: float = 0) -> np.ndarray:
        curve = curves.get((path, index))
        return _values(curve, frames) if curve else np.full(len(frames), unkeyed, np.float32)

    place, turn = (
        np.stack([track(path, axis, value) for axis, value in enumerate(getattr(boid, path))], 1)
        for path in ("location", "rotation_quaternion")
    )
    state = np.where(track("hide_render"), ABSENT, track('["flock_state"]')).astype(np.int8)
    wings = (track(versions.input_path(MODIFIER, identifier)) for identifier in WING_INPUTS.values())
    return Moment(place, turn, state, track('["flock_speed"]'), *wings)


def size_of(boid: Object) -> float:
    keys = [
        key.co.y for curve in versions.curves_of(boid) if curve.data_path == "scale" for key in curve.keyframe_points
    ]
    return max(keys or boid.scale[:]) or 1.0


def _values(curve: FCurve, frames: np.ndarray) -> np.ndarray:
    points = curve.keyframe_points
    keys, kinds = np.empty((len(points), 2), np.float32), np.empty(len(points), np.int32)
    points.foreach_get("co", keys.ravel())
    points.foreach_get("interpolation", kinds)
    if len(points) and not curve.modifiers and curve.extrapolation == "CONSTANT":
        if (kinds == LINEAR).all():
            return np.interp(frames, *keys.T).astype(np.float32)
        if (kinds == CONSTANT).all():
            return keys[np.maximum(keys[:, 0].searchsorted(frames, side="right") - 1, 0), 1]
    return np.array([curve.evaluate(frame) for frame in frames.tolist()], np.float32)
