"""A keyed boid with edits that a new bake could not keep becomes a hero, so that no work is lost."""

from bpy.types import Object, Scene

from ...errors import FlockError
from .. import manifest, roles
from ..bake import edited_keys, edits
from ..bake.info import INSTANCER
from ..bake.lock import Kept, kept_frames
from ..bake.retiming import played_timing
from . import heroes

MOST_NEW_HEROES = 50


def at_risk(scene: Scene, flocks: list[Object], method: str) -> dict[Object, list[Object]]:
    """The boids whose edits a bake would lose, by flock. Raises FlockError if they are too many to be heroes."""
    found, kept = {}, kept_frames(scene)
    for flock in flocks:
        boids = _keyed_boids(scene, flock)
        unlike = edits.Edits(boids).beyond_instances() if boids and method == "INSTANCES" else []
        # A lock keeps whole frames, and retiming shows the shape of the artist's curves between them.
        is_retimed = bool(boids) and played_timing(flock).is_retimed
        edited = [boid for boid in boids if _has_unlocked_edits(flock, boid, None if is_retimed else kept)]
        if len(unlike) > MOST_NEW_HEROES or len(unlike) == len(boids) > 0:
            raise FlockError(
                f"An instance bake cannot keep your edits to {len(unlike):,} boids, such as '{unlike[0].name}'. "
                "Bake to keyframes, or press Clear Bake to discard the edits"
            )
        if len(edited) > MOST_NEW_HEROES:
            raise FlockError(
                f"You have edited the keys of {len(edited):,} boids, such as '{edited[0].name}', and a bake would "
                "replace them. Lock the last frame that you edited, or press Clear Bake to discard the edits"
            )
        if chosen := list(dict.fromkeys(edited + unlike)):
            found[flock] = chosen
    return found


def with_edited_keys(scene: Scene) -> list[Object]:
    flocks = roles.flown_flocks(scene)
    return [boid for flock in flocks for boid in _keyed_boids(scene, flock) if _has_unlocked_edits(flock, boid, None)]


def make_heroes(scene: Scene, boids: dict[Object, list[Object]]) -> None:
    for flock, chosen in boids.items():
        heroes.release(scene, flock, chosen)


def notes(boids: dict[Object, list[Object]]) -> list[str]:
    names = [boid.name for chosen in boids.values() for boid in chosen]
    if not names:
        return []
    change = f"and {len(names) - 1} more are now heroes" if len(names) > 1 else "is now a hero"
    return [f"'{names[0]}' {change}, so that your edits stay. Delete a hero to have its boid flown again"]


def _keyed_boids(scene: Scene, flock: Object) -> list[Object]:
    """The boids of a keyframe bake, except those that a hero replaces."""
    bake = manifest.bake_of(flock)
    objects = manifest.live_objects_of(bake) if bake and manifest.is_local(bake) else {}
    first_id = manifest.stored(flock).first_id
    replaced = {str(first_id + hero.flock.hero.index) for hero in roles.heroes_of(scene, flock)}
    return [boid for key, boid in objects.items() if key != INSTANCER and key not in replaced]


def _has_unlocked_edits(flock: Object, boid: Object, kept: Kept | None) -> bool:
    if (frames := edited_keys.edited_frames(boid)) is None or not kept:
        return frames != []
    return any(kept.last < frame <= manifest.stored(flock).frame_end - kept.tail for frame in frames)
