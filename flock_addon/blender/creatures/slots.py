"""Which clips a flock plays, by how it moves."""

from bpy.types import Object

from ...shot.bodies import BODIES
from . import clip_names
from .clip_names import FLY, RUN, SWIM, WALK, Words, says


def walks(flock: Object) -> bool:
    return BODIES[flock.flock.settings.body].on_ground


def slots_of(flock: Object) -> dict[str, Words]:
    """Those of its look that it plays, but for the flap."""
    return clip_names.WALKER_SLOTS if walks(flock) else clip_names.SLOTS


def main_clip_words(flock: Object) -> list[Words]:
    """What its main clip should be named for, the best first."""
    if walks(flock):
        return [WALK, RUN, SWIM, FLY]
    return [SWIM, FLY, RUN, WALK] if _swims(flock) else [FLY, SWIM, RUN, WALK]


def is_gait(title: str) -> bool:
    return says(title, WALK + RUN) and not says(title, FLY + SWIM)


def movement_of(flock: Object, title: str) -> str:
    """Flyer, swimmer or walker: what kind of animal its model is, which plays a clip of that title."""
    if walks(flock):
        return "walker"
    return "swimmer" if _swims(flock) or says(title, SWIM) else "walker" if is_gait(title) else "flyer"


def _swims(flock: Object) -> bool:
    return flock.flock.settings.species == "fish" or flock.flock.settings.body == "swimmer"
