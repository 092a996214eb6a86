"""A baked flock, with its heroes, as objects in the form that a format can carry."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from .. import roles, versions
from ..bake import hiding, instances, keyframes
from ..bake.baked import Baked, read_bake
from ..bake.copying import keyed_copies
from ..bake.info import INSTANCER, BakeInfo
from ..bake.loops import Loops
from ..creatures.asset import CreatureAsset, make_asset
from ..pending import PendingData
from .morphs import keyed_wings, looping_mesh, morphing_mesh, subframes_of
from .plan import MOST_EXACT_BOIDS, Plan

SHARED_LOOPS = 16


def staged(scene: Scene, flock: Object, plan: Plan, pending: PendingData) -> list[Object]:
    baked, asset = read_bake(flock), make_asset(scene, flock, pending)
    hidden = hiding.left_out(scene, flock)
    if baked.chunks and plan.format.is_cache and plan.count > MOST_EXACT_BOIDS:
        objects = [_instancer(flock, baked, asset, plan.wings, pending)]
        instances.hide(objects[0], hidden)
    else:
        boids = keyed_copies(baked, np.flatnonzero(~hidden), pending)
        objects = _with_creature(flock, baked.info, boids, asset, plan, plan.is_exact, pending)
    for hero in roles.heroes_of(scene, flock):
        if keyframes.MODIFIER in hero.modifiers:
            boids = {str(baked.first_id + hero.flock.hero.index): pending.copy(hero)}
            objects += _with_creature(flock, baked.info, boids, asset, plan, True, pending)
    return objects


def _with_creature(
    flock: Object,
    info: BakeInfo,
    boids: dict[str, Object],
    asset: CreatureAsset,
    plan: Plan,
    exact: bool,
    pending: PendingData,
) -> list[Object]:
    keyframes.attach_creature(flock, info, boids, asset, pending)
    if plan.wings and not plan.format.is_cache:
        _morph(flock, info, boids, asset, exact, pending)
    for key, boid in boids.items():
        boid.name = f"{info.name[:40]}_{key.zfill(4)}"
        if not (plan.wings and plan.format.is_cache):
            boid.modifiers.remove(boid.modifiers[keyframes.MODIFIER])
        _drop_needless_keys(boid, pending)
    return list(boids.values())


def _instancer(flock: Object, baked: Baked, asset: CreatureAsset, wings: bool, pending: PendingData) -> Object:
    info, speed = baked.info, flock.flock.look.wing_speed
    instancer, player = instances.new_instancer(info, pending), instances.Player(info, baked.chunks, asset, pending)
    instancer.name, instancer.matrix_world = f"{info.name}_Boids", baked.objects[INSTANCER].matrix_world
    meshes = [
        looping_mesh(variant, player.loops, number, info, speed, pending) if wings else variant.mesh
        for variant in asset.variants
        for number in range(len(player.loops.rates))
    ]
    bodies = [pending.add(bpy.data.objects.new(mesh.name, mesh)) for mesh in meshes]
    player.install(instancer, player.boids_as(bodies), np.zeros(len(info.columns), bool))
    return instancer


def _morph(
    flock: Object, info: BakeInfo, boids: dict[str, Object], asset: CreatureAsset, exact: bool, pending: PendingData
) -> None:
    look, frames, columns = flock.flock.look, subframes_of(info), np.array([int(key) for key in boids], int)
    loops, shared = Loops.spread(SHARED_LOOPS, info.beat), {}
    variants, numbers = asset.variant_of(columns), loops.number_of(columns)
    for boid, variant, loop in zip(boids.values(), variants.tolist(), numbers.tolist(), strict=True):
        body = asset.variants[variant]
        if exact:
            phase, stroke, settle = keyed_wings(boid, frames)
            stroke += (np.maximum(stroke, 1) - stroke) * (1 - look.gliding)
            boid.data = morphing_mesh(body, frames, phase * look.wing_speed, stroke, settle, pending)
        else:
            if (variant, loop) not in shared:
                shared[variant, loop] = looping_mesh(body, loops, loop, info, look.wing_speed, pending)
            boid.data = shared[variant, loop]


def _drop_needless_keys(boid: Object, pending: PendingData) -> None:
    """Exporters skip an object that is hidden when they look, so the absent are hidden by their scale alone."""
    needless = ("hide_", '["flock_') if boid.modifiers else ("hide_", '["flock_', "modifiers")
    if versions.curves_of(boid):
        boid.animation_data.action = action = pending.copy(boid.animation_data.action)
        for _, curves in versions.curves_by_slot(action):
            for curve in [curve for curve in curves if curve.data_path.startswith(needless)]:
                curves.remove(curve)
    boid.hide_viewport = boid.hide_render = False
