"""Keeping to a place that a flyer cannot stop at, each species in its own way."""

import math

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import TINY, UP, capped, cross, dot, hypot, length, level_left, ramp, unit
from ..clock import STEP
from ..perception.neighbours import PERCEPTION
from ..state import Boids
from ..steering.contract import Proposal
from ..wind import DRIFT
from .flock_shape import loosened, place_in_flock, slack

CHURN = 0.08  # turns of a mill from top to bottom and back, for each turn round it
CATCHING_UP = 0.2  # of cruise, by which those at the tail of a wheel hurry and those at its head ease off
SLIDING_SECONDS, HANGING_SHAPE = 7.0, np.array([[0.65], [0.65], [0.4]], np.float32)
HOME_SECONDS = 2.0  # ahead, at which a roaming flock looks whether it will still be over its goal


def circling(
    flock: Flock, boids: Boids, who: np.ndarray, offset: np.ndarray, drift: np.ndarray, radius: float, step: int
) -> Proposal:
    size = circling_radius(flock, radius)
    if flock.instincts.mill == "roam":
        return _roaming(flock, boids, who, offset, drift, size, step)
    proposal = _going_round(flock, boids, who, offset, drift, size, step)
    # One that goes the wrong way round would turn inward after its way for ever. It must turn outward.
    if (is_near := hypot(offset[0], offset[1]) < 3 * flock.turning_radius).any():
        left = level_left(offset)
        is_astray = is_near & (dot(boids.heading.take(who, axis=1), left) > 0.3)
        outward = unit(cross(UP, left) - 0.5 * left) / flock.instincts.goal_time
        proposal.direction = np.where(is_astray, outward, proposal.direction)
    return _hanging(flock, boids, who, offset, drift, radius, proposal, step) if flock.instincts.hangs else proposal


def _hanging(
    flock: Flock, boids: Boids, who: np.ndarray, offset: np.ndarray, drift: np.ndarray, radius: float,
    otherwise: Proposal, step: int,
) -> Proposal:  # fmt: skip
    """Where enough air flows past the goal, each faces it, and slides slowly about a place of its own."""
    flow = (drift - boids[DRIFT].velocity[:, who] if DRIFT in boids else drift + 0 * offset).astype(np.float32)
    share = ramp(8 * (length(flow * (1 - UP)) / (flock.lowest_speed * flock.speed) - 0.9))
    randoms = boids.randoms.take(who, axis=1)
    place = np.sin(randoms * 997 + (0.5 + randoms) * (step * STEP / SLIDING_SECONDS)) * HANGING_SHAPE
    wanted = flow + capped((offset + place * max(radius, flock.girth(flock.count))) * 0.5, 1.5 * flock.speed)
    direction = otherwise.direction + (unit(wanted) / flock.instincts.goal_time - otherwise.direction) * share
    pace = 1 + (np.minimum(length(wanted) / flock.speed, flock.top_speed) - 1) * share
    return Proposal(direction, pace, sociability=1 - 0.8 * share)


def _going_round(
    flock: Flock, boids: Boids, who: np.ndarray, offset: np.ndarray, drift: np.ndarray, size: float, step: int
) -> Proposal:
    if flock.instincts.mill == "wheel":
        return _wheeling(flock, boids, who, offset, drift, size)
    if flock.instincts.mill == "ring":
        return Proposal(ring(flock, offset, boids.lane.take(who, axis=1), drift, size))
    way = _milling(flock, offset, boids.randoms.take(who, axis=1), drift, size, step * STEP)
    return Proposal(way, room=ramp(((length(offset) - size) / flock.speed - 1.5) / 3))


def circling_radius(flock: Flock, radius: float) -> float:
    """It grows past the goal's if it must, to hold them all."""
    girths = {"ring": 0, "funnel": 0.56 / 1.15, "ball": 0.56 / 1.15, "wheel": 1.5, "roam": 1.8}[flock.instincts.mill]
    return max(radius, 1.7 * flock.turning_radius, girths * flock.girth(flock.count))


def ring(flock: Flock, offset: np.ndarray, lane: np.ndarray, drift: np.ndarray, radius: float) -> np.ndarray:
    lane_radius = radius * (0.95 - 0.3 * lane[0])
    return _onto_ring(flock, offset, lane_radius, lane[1] * lane_radius * 0.4, drift)


def _roaming(
    flock: Flock, boids: Boids, who: np.ndarray, offset: np.ndarray, drift: np.ndarray, radius: float, step: int
) -> Proposal:
    """Over the middle of the goal the flock may fly any way; towards the rim, only ways that lead back."""
    aim = offset - 0.8 * boids[PERCEPTION].far_offset.take(who, axis=1) + drift * HOME_SECONDS
    inside, travelling = ramp(1.3 * (1 - length(aim) / radius) + 0.45), math.radians(flock.instincts.tolerance)
    # The faster the goal moves, the less time there is to spend on turns.
    travelling *= 1 - 0.8 * min(float(length(drift)[0]) / flock.speed, 1)
    freedom = np.maximum(slack(flock, boids, math.inf, step), ramp(3 - length(offset) / radius))
    proposal = Proposal(unit(aim) / flock.instincts.goal_time)
    return loosened(proposal, boids.heading.take(who, axis=1), aim, travelling + (np.pi - travelling) * inside, freedom)


def _wheeling(
    flock: Flock, boids: Boids, who: np.ndarray, offset: np.ndarray, drift: np.ndarray, radius: float
) -> Proposal:
    """The group's middle flies the ring, and each keeps its place beside that."""
    heading, body = boids.heading.take(who, axis=1), boids[PERCEPTION].far_offset.take(who, axis=1)
    way = _onto_ring(flock, offset + 0.7 * place_in_flock(boids, who, heading), np.float32(0.9 * radius), 0, drift)
    behind = np.clip(dot(body, heading) / flock.girth(len(boids)), -1, 1)
    return Proposal(way, 1 + CATCHING_UP * behind, streaming=0.0)


def _milling(
    flock: Flock, offset: np.ndarray, randoms: np.ndarray, drift: np.ndarray, size: float, seconds: float
) -> np.ndarray:
    """Round a funnel or a ball, in which each slowly rises on the inside and sinks on the outside."""
    angle, depth = 2 * np.pi * randoms[0] + seconds * CHURN * flock.speed / size, np.sqrt(randoms[1])
    outward, height = depth * np.cos(angle), depth * -np.sin(angle)
    if flock.instincts.mill == "funnel":
        ring, height = 0.8 + 0.45 * height + 0.22 * outward, 1.5 * height
    else:
        ring, height = 0.35 * np.sqrt(ramp(1 - height * height)) + 0.35 + 0.4 * outward, 0.95 * height
    # They come in as a stream, and fan out only at the mill.
    height = height * np.maximum(ramp(3 - length(offset) / size), 0.2)
    return _onto_ring(flock, offset, np.maximum(size * ring, flock.turning_radius), size * height, drift)


def _onto_ring(
    flock: Flock, offset: np.ndarray, ring: np.ndarray | np.floating, height: np.ndarray | int, drift: np.ndarray
) -> np.ndarray:
    speed, rise = flock.speed, offset[2] + height
    flat = hypot(offset[0], offset[1])
    right = -level_left(offset)
    # On the ring, aim inward by as much as steering lags; from afar, aim at its tangent.
    lag = np.minimum(speed * flock.instincts.goal_time / ring, 1.2)
    tangent = np.arccos(np.minimum(ring / np.maximum(flat, TINY), 1))
    inward = np.minimum(lag * ring / np.maximum(flat, ring) + 1.5 * (flat / ring - 1), np.maximum(tangent, 1.4 * lag))
    level = right * np.cos(inward) + cross(UP, right) * np.sin(inward)
    follow = drift / speed * ramp(2 - flat / ring / 2)
    return unit(level + UP * (rise / np.maximum(flat, ring)) + follow) / flock.instincts.goal_time
