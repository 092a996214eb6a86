"""Every behaviour, the highest priority first. docs/direction.md shows this list, and a test compares the two."""

from typing import Any

from ..behaviours.exit.exiting import Exiting
from ..behaviours.formation.forming import Forming
from ..behaviours.goal.goals import Goals
from ..behaviours.loop.loop_closure import LoopClosure
from ..behaviours.path.networks import NetworkPatrol
from ..behaviours.path.paths import PathFollowing
from ..behaviours.path.patterns import PatternFlying
from ..behaviours.perch.overhead import StayingUp
from ..behaviours.perch.perching import Perching
from ..behaviours.predation.encounters import Chasing, Following
from ..behaviours.predation.fleeing import Fleeing
from ..behaviours.predation.hunting import Parting, Stooping
from ..behaviours.predation.striking import BeingStruck, Striking
from ..behaviours.roost.roosting import Roosting
from ..behaviours.vortex.whirling import Whirling
from .behaviour import Behaviour

# Each with what the manual calls it.
PRIORITIES: dict[type[Behaviour], str] = {
    LoopClosure: "Closing a loop",
    Exiting: "An Exit Frame",
    Parting: "A hunter that comes near",
    Fleeing: "Threats",
    Striking: "A strike, for the hunter",
    Chasing: "Prey",
    Forming: "Formations",
    Perching: "Perches",
    BeingStruck: "A strike, for the hunted flock",
    Roosting: "Roosts",
    Whirling: "Vortices",
    Following: "Leaders",
    PathFollowing: "Paths",
    NetworkPatrol: "Waypoints",
    PatternFlying: "Patterns",
    Stooping: "A hunter's own dives",
    Goals: "Goals",
    StayingUp: "Circling over a perch that has a Share",
}


def rank_of(section: str, item: Any, place: int, flock: Any) -> tuple[int, float] | None:
    """Sorts the highest first. None for what no behaviour stands for, such as wind."""
    for rank, kind in enumerate(PRIORITIES):
        if kind.section == section and (precedence := kind.precedence(item, place, flock)) is not None:
            return rank, -precedence
    return None
