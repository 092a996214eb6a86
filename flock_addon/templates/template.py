"""What a template says, and finding room for one in a picture."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..shot.flocks import fitted_emitter, plain_flock
from .view import View

Data = dict[str, Any]  # in the shot file's form
LEAST_SCALE = 0.02  # below this, animals no longer move like their species
LEAST_SKY = 0.25  # of the picture's height
# The words that begin the names of parts that render, and how light each is.
STAND_INS = {"Cave": 0.26, "Ground": 0.7, "Roof": 0.5, "Wire": 0.1}


@dataclass(frozen=True)
class Template:
    key: str
    label: str
    about: str
    layout: Callable[[View, int], Data]  # from the view and the count
    reach: Callable[[View, int], float]  # how far ahead of the camera it goes, likewise
    count: int
    lens: float = 35  # of a camera that is added for it, in millimetres
    tilt: float = 14  # and how far that looks up, in degrees
    hidden: float = 0.3  # the share of the picture's middle in which the set may stand in front of it
    in_sky: bool = True
    carried: tuple[str, ...] = ()  # the words that begin the names of parts that a moving camera takes along

    def room_in(self, view: View, count: int) -> tuple[View, float]:
        """The part of the picture to use, and the scale at which the shot fits before the set and Clip End."""
        room = 0.98 * view.clip_end
        if self.hidden < 1:
            view = self._above_ground(view.with_ground() if self.in_sky else view, count)
            rows, columns = (slice(size // 5, size - size // 5) for size in view.set_depths.shape)
            room = float(np.quantile(np.minimum(view.set_depths[rows, columns], room), self.hidden))
        return view, min(room / self.reach(view, count), 1)

    def _above_ground(self, view: View, count: int) -> View:
        """Without the lowest rows, in most of which the set would hide it. If that leaves little, the whole."""
        row, most = 0, round(len(view.set_depths) * (1 - LEAST_SKY))
        while True:  # in a smaller part it stands further off, and more of the ground is in front of it
            depth = min(self.reach(view.above(row), count), view.clip_end)
            is_open = (view.set_depths[row : most + 1] > depth).mean(axis=1) > 0.4
            if is_open[0] or not is_open.any():
                return view.above(row) if is_open[0] else view
            row += int(is_open.argmax())


def flock(name: str, species: str, count: int, place: np.ndarray, way: np.ndarray, **settings: Any) -> Data:
    """Born all at once, as Add Flock makes it."""
    emitter = fitted_emitter(plain_flock(species), count) | {"location": place, "direction": way}
    return {
        "name": name,
        "species": species,
        "auto_preroll": True,
        "auto_followers": True,
        "emitters": [emitter],
    } | settings


def in_miniature(flock: Data, scale: float) -> Data:
    """Forces are set in multiples of gravity, so a smaller flock needs weaker ones to fly the same shapes."""
    if scale == 1:
        return flock
    plain = plain_flock(flock["species"])
    weights = dict.fromkeys(("separation", "cohesion", "wander"), scale)
    traits = {"waves_pull": scale}
    if plain.instincts.led_as == "formation":
        weights["cohesion"], traits["rejoin_pull"] = 1, scale  # the V is held by lengths, not by gravity
    if plain.instincts.sheet_pull:
        # Folds need the full Cohesion and some Wander, so the traits are lowered or raised in their place.
        wander = max(scale, 0.25)
        weights = {"separation": max(scale, 0.12), "wander": wander}
        traits |= {"sheet_pull": scale, "rejoin_pull": scale, "waves_rate": 1 / wander, "waves_ripples": 1 / wander}
    body = {"acceleration": max(plain.acceleration * scale, 0.1), "banking": min(1 / scale, 2)}
    return flock | body | {"weights": weights, "traits": traits}


def quad(middle: np.ndarray, right: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    return middle + np.array([-right - ahead, right - ahead, right + ahead, ahead - right])
