"""Staging a scene's baked flocks in a scratch scene, in the form that a format can carry, and writing that."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Context, Object, Scene
from mathutils import Matrix

from ...errors import FlockError
from ...files import replacing
from ...take import finish
from .. import roles, versions
from ..bake import instances, keyframes, ledger, store
from ..bake.baked import Baked, read_bake
from ..bake.costume import Costume, make_costume
from ..bake.ledger import Made
from ..bake.loops import Loops
from ..bake.troupe import INSTANCER
from ..creatures.studio import new_studio
from ..units import metres_per_unit
from .formats import FORMATS, SUBFRAMES, Format, is_in_this_build
from .morphs import keyed_wings, looping_mesh, morphing_mesh, subframes_of

MOST_EXACT_BOIDS = 100
SHARED_LOOPS = 16
LARGE_FILE_BYTES = 1e9


@dataclass(frozen=True)
class Plan:
    format: Format
    wings: bool
    flocks: list[Object]

    @property
    def count(self) -> int:
        return sum(flock.flock.bake.count for flock in self.flocks)

    @property
    def is_exact(self) -> bool:
        return self.wings and self.count <= MOST_EXACT_BOIDS

    @property
    def has_subframes(self) -> bool:
        return self.wings and self.count <= self.format.subframes_up_to

    def losses(self) -> list[str]:
        """What the file will not carry."""
        label, losses = self.format.label, []
        if self.wings and not self.is_exact and not (self.format.is_cache and self._all_keyed()):
            losses.append(f"Over {MOST_EXACT_BOIDS} boids share looping wingbeats in {label}: none glides or folds")
        if self.wings and not self.has_subframes:
            losses.append(
                f"{label} gets wings on whole frames only, so fast beats strobe; lower Wing Speed to avoid it"
            )
        if any(flock.flock.bake.frame_start < 0 for flock in self.flocks):
            losses.append("Frames before 0 are left out")
        return losses

    def _all_keyed(self) -> bool:
        return all(flock.flock.bake.method == "KEYFRAMES" for flock in self.flocks)


def plan_export(scene: Scene, format: Format, wings: bool) -> Plan:
    plan = Plan(format, wings, [flock for flock in roles.with_role(scene, "FLOCK") if ledger.bake_of(flock)])
    if not is_in_this_build(format):
        raise FlockError(f"This build of Blender has no {format.label} exporter; the builds from blender.org do")
    if not plan.flocks:
        raise FlockError("There is no bake to export; press Bake first")
    if plan.count > format.most_boids:
        advice = "Lower the count" if format == FORMATS["ALEMBIC"] else "Lower the count, or use Alembic"
        raise FlockError(
            f"{plan.count:,} boids are too many for {format.label}, which takes {format.most_boids:,}. {advice}"
        )
    return plan


def size_warnings(plan: Plan, path: Path) -> list[str]:
    """Refuses a cache that the disk cannot hold."""
    if not path.parent.is_dir():
        raise FlockError(f"cannot write {path}: there is no such folder")
    needed = 0
    for flock in plan.flocks if plan.format.is_cache and plan.wings else ():
        baked = read_bake(flock)
        meshes = [part for part in ledger.parts_of(baked.collection, "look") if isinstance(part, bpy.types.Mesh)]
        vertices = max((len(mesh.vertices) for mesh in meshes if mesh.polygons), default=0)
        shared = baked.chunks and not plan.is_exact
        bodies = instances.BEATING_LOOPS if shared else len(baked.troupe.columns)
        samples = SUBFRAMES if plan.has_subframes else 1
        needed += bodies * baked.troupe.frame_count * samples * vertices * plan.format.cached_vertex_bytes
    size = f"The wings take about {needed / 1e9:,.1f} GB in {plan.format.label}"
    if needed > shutil.disk_usage(path.parent).free:
        raise FlockError(f"{size}, more than the disk has free. Turn Wings off, or bake fewer boids or frames")
    return [size] if needed > LARGE_FILE_BYTES else []


def write(context: Context, plan: Plan, path: Path) -> None:
    scene = context.scene
    with Made() as made:
        objects = [obj for flock in plan.flocks for obj in _staged(scene, flock, plan, made)]
        if (metres := metres_per_unit(scene)) != 1:
            root = made.add(bpy.data.objects.new("Metres", None))
            root.matrix_world = Matrix.Scale(metres, 4)
            for obj in objects:
                obj.parent = root
            objects.append(root)
        studio = new_studio(scene, objects, made)
        bakes = [flock.flock.bake for flock in plan.flocks]
        studio.frame_start = max(min(bake.frame_start for bake in bakes), 0)
        studio.frame_end = max(bake.frame_end for bake in bakes)
        studio.frame_set(studio.frame_start)
        with replacing(path) as draft, _working_in(context, studio):
            try:
                plan.format.write(str(draft), studio, plan.has_subframes)
            except RuntimeError as error:
                raise FlockError(f"Blender's {plan.format.label} exporter failed: {error}") from error
            if (textures := draft.with_name("textures")).is_dir():
                shutil.copytree(textures, path.with_name("textures"), dirs_exist_ok=True)


@contextmanager
def _working_in(context: Context, studio: Scene) -> Iterator[None]:
    window, layer = context.window, context.view_layer
    try:
        with context.temp_override(scene=studio, view_layer=studio.view_layers[0]):
            context.evaluated_depsgraph_get()  # brings each object's matrix_world up to date
            yield
    finally:
        # The glTF exporter leaves the window on the scene that it wrote, which is about to be removed.
        if window:
            window.scene, window.view_layer = layer.id_data, layer  # type: ignore[assignment]


def _staged(scene: Scene, flock: Object, plan: Plan, made: Made) -> list[Object]:
    baked, costume = read_bake(flock), make_costume(scene, flock, made)
    troupe = baked.troupe
    if baked.chunks and plan.format.is_cache and plan.count > MOST_EXACT_BOIDS:
        return [_instancer(flock, baked, costume, plan.wings, made)]
    if baked.chunks:
        boids = finish(keyframes.write(troupe, store.read_moments(baked.chunks, len(troupe.columns)), made))
    else:
        boids = {key: made.copy(boid) for key, boid in baked.objects.items()}
    keyframes.dress(flock, troupe, boids, costume, made)
    if plan.wings and not plan.format.is_cache:
        _morph(flock, replace(baked, objects=boids), costume, plan.is_exact, made)
    for key, boid in boids.items():
        boid.name = f"{troupe.name[:40]}_{key.zfill(4)}"
        if not (plan.wings and plan.format.is_cache):
            boid.modifiers.remove(boid.modifiers[keyframes.MODIFIER])
        _drop_needless_keys(boid, made)
    return list(boids.values())


def _instancer(flock: Object, baked: Baked, costume: Costume, wings: bool, made: Made) -> Object:
    troupe, speed = baked.troupe, flock.flock.look.wing_speed
    instancer, player = instances.new_instancer(troupe, made), instances.Player(troupe, baked.chunks, costume, made)
    instancer.name, instancer.matrix_world = f"{troupe.name}_Boids", baked.objects[INSTANCER].matrix_world
    meshes = [
        looping_mesh(variant, player.loops, number, troupe, speed, made) if wings else variant.mesh
        for variant in costume.variants
        for number in range(len(player.loops.rates))
    ]
    bodies = [made.add(bpy.data.objects.new(mesh.name, mesh)) for mesh in meshes]
    player.install(instancer, player.boids_as(bodies), np.zeros(len(troupe.columns), bool))
    return instancer


def _morph(flock: Object, baked: Baked, costume: Costume, exact: bool, made: Made) -> None:
    troupe, look, frames = baked.troupe, flock.flock.look, subframes_of(baked.troupe)
    loops, shared = Loops.spread(SHARED_LOOPS, troupe.beat), {}
    variants, numbers = costume.variant_of(troupe.columns), loops.number_of(troupe.columns)
    for boid, variant, loop in zip(baked.objects.values(), variants.tolist(), numbers.tolist(), strict=True):
        body = costume.variants[variant]
        if exact:
            phase, stroke, settle = keyed_wings(boid, frames)
            stroke += (np.maximum(stroke, 1) - stroke) * (1 - look.gliding)
            boid.data = morphing_mesh(body, frames, phase * look.wing_speed, stroke, settle, made)
        else:
            if (variant, loop) not in shared:
                shared[variant, loop] = looping_mesh(body, loops, loop, troupe, look.wing_speed, made)
            boid.data = shared[variant, loop]


def _drop_needless_keys(boid: Object, made: Made) -> None:
    """Exporters skip an object that is hidden when they look, so the absent are hidden by their scale alone."""
    needless = ("hide_", '["flock_') if boid.modifiers else ("hide_", '["flock_', "modifiers")
    if versions.curves_of(boid):
        boid.animation_data.action = action = made.copy(boid.animation_data.action)
        for _, curves in versions.curves_by_slot(action):
            for curve in [curve for curve in curves if curve.data_path.startswith(needless)]:
                curves.remove(curve)
    boid.hide_viewport = boid.hide_render = False
