"""Nodes that read the stored flight at any moment of the take."""

from functools import cached_property

from bpy.types import NodeSocket, NodeTree, Object

from ...flight.timing import LINGER
from ...flight.wings import ABSENT
from ..nodes import Graph, Value
from ..pending import PendingData
from .info import BakeInfo
from .store import LAYOUT

SOCKETS = {"FLOAT_VECTOR": "Vector", "QUATERNION": "Rotation", "INT": "Int", "FLOAT": "Float"}


class Frames:
    """The chunks of a bake, for points that have a flock_index."""

    def __init__(self, graph: Graph, info: BakeInfo, chunks: list[Object], pending: PendingData) -> None:
        self.graph, self.info = graph, info
        self.row_group = _row_group(pending.graph(f"{info.name} Frame"), len(info.columns), chunks)

    def in_range(self, row: Value) -> NodeSocket:
        if self.info.loops:
            return self.graph.math("FLOORED_MODULO", row, self.info.frame_count)
        return self.graph.math("MINIMUM", self.graph.math("MAXIMUM", row, 0), self.info.frame_count - 1)

    def row_at(self, take: NodeSocket) -> NodeSocket:
        return self.in_range(self.graph.math("SUBTRACT", take, self.info.frame_start))


def _row_group(graph: Graph, count: int, chunks: list[Object]) -> NodeTree:
    (number,) = graph.inputs(Row="Float")
    per_chunk = len(chunks[0].data.vertices) // count
    which = graph.math("FLOOR", graph.math("DIVIDE", graph.math("ADD", number, 0.5), per_chunk))
    chunk = graph.geometry_of(graph.pick("OBJECT", which, chunks))
    within = graph.math("MULTIPLY_ADD", which, -per_chunk, number)
    index = graph.math("MULTIPLY_ADD", within, count, graph.attribute("flock_index", "INT"))
    fields = {}
    for field, (name, stored, _, _) in LAYOUT.items():
        kind = "INT" if stored == "INT8" else stored
        fields[field] = SOCKETS[kind], graph.sample(chunk, kind, graph.attribute(name, kind), index)
    return graph.outputs(**fields, alive=("Float", graph.math("GREATER_THAN", fields["state"][1], ABSENT)))


class Row:
    """One stored frame of every boid."""

    def __init__(self, frames: Frames, number: Value) -> None:
        self._fields = frames.graph.call(frames.row_group, number).outputs
        self.is_alive = self["alive"]

    def __getitem__(self, field: str) -> NodeSocket:
        return self._fields[field]


class Between:
    """Every boid at one moment, from the stored frames round it."""

    def __init__(self, frames: Frames, take: NodeSocket, is_retimed: NodeSocket) -> None:
        self.frames, self.graph, self.is_retimed = frames, frames.graph, is_retimed
        graph, row = self.graph, frames.row_at(take)
        self.number, self.share = graph.math("FLOOR", row), graph.math("FRACT", row)
        self.before = Row(frames, self.number)
        self.after = Row(frames, graph.math("MINIMUM", graph.math("ADD", self.number, 1), frames.info.row_count - 1))

    @cached_property
    def is_present(self) -> NodeSocket:
        graph = self.graph
        stays = graph.math("MAXIMUM", self.after.is_alive, graph.math("LESS_THAN", self.share, LINGER))
        alive = self.before.is_alive
        return graph.switch("FLOAT", self.is_retimed, alive, graph.math("MINIMUM", alive, stays))

    def straight(self, field: str) -> NodeSocket:
        return self.graph.mix("FLOAT", self.share, self.before[field], self.after[field])

    def curved(self, field: str, kind: str) -> NodeSocket:
        """A Catmull-Rom spline once retimed, since slow motion would show the corners of straight lines."""
        graph, share = self.graph, self._moving_share
        (earlier, past_weight), (later, future_weight) = self._outer_rows
        before, after = self.before[field], self.after[field]
        line = graph.mix(kind, share, before, after)
        past = graph.mix(kind, graph.math("ADD", share, 1), earlier[field], before)
        future = graph.mix(kind, graph.math("SUBTRACT", share, 1), after, later[field])
        arcs = graph.mix(kind, past_weight, line, past), graph.mix(kind, future_weight, line, future)
        return graph.switch(kind, self.is_retimed, line, graph.mix(kind, share, *arcs))

    @cached_property
    def _moving_share(self) -> NodeSocket:
        """In a loop, the row after a boid's last may have it back at its emitter."""
        return self.graph.math("MULTIPLY", self.share, self.after.is_alive) if self.frames.info.loops else self.share

    @cached_property
    def _outer_rows(self) -> list[tuple[Row, NodeSocket]]:
        """The spline's two outer rows with their weights, which are 0 beyond a boid's life or the take's ends."""
        graph, frames, share, rows = self.graph, self.frames, self._moving_share, []
        weights = graph.math("MULTIPLY_ADD", share, -0.5, 0.5), graph.math("MULTIPLY", share, 0.5)
        for step, weight in zip((-1, 2), weights, strict=True):
            wanted = graph.math("ADD", self.number, step)
            number = frames.in_range(wanted)
            row = Row(frames, number)
            if not frames.info.loops:
                weight = graph.math("MULTIPLY", weight, graph.math("COMPARE", wanted, number, 0.5))
            rows.append((row, graph.math("MULTIPLY", weight, row.is_alive)))
        return rows
