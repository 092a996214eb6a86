"""Feeling ahead: a boid whose line is not clear tries a fan of arcs that it could fly, and takes the best."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...parallel import blocks
from ...shot.flocks import Flock
from ...spatial.vectors import GRAVITY, TINY, UP, across, cross, dot, length, level_left, ramp, unit
from ..clock import STEP
from ..perception.neighbours import PERCEPTION
from ..state import Attributes, Boids, Slot, attribute
from ..steering.contract import SteeringTarget
from .bodies import Body
from .colliders import FAR, TIGHT, Colliders, Proximity, safe_distance
from .walls import WALLS

AVOIDANCE_STEPS = 2
PROBES = np.array([0, 0.09, 0.18, 0.33, 0.5, 0.75, 1])  # shares of the time looked ahead
LEG_WEIGHTS = np.array([0.6, 1, 1, 0.8, 0.6, 0.4], np.float32)[:, None, None]
GENTLE_RINGS = ((0, 1), (8, 6), (22, 6))  # degrees of turn, and arcs in the ring
HARD_RINGS = ((42, 8), (75, 6), (120, 4), (175, 2))
CLEAR_COST = 0.15  # cost below which a line is clear
HARD_TURN_SCORE = 0.9  # score above which hard turns are tried too
SLOWING_SCORE = 3.0  # and above which a boid slows, to turn tighter
MOST_MARGIN_FACTOR = 4.0
FULL_ALARM = 4.0
HYSTERESIS = 0.1  # how much better than its course an arc must be
BRUSH, COLLISION = 1.8, 3.0  # the danger of passing with no clearance left, and of a hit
ESCAPE_RATE = 5.0  # per second: how quickly an escape is turned onto
FADE = 0.08  # seconds
FAN_BLOCK = 512
ROOMY, CRAMPED = 1.2, 3.5  # the mean cost of all the gentle arcs
CAUTION_SECONDS = 0.2, 2.0  # to rise, and to fade


@dataclass(slots=True)
class Avoidance(Attributes):
    escape: np.ndarray = attribute(np.float32, 3)  # the direction that clears what is ahead; zero when all is clear
    alarm: np.ndarray = attribute(np.float32)  # how pressing that is, from 0 to 1
    care: np.ndarray = attribute(np.float32)  # how far it slows, for a tight opening or a dead end, from 0 to 1
    caution: np.ndarray = attribute(np.float32)  # how cramped its way has been of late, from 0 to 1


AVOIDANCE = Slot("avoidance", Avoidance)


def clearance_of(flock: Flock, avoidance: Avoidance) -> np.ndarray:
    """How far each keeps its centre from a surface. One that has slowed needs less."""
    return safe_distance(flock) - avoidance.caution * (0.4 * flock.clearance * flock.span)


class Course(NamedTuple):
    """What each boid knows of its way ahead."""

    to_gate: np.ndarray  # the distance to the point on its route that it aims at
    route_clearance: np.ndarray  # the least room on the way there; 0 with no route
    distance_left: np.ndarray  # before it vanishes


@dataclass(frozen=True)
class Fan:
    """Arcs in a boid's own axes (ahead, left, up), at unit speed."""

    points: np.ndarray  # 3 × probe × arc
    directions: np.ndarray  # 3 × arc, once the turn is done
    escapes: np.ndarray  # the same, but never so far round that the side to turn to is in doubt


class Probing(NamedTuple):
    position: np.ndarray
    axes: np.ndarray  # ahead, left, up
    speed: np.ndarray
    safe_distance: np.ndarray
    horizon: np.ndarray  # seconds beyond which still obstacles do not count

    def picked(self, which: np.ndarray | slice) -> "Probing":
        return Probing(*(np.ascontiguousarray(array[..., which]) for array in self))


class ObstacleAvoidance:
    def __init__(self, flock: Flock) -> None:
        self.flock, self.safe_distance = flock, safe_distance(flock)
        self.turn_rate = 0.75 * min(flock.acceleration * GRAVITY / flock.speed, math.radians(flock.turn_rate))
        seconds = min(max(1.0, 3 / self.turn_rate, 4 * self.safe_distance / flock.speed), 4)
        # Whole looks apart, so that one look's poses of a moving body serve the next.
        self.steps = np.round(PROBES * seconds / STEP / AVOIDANCE_STEPS) * AVOIDANCE_STEPS
        self.seconds = (self.steps[:, None] * STEP).astype(np.float32)
        # How far a pull that is under way carries a boid aside before it fades.
        self.momentum, self.lasting_momentum = (
            fade * (self.seconds - fade * (1 - np.exp(-self.seconds / fade))) for fade in (FADE, 0.5 * seconds)
        )
        self.steepest = math.sin(math.radians(flock.climb_angle))
        self.gentle, self.hard = self._fan(GENTLE_RINGS), self._fan(HARD_RINGS)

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

    def proximity(self, colliders: Colliders, boids: Boids, step: int) -> Proximity:
        return colliders.proximity(boids.position, boids.velocity, boids[AVOIDANCE].alarm, step)

    def look(
        self, colliders: Colliders, boids: Boids, target: SteeringTarget | None, way_ahead: Course, step: int
    ) -> Avoidance:
        flock, speed, heading = self.flock, np.maximum(length(boids.velocity), 0.2 * self.flock.speed), boids.heading
        to_gate, route_clearance, horizon = way_ahead
        routed = route_clearance > 0
        tight = routed & (route_clearance < TIGHT * self.safe_distance) & (to_gate < self.seconds[-1] * flock.speed)
        if not len(near := self._in_reach(colliders, boids, speed, tight, step)):
            return Avoidance.blank(len(boids), caution=_caution(boids, np.zeros_like(speed)))
        left, wheeling = level_left(heading), np.zeros_like(speed)
        if walls := boids[WALLS].edges(boids.position):
            # Containment turns it before a wall, so the arcs need not reach that far.
            to_wall = (walls.distance / np.maximum(walls.closing(heading), 1e-3)).min(axis=0)
            wariness = target.wariness if target else np.float32(1)
            horizon = np.minimum(
                horizon, np.maximum(0.5 * to_wall, 0.35 * self.seconds[-1] * speed) / (wariness + 1e-3)
            )
            wheeling = wariness * ramp(2 - to_wall / (self.seconds[-1] * flock.speed))
        ways = target.direction if target else np.zeros_like(heading)
        commitment = target.commitment if target else np.float32(0)
        wanted = unit(ways) * commitment
        # Past its gate the route will turn, so what stands still there is no concern yet.
        # Bound for a tight opening, a boid also accepts less clearance and holds its line.
        safe = clearance_of(flock, last := boids[AVOIDANCE])
        trusted = np.maximum(to_gate / speed, np.where(tight, 0.25, 0.55 - 0.3 * last.caution) * self.seconds[-1])
        probing = Probing(
            position=boids.position.astype(np.float32),
            axes=np.array([heading, left, cross(heading, left)]),
            speed=speed,
            safe_distance=np.where(tight, np.clip(0.5 * route_clearance, 2 * flock.radius, safe), safe).astype(
                np.float32
            ),
            horizon=np.minimum(horizon / speed, np.where(routed, trusted, np.inf)),
        )
        cost, escape = np.zeros_like(speed), np.zeros_like(heading)
        for block in blocks(len(near), 16 * FAN_BLOCK):
            part = block if len(near) == len(boids) else near[block]
            course, escape[:, part] = self._course(heading[:, part], ways[:, part], tight[part])
            swerve = across(boids.applied_force[:, part], heading[:, part])[:, None]
            swerve = swerve * (self.momentum + self.lasting_momentum * wheeling[part])
            cost[part] = self._costs(
                colliders, probing.picked(part), (course * speed[part] + swerve)[:, :, None], step
            )[0]
        cost[tight] *= 0.5

        # Favouring the last choice stops a boid from switching sides in front of a pillar.
        preferred = 0.5 * heading + 0.7 * last.escape + wanted
        preferred = unit(preferred + 0.03 * (left * boids.lane[0] + UP * boids.lane[1]))
        score = cost - HYSTERESIS + _turn_cost(unit(wanted + heading * (1.001 - commitment)), preferred)
        pressure, cramp = cost.copy(), np.zeros_like(cost)
        threatened = np.flatnonzero(cost > CLEAR_COST)
        for fan in (self.gentle, self.hard):
            for part in blocks(len(threatened), FAN_BLOCK):
                who = threatened[part]
                best, total, costs = self._best_arcs(colliders, probing.picked(who), fan, preferred[:, who], step)
                if fan is self.gentle:
                    pressure[who] = np.maximum(costs[0], 0.5 * cost[who])
                    cramp[who] = ramp((costs.mean(axis=0) - ROOMY) / (CRAMPED - ROOMY))
                better = total < score[who]
                escape[:, who[better]], score[who[better]] = best[:, better], total[better]
            threatened = threatened[score[threatened] > HARD_TURN_SCORE]
            probing = probing._replace(horizon=np.full(len(boids), np.inf))
        cornered = score - SLOWING_SCORE
        for body in colliders.bodies:
            if body.moves:  # slowing down in front of it is the worst thing to do
                local = body.to_local(boids.position, step)
                by_it = body.within(local, local, float(self.seconds[-1, 0]) * 2 * flock.speed, step)
                cornered[by_it] = cramp[by_it] = 0
        threading = tight * (
            2.5 * length(unit(ways) - heading) + np.maximum(1.2 - route_clearance / self.safe_distance, 0)
        )
        # A slowed boid blends with its last escape, but not if that was on the other side: the blend would hit.
        agrees = dot(escape, left) * dot(last.escape, left) > -0.01
        escape = unit(escape + last.escape * (last.caution * agrees))
        return Avoidance(
            escape=escape * ((cost > CLEAR_COST) | tight),
            alarm=np.maximum(ramp(pressure / FULL_ALARM), 0.6 * tight.astype(np.float32)),
            care=ramp(np.maximum(threading, cornered)) * (1 - 0.7 * last.caution),
            caution=_caution(boids, cramp),
        )

    def _in_reach(
        self, colliders: Colliders, boids: Boids, speed: np.ndarray, is_tight: np.ndarray, step: int
    ) -> np.ndarray:
        """Those whose course could come near an obstacle. One that moves may come from anywhere."""
        if colliders.bodies != [colliders.still] or is_tight.any():
            return np.arange(len(boids))
        way = float(speed.max()) * float(self.seconds[-1, 0])
        swerve = self.flock.acceleration * GRAVITY * float(self.momentum[-1, 0])
        return colliders.bodies[0].within(boids.position, boids.position, way + swerve + self.safe_distance, step)

    def _best_arcs(
        self, colliders: Colliders, probing: Probing, fan: Fan, preferred: np.ndarray, step: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The escape onto each boid's best arc, that arc's score, and the cost of every arc."""
        axes = probing.axes
        offsets = ((axes * probing.speed)[:, :, None, None] * fan.points[:, None, :, :, None]).sum(axis=0)
        cost = self._costs(colliders, probing, offsets, step)
        direction = (axes[:, :, None] * fan.directions[:, None, :, None]).sum(axis=0)
        midway = (axes[:, 2, None] * fan.escapes[:, :, None]).sum(axis=0)  # a loop over the top ends level
        too_steep = np.maximum(np.maximum(np.abs(direction[2]), np.abs(midway)) - self.steepest, 0)
        total = cost + _turn_cost(direction, preferred[:, None]) + 40 * too_steep
        return (axes * fan.escapes[:, None, total.argmin(axis=0)]).sum(axis=0), total.min(axis=0), cost

    def _course(self, heading: np.ndarray, ways: np.ndarray, tight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The arc that each would fly at unit speed if only its goal mattered, and the escape that holds it to that."""
        aside = across(ways, heading)
        angle = np.arctan2(length(aside), dot(ways, heading))
        rate, aside = np.minimum(0.7 * angle * length(ways) + 1e-3, self.turn_rate), unit(aside)
        ahead, out = self._arcs(angle, rate)
        hold = np.minimum(rate / ESCAPE_RATE, angle)
        arc = heading[:, None] * ahead + aside[:, None] * out
        # Seeking a point, it comes back to the straight line to that point, not to one beside it.
        direct = unit(ways)[:, None] * self.seconds
        arc += (direct - arc) * (tight * ramp(self.seconds * 2 - 2 * angle / self.turn_rate))
        return arc, heading * np.cos(hold) + aside * np.sin(hold)

    def _costs(self, colliders: Colliders, probing: Probing, offsets: np.ndarray, step: int) -> np.ndarray:
        """Arc × boid, from offsets that are 3 × probe × arc × boid. All beyond a hit is a hit too."""
        points = (offsets + probing.position[:, None, None]).reshape(3, len(PROBES), -1)
        gaps = np.full((len(PROBES) - 1, *offsets.shape[2:]), FAR, np.float32)
        for body in colliders.bodies:
            self._narrow(gaps.reshape(len(gaps), -1), body, points, step)
            if body is colliders.still:
                gaps += np.float32(FAR) * (self.seconds[1:] > probing.horizon)[:, None]
        radius = self.flock.radius
        brush = ramp((probing.safe_distance - gaps) / (probing.safe_distance - radius)) ** 2
        hit = np.maximum(1.6 - 0.8 * gaps / radius, 0)
        for leg in range(1, len(hit)):
            np.maximum(hit[leg], hit[leg - 1], out=hit[leg])
        return (np.maximum(BRUSH * brush, COLLISION * hit) * LEG_WEIGHTS).sum(axis=0)

    def _narrow(self, gaps: np.ndarray, body: Body, points: np.ndarray, step: int) -> None:
        """Lowers each leg's gap to its distance from this body, as the body will stand by then."""
        times = step + self.steps
        margin_factor = np.ones(points.shape[2], np.float32)
        if body.moves:
            # A small error in timing is a large one in distance from something fast, so it counts as nearer than it is.
            passing = length(body.to_local(points[:, 0], step + AVOIDANCE_STEPS) - body.to_local(points[:, 0], step))
            margin_factor += np.minimum(
                1.3 * passing / (AVOIDANCE_STEPS * STEP * self.flock.speed), MOST_MARGIN_FACTOR - 1
            )
            points = np.stack([body.to_local(points[:, probe], time) for probe, time in enumerate(times)], axis=1)
        near = body.within(
            points.min(axis=1),
            points.max(axis=1),
            self.safe_distance * float(margin_factor.max()),
            times[len(times) // 2],
        )
        if not len(near):
            return
        if len(near) < points.shape[2]:
            points = points.take(near, axis=2)
        normal, height = body.signed_at(points.reshape(3, -1), np.repeat(times, len(near)))
        distance, flat = np.abs(height), points.reshape(3, -1)
        # A thin wall, a pole or a corner may stand between two probes. Look where their surfaces would meet the leg.
        lines = len(near)
        stride = flat[:, lines:] - flat[:, :-lines]
        legs = np.flatnonzero(
            (distance[:-lines] + distance[lines:]) / (1.3 if body.moves else 1) < 1.15 * length(stride)
        )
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
        gaps[:, near] = np.minimum(gaps[:, near], gap.reshape(len(gaps), -1) / margin_factor[near])


def _caution(boids: Boids, cramp: np.ndarray) -> np.ndarray:
    """It lasts, so that a flock goes slowly all along a street, and neighbours share it, so that they slow as one."""
    caution = boids[AVOIDANCE].caution
    caution = (caution + caution.take(boids[PERCEPTION].neighbours).mean(axis=0)) / 2
    rise, fade = (np.float32(AVOIDANCE_STEPS * STEP / seconds) for seconds in CAUTION_SECONDS)
    return caution + (cramp - caution) * np.where(cramp > caution, rise, fade)


def _turn_cost(direction: np.ndarray, preferred: np.ndarray) -> np.ndarray:
    return 1.2 * np.sqrt(np.maximum(2 - 2 * dot(direction, preferred), 0))
