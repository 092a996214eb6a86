"""Following a path, as a ribbon in which each boid keeps its lane."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ....flight.arrays import Activity
from ....shot.direction import Path
from ....spatial.bvh import BVH
from ....spatial.vectors import across, cross, dot, length, level_left, ramp, unit
from ...clock import STEP, STEPS_PER_SECOND, Track
from ...guidance.arrival_timing import ArrivalTimer, Leg, Timing, birthplace, median_birth
from ...guidance.flock_shape import column_share, loosened, place_in_flock, slack
from ...guidance.line_following import ARC_STEPS, Line, chase, lead_of, smoothed
from ...modes import offsets_to
from ...navigation.destination import Destination
from ...state import Boids, attribute
from ...steering.behaviour import Setup, World
from ...steering.contract import NOWHERE, Proposal
from ...steering.triggered import Engagement, Triggered

LANE_SHARE = 0.85  # of the ribbon's radius
WIDE_LEAD = 0.9  # radii ahead at which a flock that keeps its form looks along a wide ribbon
TURNING_STEPS = 2 * STEPS_PER_SECOND  # by when a newborn has come round to face its path


@dataclass(slots=True)
class PathState(Engagement):
    carrot: np.ndarray = attribute(np.float64)  # metres along the path
    sense: np.ndarray = attribute(np.float64, first=1)  # -1 on the way back
    has_found: np.ndarray = attribute(bool)  # the start, so that it needs no route there
    done: np.ndarray = attribute(bool)
    finish: np.ndarray = attribute(np.float64, first=np.inf)  # metres along it that are timed; -inf once there
    pacing: np.ndarray = attribute(np.float32, 2)


class PathFollowing(Triggered[PathState]):
    section, state, has_progress = "paths", PathState, True

    def __init__(self, path: Path, key: str, setup: Setup) -> None:
        super().__init__(path, key, setup)
        self.radius, self.lead, closed = Track(path.radius, setup.clock), lead_of(self.flock), path.on_arrival == "loop"
        points = np.array([*path.points.T, path.radii or np.ones(len(path.points))])
        self.line = Line(smoothed(points, closed) if path.smooth else points, self.lead / 8, closed)
        self._knots = self.line.given[:: ARC_STEPS if path.smooth else 1][: len(path.points) + closed]
        self.points = Track(path.stored("points"), setup.clock)
        self.rows = np.concatenate([self.line.samples, _lefts(self.line.tangents)])
        self.samples = BVH(np.array([self.line.samples[:3]] * 3))
        self.first_time = setup.clock.time(setup.shot.frame_start)
        start = np.full(1, min(self.lead, self.line.length))
        self.destinations = [Destination(f"path {path.label(key)}", partial(self._places, start), self.flock.gap)]
        self.timer = (
            self._timer(path.arrive_frame, setup) if path.arrive_frame is not None and self.flock.count else None
        )

    def _places(self, distance: np.ndarray, time: float) -> np.ndarray:
        """So far along it, in the world. Distances are those of its first shape, however it has deformed."""
        path, places = self.settings, self.line.at(distance)[0][:3]
        if path.shape_keys:
            shifts = (self.points.at(time) - path.points).T
            shifts = np.concatenate([shifts, shifts[:, :1]], axis=1) if self.line.closed else shifts
            within = distance % self.line.length if self.line.closed else distance
            places += np.array([np.interp(within, self._knots, row) for row in shifts])
        return self.pose.at(time).to_world(places)

    def _timer(self, frame: int, setup: Setup) -> ArrivalTimer:
        start, departure = birthplace(setup.spawners), max(median_birth(setup.spawners), self.opens)
        step, entrance = int(departure), self.destinations[0]
        radius = float(self.radius.at(step)) * float(self.line.samples[3].mean())
        leg = Leg(departure, start, start, lambda: float(entrance.distance(start, step)[0]) + self.line.length, radius)
        return ArrivalTimer(entrance.label, frame, leg, setup.spawners, setup)

    def _nearest(self, points: np.ndarray, step: int, reach: float = 1e9) -> np.ndarray:
        """Among the line's samples; −1 if none is within reach."""
        if self.settings.shape_keys:
            return BVH(np.array([self._places(self.line.distances, step)] * 3)).closest(points, reach).triangle
        return self.samples.closest(self.pose.at(step).to_local(points), reach).triangle

    def triggers(self, boids: Boids, state: PathState, world: World) -> np.ndarray:
        wanted, reach = ~state.done, float(self.reach.at(world.step))
        if reach and len(free := np.flatnonzero(wanted & ~state.engaged)):
            wanted[free] = self._nearest(boids.position[:, free], world.step, reach) >= 0
        return wanted

    def begin(self, boids: Boids, state: PathState, who: np.ndarray, step: int) -> None:
        """A path flown once is taken from its start; an endless one, or one come across, is joined where nearest."""
        if self.settings.on_arrival in ("loop", "patrol") or self.reach.at(step):
            nearest = self._nearest(boids.position[:, who], step)
            state.carrot[who], state.has_found[who] = self.line.distances[nearest], True
        state.finish[who] = self.line.length + state.carrot[who] * self.line.closed
        state.carrot[who] += self.lead * state.sense[who]

    def propose(self, boids: Boids, state: PathState, who: np.ndarray, world: World) -> Proposal:
        flock, pose, lane = self.flock, self.pose.at(world.step), boids.lane[:, who]
        values, tangent = self.line.at(state.carrot[who], self.rows)
        radius, left = np.maximum(values[3], 0) * float(self.radius.at(world.step)), values[4:]
        aside = pose.turned(left * lane[0] + cross(tangent, left) * lane[1]) * (LANE_SHARE * radius)
        ahead, freedom = pose.turned(tangent * state.sense[who]), slack(flock, boids, radius, world.step)
        room = 0 * radius
        if flock.instincts.led_as == "column":
            share = column_share(flock, radius)
            aside, room = aside * share, ramp(1.6 * (1 - share))
        elif np.any(freedom):
            aside += (place_in_flock(boids, who, ahead) - aside) * freedom
        looseness = np.maximum(room, freedom)
        lead = np.maximum(self.lead, WIDE_LEAD * radius * looseness)
        offset = offsets_to(self._places(state.carrot[who], world.step) + aside, boids, who)
        way, advance = chase(offset, ahead, flock, lead)
        way += (
            unit(offset) * np.maximum(2 * flock.speed / lead * ~(room > 0), 1 / flock.instincts.goal_time) - way
        ) * looseness
        metres = (
            state.finish[who] - state.carrot[who] + np.where(state.has_found[who], dot(offset, ahead), length(offset))
        )
        self._advance(state, who, advance, lead, self.has_won(boids, who))
        state.has_found[who] |= self.sees_destination(boids, who)
        proposal = Proposal(way, destination=np.where(state.has_found[who], NOWHERE, 0), room=room)
        tolerance: np.ndarray | float = math.radians(flock.instincts.tolerance)
        if self.timer and (state.finish[who] > -np.inf).any():
            proposal.pace, proposal.veer, latitude = self._timing(self.timer, boids, state, who, metres, world.step)
            tolerance, proposal.room = tolerance * latitude, room * latitude
        return loosened(proposal, boids.heading[:, who], offset, tolerance, freedom)

    def _timing(
        self, timer: ArrivalTimer, boids: Boids, state: PathState, who: np.ndarray, metres: np.ndarray, step: int
    ) -> Timing:
        missing, at = timer.missing(boids, state.finish > -np.inf, step), np.flatnonzero(state.finish[who] > -np.inf)
        metres, pending = metres[at], who[at]
        if len(lost := np.flatnonzero(~state.has_found[pending])):
            metres[lost] += self.destinations[0].extra_distance(boids.position[:, pending[lost]], step)
        there = (metres < self.flock.speed * STEP) | state.done[pending] | (state.sense[pending] < 0)
        state.finish[pending[there]] = -np.inf
        timer.note_arrivals(missing, int(there.sum()), step + 1)
        return timer.pace(self.flock, boids, pending, metres, state.pacing, missing, step).among(at, len(who))

    def _advance(
        self, state: PathState, who: np.ndarray, advance: np.ndarray, lead: np.ndarray, has_won: np.ndarray
    ) -> None:
        sense = state.sense[who]
        carrot = state.carrot[who] + advance * sense
        if not self.line.closed:
            at_end = np.where(sense > 0, carrot - self.line.length, -carrot) > lead
            carrot, ends = np.where(at_end & ~has_won, state.carrot[who], carrot), at_end & has_won
            if self.settings.on_arrival == "patrol":
                carrot, sense = carrot - 2 * lead * sense * ends, np.where(ends, -sense, sense)
            else:
                state.done[who] |= ends
        state.carrot[who], state.sense[who] = carrot, sense

    def retrace(self, boids: Boids, state: PathState, present: np.ndarray, world: World) -> None:
        if self.settings.on_arrival == "fly_on" and not self.settings.quit_chance and self.is_open(world.step):
            state.done |= state.engaged & (boids.activity == Activity.CRUISING)
        super().retrace(boids, state, present, world)
        if world.step % 6 == 0:
            self._find_the_lost(boids, state, world.step)

    def resume(self, boids: Boids, state: PathState, world: World, time: float) -> None:
        super().resume(boids, state, world, time)
        state.has_found |= np.abs(state.carrot) > 2 * self.lead
        self._find_the_lost(boids, state, world.step)

    def _find_the_lost(self, boids: Boids, state: PathState, step: int) -> None:
        """A locked flight outruns its carrot if the path has since been edited, or was joined in a pre-roll."""
        pose = self.pose.at(step)
        offset = self._places(state.carrot, step) - boids.position
        is_behind = (dot(offset, boids.heading) < 0) & (length(offset) > 2 * self.lead + float(self.radius.at(step)))
        has_turned = (step - boids.born > TURNING_STEPS) | (boids.born < self.first_time)
        if len(lost := np.flatnonzero(state.engaged & is_behind & has_turned)):
            nearest = self._nearest(boids.position[:, lost], step)
            along = dot(pose.turned(self.line.tangents[:, nearest]), boids.heading[:, lost])
            sense = np.sign(along) if self.settings.on_arrival == "patrol" else np.ones(len(lost))
            found = along * sense > 0.5
            state.carrot[lost[found]] = (self.line.distances[nearest] + self.lead * sense)[found]
            state.sense[lost[found]] = sense[found]

    def arrive(self, before: Boids, after: Boids, step: int) -> Boids:
        vanishes = self.settings.on_arrival == "vanish"
        return after.but(leaving=after.leaving | after[self.slot].done) if vanishes else after


def _lefts(tangents: np.ndarray) -> np.ndarray:
    """Carried along the line and eased back to level, so that lanes do not cross where it runs upright."""
    level, lefts = level_left(tangents), np.empty_like(tangents)
    left = level[:, 0]
    for at, tangent in enumerate(tangents.T):
        carried = across(left, tangent)
        pull = 0.1 * (1 - tangent[2] ** 2) + (length(carried) < 0.3)
        left = lefts[:, at] = unit(carried + level[:, at] * pull)
    return lefts
