"""How far from a guide a follower can fly without touching an obstacle, or being seen to vanish at a roost."""

import math

import numpy as np

from ..shot.model import Shot
from ..solver.clock import STEP, Clock, PoseTrack, period_of
from ..solver.collision.bodies import Body
from ..solver.collision.ground import ground_and_colliders
from ..solver.collision.threat_bodies import threat_bodies
from .draws import LAG_SECONDS

ROOST_ROOM = 0.3  # of the height of its plants, and of the distance to them
LOOK_AHEAD = 1.3  # of the wanted room, which is averaged later and may grow


class FreeSpace:
    def __init__(self, shot: Shot, index: int) -> None:
        flock, period = shot.flocks[index].at_its_fastest(), period_of(shot)
        self.clock = Clock(shot.first_birth_frame, shot.frame_count / (period * STEP) if period else shot.fps)
        _, self.colliders = ground_and_colliders((*shot.obstacles, *threat_bodies(shot)), flock, self.clock)
        self.roosts = [(roost, PoseTrack(roost, self.clock)) for roost in shot.roosts if roost.acts_on(flock.name)]
        self.wing, self.speed = flock.radius, flock.speed
        self.half_stride = flock.speed * flock.top_speed / shot.fps / 2

    def room(self, points: np.ndarray, frame: float, wanted: np.ndarray) -> np.ndarray:
        """Round each point, now and for as long as a follower may lag. It is not looked for far beyond the `wanted`.

        Where an obstacle moves over the point itself in that time, it is below 0: the distance to catch up.
        """
        room = np.full(len(wanted), np.inf)
        now, points = self.clock.time(frame), points.astype(float)
        for roost, pose in self.roosts:
            x, y, z = points - pose.at(now).origin
            distance = np.hypot(np.maximum(np.hypot(x, y) - roost.radius, 0), np.maximum(z - roost.height, 0))
            room = np.minimum(room, ROOST_ROOM * (roost.height + distance))
        if not self.colliders or not len(wanted):
            return room
        self.colliders.go_to(int(now))
        for body in self.colliders.bodies:
            for steps in range(math.ceil(LAG_SECONDS / STEP) + 1 if body.moves else 1):
                gap = self._gap(body, points, now + steps, LOOK_AHEAD * wanted)
                too_late = max(LAG_SECONDS - max(steps - 1, 0) * STEP, 0) * body.moves
                room = np.minimum(room, np.where(gap < 0, -too_late * self.speed, gap))
        return room

    def _gap(self, body: Body, points: np.ndarray, time: float, most: np.ndarray) -> np.ndarray:
        """Between a wing tip and the body, within half a frame of the point and half a step of the time."""
        local, blur = body.to_local(points, time), self.half_stride
        if body.moves:
            blur = blur + body.shift(points, time - 0.5, time + 0.5) / 2
        distance = np.hypot(most + self.wing, blur).astype(float)
        near = body.within(local, local, distance.max(), time)
        near = near[body.free_radius(local[:, near]) < distance[near]] if len(near) else near
        if len(near):
            distance[near] = body.bvh(time).room(local[:, near], distance[near])[0]
        # A thin obstacle may be nearer between two moments than on either.
        return np.sqrt(np.maximum(distance**2 - blur**2, 0)) - self.wing
