"""The boids that a perch's Share leaves in the air circle above those who land, instead of following them down."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ....flight.arrays import Activity
from ....shot.direction import Perch
from ....spatial.vectors import UP, ramp, smoothstep
from ...clock import STEP, PoseTrack
from ...guidance.circling import circling, circling_radius
from ...state import Attributes, Boids, Slot, attribute
from ...steering.behaviour import Behaviour, Bid, Setup, World
from ...steering.contract import Proposal
from .glide import Glide
from .shares import landers
from .state import NO_SPOT, PerchState

BLEND_SECONDS = 1.0


@dataclass(slots=True)
class OverheadState(Attributes):
    degree: np.ndarray = attribute(np.float32)  # how far it has blended in, from 0 to 1


class StayingUp(Behaviour[OverheadState]):
    state, activity = OverheadState, Activity.CRUISING

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        items = [] if setup.flock.abilities.on_ground else setup.items("perches")
        return [cls(perch, key, setup) for perch, key in reversed(items) if 0 < perch.share < 1]

    def __init__(self, perch: Perch, key: str, setup: Setup) -> None:
        super().__init__(f"{key} overhead", setup)
        flock, self.perch, self.pose = setup.flock, Slot(key, PerchState), PoseTrack(perch, setup.clock)
        self.stays_up = ~landers(perch, flock, setup.shot.perches)
        self.radius = circling_radius(flock, Glide(flock).length)
        self.lift = UP * (-1 if perch.hang else 1) * (0.6 * self.radius + flock.girth(flock.count))

    def bid(self, boids: Boids, state: OverheadState, world: World) -> Bid:
        if not self._seated(boids).any():
            state.degree[:] = 0
        else:
            state.degree = ramp(state.degree + STEP / BLEND_SECONDS) * self.stays_up[boids.ids]
        who = np.flatnonzero(state.degree)
        return Bid(who, smoothstep(state.degree[who]))

    def _seated(self, boids: Boids) -> np.ndarray:
        """Those who have a seat, or are bound for one."""
        return boids[self.perch].spot != NO_SPOT

    def propose(self, boids: Boids, state: OverheadState, who: np.ndarray, world: World) -> Proposal:
        seats = boids[self.perch].seat[:, self._seated(boids)].mean(axis=1, keepdims=True)
        now, later = (self.pose.at(world.step + ahead).to_world(seats) for ahead in (0, 1))
        offset, drift = now + self.lift - boids.position[:, who], (later - now) / STEP
        return replace(circling(self.flock, boids, who, offset, drift, self.radius, world.step), wariness=1.0)
