"""Which of the artist's actions a model plays, and on what."""

import re
from typing import Any

from bpy.types import ID, Action, Object

from .. import versions

FLAP_WORDS = ("flap", "fly", "flight", "swim")
GLIDE_WORDS = ("glid", "soar")
SIT_WORDS = ("sit", "perch", "idle")


def players_of(objects: list[Object]) -> list[ID]:
    """Whatever an action could move: the objects, and their shape keys."""
    return [*objects, *(keys for obj in objects if (keys := getattr(obj.data, "shape_keys", None)))]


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


def named_for(players: list[ID], words: tuple[str, ...]) -> Action | None:
    clips = [clip for player in players for clip in owned(player)]
    for word in words:
        # At the start of a word, also in CamelCase: "Butterfly_Idle" is not about flying.
        pattern = re.compile(f"(?<![A-Za-z])(?i:{word})|(?<=[a-z]){word.title()}")
        if found := [clip for clip in clips if pattern.search(clip.name)]:
            return min(found, key=lambda clip: ("loop" not in clip.name.lower(), len(clip.name)))
    return None


def playing(players: list[ID], roots: list[Object]) -> Action | None:
    """The first clip that changes the model's shape. An action that only carries it about is no wingbeat."""
    clips = (
        clip
        for player in players
        for clip in owned(player)
        if player not in roots
        or any(not is_placement(curve.data_path) for _, curves in versions.curves_by_slot(clip) for curve in curves)
    )
    return next(clips, None)


def is_placement(path: str) -> bool:
    return path.removeprefix("delta_").startswith(("location", "rotation_", "scale", "hide_"))


def _deforms(player: ID, path: str) -> bool:
    if not path.startswith(("pose.bones", "key_blocks", "eval_time")):
        return False
    try:
        player.path_resolve(path)
    except ValueError:
        return False
    return True
