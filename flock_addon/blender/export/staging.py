"""Baked flocks, with their followers and heroes, as casts."""

from collections.abc import Iterator
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...flight.timing import Timing
from ...take import Job, within
from .. import manifest, roles
from ..bake import hiding, instances, keyframes, materials, retiming, store, strips
from ..bake.baked import Baked, read_bake
from ..bake.copying import keyed_copies
from ..bake.info import INSTANCER
from ..bake.loops import Loops
from ..creatures.asset import Creature
from ..pending import PendingData
from ..scratch_scene import new_scratch_scene
from . import followers, playback, shading, stepping
from .cast import Cast
from .left_out import is_disabled
from .placing import Placed
from .plan import MOST_EXACT_BOIDS, Plan

SHARED_LOOPS = 16


def casts_of(scene: Scene, plan: Plan, pending: PendingData) -> Job[list[Cast]]:
    casts, count = [], len(plan.placed)
    for at, placed in enumerate(plan.placed):
        casts += yield from within(_casts(scene, placed, plan, pending), at / count, (at + 1) / count)
    return casts


def _casts(scene: Scene, placed: Placed, plan: Plan, pending: PendingData) -> Job[list[Cast]]:
    flock, home, holders, duplicates = placed
    if not isinstance(home, Scene):
        home = new_scratch_scene(scene, home.all_objects, pending)
    baked, played, heroes = read_bake(flock), retiming.played_timing(flock), roles.heroes_of(home, flock)
    keyed = [*heroes, *baked.objects.values()]
    lands = store.has_landings(baked.chunks) or any(map(keyframes.lands, keyed))
    asset = Creature(scene, flock, pending).asset([plan.level_of(flock)], lands)
    materials.keep_swapped(flock, asset, is_noted=False)
    shading.simplify([variant.mesh for variant in asset.variants], plan.format, pending)
    loops = (
        instances.loops_of(baked.info, asset) if plan.format.is_cache else Loops.spread(SHARED_LOOPS, baked.info.beat)
    )
    cast = Cast(flock, baked.info, asset, plan.span.in_file(played), {}, plan.is_exact, loops, holders=holders)
    hidden = hiding.left_out(home, flock)
    casts = list(_split(cast, baked, hidden, plan.landers(flock) & ~hidden, played, plan, pending))
    yield 0
    for duplicate in duplicates:
        copied = replace(baked, objects={duplicate[manifest.MEMBER]: duplicate})
        casts += _split(cast, copied, hidden, plan.landers(flock) & ~hidden, played, plan, pending)
    if following := (yield from followers.as_bake(scene, flock, baked, asset, pending)):
        none = np.zeros(len(following.info.columns), bool)
        casts += _split(replace(cast, info=following.info), following, none, none, played, plan, pending)
    for hero in heroes:
        if keyframes.MODIFIER in hero.modifiers and not is_disabled(hero):
            boids = {str(baked.first_id + hero.flock.hero.index): pending.copy(hero)}
            timing = plan.span.in_file(retiming.hero_timing(hero, played))
            casts.append(replace(cast, objects=boids, timing=timing, is_exact=True, hero=hero.name))
    return casts


def _split(
    cast: Cast, baked: Baked, hidden: np.ndarray, landers: np.ndarray, played: Timing, plan: Plan, pending: PendingData
) -> Iterator[Cast]:
    """Into those that land, and the rest."""
    is_exact = plan.is_exact or (not baked.chunks and plan.caches_each_boid)
    parts = [(chosen, exact) for chosen, exact in ((~hidden & ~landers, is_exact), (landers, True)) if chosen.any()]
    keyed, keys = [], strips.time_keys(played)
    for chosen, exact in parts:
        # Blender's exporters can pose the wings only of boids that are objects.
        if baked.chunks and not (plan.format.is_stepped and (exact or plan.count <= MOST_EXACT_BOIDS)):
            objects = {INSTANCER: _instancer(cast, baked, ~chosen, plan, pending)}
            yield replace(cast, objects=objects, is_exact=exact, chunks=baked.chunks, indices=np.flatnonzero(chosen))
            continue
        keyed.append((boids := keyed_copies(baked, np.flatnonzero(chosen), pending), exact))
        for boid in boids.values() if baked.chunks else ():
            strips.retime(boid, keys)
    # The artist may have disabled them all, only to work faster.
    all_off = all(is_disabled(boid) for boids, _ in keyed for boid in boids.values())
    for boids, exact in keyed:
        if enabled := {key: boid for key, boid in boids.items() if all_off or not is_disabled(boid)}:
            yield replace(cast, objects=enabled, is_exact=exact)


def _instancer(cast: Cast, baked: Baked, hidden: np.ndarray, plan: Plan, pending: PendingData) -> Object:
    info, asset = cast.info, cast.asset
    instancer, player = instances.new_instancer(info, pending), instances.Player(info, baked.chunks, asset, pending)
    placement = pending.copy(baked.objects[INSTANCER])
    placement.modifiers.clear()  # or the bake itself would be played too, on every frame
    instancer.name, instancer.parent, placement.hide_viewport = f"{info.name}_Boids", placement, False
    if not plan.format.is_stepped:
        shown = playback.as_points(player)
    else:
        # No two objects may share a mesh, or Blender 5.2 can drop their instances from Alembic.
        meshes = [
            stepping.looping_mesh(variant, number, cast, pending) if plan.wings else pending.copy(variant.mesh)
            for variant in asset.variants
            for number in range(len(cast.loops.rates))
        ]
        shown = player.boids_as([pending.add(bpy.data.objects.new(mesh.name, mesh)) for mesh in meshes])
    none = np.zeros(len(info.columns), np.int32)
    stepping.set_clock(player.install(instancer, shown, instances.Nearness(none > 0, none, none)), cast)
    instances.hide(instancer, hidden)
    return instancer
