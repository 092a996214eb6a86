"""Finding room near an emitter for a flock's whole shape: inside its volumes, and clear of the set."""

from itertools import product

import numpy as np

from ...spatial.neighbours import apart
from ...spatial.vectors import length
from ..model import FlockModel
from ..spawn import LEAST_GAP
from ..state import Boids

MOTION = ("velocity", "heading", "applied_force", "rotation", "roll")
TRIES = 40  # to find a place for a boid that is left out
SAMPLE = 200  # boids, by which a place is judged
MOST_LEFT_OUT = 0.35  # with more, the shape would be lost
AHEAD_SECONDS = 0.5  # of flight, for which it should have room too
SHIFTS = (0.1, 0.2, 0.3, 0.5, 0.8, 1.2)  # of the flock's radius
WAYS = np.array([way for way in product((0, 1, -1), repeat=3) if any(way)], float).T
SQUEEZES = np.array([[1, 1, 1], [1, 1, 0.6], [0.8, 0.8, 0.8], [0.7, 0.7, 0.6]])[..., None]
SHIFT_COST, SQUEEZE_COST = 0.08, 0.12  # for a radius, and for all of its volume, as a share of boids left out


def fitted(model: FlockModel, shaped: Boids, centre: np.ndarray, living: np.ndarray, step: int) -> Boids | None:
    """The boids with their middle at the centre, or as near as there is room. None if too few would fit."""
    room, offsets = _Room(model, centre, step), shaped.position - shaped.position.mean(axis=1, keepdims=True)
    places, stride = centre + offsets, shaped.velocity * AHEAD_SECONDS
    if not (fits := room.holds_moving(places, stride)).all():
        places = _best_places(room, offsets, stride)
        fits = room.holds_moving(places, stride)
    least = LEAST_GAP * model.flock.span
    if living.size:
        fits &= apart(places - centre, living - centre, least)
    if fits.mean() < 1 - MOST_LEFT_OUT:
        return None
    # Each of the rest goes beside one that fits, and flies as that one does.
    hosts, like = np.flatnonzero(fits), np.arange(len(shaped))
    for attempt in range(TRIES):
        if not len(rest := np.flatnonzero(~fits)):
            return shaped.but(position=places, **{name: getattr(shaped, name)[..., like] for name in MOTION})
        like[rest] = hosts[(model.rng.uniform(rest, f"host {attempt}")[0] * (len(hosts) - 0.5)).astype(int)]
        beside = model.rng.direction(rest, f"beside {attempt}") * max(0.6 * model.flock.gap, 1.2 * least)
        places[:, rest] = places[:, like[rest]] + beside
        others = np.concatenate([living, places[:, fits]], axis=1) - centre
        is_free = apart(places[:, rest] - centre, others, least)
        fits[rest] = is_free & room.holds_moving(places[:, rest], stride[:, like[rest]])
    return None


def _best_places(room: "_Room", offsets: np.ndarray, stride: np.ndarray) -> np.ndarray:
    """With the shift and the squeeze that leave out fewest, for the least change."""
    few = slice(None, None, max(offsets.shape[1] // SAMPLE, 1))
    radius, ways = np.percentile(length(offsets), 90), WAYS / length(WAYS)
    shifts = np.concatenate([np.zeros((3, 1)), *(ways * shift for shift in SHIFTS)], axis=1)
    strides, costs = np.tile(stride[:, few], shifts.shape[1]), []
    for squeeze in SQUEEZES:
        tried = (room.centre + shifts * radius)[..., None] + (offsets[:, few] * squeeze)[:, None]
        left_out = 1 - room.holds_moving(tried.reshape(3, -1), strides).reshape(tried.shape[1:]).mean(axis=1)
        costs.append(left_out + SHIFT_COST * np.abs(shifts).sum(axis=0) + SQUEEZE_COST * (1 - squeeze.prod()))
    squeeze, shift = np.unravel_index(np.argmin(costs), np.shape(costs))
    return room.centre + shifts[:, [shift]] * radius + offsets * SQUEEZES[squeeze]


class _Room:
    def __init__(self, model: FlockModel, centre: np.ndarray, step: int) -> None:
        self.model, self.centre, self.step = model, centre, step
        self.bounds = model.bounds(step) if model.volumes else None
        if not self._is_inside(centre)[0]:  # it is meant to fly in from outside
            self.bounds = None

    def holds_moving(self, places: np.ndarray, stride: np.ndarray) -> np.ndarray:
        return self._holds(places) & self._holds(places + stride)

    def _holds(self, places: np.ndarray) -> np.ndarray:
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
