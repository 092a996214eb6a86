"""What the artist has done to a bake's objects, which a new bake keeps.

The objects themselves stay, and only their flight and creature are exchanged. So every setting is kept, and whatever
points at them still does. A boid that the last bake lacks starts as a copy of its most typical one.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, NodeTree, Object
from mathutils import Matrix

from .. import manifest
from ..pending import local_copy
from . import keyframes, refilling
from .info import INSTANCER

RENDER_SETTINGS = (
    "pass_index", "is_holdout", "is_shadow_catcher", "lightgroup", "visible_camera",
    "visible_diffuse", "visible_glossy", "visible_transmission", "visible_volume_scatter", "visible_shadow",
)  # fmt: skip
DELTAS = {
    "delta_location": (0, 0, 0),
    "delta_rotation_euler": (0, 0, 0),
    "delta_rotation_quaternion": (1, 0, 0, 0),
    "delta_scale": (1, 1, 1),
}


class Edits:
    """Compares the artist's edits among some of a bake's objects."""

    def __init__(self, objects: Iterable[Object]) -> None:
        self.objects = list(objects)

    @cached_property
    def memberships(self) -> dict[Object, list[tuple[Collection, str]]]:
        """Each object's collections, with its state in those that link lights."""
        found: dict[Object, list[tuple[Collection, str]]] = {obj: [] for obj in self.objects}
        for collection in (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)):
            for obj, entry in zip(collection.objects, collection.collection_objects, strict=True):
                if obj in found:
                    found[obj].append((collection, entry.light_linking.link_state))
        return found

    @cached_property
    def _texts(self) -> dict[Object, str]:
        return {obj: repr((_edits_of(obj), self.memberships[obj])) for obj in self.objects}

    @cached_property
    def typical(self) -> Object:
        """The object with the commonest edits; in a tie, the least edited."""
        counts = Counter(self._texts.values())
        return max(self.objects, key=lambda obj: (counts[self._texts[obj]], _is_plain(obj)))

    def beyond_instances(self) -> list[Object]:
        """The keyed boids with edits that one instancer for all of them could not keep."""
        typical = self.typical
        is_turned = any(getattr(typical, name)[:] != DELTAS[name] for name in DELTAS if name != "delta_location")
        if is_turned or any(constraint.type != "CHILD_OF" for constraint in typical.constraints):
            return self.objects
        return [obj for obj in self.objects if self._texts[obj] != self._texts[typical]]


class Succession:
    """Reuses the objects of a flock's last bake for its next."""

    def __init__(self, flock: Object, is_locked: bool) -> None:
        self.flock, self.last, self._is_locked = flock, manifest.bake_of(flock), is_locked
        self.released: set[Object] = set()  # those that have become the artist's
        self.renamed: set[Object] = set()  # those that the artist has named
        self.objects = manifest.live_objects_of(self.last) if self.last else {}
        self._edits = Edits(self.objects.values())
        looks = manifest.parts_of(self.last, "look") if self.last else []
        self._trees = {part for part in looks if isinstance(part, NodeTree)}
        stored = manifest.stored(flock)
        ids = [int(key) for key in self.objects if key != INSTANCER]
        self._first_id = stored.first_id if stored.is_property_set("first_id") else min(ids, default=0)

    def hand_over(self, drafted: dict[str, Object], first_id: int, home: Collection) -> dict[str, Object]:
        """The objects that now hold the drafted flight, each in its collections."""
        if not self.objects:
            for obj in drafted.values():
                home.objects.link(obj)
            return drafted
        keys = {key: key if key == INSTANCER else str(int(key) - first_id + self._first_id) for key in drafted}
        before = {key: self.objects.get(old_key) for key, old_key in keys.items()}
        heirs = {
            key: old if old and manifest.is_local(old) else self._copy(old or self._edits.typical, home)
            for key, old in before.items()
        }
        if INSTANCER in self.objects and INSTANCER not in drafted:
            self._to_keyframes(list(heirs.values()), home)
        for key, heir in heirs.items():
            if before[key] == heir and heir.get(manifest.MEMBER, "").zfill(4) not in heir.name:
                self.renamed.add(heir)
            refilling.refill(heir, drafted[key], self._trees, is_new=not before[key], is_locked=self._is_locked)
        retarget_dependants({old: heirs[key] for key, old in before.items() if old and old != heirs[key]})
        return heirs

    def _copy(self, source: Object, home: Collection) -> Object:
        copy = local_copy(source)
        places = {
            collection if manifest.is_local(collection) else home: state
            for collection, state in self._edits.memberships[source]
        }
        for collection, state in places.items():
            collection.objects.link(copy)
            if state != "INCLUDE":
                collection.collection_objects[-1].light_linking.link_state = state  # type: ignore[assignment]
        return copy

    def _to_keyframes(self, boids: list[Object], home: Collection) -> None:
        """A boid's own transform is its flight. So an instancer that was moved stays, emptied, as their parent."""
        instancer, carrier = self.objects[INSTANCER], None
        if is_placed(instancer):
            carrier = instancer if manifest.is_local(instancer) else self._copy(instancer, home)
            carrier.modifiers.clear()
            del carrier[manifest.MEMBER]
            carrier.name = f"{self.flock.name[:40]} Placement"
            carrier.data = bpy.data.meshes.new(carrier.name)
            self.released.add(carrier)
        for boid in boids if carrier else ():
            _reset(boid, DELTAS)
            boid.constraints.clear()
            boid.parent, boid.parent_type, boid.matrix_parent_inverse = carrier, "OBJECT", Matrix()


def _edits_of(boid: Object) -> Any:
    return (
        [getattr(boid, name) for name in ("parent", "parent_bone", *RENDER_SETTINGS)],
        [getattr(boid, name)[:] for name in (*DELTAS, "color")],
        np.array(boid.matrix_parent_inverse).tolist() if boid.parent else None,
        [modifier.name for modifier in boid.modifiers if modifier.name != keyframes.MODIFIER],
        [(constraint.type, getattr(constraint, "target", None)) for constraint in boid.constraints],
        [slot.material for slot in boid.material_slots if slot.link == "OBJECT"],
        [(curve.data_path, curve.array_index) for curve in refilling.artists_curves(boid)],
        refilling.switched_off(boid),
        refilling.hidden_by_keys(boid),
    )


def _is_plain(boid: Object) -> bool:
    is_placed = boid.constraints or any(getattr(boid, name)[:] != rest for name, rest in DELTAS.items())
    is_set = any(getattr(boid, name) != boid.bl_rna.properties[name].default for name in RENDER_SETTINGS)
    return not (is_placed or is_set or boid.parent or refilling.artists_curves(boid) or refilling.hidden_by_keys(boid))


def _reset(obj: Object, values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(obj, name, value)


def is_placed(instancer: Object) -> bool:
    """Whether anything but its parent may move it."""
    animation = instancer.animation_data
    is_animated = animation and (animation.action or animation.drivers or animation.nla_tracks)
    return bool(is_animated or instancer.constraints) or instancer.matrix_basis != Matrix()


def is_moved(key: str, obj: Object) -> bool:
    """Whether it now shows its boids elsewhere than they flew."""
    carried = obj.parent.matrix_world @ obj.matrix_parent_inverse if obj.parent else Matrix()
    offset = obj.matrix_basis if key == INSTANCER else Matrix.Translation(obj.delta_location[:])
    return not np.allclose(np.array(carried @ offset), np.eye(4), atol=1e-4)


def copy_parent(source: Object, target: Object) -> None:
    inverse = source.matrix_parent_inverse.copy()
    target.parent = source.parent
    if source.parent:
        target.parent_type, target.parent_bone = source.parent_type, source.parent_bone
        target.parent_vertices, target.matrix_parent_inverse = source.parent_vertices, inverse


def copy_render_settings(source: Object, target: Object) -> None:
    _reset(target, {name: getattr(source, name) for name in RENDER_SETTINGS})


def retarget_dependants(successors: dict[Object, Object]) -> None:
    """Children of the objects, and constraints aimed at them, go to their successors."""
    for obj in filter(manifest.is_local, bpy.data.objects) if successors else ():
        if obj.parent in successors:
            inverse, obj.parent = obj.matrix_parent_inverse.copy(), successors[obj.parent]
            obj.matrix_parent_inverse = inverse
        for constraint in obj.constraints:
            if getattr(constraint, "target", None) in successors:
                constraint.target = successors[constraint.target]
