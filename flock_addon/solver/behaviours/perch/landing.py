"""Who starts down to which seat. Each boid near the perch tries a few seats, and takes the best way that is clear."""

from typing import NamedTuple

import numpy as np

from ....spatial.vectors import GRAVITY, UP, across, cross, dot, length, level_left, ramp, unit, yawed
from ...clock import STEP
from ...rng import Rng
from ...state import Boids
from ...steering.behaviour import Setup
from ...wind import Air, ground_velocity
from .airspace import LEGS, Airspace
from .glide import Glide
from .seats import Seating
from .state import AIRBORNE, LANDING, NO_SPOT, PerchState
from .trajectories import Motion, Trajectories

TRY_STEPS, SEATS_TRIED = 2, 10
HASTE = 0.8  # the share to which it cuts a glide's time, to be down on the Landed By frame
PRESSED_ATTEMPTS = 3  # on one step, where there may be no second chance
BREEZE = 1.0  # m/s, above which they land into it
FURTHEST = 1.35, 1.9  # usual glides from a seat: in the open, and by a wall, from which it would soon turn away
# Each pair is for a boid that has just come, and for one that has run out of patience.
SLOPES = np.radians([24, 36])  # of the last stretch, to the surface
OFF_LINE = np.radians([20, 75])  # from upwind, or from straight across a wire
HARDEST = 1.5, 3.0  # of its usual braking, with its turning
SITTER_GAPS = 1.05, 0.5  # wingspans
MARGINS = 1.0, 0.5  # radii


class Tries(NamedTuple):
    who: np.ndarray
    spot: np.ndarray
    impatience: np.ndarray
    luck: np.ndarray  # a few rows

    def picked(self, which: np.ndarray) -> "Tries":
        return Tries(*(array[..., which] for array in self))


class Landing:
    def __init__(self, seating: Seating, airspace: Airspace, setup: Setup, rng: Rng) -> None:
        self.seating, self.shape, self.spots, self.airspace = seating, seating.shape, seating.spots, airspace
        self.flock, self.rng, self.glide = setup.flock, rng, Glide(setup.flock)
        arrive_frame = self.shape.perch.arrive_frame
        self.due = np.inf if arrive_frame is None else setup.clock.time(arrive_frame)
        self.air = Air(setup.shot, setup.flock, setup.clock)

    def upwind(self, places: np.ndarray, step: int) -> np.ndarray:
        """Level, and zero in a calm."""
        wind = self.air.velocity(places, step) * (1 - UP)
        return unit(-wind) * (length(wind) > BREEZE)

    def start(
        self, boids: Boids, state: PerchState, who: np.ndarray, impatience: np.ndarray, flocks: list[Boids], step: int
    ) -> np.ndarray:
        """Those of `who` that have found a way down set out on it, and are returned."""
        is_pressed = self.spots.is_hemmed_in or (self.due < np.inf and impatience.max(initial=0) > 0.5)
        for attempt in range(PRESSED_ATTEMPTS if is_pressed else 1):
            at = np.flatnonzero(state.phase[who] == AIRBORNE)
            tries = self._tries(boids, state, who[at], impatience[at], flocks, step, attempt)
            if not len(tries.who):
                break
            self._set_out(boids, state, tries, flocks, step)
        return who[state.phase[who] == LANDING]

    def _set_out(self, boids: Boids, state: PerchState, tries: Tries, flocks: list[Boids], step: int) -> None:
        paths, way_in, drift, cost = self._planned(boids, tries, step)
        best = np.argsort(cost, kind="stable")[: np.count_nonzero(cost < np.inf)]
        for each in (tries.who, tries.spot):
            best = best[np.sort(np.unique(each[best], return_index=True)[1])]
        if len(best):
            best = best[self._are_clear(paths.picked(best), tries.impatience[best], drift[:, best], flocks, step)]
        who, spots = tries.who[best], tries.spot[best]
        state.spot[(state.phase == AIRBORNE) & np.isin(state.spot, spots)] = NO_SPOT
        self.seating.take(state, who, spots)
        self.seating.face(state, who, way_in[:, best], step)
        state.set_out(who, LANDING, paths.picked(best))

    def resume(self, boids: Boids, state: PerchState, who: np.ndarray, step: int) -> None:
        """For those who were already in their flare on a locked frame."""
        seats, glide = self.seating.of(boids, state, who, step), self.glide
        offset, velocity = seats.place - boids.position[:, who], boids.velocity[:, who] - seats.drift
        way_in = unit(seats.facing - self.shape.up * np.tan(SLOPES[0]))
        duration = glide.duration(offset, velocity, way_in)
        first = Motion(boids.position[:, who], boids.velocity[:, who], -glide.braking * unit(velocity))
        place, drift = self._seats_then(state.seat[:, who], state.element[who], boids.size[who], step + duration + 1)
        state.set_out(who, LANDING, glide.trajectories(first, place, drift, way_in, 0 * way_in, step, duration))

    def _tries(
        self, boids: Boids, state: PerchState, who: np.ndarray, impatience: np.ndarray, flocks: list[Boids], step: int,
        attempt: int,
    ) -> Tries:  # fmt: skip
        """The seat that each has claimed and some others, if they are within a glide and not behind it."""
        free = self.seating.free(state, flocks, but_claimed=False)
        keys = (boids.ids[who].astype(np.int64) * SEATS_TRIED + np.arange(SEATS_TRIED)[:, None]).ravel()
        pick, *luck = self.rng.uniform(keys, f"landing {attempt}", 4, step)
        tried, impatience = np.tile(who, SEATS_TRIED), np.tile(impatience, SEATS_TRIED)
        if not len(free):
            return Tries(tried, tried, impatience, np.array(luck)).picked(free)
        # The spare seats come last, and are for those who have waited.
        wanted = np.count_nonzero(state.engaged & (state.phase == AIRBORNE))
        spots = free[(pick * np.minimum(wanted + 1 + impatience * len(free), len(free))).astype(int)]
        spots[: len(who)] = np.where(np.isin(state.spot[who], free), state.spot[who], spots[: len(who)])
        offset = self.shape.pose.at(step).to_world(self.spots.points[:, spots]) - boids.position[:, tried]
        distance = length(offset)
        furthest = np.where(self.spots.outward[:, spots].any(axis=0), FURTHEST[1], FURTHEST[0]) * self.glide.length
        is_open = (distance < furthest) & (dot(offset, boids.heading[:, tried]) > -0.2 * distance)
        if self.spots.is_hemmed_in:  # going round again is hard, so it makes do as its chance slips away
            impatience = np.maximum(impatience, 0.7 * ramp(2.75 - 2.5 * distance / self.glide.length))
        return Tries(tried, spots, impatience, np.array(luck)).picked(np.flatnonzero(is_open))

    def _planned(
        self, boids: Boids, tries: Tries, step: int
    ) -> tuple[Trajectories, np.ndarray, np.ndarray, np.ndarray]:
        """Each try's trajectory, its last direction, its seat's drift, and its cost: infinite if it cannot be flown."""
        who, spots, glide = tries.who, self.spots, self.glide
        seats = spots.points[:, tries.spot], spots.elements[tries.spot], boids.size[who]
        first = Motion(boids.position[:, who], ground_velocity(boids)[:, who], 0.5 * boids.applied_force[:, who])
        place, drift = self.seating.places(*seats, step)
        offset, velocity = place - first.position, first.velocity - drift
        way_in, swoop = self._ways_in(tries, place, offset, velocity, step)
        duration = glide.duration(offset, velocity, way_in)
        left = int(min(self.due - step - 1, 1e6))
        duration[(duration > left) & (HASTE * duration < left)] = left
        place, drift = self._seats_then(*seats, step + duration + 1)
        paths = glide.trajectories(first, place, drift, way_in, swoop, step, duration)

        times = paths.evenly(9)[1:-1]
        effort, flown = length(paths.acceleration(times)).max(axis=0), paths.velocity(times)
        speed = length(flown - drift[:, None])
        can_fly = effort < np.minimum(glide.braking * np.interp(tries.impatience, (0, 1), HARDEST), 0.85 * glide.most)
        # It neither stalls early nor dives.
        least = np.minimum(glide.braking * (paths.end - times) * STEP, length(velocity)) * 0.45
        can_fly &= (speed > least).all(axis=0) & (speed.max(axis=0) < 1.1 * length(velocity) + 0.1 * self.flock.speed)
        steepness = np.abs(flown[2] - drift[2]) / np.maximum(speed, 1e-6)
        can_fly &= steepness.max(axis=0) < np.sin(np.radians(33 + 27 * tries.impatience))
        # The far side fills first, so that few must fly over those who sit.
        depth = dot(place - self.shape.pose.at(step).to_world(spots.centre), way_in) / (spots.extent + self.flock.span)
        cost = effort / GRAVITY - 0.4 * depth + 0.4 * tries.luck[0] - 0.5 * tries.impatience - swoop[2]
        return paths, way_in, drift, np.where(can_fly, cost, np.inf)

    def _ways_in(
        self, tries: Tries, place: np.ndarray, offset: np.ndarray, velocity: np.ndarray, step: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The direction in which each touches down, and the `swoop` of its glide."""
        pose, up, (_, whim, mood), impatience = self.shape.pose.at(step), self.shape.up, tries.luck, tries.impatience
        ahead, heading = (cross(level_left(way), UP) for way in (offset, velocity))
        # It carries on round the turn that takes it there.
        natural = yawed(unit(ahead + 0.4 * across(-heading, ahead)), (2 * whim - 1) * (0.1 + 0.6 * impatience))
        upwind, crosswise = self.upwind(place, step), pose.turned(self.spots.crosswise[:, tries.spot])
        upwind *= ~self.spots.outward[:, tries.spot].any(axis=0)  # a wall leaves no choice
        side = np.where(np.abs(dot(upwind, crosswise)) > 0.3, dot(upwind, crosswise), dot(natural, crosswise))
        line = np.where(crosswise.any(axis=0), crosswise * np.copysign(1, side), upwind)
        angle = np.arctan2(cross(natural, line)[2], dot(natural, line)) * line.any(axis=0)
        leeway = np.interp(impatience**2, (0, 1), OFF_LINE) + np.pi * (impatience * mood > 0.7)
        level = yawed(natural, angle - np.clip(angle, -leeway, leeway))

        normal = self.shape.normals(self.spots.elements[tries.spot], step)
        normal = np.where(crosswise.any(axis=0), up, normal)
        # Up a slope it comes in level, but down one it must sink faster than the slope does.
        falls = np.arctan(dot(level, normal) / np.maximum(dot(normal, up), 0.3))
        slope = np.maximum(falls + np.interp(impatience * mood**2, (0, 1), SLOPES), 0.1)
        swoops = self.spots.is_ledge[tries.spot] & (mood < 1 - 0.6 * ramp(2 * impatience)) & (up[2] > 0)
        # The edge of a ledge may be in the way of a swoop, so there it tries high ones, and now and then none.
        is_by_wall = self.spots.outward[:, tries.spot].any(axis=0)
        swoops &= ~is_by_wall | (step // TRY_STEPS % 3 > 0)
        slope = np.where(swoops, (0.6 + 0.7 * mood * is_by_wall) * slope, slope)
        return level * np.cos(slope) - up * np.sin(slope), up * swoops

    def _seats_then(
        self, seats: np.ndarray, elements: np.ndarray, size: np.ndarray, steps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `Seating.places`, each on its own step."""
        place, drift = np.empty((2, *seats.shape))
        for step in np.unique(steps).tolist():
            at = np.flatnonzero(steps == step)
            place[:, at], drift[:, at] = self.seating.places(seats[:, at], elements[at], size[at], step)
        return place, drift

    def _are_clear(
        self, paths: Trajectories, impatience: np.ndarray, drift: np.ndarray, flocks: list[Boids], step: int
    ) -> np.ndarray:
        """Their indices."""
        airspace, drift = self.airspace, drift.mean(axis=1, keepdims=True)
        times = paths.evenly(LEGS + 1)[::-1]
        points = paths.position(times)
        gap = np.minimum(np.interp(impatience, (0, 1), SITTER_GAPS) * self.flock.span, 0.93 * self.spots.gap)
        margin = np.interp(impatience, (0, 1), MARGINS) * self.flock.radius
        on_the_perch = points - drift[:, None] * ((times - step) * STEP)
        at = np.flatnonzero(airspace.misses_sitters(on_the_perch, self.seating.sitters(flocks), gap))
        if len(at):
            at = at[airspace.misses_solids(points[..., at], times[:, at], margin[at], step)]
        return at[airspace.misses_traffic(paths.picked(at), self.seating.traffic(flocks), gap[at], drift, step)]
