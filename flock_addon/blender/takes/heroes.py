"""Single boids: finding them on a frame, hiding them, and making heroes of them."""

import math

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...errors import FlockError
from ...flight.wings import ABSENT
from ...rerouting import Animal
from ...shot.flocks import Flock
from ...shot.settings import Group
from ...take import finish
from .. import bake, manifest, roles, versions
from ..bake import (
    clock,
    detail,
    edited_keys,
    edits,
    hiding,
    homes,
    keyframes,
    materials,
    retiming,
    shared_wings,
    stand_ins,
    store,
)
from ..bake.baked import Baked, read_bake, read_editable_bake
from ..bake.copying import keyed_copies
from ..bake.info import INSTANCER
from ..bake.lock import kept_frames
from ..creatures.asset import Creature
from ..declared import all_values
from ..manifest import MEMBER
from ..pending import PendingData
from ..units import metres_per_unit
from . import hero_keys, hero_watch
from .hero_flights import FRAMES


def visible_boids(scene: Scene, flock: Object) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the boids that are drawn on the present frame, and their places in the world."""
    baked = read_bake(flock)
    if not baked.chunks:
        boids = {int(key) - baked.first_id: boid for key, boid in baked.objects.items() if boid.visible_get()}
        places = [boid.matrix_world.translation[:] for boid in boids.values()]
        return np.array(list(boids), int), np.reshape(places, (-1, 3))
    info, instancer = baked.info, baked.objects[INSTANCER]
    take = float(retiming.played_timing(flock).take_at(scene.frame_current_final))
    row, next_row = info.row_at(take // 1), info.row_at(take // 1 + 1)
    local, state = (store.read_frame(baked.chunks, len(info.columns), name, row) for name in ("positions", "state"))
    local = local + take % 1 * (store.read_frame(baked.chunks, len(info.columns), "positions", next_row) - local)
    indices = np.flatnonzero((state != ABSENT) & ~hiding.left_out(scene, flock) & instancer.visible_get())
    matrix = np.array(instancer.matrix_world)
    return indices, local[indices] @ matrix[:3, :3].T + matrix[:3, 3]


def hide(scene: Scene, flock: Object, index: int) -> None:
    baked = _bake_with(scene, flock, index)
    manifest.set_hidden(baked.collection, {*manifest.hidden_in(baked.collection), index})
    hiding.apply(scene, flock, baked)


def show(scene: Scene, flock: Object, index: int | None) -> None:
    """Shows a hidden boid. With no index, shows all of them, and any whose hero has been deleted."""
    baked = _bake_with(scene, flock, index or 0)
    hidden, replaced = set(manifest.hidden_in(baked.collection)), set(manifest.replaced_in(baked.collection))
    shown = hidden | replaced if index is None else {index}
    manifest.set_hidden(baked.collection, hidden - shown)
    manifest.set_replaced(baked.collection, replaced - shown)
    hiding.apply(scene, flock, baked)


def promote(scene: Scene, flock: Object, index: int) -> Object:
    """Makes a hero of a boid. It gets its own action, mesh and nodes, and no bake touches it again."""
    baked = _bake_with(scene, flock, index)
    for hero in roles.heroes_of(scene, flock):
        if hero.flock.hero.index == index:
            raise FlockError(f"Boid {index} of '{flock.name}' is already the hero '{hero.name}'")
    with PendingData() as pending:
        if not (copies := keyed_copies(baked, np.array([index]), pending)):
            raise FlockError(f"Boid {index} of '{flock.name}' has been deleted; bake again")
        ((key, hero),) = copies.items()
        _give_own_creature(scene, flock, baked, copies, pending)
        if baked.chunks:
            _take_over_placement(hero, baked.objects[INSTANCER])
        _make_editable(hero, f"{flock.name[:40]} Hero {index}", pending)
        if baked.chunks or edited_keys.edited_frames(baked.objects[key]) == []:  # the artist's keys stay as they are
            _thin_keys(scene, flock, baked, hero, index)
        keyframes.hide(hero, False, scene.frame_float)
        _mark_as_hero(hero, flock, baked, index)
        homes.home_of(scene, flock).objects.link(hero)
        parts = pending.hand_over()
    manifest.remove(set(), [part for part in parts if part != hero])  # the variants that it does not use
    if baked.chunks:
        edits.copy_render_settings(baked.objects[INSTANCER], hero)
    else:
        edits.retarget_dependants({baked.objects[key]: hero})
    hero_watch.forget()
    retiming.apply(flock)
    hiding.apply(scene, flock, baked)
    return hero


def release(scene: Scene, flock: Object, boids: list[Object]) -> None:
    """Makes heroes of these very objects, as a new bake is about to take the place of theirs."""
    baked = read_editable_bake(flock)
    keyed = {boid[MEMBER]: boid for boid in boids}
    if sharing := {
        key: boid for key, boid in keyed.items() if shared_wings.is_looping(boid.data) or keyframes.shares_wings(boid)
    }:
        with PendingData() as pending:
            _give_own_creature(scene, flock, baked, sharing, pending)
            parts = pending.hand_over()
        manifest.remove(set(), parts)
    for key, boid in keyed.items():
        del boid[MEMBER], baked.collection[manifest.MANIFEST]["objects"][key]
        boid.pop(keyframes.HIDDEN, None)
        _mark_as_hero(boid, flock, baked, int(key) - baked.first_id)


def _give_own_creature(
    scene: Scene, flock: Object, baked: Baked, boids: dict[str, Object], pending: PendingData
) -> None:
    creature = Creature(scene, flock, pending)
    levels = detail.allowed(detail.levels_in(baked)[[int(key) - baked.first_id for key in boids]], creature)
    materials.keep_swapped(flock, asset := creature.asset(levels, lands=True), is_noted=False)
    materials.vary(flock, asset, pending)
    clock.set_wing_speed(
        keyframes.attach_creature(baked.info, boids, asset, levels, pending), flock.flock.look.wing_speed
    )
    for boid in boids.values():
        keyframes.mute_wings(boid, False)


def _mark_as_hero(hero: Object, flock: Object, baked: Baked, index: int) -> None:
    stand_ins.let_go(hero)
    hero.flock.hero.flock, hero.flock.hero.index = flock, index
    hero[FRAMES] = baked.info.frames[[0, -1]].tolist()


def _bake_with(scene: Scene, flock: Object, index: int) -> Baked:
    baked, stored = read_editable_bake(flock), manifest.stored(flock)
    if not 0 <= index < stored.count:
        raise FlockError(f"'{flock.name}' has no boid {index}; its boids are numbered 0 to {stored.count - 1}")
    if baked.chunks and stored.version < 2:  # its nodes cannot leave a boid out
        finish(bake.updating_look(scene, [flock]))
    stored.version = max(stored.version, 2)
    return baked


def _take_over_placement(hero: Object, instancer: Object) -> None:
    """Keeps the hero where the instancer showed it. It stays the instancer's child only if that is animated."""
    if instancer.animation_data or instancer.constraints:
        return
    if instancer.parent or instancer.matrix_basis == Matrix():
        edits.copy_parent(instancer, hero)
        hero.matrix_parent_inverse = instancer.matrix_parent_inverse @ instancer.matrix_basis


def _make_editable(hero: Object, name: str, pending: PendingData) -> None:
    hero.pop(MEMBER, None)
    hero.name = name
    if hero.animation_data and hero.animation_data.action:
        hero.animation_data.action = action = pending.copy(hero.animation_data.action)
        action.name = hero.name
    for curve in versions.curves_of(hero):
        curve.update()  # gives the keys the handles that a bake goes without


def _thin_keys(scene: Scene, flock: Object, baked: Baked, hero: Object, index: int) -> None:
    """Locked frames keep all their keys."""
    stored, metres, kept = manifest.stored(flock), metres_per_unit(scene), kept_frames(scene)
    settings = (
        Group(Flock).read(all_values(flock.flock.settings, metres) | {"emitters": [{}]}, "").at(scene.frame_current)
    )
    animal = Animal(
        stored.species, int(baked.info.columns[index]), keyframes.size_of(hero), settings.radius, settings.speed,
        settings.banking * (settings.body == "flyer"), settings.abilities.on_ground, baked.info.fps,
    )  # fmt: skip
    free = (kept.last + 1, stored.frame_end - kept.tail if kept.tail else math.inf) if kept else (-math.inf, math.inf)
    now = round(float(retiming.played_timing(flock).take_at(scene.frame_current_final)))
    pinned = [pin.flock.pin.frame for pin in roles.with_role(scene, "PIN") if roles.acts_on(pin, flock)]
    hero_keys.make_editable(hero, animal, metres, free, [now, *pinned])


def encounter_of(hero: Object) -> Object | None:
    """The encounter by which its own flock heeds it."""
    encounters = (child for child in hero.children if child.flock.role == "ENCOUNTER" and child.users_scene)
    return next(
        (obj for obj in encounters if [link.flock for link in obj.flock.flocks] == [hero.flock.hero.flock]), None
    )


def life_of(hero: Object) -> dict[str, int]:
    """The frames of its birth and its end, if it has them: nobody heeds it outside those."""
    keys = [
        k.co for curve in versions.curves_of(hero) if curve.data_path == "hide_render" for k in curve.keyframe_points
    ]
    frames: dict[str, int] = {}
    for key in (key for before, key in zip(keys, keys[1:], strict=False) if key.y != before.y):
        frames.setdefault("frame_end" if key.y else "frame_start", math.ceil(key.x))
    # In a loop, its life may run over the seam.
    return frames if frames.get("frame_start", -math.inf) < frames.get("frame_end", math.inf) else {}
