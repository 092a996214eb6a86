"""Flying in long, loose lines: each keeps near the track of those ahead, at a distance that slowly varies."""

from dataclasses import dataclass

import numpy as np

from ...spatial.vectors import GRAVITY, across, capped, dot, ramp
from ..state import Attributes, Boids, Slot, attribute
from ..steering.view import View, WeightedRule
from .trait import Surroundings, Trait

NEAREST, FURTHEST = 0.15, 3.0  # the range of its preferred distance to the boid ahead, in gaps
LAG_PERIOD = 17  # seconds in which that distance oscillates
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
            across((vectors * share).sum(axis=1), view.heading) for vectors in (near.offset, near.relative_velocity)
        )
        line_up = (aside - capped(aside, LEEWAY * gap * view.boids.randoms[2])) * 0.5 + drift * 0.7
        room = np.where(leads, ahead, np.float32(np.inf)).min(axis=0) - view.boids[STRAGGLING].lag
        haste = (ramp(0.5 + room / (3 * gap)) - 0.35) * (0.6 * leads.any(axis=0))
        # While they are bunched, the front hurries and the back dawdles.
        perception = view.perception
        front = dot(perception.far_offset, view.heading) / -(perception.far_distance + gap)
        haste = (
            haste + front * np.maximum(1.6 * (1 - perception.search_radius / (EASY_SEARCH * gap)), -0.6)
        ) * view.gathering
        return (line_up * view.freedom + view.heading * (haste * GRAVITY)) * (self.pull * view.sociability)

    def update(self, boids: Boids, surroundings: Surroundings) -> StragglingState | None:
        if not surroundings.is_look:
            return None
        cycle = 0.5 + 0.5 * np.sin(
            2 * np.pi * (boids.randoms[0] + surroundings.seconds / LAG_PERIOD * (0.5 + boids.randoms[1]))
        )
        return StragglingState((NEAREST + (FURTHEST - NEAREST) * cycle**3) * self.flock.gap)
