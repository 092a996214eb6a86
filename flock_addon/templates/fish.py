"""A ball of fish, and a big one that cuts through it."""

import numpy as np

from .template import Data, flock
from .view import UP, View


def _radius(count: int) -> float:
    return 0.17 * max(count, 100) ** (1 / 3)


def _depth(view: View, count: int) -> float:
    return view.depth_for(3.6 * _radius(count), 3.2 * _radius(count)) + _radius(count)


def reach(view: View, count: int) -> float:
    return _depth(view, count) + 2.5 * _radius(count)


def bait_ball(view: View, count: int) -> Data:
    middle, radius = view.point(0, 0, _depth(view, count)), _radius(count)
    school = flock("Fish", "fish", count, middle, view.across, preroll=6, spacing=1.5)
    # A lap that cuts through the ball once, and comes back behind it.
    lap = radius * np.array(
        [(-3.5, 0.5, 0.6), (-1.5, -0.5, 0.3), (1.5, -0.5, -0.3), (3.5, 0.6, -0.4), (2, 2, 0), (-2, 2, 0.5)]
    )
    lap = np.concatenate([lap, lap[:1]]) @ np.array([view.across, view.away, UP])
    hunter = flock("Hunter", "fish", 1, middle + lap[0], lap[1] - lap[0], radius=0.65, speed=1.7, avoids_flocks=False)
    path = {"name": "Hunter's Lap", "location": middle, "points": lap, "radius": 0.2, "smooth": True}
    threat = {
        "name": "Threat",
        "location": middle,
        "action": "evade",
        "other_flock": "Hunter",
        "reach": 0.9,
        "alarm": 0,
    }
    goal = {"name": "Ball", "location": middle, "radius": radius, "on_arrival": "circle"}
    return {
        "flocks": [school, hunter],
        "goals": [goal | {"flocks": ["Fish"]}],
        "paths": [path | {"on_arrival": "loop", "flocks": ["Hunter"]}],
        "encounters": [threat | {"flocks": ["Fish"]}],
    }
