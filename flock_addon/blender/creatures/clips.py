"""Which of the artist's actions belong to a model, and which of them play together."""

from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, Object

from .. import versions
from . import clip_names
from .clip_names import Words, says

DEFORMING = ("pose.bones", "key_blocks", "eval_time")
Cast = dict[ID, tuple[Action, Any]]  # the action and the slot of each player that has a part in a clip


def players_of(objects: list[Object]) -> list[ID]:
    """Whatever an action could move: the objects, their shape keys, and keyed data such as a lattice's points."""
    data = [obj.data for obj in objects if obj.data]
    keys = [block.shape_keys for block in data if getattr(block, "shape_keys", None)]
    return [*objects, *keys, *(block for block in data if getattr(block, "animation_data", None))]


def assigned(player: ID) -> dict[Action, Any]:
    """Its active action first, then those in its NLA tracks, each with the slot that it plays."""
    animation = player.animation_data
    if not animation:
        return {}
    users: list[Any] = [animation, *(strip for track in animation.nla_tracks for strip in track.strips)]
    return {user.action: versions.slot_of(user) for user in users if user.action}


def curves_in(clip: Action, slot: Any) -> list[FCurve]:
    return [curve for other, curves in versions.curves_by_slot(clip) if other == slot for curve in curves]


def only_places(clip: Action) -> bool:
    return all(is_placement(curve.data_path) for _, curves in versions.curves_by_slot(clip) for curve in curves)


def is_placement(path: str) -> bool:
    return path.removeprefix("delta_").startswith(("location", "rotation_", "scale", "hide_"))


class Repertoire:
    """The clips of some players: those that they were assigned, and those that an importer left beside them."""

    def __init__(self, players: list[ID]) -> None:
        self.actions = {player: assigned(player) for player in players}
        for player, actions in self.actions.items():
            actions |= {clip: slot for clip, slot in self._unassigned_for(player).items() if clip not in actions}
        self.titles = {
            clip: _title(clip, player, players) for player, actions in self.actions.items() for clip in actions
        }

    def title(self, clip: Action) -> str:
        return self.titles.get(clip, clip.name)

    def fits(self, clip: Action) -> bool:
        return any(self._slots(player, clip) for player in self.actions)

    def named(self, words: Words) -> Action | None:
        found = [clip for clip, title in self.titles.items() if says(title, words)]
        return min(found, key=lambda clip: clip_names.fitness(self.titles[clip], words), default=None)

    def moving(self, carrier: Object | None) -> list[Action]:
        """One clip of each take. Actions that only place the whole model are left out."""
        found: list[Action] = []
        played: set[Action] = set()
        for player, actions in self.actions.items():
            for clip in actions:
                if clip not in played and (player != carrier or not _only_carries(clip)):
                    found.append(clip)
                    played |= {action for action, _ in self.cast(clip).values()}
        return found

    def cast(self, clip: Action) -> Cast:
        """What each player plays along with the clip."""
        leaders = [player for player, actions in self.actions.items() if clip in actions]
        leaders = leaders or [player for player in self.actions if self._slots(player, clip)]
        parts = {player: self._part(player, clip, leaders) for player in self.actions}
        return {player: (part, [*self._slots(player, part), None][0]) for player, part in parts.items() if part}

    def frames(self, clip: Action) -> tuple[float, float]:
        """Of its whole take, in which one part may stop before another."""
        ranges = [part.frame_range for part, _ in self.cast(clip).values() if self.title(part) == self.title(clip)]
        return min(span[0] for span in ranges), max(span[1] for span in ranges)

    def _part(self, player: ID, clip: Action, leaders: list[ID]) -> Action | None:
        """The player's action of the same take. Failing that another of its actions, unless named for another use."""
        if player in leaders:
            return clip
        title = self.title(clip)
        words = [word for word in clip_names.KNOWN if says(title, (word,))]
        rivals = {other for leader in leaders for other in self.actions[leader] if other != clip}
        rival_titles = {self.title(other) for other in rivals} - {title}
        actions = [a for a in self.actions[player] if a not in rivals and self.title(a) not in rival_titles]
        usable = [action for action in actions if self.title(action) == title]
        if not usable and self._slots(player, clip):
            return clip
        usable = usable or [
            a for a in actions if says(self.title(a), words) or not says(self.title(a), clip_names.KNOWN)
        ]
        places = [list(self.actions[leader]).index(clip) for leader in leaders if clip in self.actions[leader]]

        def likeness(action: Action) -> tuple[bool, bool, bool]:
            place = list(self.actions[player]).index(action)
            return says(self.title(action), words), action.frame_range == clip.frame_range, place in places

        return max(usable, key=likeness, default=None)

    def _slots(self, player: ID, clip: Action) -> list[Any]:
        """Those that fit the player. Keys of location fit any object, so only bones, shape keys and names count."""
        slots, actions = versions.curves_by_slot(clip), self.actions[player]
        if clip in actions and any(slot == actions[clip] for slot, _ in slots):
            return [actions[clip]]
        named = [slot for slot, _ in slots if _is_slot_of(slot, player)]
        return named or [slot for slot, curves in slots if any(_deforms(player, c.data_path) for c in curves)]

    def _unassigned_for(self, player: ID) -> dict[Action, Any]:
        """An FBX importer assigns only the first take. It names the others, or their slots, for what they move."""
        names = {player.name, *(clip.name.partition("|")[0] for clip in assigned(player))}
        is_rig, found = bool(getattr(player, "pose", None)) or isinstance(player, bpy.types.Key), {}
        for clip in self._unassigned:
            owner, is_prefixed, _ = clip.name.partition("|")
            for slot, curves in versions.curves_by_slot(clip):
                paths = [curve.data_path for curve in curves if curve.data_path.startswith(DEFORMING)]
                if is_rig != bool(paths) or not curves or not all(_deforms(player, path) for path in paths):
                    continue
                is_anothers = slot and slot.name_display != player.name and slot.name_display in bpy.data.objects
                is_meant = owner in names if is_prefixed else is_rig
                if _is_slot_of(slot, player) or (is_meant and not is_anothers and (is_rig or owner == player.name)):
                    found[clip] = slot
        return found

    @cached_property
    def _unassigned(self) -> list[Action]:
        """Those that only a fake user keeps in the file."""
        return [clip for clip in bpy.data.actions if clip.use_fake_user and clip not in self._assigned_anywhere]

    @cached_property
    def _assigned_anywhere(self) -> set[Action]:
        return {clip for player in (*bpy.data.objects, *bpy.data.shape_keys) for clip in assigned(player)}


def _title(clip: Action, player: ID, players: list[ID]) -> str:
    """The clip's name, or its NLA track's if only that says what it is for."""
    title = clip.name
    for owner in players:
        if owner == player or (isinstance(owner, Object) and player in players_of([owner])):
            title = clip_names.title_of(title, owner.name)
    tracks = player.animation_data.nla_tracks[:] if player.animation_data else []
    named = [track.name for track in tracks if len(track.strips) == 1 and track.strips[0].action == clip]
    return next((name for name in (title, *named) if says(name, clip_names.KNOWN)), title)


def _is_slot_of(slot: Any, player: ID) -> bool:
    return bool(slot) and slot.target_id_type == player.id_type and slot.name_display == player.name


def _only_carries(clip: Action) -> bool:
    """Unequal scales squash the model, which is how the simplest butterflies flap."""
    slots = versions.curves_by_slot(clip)
    curves = [curve for _, curves in slots for curve in curves if curve.data_path.endswith("scale")]
    frames = np.linspace(clip.frame_range[0], clip.frame_range[1], 8)
    scales = np.abs([[curve.evaluate(frame) for frame in frames] for curve in curves])
    changes = [np.ptp(scale) / max(scale.max(), 1e-9) for scale in scales] + [0] * (len(curves) < 3)
    return len(slots) == 1 and only_places(clip) and np.ptp(changes) < 0.01


def _deforms(player: ID, path: str) -> bool:
    if not path.startswith(DEFORMING):
        return False
    try:
        player.path_resolve(path)
    except ValueError:
        return False
    return True
