"""Baked flocks, with their heroes, as objects in the form that a format can carry."""

from collections.abc import Iterator
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Context, NodeTree, Object, Scene

from .. import roles, versions
from ..bake import clock, hiding, instances, keyframes, materials, retiming, store, strips
from ..bake.baked import Baked, read_bake
from ..bake.copying import keyed_copies
from ..bake.info import INSTANCER
from ..bake.keys import add_keys
from ..bake.loops import Loops
from ..creatures.asset import Creature
from ..pending import PendingData
from ..units import metres_per_unit
from .cast import Cast
from .flattening import LOCATION, ROTATION, SCALE, flatten, world_transforms
from .left_out import is_disabled
from .morphs import exact_mesh, looping_mesh
from .plan import MOST_EXACT_BOIDS, Plan

SHARED_LOOPS = 16


def staged(context: Context, plan: Plan, pending: PendingData) -> list[Object]:
    casts = [cast for flock in plan.flocks for cast in _casts(context.scene, flock, plan, pending)]
    objects = [obj for cast in casts for obj in cast.objects.values()]
    transforms = world_transforms(context, objects, plan.span.frames) if objects else np.zeros((0, 0, 10))
    for part in (LOCATION, SCALE):
        transforms[..., part] *= metres_per_unit(context.scene)
    tracks = dict(zip(objects, transforms, strict=True))
    for cast in casts:
        if instancer := cast.objects.get(INSTANCER):
            flatten(instancer, cast.frames, tracks[instancer], np.ones(len(cast.frames), bool), pending)
        else:
            _stage_boids(cast, tracks, plan, pending)
    return objects


def _casts(scene: Scene, flock: Object, plan: Plan, pending: PendingData) -> Iterator[Cast]:
    baked, played, heroes = read_bake(flock), retiming.played_timing(flock), roles.heroes_of(scene, flock)
    keyed = [*heroes, *baked.objects.values()]
    lands = store.has_landings(baked.chunks) or any(map(keyframes.lands, keyed))
    asset = Creature(scene, flock, pending).asset([plan.level_of(flock)], lands)
    materials.keep_swapped(flock, asset, is_noted=False)
    for variant in asset.variants if plan.format.recolour else ():
        plan.format.recolour(variant.mesh, pending)
    cast = Cast(flock, baked.info, asset, plan.span.in_file(played), {}, plan.is_exact)
    hidden = hiding.left_out(scene, flock)
    if baked.chunks and plan.format.is_cache and plan.count > MOST_EXACT_BOIDS:
        yield replace(cast, objects={INSTANCER: _instancer(cast, baked, hidden, plan.wings, pending)})
    else:
        boids, keys = keyed_copies(baked, np.flatnonzero(~hidden), pending), strips.time_keys(played)
        for boid in boids.values() if baked.chunks else ():
            strips.retime(boid, keys)
        enabled = {key: boid for key, boid in boids.items() if not is_disabled(boid)}
        yield replace(cast, objects=enabled or boids)  # if all are off, it is only to work faster
    for hero in heroes:
        if keyframes.MODIFIER in hero.modifiers and not is_disabled(hero):
            boids = {str(baked.first_id + hero.flock.hero.index): pending.copy(hero)}
            timing = plan.span.in_file(retiming.hero_timing(hero, played))
            yield replace(cast, objects=boids, timing=timing, is_exact=True)


def _stage_boids(cast: Cast, tracks: dict[Object, np.ndarray], plan: Plan, pending: PendingData) -> None:
    levels = np.zeros(len(cast.objects), np.int32)
    _set_clock(keyframes.attach_creature(cast.info, cast.objects, cast.asset, levels, pending), cast)
    if plan.wings and not plan.format.is_cache:
        _morph(cast, tracks, pending)
    takes = cast.timing.take_at(cast.frames)
    for key, boid in cast.objects.items():
        boid.name = f"{cast.info.name[:40]}_{key.zfill(4)}"
        wings, present = keyframes.read_wings(boid, takes), keyframes.presence(boid, takes)
        curves = flatten(boid, cast.frames, tracks[boid], present, pending)
        if plan.wings and plan.format.is_cache:
            for identifier, values in zip(keyframes.WING_INPUTS.values(), wings, strict=True):
                versions.set_input(boid.modifiers[keyframes.MODIFIER], identifier, 0.0)
                if values.any():
                    add_keys(curves, versions.input_path(keyframes.MODIFIER, identifier), 0, cast.frames, values)
        else:
            boid.modifiers.remove(boid.modifiers[keyframes.MODIFIER])


def _instancer(cast: Cast, baked: Baked, hidden: np.ndarray, wings: bool, pending: PendingData) -> Object:
    info, asset = cast.info, cast.asset
    instancer, player = instances.new_instancer(info, pending), instances.Player(info, baked.chunks, asset, pending)
    instancer.name, instancer.parent = f"{info.name}_Boids", baked.objects[INSTANCER]
    meshes = [
        looping_mesh(variant, player.loops, number, cast, pending) if wings else variant.mesh
        for variant in asset.variants
        for number in range(len(player.loops.rates))
    ]
    bodies = [pending.add(bpy.data.objects.new(mesh.name, mesh)) for mesh in meshes]
    none = np.zeros(len(info.columns), np.int32)
    _set_clock(player.install(instancer, player.boids_as(bodies), instances.Nearness(none > 0, none, none)), cast)
    instances.hide(instancer, hidden)
    return instancer


def _set_clock(tree: NodeTree, cast: Cast) -> None:
    clock.set_wing_speed(tree, cast.flock.flock.look.wing_speed)
    clock.set_timing(tree, cast.timing)


def _morph(cast: Cast, tracks: dict[Object, np.ndarray], pending: PendingData) -> None:
    columns = np.array([int(key) for key in cast.objects], int)
    loops, shared = Loops.spread(SHARED_LOOPS, cast.info.beat), {}
    variants, numbers = cast.asset.variant_of(columns), loops.number_of(columns)
    for boid, variant, loop in zip(cast.objects.values(), variants.tolist(), numbers.tolist(), strict=True):
        body = cast.asset.variants[variant]
        if cast.is_exact:
            boid.data = exact_mesh(body, boid, tracks[boid][:, ROTATION], cast, pending)
        else:
            if (variant, loop) not in shared:
                shared[variant, loop] = looping_mesh(body, loops, loop, cast, pending)
            boid.data = shared[variant, loop]
