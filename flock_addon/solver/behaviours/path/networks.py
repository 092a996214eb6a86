"""Patrolling waypoints at random, without doubling back."""

from dataclasses import dataclass

import numpy as np

from ....shot.direction import Network
from ....spatial.bvh import BVH
from ....spatial.vectors import dot, length, unit
from ...clock import Track
from ...guidance.seek import LANE_SHARE, approach, in_lane
from ...modes import offsets_to
from ...state import Boids, attribute
from ...steering.behaviour import Setup, World
from ...steering.contract import Proposal
from ...steering.triggered import Engagement, Triggered


@dataclass(slots=True)
class NetworkState(Engagement):
    next: np.ndarray = attribute(np.int32)  # waypoints
    last: np.ndarray = attribute(np.int32, first=-1)


class NetworkPatrol(Triggered[NetworkState]):
    section, state = "networks", NetworkState

    def __init__(self, network: Network, key: str, setup: Setup) -> None:
        super().__init__(network, key, setup)
        used, edges = np.unique(network.edges, return_inverse=True)
        pairs = edges.reshape(-1, 2)
        origins, self.exits = np.unique(np.concatenate([pairs, pairs[:, ::-1]]), axis=0).T
        self.points, self.radius = network.vertices[used].T.copy(), Track(network.radius, setup.clock)
        self.exit_counts = np.bincount(origins)
        self.exit_starts = np.cumsum(self.exit_counts) - self.exit_counts
        self.edges = pairs.T
        self.bvh = BVH(np.array([self.points] * 3))

    def triggers(self, boids: Boids, state: NetworkState, world: World) -> np.ndarray:
        if not (reach := float(self.reach.at(world.step))):
            return np.ones(len(boids), bool)
        return state.engaged | (
            self.bvh.closest(self.pose.at(world.step).to_local(boids.position), reach).triangle >= 0
        )

    def begin(self, boids: Boids, state: NetworkState, who: np.ndarray, step: int) -> None:
        state.next[who] = self.bvh.closest(self.pose.at(step).to_local(boids.position[:, who]), 1e9).triangle

    def resume(self, boids: Boids, state: NetworkState, world: World, time: float) -> None:
        """Each flies on along the edge that it is nearest, the way that it faces."""
        super().resume(boids, state, world, time)
        pose, who = self.pose.at(time), np.flatnonzero(state.engaged)
        starts, ends = (self.points[:, end] for end in self.edges)
        edge = BVH(np.array([starts, ends, ends])).closest(pose.to_local(boids.position[:, who]), 1e9).triangle
        onward = dot(pose.turned((ends - starts)[:, edge]), boids.heading[:, who]) > 0
        state.last[who], state.next[who] = np.where(onward, self.edges[:, edge], self.edges[::-1, edge])

    def propose(self, boids: Boids, state: NetworkState, who: np.ndarray, world: World) -> Proposal:
        radius = float(self.radius.at(world.step))
        offset = offsets_to(self.pose.at(world.step).to_world(self.points[:, state.next[who]]), boids, who)
        arrived = who[(length(offset) <= radius) & self.has_won(boids, who)]
        here, last = state.next[arrived], state.last[arrived]
        start, count = self.exit_starts[here], self.exit_counts[here]
        # Draw among all exits but the last one listed, which then stands in for the way back.
        draw = self.rng.uniform(boids.ids[arrived], f"{self.key} exit {world.step}")[0]
        chosen = self.exits[start + (draw * (count - (last >= 0))).astype(np.intp)]
        state.next[arrived] = np.where(chosen == last, self.exits[start + count - 1], chosen)
        state.last[arrived] = here
        aside = in_lane(unit(offset), boids.lane[:, who]) * (LANE_SHARE * radius)
        return Proposal(approach(self.flock, boids, who, offset, radius, aside), sociability=0.5)
