"""Which of the artist's actions a model plays, and on what."""

import re
from typing import Any

import numpy as np
from bpy.types import ID, Action, FCurve, Object

from .. import versions

FLAP_WORDS = ("flap", "fly", "flight", "swim")
SIT_WORDS = ("sit", "perch", "idle")
WALK_WORDS = ("walk", "run", "trot", "gallop", "crawl")
# What a clip's name may hold, for each `<slot>_clip` of a flock's look but the flap. They are regular expressions.
CLASSIC_SLOTS = {"glide": ("glid", "soar"), "sit": SIT_WORDS}
SLOTS = CLASSIC_SLOTS | {
    "sit": (*SIT_WORDS, "stand"),
    "bank_left": ("bank.?l(?:eft|\\b)", "left.?bank"),
    "bank_right": ("bank.?r(?:ight|\\b)", "right.?bank"),
    "flare": ("flare", "brak"),
    "land": ("land",),
    "take_off": ("take.?off", "launch"),
    "walk": ("walk", "hop", "crawl"),
    "peck": ("peck", "eat", "feed"),
    "hang": ("hang", "roost"),
}
DEFORMING = ("pose.bones", "key_blocks", "eval_time")


def players_of(objects: list[Object]) -> list[ID]:
    """Whatever an action could move: the objects, their shape keys, and keyed data such as a lattice's points."""
    data = [obj.data for obj in objects if obj.data]
    keys = [own.shape_keys for own in data if getattr(own, "shape_keys", None)]
    return [*objects, *keys, *(own for own in data if getattr(own, "animation_data", None))]


def owned(player: ID) -> dict[Action, Any]:
    """Its active action first, then those in its NLA tracks, each with the slot that it plays."""
    animation = player.animation_data
    if not animation:
        return {}
    users = [animation, *(strip for track in animation.nla_tracks for strip in track.strips)]
    return {user.action: versions.slot_of(user) for user in users if user.action}


def fitting_slots(player: ID, clip: Action) -> list[Any]:
    """Any object could play another's location, so only bones and shape keys show that a stranger's clip fits."""
    if clip in (own := owned(player)) and any(slot == own[clip] for slot, _ in versions.curves_by_slot(clip)):
        return [own[clip]]
    return [
        slot for slot, curves in versions.curves_by_slot(clip) if any(_deforms(player, c.data_path) for c in curves)
    ]


def fits(players: list[ID], clip: Action) -> bool:
    return any(fitting_slots(player, clip) for player in players)


def curves_for(player: ID, clip: Action) -> list[FCurve]:
    slots = fitting_slots(player, clip)[:1]
    return [curve for slot, curves in versions.curves_by_slot(clip) if slot in slots for curve in curves]


def named_for(players: list[ID], words: tuple[str, ...], unless: tuple[str, ...] = ()) -> Action | None:
    clips = [clip for player in players for clip in owned(player) if not is_named(clip, unless)]
    for word in words:
        if found := [clip for clip in clips if is_named(clip, (word,))]:
            return min(found, key=lambda clip: ("loop" not in clip.name.lower(), len(clip.name)))
    return None


def for_slot(players: list[ID], slot: str, words: tuple[str, ...]) -> Action | None:
    """A clip such as "Hang_Idle" is not for standing, if another is."""
    elsewhere = tuple(word for other, own in SLOTS.items() if other not in (slot, *CLASSIC_SLOTS) for word in own)
    return named_for(players, words, elsewhere) or named_for(players, words)


def is_named(clip: Action, words: tuple[str, ...]) -> bool:
    """At the start of a word, also in CamelCase: "Butterfly_Idle" is not about flying."""
    return any(re.search(f"(?<![A-Za-z])(?i:{word})|(?<=[a-z])(?=[A-Z])(?i:{word})", clip.name) for word in words)


def candidates(players: list[ID], carrier: Object | None) -> list[Action]:
    """For the wingbeat, the likeliest first. An action that only carries the model about is none."""
    found = [clip for player in players for clip in owned(player) if player != carrier or not _only_carries(clip)]
    named = named_for(players, FLAP_WORDS)
    found.sort(key=lambda clip: (clip != named, not is_named(clip, FLAP_WORDS), is_named(clip, SIT_WORDS)))
    return list(dict.fromkeys(found))


def cast(players: list[ID], clip: Action, words: tuple[str, ...], others: list[Action]) -> dict[ID, Action | None]:
    """What each player plays along with the clip. A part keeps its own action, unless that is for another occasion."""
    fitted = [player for player in players if fitting_slots(player, clip)]
    alternatives = {*others, *(action for player in fitted for action in owned(player))}
    other_words = tuple(word for own in (FLAP_WORDS, *SLOTS.values()) for word in own if word not in words)

    def action_of(player: ID) -> Action | None:
        own = (named_for([player], words), *list(owned(player))[:1])
        usable = (action for action in own if action and action not in alternatives)
        return next((action for action in usable if is_named(action, words) or not is_named(action, other_words)), None)

    return {player: clip if player in fitted else action_of(player) for player in players}


def only_places(clip: Action) -> bool:
    return all(is_placement(curve.data_path) for _, curves in versions.curves_by_slot(clip) for curve in curves)


def is_placement(path: str) -> bool:
    return path.removeprefix("delta_").startswith(("location", "rotation_", "scale", "hide_"))


def _only_carries(clip: Action) -> bool:
    """Unequal scales squash the model, which is how the simplest butterflies flap."""
    curves = [c for _, own in versions.curves_by_slot(clip) for c in own if c.data_path.endswith("scale")]
    frames = np.linspace(clip.frame_range[0], clip.frame_range[1], 8)
    scales = np.abs([[curve.evaluate(frame) for frame in frames] for curve in curves])
    changes = [np.ptp(own) / max(own.max(), 1e-9) for own in scales] + [0] * (len(curves) < 3)
    return only_places(clip) and np.ptp(changes) < 0.01


def _deforms(player: ID, path: str) -> bool:
    if not path.startswith(DEFORMING):
        return False
    try:
        player.path_resolve(path)
    except ValueError:
        return False
    return True
