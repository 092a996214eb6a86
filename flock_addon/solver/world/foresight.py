"""Feeling ahead: a boid whose line is not clear tries a fan of arcs that it could fly, and takes the best."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...shot.flocks import Flock
from ..boids import Boids
from ..clock import STEP
from ..vectors import GRAVITY, TINY, UP, across, cross, dot, length, level_left, ramp, unit
from ..workers import blocks
from .bodies import Body
from .scenery import FAR, Scenery, berth

FORESIGHT_STEPS = 2
PROBES = np.array([0, 0.09, 0.18, 0.33, 0.5, 0.75, 1])  # shares of the time looked ahead
LEG_WEIGHTS = np.array([0.6, 1, 1, 0.8, 0.6, 0.4], np.float32)[:, None, None]
GENTLE_RINGS = ((0, 1), (8, 6), (22, 6))  # degrees of turn, and arcs in the ring
HARD_RINGS = ((42, 8), (75, 6), (120, 4), (175, 2))
CALM = 0.15  # cost below which a line is clear
HABIT = 0.1  # how much better than its course an arc must be
BRUSH, COLLISION = 1.8, 3.0  # the danger of passing with no clearance left, and of a hit
HASTE = 5.0  # per second: how quickly an escape is turned onto
FADE = 0.08  # seconds
FAN_BLOCK = 512


@dataclass(frozen=True)
class Fan:
    """Arcs in a boid's own axes (ahead, left, up), at unit speed."""

    points: np.ndarray  # 3 × probe × arc
    directions: np.ndarray  # 3 × arc, once the turn is done
    escapes: np.ndarray  # the same, but never so far round that the side to turn to is in doubt


class Foresight:
    def __init__(self, flock: Flock) -> None:
        self.flock, self.berth = flock, berth(flock)
        self.turn_rate = 0.75 * min(flock.acceleration * GRAVITY / flock.speed, math.radians(flock.turn_rate))
        seconds = min(max(1.0, 3 / self.turn_rate, 4 * self.berth / flock.speed), 4)
        # Whole looks apart, so that one look's poses of a moving body serve the next.
        self.steps = np.round(PROBES * seconds / STEP / FORESIGHT_STEPS) * FORESIGHT_STEPS
        self.seconds = (self.steps[:, None] * STEP).astype(np.float32)
        # How far a pull that is under way carries a boid aside before it fades.
        self.momentum = FADE * (self.seconds - FADE * (1 - np.exp(-self.seconds / FADE)))
        self.fans = ((self._fan(GENTLE_RINGS), CALM), (self._fan(HARD_RINGS), 0.9))

    def _arcs(self, angle: np.ndarray, rate: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Distances ahead and aside at each probe, for turns that begin after a moment's reaction."""
        delay = np.minimum(self.seconds, 1.5 * STEP)
        turned = np.minimum((self.seconds - delay) * rate, angle)
        straight, sin, cos = self.seconds - delay - turned / rate, np.sin(turned), np.cos(turned)
        return delay + sin / rate + straight * cos, (1 - cos) / rate + straight * sin

    def _fan(self, rings: tuple[tuple[int, int], ...]) -> Fan:
        angle = np.radians([degrees for degrees, arcs in rings for _ in range(arcs)])
        around = np.array([2 * np.pi * arc / arcs for _, arcs in rings for arc in range(arcs)])
        ahead, aside = self._arcs(angle, np.minimum(self.turn_rate, 4 * angle + 0.1))
        points = np.array([ahead, aside * np.cos(around), aside * np.sin(around)], np.float32)
        directions, escapes = (
            np.array([np.cos(turn), np.sin(turn) * np.cos(around), np.sin(turn) * np.sin(around)], np.float32)
            for turn in (angle, np.minimum(angle, 1))
        )
        return Fan(points, directions, escapes)

    def look(self, scenery: Scenery, boids: Boids, ways: np.ndarray, horizon: np.ndarray, step: int) -> Boids:
        """Renews `escape` and `alarm`. Nothing beyond a boid's `horizon` counts while it holds its course."""
        speed, heading = length(boids.velocity), unit(boids.velocity)
        left = level_left(heading)
        axes, position = np.array([heading, left, cross(heading, left)]), boids.position.astype(np.float32)
        cost, best = np.empty_like(speed), np.empty_like(heading)
        for part in blocks(len(boids), 16 * FAN_BLOCK):
            course, best[:, part] = self._course(heading[:, part], ways[:, part])
            swerve = across(boids.effort[:, part], heading[:, part])[:, None] * self.momentum
            danger = self._danger(scenery, (course * speed[part] + swerve + position[:, None, part])[:, :, None], step)
            cost[part] = (danger[:, 0] * (self.seconds[1:] * speed[part] <= horizon[part])).sum(axis=0)

        # Sticking to the last choice stops a boid dithering before a pillar.
        liking = 0.5 * heading + 0.7 * boids.escape + unit(ways)
        liking = unit(liking + 0.03 * (left * boids.lane[0] + UP * boids.lane[1]))
        score = cost - HABIT + _distaste(unit(ways + 1e-3 * heading), liking)
        remaining = cost.copy()
        steepest, pressure = math.sin(math.radians(self.flock.climb_angle)), cost.copy()
        for fan, bar in self.fans:
            worried = np.flatnonzero(remaining > bar)
            for part in blocks(len(worried), FAN_BLOCK):
                who = worried[part]
                own = axes.take(who, axis=2)
                offsets = sum(
                    (own[axis] * speed[who])[:, None, None] * fan.points[axis][..., None] for axis in range(3)
                )
                risk = self._danger(scenery, position[:, None, None, who] + offsets, step).sum(axis=0)
                direction = (own[:, :, None] * fan.directions[:, None, :, None]).sum(axis=0)
                too_steep = np.maximum(np.abs(direction[2]) - steepest, 0)
                total = risk + _distaste(direction, liking[:, None, who]) + 20 * too_steep
                if bar == CALM:
                    pressure[who] = np.maximum(risk[0], 0.5 * cost[who])
                arc, column = total.argmin(axis=0), np.arange(len(who))
                better = total[arc, column] < score[who]
                arc, column, who = arc[better], column[better], who[better]
                best[:, who] = (own[..., column] * fan.escapes[:, None, arc]).sum(axis=0)
                score[who] = remaining[who] = total[arc, column]
        alarm = ramp(pressure / (0.3 * COLLISION * float(LEG_WEIGHTS.sum())))
        return replace(boids, escape=best * (cost > CALM), alarm=alarm)

    def _course(self, heading: np.ndarray, ways: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The arc that each would fly at unit speed if only its goal mattered, and the escape that holds it to that."""
        aside = across(ways, heading)
        angle = np.arctan2(length(aside), dot(ways, heading))
        rate, aside = np.minimum(0.7 * angle * length(ways) + 1e-3, self.turn_rate), unit(aside)
        ahead, out = self._arcs(angle, rate)
        hold = np.minimum(rate / HASTE, angle)
        return heading[:, None] * ahead + aside[:, None] * out, heading * np.cos(hold) + aside * np.sin(hold)

    def _danger(self, scenery: Scenery, points: np.ndarray, step: int) -> np.ndarray:
        """Leg × arc × boid, from points that are 3 × probe × arc × boid. All beyond a hit is a hit too."""
        gaps = np.full((len(PROBES) - 1, *points.shape[2:]), FAR, np.float32)
        for body in scenery.bodies:
            self._narrow(gaps.reshape(len(gaps), -1), body, points.reshape(3, len(PROBES), -1), step)
        radius = self.flock.radius
        danger = ramp((self.berth - gaps) / (self.berth - radius)) ** 2
        hit = ramp(2 - gaps / radius)
        for leg in range(1, len(hit)):
            np.maximum(hit[leg], hit[leg - 1], out=hit[leg])
        return np.maximum(BRUSH * danger, COLLISION * hit) * LEG_WEIGHTS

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
        normal, height = body.signed_at(points.reshape(3, -1), np.repeat(times, len(near)))
        distance, flat = np.abs(height), points.reshape(3, -1)
        # A thin wall, a pole or a corner may stand between two probes. Look where their surfaces would meet the leg.
        lines = len(near)
        stride = flat[:, lines:] - flat[:, :-lines]
        legs = np.flatnonzero(distance[:-lines] + distance[lines:] < 1.15 * length(stride))
        ends, stride = np.concatenate([legs, legs + lines]), stride.take(legs, axis=1)
        stride = np.concatenate([stride, -stride], axis=1)
        sinking, height = -dot(normal.take(ends, axis=1), stride), height[ends]
        meets = np.abs(height) * np.abs(height) < sinking * height
        share = np.where(
            meets, height / np.where(meets, sinking, 1), ramp(height * sinking / (dot(stride, stride) + TINY))
        )
        between = np.abs(body.signed_at(flat.take(ends, axis=1) + stride * share, times[ends // lines])[1])
        gap = distance[lines:]
        gap[legs] = np.minimum(gap[legs], between.reshape(2, -1).min(axis=0))
        gaps[:, near] = np.minimum(gaps[:, near], gap.reshape(len(gaps), -1))


def _distaste(direction: np.ndarray, liking: np.ndarray) -> np.ndarray:
    return 1.2 * np.sqrt(np.maximum(2 - 2 * dot(direction, liking), 0))
