"""The goals of one flock that have an Arrive Frame, and how far each boid is from its next."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ....spatial.vectors import across, length, ramp
from ...guidance.arrival_timing import ArrivalTimer, Leg, birthplace, median_birth
from ...navigation.destination import Destination
from ...spawn import Spawner
from ...state import Boids
from ...steering.behaviour import Setup
from .itinerary import FREE, Itinerary, Stop

USUAL_MISS, WIDEST_MISS = 0.5, 0.75  # of a goal's radius, by which a boid's line passes its middle
SETTLED_SECONDS = 0.8  # from a goal, within which a boid keeps to its present line


class Timetable:
    def __init__(self, itinerary: Itinerary, places: list[Destination], setup: Setup) -> None:
        self.stops, self.places, self.timers = itinerary.stops, places, dict[int, ArrivalTimer]()
        self.speed = setup.flock.speed
        self.chains = [itinerary.onward_from(index) for index in range(len(self.stops))]
        for index, stop in enumerate(self.stops):
            if stop.arrive_frame is None:
                continue
            ways = {
                spawner: self._way_to(index, itinerary, spawner) for spawner in setup.spawners if spawner.emitter.count
            }
            if found := {spawner: way for spawner, way in ways.items() if way}:
                chain, departure, start = found[max(found, key=lambda spawner: spawner.emitter.count)]
                spawners = list(found)
                leg = self._leg(chain, max(departure, median_birth(spawners)), start)
                self.timers[index] = ArrivalTimer(f"goal {stop.label}", stop.arrive_frame, leg, spawners, setup)

    def _way_to(self, index: int, itinerary: Itinerary, spawner: Spawner) -> tuple[list[int], float, np.ndarray] | None:
        """The stops by which these boids come to this one, when they set out on those, and from where."""
        start, born = birthplace([spawner]), median_birth([spawner])
        changes = {time for stop in self.stops for time in (stop.opens, stop.closes) if born < time < np.inf}
        for time in sorted({born, *changes}):
            firsts = {itinerary.in_place_of(first, time) for first in itinerary.starts} - {FREE}
            ranks = {(-itinerary.opening_of[at], length(self.stops[at].centre(time) - start)[0], at) for at in firsts}
            if ranks and index in (chain := self.chains[min(ranks)[2]]):
                return chain[: chain.index(index) + 1], time, start
            start = self.stops[chain[-1]].centre(time) if ranks else start
        return None

    def _leg(self, chain: list[int], departure: float, start: np.ndarray) -> Leg:
        """From the last mark before the chain's end, or else from birth."""
        for at, index in reversed(list(enumerate(chain[:-1]))):
            if (stop := self.stops[index]).arrive_frame is not None:
                chain, departure, start = chain[at + 1 :], stop.due, stop.centre(stop.due)
                break
        first, step = self.stops[chain[0]], int(departure)
        return Leg(departure, start, first.meeting_place(step), lambda: float(self._metres(chain, start, step)[0]))

    def _metres(self, chain: list[int], points: np.ndarray, step: int, heading: np.ndarray | None = None) -> np.ndarray:
        """Through these stops, to the edge of the last. A boid turns for the next as soon as it touches one."""
        metres = self.places[chain[0]].distance(points, step) - self.stops[chain[0]].radius_at(step)
        for here, there in pairwise(chain):
            onward = self.places[there].distance(self.places[here].centre(step), step)
            metres = metres + onward - self.stops[there].radius_at(step) + 0.5 * self.stops[here].radius_at(step)
        stop = self.stops[chain[-1]]
        radius, miss = stop.radius_at(step), np.full(len(metres), USUAL_MISS)
        if heading is not None:
            seen = np.minimum(length(across(stop.meeting_place(step) - points, heading)) / radius, WIDEST_MISS)
            miss += (seen - miss) * ramp(2 - metres / (SETTLED_SECONDS * self.speed))
        # A ball is further off for one who does not fly at its middle.
        return np.sqrt((np.maximum(metres, 0) + radius) ** 2 - (miss * radius) ** 2) - radius * np.sqrt(1 - miss**2)

    def _pending(self, index: int, noticed: np.ndarray, last_mark: np.ndarray) -> np.ndarray:
        """The boids that have yet to reach this goal, including those that have no goal yet."""
        leads_here = np.array([*(index in chain for chain in self.chains), True, True])
        return leads_here[noticed] & (last_mark < self.stops[index].due)

    def journeys(
        self, boids: Boids, noticed: np.ndarray, last_mark: np.ndarray, who: np.ndarray, step: int
    ) -> Iterator[tuple[ArrivalTimer, np.ndarray, np.ndarray, int]]:
        """Each mark that is next for some of `who`: which of them, their metres to go, and how many more it needs."""
        if not self.timers:
            return
        next_mark, metres = np.full(len(who), FREE), np.zeros(len(who))
        for first in np.unique(noticed[who]).tolist():
            at, chain = np.flatnonzero(noticed[who] == first), self.chains[first]
            for place, index in enumerate(chain):
                if index in self.timers and (is_next := last_mark[who[at]] < self.stops[index].due).any():
                    bound_here, at = at[is_next], at[~is_next]
                    next_mark[bound_here] = index
                    position, heading = boids.position[:, who[bound_here]], boids.heading[:, who[bound_here]]
                    metres[bound_here] = self._metres(chain[: place + 1], position, step, heading)
        for index, timer in self.timers.items():
            if len(at := np.flatnonzero(next_mark == index)):
                yield timer, at, metres[at], timer.missing(boids, self._pending(index, noticed, last_mark), step)

    def note_arrivals(
        self, stop: Stop, boids: Boids, noticed: np.ndarray, last_mark: np.ndarray, count: int, step: int
    ) -> None:
        if timer := self.timers.get(index := self.stops.index(stop)):
            timer.note_arrivals(timer.missing(boids, self._pending(index, noticed, last_mark), step - 1), count, step)
