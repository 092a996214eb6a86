"""Any body on a trail that is known in advance: it takes the velocity that is wanted, as far as its limits allow."""

import math

import numpy as np

from ...shot.flocks import Flock
from ...spatial.quaternions import about, multiply, normalised
from ...spatial.vectors import (
    GRAVITY,
    TINY,
    UP,
    capped,
    clipped,
    cross,
    dot,
    hypot,
    length,
    level_left,
    ramp,
    unit,
    yawed,
)

RESERVE = 1.1  # of what was flown: one that was at a limit needs something in hand to get back on its trail
SLOWEST_AIM = 0.2  # of cruise: below this, a change of velocity turns the nose less and less


def tracking_velocity(
    flock: Flock, velocity: np.ndarray, wanted: np.ndarray, flown: np.ndarray, flown_change: np.ndarray, step: float
) -> np.ndarray:
    """The velocity `step` seconds later. What the boid has `flown` then, such as a flare at a wall, is allowed too."""
    limit, flown_pull = flock.acceleration * GRAVITY * step, length(flown_change)
    hardest = np.maximum(clipped(RESERVE * flown_pull, limit, RESERVE * limit), flown_pull)
    flown_speed, speed = length(flown), length(velocity)
    fastest = np.maximum(flock.speed * flock.top_speed, RESERVE * flown_speed)
    if flock.abilities.can_stop:
        return velocity + capped(capped(wanted, fastest) - velocity, hardest)
    steepest = np.maximum(speed * math.sin(math.radians(flock.climb_angle)), RESERVE * np.abs(flown[2]))
    wanted = np.array([*wanted[:2], clipped(wanted[2], -steepest, steepest)])
    widest = np.maximum(speed * (math.radians(flock.turn_rate) * step), RESERVE * flown_pull)
    heading = unit(velocity + capped(unit(wanted) * speed - velocity, widest))
    slowest = np.minimum(flock.speed * flock.lowest_speed, flown_speed / RESERVE)
    return velocity + capped(heading * clipped(dot(wanted, heading), slowest, fastest) - velocity, hardest)


def tracking_rotation(
    flock: Flock, rotation: np.ndarray, flown: np.ndarray, velocity: np.ndarray, pulls: np.ndarray | float = 0
) -> np.ndarray:
    """Its rotation at the `flown` velocity, with the nose along this one, and banked for another leftward pull.

    `pulls` has the one that was flown, and the new one.
    """
    if flock.abilities.can_strafe:
        return rotation
    aim = unit(flown) * np.maximum(length(flown), SLOWEST_AIM * flock.speed)
    before, heading = unit(aim), unit(aim + velocity - flown)
    # The shortest turn would roll it over on the way to an about-turn, so most of that is made on the level.
    if (on_the_level := ramp(1 - 2 * dot(before, heading))).any():
        left, new_left = level_left(before), level_left(heading)
        yaw = np.arctan2(cross(left, new_left)[2], dot(left, new_left)) * on_the_level
        before, rotation = yawed(before, yaw), multiply(about(UP, yaw), rotation)
    swing = normalised(np.array([1 + dot(before, heading) + TINY, *cross(before, heading)]))
    levelness = np.array([hypot(before[0], before[1]), hypot(heading[0], heading[1])])
    had, bank = np.arctan(pulls * levelness * (flock.banking / GRAVITY * (flock.body == "flyer")))
    return normalised(multiply(about(heading, had - bank), multiply(swing, rotation)))
