"""Whether a bake still matches its scene. It compares content, so undoing a change or reopening gives the truth."""

from typing import Any

from bpy.types import Collection, Object, Scene

from .. import manifest, roles
from ..bake.info import LEAD_IN
from ..bake.lock import baked_flocks
from ..meshes import group_weights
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
Known = dict[int, str]  # obstacles' digests by session_uid, for one who watches for edits to keep


def changes(scene: Scene, unedited: Known | None = None) -> list[str]:
    """What differs from when the scene's flocks were baked, in the artist's words."""
    flocks = roles.flown_flocks(scene)
    records = [own for flock in flocks if (own := record.read(flock))]
    is_orphaned = any(manifest.owner_of(own) not in flocks for own in manifest.bakes_in(scene))
    found = ["flocks"] if is_orphaned else []
    now = scene_digests(scene, unedited) if records else {}
    for own in records:
        found += [what for what in now | own.digests if now.get(what) != own.digests.get(what)]
        lock = lock_of(scene)
        if own.kept_until is not None and (lock is None or lock < own.kept_until):
            found.append("the lock")
    if records and "the frame range" not in found and any(_lacks_frames(scene, flock) for flock in baked_flocks(scene)):
        found.append("the timing")
    return list(dict.fromkeys(found))


def _lacks_frames(scene: Scene, flock: Object) -> bool:
    """Whether retiming shows frames that a new bake would have, and this one has not."""
    earlier = manifest.entries(manifest.bake_of(flock)).get(LEAD_IN, 0)
    is_early = lock_of(scene) is None and lead_in(scene, flock) > earlier
    return is_early or flown_range(scene)[1] > manifest.stored(flock).frame_end


def scene_digests(scene: Scene, unedited: Known | None = None, digests: Digests | None = None) -> dict[str, str]:
    """A digest of each kind of thing that the flight depends on, leaving out the kinds that the scene lacks."""
    own, settings = Parts(scene, {} if unedited is None else unedited, digests or Digests()), scene.flock
    found: dict[str, Any] = {
        "the seed": [settings.seed],
        "the frame range": list(frame_range(scene)),
        "the loop": [True] * settings.loop,
        "the frame rate": [round(scene.render.fps / scene.render.fps_base, 4)],
        "the unit scale": [metres_per_unit(scene)],
        "flocks": [own.flock(flock) for flock in own.by_role.get("FLOCK", ())],
        **{role.plural: own.parts(role) for role in ROLES if role.plural},
        "wind": sorted(digest(own.part(obj, "wind")) for obj in roles.winds(scene)),
        "obstacles": sorted(own.obstacle(obj, by) for obj, by in obstacles_in(scene).items()),
    }
    volumes = [obj for obj in own.by_role.get("VOLUME", ()) if obj.flock.volume.shape == "camera"]
    found["the camera's view"] = [own.view(volume, scene) for volume in volumes]
    if settings.use_lens:
        cameras = [(own.digests.of(camera), start, end) for camera, start, end in roles.cameras(scene)]
        found["the camera or its clearance"] = [settings.lens_clearance, cameras]
    return {what: digest(content) for what, content in found.items() if content}


class Parts:
    """Objects that name one another do so by their place among their kind, as in a shot."""

    def __init__(self, scene: Scene, unedited: Known, digests: Digests) -> None:
        self.digests, self.unedited = digests, unedited
        self.by_role: dict[str, list[Object]] = {}
        for obj in roles.in_order([obj for obj in scene.objects if obj.flock.role != "NONE"]):
            if not roles.is_of_linked_flock(obj):
                self.by_role.setdefault(obj.flock.role, []).append(obj)
        self._places = {obj: at for objects in self.by_role.values() for at, obj in enumerate(objects)}

    def flock(self, obj: Object) -> Any:
        groups = [self.digests.values(group) for group in (obj.flock.settings, obj.flock.weights)]
        groups += filter(None, [self.digests.values(obj.flock.traits)])  # the first release stored none
        return groups, self.digests.animation(obj, of_flock=True)

    def parts(self, role: Role) -> list[Any]:
        return [self.part(obj, role.group_name) for obj in self.by_role.get(role.key, ())]

    def part(self, obj: Object, kind: str) -> Any:
        group = getattr(obj.flock, kind)
        names = [name for name in group.bl_rna.properties.keys() if name not in NOT_SETTINGS]  # noqa: SIM118
        links = [name for name in names if group.bl_rna.properties[name].type == "POINTER"]
        values = self.digests.values(group, [name for name in names if name not in links])
        size = obj.empty_display_size if kind in ("emitter", "volume") else 0
        places = [self._places.get(getattr(group, name)) for name in links]
        if kind == "perch" and group.vertex_group and obj.type == "MESH":
            values.append(("weights", digest(group_weights(obj, obj.data, group.vertex_group).tobytes())))
        return self.digests.of(obj), values, size, places, self.acts_on(obj)

    def view(self, volume: Object, scene: Scene) -> Any:
        def camera(obj: Object) -> Any:
            lens = obj.type == "CAMERA" and (self.digests.values(obj.data, LENS), self.digests.animation(obj.data))
            return self.digests.of(obj), lens

        return aspect_of(volume, scene), [(camera(obj), start, end) for obj, start, end in cameras_of(volume, scene)]

    def obstacle(self, obj: Object, marked: Object | Collection) -> str:
        known = self.unedited.pop(obj.session_uid, "")
        if not obj.visible_get():  # Blender tells of no edit to what it does not evaluate
            return f"{self.digests.of(obj)} {self.acts_on(marked)}"
        known = self.unedited[obj.session_uid] = known or self.digests.of(obj)
        return f"{known} {self.acts_on(marked)}"

    def acts_on(self, owner: Object | Collection) -> list[int | None]:
        return [self._places.get(link.flock) for link in owner.flock.flocks]
