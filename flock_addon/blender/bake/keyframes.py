"""The keyframe bake: an object for each boid, with its own keys and a modifier that poses the shared mesh."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve, Mesh, NodeSocket, NodeTree, Object

from ...flight.wings import ABSENT, FIELDS, Moment
from ...take import Job
from .. import versions
from ..creatures.asset import LEVEL, CreatureAsset, blur_wings, random_of
from ..creatures.posing import roll_of
from ..keys import CONSTANT, LINEAR, add_keys, changes_in, values_on
from ..manifest import MEMBER
from ..nodes import Graph
from ..pending import PendingData
from . import as_baked
from .clock import Clock, at_wing_speed, sitting_pace
from .info import BakeInfo

MODIFIER = "Flock Wings"
HIDDEN, MADE_SIZE = "flock_hidden", "flock_made_size"
VISIBILITY = ("hide_viewport", "hide_render")
HOLD = "show_only_shape_key"  # keyed for a stand-in
LIFE_PATHS = (*VISIBILITY, "scale")
WING_INPUTS = {
    "phase": "Socket_1", "stroke": "Socket_2", "settle": "Socket_3",
    "launch": "Socket_6", "hang": "Socket_7", "bow": "Socket_8", "stride": "Socket_9", "gait": "Socket_10",
    "lift": "Socket_11", "grip": "Socket_12", "afloat": "Socket_13",
}  # fmt: skip
WING_PATHS = {
    path: identifier for identifier in WING_INPUTS.values() for path in versions.input_paths(MODIFIER, identifier)
}
OFFSET_INPUT, BEATS_INPUT = "Socket_4", "Socket_5"
SPEED_KEY_STEP = 4
EARLY_BIRTH = 0.49  # of a frame
BYTES_PER_BOID_FRAME = 800


def write(info: BakeInfo, moments: Iterable[Moment], pending: PendingData) -> Job[dict[str, Object]]:
    """Returns the boids by id. They have a placeholder mesh until their creature is attached."""
    rows = []
    for moment in moments:
        rows.append(moment)
        yield 0.1 * len(rows) / info.row_count
    tracks = {name: np.stack([getattr(row, name) for row in rows], 1) for name in FIELDS}
    placeholder, randoms = pending.mesh(info.name), random_of(info.columns)
    boids = {}
    for at, column in enumerate(info.columns.tolist()):
        boid = boids[str(column)] = pending.add(bpy.data.objects.new(info.name_of(str(column)) + "~", placeholder))
        boid[MEMBER], boid["flock_id"], boid["flock_random"] = str(column), column + info.id_shift, float(randoms[at])
        boid.rotation_mode, boid.scale = "QUATERNION", [info.sizes[at]] * 3
        boid[MADE_SIZE] = boid.scale.x
        blur_wings(boid)
        curves = versions.animate(boid, pending.action(boid.name))
        _key_boid(boid, curves, info, Moment(**{name: track[at] for name, track in tracks.items()}))
        yield 0.1 + 0.9 * (at + 1) / len(info.columns)
    return boids


def attach_creature(
    info: BakeInfo, boids: dict[str, Object], asset: CreatureAsset, levels: np.ndarray, pending: PendingData
) -> NodeTree:
    """Returns their nodes, whose clock is still to be set."""
    tree = wings_tree(info, asset, pending)
    columns = np.array([int(key) for key in boids], int)
    for boid, body in zip(boids.values(), asset.body_of(columns, levels), strict=True):
        give_wings(boid, asset.bodies[body].mesh, tree)
    return tree


def give_wings(boid: Object, mesh: Mesh, tree: NodeTree) -> None:
    if shares_wings(boid):
        boid.modifiers.new(MODIFIER, "NODES")
        if len(boid.modifiers) > 1:
            boid.modifiers.move(len(boid.modifiers) - 1, 0)
    elif boid.data.shape_keys:  # it had a stand-in
        boid.modifiers[MODIFIER].show_viewport, boid.show_only_shape_key = True, False
    boid.data, boid.modifiers[MODIFIER].node_group = mesh, tree
    set_constants(boid)


def shares_wings(boid: Object) -> bool:
    return MODIFIER not in boid.modifiers


def mute_wings(boid: Object, mute: bool) -> None:
    """Keys that are played again get the paths of this version of Blender."""
    for curve in versions.curves_of(boid):
        if curve.data_path in WING_PATHS and curve.mute != mute:
            curve.mute = mute
            curve.data_path = versions.input_path(MODIFIER, WING_PATHS[curve.data_path])
            curve.is_valid = True


def lands(boid: Object) -> bool:
    return bool(wing_curve(boid, "settle"))


def set_constants(boid: Object) -> None:
    """Sets the inputs of the wing modifier that have no keys."""
    versions.set_input(boid.modifiers[MODIFIER], OFFSET_INPUT, 60 * boid.get("flock_random", 0.0))
    versions.set_input(boid.modifiers[MODIFIER], BEATS_INPUT, beats_of(boid))


def reconnect_wings(boid: Object) -> None:
    """Repairs the paths of wing keys that a newer Blender saved, and that this one cannot follow."""
    if MODIFIER not in boid.modifiers:
        return
    for name, identifier in WING_INPUTS.items():
        if (curve := wing_curve(boid, name)) and not curve.id_data.library:
            curve.data_path, curve.is_valid = versions.input_path(MODIFIER, identifier), True
    if (modifier := boid.modifiers[MODIFIER]).node_group:
        modifier.node_group = modifier.node_group  # makes its inputs
        set_constants(boid)


def hide(boid: Object, hidden: bool, frame: float) -> None:
    """A hidden boid keeps its keys, so that it can be shown again, and locked."""
    if boid.get(HIDDEN, False) == hidden:
        return
    boid[HIDDEN] = boid.hide_viewport = boid.hide_render = hidden
    for curve in versions.curves_of(boid):
        if curve.data_path in VISIBILITY:
            curve.mute = hidden
            setattr(boid, curve.data_path, hidden or bool(curve.evaluate(frame)))


def _key_boid(boid: Object, curves: Any, info: BakeInfo, track: Moment) -> None:
    """In a loop every curve has keys on the first row and the last, between which it repeats."""
    frames, alive = info.frames, track.state != ABSENT
    life = keyed_rows(info, track)
    # A boid that is born again must not be seen on its way back.
    kinds = np.where(alive & np.append(alive[1:], alive[1]), LINEAR, CONSTANT) if info.loops else LINEAR
    flight, scale = {}, {}
    for path, values in (("location", track.positions), ("rotation_quaternion", track.rotations)):
        for axis in range(values.shape[1]):
            flight[path, axis] = add_keys(curves, path, axis, frames[life], values[life, axis], kinds)
    for name, identifier in WING_INPUTS.items():
        if (values := getattr(track, name)[life]).any():
            flight[identifier, 0] = add_keys(curves, versions.input_path(MODIFIER, identifier), 0, frames[life], values)
    boid["flock_speed"], boid["flock_state"] = 0.0, 0
    rows = speed_rows(info, len(frames[life]))
    add_keys(curves, '["flock_speed"]', 0, frames[life][rows], track.speed[life][rows])
    if alive.any() and track.state[life].any():
        rows = _rows(changes_in(track.state[life]), info)
        add_keys(curves, '["flock_state"]', 0, frames[life][rows], track.state[life][rows], CONSTANT)
    rows = _rows(changes_in(alive), info)
    as_baked.note_life(versions.action_of(boid), frames[rows], alive[rows])
    if not alive.all():
        for path in VISIBILITY:
            add_keys(curves, path, 0, frames[rows], ~alive[rows], CONSTANT)
        # Some formats know only scale. It is full before the shutter opens on a birth, or the newborn would blur.
        early, shown = frames[rows] - EARLY_BIRTH * alive[rows], alive[rows]
        if info.loops:
            early = np.r_[frames[0], early[1:-1], frames[-1] - EARLY_BIRTH, frames[-1]]
            shown = np.append(shown, shown[-1])
        for axis in range(3):
            scale["scale", axis] = add_keys(curves, "scale", axis, early, shown * boid.scale[axis], CONSTANT)
    as_baked.note_keys(versions.action_of(boid), flight, scale)
    for curve in curves if info.loops else ():
        curve.modifiers.new("CYCLES")


def keyed_rows(info: BakeInfo, track: Moment) -> slice:
    living = np.flatnonzero(track.state != ABSENT)
    return slice(None) if info.loops else slice(living[0], living[-1] + 1) if len(living) else slice(0, 1)


def speed_rows(info: BakeInfo, count: int) -> np.ndarray:
    return _rows(np.arange(count) % SPEED_KEY_STEP == 0, info)


def _rows(chosen: np.ndarray, info: BakeInfo) -> np.ndarray:
    chosen[-1] |= info.loops
    return np.flatnonzero(chosen)


def wings_tree(info: BakeInfo, asset: CreatureAsset, pending: PendingData, finer: Mesh | None = None) -> NodeTree:
    """It poses the boid's mesh, or a `finer` one in its place."""
    graph = pending.graph(f"{info.name} Wings")
    names = ("Phase", "Stroke", "Settle", "Offset", "Beats", *(name.title() for name in list(WING_INPUTS)[3:]))
    geometry, phase, stroke, settle, offset, beats, *on_foot = graph.inputs(
        Geometry="Geometry", **dict.fromkeys(names, "Float")
    )
    if finer:
        geometry = _in_place_of(graph, geometry, graph.geometry_of(pending.holder(finer)))
        graph.tree[LEVEL] = finer[LEVEL]
    clock = Clock(graph, info, pending)
    phase, stroke = at_wing_speed(graph, info, phase, beats), clock.stroke(stroke, clock.now)
    seconds = graph.math("MULTIPLY_ADD", clock.seconds, sitting_pace(info, asset.variants[0].stand_seconds), offset)
    turn = graph.node("GeometryNodeObjectInfo", {"Object": graph.add("GeometryNodeSelfObject")}).outputs["Rotation"]
    posed = graph.call(asset.pose, geometry, phase, stroke, settle, *on_foot, seconds, roll_of(graph, turn)).outputs[0]
    return graph.finish(graph.store(posed, "flock_phase", graph.math("FRACT", phase)))


def _in_place_of(graph: Graph, mesh: NodeSocket, other: NodeSocket) -> NodeSocket:
    """The other mesh with this one's first material. Nodes cannot read a material, but joining carries it over."""
    count = graph.add("GeometryNodeAttributeDomainSize", {"Geometry": mesh})
    both = graph.add("GeometryNodeSetMaterialIndex", {0: graph.gather("GeometryNodeJoinGeometry", [mesh, other])})
    is_first = graph.math("LESS_THAN", graph.add("GeometryNodeInputIndex"), count)
    return graph.add("GeometryNodeDeleteGeometry", {"Geometry": both, "Selection": is_first})


def beats_of(boid: Object) -> float:
    """The wingbeats from the boid's first key to its last. In a loop, that is one cycle."""
    keys = curve.keyframe_points if (curve := wing_curve(boid, "phase")) else None
    return keys[-1].co.y - keys[0].co.y if keys else 0.0


def read_flight(boid: Object, frames: np.ndarray) -> Moment:
    """As `read`, but it flies on where the artist has only hidden it."""
    return read(boid, frames, life(boid, frames))


def read(boid: Object, frames: np.ndarray, is_there: np.ndarray | None = None) -> Moment:
    """A boid on those frames, with whatever the artist has done to its keys."""
    place, turn = (read_track(boid, path, frames) for path in ("location", "rotation_quaternion"))
    return Moment(place, turn, *read_activity(boid, frames, is_there), *read_wings(boid, frames))


def read_activity(
    boid: Object, frames: np.ndarray, is_there: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Its state and its speed on those frames."""
    curves = {curve.data_path: curve for curve in versions.curves_of(boid)}
    activity, speed = (_values(curves.get(f'["flock_{name}"]'), frames) for name in ("state", "speed"))
    state = np.where(presence(boid, frames) if is_there is None else is_there, activity, ABSENT).astype(np.int8)
    return state, speed


def read_track(boid: Object, path: str, frames: np.ndarray) -> np.ndarray:
    curves = {curve.array_index: curve for curve in versions.curves_of(boid) if curve.data_path == path}
    return np.stack([_values(curves.get(axis), frames, value) for axis, value in enumerate(getattr(boid, path))], 1)


def _values(curve: FCurve | None, frames: np.ndarray, unkeyed: float = 0) -> np.ndarray:
    return values_on(curve, frames) if curve else np.full(len(frames), unkeyed, np.float32)


def presence(boid: Object, frames: np.ndarray) -> np.ndarray:
    """Whether it is shown on each of those frames."""
    curve = next((curve for curve in versions.curves_of(boid) if curve.data_path == "hide_render"), None)
    return values_on(curve, frames) == 0 if curve else np.ones(len(frames), bool)


def life(boid: Object, frames: np.ndarray) -> np.ndarray:
    """Whether it is alive on each of those frames."""
    action = boid.animation_data and boid.animation_data.action
    if action and (noted := as_baked.life_on(action, frames)) is not None:
        return noted
    return presence(boid, frames) if has_life_keys(boid) else np.ones(len(frames), bool)


def has_life_keys(boid: Object) -> bool:
    """Whether the bake has keyed its birth or death."""
    action = boid.animation_data and boid.animation_data.action
    if action and action.get(as_baked.LIFE):
        return not all(list(action[as_baked.LIFE])[1::2])
    return {curve.data_path for curve in versions.curves_of(boid)} >= set(LIFE_PATHS)


def read_wings(boid: Object, frames: np.ndarray) -> list[np.ndarray]:
    """Each of WING_INPUTS on those frames."""
    curves = {WING_PATHS.get(curve.data_path): curve for curve in reversed(versions.curves_of(boid))}
    return [_values(curves.get(identifier), frames) for identifier in WING_INPUTS.values()]


def read_wing(boid: Object, name: str, frames: np.ndarray) -> np.ndarray:
    return _values(wing_curve(boid, name), frames)


def wing_curve(boid: Object, name: str) -> FCurve | None:
    return versions.find_curve(boid, *versions.input_paths(MODIFIER, WING_INPUTS[name]))


def size_of(boid: Object) -> float:
    keys = [
        key.co.y for curve in versions.curves_of(boid) if curve.data_path == "scale" for key in curve.keyframe_points
    ]
    return max(keys or boid.scale[:]) or 1.0
