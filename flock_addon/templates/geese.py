"""Skeins of geese that cross the picture as near to the camera as its lens allows."""

import numpy as np

from .template import Data, flock
from .view import View

SPEED = 12
PASS_SECONDS = 11  # for which a skein is in view; in a longer shot, others follow it
LEAST_SIZE = (34, 22)  # of the picture, where a skein is nearest
MARGIN = 9  # metres from the picture's sides to the middle of a skein


def _pass(view: View) -> tuple[np.ndarray, np.ndarray]:
    """The ends of a level flight. Of those in the picture, it takes one that is near and shows the V from below."""
    length = SPEED * min(max(view.seconds, 1), PASS_SECONDS)
    first, view = view.at(0), view.at(PASS_SECONDS / max(view.seconds, 1))
    depths = view.depth_for(*LEAST_SIZE) * 1.12 ** np.arange(32)
    places, turns = np.linspace(-0.7, 0.7, 5), np.linspace(0, 2 * np.pi, 72, endpoint=False)
    x, y, depth, turn = (each.ravel() for each in np.meshgrid(places, places, depths, turns))
    ends = view.point(x, y, depth)
    starts = ends - length * (np.outer(np.cos(turn), view.across) + np.outer(np.sin(turn), view.away))
    start_x, start_y, start_depth = first.seen(starts)
    room = 0.85 - MARGIN / np.maximum(start_depth, 1)[:, None] / view.half * (1, 0.5)
    fits = (np.abs(start_x) < room[:, 0]) & (np.abs(start_y) < room[:, 1]) & (start_depth >= depth)
    fits &= np.abs(x) < 1 - MARGIN / depth / view.half[0]
    sight = ends - view.eye
    fits &= np.abs(y) < 1 - 0.6 * MARGIN / depth / view.half[1]
    openness = np.abs(sight[:, 2]) / np.linalg.norm(sight, axis=1)
    travel = np.hypot(*np.subtract((x, y), view.seen(starts)[:2]))
    merit = (openness + 0.02) * np.sqrt(np.minimum(travel, 2)) / (depth + 0.5 * start_depth) ** 2
    best = np.argmax(np.where(fits, merit, -1))
    return starts[best], ends[best]


def reach(view: View, count: int) -> float:
    return float(view.at(0).seen(_pass(view)[0])[2]) + 20


def overhead(view: View, count: int) -> Data:
    start, end = _pass(view)
    way, skeins = (end - start) / np.linalg.norm(end - start), 1 + int(max(view.seconds - 2, 0) / PASS_SECONDS)
    geese = flock("Geese", "goose", count, start, way, speed=SPEED, restlessness=0.5, rejoin_distance=40)
    geese["emitters"] = [geese["emitters"][0] | {"location": start - at * (end - start)} for at in range(skeins)]
    goal = {"name": "Far Goal", "location": start + way * (SPEED * view.seconds + 400), "radius": 20}
    return {"flocks": [geese], "goals": [goal | {"on_arrival": "next"}]}
