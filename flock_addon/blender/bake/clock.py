"""Time in a bake's nodes. They read the flock's timing from a small mesh, so that it plays without the add-on."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from bpy.types import ID, NodeSocket, NodeTree

from ...flight.timing import ROUNDING, Timing
from ..attributes import write_attribute
from ..nodes import Graph, Value
from ..pending import PendingData
from .info import BakeInfo

TABLE, RETIMED, WING_SPEED, GLIDING = "Timing", "Retimed", "Wing Speed", "Gliding"
SLOPE = "slope"
HALFWAY_MARGIN = 0.002  # frames; a time this near the middle of two frames counts as on both


class Reading(NamedTuple):
    take: NodeSocket  # the take's frame
    gliding: NodeSocket


class Clock:
    """The table has a point for each frame, at (take, gliding, frame), with its slope to the next."""

    def __init__(self, graph: Graph, info: BakeInfo, pending: PendingData) -> None:
        self.graph, self.info = graph, info
        holder = pending.holder(pending.mesh(f"{info.name[:40]} Timing"))
        self._table = graph.node("GeometryNodeObjectInfo", {"Object": holder}, name=TABLE).outputs["Geometry"]
        self._lookup = _lookup_group(pending.graph(f"{info.name} Clock"))
        self._frame = graph.node("GeometryNodeInputSceneTime").outputs["Frame"]
        self.now = self._at(self._frame)
        self.seconds = graph.math("DIVIDE", self.now.take, info.fps)

    @cached_property
    def held(self) -> tuple[Reading, Reading]:
        """Two readings at the nearest whole frame, which hold while the shutter is open. They differ only halfway."""
        graph = self.graph
        offsets = 0.5 - HALFWAY_MARGIN, 0.5 + HALFWAY_MARGIN
        early, late = (graph.math("FLOOR", graph.math("ADD", self._frame, offset)) for offset in offsets)
        return self._at(early), self._at(late)

    @property
    def is_retimed(self) -> NodeSocket:
        return self.graph.named_value(RETIMED)

    def stroke(self, stored: Value, when: Reading) -> NodeSocket:
        return self.graph.mix("FLOAT", when.gliding, self.graph.math("MAXIMUM", stored, 1), stored)

    def _at(self, frame: NodeSocket) -> Reading:
        return Reading(*self.graph.call(self._lookup, self._table, frame).outputs)


def _lookup_group(graph: Graph) -> NodeTree:
    table, frame = graph.inputs(Table="Geometry", Frame="Float")
    point, slope = graph.add("GeometryNodeInputPosition"), graph.attribute(SLOPE, "FLOAT_VECTOR")

    def sample(value: NodeSocket, index: Value) -> NodeSocket:
        sampled = graph.sample(table, "FLOAT_VECTOR", value, index)
        sampled.node.clamp = True
        return sampled

    def parts(vector: NodeSocket) -> list[NodeSocket]:
        return list(graph.node("ShaderNodeSeparateXYZ", {0: vector}).outputs)

    index = graph.math("FLOOR", graph.math("SUBTRACT", frame, parts(sample(point, 0))[2]))
    point, slope = sample(point, index), sample(slope, index)
    since = graph.math("SUBTRACT", frame, parts(point)[2])
    take, gliding, _ = parts(
        graph.add("ShaderNodeVectorMath", {0: slope, 1: since, 2: point}, operation="MULTIPLY_ADD")
    )
    return graph.outputs(Take=("Float", take), Gliding=("Float", gliding))


def at_wing_speed(graph: Graph, info: BakeInfo, phase: Value, beats: Value) -> NodeSocket:
    """The phase times Wing Speed. In a loop, the speed is rounded so that the cycle's `beats` stay whole."""
    speed = graph.named_value(WING_SPEED)
    if info.loops:
        whole = graph.math("FLOOR", graph.math("MULTIPLY_ADD", beats, speed, ROUNDING))
        speed = graph.math("DIVIDE", graph.math("MAXIMUM", whole, graph.math("SIGN", speed)), beats)
    return graph.math("MULTIPLY", phase, speed)


def sitting_pace(info: BakeInfo, clip_seconds: float, pace: float = 1) -> float:
    """In a loop, the sitting clip plays a whole number of times."""
    clips = info.seconds / clip_seconds
    return max(round(pace * clips), 1) / clips if info.loops else pace


def has_clock(tree: NodeTree) -> bool:
    """Bakes before format 3 have none."""
    return TABLE in tree.nodes


def copy_table(tree: NodeTree) -> list[ID]:
    """Gives a copied tree its own table, and returns the new data-blocks."""
    if not has_clock(tree):
        return []
    socket = tree.nodes[TABLE].inputs["Object"]
    holder = socket.default_value = socket.default_value.copy()
    holder.data = holder.data.copy()
    return [holder, holder.data]


def set_wing_speed(tree: NodeTree, speed: float) -> None:
    _set_value(tree, WING_SPEED, speed)


def set_timing(tree: NodeTree, timing: Timing) -> None:
    if not has_clock(tree):
        _set_value(tree, GLIDING, timing.gliding[0])
        return
    points = np.stack([timing.take, timing.gliding, timing.frames], axis=1)
    slopes = np.diff(points, axis=0)
    slopes[[0, -1], 1] = 0
    mesh = tree.nodes[TABLE].inputs["Object"].default_value.data
    mesh.clear_geometry()
    mesh.vertices.add(len(slopes))
    write_attribute(mesh, "position", "FLOAT_VECTOR", points[:-1].astype(np.float32))
    write_attribute(mesh, SLOPE, "FLOAT_VECTOR", slopes.astype(np.float32))
    mesh.update()
    _set_value(tree, RETIMED, timing.is_retimed)


def _set_value(tree: NodeTree, name: str, value: float) -> None:
    if name in tree.nodes:
        tree.nodes[name].outputs[0].default_value = value
