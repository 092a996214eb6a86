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
    following: int
    location: Track
    radius: Track
    reach: Track
    arrive_frame: int | None
    due: float  # that frame's time, or long ago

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
            following = FREE
            if goal.on_arrival == "next" and goal.next is None and index + 1 < len(flock_goals):
                following = index + 1
            elif goal.on_arrival == "next" and goal.next in names:
                following = names.index(goal.next)
            location, radius, reach = (Track(keyed, clock) for keyed in (goal.location, goal.radius, goal.reach))
            label, frame = goal.label(f"goals[{at}]"), goal.arrive_frame
            due = -np.inf if frame is None else clock.time(frame)
            self.stops.append(Stop(label, goal.on_arrival, following, location, radius, reach, frame, due))
        self.starts = self._starts()
        self.has_chain = any(stop.on_arrival == "next" for stop in self.stops)

    def _starts(self) -> list[int]:
        """Goals that no other leads to, and the first of each closed loop."""
        led_to = {stop.following for stop in self.stops}
        starts, covered = [], {FREE}
        for index in sorted(range(len(self.stops)), key=lambda index: index in led_to):
            if index not in covered:
                starts.append(index)
            while index not in covered:
                covered.add(index)
                index = self.stops[index].following
        return starts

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
            if stop.following != FREE:
                places[stop.following].after.append(place)
        return places
