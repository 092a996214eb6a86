"""The instance bake: one object whose nodes play the stored flight."""

from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Mesh, NodeSocket, NodeTree, Object

from ...flight import footing
from ...flight.footing import FLARED, FOLDED
from ...flight.pacing import RUNNING, WALKING
from ..attributes import read_attribute, write_attribute
from ..creatures.asset import LEVEL, CreatureAsset, blur_wings, random_of
from ..creatures.blending import Drive
from ..creatures.poses import Clip
from ..creatures.posing import roll_of
from ..manifest import MEMBER
from ..nodes import Graph, Value
from ..pending import PendingData
from .clock import Clock, at_wing_speed, sitting_pace
from .info import ID_SHIFT, INSTANCER, BakeInfo
from .loops import Loops
from .sampling import Between, Frames, Row

MODIFIER = "Flock"
HIDDEN = "flock_hidden"
BODIES = ("flock_body", "flock_viewport_body")  # which of the asset's a boid with exact wings has
BEATING_LOOPS, OTHER_LOOPS = 24, 4
GLIDING_BELOW, CLOSED_BELOW = 0.5, -0.4  # strokes, for a boid that cannot blend its poses
GAIT_POSES = 12  # of a stride, among which a far walker picks


class Nearness(NamedTuple):
    """How closely each boid is drawn."""

    exact: np.ndarray  # whether it has wings of its own
    levels: np.ndarray  # of detail, in a render
    viewport_levels: np.ndarray


def new_instancer(info: BakeInfo, pending: PendingData) -> Object:
    """It has a placeholder mesh until its creature is attached."""
    instancer = pending.add(bpy.data.objects.new(info.name_of(INSTANCER) + "~", pending.mesh(info.name)))
    instancer[MEMBER] = INSTANCER
    blur_wings(instancer)
    return instancer


def boids_of(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """Their columns and sizes, from the mesh that has a vertex for each."""
    ids, sizes = read_attribute(mesh, "flock_id", np.int32), read_attribute(mesh, "flock_size", np.float32)
    return ids - mesh.get(ID_SHIFT, 0), sizes


def loops_of(info: BakeInfo, asset: CreatureAsset) -> Loops:
    return Loops.spread(max(BEATING_LOOPS // len(asset.variants), 6), info.beat)


def hide(instancer: Object, hidden: np.ndarray) -> None:
    mesh: Mesh = instancer.data
    write_attribute(mesh, HIDDEN, "BOOLEAN", hidden)
    mesh.update()


def attach_creature(
    info: BakeInfo,
    instancer: Object,
    chunks: list[Object],
    asset: CreatureAsset,
    nearness: Nearness,
    pending: PendingData,
) -> None:
    player = Player(info, chunks, asset, pending)
    shown = [player.far_boids(), *([player.near_boids()] if nearness.exact.any() else [])]
    player.install(instancer, player.graph.gather("GeometryNodeJoinGeometry", shown), nearness)


class Player:
    """Builds the nodes. Their input has one vertex for each boid."""

    def __init__(
        self, info: BakeInfo, chunks: list[Object], asset: CreatureAsset, pending: PendingData, name: str = "Player"
    ) -> None:
        self.info, self.asset, self.pending = info, asset, pending
        self.graph = graph = pending.graph(f"{info.name} {name}")
        self.loops = loops_of(info, asset)
        (boids,) = graph.inputs(Geometry="Geometry")
        self.clock, self.frames = Clock(graph, info, pending), Frames(graph, info, chunks, pending)
        self.bodies = [pending.holder(body.mesh) for body in asset.bodies]
        self.clips = asset.bodies[0].clips
        self._place(boids)

    def _place(self, boids: NodeSocket) -> None:
        graph = self.graph
        self.now = now = Between(self.frames, self.clock.now.take, self.clock.is_retimed)
        self.rotation = now.curved("rotations", "ROTATION")
        self.size, self.variant = graph.attribute("flock_size"), graph.attribute("flock_variant", "INT")
        self.is_exact = graph.attribute("flock_exact", "BOOLEAN")
        self.is_far = graph.math("GREATER_THAN", now.is_present, self.is_exact)
        boids = graph.add(
            "GeometryNodeDeleteGeometry", {"Geometry": boids, "Selection": graph.attribute(HIDDEN, "BOOLEAN")}
        )
        # Motion blur matches instances by id; without one, births and deaths smear one boid into another.
        boids = graph.add("GeometryNodeSetID", {"Geometry": boids, "ID": graph.attribute("flock_id", "INT")})
        boids = graph.add("GeometryNodeSetPosition", {"Geometry": boids, "Position": now.curved("positions", "VECTOR")})
        boids = graph.store(boids, "flock_state", now.before["state"], "INT")
        self.boids = graph.store(boids, "flock_speed", now.straight("speed"))

    def install(self, instancer: Object, shown: NodeSocket, nearness: Nearness) -> NodeTree:
        info, columns, loop = self.info, self.info.columns, self.loops.number_of(self.info.columns)
        mesh, variant = self.pending.mesh(f"{info.name} Boids", len(columns)), self.asset.variant_of(columns)
        whole = {"index": np.arange(len(columns)), "id": columns + info.id_shift, "variant": variant, "loop": loop}
        mesh[ID_SHIFT] = info.id_shift
        for name, values in whole.items():
            write_attribute(mesh, f"flock_{name}", "INT", values.astype(np.int32))
        reals = {"size": info.sizes, "random": random_of(columns), "loop_rate": self.loops.rates[loop]}
        for name, values in reals.items():
            write_attribute(mesh, f"flock_{name}", "FLOAT", values.astype(np.float32))
        write_attribute(mesh, "flock_exact", "BOOLEAN", nearness.exact)
        write_attribute(mesh, LEVEL, "INT", nearness.levels)
        for name, levels in zip(BODIES, (nearness.levels, nearness.viewport_levels), strict=True):
            write_attribute(mesh, name, "INT", self.asset.body_of(columns, levels))
        instancer.data, tree = mesh, self.graph.finish(shown)
        (instancer.modifiers.get(MODIFIER) or instancer.modifiers.new(MODIFIER, "NODES")).node_group = tree
        return tree

    def far_boids(self) -> NodeSocket:
        graph, count = self.graph, len(self.loops.offsets)
        loop = graph.attribute("flock_loop", "INT")
        beating, offset = self._beating_group(), graph.math("DIVIDE", loop, count)
        phase = graph.call(beating, self.clock.seconds, graph.attribute("flock_loop_rate"), offset).outputs[0]
        few, variants = max(OTHER_LOOPS // len(self.asset.variants), 1), len(self.asset.variants)
        others = self._held_loops()
        choice, among = loop, graph.math("MODULO", loop, few)
        for at, (is_wanted, _) in enumerate(others):
            choice = graph.switch("INT", is_wanted, choice, graph.math("ADD", among, count + at * few))
        kinds = [(count, Drive()), *((few, drive) for _, drive in others)]
        for gait in (WALKING, RUNNING) if self.asset.walks else ():
            is_wanted, pose = self._stepping(gait)
            choice = graph.switch("INT", is_wanted, choice, graph.math("ADD", pose, sum(size for size, _ in kinds)))
            kinds += [(1, Drive(settle=FOLDED, gait=gait, stride=at / GAIT_POSES)) for at in range(GAIT_POSES)]
        library = graph.call(self._loops_group(kinds, beating), self.clock.seconds).outputs[0]
        each = sum(size for size, _ in kinds)
        far = self._instances(
            graph.store(self.boids, "flock_phase", graph.math("FRACT", phase)),
            library,
            graph.math("MULTIPLY_ADD", self.variant, each, choice),
            Selection=self.is_far,
            Rotation=self.rotation,
            Scale=self.size,
        )
        return self._with_keepers(far, library, each * variants)

    def _held_loops(self) -> list[tuple[NodeSocket, Drive]]:
        """The loops that a far boid may show instead of its wingbeat, and when. The later ones win.

        It keeps one while the shutter is open, or it would lose its blur.
        """
        graph, row = self.graph, self._held_row()
        others = self._airborne_loops(self.clock.stroke(row["stroke"], self.clock.held[0]))
        if Clip.STAND in self.clips:
            flares, sits = (graph.math("GREATER_THAN", row["settle"], level - 0.5) for level in (FLARED, FOLDED))
            others += [(flares, Drive(settle=FLARED)), (sits, Drive(settle=FOLDED))]
            if Clip.HANG in self.clips:
                others += [(graph.math("MULTIPLY", sits, row["hang"]), Drive(settle=FOLDED, hang=1.0))]
            if Clip.FLOAT in self.clips:
                others += [(graph.math("MULTIPLY", sits, row["afloat"]), Drive(settle=FOLDED, afloat=1.0))]
        return others

    def _held_row(self) -> Row:
        return Row(self.frames, self.graph.math("ROUND", self.frames.row_at(self.clock.held[0].take)))

    def _stepping(self, gait: float) -> tuple[NodeSocket, NodeSocket]:
        """Whether a far walker has at least that gait, and which of its poses it shows."""
        graph, row = self.graph, self._held_row()
        rates = [GAIT_POSES / body.stride_at(gait) for body in self.asset.variants]
        pose = graph.math("ROUND", graph.math("MULTIPLY", row["stride"], graph.pick("FLOAT", self.variant, rates)))
        return graph.math("GREATER_THAN", row["gait"], gait - 0.5), graph.math("FLOORED_MODULO", pose, GAIT_POSES)

    def _airborne_loops(self, stroke: NodeSocket) -> list[tuple[NodeSocket, Drive]]:
        others = [(self.graph.math("LESS_THAN", stroke, GLIDING_BELOW), Drive(stroke=self.info.beat.least_stroke))]
        if Clip.CLOSED in self.clips:
            others += [(self.graph.math("LESS_THAN", stroke, CLOSED_BELOW), Drive(stroke=-1.0))]
        return others

    def boids_as(self, objects: list[Object]) -> NodeSocket:
        """Instances of an object for each variant and loop, the same ones on every frame, as exporters need."""
        graph = self.graph
        infos = [graph.node("GeometryNodeObjectInfo", {"Object": obj, "As Instance": True}) for obj in objects]
        library = graph.gather("GeometryNodeJoinGeometry", [info.outputs["Geometry"] for info in infos])
        choice = graph.math("MULTIPLY_ADD", self.variant, len(self.loops.rates), graph.attribute("flock_loop", "INT"))
        size = graph.math("MULTIPLY", self.size, self.now.is_present)
        return self._instances(self.boids, library, choice, Rotation=self.rotation, Scale=size)

    def near_boids(self) -> NodeSocket:
        """One mesh. Its topology must never change, or Cycles drops its blur, so absent boids shrink to nothing."""
        graph, clock, now = self.graph, self.clock, self.now
        boids = graph.add("GeometryNodeSeparateGeometry", {"Geometry": self.boids, "Selection": self.is_exact})
        phase = at_wing_speed(graph, self.info, now.straight("phase"), self._beats() if self.info.loops else None)
        stroke = clock.stroke(now.straight("stroke"), clock.now)
        # A full shutter reaches halfway to the next frame, where a boid that either frame lacks would be a ghost.
        sides = (Between(self.frames, when.take, clock.is_retimed).is_present for when in clock.held)
        present = graph.math("MINIMUM", *sides)
        on_foot = footing.FIELDS if Clip.STAND in self.clips else ()
        carried = {
            "flock_phase": (graph.math("FRACT", phase), "FLOAT"),
            "flock_stroke": (stroke, "FLOAT"),
            **{f"flock_{name}": (now.straight(name), "FLOAT") for name in on_foot},
            "flock_roll": (roll_of(graph, self.rotation), "FLOAT"),
            "flock_size": (graph.math("MULTIPLY", self.size, present), "FLOAT"),
            "flock_origin": (graph.add("GeometryNodeInputPosition"), "FLOAT_VECTOR"),
            "flock_rotation": (self.rotation, "QUATERNION"),
        }
        for name, (value, kind) in carried.items():
            boids = graph.store(boids, name, value, kind)
        library = graph.gather("GeometryNodeGeometryToInstance", list(map(graph.geometry_of, self.bodies)))
        body = graph.switch(
            "INT", graph.add("GeometryNodeIsViewport"), *(graph.attribute(name, "INT") for name in BODIES)
        )
        mesh = graph.add("GeometryNodeRealizeInstances", {"Geometry": self._instances(boids, library, body)})
        inputs = {name.removeprefix("flock_"): graph.attribute(name, kind) for name, (_, kind) in carried.items()}
        size, origin, rotation = (inputs.pop(name) for name in ("size", "origin", "rotation"))
        seconds = self._sitting_seconds(
            graph, clock.seconds, 1, graph.math("MULTIPLY", graph.attribute("flock_random"), 60)
        )
        posed = graph.call(self.asset.pose, mesh, *Drive(seconds=seconds, **inputs)).outputs[0]
        turned = graph.add("FunctionNodeRotateVector", {0: graph.add("GeometryNodeInputPosition"), 1: rotation})
        placed = graph.add("ShaderNodeVectorMath", {0: turned, 1: size, 2: origin}, operation="MULTIPLY_ADD")
        return graph.add("GeometryNodeSetPosition", {"Geometry": posed, "Position": placed})

    def _beats(self) -> NodeSocket:
        """The wingbeats of each boid in one cycle of a loop."""
        first, last = (Row(self.frames, number)["phase"] for number in (0, self.info.frame_count))
        return self.graph.math("SUBTRACT", last, first)

    def _sitting_seconds(self, graph: Graph, seconds: NodeSocket, pace: float, offset: Value) -> NodeSocket:
        pace = sitting_pace(self.info, self.asset.variants[0].stand_seconds, pace)
        return graph.math("MULTIPLY_ADD", seconds, pace, offset)

    def _beating_group(self) -> NodeTree:
        """The phase of a shared wingbeat."""
        graph = self.pending.graph(f"{self.info.name} Beat")
        seconds, rate, offset = graph.inputs(Seconds="Float", Rate="Float", Offset="Float")
        phase = graph.math("MULTIPLY_ADD", seconds, rate, offset)
        beats = graph.math("MULTIPLY", rate, self.info.seconds)
        return graph.outputs(Phase=("Float", at_wing_speed(graph, self.info, phase, beats)))

    def _loops_group(self, kinds: list[tuple[int, Drive]], beating: NodeTree) -> NodeTree:
        """Instances of each variant, in so many loops of each drive. A drive's stride is a share of the variant's."""
        graph = self.pending.graph(f"{self.info.name} Loops")
        (seconds,) = graph.inputs(Seconds="Float")
        beats = zip(self.loops.rates.tolist(), self.loops.offsets.tolist(), strict=True)
        phases = [graph.call(beating, seconds, *beat).outputs[0] for beat in beats]
        times = [self._sitting_seconds(graph, seconds, 1 + 0.1 * at, 0.7 * at) for at in range(OTHER_LOOPS)]
        prototypes = [
            graph.call(
                self.asset.pose,
                body,
                *drive._replace(
                    phase=phases[at],
                    seconds=times[at % OTHER_LOOPS],
                    stride=drive.stride * variant.stride_at(drive.gait),
                ),
            ).outputs[0]
            for variant, body in zip(self.asset.variants, map(graph.geometry_of, self.bodies), strict=False)
            for count, drive in kinds
            for at in range(count)
        ]
        return graph.finish(graph.gather("GeometryNodeGeometryToInstance", prototypes))

    def _instances(self, points: Value, library: Value, choice: Value, **more: Value) -> NodeSocket:
        inputs = {"Points": points, "Instance": library, "Pick Instance": True, "Instance Index": choice, **more}
        return self.graph.add("GeometryNodeInstanceOnPoints", {**inputs})  # type: ignore[dict-item]

    def _with_keepers(self, boids: NodeSocket, library: NodeSocket, count: int) -> NodeSocket:
        """Cycles takes a mesh's motion from its first instance, and draws garbage if that one leaves in the shutter.

        So in renders, each prototype's first instance is a permanent one of no size.
        """
        graph = self.graph
        kept = graph.gather("GeometryNodeJoinGeometry", [*self._unseen(library, count), boids])
        return graph.switch("GEOMETRY", graph.add("GeometryNodeIsViewport"), kept, boids)

    def _unseen(self, library: NodeSocket, count: int) -> list[NodeSocket]:
        """The instances that only a render has. Their ids are below 0."""
        graph, index = self.graph, self.graph.add("GeometryNodeInputIndex")
        points = graph.add("GeometryNodePoints", {"Count": count})
        points = graph.add("GeometryNodeSetID", {"Geometry": points, "ID": graph.math("SUBTRACT", -1, index)})
        return [self._instances(points, library, index, Scale=(0, 0, 0))]
