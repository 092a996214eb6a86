"""How far from a guide a follower can fly without touching an obstacle."""

import numpy as np

from ..shot.model import Shot
from ..solver.clock import STEP, Clock, period_of
from ..solver.collision.ground import ground_and_colliders
from ..solver.collision.threat_bodies import threat_bodies
from .draws import LAG_SECONDS

LOOK_AHEAD = 1.3  # of the wanted room, which is averaged later and may grow


class FreeSpace:
    def __init__(self, shot: Shot, index: int) -> None:
        flock, period = shot.flocks[index].at_its_fastest(), period_of(shot)
        self.clock = Clock(shot.first_birth_frame, shot.frame_count / (period * STEP) if period else shot.fps)
        _, self.colliders = ground_and_colliders((*shot.obstacles, *threat_bodies(shot)), flock, self.clock)
        self.wing, self.half_stride = flock.radius, flock.speed * flock.top_speed / shot.fps / 2

    def room(self, points: np.ndarray, frame: float, wanted: np.ndarray) -> np.ndarray:
        """Round each point, now and for as long as a follower may lag. It is not looked for far beyond the `wanted`."""
        if not self.colliders or not len(wanted):
            return np.full(len(wanted), np.inf)
        limit = np.hypot(LOOK_AHEAD * wanted + self.wing, self.half_stride).astype(float)
        distance, now = limit.copy(), self.clock.time(frame)
        self.colliders.go_to(int(now))
        for body in self.colliders.bodies:
            for time in now + np.linspace(0, LAG_SECONDS / STEP, 3 if body.moves else 1):
                local = body.to_local(points.astype(float), time)
                near = body.within(local, local, limit.max(), time)
                near = near[body.free_radius(local[:, near]) < distance[near]] if len(near) else near
                if len(near):
                    distance[near] = body.bvh(time).room(local[:, near], distance[near])[0]
        # A thin obstacle may be nearer between two frames than on either.
        room = np.sqrt(np.maximum(distance**2 - self.half_stride**2, 0)) - self.wing
        return np.maximum(room, 0)
