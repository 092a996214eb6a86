"""Each rule turns a view into a steering force, in m/s². This module lists the rules and combines their forces."""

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
from .turning_back import from_bounds, from_walls, has_room_to_spare

VETO_SHARE = 0.3  # of the maximum force: lower priorities cannot oppose a force this strong
ON_TRACK_DAMPING = 0.92  # the share of the ordinary forces that is dropped on an exact track


@dataclass(slots=True)
class SlowForces(Attributes):
    """The slow rules' forces, as last computed."""

    forces: np.ndarray = attribute(np.float32, 2, 3)  # the pressing ones, and the ordinary ones


SLOW_FORCES = Slot("slow_forces", SlowForces)


class Rules(NamedTuple):
    """In three priorities, the most urgent first. A slow rule's force hardly changes in LOOK_STEPS steps."""

    urgent: list[WeightedRule]
    pressing: list[WeightedRule]
    slow_pressing: list[WeightedRule]
    ordinary: list[WeightedRule]
    slow_ordinary: list[WeightedRule]


def by_priority(species_rules: list[WeightedRule], slow_species_rules: list[WeightedRule]) -> Rules:
    return Rules(
        urgent=[("obstacle", avoidance)],
        pressing=[("separation", dodging), (None, giving_way)],
        slow_pressing=[("volume", from_bounds), ("obstacle", from_walls)],
        ordinary=[
            ("separation", separation),
            ("alignment", alignment),
            ("wander", wander),
            ("leader", following),
            *species_rules,
        ],
        slow_ordinary=[("cohesion", cohesion), (None, levelling), *slow_species_rules],
    )


def _forces(view: View, rules: list[WeightedRule], weights: dict[str, float]) -> list[np.ndarray]:
    forces = [(rule(view), weight) for name, rule in rules if (weight := weights[name] if name else 1)]
    return [force if weight == 1 else force * weight for force, weight in forces if force is not None]


def slow_forces(view: View, rules: Rules, weights: dict[str, float]) -> np.ndarray:
    """Computed every LOOK_STEPS steps. In a tight volume, or for a boid that a behaviour steers, on every step."""
    last, may_wait = view.boids[SLOW_FORCES].forces, view.step % LOOK_STEPS and has_room_to_spare(view)
    if may_wait and not (view.target and np.count_nonzero(view.target.led)):
        return last
    totals = np.zeros(last.shape, np.float32)
    for total, slow in zip(totals, (rules.slow_pressing, rules.slow_ordinary), strict=True):
        for force in _forces(view, slow, weights):
            total += force
    return last + (totals - last) * view.target.led if may_wait and view.target else totals


def steering_force_of(view: View, rules: Rules, weights: dict[str, float], slow: np.ndarray) -> np.ndarray:
    """Prioritised acceleration allocation: higher priorities use the maximum force first. Seeking is in the lowest."""
    ordinary = _damped(view, sum(_forces(view, rules.ordinary, weights), slow[1]))
    if (sought := seeking(view)) is not None:
        ordinary = ordinary + sought
    pressing = sum(_forces(view, rules.pressing, weights), slow[0])
    forces = [*_forces(view, rules.urgent, weights), pressing, ordinary]
    total = capped(forces[0], view.max_force)
    for force in forces[1:]:
        spent = length(total)
        force = without_pull_into_surfaces(view, capped(force, view.max_force))
        opposed = np.minimum(dot(force, total), 0) / (np.maximum(spent, VETO_SHARE * view.max_force) * spent + TINY)
        total = total + capped(force - total * opposed, np.maximum(view.max_force - spent, 0))
    return settling(view, total)


def _damped(view: View, force: np.ndarray) -> np.ndarray:
    """Ordinary forces are mostly dropped on an exact track. In a cramped place, only their sideways part is."""
    if view.target and view.target.precision.any():
        force = force * (1 - ON_TRACK_DAMPING * view.target.precision)
    if view.avoidance and view.avoidance.caution.any():
        force = force - view.left * (dot(force, view.left) * view.avoidance.caution)
    return force
