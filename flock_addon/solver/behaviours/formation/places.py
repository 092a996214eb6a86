"""A place for each boid in a formation, and the track that it flies there.

An animal that can hover holds its place. Any other either passes through the shape with the rest, if the hold is short,
or flies laps of a level racetrack that spans its own stroke of the shape.
"""

import math

import numpy as np

from ....shot.direction import Formation
from ....shot.flocks import Flock
from ....spatial.bvh import BVH
from ....spatial.partition import evenly_picked
from ....spatial.vectors import GRAVITY, UP, cross, length, level_left, ramp, smoothstep, unit
from ...clock import STEP, Pose, PoseTrack, Track
from ...rng import Rng
from ...steering.behaviour import Setup

MOST_SAMPLES, SAMPLES_EACH = 300_000, 12
PROBES = 14  # each way along a stroke
SLOWING_SECONDS = 1.2  # over which a flock eases from cruise as it comes to the shape
LAP_STRAIN = 0.8  # of its hardest turn
DEPTH_USED = 0.9
BLUR_SECONDS, BLUR_SIZE = 2.5, 0.14  # the shape comes into focus late; the size is a share of its own


class Places:
    def __init__(self, formation: Formation, key: str, setup: Setup, formed: float, dissolves: float) -> None:
        flock, rng = setup.flock, Rng(setup.shot.seed, setup.index)
        self.pose, self.vertices = PoseTrack(formation, setup.clock), Track(formation.vertices, setup.clock)
        self.formed, self.dissolves, self.cruise = formed, dissolves, flock.speed
        self.speed = flock.speed * min(flock.lowest_speed + 0.04, 1)
        self._scatter(formation, flock.count, rng, key)
        self._is_rigid, self._resting = len(self.vertices.times) == 1, self._anchors(formed, slice(None))
        self.middle = self._resting.mean(axis=1, keepdims=True)
        self.extent = float(length(self._resting - self.middle).max())
        pose = self.pose.at(formed)
        world = pose.turned(self._resting - self.middle)
        spread, axes = np.linalg.eigh(np.einsum("an,bn->ab", world, world) / world.shape[1])
        axes = axes.round(6)
        # A straight line has no one normal: take a level one.
        is_line = spread[1] < 1e-6 * spread[2]
        normal = level_left(axes[:, 2:]) if is_line else axes[:, :1] * np.sign(axes[np.abs(axes[:, 0]).argmax(), 0])
        self.is_flat, self.is_level = spread[0] <= 0.12 * spread[1] or is_line, abs(normal[2, 0]) > 0.75
        self.normal = _local(pose, normal)
        self.depth = DEPTH_USED * formation.depth or max(0.35 * self.extent, 4 * flock.gap)
        self._layer = rng.signed(np.arange(flock.count), f"{key} layer")[0]
        # Those in one layer move together, so that they need not dodge.
        turn, left = 2 * np.pi * self._layer, level_left(normal)
        self._blur = (left * np.cos(turn) + cross(normal, left) * np.sin(turn)) * min(
            BLUR_SIZE * self.extent, 0.4 * flock.speed
        )
        self._thickness = min(1.6 * flock.gap**3 / self.spacing**2, self.depth)
        self.is_still = flock.abilities.can_strafe or flock.abilities.on_ground or self._keeps_moving()
        passage = self.speed * (dissolves - formed) * STEP / 2
        self.can_pass = self.is_flat and not self.is_level and not self.is_still and passage < self.depth - flock.span
        self._passing_room = min(self._thickness, self.depth - passage)
        if not self.is_still:
            draw = rng.uniform(np.arange(flock.count), f"{key} lap")[0]
            self._lay_laps(flock, formation, pose, unit(axes[:, 2:] * (1 - UP)), draw)

    def _scatter(self, formation: Formation, count: int, rng: Rng, key: str) -> None:
        """Each place is a blend of a triangle's corners, so that it stays on a shape that deforms."""
        vertices = self.vertices.at(self.formed)
        sizes = np.cumsum(formation.sizes(vertices) + 1e-12)
        tries = np.arange(count * max(min(SAMPLES_EACH, MOST_SAMPLES // count), 1))
        corners = formation.triangles[sizes.searchsorted((tries + 0.5) * (sizes[-1] / len(tries)))].T
        a, b = rng.uniform(tries, f"{key} place", 2).astype(float)
        has_faces = len(formation.faces.sizes) > 0
        a = np.sqrt(a) if has_faces else a
        blend = np.array([1 - a, a * (1 - b), a * b])
        picked = evenly_picked((vertices.T[:, corners] * blend).sum(axis=1), count)
        self._corners, self._blend = corners[:, picked], blend[:, picked]
        self.spacing = math.sqrt(sizes[-1] / count) if has_faces else sizes[-1] / count

    def _anchors(self, time: float, which: np.ndarray | slice) -> np.ndarray:
        return (self.vertices.at(time).T[:, self._corners[:, which]] * self._blend[:, which]).sum(axis=1)

    def centre(self, time: float) -> np.ndarray:
        return self.pose.at(time).to_world(self.middle)

    def _keeps_moving(self) -> bool:
        """Whether the shape itself travels fast enough to keep a flyer in the air."""
        times, few = np.linspace(self.formed, min(self.dissolves, self.formed + 96), 5), slice(None, None, 16)
        moves = [
            self.pose.at(time + 0.5).to_world(self._anchors(time + 0.5, few))
            - self.pose.at(time - 0.5).to_world(self._anchors(time - 0.5, few))
            for time in times
        ]
        return bool(np.median(length(np.stack(moves, axis=1))) > 0.7 * self.speed * STEP)

    def _lay_laps(self, flock: Flock, formation: Formation, pose: Pose, longest: np.ndarray, draw: np.ndarray) -> None:
        corners = self.vertices.at(self.formed).T[:, formation.triangles.T]
        bvh, up, anchors = BVH(corners.transpose(1, 0, 2)), _local(pose, UP), self._resting
        turn = min(math.radians(flock.turn_rate), flock.acceleration * GRAVITY / self.speed)
        radius = self._radius = self.speed / (LAP_STRAIN * turn)
        along = _local(pose, longest) if self.is_level else unit(cross(up, self.normal))
        if not self.is_flat:
            a, b, c = self.vertices.at(self.formed).T[:, self._corners].transpose(1, 0, 2)
            tangent = cross(up, unit(cross(b - a, c - a)))
            along = unit(tangent + 0.05 * _local(pose, longest))
        self._along, self._aside = along + 0 * anchors, cross(up, along) + 0 * anchors
        low, high = (side * self._run(bvh, self._along * side, 1.5 * self.extent) for side in (-1, 1))
        self._straight = np.maximum(high - low - 2 * radius, 0)
        # It starts level with its anchor, so the shape is filled as evenly as the anchors are.
        share = np.where(high - low > self.spacing, -low / np.maximum(high - low, 1e-9), 2 * draw % 1)
        self._phase = np.where(draw < 0.5, share, 2 - share) * (self._straight + np.pi * radius)
        self._hub = self._along * ((low + high) / 2)
        if self.is_level:
            left, right = (self._run(bvh, self._aside * side, radius) for side in (1, -1))
            self._hub += self._aside * ((left - right) * np.where(np.maximum(left, right) < 0.9 * radius, 0.5, 1))
        room = self._thickness if self.is_level else min(self._thickness, max(self.depth - radius, 0))
        self._hub += self.normal * (self._layer * room * self.is_flat)

    def _run(self, bvh: BVH, direction: np.ndarray, most: float) -> np.ndarray:
        """How far the shape goes on from each anchor: out in even strides, and then by halving."""
        reached, going = np.zeros(direction.shape[1]), np.arange(direction.shape[1])
        near, stride = 0.15 * self.spacing, min(most / PROBES, self._radius)

        def holds(which: np.ndarray, distance: float) -> np.ndarray:
            points = self._resting[:, which] + direction[:, which] * (reached[which] + distance)
            return bvh.closest(points, near).triangle >= 0

        for _ in range(min(math.ceil(most / stride), 4 * PROBES) if most else 0):
            if len(going):
                going = going[holds(going, stride)]
                reached[going] += stride
        for part in stride / 2 ** np.arange(1, 5):
            reached += part * holds(np.arange(len(reached)), part)
        return reached

    def at(self, time: float, which: np.ndarray, sense: np.ndarray) -> np.ndarray:
        """`sense` is 1 or -1 for one that passes through along the normal or against it, and otherwise 0."""
        anchors = self._resting[:, which] if self._is_rigid else self._anchors(time, which)
        if self.is_still:
            offset = self.normal * (self._layer[which] * self._thickness * self.is_flat)
        else:
            offset = self._passing(time, which, sense) if sense.any() else np.zeros((3, 1))
            offset = offset if sense.all() else np.where(sense, offset, self._lapping(time, which))
        places = self.pose.at(time).to_world(anchors + offset)
        if time < self.formed:
            places += self._blur[:, which] * smoothstep(np.array((self.formed - time) * STEP / BLUR_SECONDS))
        return places

    def _passing(self, time: float, which: np.ndarray, sense: np.ndarray) -> np.ndarray:
        early = max(self.formed - time, 0) * STEP / SLOWING_SECONDS
        haste = (self.cruise - self.speed) * SLOWING_SECONDS * (math.hypot(1, early) - 1)
        flown = (time - (self.formed + self.dissolves) / 2) * STEP * self.speed - haste
        return self.normal * (sense * flown + self._layer[which] * self._passing_room)

    def _lapping(self, time: float, which: np.ndarray) -> np.ndarray:
        """Out along one side and back along the other. Before its first lap it comes in on a tangent."""
        straight, radius = self._straight[which], self._radius
        half, seconds = straight + np.pi * radius, (time - self.formed) * STEP
        laps, flown = np.divmod(self._phase[which] + max(seconds, -0.3) * self.speed, half)
        first, last = (ramp(metres / (np.pi / 2 * radius)) for metres in (flown, flown - half + np.pi / 2 * radius))
        angle, side = (first + last) * (np.pi / 2), 1 - 2 * (laps % 2)
        ahead = np.clip(flown - np.pi / 2 * radius, 0, straight) - straight / 2 - radius * np.cos(angle)
        coming = min(seconds + 0.3, 0) * self.speed
        ahead, aside = ahead + coming * np.sin(angle), radius * np.sin(angle) + coming * np.cos(angle)
        return self._hub[:, which] + (self._along[:, which] * ahead - self._aside[:, which] * aside) * side


def _local(pose: Pose, direction: np.ndarray) -> np.ndarray:
    return pose.to_local(pose.origin + direction)
