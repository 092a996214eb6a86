"""The followers' nodes. `followers/motion.py` has the same sums in numpy, for the preview."""

from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Collection, Mesh, NodeSocket, NodeTree, Object

from ....errors import FlockError
from ....flight.timing import Timing
from ....followers import draws
from ....followers.draws import TAPS, Draws
from ....followers.reach import Sampling
from ... import manifest
from ...attributes import read_attribute, write_attribute
from ...creatures.asset import CreatureAsset
from ...creatures.blending import Drive
from ...nodes import Graph, Number, Value
from ...pending import PendingData
from ..clock import set_timing
from ..info import ID_SHIFT, BakeInfo
from ..instances import HIDDEN, Player
from ..sampling import Between, Frames, Row

COUNT, IN_VIEWPORT = "Followers", "Followers in Viewport"
LAST_RANK = "Guides with One More"
ID_STEP = "flock_id_step"  # from a guide's id to its first follower's, and so on
VECTOR = "FLOAT_VECTOR"
MOST_FINELY_BLURRED = 50_000  # beyond this they are small, and Cycles prepares fine blur seven times as slowly
SPECK_SIZE, SPECK_REACH, SPECK_FRAMES = 1e-5, 8, 0.02  # of a boid; in widths of the flock; to get there


def sampling_of(info: BakeInfo) -> Sampling:
    return Sampling(info.frame_count, info.fps, info.loops)


def stored_draws(bake: Collection) -> Draws:
    """The table that a bake's followers read. Made again on another system, it would differ in its last bits."""
    meshes = (part for part in manifest.parts_of(bake, manifest.FOLLOWERS) if isinstance(part, Mesh))
    if not (mesh := next((mesh for mesh in meshes if "sway_phase" in mesh.attributes), None)):
        raise FlockError(f"Part of the followers in '{bake.name}' has been deleted; bake again with no lock")
    shapes = {field.name: (3,) * (mesh.attributes[field.name].data_type == VECTOR) for field in fields(Draws)}
    return Draws(**{name: read_attribute(mesh, name, np.float32, *shape) for name, shape in shapes.items()})


def set_count(tree: NodeTree, each: int, with_one_more: int) -> None:
    tree.nodes[COUNT].outputs[0].default_value = each
    if LAST_RANK in tree.nodes:  # a bake of 0.2 has whole ranks only
        tree.nodes[LAST_RANK].outputs[0].default_value = with_one_more


def guides_mesh(info: BakeInfo, id_step: int, pending: PendingData) -> Mesh:
    """The nodes' input, with a vertex for each guide."""
    mesh = pending.mesh(f"{info.name} Guides", len(info.columns))
    whole = {"index": np.arange(len(info.columns)), "id": info.columns + info.id_shift}
    whole |= {"first_row": draws.first_rows(info.columns), "id_step": np.full(len(info.columns), id_step)}
    mesh[ID_SHIFT] = info.id_shift
    for name, values in whole.items():
        write_attribute(mesh, f"flock_{name}", "INT", values.astype(np.int32))
    write_attribute(mesh, "flock_size", "FLOAT", info.sizes.astype(np.float32))
    return mesh


def _vector(graph: Graph, operation: str, *values: Value) -> NodeSocket:
    return graph.add("ShaderNodeVectorMath", dict(enumerate(values)), operation=operation)


def _parts(graph: Graph, vector: NodeSocket) -> list[Number]:
    return [Number(graph, socket) for socket in graph.node("ShaderNodeSeparateXYZ", {0: vector}).outputs]


def _mirrored(graph: Graph, offset: NodeSocket, edge: NodeSocket) -> NodeSocket:
    outward, nearness = _vector(graph, "NORMALIZE", edge), Number(graph, _vector(graph, "LENGTH", edge))
    beyond = (nearness - 1) * draws.FURTHEST + _vector(graph, "DOT_PRODUCT", offset, outward)
    return _vector(graph, "MULTIPLY_ADD", outward, Number(graph, graph.math("MAXIMUM", beyond, 0)) * -2, offset)


class FollowerPlayer(Player):
    """Points in order of rank, and within a rank by guide. So a larger count only adds some, and a share is even."""

    def __init__(
        self, info: BakeInfo, chunks: list[Object], reach: list[Object], edge: list[Object],
        table: Draws, asset: CreatureAsset, pending: PendingData,
    ) -> None:  # fmt: skip
        self.chunks, self.reach, self.edge, self.table = chunks, reach, edge, table
        super().__init__(info, chunks, asset, pending, "Followers")

    def finish(self) -> NodeTree:
        return self.graph.finish(self.far_boids())

    def finish_as_points(self, count: int) -> NodeTree:
        """So many followers as vertices, with no retiming, for an export to read."""
        graph = self.graph
        points = graph.store(graph.store(self.boids, "stroke", self._stroke), "rotation", self.rotation, "QUATERNION")
        tree, frames = graph.finish(graph.add("GeometryNodePointsToVertices", {"Points": points})), np.arange(4)
        set_count(tree, *divmod(count, len(self.info.columns)))
        tree.nodes[IN_VIEWPORT].outputs[0].default_value = 2 * count
        set_timing(tree, Timing(frames, frames.astype(float), np.ones(len(frames))))
        return tree

    def _place(self, guides: NodeSocket) -> None:
        graph, info, count = self.graph, self.info, len(self.info.columns)
        row, index = Number(graph, self.frames.row_at(self.clock.now.take)), graph.add("GeometryNodeInputIndex")
        guide = Number(graph, graph.math("MODULO", index, count))
        rank = Number(graph, graph.math("ROUND", (Number(graph, index) - guide) / count))
        points = graph.add("GeometryNodePoints", {"Count": self._count()})
        points = graph.add("GeometryNodeSetID", {"Geometry": points, "ID": index})

        def of_guide(name: str, kind: str = "FLOAT", at: Value = guide) -> NodeSocket:
            return graph.sample(guides, kind, graph.attribute(name, kind), at)

        table_row = graph.math("MODULO", rank + of_guide("flock_first_row"), draws.ROWS)
        drawn = self._drawn(table_row)
        taps = self._taps(guides, row)
        reach = _parts(graph, graph.sample(taps, VECTOR, graph.attribute("reach", VECTOR), guide))[0]
        cruise = Number(graph, graph.sample(taps, "FLOAT", graph.attribute("cruise"), guide))
        lag = (reach / (cruise * draws.LAG_SECONDS) + 1).clip(0, 1) * drawn["lag"]
        tap = Number(graph, graph.math("FLOOR", lag)) * count + guide
        inputs = taps, tap, graph.math("FRACT", lag), row / info.fps
        follower = graph.call(self._motion_group(), *inputs, drawn["offset"], drawn["sway_rate"], drawn["sway_phase"])
        scale = (Number(graph, follower.outputs["Shown"]) * 2 - drawn["random"]).clip(0, 1) * follower.outputs[
            "Present"
        ]
        size = of_guide("flock_size", at=graph.math("FLOOR", Number(graph, drawn["size"]) * count))
        loop = graph.math("FLOOR", Number(graph, drawn["loop"]) * len(self.loops.rates))
        carried = {
            "id": ((rank + 1) * of_guide(ID_STEP) + of_guide("flock_id"), "INT"),
            "follower": (rank + 1, "INT"),
            "random": (drawn["random"], "FLOAT"),
            "state": (follower.outputs["State"], "INT"),
            "speed": (follower.outputs["Speed"], "FLOAT"),
            "size": (scale * size * (1 - Number(graph, of_guide(HIDDEN))), "FLOAT"),
            "loop": (loop, "INT"),
            "loop_rate": (drawn["loop_rate"], "FLOAT"),
        }
        for name, (value, kind) in carried.items():
            points = graph.store(points, f"flock_{name}", value, kind)
        self.boids = graph.add(
            "GeometryNodeSetPosition", {"Geometry": points, "Position": follower.outputs["Position"]}
        )
        self.rotation, self.size = follower.outputs["Rotation"], graph.attribute("flock_size")
        self.variant = graph.math("FLOOR", Number(graph, drawn["variant"]) * len(self.asset.variants))
        self.is_far, self._stroke = graph.math("GREATER_THAN", self.size, 0), follower.outputs["Stroke"]

    def _held_loops(self) -> list[tuple[NodeSocket, Drive]]:
        return self._airborne_loops(self.clock.stroke(self._stroke, self.clock.held[0]))

    def _unseen(self, library: NodeSocket, count: int) -> list[NodeSocket]:
        """Very many get eight specks, which are amid the flock on each frame, and far out between frames.

        At every level of its tree, Cycles' ray tracer measures all moving instances again, to see whether to cut the
        shutter in two. That is most of the time for a million. The specks make the cut pay at the root, where it is
        then made once and for all.
        """
        graph, vector = self.graph, partial(_vector, self.graph)
        box = graph.node("GeometryNodeBoundBox", {"Geometry": self.boids}).outputs
        since = graph.math("PINGPONG", graph.node("GeometryNodeInputSceneTime").outputs["Frame"], 0.5)
        out = Number(graph, graph.math("DIVIDE", since, SPECK_FRAMES, clamp=True))
        side = out * vector("DISTANCE", box["Min"], box["Max"]) * SPECK_REACH
        middle = graph.mix("VECTOR", 0.5, box["Min"], box["Max"])
        place = vector("MULTIPLY_ADD", graph.add("GeometryNodeInputPosition"), side, middle)
        corners = graph.add("GeometryNodeMeshCube", {"Size": (2, 2, 2)})
        corners = graph.add("GeometryNodeSetPosition", {"Geometry": corners, "Position": place})
        ids = graph.math("SUBTRACT", -1 - count, graph.add("GeometryNodeInputIndex"))
        corners = graph.add("GeometryNodeSetID", {"Geometry": corners, "ID": ids})
        are_many = graph.math("GREATER_THAN", self._count(), MOST_FINELY_BLURRED)
        specks = self._instances(corners, library, 0, Selection=are_many, Scale=(SPECK_SIZE,) * 3)
        return [*super()._unseen(library, count), specks]

    def _count(self) -> Number:
        graph, count = self.graph, len(self.info.columns)
        total = Number(graph, graph.named_value(COUNT)) * count + graph.named_value(LAST_RANK)
        ranks = Number(graph, graph.math("CEIL", Number(graph, graph.named_value(IN_VIEWPORT)) / count))
        shown = graph.math("MINIMUM", total, ranks * count)
        return Number(graph, graph.switch("FLOAT", graph.add("GeometryNodeIsViewport"), total, shown))

    def _drawn(self, row: NodeSocket) -> dict[str, NodeSocket]:
        graph, table, found = self.graph, self.table, {}
        rates = self.loops.rates[(table.loop * len(self.loops.rates)).astype(int)]
        mesh = self.pending.mesh(f"{self.info.name[:40]} Draws", draws.ROWS)
        geometry = graph.geometry_of(self.pending.holder(mesh))
        for name, values in (vars(table) | {"loop_rate": rates}).items():
            kind = VECTOR if values.ndim > 1 else "FLOAT"
            write_attribute(mesh, name, kind, values)
            found[name] = graph.sample(geometry, kind, graph.attribute(name, kind), row)
        return found

    def _taps(self, guides: NodeSocket, row: Number) -> NodeSocket:
        """The guides at each lag, one after another."""
        graph, info, group = self.graph, self.info, self._tap_group()
        young = graph.math("EXPONENT", row / (-info.fps * draws.LAG_GROWTH_SECONDS))
        lag: Any = draws.LAG_SECONDS * info.fps / (TAPS - 1) * (1 if info.loops else 1 - Number(graph, young))
        held = Number(graph, self.frames.row_at(self.clock.held[0].take))
        rest = draws.rest_rows(info.beat, info.fps)
        rows = [(row - lag * at, self.frames.in_range(graph.math("ROUND", held - rest * at))) for at in range(TAPS)]
        taps = [graph.call(group, guides, *pair, self.clock.is_retimed).outputs[0] for pair in rows]
        return graph.gather("GeometryNodeJoinGeometry", taps)

    def _tap_group(self) -> NodeTree:
        graph, info, sampling = self.pending.graph(f"{self.info.name} Guides"), self.info, sampling_of(self.info)
        guides, row, held, is_retimed = graph.inputs(Guides="Geometry", Row="Float", Held="Float", Retimed="Float")
        frames, *measured = (
            Frames(graph, info, chunks, self.pending) for chunks in (self.chunks, self.reach, self.edge)
        )
        now = Between(frames, graph.math("ADD", row, info.frame_start), is_retimed)
        at = Number(graph, frames.in_range(row)) / sampling.rows
        first = Number(graph, graph.math("FLOOR", at + 0.5))
        past = at - first
        (reaches, edges) = ([Row(table, first + on)["positions"] for on in range(3)] for table in measured)

        def blend(samples: list[NodeSocket], weights: tuple[Number, ...]) -> Any:
            total: Value = (0, 0, 0)
            for sample, weight in zip(samples, weights, strict=True):
                total = _vector(graph, "MULTIPLY_ADD", sample, weight, total)
            return total

        early, late = 0.5 - past, 0.5 + past
        weights = early * early / 2, 0.75 - past * past, late * late / 2
        slopes = tuple(slope * (info.fps / sampling.rows) for slope in (past - 0.5, past * -2, late))
        (value, shown, cruise), (swell, _, _) = (
            _parts(graph, blend(reaches, factors)) for factors in (weights, slopes)
        )
        edge, turning = blend(edges, weights), blend(edges, slopes)
        carried = {
            "place": (now.curved("positions", "VECTOR"), VECTOR),
            "rotation": (now.curved("rotations", "ROTATION"), "QUATERNION"),
            "reach": (graph.add("ShaderNodeCombineXYZ", {0: value, 1: swell, 2: shown}), VECTOR),
            "cruise": (cruise, "FLOAT"),
            "edge_before": (_vector(graph, "MULTIPLY_ADD", turning, (-draws.EDGE_SECONDS,) * 3, edge), VECTOR),
            "edge_after": (_vector(graph, "MULTIPLY_ADD", turning, (draws.EDGE_SECONDS,) * 3, edge), VECTOR),
            "speed": (now.straight("speed"), "FLOAT"),
            "present": (now.is_present, "FLOAT"),
            "state": (now.before["state"], "FLOAT"),
            "stroke": (Row(frames, held)["stroke"], "FLOAT"),
        }
        for name, (field, kind) in carried.items():
            guides = graph.store(guides, name, field, kind)
        return graph.finish(guides)

    def _motion_group(self) -> NodeTree:
        graph = self.pending.graph(f"{self.info.name} Following")
        taps, tap, share, seconds, offset, rate, phase = graph.inputs(
            Taps="Geometry", Tap="Float", Share="Float", Seconds="Float", Offset="Vector", Rate="Vector", Phase="Vector"
        )
        vector, pair = partial(_vector, graph), (tap, graph.math("ADD", tap, len(self.info.columns)))

        def both(name: str, kind: str = "FLOAT") -> list[NodeSocket]:
            return [graph.sample(taps, kind, graph.attribute(name, kind), at) for at in pair]

        reach, swell, shown = _parts(graph, graph.mix("VECTOR", share, *both("reach", VECTOR)))
        reach, swell = Number(graph, graph.math("MAXIMUM", reach, 0)), swell * graph.math("GREATER_THAN", reach, 0)
        sway = graph.math("MINIMUM", reach * draws.SWAY, self.asset.radius * draws.MOST_SWAY)
        angle, speed = vector("MULTIPLY_ADD", rate, seconds, phase), graph.mix("FLOAT", share, *both("speed"))
        edges = (graph.mix("VECTOR", share, *both(name, VECTOR)) for name in ("edge_before", "edge_after"))
        before, after = (_mirrored(graph, offset, edge) for edge in edges)
        offset = graph.mix("VECTOR", 0.5, before, after)
        position = vector("MULTIPLY_ADD", offset, reach, graph.mix("VECTOR", share, *both("place", VECTOR)))
        position = vector("MULTIPLY_ADD", sine := vector("SINE", angle), sway, position)
        drift = vector("MULTIPLY", vector("MULTIPLY", vector("COSINE", angle), rate), sway)
        drift = vector("MULTIPLY_ADD", offset, swell, drift)
        drift = vector("MULTIPLY_ADD", vector("SUBTRACT", after, before), reach / (2 * draws.EDGE_SECONDS), drift)
        rotation = graph.mix("ROTATION", share, *both("rotation", "QUATERNION"))
        nose = graph.add("FunctionNodeRotateVector", {0: (0, -1, 0), 1: rotation})
        pace = Number(graph, graph.mix("FLOAT", share, *both("cruise")))
        turn = vector("CROSS_PRODUCT", nose, drift)
        turn = vector("DIVIDE", turn, graph.math("SQRT", pace * pace + vector("DOT_PRODUCT", drift, drift)))
        turn = vector("MULTIPLY_ADD", nose, _parts(graph, sine)[0] * draws.ROCKING, turn)
        turn = graph.add("FunctionNodeAxisAngleToRotation", {0: turn, 1: vector("LENGTH", turn)})
        return graph.outputs(
            Position=("Vector", position),
            Rotation=("Rotation", graph.add("FunctionNodeRotateRotation", {0: rotation, 1: turn})),
            Present=("Float", graph.math("MINIMUM", *both("present"))),
            Shown=("Float", shown.socket),
            Speed=("Float", speed),
            State=("Float", both("state")[0]),
            Stroke=("Float", graph.switch("FLOAT", graph.math("ROUND", share), *both("stroke"))),
        )
