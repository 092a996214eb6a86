"""What restless birds do once they have landed.

Each bird's time is cut into short spells. A hash of the bird and the spell picks its action, so that needs no state.
"""

import numpy as np

from ....flight.arrays import Activity
from ....spatial.grid import Grid
from ....spatial.vectors import UP, across, cross, dot, length, ramp, unit, yawed
from ...clock import STEP, STEPS_PER_SECOND, period_of
from ...rng import Rng
from ...state import Boids
from ...steering.behaviour import Setup
from ...wind import Air
from .shape import PerchShape
from .spots import Spots
from .state import OWN_SPOT, PerchState

SPELL_STEPS = 30
SETTLING_STEPS = 16
WALKS, PECKS, TURNS, SHUFFLES = 0.36, 0.34, 0.12, 0.14  # shares of the spells, at a Restlessness of 1
WALKING_PACE, SHUFFLING_PACE = 1.3, 0.7  # radii a second
TURN_RATE = np.radians(170) * STEP
PECK = np.array([0.3, 0.5, 0.62, 0.66, 0.68, 1, 1, 0.8, 0.65, 0.55])  # of the deepest bow: it looks, and then jabs
NOD = np.array([0.08, 0.2, 0.27, 0.22, 0.16, 0.11])  # likewise, with each pace of a walk
PECK_STEPS, BOWING_RATE = len(PECK), 0.36
DEEPEST_BOWS = {"pigeon": 54, "goose": 58, "falcon": 61}  # degrees that bring the built-in creature's beak down
USUAL_BOW, TOES = 48, 0.08  # degrees, and radii ahead of the legs
HOPPER = 0.14  # metres: a bird of a smaller radius hops
HOP_STEPS, HOP_HEIGHT = 6, 0.3  # the second in radii
KEEPING = 0.9  # of the gap between seats
LEAVING_RATE, AWAY_SECONDS = 0.005, (3, 6)  # the first for each bird, a second
BREEZE = 0.3  # m/s


class Idling:
    def __init__(self, shape: PerchShape, spots: Spots, setup: Setup, rng: Rng) -> None:
        self.shape, self.gap, self.flock, self.rng = shape, KEEPING * spots.gap, setup.flock, rng
        self.colliders, self.air = setup.colliders, Air(setup.shot, setup.flock, setup.clock)
        self.restlessness, self.period = shape.perch.restlessness, period_of(setup.shot)
        self.deepest_bow = np.radians(DEEPEST_BOWS.get(self.flock.species, USUAL_BOW))

    def leaving(self, boids: Boids, who: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The few who fly off now, and the step on which each wants to come back."""
        draw, share = self.rng.uniform(boids.ids[who], f"flying off {step}", 2)
        leaves = draw < LEAVING_RATE * STEP * self.restlessness * (not self.period)
        return who[leaves], step + np.interp(share[leaves], (0, 1), AWAY_SECONDS) * STEPS_PER_SECOND

    def pass_time(self, boids: Boids, state: PerchState, who: np.ndarray, taken: np.ndarray, step: int) -> None:
        """Writes into their state and activity. `taken` is every seat in use, theirs too."""
        time = step + (boids.randoms[1, who] * 7 * SPELL_STEPS).astype(np.int64)
        time = time % self.period if self.period else time
        spell, tick = np.divmod(time, SPELL_STEPS)
        kind, bend, vigour = self.rng.uniform(boids.ids[who].astype(np.int64) * 65537 + spell, "idling", 3)
        is_ready = (step - tick >= state.since[who] + SETTLING_STEPS) & state.engaged[who] & (state.turn[who] == 0)
        if self.period:
            is_ready &= (spell + 1) * SPELL_STEPS <= self.period
        busy = min(self.restlessness, 1 + 0.04 * self.restlessness)
        kind, is_narrow = np.where(is_ready, kind / busy, np.inf), state.crosswise.take(who, axis=1).any(axis=0)

        is_dry = not self.shape.perch.water  # on water they only paddle and turn
        pecks = is_dry & ~is_narrow & (kind < PECKS) & (tick < PECK_STEPS * np.ceil(3 * vigour))
        easing = ramp(np.minimum(tick, SPELL_STEPS - tick) / 4)
        walks, hops = ~is_narrow & (kind >= PECKS) & (kind < PECKS + WALKS), is_dry and self.flock.radius < HOPPER
        nods = walks & (is_dry and not hops and not self.period)
        wanted = self.deepest_bow * (PECK[tick % PECK_STEPS] * pecks + NOD[tick % HOP_STEPS] * easing * nods)
        most = BOWING_RATE * self.deepest_bow
        state.bow[who] = np.clip(wanted, state.bow[who] - most / 2, state.bow[who] + most)
        boids.activity[who[pecks]] = Activity.PECKING
        state.bounce[who] = TOES * self.flock.radius * np.sin(state.bow[who])  # it tips over those, not over its heels
        if self.period:
            return  # in a loop, it must end where it began

        shuffles = is_narrow & (kind < SHUFFLES) & (tick < 12)
        turns = ~is_narrow & (kind >= PECKS + WALKS) & (kind < PECKS + WALKS + TURNS) & (tick < 6 + 14 * vigour)
        facing, sense = state.facing.take(who, axis=1), np.where(bend < 0.5, -1.0, 1.0)
        pace = self.flock.radius * STEP * easing * (0.7 + 0.6 * vigour) * max(self.restlessness, 1) ** 0.5
        hop = np.sin(np.pi * (tick % HOP_STEPS) / HOP_STEPS)
        if hops:
            pace *= 2.5 * hop
        stride = facing * (WALKING_PACE * walks) + cross(self.shape.side, facing) * (SHUFFLING_PACE * sense * shuffles)
        at = np.flatnonzero((walks | shuffles) & (pace > 0))
        has_moved = np.zeros(len(who), bool)
        has_moved[at] = self._step(state, who[at], (stride * pace).take(at, axis=1), taken, step)

        is_blocked = walks & ~has_moved & (pace > 0)
        turn = TURN_RATE * np.where(is_blocked | turns, sense, walks * (0.8 * bend - 0.4) * easing)
        if len(at := np.flatnonzero(is_narrow & is_ready)):
            turn[at] = self._into_the_wind(boids, state, who[at], step)
        state.facing[:, who] = unit(facing * np.cos(turn) + cross(self.shape.side, facing) * np.sin(turn))
        boids.activity[who[walks | has_moved | (np.abs(turn) > 0.02)]] = Activity.HOPPING if hops else Activity.WALKING
        state.bounce[who] += self.flock.radius * has_moved * (HOP_HEIGHT if hops else 0.015 * is_dry) * hop

    def _into_the_wind(self, boids: Boids, state: PerchState, who: np.ndarray, step: int) -> np.ndarray:
        """The turn that takes each across its branch, on the side that the wind comes from."""
        pose, facing, crosswise = self.shape.pose.at(step), state.facing[:, who], state.crosswise[:, who]
        wind = dot(self.air.velocity(boids.position[:, who], step), pose.turned(crosswise))
        wanted = crosswise * np.where(np.abs(wind) > BREEZE, -np.sign(wind), np.copysign(1, dot(facing, crosswise)))
        angle = np.arctan2(dot(cross(facing, wanted), self.shape.side), dot(facing, wanted))
        return np.clip(angle, -1.5 * TURN_RATE, 1.5 * TURN_RATE)

    def _step(self, state: PerchState, who: np.ndarray, stride: np.ndarray, taken: np.ndarray, step: int) -> np.ndarray:
        """Moves those whose way is free, and says which."""
        shape, radius = self.shape, self.flock.radius
        if not len(who) or not shape.bvh:
            return np.zeros(len(who), bool)
        seats, way, is_narrow = (
            state.seat.take(who, axis=1),
            unit(stride),
            state.crosswise.take(who, axis=1).any(axis=0),
        )
        tried = np.concatenate([seats + stride, seats + way * (0.5 * radius)], axis=1)
        closest = shape.bvh.closest(tried, radius)
        # Straight down onto the surface, so that a slope does not lead it aside.
        slip = length(across(closest.point - tried, shape.side)).reshape(2, -1)
        new, element = closest.point[:, : len(who)], closest.triangle[: len(who)]
        is_free = (closest.triangle.reshape(2, -1) >= 0).all(axis=0) & (slip[1] < 0.26 * radius)
        is_free &= (length(new - seats) < 2 * length(stride)) & (shape.density(new, element) > 0.1)
        is_free &= ~is_narrow | (shape.tilts[element] > shape.tilts[state.element[who]] - 0.02)
        is_free &= ~self._is_crowding(seats, way, taken)
        if self.colliders:
            body = shape.feet(seats, state.element[who], step) + UP * (0.3 * radius)
            ahead = shape.pose.at(step).turned(unit(new - seats)) * radius
            for angle in (0, 0.7, -0.7):
                is_free &= self.colliders.is_clear(body, body + yawed(ahead, angle) * np.cos(angle), step)
        moved = who[is_free]
        state.seat[:, moved], state.element[moved], state.spot[moved] = new[:, is_free], element[is_free], OWN_SPOT
        return is_free

    def _is_crowding(self, seats: np.ndarray, way: np.ndarray, taken: np.ndarray) -> np.ndarray:
        reach, is_crowding = self.gap + 0.25 * self.flock.radius, np.zeros(seats.shape[1], bool)
        walker, _, offset = Grid(taken, reach).pairs(seats)
        is_crowding[walker[dot(offset, way.take(walker, axis=1)) > 1e-3 * reach]] = True
        return is_crowding
