"""Deciding: each rule turns a view into a wanted acceleration, and one place combines them."""

from collections.abc import Callable

import numpy as np

from ...spatial.vectors import TINY, capped, dot, length
from ..view import View
from .customs import darting, rippling, sheeting, slipstreaming, swerving, twisting
from .flocking import alignment, cohesion, dodging, following, separation
from .roaming import levelling, settling, steering, wander
from .surfaces import avoidance, without_pull_into_surfaces
from .volumes import containment

Rule = Callable[[View], np.ndarray | None]

# By falling priority; each rule stands with the name of its weight, if it has one.
PRIORITIES: list[list[tuple[str, Rule]]] = [
    [("obstacle", avoidance)],
    [("separation", dodging), ("volume", containment)],
    [
        ("separation", separation),
        ("alignment", alignment),
        ("cohesion", cohesion),
        ("wander", wander),
        ("leader", following),
        ("alignment", swerving),
        ("alignment", rippling),
        ("cohesion", sheeting),
        ("cohesion", slipstreaming),
        ("goal", twisting),
        ("", darting),
        ("", steering),
        ("", levelling),
    ],
]
VETO_SHARE = 0.3  # of the budget: a wish this strong may not be opposed at all by lower priorities


def decide(view: View, weights: dict[str, float]) -> np.ndarray:
    """Higher priorities spend the acceleration budget first."""
    total = None
    for rules in PRIORITIES:
        wishes = [(rule(view), weight) for name, rule in rules if (weight := weights.get(name, 1.0))]
        weighted = [wish if weight == 1 else wish * weight for wish, weight in wishes if wish is not None]
        if not weighted:
            continue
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
