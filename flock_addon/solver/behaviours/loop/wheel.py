"""One wide oval, flown once in a lap: all that a flock has time for in a short loop."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from ....spatial.vectors import UP, dot, length, level_left, yawed
from ...clock import STEP
from ...guidance.recorded_trail import RecordedTrail
from ...state import Boids
from ...steering.behaviour import Setup

SHORT_CIRCLES = 2.5  # of the tightest turn: a shorter loop leaves no time for a way out and a way back
FORMATION_CIRCLES = 4.5  # a V keeps its shape in a wheel, which it does not on a long way back
MOST_OVAL, EASY_TURN = 0.25, 0.75  # the share by which the turn tightens twice a lap, and of the tightest turn
RISE = 0.06  # of the radius, by which it climbs and sinks
WIDEST = 0.16  # of the radius, to each side of a V's middle, or the outer birds could not keep up
ASTERN, ABEAM = 1.0, 0.72  # gaps from one to the next: a V that is narrowed is longer
LONGEST_V = 10  # radii, of both arms together; any longer, and it would meet its own tail
WEAVE = 0.08  # gaps
SHIFTS = np.array([(x, y, 0) for x, y in product((0, -0.4, 0.4, -0.9, 0.9), repeat=2)]).T[..., None]  # radii
SCOUTS, LOOKS = 8, 24


def wheel_for(setup: Setup, boids: Boids, lap: RecordedTrail, is_directed: bool) -> RecordedTrail | None:
    """A closed trail that the flock can join from where it is now, if it needs one."""
    flock = setup.flock
    circles = len(lap) * STEP / flock.circle_seconds
    is_free_v = flock.instincts.led_as == "formation" and not is_directed
    if flock.abilities.can_stop or not len(boids) or circles > (FORMATION_CIRCLES if is_free_v else SHORT_CIRCLES):
        return None
    radius, oval = circles * flock.turning_radius, min(max(EASY_TURN * circles - 1, 0), MOST_OVAL)
    turning = 1 if dot(boids.applied_force, level_left(boids.heading)).mean() >= 0 else -1
    scouts = np.linspace(0, len(boids) - 1, SCOUTS).astype(int)
    tries = []
    for sense in (turning, -turning):
        places = _places(setup, boids, scouts, LOOKS, radius, oval, sense)
        for shift in SHIFTS.swapaxes(0, 1) * radius:
            hazards = _hazards(setup, places + shift, boids.emitter[scouts], lap.first)
            tries.append((hazards + 0.1 * length(shift)[0] / radius, hazards, sense, shift))
    _, hazards, sense, shift = min(tries, key=lambda tried: tried[0])
    if hazards > 0.1 and circles > SHORT_CIRCLES:
        return None
    position = lap.position.copy()
    position[..., boids.ids] = _places(setup, boids, slice(None), len(lap), radius, oval, sense) + shift
    return replace(lap, position=position)


def _places(
    setup: Setup, boids: Boids, who: np.ndarray | slice, rows: int, radius: float, oval: float, sense: int
) -> np.ndarray:
    """Row × 3 × boid. A V turns with its heading. In any other flock, all fly turns of one size."""
    flock, middle = setup.flock, boids.position.mean(axis=1, keepdims=True)
    left = level_left(boids.heading.mean(axis=1, keepdims=True))
    ahead, offset, randoms = yawed(left, -math.pi / 2), (boids.position - middle)[:, who], boids.randoms[:, who]
    angle, aside = np.linspace(0, 2 * math.pi, rows, endpoint=False)[:, None, None], np.zeros(1)
    if flock.instincts.led_as == "formation" and len(boids) * flock.gap < LONGEST_V * radius:
        ranks = _ranks_in_v(dot(boids.position - middle, ahead), dot(boids.position - middle, left))
        aside = sense * WIDEST * radius * np.tanh(ranks[who] * (ABEAM * flock.gap / (WIDEST * radius)))
        angle = angle - (np.abs(ranks) - np.abs(ranks).mean())[who] * (ASTERN * flock.gap / radius)
        offset = 0 * offset
    # An ellipse with about the length of the circle, and a course that lies `aside` of it.
    along, across = radius * (1 + oval / 3) - aside, radius * (1 - oval / 3) - aside
    places = middle + offset + ahead * (along * np.sin(angle)) + left * (sense * (aside + across * (1 - np.cos(angle))))
    weave = np.sin(angle * np.ceil(1 + 2 * randoms) + 997 * randoms) * (WEAVE * flock.gap)
    return places + weave + UP * (RISE * radius * (1 - np.cos(angle)) * np.sin(angle))


def _ranks_in_v(ahead: np.ndarray, aside: np.ndarray) -> np.ndarray:
    """0 for the foremost, then 1, 2 and so on down the left arm, and −1, −2 down the right."""
    order, ranks = np.argsort(-ahead, kind="stable"), np.zeros(len(ahead))
    if len(followers := order[1:]):
        is_left = aside[followers] > np.median(aside[followers])
        ranks[followers] = np.where(is_left, is_left.cumsum(), -(~is_left).cumsum())
    return ranks


def _hazards(setup: Setup, places: np.ndarray, emitter: np.ndarray, step: int) -> float:
    points, hazards = np.concatenate(places, axis=1), 0.0
    if (bounds := setup.bounds(step)) and bounds.homes is None:
        hazards += bounds.way_in(points, 0 * points, np.tile(emitter, len(places)))[1].mean() / setup.flock.span
    if setup.colliders:
        hazards += 20 * (~setup.colliders.is_clear(np.roll(points, len(emitter), axis=1), points, step)).mean()
    return float(hazards)
