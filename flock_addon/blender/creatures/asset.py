"""A flock's creature as nodes need it: a mesh for each variant or level of detail, and a node group that poses them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Material, NodeTree, Object, Scene

from ...flight.footing import PERCH_DEPTH
from ...flight.wings import luck, wingbeat_of
from ..pending import PendingData
from ..units import metres_per_unit
from . import built_in, material, models, slots
from .matching import matched
from .poses import HOPPER, IN_THE_AIR, Clip, Level, Variant
from .posing import pose_group

LEVEL = "flock_level"
FINE_STEPS = 3  # of motion blur; with Cycles' usual one, a wing tip cuts the corner of its arc


@dataclass(frozen=True)
class CreatureAsset:
    bodies: list[Variant]
    levels: list[int]  # that of each body, in rising order, if they are levels of one creature
    radius: float
    pose: NodeTree
    walks: bool  # and never flies

    @property
    def variants(self) -> list[Variant]:
        """At the least detail."""
        return self.bodies[:1] if self.levels else self.bodies

    def variant_of(self, columns: np.ndarray) -> np.ndarray:
        return _variant_of(columns, len(self.variants))

    def body_of(self, columns: np.ndarray, levels: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.levels, levels).astype(np.int32) if self.levels else self.variant_of(columns)


class Creature:
    """What can be made before the flight, so that a bad model costs no flying."""

    def __init__(self, scene: Scene, flock: Object, pending: PendingData, shared: Material | None = None) -> None:
        look, settings = flock.flock.look, flock.flock.settings
        self.name, self.species, self.radius, self.pending = flock.name, settings.species, settings.radius, pending
        self.walks, self.variation = slots.walks(flock), look.color_variation
        self.hops = self.radius * metres_per_unit(scene) < HOPPER and not self.walks
        self.material: Material | None = None  # of a built-in creature
        self.variants: list[Variant] = []  # none if it is built at the levels that are asked for
        if look.source != "BUILT_IN":
            self.variants = matched(models.build(scene, flock, pending), self.radius)
        else:
            self.material = shared or self._material(look.material)
        self.levels = levels_of(flock)  # those that it may be drawn at

    @property
    def warnings(self) -> list[str]:
        return [warning for variant in self.variants for warning in variant.warnings]

    def vertex_count(self, level: Level | None = None) -> int:
        """Of one boid; by default at the least detail."""
        if self.variants:
            return max(len(variant.mesh.vertices) for variant in self.variants)
        return built_in.vertex_count(self.species, self.levels[0] if level is None else level)

    def strides_of(self, columns: np.ndarray) -> np.ndarray | None:
        """The walking and running stride of each boid, as 2 × boids. None for a flock that flies."""
        if not self.walks:
            return None
        strides = [variant.strides for variant in self.variants] or [(built_in.animal_of(self.species).stride,) * 2]
        return np.array(strides, np.float32)[_variant_of(columns, len(strides))].T

    def asset(self, levels: Iterable[int], lands: bool) -> CreatureAsset:
        used = [] if self.variants else sorted({int(level) for level in levels})
        bodies = self.variants or [self._built(Level(level), lands) for level in used]
        kept = set(Clip if lands else IN_THE_AIR)
        if not wingbeat_of(self.species).closes:
            kept.remove(Clip.CLOSED)
        bodies = [replace(body, clips={c: poses for c, poses in body.clips.items() if c in kept}) for body in bodies]
        pose = pose_group(self.name, bodies, self.radius, self.pending)
        return CreatureAsset(bodies, used, self.radius, pose, self.walks and lands)

    def _built(self, level: Level, lands: bool) -> Variant:
        assert self.material
        mesh = self.pending.mesh(f"{self.name} Body{level.pick('', ' Medium', ' High')}")
        body = built_in.build(self.species, level, self.radius, self.hops if lands else None, mesh, self.material)
        material.set_variation(mesh, self.variation)
        mesh[LEVEL] = int(level)
        drop = np.array([0, 0, (1 - PERCH_DEPTH) * self.radius * self.walks], np.float32)
        # These are posed about the perch, and walkers do none of them.
        unused = {Clip.PECK, Clip.GRIP, Clip.FLOAT} if self.walks else set()
        kept = {clip: poses for clip, poses in body.clips.items() if clip not in unused}
        return replace(body, clips={clip: poses - drop * (clip not in IN_THE_AIR) for clip, poses in kept.items()})

    def _material(self, present: Material | None) -> Material:
        """One that was made for another creature is replaced, unless the artist has edited it."""
        if present and (present.get(material.MADE_FOR) == self.species or not material.is_as_made(present)):
            return present
        viewport = built_in.animal_of(self.species).viewport
        return self.pending.add(material.new_material(self.name, self.species, viewport))


def levels_of(flock: Object) -> list[Level]:
    look = flock.flock.look
    if look.source != "BUILT_IN":
        return [Level.LOW]
    return list(Level) if look.detail == "AUTO" else [Level[look.detail]]


def _variant_of(columns: np.ndarray, count: int) -> np.ndarray:
    return (luck(columns, 5) * count).astype(np.int32)


def random_of(columns: np.ndarray) -> np.ndarray:
    return luck(columns, 0)


def blur_wings(obj: Object) -> None:
    if hasattr(obj, "cycles"):
        obj.cycles.motion_steps = FINE_STEPS
