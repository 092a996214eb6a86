"""A baked flock, with its heroes, as objects in the form that a format can carry."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from .. import roles, versions
from ..bake import hiding, instances, keyframes
from ..bake.baked import Baked, read_bake
from ..bake.copying import keyed_copies
from ..bake.costume import Costume, make_costume
from ..bake.ledger import Made
from ..bake.loops import Loops
from ..bake.troupe import INSTANCER, Troupe
from .morphs import keyed_wings, looping_mesh, morphing_mesh, subframes_of
from .plan import MOST_EXACT_BOIDS, Plan

SHARED_LOOPS = 16


def staged(scene: Scene, flock: Object, plan: Plan, made: Made) -> list[Object]:
    baked, costume = read_bake(flock), make_costume(scene, flock, made)
    hidden = hiding.left_out(scene, flock)
    if baked.chunks and plan.format.is_cache and plan.count > MOST_EXACT_BOIDS:
        objects = [_instancer(flock, baked, costume, plan.wings, made)]
        instances.hide(objects[0], hidden)
    else:
        boids = keyed_copies(baked, np.flatnonzero(~hidden), made)
        objects = _dressed(flock, baked.troupe, boids, costume, plan, plan.is_exact, made)
    for hero in roles.heroes_of(scene, flock):
        if keyframes.MODIFIER in hero.modifiers:
            boids = {str(baked.first_id + hero.flock.hero.index): made.copy(hero)}
            objects += _dressed(flock, baked.troupe, boids, costume, plan, True, made)
    return objects


def _dressed(
    flock: Object, troupe: Troupe, boids: dict[str, Object], costume: Costume, plan: Plan, exact: bool, made: Made
) -> list[Object]:
    keyframes.dress(flock, troupe, boids, costume, made)
    if plan.wings and not plan.format.is_cache:
        _morph(flock, troupe, boids, costume, exact, made)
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


def _morph(flock: Object, troupe: Troupe, boids: dict[str, Object], costume: Costume, exact: bool, made: Made) -> None:
    look, frames, columns = flock.flock.look, subframes_of(troupe), np.array([int(key) for key in boids], int)
    loops, shared = Loops.spread(SHARED_LOOPS, troupe.beat), {}
    variants, numbers = costume.variant_of(columns), loops.number_of(columns)
    for boid, variant, loop in zip(boids.values(), variants.tolist(), numbers.tolist(), strict=True):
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
