"""Baked flocks, with their heroes, as objects in the form that a format can carry."""

from collections.abc import Iterator
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Context, NodeTree, Object, Scene

from ...flight.timing import Timing
from .. import manifest, roles, versions
from ..bake import clock, hiding, instances, keyframes, materials, retiming, store, strips
from ..bake.baked import Baked, read_bake
from ..bake.copying import keyed_copies
from ..bake.info import INSTANCER
from ..bake.loops import Loops
from ..creatures.asset import Creature
from ..keys import add_keys
from ..pending import PendingData
from ..scratch_scene import new_scratch_scene
from ..units import metres_per_unit
from . import followers, playback, shading
from .cast import Cast
from .flattening import LOCATION, ROTATION, SCALE, flatten, world_transforms
from .left_out import is_disabled
from .morphs import exact_mesh, looping_mesh
from .placing import Placed
from .plan import MOST_EXACT_BOIDS, Plan

SHARED_LOOPS = 16
NAME_BYTES = 40  # of the 63 in a name in Blender 4, which leaves room for the number


def staged(context: Context, plan: Plan, pending: PendingData) -> list[Object]:
    casts = casts_of(context.scene, plan, pending)
    objects = {obj: cast.holders for cast in casts for obj in cast.objects.values()}
    transforms = world_transforms(context, objects, plan.span.frames) if objects else np.zeros((0, 0, 10))
    for part in (LOCATION, SCALE):
        transforms[..., part] *= metres_per_unit(context.scene)
    tracks = dict(zip(objects, transforms, strict=True))
    for cast in casts:
        if instancer := cast.objects.get(INSTANCER):
            flatten(instancer, cast.frames, tracks[instancer], np.ones(len(cast.frames), bool), pending)
        else:
            _stage_boids(cast, tracks, plan, pending)
    return list(objects)


def casts_of(scene: Scene, plan: Plan, pending: PendingData) -> list[Cast]:
    return [cast for placed in plan.placed for cast in _casts(scene, placed, plan, pending)]


def _casts(scene: Scene, placed: Placed, plan: Plan, pending: PendingData) -> Iterator[Cast]:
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
    yield from _groups(cast, baked, hidden, plan.landers(flock) & ~hidden, played, plan, pending)
    for duplicate in duplicates:
        copied = replace(baked, objects={duplicate[manifest.MEMBER]: duplicate})
        yield from _groups(cast, copied, hidden, plan.landers(flock) & ~hidden, played, plan, pending)
    if following := followers.as_bake(scene, flock, baked, asset, pending):
        none = np.zeros(len(following.info.columns), bool)
        yield from _groups(replace(cast, info=following.info), following, none, none, played, plan, pending)
    for hero in heroes:
        if keyframes.MODIFIER in hero.modifiers and not is_disabled(hero):
            boids = {str(baked.first_id + hero.flock.hero.index): pending.copy(hero)}
            timing = plan.span.in_file(retiming.hero_timing(hero, played))
            yield replace(cast, objects=boids, timing=timing, is_exact=True, hero=hero.name)


def _groups(
    cast: Cast, baked: Baked, hidden: np.ndarray, landers: np.ndarray, played: Timing, plan: Plan, pending: PendingData
) -> Iterator[Cast]:
    is_instanced = baked.chunks and plan.format.is_cache and plan.count > MOST_EXACT_BOIDS
    keys = strips.time_keys(played)

    def copies(chosen: np.ndarray) -> dict[str, Object]:
        boids = keyed_copies(baked, np.flatnonzero(chosen), pending) if chosen.any() else {}
        for boid in boids.values() if baked.chunks else ():
            strips.retime(boid, keys)
        return boids

    if is_instanced and (~hidden & ~landers).any():
        yield replace(cast, objects={INSTANCER: _instancer(cast, baked, hidden | landers, plan, pending)})
    groups = copies(~hidden & ~landers & (not is_instanced)), copies(landers)
    all_off = all(
        is_disabled(boid) for boids in groups for boid in boids.values()
    )  # the artist did that to work faster
    for boids, is_exact in zip(groups, (plan.is_exact, True), strict=True):
        if enabled := {key: boid for key, boid in boids.items() if all_off or not is_disabled(boid)}:
            yield replace(cast, objects=enabled, is_exact=is_exact)


def _stage_boids(cast: Cast, tracks: dict[Object, np.ndarray], plan: Plan, pending: PendingData) -> None:
    levels = np.zeros(len(cast.objects), np.int32)
    _set_clock(keyframes.attach_creature(cast.info, cast.objects, cast.asset, levels, pending), cast)
    if plan.wings and not plan.format.is_cache:
        _morph(cast, tracks, pending)
    takes = cast.timing.take_at(cast.frames)
    for key, boid in cast.objects.items():
        boid.name = f"{cast.info.name.encode()[:NAME_BYTES].decode(errors='ignore')}_{key.zfill(4)}"
        wings, present = keyframes.read_wings(boid, takes), keyframes.presence(boid, takes)
        curves = flatten(boid, cast.frames, tracks[boid], present, pending)
        if plan.wings and plan.format.is_cache:
            for identifier, values in zip(keyframes.WING_INPUTS.values(), wings, strict=True):
                versions.set_input(boid.modifiers[keyframes.MODIFIER], identifier, 0.0)
                if values.any():
                    add_keys(curves, versions.input_path(keyframes.MODIFIER, identifier), 0, cast.frames, values)
        else:
            boid.modifiers.remove(boid.modifiers[keyframes.MODIFIER])


def _instancer(cast: Cast, baked: Baked, hidden: np.ndarray, plan: Plan, pending: PendingData) -> Object:
    info, asset = cast.info, cast.asset
    instancer, player = instances.new_instancer(info, pending), instances.Player(info, baked.chunks, asset, pending)
    placement = pending.copy(baked.objects[INSTANCER])
    placement.modifiers.clear()  # or the bake itself would be played too, on every frame
    instancer.name, instancer.parent, placement.hide_viewport = f"{info.name}_Boids", placement, False
    if plan.format.is_instancer:
        shown = playback.as_points(player)
    else:
        # No two objects may share a mesh, or Blender 5.2 can drop their instances from Alembic.
        meshes = [
            looping_mesh(variant, number, cast, pending) if plan.wings else pending.copy(variant.mesh)
            for variant in asset.variants
            for number in range(len(cast.loops.rates))
        ]
        shown = player.boids_as([pending.add(bpy.data.objects.new(mesh.name, mesh)) for mesh in meshes])
    none = np.zeros(len(info.columns), np.int32)
    _set_clock(player.install(instancer, shown, instances.Nearness(none > 0, none, none)), cast)
    instances.hide(instancer, hidden)
    return instancer


def _set_clock(tree: NodeTree, cast: Cast) -> None:
    clock.set_wing_speed(tree, cast.flock.flock.look.wing_speed)
    clock.set_timing(tree, cast.timing)


def _morph(cast: Cast, tracks: dict[Object, np.ndarray], pending: PendingData) -> None:
    columns = np.array([int(key) for key in cast.objects], int)
    shared = {}
    variants, numbers = cast.asset.variant_of(columns), cast.loops.number_of(columns)
    for boid, variant, loop in zip(cast.objects.values(), variants.tolist(), numbers.tolist(), strict=True):
        body = cast.asset.variants[variant]
        if cast.is_exact:
            boid.data = exact_mesh(body, boid, tracks[boid][:, ROTATION], cast, pending)
        else:
            if (variant, loop) not in shared:
                shared[variant, loop] = looping_mesh(body, loop, cast, pending)
            boid.data = shared[variant, loop]
