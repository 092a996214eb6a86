"""Deciding: each rule turns a view into a wanted acceleration, and one place combines them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....spatial.vectors import TINY, capped, dot, length
from ...perception.neighbours import LOOK_STEPS
from ...state import Attributes, Slot, attribute
from ..view import View, WeightedRule
from .flocking import alignment, cohesion, dodging, following, giving_way, separation
from .roaming import levelling, wander
from .seeking import seeking, settling
from .surfaces import avoidance, without_pull_into_surfaces
from .volumes import containment, has_room_to_spare

VETO_SHARE = 0.3  # of the budget: a wish this strong may not be opposed at all by lower priorities
HUSHING = 0.92  # the share of its own wishes that a boid gives up on an exact track


@dataclass(slots=True)
class SlowWishes(Attributes):
    """What the slow rules asked for when they were last heard."""

    wishes: np.ndarray = attribute(np.float32, 2, 3)  # the pressing ones, and its own


SLOW_WISHES = Slot("slow wishes", SlowWishes)


class Rules(NamedTuple):
    """In three priorities, the most urgent first. The wish of a slow rule hardly changes between two looks."""

    urgent: list[WeightedRule]
    pressing: list[WeightedRule]
    slow_pressing: list[WeightedRule]
    own: list[WeightedRule]
    slow_own: list[WeightedRule]


def by_priority(species_rules: list[WeightedRule], slow_species_rules: list[WeightedRule]) -> Rules:
    return Rules(
        urgent=[("obstacle", avoidance)],
        pressing=[("separation", dodging), (None, giving_way)],
        slow_pressing=[("volume", containment)],
        own=[
            ("separation", separation),
            ("alignment", alignment),
            ("wander", wander),
            ("leader", following),
            *species_rules,
        ],
        slow_own=[("cohesion", cohesion), (None, levelling), *slow_species_rules],
    )


def _wishes(view: View, rules: list[WeightedRule], weights: dict[str, float]) -> list[np.ndarray]:
    wishes = [(rule(view), weight) for name, rule in rules if (weight := weights[name] if name else 1)]
    return [wish if weight == 1 else wish * weight for wish, weight in wishes if wish is not None]


def slow_wishes(view: View, rules: Rules, weights: dict[str, float]) -> np.ndarray:
    """They wait for the next look, unless room is tight. Orders may pull against them, so the led do not wait."""
    last, may_wait = view.boids[SLOW_WISHES].wishes, view.step % LOOK_STEPS and has_room_to_spare(view)
    if may_wait and not (view.target and np.count_nonzero(view.target.led)):
        return last
    totals = np.zeros(last.shape, np.float32)
    for total, slow in zip(totals, (rules.slow_pressing, rules.slow_own), strict=True):
        for wish in _wishes(view, slow, weights):
            total += wish
    return last + (totals - last) * view.target.led if may_wait and view.target else totals


def decide(view: View, rules: Rules, weights: dict[str, float], slow: np.ndarray) -> np.ndarray:
    """Higher priorities spend the acceleration budget first. Seeking shares the last with the boid's own wishes."""
    own = _hushed(view, sum(_wishes(view, rules.own, weights), slow[1]))
    if (sought := seeking(view)) is not None:
        own = own + sought
    pressing = sum(_wishes(view, rules.pressing, weights), slow[0])
    wishes = [*_wishes(view, rules.urgent, weights), pressing, own]
    total = capped(wishes[0], view.most_pull)
    for wish in wishes[1:]:
        spent = length(total)
        wish = without_pull_into_surfaces(view, capped(wish, view.most_pull))
        opposed = np.minimum(dot(wish, total), 0) / (np.maximum(spent, VETO_SHARE * view.most_pull) * spent + TINY)
        total = total + capped(wish - total * opposed, np.maximum(view.most_pull - spent, 0))
    return settling(view, total)


def _hushed(view: View, wish: np.ndarray) -> np.ndarray:
    """A boid gives up its own wishes on an exact track. In a cramped place it only keeps from drifting sideways."""
    if view.target and view.target.precision.any():
        wish = wish * (1 - HUSHING * view.target.precision)
    if view.avoidance and view.avoidance.caution.any():
        wish = wish - view.left * (dot(wish, view.left) * view.avoidance.caution)
    return wish
