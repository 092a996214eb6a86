"""The nodes that pose a creature, from a mesh that holds all its poses."""

from itertools import accumulate

import numpy as np
from bpy.types import NodeSocket, NodeTree

from ...flight.footing import PERCH_DEPTH
from ..attributes import write_attribute
from ..nodes import Graph, Number, Value
from ..pending import PendingData
from . import blending
from .blending import Drive, Term
from .poses import FLARE_ANGLE, TOES, Clip, Variant, set_positions

ROW, STRIDE = "flock_vertex", "flock_stride_length"


def pose_group(name: str, bodies: list[Variant], radius: float, pending: PendingData) -> NodeTree:
    """It takes a geometry and the fields of a Drive. The bodies have the same clips, of the same lengths."""
    counts = {clip: len(poses) for clip, poses in bodies[0].clips.items()}
    poses = np.concatenate([np.concatenate([body.clips[clip] for clip in counts]) for body in bodies], axis=1)
    library, first = pending.mesh(f"{name} Poses", poses.size // 3), 0
    set_positions(library, poses)
    for body in bodies:
        count = len(body.mesh.vertices)
        write_attribute(body.mesh, ROW, "INT", np.arange(first, first + count, dtype=np.int32))
        if Clip.WALK in counts:
            write_attribute(body.mesh, STRIDE, "FLOAT_VECTOR", np.tile(np.array([*body.strides, 0], np.float32), count))
        first += count
    holder = pending.holder(library)
    flying = _Poser(pending.graph(f"{name} Pose"), holder, counts, first)
    posed = flying.moved(flying.geometry, flying.total(blending.flying(flying.drive, counts)))
    if Clip.STAND in counts:
        landing = _Poser(pending.graph(f"{name} Landing"), holder, counts, first)
        group = landing.graph.finish(landing.landed(bodies[0].stand_seconds, radius))
        posed = flying.graph.call(group, posed, *flying.drive).outputs[0]
    return flying.graph.finish(posed)


def roll_of(graph: Graph, rotation: NodeSocket) -> NodeSocket:
    """The height of the +X axis, which is a Drive's `roll`."""
    right = graph.add("FunctionNodeRotateVector", {0: (1, 0, 0), 1: rotation})
    return graph.node("ShaderNodeSeparateXYZ", {0: right}).outputs["Z"]


class _Poser:
    def __init__(self, graph: Graph, library: Value, counts: dict[Clip, int], vertices: int) -> None:
        self.graph, self.counts, self.vertices = graph, counts, vertices
        self.firsts = dict(zip(counts, accumulate(counts.values(), initial=0), strict=False))
        self.geometry, *values = graph.inputs(Geometry="Geometry", **{name.title(): "Float" for name in Drive._fields})
        self.drive = Drive(*(Number(graph, value) for value in values))
        self.poses, self.row = graph.geometry_of(library), graph.attribute(ROW, "INT")
        self.position = graph.add("GeometryNodeInputPosition")

    def landed(self, stand_seconds: float, radius: float) -> NodeSocket:
        graph, drive, clips = self.graph, self.drive, self.counts
        flare, down = blending.flaring(drive, clips), blending.grounding(drive, clips)
        braking = [Term(Clip.FLARE, flare), Term(Clip.GLIDE, 0 - flare)] if Clip.FLARE in clips else []
        flared = self._pitched(self.total(braking, self.position), flare * FLARE_ANGLE)
        strides = graph.node("ShaderNodeSeparateXYZ", {0: graph.attribute(STRIDE, "FLOAT_VECTOR")}).outputs
        terms = blending.perched(drive, clips, stand_seconds, [Number(graph, stride) for stride in strides])
        perched = self.total(terms, self._scaled((0, 0, radius), drive.lift, (0, 0, 0)))
        if Clip.PECK in clips:  # as `poses.unbowed`
            sunk = self._scaled((0, 0, -TOES * radius), graph.math("SINE", drive.bow), perched)
            perched = self._pitched(sunk, drive.bow, (0, 0, -PERCH_DEPTH * radius))
        braked = self.moved(self.geometry, flared, flare)
        return self.moved(braked, graph.mix("VECTOR", down, self.position, perched), down)

    def moved(self, geometry: NodeSocket, shape: NodeSocket, where: Value = True) -> NodeSocket:
        """For speed: the selection skips vertices in a mesh of many boids, and the switch skips nodes for one boid."""
        shape = shape if where is True else self.graph.switch("VECTOR", where, self.position, shape)
        return self.graph.add("GeometryNodeSetPosition", {"Geometry": geometry, "Selection": where, "Position": shape})

    def total(self, terms: list[Term], start: Value = (0, 0, 0)) -> NodeSocket:
        for clip, weight, place in terms:
            start = self._scaled(self._played(clip, place), weight, start)
        return start

    def _played(self, clip: Clip, place: Value) -> NodeSocket:
        graph, first, count = self.graph, self.firsts[clip], self.counts[clip]
        if place is None or count == 1:
            return self._pose(first)
        at = graph.math("MULTIPLY", *((graph.math("FRACT", place), count) if clip.loops else (place, count - 1)))
        whole = graph.math("FLOOR", at)
        before, after = (
            graph.math("WRAP", graph.math("ADD", whole, first + on), first + count, first) for on in (0, 1)
        )
        return graph.mix("VECTOR", graph.math("FRACT", at), self._pose(before), self._pose(after))

    def _pose(self, number: Value) -> NodeSocket:
        index = self.graph.math("MULTIPLY_ADD", number, self.vertices, self.row)
        return self.graph.sample(self.poses, "FLOAT_VECTOR", self.position, index)

    def _scaled(self, vector: Value, weight: Value, plus: Value) -> NodeSocket:
        weight = (weight,) * 3 if isinstance(weight, float) else weight
        return self.graph.add("ShaderNodeVectorMath", {0: vector, 1: weight, 2: plus}, operation="MULTIPLY_ADD")

    def _pitched(self, shape: NodeSocket, angle: Number, centre: Value = (0, 0, 0)) -> NodeSocket:
        inputs: dict[str | int, Value] = {"Vector": shape, "Center": centre, "Angle": angle}
        return self.graph.add("ShaderNodeVectorRotate", inputs, rotation_type="X_AXIS", invert=True)
