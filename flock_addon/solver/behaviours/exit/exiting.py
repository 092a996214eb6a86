"""A volume's Exit Frame: the flock leaves as one, at the last moment, by the way that is quickest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ....flight.arrays import Activity
from ....shot.placed import Volume
from ....spatial.vectors import angle_between, clipped, dot, ramp, smoothstep
from ...clock import STEP, STEPS_PER_SECOND
from ...state import Attributes, Boids, attribute
from ...steering.behaviour import Behaviour, Bid, Setup, World
from ...steering.contract import Proposal
from ...volumes.bounds import space_over_time
from ...wind import ground_velocity

_BEARINGS = np.arange(12) * (np.pi / 6)
WAYS = np.array([np.cos(_BEARINGS), np.sin(_BEARINGS), 0 * _BEARINGS], np.float32)
LOOK_STEPS, SCOUTS = 4, 200
SPARE_SECONDS = 0.4  # by which the last is out early
EASING_SECONDS = 0.4
WARY_SECONDS = 2.0  # of flight from the space, within which one that is out keeps flying away


@dataclass(slots=True)
class ExitState(Attributes):
    way: np.ndarray = attribute(np.float32, 3)  # zero until it sets out
    degree: np.ndarray = attribute(np.float32)


class Exiting(Behaviour[ExitState]):
    state, activity = ExitState, Activity.CRUISING

    def __init__(self, volume: Volume, key: str, setup: Setup) -> None:
        super().__init__(f"exit {key}", setup)
        assert volume.exit_frame is not None
        self.setup, self.volume, self.label = setup, volume, volume.label(key)
        self.due, self.space = setup.clock.time(volume.exit_frame), space_over_time(volume, self.flock, setup.clock)

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        return [cls(volume, key, setup) for volume, key in setup.items("volumes") if volume.exit_frame is not None]

    def _metres(self, position: np.ndarray, way: np.ndarray, step: int) -> np.ndarray:
        """How far each must fly that way to be out for good, wings and all. It is negative for one that is."""
        walls = self.space(max(step, int(self.due))).outline(position, way)
        closing = -dot(walls.normal, way[:, None])
        return np.where(closing > 0.05, (walls.distance + self.flock.span) / np.maximum(closing, 0.05), 1e6).min(axis=0)

    def _quickest(self, boids: Boids, step: int) -> tuple[np.ndarray, float]:
        """A level way out that the set does not block, and the seconds that it takes the last boid."""
        flock, few = self.flock, np.arange(0, len(boids), -(-len(boids) // SCOUTS))
        ways, position = WAYS.repeat(len(few), axis=1), np.tile(boids.position[:, few], WAYS.shape[1])
        turns = angle_between(np.tile(boids.heading[:, few], WAYS.shape[1]), ways)
        metres = np.maximum(self._metres(position, ways, step), 0)
        lost = (turns - np.sin(turns)) * (1.5 * flock.turning_radius) + turns * (0.3 * flock.speed)
        seconds = (metres + lost).reshape(-1, len(few)).max(axis=1) / flock.speed + EASING_SECONDS
        cost = seconds
        if self.setup.colliders and seconds.min() > 0.5 * (self.due - step) * STEP:
            is_clear = self.setup.colliders.is_clear(position, position + ways * np.minimum(metres, 1e4), step)
            cost = seconds * (3 - 2 * is_clear.reshape(-1, len(few)).mean(axis=1))
        return WAYS[:, [cost.argmin()]], float(seconds[cost.argmin()])

    def bid(self, boids: Boids, state: ExitState, world: World) -> Bid:
        step, has_way = world.step, state.way.any(axis=0)
        if has_way.any():
            state.way[:, ~has_way] = state.way[:, [has_way.argmax()]]
        elif step % LOOK_STEPS == 0:
            way, seconds = self._quickest(boids, step)
            state.way[:] = way * (seconds + SPARE_SECONDS + LOOK_STEPS * STEP > (self.due - step) * STEP)
        if (wanted := state.way.any(axis=0)).any() and step > self.due:
            margin = WARY_SECONDS * self.flock.speed + 2 * self.flock.turning_radius
            wanted &= self._metres(boids.position, state.way, step) > -margin
        state.degree = ramp(state.degree + (wanted * np.float32(2) - 1) * (STEP / EASING_SECONDS))
        who = np.flatnonzero(state.degree)
        return Bid(who, smoothstep(state.degree[who]))

    def propose(self, boids: Boids, state: ExitState, who: np.ndarray, world: World) -> Proposal:
        flock, way, pace = self.flock, state.way[:, who], 1.0
        if (seconds := (self.due - world.step) * STEP) > 0:
            # All fly at the pace that gets the last one out, so the flock keeps its shape.
            metres, wind = (
                self._metres(boids.position[:, who], way, world.step),
                ground_velocity(boids) - boids.velocity,
            )
            needed = (metres / max(seconds - SPARE_SECONDS, 0.2) - dot(wind[:, who], way)) / boids.cruise[who]
            is_turned = dot(boids.heading[:, who], way).mean() > 0.9 and metres.max() > 0
            pace = float(clipped(needed.max(), max(flock.lowest_speed, 0.6) if is_turned else 1, flock.top_speed))
        return Proposal(way / min(flock.instincts.goal_time, 0.6), pace, streaming=0.0, confinement=0.0)

    def arrive(self, before: Boids, after: Boids, step: int) -> Boids:
        if step == int(self.due) and len(after):
            is_inside = self.space(step).outline(after.position, after.heading).distance.min(axis=0) > 0
            if count := int(is_inside.sum()):
                seconds = self._quickest(after, step)[1]
                frame = round(self.setup.clock.frame(step + seconds * STEPS_PER_SECOND))
                self.setup.warnings[
                    f"Flock {self.flock.label(self.setup.index)} still has {count:,} boids in volume {self.label} on"
                    f" its Exit Frame. Use frame {frame} or later, or raise Speed"
                ] = None
        return after
