"""Single boids: finding them on a frame, hiding them, and making heroes of them."""

import numpy as np
from bpy.types import Object, Scene

from ...errors import FlockError
from ...flight.wings import ABSENT
from ...take import finish
from .. import bake, roles, versions
from ..bake import hiding, keyframes, ledger, store
from ..bake.baked import Baked, read_bake
from ..bake.copying import keyed_copies
from ..bake.costume import make_costume
from ..bake.installing import FORMAT_VERSION
from ..bake.ledger import MEMBER, Made
from ..bake.troupe import INSTANCER


def on_show(scene: Scene, flock: Object) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the boids that are drawn on the present frame, and their places in the world."""
    baked = read_bake(flock)
    if not baked.chunks:
        boids = {int(key) - baked.first_id: boid for key, boid in baked.objects.items() if boid.visible_get()}
        places = [boid.matrix_world.translation[:] for boid in boids.values()]
        return np.array(list(boids), int), np.reshape(places, (-1, 3))
    troupe, instancer = baked.troupe, baked.objects[INSTANCER]
    row = min(max(scene.frame_current - troupe.frame_start, 0), troupe.frame_count - 1)
    local, state = (store.read_frame(baked.chunks, len(troupe.columns), name, row) for name in ("positions", "state"))
    indices = np.flatnonzero((state != ABSENT) & ~hiding.left_out(scene, flock) & instancer.visible_get())
    matrix = np.array(instancer.matrix_world)
    return indices, local[indices] @ matrix[:3, :3].T + matrix[:3, 3]


def hide(scene: Scene, flock: Object, index: int) -> None:
    baked = _bake_with(scene, flock, index)
    ledger.set_hidden(baked.collection, {*ledger.hidden_in(baked.collection), index})
    hiding.apply(scene, flock, baked)


def show(scene: Scene, flock: Object, index: int | None) -> None:
    """With no index, all that are hidden, and any whose hero has been deleted."""
    baked = _bake_with(scene, flock, index or 0)
    ledger.set_hidden(baked.collection, [] if index is None else set(ledger.hidden_in(baked.collection)) - {index})
    hiding.apply(scene, flock, baked)


def promote(scene: Scene, flock: Object, index: int) -> Object:
    """The hero has its own action, mesh and nodes, and is in no ledger: it is the artist's."""
    baked = _bake_with(scene, flock, index)
    for hero in roles.heroes_of(scene, flock):
        if hero.flock.hero.index == index:
            raise FlockError(f"Boid {index} of '{flock.name}' is already the hero '{hero.name}'")
    with Made() as made:
        if not (copies := keyed_copies(baked, np.array([index]), made)):
            raise FlockError(f"Boid {index} of '{flock.name}' has been deleted; bake again")
        ((key, hero),) = copies.items()
        keyframes.dress(flock, baked.troupe, copies, make_costume(scene, flock, made), made)
        _make_editable(hero, f"{flock.name[:40]} Hero {index}", made)
        keyframes.hide(hero, False, scene.frame_float)
        hero.flock.hero.flock, hero.flock.hero.index = flock, index
        scene.collection.objects.link(hero)
        parts = made.hand_over()
    ledger.remove({}, [part for part in parts if part != hero])  # the variants that it does not use
    if not baked.chunks:
        _hand_on_followers(scene, baked.objects[key], hero)
    hiding.apply(scene, flock, baked)
    return hero


def _bake_with(scene: Scene, flock: Object, index: int) -> Baked:
    baked, stored = read_bake(flock), flock.flock.bake
    if baked.collection.library:
        raise FlockError(f"The bake of '{flock.name}' is linked from another file; change it there")
    if not 0 <= index < stored.count:
        raise FlockError(f"'{flock.name}' has no boid {index}; its boids are numbered 0 to {stored.count - 1}")
    if baked.chunks and stored.version < FORMAT_VERSION:  # its nodes cannot leave a boid out
        finish(bake.redressing(scene, [flock]))
    stored.version, stored.first_id = FORMAT_VERSION, baked.first_id
    return baked


def _make_editable(hero: Object, name: str, made: Made) -> None:
    hero.pop(MEMBER, None)
    hero.name = name
    if hero.animation_data and hero.animation_data.action:
        hero.animation_data.action = action = made.copy(hero.animation_data.action)
        action.name = hero.name
    for curve in versions.curves_of(hero):
        curve.update()  # gives the keys the handles that a bake goes without


def _hand_on_followers(scene: Scene, boid: Object, hero: Object) -> None:
    for obj in scene.objects:
        if obj.parent == boid:
            inverse, obj.parent = obj.matrix_parent_inverse.copy(), hero
            obj.matrix_parent_inverse = inverse
        for constraint in obj.constraints:
            if getattr(constraint, "target", None) == boid:
                constraint.target = hero
