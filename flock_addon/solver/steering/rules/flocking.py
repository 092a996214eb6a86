"""The rules that act between flockmates."""

import numpy as np

from ....spatial.vectors import GRAVITY, TINY, across, dot, length, summed
from ...perception.other_flocks import GIVING_WAY
from ..view import View

DODGE_SECONDS = 0.6  # how far ahead a collision is foreseen
DODGE_GAP = 1.9  # wingspans at which a pass is too close
PASSING_GAP = 1.4  # on an exact track, or a close flock could not let one through to its place
# Walkers can stop, so they put up with far more of a crowd.
WALKING_GAP, JOSTLING = 1.2, 0.5
AXES = np.arange(3)[:, None]


def separation(view: View) -> np.ndarray:
    near, reach = view.neighbours, 1.25 * view.flock.gap
    intrusion = (reach - near.distance).clip(0, reach)
    intrusion *= intrusion
    pull = view.instincts.separation_pull * (JOSTLING if view.flock.abilities.on_ground else 1)
    return summed(near.direction * intrusion) * (-3 * pull * GRAVITY / reach**2)


def dodging(view: View) -> np.ndarray:
    """Opens up the closest approach to anybody who is about to be too near."""
    near, flock = view.neighbours, view.flock
    gap = min(WALKING_GAP if flock.abilities.on_ground else DODGE_GAP, flock.spacing) * flock.span
    gaps = np.full(len(view.speed), gap, np.float32)
    if view.target:
        gaps -= max(gap - PASSING_GAP * flock.span, 0) * view.target.precision
    closing = near.relative_velocity
    approach, squared = dot(near.offset, closing), dot(closing, closing)
    seconds = (approach / (-TINY - squared)).clip(0, DODGE_SECONDS)
    # Few pairs are that close, so the rest is worked out for those alone.
    nearest = near.distance * near.distance + seconds * (2 * approach + seconds * squared)
    pairs = ((nearest < gaps * gaps) & (near.distance > 0)).ravel().nonzero()[0]
    if not len(pairs):
        return np.zeros_like(view.heading)
    closing, seconds = closing.reshape(3, -1).take(pairs, axis=1), seconds.take(pairs)
    miss = near.offset.reshape(3, -1).take(pairs, axis=1) + closing * seconds
    miss[2] += closing[0] * 1e-4 + closing[1] * 2e-4  # this breaks the tie when two meet exactly head on
    distance = length(miss) + TINY
    seconds += 0.15
    count = len(view.speed)
    miss *= (distance - gaps.take(pairs % count)) * 2.6 / (seconds * seconds * distance)
    places = pairs % count + AXES * count
    return np.bincount(places.ravel(), miss.ravel(), 3 * count).astype(np.float32).reshape(3, count)


def giving_way(view: View) -> np.ndarray | None:
    return view.boids[GIVING_WAY].pull if GIVING_WAY in view.boids else None


def alignment(view: View) -> np.ndarray:
    near = view.neighbours.drift * (view.sociability / view.instincts.alignment_time)
    return near + view.perception.far_velocity * (view.gathering / view.instincts.far_alignment_time)


def cohesion(view: View) -> np.ndarray:
    """Felt mostly at the edge, where all neighbours lie to one side, so a flock does not crush its middle."""
    near, far, instincts = view.neighbours, view.perception, view.instincts
    inward = near.mean(near.direction)
    edge = length(inward) + (near.distance[0] == 0)
    # Darting spreads a swarm out, so a smaller Spacing needs more cohesion as well as less separation.
    pull = instincts.cohesion_pull * view.flock.huddling * GRAVITY
    force = inward * ((0.5 + edge) * view.sociability * pull)
    if instincts.sheet_pull:  # a pull to the middle would make an egg of it; `crowd.py` brings back those who are lost
        return force
    body = far.far_offset / (far.far_distance + view.flock.span)
    body[2] *= 1 + instincts.levelling
    # A stream on its way to a goal has no middle to go back to.
    return force + body * ((0.25 + edge) * view.gathering * (instincts.rejoin_pull * GRAVITY))


def following(view: View) -> np.ndarray:
    """Falls in behind the nearest one ahead, as closely as its view is narrow. Whoever has nobody ahead leads."""
    near, flock, boids = view.neighbours, view.flock, view.boids
    is_ahead = dot(near.direction, view.heading[:, None]) > 0
    first, column = is_ahead.argmax(axis=0), np.arange(len(boids))
    offset, closing = near.offset[:, first, column], near.relative_velocity[:, first, column]
    # It is content anywhere from which the one ahead is well within its view: with a wide view, even abreast.
    narrowness = min(max(1.25 - flock.view_angle / 240, 0), 1)
    aside, ahead, gap = across(offset, view.heading), dot(offset, view.heading), flock.gap
    excess = np.maximum(1 - (1 - narrowness) * 2 * gap / (length(aside) + TINY), 0)
    line_up = (aside * 8 + across(closing, view.heading) * 3) * excess * np.minimum(ahead / gap + 0.2, 1)
    distance = narrowness * ahead + (1 - narrowness) * length(offset)
    keep_up = np.clip(16 * (distance - gap), -14, 8) + 3 * dot(closing, view.heading)
    return (line_up + view.heading * keep_up) * (is_ahead.any(axis=0) * view.sociability)
