"""Flying in long, loose lines: each keeps near the track of those ahead, as far behind as suits it for the moment."""

from dataclasses import dataclass

import numpy as np

from ...spatial.vectors import GRAVITY, across, capped, dot, ramp
from ..state import Attributes, Boids, Slot, attribute
from ..steering.view import View, WeightedRule
from .trait import Surroundings, Trait

NEAREST, FURTHEST = 0.15, 3.0  # gaps that it likes between it and the next ahead
WHIM_SECONDS = 17  # in which that liking comes and goes
EASY_SEARCH = 4.5  # gaps to the furthest of its neighbours, in a line that is long enough
LEEWAY = 0.9  # gaps that it may lie off the track


@dataclass(slots=True)
class StragglingState(Attributes):
    lag: np.ndarray = attribute(np.float32)  # metres that it likes to be behind


STRAGGLING = Slot("straggling", StragglingState)


@dataclass
class Straggling(Trait):
    slot = STRAGGLING
    pull: float  # in g

    def rules(self) -> list[WeightedRule]:
        return [("cohesion", self._trailing)]

    def _trailing(self, view: View) -> np.ndarray:
        near, gap = view.neighbours, view.flock.gap
        ahead = dot(near.offset, view.heading[:, None])
        # Only those who go its way are in its line.
        leads = (ahead > 0) & (dot(near.relative_velocity, view.heading[:, None]) > -0.6 * view.speed)
        share = leads / np.maximum(leads.sum(axis=0, dtype=np.float32), 1)
        aside, drift = (
            across((own * share).sum(axis=1), view.heading) for own in (near.offset, near.relative_velocity)
        )
        line_up = (aside - capped(aside, LEEWAY * gap * view.boids.mood[2])) * 0.5 + drift * 0.7
        room = np.where(leads, ahead, np.float32(np.inf)).min(axis=0) - view.boids[STRAGGLING].lag
        haste = (ramp(0.5 + room / (3 * gap)) - 0.35) * (0.6 * leads.any(axis=0))
        # While they are bunched, the front hurries and the back dawdles.
        known = view.perception
        front = dot(known.body_offset, view.heading) / -(known.body_distance + gap)
        haste = (
            haste + front * np.maximum(1.6 * (1 - known.search_radius / (EASY_SEARCH * gap)), -0.6)
        ) * view.gathering
        return (line_up * view.freedom + view.heading * (haste * GRAVITY)) * (self.pull * view.sociability)

    def update(self, boids: Boids, survey: Surroundings) -> StragglingState | None:
        if not survey.is_look:
            return None
        whim = 0.5 + 0.5 * np.sin(2 * np.pi * (boids.mood[0] + survey.seconds / WHIM_SECONDS * (0.5 + boids.mood[1])))
        return StragglingState((NEAREST + (FURTHEST - NEAREST) * whim**3) * self.flock.gap)
