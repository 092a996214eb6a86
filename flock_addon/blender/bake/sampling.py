"""Nodes that read the stored flight at any moment of the take."""

from functools import cached_property

from bpy.types import NodeSocket, Object

from ...flight.timing import LINGER
from ...flight.wings import ABSENT
from ..nodes import Graph, Value
from .info import BakeInfo
from .store import LAYOUT


class Frames:
    """The chunks of a bake, for points that have a flock_index."""

    def __init__(self, graph: Graph, info: BakeInfo, chunks: list[Object]) -> None:
        self.graph, self.info, self.chunks = graph, info, chunks
        self.boid = graph.attribute("flock_index", "INT")

    def in_range(self, row: Value) -> NodeSocket:
        if self.info.loops:
            return self.graph.math("FLOORED_MODULO", row, self.info.frame_count)
        return self.graph.math("MINIMUM", self.graph.math("MAXIMUM", row, 0), self.info.frame_count - 1)

    def row_at(self, take: NodeSocket) -> NodeSocket:
        return self.in_range(self.graph.math("SUBTRACT", take, self.info.frame_start))


class Row:
    """One stored frame of every boid."""

    def __init__(self, frames: Frames, number: Value) -> None:
        self.graph = graph = frames.graph
        count, self._fields = len(frames.info.columns), dict[str, NodeSocket]()
        if len(frames.chunks) == 1:
            chunk: Value = frames.chunks[0]
        else:
            per_chunk = len(frames.chunks[0].data.vertices) // count
            which = graph.math("FLOOR", graph.math("DIVIDE", graph.math("ADD", number, 0.5), per_chunk))
            chunk, number = (
                graph.pick("OBJECT", which, frames.chunks),
                graph.math("MULTIPLY_ADD", which, -per_chunk, number),
            )
        self._chunk, self._index = graph.geometry_of(chunk), graph.math("MULTIPLY_ADD", number, count, frames.boid)

    def __getitem__(self, field: str) -> NodeSocket:
        if field not in self._fields:
            name, kind, _, _ = LAYOUT[field]
            kind = "INT" if kind == "INT8" else kind
            self._fields[field] = self.graph.sample(self._chunk, kind, self.graph.attribute(name, kind), self._index)
        return self._fields[field]

    @cached_property
    def is_alive(self) -> NodeSocket:
        return self.graph.math("GREATER_THAN", self["state"], ABSENT)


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
        """Each with its weight, which is none beyond a boid's life or the take's ends."""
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
