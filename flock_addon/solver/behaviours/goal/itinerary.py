"""One flock's goals, and which leads to which."""

from dataclasses import dataclass

import numpy as np

from ....shot.flocks import Flock
from ....shot.placed import Goal
from ...clock import STEPS_PER_SECOND, Clock, Track
from ...navigation.destination import Destination

UNDECIDED, FREE = -1, -2  # in place of a stop's index


@dataclass(frozen=True, eq=False)
class Stop:
    """A goal as one flock sees it."""

    label: str
    on_arrival: str
    following: int  # the stop that a boid flies on to when it arrives
    afterwards: int  # and when this one has ended
    location: Track
    radius: Track
    reach: Track
    arrive_frame: int | None
    due: float  # that frame's time, or long ago
    opens: float
    closes: float

    @property
    def leads_to(self) -> int:
        return max(self.following, self.afterwards)

    def centre(self, time: float) -> np.ndarray:
        return self.location.at(time)[:, None]

    def meeting_place(self, time: float) -> np.ndarray:
        """Boids who are due on a frame make for where the goal will be then."""
        return self.centre(max(time, self.due))

    def radius_at(self, time: float) -> float:
        return float(self.radius.at(time))

    def drift(self, time: float) -> np.ndarray:
        return ((self.meeting_place(time) - self.meeting_place(time - 1)) * STEPS_PER_SECOND).astype(np.float32)


class Itinerary:
    def __init__(self, goals: tuple[Goal, ...], flock: Flock, clock: Clock) -> None:
        flock_goals = {at: goal for at, goal in enumerate(goals) if goal.acts_on(flock.name)}
        names = [goal.name for goal in flock_goals.values()]
        self.shot_indices, self.stops = np.array(list(flock_goals), np.int32), []
        for index, (at, goal) in enumerate(flock_goals.items()):
            onward = index + 1 if goal.next is None and index + 1 < len(flock_goals) else FREE
            onward = names.index(goal.next) if goal.next in names else onward
            following = onward if goal.on_arrival == "next" else FREE
            afterwards = FREE if goal.frame_end is None else onward
            location, radius, reach = (Track(keyed, clock) for keyed in (goal.location, goal.radius, goal.reach))
            label, frame = goal.label(f"goals[{at}]"), goal.arrive_frame
            due, opens = (-np.inf if first is None else clock.time(first) for first in (frame, goal.frame_start))
            closes = np.inf if goal.frame_end is None else clock.time(goal.frame_end)
            self.stops.append(
                Stop(label, goal.on_arrival, following, afterwards, location, radius, reach, frame, due, opens, closes)
            )
        self.starts = self._starts()
        self.opening_of = [stop.opens for stop in self.stops]  # for each, when boids first set out on its chain
        for index, stop in enumerate(self.stops):
            for later in self.onward_from(index):
                self.opening_of[later] = max(self.opening_of[later], stop.opens)
        self.has_chain = any(stop.on_arrival == "next" for stop in self.stops)

    def _starts(self) -> list[int]:
        """Goals that no other leads to, and the first of each closed loop."""
        led_to = {stop.leads_to for stop in self.stops}
        starts, covered = [], {FREE}
        for index in sorted(range(len(self.stops)), key=lambda index: index in led_to):
            if index not in covered:
                starts.append(index)
            while index not in covered:
                covered.add(index)
                index = self.stops[index].leads_to
        return starts

    def in_place_of(self, index: int, time: float) -> int:
        """This stop, or the first after it that has not ended. FREE if there is none, or that has yet to start."""
        for _ in self.stops:
            if index != FREE and time >= self.stops[index].closes:
                index = self.stops[index].afterwards
        return index if index != FREE and self.stops[index].opens <= time < self.stops[index].closes else FREE

    def onward_from(self, index: int) -> list[int]:
        """This stop and those that it leads to, each once."""
        chain = []
        while index != FREE and index not in chain:
            chain.append(index)
            index = self.stops[index].following
        return chain

    def destinations(self) -> list[Destination]:
        places = [
            Destination(f"goal {stop.label}", stop.meeting_place, stop.radius_at, index in self.starts, [], True)
            for index, stop in enumerate(self.stops)
        ]
        for stop, place in zip(self.stops, places, strict=True):
            if stop.leads_to != FREE:
                places[stop.leads_to].after.append(place)
        return places
