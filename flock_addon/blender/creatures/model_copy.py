"""A throwaway copy of the artist's model and of all that moves it, to be posed and measured."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, Collection, Object, Scene

from ...errors import FlockError
from .. import versions
from ..as_rendered import unrendered_in
from ..meshes import mesh_vertices
from ..pending import PendingData
from ..scratch_scene import at_frame, new_scratch_scene
from ..sources import armatures_of, links_of, reachable, with_sources
from . import clip_names, clips
from .joining import Part
from .rest_pose import rest_pose


def with_rigs(objects: list[Object]) -> list[Object]:
    """The objects, and the parents and armatures that move them."""
    return reachable(objects, lambda obj: [obj.parent, *armatures_of(obj)])


def _carrier_of(drawn: list[Object]) -> Object | None:
    """The object whose placement takes the whole model along, if there is one."""
    shared = set.intersection(*({mover for mover in with_rigs([obj]) if not mover.parent} for obj in drawn))
    return max(shared, key=lambda obj: (obj.type == "ARMATURE", obj.name), default=None)


class ModelCopy:
    def __init__(self, scene: Scene, drawn: list[Object], name: str, pending: PendingData) -> None:
        self.name, self.originals, self.carrier = name, with_sources(drawn), _carrier_of(drawn)
        self.copies = {obj: pending.copy(obj) for obj in self.originals}
        self.drawn = {self.copies[obj] for obj in drawn}
        self.players: dict[ID, Any] = {}  # each with its copy
        copy_of = cache(pending.copy)  # objects may share their data
        for obj, copy in self.copies.items():
            copy.hide_viewport = False
            if len(players := clips.players_of([obj])) > 1:
                copy.data = copy_of(obj.data)
            self.players |= zip(players, clips.players_of([copy]), strict=True)
        for copy in self.players.values():
            if copy.animation_data and copy.animation_data.use_tweak_mode:  # in which its action cannot be changed
                copy.animation_data.use_tweak_mode = False
        self.scratch_scene = new_scratch_scene(scene, self.copies.values(), pending)
        for copy in self.copies.values():
            self._relink(copy, pending)
        self.repertoire = clips.Repertoire(list(self.players))
        titles = list(map(self.repertoire.title, self.repertoire.actions.get(self.carrier, ()) if self.carrier else ()))
        # Unless one has a known name, such as Fly, the carrier's clips only place the model in the scene.
        placed = None if any(clip_names.says(title, clip_names.KNOWN) for title in titles) else self.carrier
        self._rest = {
            player: rest_pose(player, copy, self.repertoire.actions[player], player == placed)
            for player, copy in self.players.items()
        }
        self._first_placement: np.ndarray | None = None

    def play_as_shown(self, frame: float) -> None:
        """With the actions that it has in the scene. Call it before any clip is played."""
        self._stop_carrying()
        self._hold(frame)

    def play(self, clip: Action | None) -> None:
        """From the rest pose, with every part in the clip's take. With none, it goes on as it is shown."""
        if not clip:
            return
        cast = self.repertoire.cast(clip)
        for player, copy in self.players.items():
            if player in cast or player.animation_data:
                animation = copy.animation_data_create()
                animation.action, animation.use_nla = None, False
                animation.action_influence, animation.action_blend_type = 1, "REPLACE"
            if player in cast:
                versions.play(copy, *cast[player])
            for restore in self._rest[player]:
                restore()
            copy.update_tag()
        if self.carrier and cast.get(self.carrier, [None])[0] != clip:
            self._stop_carrying()
        self._hold(clip.frame_range[0])

    def shapes(self, frames: Any, most_vertices: int | None = None) -> np.ndarray:
        """The vertices on each frame, in world space, as if the model stayed where it stands."""
        shapes, counts = [], set()
        for frame in np.asarray(frames, float).tolist():
            parts = [mesh_vertices(mesh) @ matrix[:3, :3].T + matrix[:3, 3] for _, mesh, matrix in self.parts(frame)]
            shape, back = np.concatenate([np.empty((0, 3)), *parts]), self._travel_undone()
            counts.add(len(shape))
            shape = shape[:: len(shape) // most_vertices + 1] if most_vertices else shape
            shapes.append(shape @ back[:3, :3].T + back[:3, 3])
        if len(counts) > 1:
            raise FlockError(f"The model {self.name!r} changes its number of vertices as it moves; apply that modifier")
        return np.array(shapes)

    def parts(self, frame: float) -> Iterator[Part]:
        for instance in at_frame(self.scratch_scene, frame).object_instances:
            obj, is_drawn = instance.object, (instance.parent or instance.object).original in self.drawn
            if obj.type == "MESH" and is_drawn and instance.show_self and len(obj.data.polygons):
                yield obj, obj.data, np.array(instance.matrix_world, float)

    def landmarks(self, frame: float) -> tuple[list[tuple[str, np.ndarray]], list[np.ndarray]]:
        """The places of its parts and bones by name, and the axes of its carrier and then of its largest part."""
        parts = [(obj.name, mesh_vertices(mesh), matrix) for obj, mesh, matrix in self.parts(frame)]
        places = [(name, matrix[:3, :3] @ points.mean(axis=0) + matrix[:3, 3]) for name, points, matrix in parts]
        matrices = [max(parts, key=lambda part: len(part[1]))[2]]
        for original, copy in self.copies.items():
            obj = copy.evaluated_get(self.scratch_scene.view_layers[0].depsgraph)
            if obj.pose:
                places += [(bone.name, np.array(obj.matrix_world @ bone.head)) for bone in obj.pose.bones]
            matrices += [np.array(obj.matrix_world, float)] * (original == self.carrier)
        rotations = (np.linalg.svd(np.nan_to_num(matrix[:3, :3])) for matrix in reversed(matrices))
        return places, [(left @ right).T for left, _, right in rotations]

    def _stop_carrying(self) -> None:
        """Keys that only place the model could also hide it, or scale it to nothing."""
        copy = self.carrier and self.copies.get(self.carrier)
        if copy and copy.animation_data and all(map(clips.only_places, clips.assigned(copy))):
            copy.animation_data.action, copy.animation_data.use_nla = None, False

    def _hold(self, frame: float) -> None:
        at_frame(self.scratch_scene, frame)
        self._first_placement = self._placement()

    def _travel_undone(self) -> np.ndarray:
        now = self._placement()
        return np.eye(4) if now is None or self._first_placement is None else self._first_placement @ np.linalg.inv(now)

    def _placement(self) -> np.ndarray | None:
        """The carrier's matrix without its squash and stretch, which may be the wingbeat."""
        if not self.carrier:
            return None
        matrix = self.copies[self.carrier].evaluated_get(self.scratch_scene.view_layers[0].depsgraph).matrix_world
        location, rotation, scale = matrix.decompose()
        placement = np.eye(4)
        placement[:3, :3] = np.array(rotation.to_matrix(), float) * (np.median(np.abs(scale[:])) or 1)
        placement[:3, 3] = location[:]
        return placement

    def _relink(self, copy: Object, pending: PendingData) -> None:
        """Points the copy at the other copies."""
        if copy.parent:
            inverse = copy.matrix_parent_inverse.copy()
            kind, bone = copy.parent_type, copy.parent_bone
            copy.parent = self.copies[copy.parent]
            copy.parent_type, copy.parent_bone, copy.matrix_parent_inverse = kind, bone, inverse
        if copy.instance_type == "COLLECTION" and copy.instance_collection:
            copy.instance_collection = self._collection_like(copy.instance_collection, pending)
        for owner, name in links_of(copy):
            target = getattr(owner, name)
            if isinstance(target, Scene) and owner.data_path.startswith("frame_current"):
                owner.id = self.scratch_scene
            elif twin := self.players.get(target):
                setattr(owner, name, twin)

    def _collection_like(self, collection: Collection, pending: PendingData) -> Collection:
        copy, hidden = pending.add(bpy.data.collections.new(collection.name)), unrendered_in(collection)
        copy.instance_offset = collection.instance_offset
        shapes = {bone.custom_shape for obj in collection.all_objects if obj.pose for bone in obj.pose.bones}
        for obj in collection.all_objects:
            if obj not in hidden and obj not in shapes:
                copy.objects.link(self.copies[obj])
        return copy
