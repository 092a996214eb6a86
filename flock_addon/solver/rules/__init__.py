"""Deciding: each rule turns a view into a wanted acceleration, and one place combines them."""

import numpy as np

from ...spatial.vectors import TINY, capped, dot, length
from ..view import View, WeightedRule
from .flocking import alignment, cohesion, dodging, following, giving_way, separation
from .roaming import levelling, wander
from .seeking import seeking, settling
from .surfaces import avoidance, without_pull_into_surfaces
from .volumes import containment

VETO_SHARE = 0.3  # of the budget: a wish this strong may not be opposed at all by lower priorities
HUSHING = 0.92  # the share of its own wishes that a boid gives up on an exact track


def by_priority(species_rules: list[WeightedRule]) -> list[list[WeightedRule]]:
    """The most pressing first. Seeking comes last of all, after the boid's own wishes."""
    return [
        [("obstacle", avoidance)],
        [("separation", dodging), (None, giving_way), ("volume", containment)],
        [
            ("separation", separation),
            ("alignment", alignment),
            ("cohesion", cohesion),
            ("wander", wander),
            ("leader", following),
            *species_rules,
            (None, levelling),
            (None, seeking),
        ],
    ]


def decide(view: View, priorities: list[list[WeightedRule]], weights: dict[str, float]) -> np.ndarray:
    """Higher priorities spend the acceleration budget first."""
    total = None
    for rules in priorities:
        wishes = [(rule(view), weight) for name, rule in rules if (weight := weights[name] if name else 1)]
        weighted = [wish if weight == 1 else wish * weight for wish, weight in wishes if wish is not None]
        if not weighted:
            continue
        if rules is priorities[-1] and len(weighted) > 1:
            weighted = _hushed(view, weighted)
        wish = sum(weighted[1:], weighted[0])
        if total is None:
            total = capped(wish, view.most_pull)
            continue
        spent = length(total)
        wish = capped(wish, view.most_pull)
        wish = without_pull_into_surfaces(view, wish)
        opposed = np.minimum(dot(wish, total), 0) / (np.maximum(spent, VETO_SHARE * view.most_pull) * spent + TINY)
        total = total + capped(wish - total * opposed, np.maximum(view.most_pull - spent, 0))
    return settling(view, np.zeros_like(view.heading) if total is None else total)


def _hushed(view: View, wishes: list[np.ndarray]) -> list[np.ndarray]:
    """A boid gives up its own wishes on an exact track. In a cramped place it only keeps from drifting sideways."""
    *own, seeking = wishes
    if view.target and view.target.precision.any():
        own = [sum(own[1:], own[0]) * (1 - HUSHING * view.target.precision)]
    if view.avoidance and view.avoidance.caution.any():
        wish = sum(own[1:], own[0])
        own = [wish - view.left * (dot(wish, view.left) * view.avoidance.caution)]
    return [*own, seeking]
