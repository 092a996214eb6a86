"""Turning and braking in time for walls, volumes and a camera's view. It is the last word on a steering force."""

import math
from typing import NamedTuple

import numpy as np

from ....spatial.vectors import clipped, dot, hypot, length, ramp, unit
from ...collision.colliders import closest_approach, safe_distance
from ...containment.edges import Edges
from ...containment.limits import (
    CRAMPED_SHARE,
    EASY_SHARE,
    Limits,
    hardest_turn,
    stopping,
    stopping_reach,
    turning_radii,
)
from ...modes import FLUTTERING
from ...wind import ground_velocity
from ..contract import faded
from ..view import View

ONSET = 1.4  # a limit fades in, from a turn so many times as wide as an easy one
SLOWEST_PACE = 0.5


class Barrier(NamedTuple):
    edges: Edges
    margin: float  # the least that a boid keeps from them
    hold: np.ndarray  # from 0 to 1, for all boids or for each


def contained(view: View, weights: dict[str, float], force: np.ndarray) -> tuple[np.ndarray, np.ndarray | np.floating]:
    """The steering force and the pace, each changed as little as will keep the boids inside."""
    force, pace = _within_edges(view, weights, force)
    if view.proximity and len(
        who := np.flatnonzero(view.proximity.emergency_force.any(axis=0) & (view.boids.mode != FLUTTERING))
    ):
        needed = view.proximity.emergency_force[:, None, who] * np.float32(min(weights["obstacle"], 1))
        force = Limits(who, unit(needed), length(needed)).applied(force, view.max_force)
    return force, pace


def _within_edges(
    view: View, weights: dict[str, float], force: np.ndarray
) -> tuple[np.ndarray, np.ndarray | np.floating]:
    flock, boids = view.flock, view.boids
    if flock.abilities.on_ground or not (parts := _edges(view, weights)):
        return force, view.pace
    velocity, edges = (
        ground_velocity(boids).astype(np.float32, copy=False),
        Edges.joined([part.edges for part in parts]),
    )
    closing, braking = edges.closing(velocity), EASY_SHARE * float(hardest_turn(flock, flock.speed))
    easy = np.maximum(view.speed**2 / hardest_turn(flock, view.speed), 0.7 * flock.turning_radius) / EASY_SHARE
    turning = closing * (2.5 * ONSET * easy / view.speed)
    # Most are far from every edge, which a rough test shows.
    widest_margin = max(part.margin for part in parts) + 1.5 * safe_distance(flock)
    reach = stopping_reach(float(closing.max()), braking, view.max_force)
    may_be_near = np.minimum.reduce(edges.distance - np.maximum(turning, reach)) < widest_margin
    if not len(who := (may_be_near & (boids.mode != FLUTTERING)).nonzero()[0]):
        return force, view.pace
    edges = Edges.joined([_with_margin(view, part, who) for part in parts])
    least = stopping(edges.distance, closing.take(who, axis=1), braking, flock.speed)
    is_near = (least > -view.max_force) | (turning.take(who, axis=1) > edges.distance)
    if not len(near := is_near.any(axis=0).nonzero()[0]):
        return force, view.pace
    who, edges, least = who[near], edges.picked(near), least.take(near, axis=1)
    easy = easy[who]
    if flock.abilities.can_strafe:
        return Limits(who, edges.normal, least).applied(force, view.max_force), view.pace

    # It turns in the air, so to it a wind is a motion of the edges.
    edges = edges._replace(speed=edges.closing((velocity - boids.velocity)[:, who]))
    left, speed = view.left[:, who], np.maximum(hypot(*boids.velocity[:2, who]), 0.1 * flock.speed)
    radii = turning_radii(flock, edges, left, speed, ONSET * easy)
    side = _side(view, who, np.minimum(radii, easy))
    radius = np.where(side > 0, radii[0], radii[1])
    turn = speed * speed / radius
    if view.avoidance:  # it puts off its turn to get round a pillar
        easy *= 1 - 0.5 * view.avoidance.escape[:, who].any(axis=0)
    turn -= (turn + view.max_force) * ramp((radius / easy - 1) / (ONSET - 1))
    limits = Limits(who, np.concatenate([edges.normal, (left * side)[:, None]], axis=1), np.vstack([least, turn]))

    radius, pace = CRAMPED_SHARE * radius, np.full(len(boids), view.pace)
    fastest = np.minimum(np.sqrt(view.max_force * radius), math.radians(flock.turn_rate) * radius)
    pace[who] = np.minimum(pace[who], np.maximum(fastest / flock.speed, SLOWEST_PACE))
    return limits.applied(force, view.max_force), pace


def _edges(view: View, weights: dict[str, float]) -> list[Barrier]:
    flock, bounds, parts = view.flock, view.bounds, []
    if bounds and bounds.homes is None and weights["volume"]:
        hold = faded(weights["volume"]) * faded(1.5 * bounds.hold(view.target))  # until a track is nearly exact
        parts.append(Barrier(bounds.edges(view.boids.position, view.heading), 0.5 * flock.radius, hold))
    if view.avoidance and view.walls:
        parts.append(Barrier(view.walls, closest_approach(flock), faded(weights["obstacle"]) * view.wariness))
    return parts


def _with_margin(view: View, barrier: Barrier, who: np.ndarray) -> Edges:
    """Each boid likes a margin of its own, so that a flock is not pressed flat. An edge with a weak hold recedes."""
    edges, hold = barrier.edges.picked(who), barrier.hold[who] if barrier.hold.ndim else barrier.hold
    distance = edges.distance - np.float32(barrier.margin)
    liked = safe_distance(view.flock) * (0.4 + view.boids.randoms[0, who])
    receded = (view.flock.speed * (1 / (hold + 1e-4) - 1)).astype(np.float32)
    return edges._replace(distance=distance - clipped(0.6 * distance, 0, liked) + receded)


def _side(view: View, who: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """1 for left and -1 for right: the way that it and its flockmates lean, unless that is much the tighter turn.

    With nothing to choose, all turn left, so that a flock does not split.
    """
    mates = (view.neighbours.drift + view.perception.far_velocity)[:, who] / view.flock.speed
    lean = 2 * dot(view.boids.applied_force[:, who] / view.max_force + mates, view.left[:, who])
    return np.copysign(np.float32(1), 3 * np.log(radii[0] / radii[1]) + clipped(lean + 0.4, -1, 1))
