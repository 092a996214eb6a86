"""How a walker feels ahead: along lines that rise and fall with the ground, so that a kerb or a ramp is no wall."""

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import TINY, UP, dot, length, ramp, unit, yawed
from ..clock import STEP
from ..perception.neighbours import PERCEPTION
from ..state import Boids
from ..steering.contract import SteeringTarget
from .avoidance import AVOIDANCE, Avoidance, Course
from .cliffs import HIGHEST_STEP
from .colliders import FAR, Colliders, Proximity, safe_distance
from .ground import Ground

ANGLES = np.radians([0, *(sign * degrees for degrees in (15, 32, 55, 85, 120, 160) for sign in (1, -1))])[:, None]
LEGS = 3
BLOCKED = 4.0  # the cost of a line with no room at all; that of turning right round is 2
JOSTLED, JOSTLING_SECONDS = 1.0, 0.8  # and of one with somebody right in the way


def personal_space(flock: Flock) -> float:
    return min(1.12, flock.spacing) * flock.span


class Whiskers:
    def __init__(self, flock: Flock, ground: Ground) -> None:
        self.flock, self.ground = flock, ground
        self.reach = max(flock.speed, 2 * flock.turning_radius) + flock.span

    def proximity(self, colliders: Colliders, boids: Boids, step: int) -> Proximity:
        count, reach = len(boids), 2 * safe_distance(self.flock)
        distance, closing = np.full(count, FAR, np.float32), np.zeros(count, np.float32)
        normal = np.zeros((3, count), np.float32)
        for body in colliders.bodies:
            local = body.to_local(boids.position, step)
            closest = body.bvh(step).closest(local, reach)
            away = body.turned(local - closest.point, step)
            is_high = away[2] < (1 - HIGHEST_STEP) * self.flock.radius
            at = np.flatnonzero((closest.triangle >= 0) & is_high & (closest.distance < distance))
            stride = body.turned(body.to_local(boids.position + boids.velocity * STEP, step + 1) - local, step)
            distance[at], normal[:, at] = closest.distance[at], unit(away[:, at] * (1 - UP))
            closing[at] = -dot(stride[:, at], normal[:, at]) / STEP
        return Proximity(distance, normal, closing, np.zeros_like(normal))

    def look(
        self, colliders: Colliders, boids: Boids, target: SteeringTarget | None, way_ahead: Course, step: int
    ) -> Avoidance:
        avoidance, heading = Avoidance.blank(len(boids)), boids.heading
        wanted = unit(heading * 1e-3 + (unit(target.direction * (1 - UP)) * target.led if target else 0))
        horizon = np.minimum(
            way_ahead.distance_left, np.where(way_ahead.route_clearance > 0, way_ahead.to_gate, np.inf)
        )
        reach = np.clip(horizon, self.flock.span, self.reach)
        lines = np.concatenate([wanted[:, None], yawed(heading[:, None] + 0 * ANGLES, ANGLES)], axis=1)
        free, unjostled = np.ones(lines.shape[1:]), self._free_of_neighbours(boids, lines)
        free[:2] = self._free(colliders, boids.position, lines[:, :2], reach, step)
        turns_back = dot(wanted, heading) < 0.3
        who = np.flatnonzero((np.minimum(free[:2], unjostled[:2]).min(axis=0) < 1) | turns_back)
        free[2:, who] = self._free(colliders, boids.position[:, who], lines[:, 2:, who], reach[who], step)
        # Sticking to the last choice stops it dithering before a post.
        preferred = unit(0.3 * heading + 0.3 * boids[AVOIDANCE].escape + wanted)[:, None]
        cost = BLOCKED * (1 - free) ** 2 + JOSTLED * (1 - unjostled) + length(lines - preferred)
        avoidance.escape[:, who] = lines[:, cost.argmin(axis=0)[who], who]
        avoidance.alarm[:] = 0.6 * (1 - free[1])
        avoidance.care[:] = ramp(1 - (free[1] * reach - self.flock.radius) / (0.5 * self.reach)) * (free[1] < 1)
        avoidance.care[turns_back & (free.min(axis=0) * reach < self.flock.turning_radius + self.flock.span)] = 0.8
        return avoidance

    def _free_of_neighbours(self, boids: Boids, lines: np.ndarray) -> np.ndarray:
        """Line × boid: the share of the next moments for which it could walk that way without touching anybody."""
        others = boids[PERCEPTION].neighbours
        offset = (boids.position.take(others, axis=1) - boids.position[:, None]).astype(np.float32)[:, :, None]
        closing = (lines * boids.cruise)[:, None] - boids.velocity.take(others, axis=1)[:, :, None]
        rate, ahead = length(closing) + TINY, dot(offset, unit(closing))
        depth = personal_space(self.flock) ** 2 - dot(offset, offset) + ahead**2
        share = ramp((ahead - np.sqrt(np.abs(depth))) / rate / JOSTLING_SECONDS)
        return np.where((depth > 0) & (ahead > 0), share, 1).min(axis=0)

    def _free(
        self, colliders: Colliders, position: np.ndarray, lines: np.ndarray, reach: np.ndarray, step: int
    ) -> np.ndarray:
        """Line × boid: the share of its reach that can be walked."""
        free = np.ones(lines.shape[1:])
        is_near = np.zeros(position.shape[1], bool)
        for body in colliders.bodies:
            is_near |= body.free_radius(body.to_local(position, step)) < (4 if body.moves else 1.5) * reach
        if not is_near.any():
            return free
        start = np.tile(position[:, is_near], lines.shape[1])
        stride = (lines * (reach / LEGS))[:, :, is_near].reshape(3, -1).astype(float)
        walked, steps = np.full(start.shape[1], float(LEGS)), max(round(self.reach / LEGS / self.flock.speed / STEP), 1)
        for leg in range(LEGS):
            end, is_stopped = self.ground.stride(start, stride, step)
            share, sighted = np.where(is_stopped, 0.5, np.inf), self.ground.sighted(start, end)
            for body in colliders.bodies:
                ends = body.to_local(start, step + leg * steps), body.to_local(sighted, step + (leg + 1) * steps)
                share = np.minimum(share, body.bvh(step).first_crossing(*ends).share)
            walked, start = np.minimum(walked, leg + share), end
        free[:, is_near] = walked.reshape(len(free), -1) / LEGS
        return free
