"""Flying into a vortex at one end, and round inside its wall."""

from dataclasses import dataclass

import numpy as np

from ....shot.direction import Vortex
from ....spatial.vectors import TINY, UP, clipped, cross, dot, hypot, length, ramp, unit
from ...clock import STEP, Track
from ...navigation.destination import Destination
from ...perception.neighbours import PERCEPTION
from ...state import Boids, attribute
from ...steering.behaviour import Setup, World
from ...steering.contract import NOWHERE, Proposal
from ...steering.rules.seeking import HOVER_SECONDS
from ...steering.triggered import Engagement, Triggered
from ...wind import ground_velocity

LANE_SHARE = 0.3  # of the wall's thickness, to each side of its middle
CLOSING_SECONDS = 0.8  # in which a boid makes up its distance from its height
SPREADING_SLOPE = 0.35  # at which those who stay make for their own height
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread any number of boids evenly


@dataclass(slots=True)
class WhirlState(Engagement):
    has_entered: np.ndarray = attribute(bool)
    is_through: np.ndarray = attribute(bool)


class Whirling(Triggered[WhirlState]):
    section, state, has_progress = "vortices", WhirlState, True

    def __init__(self, vortex: Vortex, key: str, setup: Setup) -> None:
        super().__init__(vortex, key, setup)
        sizes = vortex.height, vortex.radius_bottom, vortex.radius_top, vortex.wall, vortex.rise
        self.sizes = [Track(keyed, setup.clock) for keyed in sizes]
        self.sense, self.is_downward = 1 if vortex.direction == "anticlockwise" else -1, vortex.rise.values[0] < 0
        radius = float(sizes[1 + self.is_downward].values[0])
        self.destinations = [Destination(f"vortex {vortex.label(key)}", self._entrance, radius)]
        if min(vortex.radius_bottom.values.min(), vortex.radius_top.values.min()) < (least := self._least_radius()):
            setup.warnings[
                f"Vortex {vortex.label(key)} is too narrow for flock {self.flock.label(setup.index)} to turn in, so it"
                f" flies wider. Make both radii at least {least + 0.05:.1f} m, or lower the flock's Speed"
            ] = None

    def _least_radius(self) -> float:
        return 1.1 * self.flock.turning_radius

    def _entrance(self, time: float) -> np.ndarray:
        return self.pose.at(time).to_world(UP * (self.sizes[0].at(time) * (0.95 if self.is_downward else 0.05)))

    def triggers(self, boids: Boids, state: WhirlState, world: World) -> np.ndarray:
        return super().triggers(boids, state, world) & ~state.is_through

    def begin(self, boids: Boids, state: WhirlState, who: np.ndarray, step: int) -> None:
        state.has_entered[who] = False

    def propose(self, boids: Boids, state: WhirlState, who: np.ndarray, world: World) -> Proposal:
        flock, step, pose = self.flock, world.step, self.pose.at(world.step)
        height, bottom, top, wall, rise = (float(track.at(step)) for track in self.sizes)
        here = pose.to_local(boids.position[:, who])
        level, distance, outward = here[2] / height, hypot(here[0], here[1]) + TINY, unit(here * (1 - UP))
        along = 1 - level if self.is_downward else level  # from the entrance
        phase = 2 * np.pi * (boids.ids[who] * GOLDEN + step * STEP * abs(rise) * flock.speed / (2 * height))
        if stays := self.settings.on_arrival == "stay":
            # Each goes up near the outside of the wall and down near the inside, so that the two do not meet.
            lane = np.sin(phase) * (0.4 + 0.6 * boids.randoms[0, who])
            wanted = 0.03 + 0.94 * np.arccos(np.cos(phase)) / np.pi
            steepest = max(2 * abs(rise), SPREADING_SLOPE)
            slope = clipped((wanted - level) * (height / (CLOSING_SECONDS * flock.speed)), -steepest, steepest)
        else:
            lane, slope = boids.lane[0, who], rise * (0.7 + 0.6 * boids.randoms[0, who])
        radius = np.maximum(bottom + (top - bottom) * ramp(level) + lane * (LANE_SHARE * wall), self._least_radius())
        beside, has_entered = distance - radius, state.has_entered[who]
        is_in_wall = (np.abs(beside) < wall + flock.turning_radius) & (along > -0.05) & (along < 1)
        state.has_entered[who] = has_entered = has_entered | (is_in_wall & (stays | (along < 0.2)))
        state.is_through[who] |= has_entered & (along > 1) & (not stays)
        to_entrance = (0.03 + 0.1 * boids.randoms[1, who] - along) * (-height if self.is_downward else height)
        slope = np.where(has_entered, slope, clipped(to_entrance / (np.abs(beside) + flock.speed), -0.8, 0.8))

        # From afar it aims at the tangent. In the wall it aims inward by as much as its steering lags.
        turn_time = HOVER_SECONDS if flock.abilities.can_strafe else min(flock.instincts.goal_time, 0.25)
        closing = np.arctan(beside / max(2 * turn_time * flock.speed, flock.turning_radius))
        inward = np.minimum(closing, np.arccos(np.minimum(radius / distance, 1)) + 0.1)
        inward += np.minimum(flock.speed * turn_time / distance, 1) * np.cos(closing)
        inward -= np.arctan(slope * ((top - bottom) / height)) * has_entered
        way = pose.turned(cross(UP, outward) * (self.sense * np.cos(inward)) - outward * np.sin(inward) + UP * slope)
        drift = (self.pose.at(step + 1).to_world(here) - boids.position[:, who]) / STEP
        through_air = unit(way) + (drift - (ground_velocity(boids) - boids.velocity)[:, who]) / flock.speed
        # Those ahead of the crowd hurry and those behind it ease off, until it is spread all the way round.
        lead = -dot(boids[PERCEPTION].far_offset[:, who], boids.heading[:, who]) / radius
        pace = length(through_air) * (1 + has_entered * (clipped(0.7 * lead, -0.2, 0.2) + 0.2 * boids.lane[1, who]))
        destination = np.where(has_entered | (np.abs(beside) < radius), NOWHERE, 0)
        return Proposal(
            unit(through_air) / turn_time,
            pace,
            destination,
            sociability=0.3,
            precision=0.4 * has_entered,
        )

    def arrive(self, before: Boids, after: Boids, step: int) -> Boids:
        if self.settings.on_arrival != "vanish":
            return after
        return after.but(leaving=after.leaving | (after[self.slot].is_through & self.has_won(after)))
