"""Showing a flock's Followers in its bake, with no new flight."""

from bpy.types import Context, Object

from ...errors import FlockError
from ...shot.bodies import BODIES
from ...shot.flocks import MAX_BOIDS
from ...shot.model import Shot
from ...take import finish
from .. import manifest, roles
from ..bake import hiding, ids, retiming
from ..bake.baked import read_editable_bake
from ..bake.followers import installed
from ..bake.followers.drafting import Guides, drafting
from ..pending import PendingData
from ..scene.reading import SceneReader
from .progress import Progress
from .retiming import replace_warnings


def show(flock: Object, context: Context) -> None:
    """Shows a new number of followers. Only the first ones take time, since their reach must be measured."""
    if not (bake := manifest.bake_of(flock)) or Progress.stage:
        return
    try:
        if not installed.are_wanted(flock) or not installed.followers_of(bake) or not manifest.is_local(bake):
            renew(flock, context)
        else:
            installed.show_counts(flock, bake)
        notes = _troubles(flock)
    except FlockError as error:
        notes = [str(error)]
    replace_warnings(flock, prefix := _prefix(flock), lambda _: [prefix + note for note in notes])


def update(flock: Object, context: Context, shot: Shot | None = None) -> None:
    """Builds the followers again, unless they were deleted under a lock."""
    if not installed.stay_deleted(context.scene, flock):
        renew(flock, context, shot)


def renew(flock: Object, context: Context, shot: Shot | None = None) -> None:
    """Builds followers from the present bake, creature and obstacles. On a FlockError the old ones stay."""
    bake, wanted = manifest.required_bake(flock), installed.are_wanted(flock)
    if not (wanted or installed.parts_of(bake)):
        return
    baked, obj, old = read_editable_bake(flock), installed.object_of(bake), installed.parts_of(bake)
    with PendingData() as pending:
        drafted, scene = None, context.scene
        if wanted:
            shot, index = (shot, roles.flown_flocks(scene).index(flock)) if shot else _shot_of(flock, context)
            guides = Guides(baked.info, baked.objects, baked.chunks, baked.first_id, ids.step_in(scene, shot))
            if not shot.flocks[index].abilities.on_ground:
                drafted = finish(drafting(scene, flock, shot, index, guides, pending))
        installed.forget(bake)
        if drafted:
            installed.install(flock, bake, obj, drafted)
    kept = installed.object_of(bake)
    manifest.remove({obj} if obj and not kept else set(), old)
    installed.show_counts(flock, bake)
    if kept:
        retiming.apply(flock)
        hiding.apply(scene, flock, baked)


def _shot_of(flock: Object, context: Context) -> tuple[Shot, int]:
    reader = SceneReader(context)
    if flock not in reader.flocks:
        raise FlockError("it is not flown in this scene; set Followers in a scene where it is")
    return finish(reader.reading(context)), reader.flocks.index(flock)


def warnings(flocks: list[Object]) -> list[str]:
    return [_prefix(flock) + note for flock in flocks if manifest.bake_of(flock) for note in _troubles(flock)]


def _prefix(flock: Object) -> str:
    return f"Followers of '{flock.name}': "


def _troubles(flock: Object) -> list[str]:
    settings, count = flock.flock.settings, manifest.stored(flock).count + manifest.stored(flock).filled_in
    if not installed.are_wanted(flock):
        return []
    if BODIES[settings.body].on_ground:
        return ["walkers have none; raise the emitter's Count instead"]
    if not installed.object_of(manifest.required_bake(flock)) and manifest.is_local(manifest.required_bake(flock)):
        return ["their object was deleted, and a lock keeps it so. Set Followers again to get them back"]
    notes = []
    if count * (1 + settings.followers) > MAX_BOIDS:
        notes += [f"only {MAX_BOIDS // count - 1:,} each are drawn, since a flock may show {MAX_BOIDS:,} boids"]
    if installed.dwindle(manifest.required_bake(flock)):
        notes += ["they do not land, but shrink away as their guide does. For a landing in view, simulate them all"]
    return notes
