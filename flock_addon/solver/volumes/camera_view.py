"""A camera's view as a volume. Boids steer by the view as it will be when they get there."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ...shot.placed import Volume
from ...spatial.vectors import dot, length, transformed, unit
from ..clock import STEP, STEPS_PER_SECOND, Clock, PoseTrack, Track
from ..containment.edges import Edges
from .spaces import MOTION_STEPS, WING_ROOM, back_in

HORIZONS = (4, 8)  # seconds ahead, at which a boid makes sure that it can still reach the picture
KEEPING_UP = 0.35  # of its speed: as much as a boid counts on, to follow a pan or to reach the next shot
SAFE = np.array([0.89, 0.85, 0.88])  # of the picture's width, height and depth: a flock overshoots where it turns
CORE = np.array([0.5, 0.5, 0.6])  # the part that a species' own turns make for
CORNER_CUT = 0.7  # of its half width or half depth
SWAY = 0.3  # of the half width, by which that part lies to the left and right by turns, so that the picture is used
CROSSING = 0.45  # of its speed, at which a flock is expected to cross the picture
SIDES = np.array([-1, 1])


class Frustum(NamedTuple):
    normals: np.ndarray  # axis × plane, pointing out
    middle: np.ndarray
    distances: np.ndarray  # of each plane from the middle

    def depths(self, points: np.ndarray) -> np.ndarray:
        """How far each point lies inside the four sides, Far and Near."""
        return self.distances[:6] - transformed(self.normals.T[:6], points - self.middle)

    def excess(self, points: np.ndarray, span: float) -> np.ndarray:
        inset = self.distances - np.minimum(0.3 * self.distances, WING_ROOM * span)
        beyond = transformed(self.normals.T, (points - self.middle).astype(np.float32)) - inset.astype(np.float32)
        return (self.normals.astype(np.float32)[:, :, None] * np.maximum(beyond, 0)).sum(axis=1)


class Camera:
    def __init__(self, volume: Volume, clock: Clock) -> None:
        self.volume, self.pose = volume, PoseTrack(volume, clock)
        self.tracks = [Track(keyed, clock) for keyed in (volume.near, volume.far, volume.fov, volume.shift)]
        self.is_still = all(len(track.times) == 1 for track in (self.pose.location, self.pose.rotation, *self.tracks))
        self.frustum = lru_cache(512)(self._frustum)
        self.cuts = self._cuts(clock.time(clock.origin_frame + 1))

    def _frustum(self, time: float, side: int = 0, margin: float | None = None) -> Frustum:
        """Its safe part; its core on the left (-1) or right (1); or, given a margin, all that lies within that."""
        pose, (near, far, fov, shift) = self.pose.at(time), (track.at(time) for track in self.tracks)
        width, share = 2 * math.tan(math.radians(float(fov)) / 2), CORE if side else SAFE
        margin, share = (self.volume.margin, share) if margin is None else (margin, np.ones(3))
        half = np.array([1, 1 / self.volume.aspect]) * (0.5 - margin) * share[:2]
        shift = shift + np.array([side * SWAY * (0.5 - margin), 0])
        edges, depth = (shift[:, None] + half[:, None] * SIDES) * width, float(near + far) / 2
        zero = np.zeros(2)
        normals = unit(np.block([[SIDES, zero, zero], [zero, SIDES, zero], [*(SIDES * edges), SIDES]]))
        middle = np.array([*(shift * width), -1])[:, None] * depth
        distances = -dot(normals, middle)
        distances[4:] = float(far - near) / 2 * share[2]
        # The far corners are sharp, and would funnel a flock out through their tips. So they are cut off.
        cutting, reach = unit(normals[:, :2] + normals[:, 4:5]), depth + distances[4]
        corners = np.array([edges[0], [shift[1] * width] * 2, [-1, -1]]) * reach
        cut = dot(cutting, corners - middle) - CORNER_CUT * min(distances[0], distances[4])
        normals, distances = np.concatenate([normals, cutting], axis=1), np.concatenate([distances, cut])
        return Frustum(pose.turned(normals), pose.to_world(middle), distances[:, None])

    def _cuts(self, frame_steps: float) -> list[float]:
        """The last moment of each shot: from there the picture jumps, in a frame, by more than a flock could follow."""
        times = sorted(
            {time for track in (self.pose.location, self.pose.rotation, *self.tracks) for time in track.times}
        )
        pairs = [(first, last) for first, last in pairwise(times) if last - first < 1.5 * frame_steps]
        return [first for first, last in pairs if self._is_jump(self.frustum(first), self.frustum(last))]

    @staticmethod
    def _is_jump(before: Frustum, after: Frustum) -> bool:
        swing = length(after.normals - before.normals).max()
        return bool(swing > 0.15 or length(after.middle - before.middle)[0] > 0.4 * before.distances.min())

    def next_cut(self, time: float) -> float:
        return self.cuts[at] if (at := bisect_right(self.cuts, time - 1e-6)) < len(self.cuts) else math.inf


@dataclass(frozen=True)
class Picture:
    """What a camera sees from one step on, to a flock that cruises at this speed."""

    camera: Camera
    step: int
    speed: float
    side: int = 0

    def _at(self, time: float, margin: float | None = None) -> Frustum:
        return self.camera.frustum(0 if self.camera.is_still else time, self.side, margin)

    @property
    def room(self) -> float:
        return float(np.median(self._at(self.step).distances[:6:2]))

    def edges(self, position: np.ndarray, heading: np.ndarray) -> Edges:
        margin = self.camera.volume.margin
        now, steps = self._at(self.step, margin), self.camera.next_cut(self.step) - self.step
        distance = now.depths(position)
        if self.camera.is_still or steps < MOTION_STEPS:
            edges = Edges.of(-now.normals[:, :6, None], distance)
        else:
            speed = (distance - self._at(self.step + MOTION_STEPS, margin).depths(position)) / (MOTION_STEPS * STEP)
            edges = Edges.of(-now.normals[:, :6, None], distance, speed)
        # An edge that cannot be reached before the cut does not count.
        return edges if steps == math.inf else edges.without(distance > (steps - MOTION_STEPS) * STEP * self.speed)

    def outline(self, position: np.ndarray, heading: np.ndarray) -> Edges:
        """A boid is still seen beyond Far, and in the margin."""
        whole = self._at(self.step, 0)
        return Edges.of(-whole.normals[:, :4, None], whole.depths(position)[:4])

    def core(self) -> Self:
        crossing = 1.2 * float(self.camera.frustum(0).distances[0, 0]) / (CROSSING * self.speed) * STEPS_PER_SECOND
        return replace(self, side=1 - 2 * (int(self.step / crossing + 0.35) % 2))

    def way_in(self, position: np.ndarray, stride: np.ndarray, span: float) -> tuple[np.ndarray, np.ndarray]:
        seconds, cut = float(length(stride).mean()) / self.speed, self.camera.next_cut(self.step)
        # The edge of this shot counts only until the cut.
        steps = min(round(seconds * STEPS_PER_SECOND), cut - self.step)
        now, there = self._at(self.step), position + stride
        ahead = there if cut == math.inf else position + stride * (steps / STEPS_PER_SECOND / max(seconds, 1e-3))
        excess = 2 * now.excess(position, span) + self._at(self.step + steps).excess(ahead, span)
        if not self.camera.is_still:
            # The edge that a camera moves towards is nearest on the way, and it comes before any later picture.
            soon = self._at(self.step + steps // 3).excess(position + (ahead - position) / 3, span)
            excess = excess + 6 * soon
            later = self._falling_behind(there, seconds, cut, span)
            excess = excess + later * (dot(later, excess) >= 0)
        overshoot = length(excess)
        return back_in(excess, overshoot, (position - self._at(self.step + steps).middle).astype(np.float32)), overshoot

    def _falling_behind(self, points: np.ndarray, seconds: float, cut: float, span: float) -> np.ndarray:
        """How far each point lies from where a later picture could still be reached."""
        times = [self.step + horizon * STEPS_PER_SECOND for horizon in HORIZONS if horizon > seconds]
        worst = np.zeros(points.shape, np.float32)
        for time in [*times, *([cut + 2] if cut < self.step + 2 * HORIZONS[-1] * STEPS_PER_SECOND else [])]:
            excess = self._at(time).excess(points, span)
            reach = KEEPING_UP * self.speed * max((time - self.step) / STEPS_PER_SECOND - seconds, 0)
            excess = unit(excess) * np.maximum(length(excess) - reach, 0)
            worst = np.where(length(excess) > length(worst), excess, worst)
        return worst
