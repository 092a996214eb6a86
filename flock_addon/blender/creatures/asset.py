"""A flock's creature as nodes need it: a mesh for each variant, and a node group that poses them."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Material, NodeSocket, NodeTree, Object, Scene

from ...flight.wings import FLARED, luck
from ..attributes import write_attribute
from ..nodes import Graph, Value
from ..pending import PendingData
from . import built_in, models
from .anatomy import anatomy_of
from .material import new_material
from .poses import FLARE_ANGLE, GLIDE, LOOP, SIT, Variant, set_positions

ROW = "flock_vertex"


@dataclass(frozen=True)
class CreatureAsset:
    variants: list[Variant]
    material: Material | None  # of a built-in creature
    pose: NodeTree  # geometry, phase, stroke, settle, seconds → geometry

    @property
    def vertex_count(self) -> int:
        return max(variant.poses.shape[1] for variant in self.variants)

    @property
    def warnings(self) -> list[str]:
        return [warning for variant in self.variants for warning in variant.warnings]

    def variant_of(self, columns: np.ndarray) -> np.ndarray:
        return (luck(columns, 5) * len(self.variants)).astype(np.int32)


def random_of(columns: np.ndarray) -> np.ndarray:
    return luck(columns, 0)


def _make_variants(scene: Scene, flock: Object, pending: PendingData) -> tuple[list[Variant], Material | None]:
    look, settings = flock.flock.look, flock.flock.settings
    if look.source != "BUILT_IN":
        return models.build(scene, flock, pending), None
    anatomy = anatomy_of(settings.species)
    material = look.material or pending.add(new_material(flock.name, anatomy))
    return [built_in.build(anatomy, settings.radius, pending.mesh(f"{flock.name} Body"), material)], material


def make_asset(scene: Scene, flock: Object, pending: PendingData) -> CreatureAsset:
    variants, material = _make_variants(scene, flock, pending)
    poses = np.concatenate([variant.poses for variant in variants], axis=1)
    library = pending.mesh(f"{flock.name} Poses", poses.size // 3)
    set_positions(library, poses)
    first = 0
    for variant in variants:
        count = len(variant.mesh.vertices)
        write_attribute(variant.mesh, ROW, "INT", np.arange(first, first + count, dtype=np.int32))
        first += count
    pose = _pose_group(pending.graph(f"{flock.name} Pose"), pending.holder(library), first, variants[0].sit_seconds)
    return CreatureAsset(variants, material, pose)


def blur_wings(obj: Object) -> None:
    # Five samples in the shutter; with Cycles' usual three, a wing tip cuts the corner of its arc.
    if hasattr(obj, "cycles"):
        obj.cycles.motion_steps = 3


def _pose_group(graph: Graph, library: Object, stride: int, sit_seconds: float) -> NodeTree:
    geometry, phase, stroke, settle, seconds = graph.inputs(
        Geometry="Geometry", Phase="Float", Stroke="Float", Settle="Float", Seconds="Float"
    )
    poses, row = graph.geometry_of(library), graph.attribute(ROW, "INT")
    position = graph.add("GeometryNodeInputPosition")

    def pose(number: Value) -> NodeSocket:
        return graph.sample(poses, "FLOAT_VECTOR", position, graph.math("MULTIPLY_ADD", number, stride, row))

    def loop(first: int, turns: Value) -> NodeSocket:
        place = graph.math("MULTIPLY", graph.math("FRACT", turns), LOOP)
        whole = graph.math("FLOOR", place)
        before, after = (graph.math("WRAP", graph.math("ADD", whole, first + on), first + LOOP, first) for on in (0, 1))
        return graph.mix("VECTOR", graph.math("FRACT", place), pose(before), pose(after))

    flying = graph.mix("VECTOR", stroke, pose(GLIDE), loop(0, phase))
    pitch = graph.math("MULTIPLY", graph.math("MINIMUM", settle, FLARED), -FLARE_ANGLE)
    flared = graph.add("ShaderNodeVectorRotate", {"Vector": flying, "Angle": pitch}, rotation_type="X_AXIS")
    sitting = loop(SIT, graph.math("DIVIDE", seconds, sit_seconds))
    settled = graph.mix("VECTOR", graph.math("SUBTRACT", settle, FLARED, clamp=True), flared, sitting)
    shape = graph.switch("VECTOR", settle, flying, settled)
    return graph.finish(graph.add("GeometryNodeSetPosition", {"Geometry": geometry, "Position": shape}))
