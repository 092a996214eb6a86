"""Giving a bake's boids their creature: who gets wings of their own, and how much detail."""

from itertools import compress

import numpy as np
from bpy.types import Object, Scene

from ...take import Job
from .. import roles
from ..creatures import id_passes
from ..creatures.asset import Creature
from ..creatures.poses import Level
from . import detail, instances, keyframes, materials, shared_wings, stand_ins, store
from .info import INSTANCER, BakeInfo
from .locked import LockedLook
from .near_camera import nearest, reader_of, widths_seen

MOST_KEYED_BOIDS = 500  # beyond this, instances are the default, and far keyed boids share wings in renders too
MOST_KEYED_EXACT = 50  # in a flock beyond that
MOST_POSED_VERTICES = 2_000_000


def attaching_creature(
    scene: Scene, flock: Object, info: BakeInfo, objects: dict[str, Object],
    chunks: list[Object], creature: Creature, kept: LockedLook | None,
) -> Job[None]:  # fmt: skip
    look, count = flock.flock.look, len(info.columns)
    most = min(look.exact_wings, 5 * MOST_POSED_VERTICES // creature.vertex_count() if chunks else MOST_KEYED_EXACT)
    shares = bool(chunks) or (count > MOST_KEYED_BOIDS and not info.beat.closes)
    widths = np.zeros(count, np.float32)
    if roles.cameras(scene) and (most if shares else len(creature.levels) > 1):
        widths = yield from widths_seen(scene, flock, info, count, reader_of(info, objects, chunks))
    exact = nearest(widths, most) if shares else np.ones(count, bool)
    if kept and kept.was_keyed != bool(chunks):
        exact = _as_locked(exact, most if shares else count, kept)
    landers = np.array([not chunks and keyframes.lands(boid) for boid in objects.values()])
    exact |= landers
    pixels = widths * exact * scene.render.resolution_x
    levels = detail.levels_for(pixels, creature, detail.RENDER_BUDGET if chunks else detail.KEYED_BUDGET)
    if kept:
        levels = np.where(kept.was_seen, detail.allowed(kept.levels, creature), levels)
    shown = np.minimum(levels, detail.levels_for(pixels, creature, detail.VIEWPORT_BUDGET)) if chunks else levels
    # A walker's feet would slide in a shared loop.
    stands_in = not chunks and count > stand_ins.MOST_WITHOUT and not creature.walks and exact.any()
    used = {*creature.levels[: bool(chunks)], *np.unique([levels, shown]), *[Level.LOW] * bool(stands_in)}
    asset = creature.asset(used, store.has_landings(chunks) or bool(landers.any()))
    materials.keep_swapped(flock, asset)
    materials.vary(flock, asset, creature.pending)
    if id_passes.are_wanted(scene):
        materials.write_ids(asset, creature.pending)
    if chunks:
        nearness = instances.Nearness(exact, levels, shown)
        instances.attach_creature(info, objects[INSTANCER], chunks, asset, nearness, creature.pending)
        return
    with_own_wings, sharing = (dict(compress(objects.items(), chosen)) for chosen in (exact, ~exact))
    for boid in filter(keyframes.shares_wings, with_own_wings.values()):
        keyframes.mute_wings(boid, False)
    (stand_ins if stands_in else keyframes).attach_creature(
        info, with_own_wings, asset, levels[exact], creature.pending
    )
    stand_ins.show_exact(with_own_wings.values(), look.exact_viewport)
    shared_wings.attach_creature(info, sharing, asset, levels[~exact], creature.pending)
    for body in (body for body in asset.bodies if not body.mesh.users):
        creature.pending.holder(body.mesh)  # or linking the bake would give it an object that shows


def _as_locked(near: np.ndarray, most: int, kept: LockedLook) -> np.ndarray:
    """To swap a boid's own wings for a loop, or back, would change the locked frames."""
    newcomers = near & ~kept.was_seen
    return kept.exact | (newcomers & (np.cumsum(newcomers & ~kept.exact) <= most - kept.exact.sum()))
