"""Feeling ahead: a boid whose line is not clear tries a fan of arcs that it could fly, and takes the best."""

import math
from dataclasses import dataclass

import numpy as np

from ...shot.flocks import Flock
from ..boids import Boids
from ..clock import STEP
from ..vectors import GRAVITY, UP, cross, dot, length, level_left, ramp, unit
from ..workers import blocks
from .bodies import Body
from .scenery import FAR, Scenery, berth

FORESIGHT_STEPS = 2
PROBES = np.array([0, 0.12, 0.26, 0.43, 0.61, 0.8, 1])  # shares of the time looked ahead
PROBE_WEIGHTS = np.array([0.5, 1, 1, 0.8, 0.6, 0.4], np.float32)[:, None, None]
GENTLE_RINGS = ((9, 6), (24, 6))  # degrees of turn, and arcs in the ring
HARD_RINGS = ((45, 8), (80, 6), (125, 4), (175, 2))
CALM = 0.08  # danger below which a line is clear
COLLISION = 3.0  # the danger of a hit; brushing past is at most 1
FAN_BLOCK = 512


@dataclass(frozen=True)
class Fan:
    """Arcs in a boid's own axes (ahead, left, up), at unit speed."""

    points: np.ndarray  # 3 × probe × arc
    directions: np.ndarray  # 3 × arc, once the turn is done


class Foresight:
    def __init__(self, flock: Flock) -> None:
        self.flock, self.berth = flock, berth(flock)
        self.turn_rate = 0.75 * min(flock.acceleration * GRAVITY / flock.speed, math.radians(flock.turn_rate))
        seconds = min(max(0.8, 2.4 / self.turn_rate, 4 * self.berth / flock.speed), 4)
        self.steps = np.round(PROBES * seconds / STEP / FORESIGHT_STEPS) * FORESIGHT_STEPS
        self.straight, self.gentle, self.hard = (self._fan(rings) for rings in (((0, 1),), GENTLE_RINGS, HARD_RINGS))

    def _fan(self, rings: tuple[tuple[int, int], ...]) -> Fan:
        angle = np.radians([degrees for degrees, arcs in rings for _ in range(arcs)])
        around = np.array([2 * np.pi * arc / arcs for _, arcs in rings for arc in range(arcs)])
        seconds = self.steps[:, None] * STEP
        turned = np.minimum(np.maximum(seconds - STEP, 0) * self.turn_rate, angle)
        straight = seconds - np.minimum(seconds, STEP) - turned / self.turn_rate
        ahead = np.minimum(seconds, STEP) + np.sin(turned) / self.turn_rate + straight * np.cos(turned)
        aside = (1 - np.cos(turned)) / self.turn_rate + straight * np.sin(turned)
        points = np.array([ahead, aside * np.cos(around), aside * np.sin(around)], np.float32)
        directions = np.array([np.cos(angle), np.sin(angle) * np.cos(around), np.sin(angle) * np.sin(around)], np.float32)
        return Fan(points, directions)

    def escapes(
        self, scenery: Scenery, boids: Boids, ways: np.ndarray | None, horizon: np.ndarray, step: int
    ) -> np.ndarray:
        """The new value of `Boids.escape`. Nothing beyond a boid's `horizon` counts while it flies straight."""
        speed, heading = length(boids.velocity), unit(boids.velocity)
        left = level_left(heading)
        axes, position = np.array([heading, left, cross(heading, left)]), boids.position.astype(np.float32)
        beyond = self.steps[:-1, None, None] * STEP * speed > horizon
        danger = np.concatenate(
            [
                self._danger(scenery, position[:, part], axes[..., part] * speed[part], self.straight, step)
                for part in blocks(len(boids), 16 * FAN_BLOCK)
            ],
            axis=2,
        )
        danger *= ~beyond
        cost = (danger * PROBE_WEIGHTS).sum(axis=0)[0]
        # Sticking to the last choice stops a boid dithering before a pillar.
        liking = 0.6 * heading + 0.5 * unit(boids.escape) + (0 if ways is None else unit(ways))
        liking = unit(liking + 0.03 * (left * boids.lane[0] + UP * boids.lane[1]))
        best, score = heading.copy(), cost + _distaste(heading, liking)
        remaining = cost.copy()
        for fan, bar in ((self.gentle, CALM), (self.hard, 1.0)):
            worried = np.flatnonzero(remaining > bar)
            for part in blocks(len(worried), FAN_BLOCK):
                who = worried[part]
                own = axes.take(who, axis=2)
                risk = (self._danger(scenery, position[:, who], own * speed[who], fan, step) * PROBE_WEIGHTS).sum(axis=0)
                direction = sum(own[axis][:, None] * fan.directions[axis][:, None] for axis in range(3))
                too_steep = np.abs(direction[2]) - math.sin(math.radians(self.flock.climb_angle))
                total = risk + _distaste(direction, liking[:, None, who]) + 20 * np.maximum(too_steep, 0)
                arc, column = total.argmin(axis=0), np.arange(len(who))
                better = total[arc, column] < score[who]
                arc, column, who = arc[better], column[better], who[better]
                best[:, who], score[who], remaining[who] = direction[:, arc, column], total[arc, column], risk[arc, column]
        haste = 2 + 5 * ramp(cost / (0.6 * COLLISION * PROBE_WEIGHTS.sum()))
        return (best * (haste * (cost > CALM))).astype(np.float32)

    def _danger(self, scenery: Scenery, position: np.ndarray, axes: np.ndarray, fan: Fan, step: int) -> np.ndarray:
        """Leg × arc × boid. All that lies beyond a hit is a hit too."""
        points = position[:, None, None] + sum(axes[i][:, None, None] * fan.points[i][..., None] for i in range(3))
        gaps = np.full((len(PROBES) - 1, *points.shape[2:]), FAR, np.float32)
        for body in scenery.bodies:
            self._narrow(gaps.reshape(len(gaps), -1), body, points.reshape(3, len(PROBES), -1), step)
        radius = self.flock.radius
        danger = ramp((self.berth - gaps) / (self.berth - radius)) ** 2
        hit = gaps < 1.2 * radius
        for leg in range(1, len(hit)):
            hit[leg] |= hit[leg - 1]
        return np.where(hit, np.float32(COLLISION), danger)

    def _narrow(self, gaps: np.ndarray, body: Body, points: np.ndarray, step: int) -> None:
        """Lowers each leg's gap to its distance from this body, as the body will stand by then."""
        times = step + self.steps
        if body.moves:
            points = np.stack([body.to_local(points[:, probe], time) for probe, time in enumerate(times)], axis=1)
        near = body.within(points.min(axis=1), points.max(axis=1), self.berth, times[len(times) // 2])
        if not len(near):
            return
        if len(near) < points.shape[2]:
            points = points.take(near, axis=2)
        moments = np.repeat(times, len(near))
        distance = body.distance(points.reshape(3, -1), moments).reshape(len(times), -1)
        # A thin wall or pole may stand between two probes, and then their distances tell where.
        first, last, stride = distance[:-1], distance[1:], points[:, 1:] - points[:, :-1]
        leg, line = np.nonzero(first + last < 1.25 * length(stride))
        share = first[leg, line] / np.maximum(first[leg, line] + last[leg, line], 1e-6)
        between = body.distance(points[:, leg, line] + stride[:, leg, line] * share, times[leg + 1])
        last = last.copy()
        last[leg, line] = np.minimum(last[leg, line], between)
        gaps[:, near] = np.minimum(gaps[:, near], last)


def _distaste(direction: np.ndarray, liking: np.ndarray) -> np.ndarray:
    return 1.2 * np.sqrt(np.maximum(2 - 2 * dot(direction, liking), 0))
