"""How a boid that starts a turn picks the new course: the best of a few, for where its flock belongs."""

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import angle_between, length
from ..collision.walls import WALLS
from ..perception.neighbours import PERCEPTION
from ..state import Boids
from ..steering.contract import responds
from .trait import Surroundings

FORESIGHT = 4.0  # seconds ahead that a boid looks for the edge of its space
PLANNED = 3.0  # seconds of a new course that it checks
COURSES = 12  # that it weighs: six ways, each climbing and diving
SAME_WAY_COST = 0.5  # the cost of turning the same way twice, in seconds of flight out of bounds
TIE_BREAK = 0.01  # added to each further course's cost, so that a tiny weight does not decide a tie
STRAYING = 0.6  # of a led flock's tolerance, past which it looks for a turn back


def course(yaw: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    level = np.cos(pitch)
    return np.array([np.cos(yaw) * level, np.sin(yaw) * level, np.sin(pitch)])


def must_turn(boids: Boids, who: np.ndarray, surroundings: Surroundings) -> np.ndarray:
    """Whether each is about to leave its space or its way."""
    bounds, target, must = surroundings.bounds, surroundings.target, np.zeros(len(who), bool)
    if bounds:
        front = boids.heading[:, who] * (0.7 * boids[PERCEPTION].far_distance[who])  # a large flock must turn sooner
        stride = boids.velocity[:, who] * FORESIGHT + front
        beyond = bounds.way_in(boids.position[:, who], stride, boids.emitter[who])[1]
        must |= (beyond > 0) & responds(boids, bounds.hold(target, who), who)
    if target:
        astray = angle_between(boids.heading[:, who], target.aim[:, who]) > STRAYING * target.tolerance[who]
        must |= astray & responds(boids, target.led[who], who)
    return must


def best_course(
    flock: Flock, boids: Boids, who: np.ndarray, surroundings: Surroundings, widest: np.ndarray, draw: np.ndarray,
    last_wheel: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Its yaw, its pitch, and the rate at which it goes on turning. `widest` has the most of each, in radians.

    Boids with the same `draw` weigh the same courses, so two that start a turn at once agree.
    """
    each = np.tile(who, COURSES)
    turn, climb, wheel = np.tile(surroundings.rng.signed(draw, "course", 3 * COURSES // 2).reshape(3, -1), 2)
    climb[len(climb) // 2 :] *= -1  # else the only way out of a corner might be up into the ceiling
    yaw = np.arctan2(*boids.heading[1::-1, each]) + widest[0] * (0.65 * turn + np.copysign(0.35, turn))
    pitch, wheel = widest[1] * np.sin(climb * np.pi / 2), np.copysign(widest[2] * (1 + 0.3 * wheel), turn)
    reach = flock.speed * PLANNED + boids[PERCEPTION].far_distance[each] / 2
    seconds = (wheel * np.tile(last_wheel, COURSES) > 0) * SAME_WAY_COST
    seconds += np.arange(COURSES).repeat(len(who)) * TIE_BREAK
    cost = _misses(flock, boids, each, course(yaw + wheel * PLANNED / 2, pitch * 0.35) * reach, surroundings)
    best = (cost + seconds * flock.speed).reshape(COURSES, -1).argmin(axis=0) * len(who) + np.arange(len(who))
    return np.array([yaw, pitch, wheel])[:, best]


def _misses(flock: Flock, boids: Boids, who: np.ndarray, stride: np.ndarray, surroundings: Surroundings) -> np.ndarray:
    """The metres by which each stride would miss where its boid belongs."""
    speed, position, bounds, target = flock.speed, boids.position[:, who], surroundings.bounds, surroundings.target
    if bounds:
        cost = bounds.core().way_in(position, stride, boids.emitter[who])[1] * bounds.hold(target, who)
    else:
        cost = np.maximum(np.abs(position[2] + stride[2] - surroundings.origin[2] - speed / 2) - speed / 2, 0)
        cost *= 1 - target.led[who] if target else 1
    if WALLS in boids and (walls := boids[WALLS].picked(who).edges(position)):
        cost = cost + length(walls.excess(stride, 3 * flock.gap))
    if not target:
        return cost
    aim, reach = target.aim[:, who], length(stride)
    aside = np.maximum(angle_between(stride, aim) - STRAYING * target.tolerance[who], 0) * reach
    rise = np.clip(aim[2], -0.3 * reach, 0.3 * reach)  # it finds its height early, and keeps it
    return cost + (aside + np.maximum(np.abs(stride[2] - rise) - speed / 2, 0)) * target.led[who]
