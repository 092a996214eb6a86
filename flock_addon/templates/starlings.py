"""A murmuration, alone and under attack."""

from .template import Data, flock, quad
from .view import UP, View

NEAR, FAR = 0.68, 1.32  # of the flock's depth
STRIKE_SECONDS, PREROLL = 4.5, 12  # that a falcon needs to get above a chosen place, and for a shot too short for that


def _width(count: int) -> float:
    return 7.2 * max(count, 600) ** (1 / 3)


def _depth(view: View, count: int) -> float:
    """The flock is a level sheet, so it is taller in the picture when seen from below or above."""
    return view.depth_for(_width(count), (0.42 + 0.4 * view.axes[2, 2] ** 2) * _width(count))


def reach(view: View, count: int) -> float:
    return _depth(view, count) + min((FAR - 1) * _depth(view, count), 0.5 * _width(count)) + 0.1 * _width(count)


def murmuration(view: View, count: int) -> Data:
    depth, width = _depth(view, count), _width(count)
    near = max(NEAR * depth, depth - 0.5 * width)
    volume = {"name": "Stay in Frame", "shape": "camera", "near": near, "far": reach(view, count), "margin": 0.04}
    starlings = flock("Starlings", "starling", count, view.point(-0.15, 0, depth), view.across, restlessness=1.3)
    # It turns the flock before the picture's edge has to, which would flatten its side.
    middle = {"name": "Middle", "location": view.point(0, 0, depth), "radius": 0.27 * width, "on_arrival": "circle"}
    shot: Data = {
        "flocks": [starlings | {"followers": 3}],  # each bird is a speck, and these make the folds dark
        "goals": [middle | {"flocks": ["Starlings"]}],
        "volumes": [volume | {"location": view.point(0, -0.9, depth)}],
    }
    if view.is_cropped:
        floor = {"location": view.point(0, -1, depth), "faces": [[0, 1, 2, 3]]}
        corners = quad(0 * UP, 2 * width * view.across, 2 * width * view.away)
        shot["obstacles"] = [floor | {"name": "Lowest Flight", "vertices": corners}]
    return shot


def falcon_attack(view: View, count: int) -> Data:
    shot, depth = murmuration(view, count), _depth(view, count)
    pitch = view.point(-0.15, 0, depth) - 14 * view.across + 13 * UP
    shot["flocks"].append(flock("Falcon", "falcon", 1, pitch, view.across, radius=0.7))
    shot["volumes"][0]["flocks"] = ["Starlings"]
    frame = min(view.frame(0.55), view.frame(0, 7))
    if frame < view.frame(0, STRIKE_SECONDS):
        shot["flocks"] = [each | {"preroll": PREROLL} for each in shot["flocks"]]
    place = view.at((frame - view.first) / max(view.last - view.first, 1)).point(0.05, 0, depth)
    return shot | {"strikes": [{"name": "Strike", "location": place, "arrive_frame": frame}]}
