"""Time in a bake's nodes. They read the flock's timing from a small mesh, so that it plays without the add-on."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from bpy.types import NodeSocket, NodeTree

from ...flight.timing import Timing
from ..attributes import write_attribute
from ..nodes import Graph, Value
from ..pending import PendingData
from .info import BakeInfo

TABLE, RETIMED, WING_SPEED, GLIDING = "Timing", "Retimed", "Wing Speed", "Gliding"
SLOPE = "slope"
HAIR = 0.002  # of a frame


class Reading(NamedTuple):
    take: NodeSocket  # the take's frame
    gliding: NodeSocket


class Clock:
    """The table has a point for each frame, at (take, gliding, frame), with its slope to the next."""

    def __init__(self, graph: Graph, info: BakeInfo, pending: PendingData) -> None:
        self.graph, self.info = graph, info
        holder = pending.holder(pending.mesh(f"{info.name[:40]} Timing"))
        self._table = graph.node("GeometryNodeObjectInfo", {"Object": holder}, name=TABLE).outputs["Geometry"]
        self._point, self._slope = graph.add("GeometryNodeInputPosition"), graph.attribute(SLOPE, "FLOAT_VECTOR")
        self._first = self._parts(self._sample(self._point, 0))[2]
        self._frame = graph.node("GeometryNodeInputSceneTime").outputs["Frame"]
        self.now = self._at(self._frame)
        self.seconds = graph.math("DIVIDE", self.now.take, info.fps)

    @cached_property
    def held(self) -> tuple[Reading, Reading]:
        """On the nearest frame, so the same while the shutter is open. Halfway between two frames, one on each."""
        graph = self.graph
        early, late = (graph.math("FLOOR", graph.math("ADD", self._frame, 0.5 + hair)) for hair in (-HAIR, HAIR))
        return self._at(early), self._at(late)

    @property
    def is_retimed(self) -> NodeSocket:
        return self.graph.named_value(RETIMED)

    def phase(self, stored: Value, beats: Value) -> NodeSocket:
        """At the flock's Wing Speed. In a loop, at the nearest speed that turns so many `beats` into a whole number."""
        graph = self.graph
        speed = graph.named_value(WING_SPEED)
        if self.info.loops:
            whole = graph.math("ROUND", graph.math("MULTIPLY", beats, speed))
            speed = graph.math("DIVIDE", graph.math("MAXIMUM", whole, graph.math("SIGN", speed)), beats)
        return graph.math("MULTIPLY", stored, speed)

    def stroke(self, stored: Value, when: Reading) -> NodeSocket:
        return self.graph.mix("FLOAT", when.gliding, self.graph.math("MAXIMUM", stored, 1), stored)

    def sitting_seconds(self, clip_seconds: float, pace: float, offset: Value) -> NodeSocket:
        """The time in the sitting clip, which in a loop plays a whole number of times."""
        if self.info.loops:
            clips = self.info.seconds / clip_seconds
            pace = max(round(pace * clips), 1) / clips
        return self.graph.math("MULTIPLY_ADD", self.seconds, pace, offset)

    def _at(self, frame: NodeSocket) -> Reading:
        graph = self.graph
        index = graph.math("FLOOR", graph.math("SUBTRACT", frame, self._first))
        point, slope = self._sample(self._point, index), self._sample(self._slope, index)
        since = graph.math("SUBTRACT", frame, self._parts(point)[2])
        now = graph.add("ShaderNodeVectorMath", {0: slope, 1: since, 2: point}, operation="MULTIPLY_ADD")
        return Reading(*self._parts(now)[:2])

    def _sample(self, value: NodeSocket, index: Value) -> NodeSocket:
        sampled = self.graph.sample(self._table, "FLOAT_VECTOR", value, index)
        sampled.node.clamp = True
        return sampled

    def _parts(self, vector: NodeSocket) -> list[NodeSocket]:
        return list(self.graph.node("ShaderNodeSeparateXYZ", {0: vector}).outputs)


def has_clock(tree: NodeTree) -> bool:
    """Bakes before format 3 have none."""
    return TABLE in tree.nodes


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
