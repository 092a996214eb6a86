"""Patrolling waypoints at random, without doubling back."""

import numpy as np

from ...shot.direction import Network
from ...spatial.bvh import BVH
from ...spatial.vectors import dot, length
from ..clock import Track
from ..state import Boids
from .behaviour import Behaviour, Moment, Notes, Stage, Wish
from .manoeuvres import approach


class NetworkPatrol(Behaviour):
    def __init__(self, network: Network, key: str, stage: Stage) -> None:
        super().__init__(network, key, stage)
        used, edges = np.unique(network.edges, return_inverse=True)
        pairs = edges.reshape(-1, 2)
        origins, self.exits = np.unique(np.concatenate([pairs, pairs[:, ::-1]]), axis=0).T
        self.points, self.radius = network.vertices[used].T.copy(), Track(network.radius, stage.clock)
        self.exit_counts = np.bincount(origins)
        self.exit_starts = np.cumsum(self.exit_counts) - self.exit_counts
        self.edges = pairs.T
        self.bvh = BVH(np.array([self.points] * 3))

    def fresh_notes(self, count: int) -> Notes:
        return super().fresh_notes(count) | {"next": np.zeros(count, np.intp), "last": np.full(count, -1)}

    def triggers(self, boids: Boids, notes: Notes, moment: Moment) -> np.ndarray:
        if not (reach := float(self.reach.at(moment.step))):
            return np.ones(len(boids), bool)
        return notes["engaged"] | (
            self.bvh.closest(self.pose.at(moment.step).to_local(boids.position), reach).triangle >= 0
        )

    def begin(self, boids: Boids, notes: Notes, who: np.ndarray, step: int) -> None:
        notes["next"][who] = self.bvh.closest(self.pose.at(step).to_local(boids.position[:, who]), 1e9).triangle

    def resume(self, boids: Boids, notes: Notes, moment: Moment, time: float) -> None:
        """Each flies on along the edge that it is nearest, the way that it faces."""
        super().resume(boids, notes, moment, time)
        pose, who = self.pose.at(time), np.flatnonzero(notes["engaged"])
        starts, ends = (self.points[:, end] for end in self.edges)
        edge = BVH(np.array([starts, ends, ends])).closest(pose.to_local(boids.position[:, who]), 1e9).triangle
        onward = dot(pose.turned((ends - starts)[:, edge]), boids.heading[:, who]) > 0
        notes["last"][who], notes["next"][who] = np.where(onward, self.edges[:, edge], self.edges[::-1, edge])

    def wish(self, boids: Boids, notes: Notes, who: np.ndarray, moment: Moment) -> Wish:
        radius = float(self.radius.at(moment.step))
        offset = self.pose.at(moment.step).to_world(self.points[:, notes["next"][who]]) - boids.position[:, who]
        offset[2] *= self.flock.body != "walker"
        arrived = who[length(offset) <= radius]
        here, last = notes["next"][arrived], notes["last"][arrived]
        start, count = self.exit_starts[here], self.exit_counts[here]
        # Draw among all exits but the last one listed, which then stands in for the way back.
        draw = self.rng.uniform(boids.ids[arrived], f"{self.key} exit {moment.step}")[0]
        chosen = self.exits[start + (draw * (count - (last >= 0))).astype(np.intp)]
        notes["next"][arrived], notes["last"][arrived] = (
            np.where(chosen == last, self.exits[start + count - 1], chosen),
            here,
        )
        return Wish(
            approach(self.flock, offset, boids.lane[:, who], boids.heading[:, who], 0 * offset, radius), sociable=0.5
        )
