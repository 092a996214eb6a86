"""Whether a bake still matches its scene. It compares content, so undoing a change or reopening gives the truth."""

from typing import Any

from bpy.types import Collection, Object, Scene

from .. import manifest, roles
from ..bake.info import LEAD_IN
from ..bake.lock import baked_flocks
from ..meshes import group_weights
from ..revisions import ANY_ACTION, revision_of
from ..scene.camera_view import aspect_of, cameras_of
from ..scene.obstacles import obstacles_in
from ..scene.role import Role
from ..scene.role_table import ROLES
from ..scene.timeline import flown_range, frame_range, lead_in
from ..units import metres_per_unit
from . import record
from .digests import Digests, digest
from .locking import lock_of

NOT_SETTINGS = ("rna_type", "name", "camera")  # a volume's camera counts as its view
LENS = ("type", "lens", "sensor_fit", "sensor_width", "sensor_height", "shift_x", "shift_y")
Known = dict[int, tuple[int, str]]  # each obstacle's revision and digest, by its session_uid


def changes(scene: Scene, known: Known | None = None) -> list[str]:
    """What differs from when the scene's flocks were baked, in the artist's words."""
    flocks = roles.flown_flocks(scene)
    records = [taken for flock in flocks if (taken := record.read(flock))]
    is_orphaned = any(manifest.owner_of(bake) not in flocks for bake in manifest.bakes_in(scene))
    found = ["flocks"] if is_orphaned else []
    now = scene_digests(scene, known=known) if records else {}
    for taken in records:
        found += [what for what in now | taken.digests if now.get(what) != taken.digests.get(what)]
        lock = lock_of(scene)
        if taken.kept_until is not None and (lock is None or lock < taken.kept_until):
            found.append("the lock")
    if records and "the frame range" not in found and any(_lacks_frames(scene, flock) for flock in baked_flocks(scene)):
        found.append("the timing")
    return list(dict.fromkeys(found))


def _lacks_frames(scene: Scene, flock: Object) -> bool:
    """Whether retiming shows frames that a new bake would have, and this one has not."""
    earlier = manifest.entries(manifest.required_bake(flock)).get(LEAD_IN, 0)
    is_early = lock_of(scene) is None and lead_in(scene, flock) > earlier
    return is_early or flown_range(scene)[1] > manifest.stored(flock).frame_end


def scene_digests(scene: Scene, digests: Digests | None = None, known: Known | None = None) -> dict[str, str]:
    """A digest of each kind of thing that the flight depends on, leaving out the kinds that the scene lacks."""
    parts, settings = Parts(scene, {} if known is None else known, digests or Digests()), scene.flock
    found: dict[str, Any] = {
        "the seed": [settings.seed],
        "the frame range": list(frame_range(scene)),
        "the loop": [True] * settings.loop,
        "the frame rate": [round(scene.render.fps / scene.render.fps_base, 4)],
        "the unit scale": [metres_per_unit(scene)],
        "flocks": [parts.flock(flock) for flock in parts.by_role.get("FLOCK", ())],
        **{role.plural: parts.parts(role) for role in ROLES if role.plural},
        "wind": sorted(digest(parts.part(obj, "wind")) for obj in roles.winds(scene) if not roles.is_muted(obj)),
        "obstacles": sorted(parts.obstacle(obj, by) for obj, by in obstacles_in(scene).items()),
    }
    volumes = [obj for obj in parts.by_role.get("VOLUME", ()) if obj.flock.volume.shape == "camera"]
    found["the camera's view"] = [parts.view(volume, scene) for volume in volumes]
    if settings.use_lens:
        cameras = [(parts.digests.of(camera), start, end) for camera, start, end in roles.cameras(scene)]
        found["the camera or its clearance"] = [settings.lens_clearance, cameras]
    return {what: digest(content) for what, content in found.items() if content}


class Parts:
    """Objects that name one another do so by their place among their kind, as in a shot."""

    def __init__(self, scene: Scene, known: Known, digests: Digests) -> None:
        self.digests, self.known = digests, known
        self.by_role: dict[str, list[Object]] = {}
        for obj in roles.in_order([obj for obj in scene.objects if obj.flock.role != "NONE"]):
            if not roles.is_of_linked_flock(obj) and not roles.is_muted(obj):
                self.by_role.setdefault(obj.flock.role, []).append(obj)
        self._places: dict[Object | None, int] = {
            obj: at for objects in self.by_role.values() for at, obj in enumerate(objects)
        }

    def flock(self, obj: Object) -> Any:
        groups = [self.digests.values(group) for group in (obj.flock.settings, obj.flock.weights)]
        groups += filter(None, [self.digests.values(obj.flock.traits)])  # stored digests have no empty list here
        return groups, self.digests.animation(obj, of_flock=True)

    def parts(self, role: Role) -> list[Any]:
        return [self.part(obj, role.group_name) for obj in self.by_role.get(role.key, ())]

    def part(self, obj: Object, kind: str) -> Any:
        group = getattr(obj.flock, kind)
        names = [name for name in group.bl_rna.properties.keys() if name not in NOT_SETTINGS]  # noqa: SIM118
        links = [name for name in names if group.bl_rna.properties[name].type == "POINTER"]
        values = self.digests.values(group, [name for name in names if name not in links])
        size = obj.empty_display_size if kind in ("emitter", "volume") else 0
        places = [self._places.get(roles.past_muted(getattr(group, name))) for name in links]
        if kind == "perch" and group.vertex_group and obj.type == "MESH":
            values.append(("weights", digest(group_weights(obj, obj.data, group.vertex_group).tobytes())))
        return self.digests.of(obj), values, size, places, self.acts_on(obj)

    def view(self, volume: Object, scene: Scene) -> Any:
        def camera(obj: Object) -> Any:
            lens = obj.type == "CAMERA" and (self.digests.values(obj.data, LENS), self.digests.animation(obj.data))
            return self.digests.of(obj), lens

        return aspect_of(volume, scene), [(camera(obj), start, end) for obj, start, end in cameras_of(volume, scene)]

    def obstacle(self, obj: Object, marked: Object | Collection) -> str:
        revision, (then, found) = revision_of([obj.session_uid, ANY_ACTION]), self.known.pop(obj.session_uid, (-1, ""))
        is_watched = obj.visible_get()  # Blender tells of no edit to what it does not evaluate
        found = found if is_watched and then == revision else self.digests.of(obj)
        if is_watched:
            self.known[obj.session_uid] = revision, found
        return f"{found} {self.acts_on(marked)}"

    def acts_on(self, owner: Object | Collection) -> list[int | None]:
        return [self._places.get(link.flock) if link.flock else None for link in owner.flock.flocks]
