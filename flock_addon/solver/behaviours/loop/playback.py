"""A flock's closed trail, as the states from which frames are sampled."""

from dataclasses import dataclass

import numpy as np

from ....spatial.quaternions import nearest_sign
from ...guidance.recorded_trail import RecordedTrail
from ...state import NO_COUNTS, Boids, Counts, FlockState, Previous


@dataclass(frozen=True)
class Playback:
    trail: RecordedTrail
    overrides: dict[int, Counts]  # by row
    births: np.ndarray

    def on(self, step: int, state: FlockState) -> FlockState:
        """The state on this step, after one that is a step earlier or has no boids yet."""
        trail = self.trail
        row, earlier = (step - trail.first) % len(trail), (step - trail.first - 1) % len(trail)
        was_there, is_there = trail.is_there[earlier], trail.is_there[row]
        old = np.flatnonzero(is_there & was_there)
        ids = np.concatenate([old, np.flatnonzero(is_there & ~was_there)])
        position, velocity, rotation = (
            array[earlier].take(old, axis=1) for array in (trail.position, trail.velocity, trail.rotation)
        )
        # A rotation may have come round to its negative, at the seam or at the join.
        like = np.zeros_like(trail.rotation[row])
        like[:, state.boids.ids] = state.boids.rotation
        like[:, old] = rotation = nearest_sign(rotation, like[:, old])
        is_young = ~(was_there & trail.is_there[earlier - 1])[ids]
        boids = Boids.blank(
            len(ids),
            ids=ids.astype(np.int32),
            born=np.where(is_young, step - was_there[ids] + self.births[ids] % 1, -np.inf),
            position=trail.position[row].take(ids, axis=1).astype(float),
            velocity=trail.velocity[row].take(ids, axis=1),
            rotation=nearest_sign(trail.rotation[row].take(ids, axis=1), like.take(ids, axis=1)),
            activity=trail.activity[row, ids],
        )
        counts = tuple(map(sum, zip(state.overrides, self.overrides.get(row, NO_COUNTS), strict=True)))
        return FlockState(boids, Previous(position.astype(float), velocity, rotation), state.shown, self.births, counts)
