"""Finding room near an emitter for a flock's whole shape: inside its volumes, and clear of the set."""

from itertools import product

import numpy as np

from ...spatial.vectors import length
from ..model import FlockModel

SAMPLE = 200  # boids, by which a place is judged
MOST_LEFT_OUT = 0.25  # with more, the shape would be lost
AHEAD_SECONDS = 0.6  # of flight, for which it should have room too
SHIFTS = (0.15, 0.3, 0.5, 0.8, 1.2)  # of the flock's radius
WAYS = np.array([way for way in product((0, 1, -1), repeat=3) if any(way)], float).T
SQUEEZES = np.array([[1, 1, 1], [1, 1, 0.6], [0.8, 0.8, 0.8], [0.7, 0.7, 0.6]])[..., None]
SHIFT_COST, SQUEEZE_COST = 0.08, 0.12  # for a radius, and for all of its volume, as a share of boids left out


def fitted(
    model: FlockModel, offsets: np.ndarray, velocity: np.ndarray, centre: np.ndarray, step: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Places for boids with these offsets from their middle, and which of them have room. None if too few do."""
    room = _Room(model, centre, step)
    few = slice(None, None, max(offsets.shape[1] // SAMPLE, 1))
    stride = velocity[:, few] * AHEAD_SECONDS
    if room.holds(centre + offsets[:, few] + stride).all() and (fits := room.holds(centre + offsets)).all():
        return centre + offsets, fits
    radius, ways = np.percentile(length(offsets), 90), WAYS / length(WAYS)
    shifts = np.concatenate([np.zeros((3, 1)), *(ways * shift for shift in SHIFTS)], axis=1)
    costs = []
    for squeeze in SQUEEZES:
        tried = (centre + shifts * radius)[..., None] + (offsets[:, few] * squeeze)[:, None]
        now, soon = (room.holds(places.reshape(3, -1)) for places in (tried, tried + stride[:, None]))
        left_out = (~now + 0.5 * ~soon).reshape(tried.shape[1:]).mean(axis=1)
        costs.append(left_out + SHIFT_COST * length(shifts) + SQUEEZE_COST * (1 - squeeze.prod()))
    squeeze, shift = np.unravel_index(np.argmin(costs), np.shape(costs))
    places = centre + shifts[:, [shift]] * radius + offsets * SQUEEZES[squeeze]
    fits = room.holds(places)
    return (places, fits) if fits.mean() >= 1 - MOST_LEFT_OUT else None


class _Room:
    def __init__(self, model: FlockModel, centre: np.ndarray, step: int) -> None:
        self.model, self.centre, self.step = model, centre, step
        self.bounds = model.bounds(step) if model.volumes else None
        if not self._is_inside(centre)[0]:  # it is meant to fly in from outside
            self.bounds = None

    def holds(self, places: np.ndarray) -> np.ndarray:
        """Only what is in sight of the emitter counts, so that nobody starts behind a wall."""
        fits, colliders = self._is_inside(places), self.model.colliders
        if colliders and len(inside := np.flatnonzero(fits)):
            within = self.centre.repeat(len(inside), axis=1)
            fits[inside] = colliders.has_room(places[:, inside], within, self.centre, self.step, is_one_room=False)
        return fits

    def _is_inside(self, places: np.ndarray) -> np.ndarray:
        if not self.bounds:
            return np.ones(places.shape[1], bool)
        heading = np.repeat(np.array([[1], [0], [0]], np.float32), places.shape[1], axis=1)
        depths = [space.edges(places, heading).distance.min(axis=0) for space in self.bounds.spaces]
        return np.max(depths, axis=0) > self.model.flock.span
