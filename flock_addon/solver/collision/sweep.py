"""The guarantee, apart from all steering: a straight move never crosses a surface."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...spatial.triangles import normals
from ...spatial.vectors import dot, length, unit
from .bodies import Body

SLIDES = 3  # tries at sliding along what was hit, before a boid is only carried by it
ROUNDS = 6
LARGEST_TURN = math.radians(3)  # a turning body bends the boid's path in its own space, so test it in pieces


@dataclass
class SweepResult:
    end: np.ndarray
    normal: np.ndarray  # of the last surface that stopped it; zero for those who flew free
    crushed: np.ndarray  # no move at all was clear of every body
    crusher: str = ""


def sweep(
    bodies: list[Body], start: np.ndarray, end: np.ndarray, times: tuple[float, float], skin: float
) -> SweepResult:
    """Mends each move that crosses a surface or sinks into its skin, then tests the mended move like any other."""
    swept = SweepResult(end.copy(), np.zeros_like(end), np.zeros(end.shape[1], bool))
    suspects = np.arange(end.shape[1])
    for attempt in range(ROUNDS):
        stopped = np.zeros(len(suspects), bool)
        for body in bodies:
            origin, goal = start.take(suspects, axis=1), swept.end.take(suspects, axis=1)
            hit, normal, anchor = _hits(body, origin, goal, times, skin)
            if not len(hit):
                continue
            stride = body.to_local(goal[:, hit], times[1]) - anchor
            slide = stride - normal * np.minimum(dot(stride, normal), 0) + normal * (skin / 4)
            mended = body.to_world(anchor + slide * (attempt < SLIDES), times[1])
            swept.normal[:, suspects[hit]] = body.turned(normal, times[1])
            swept.end[:, suspects[hit]], stopped[hit] = mended, True
            if body.moves:
                swept.crusher = body.label(0)
        suspects = suspects[stopped]
        if not len(suspects):
            break
    swept.crushed[suspects] = True
    return swept


def _hits(
    body: Body, start: np.ndarray, end: np.ndarray, times: tuple[float, float], skin: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Who hits this body, the local normals that face them, and where they would be had they ridden along with it."""
    first, last = times
    goal = body.to_local(end, last)
    anchor = body.carried(start, first, last, float(length(end - start).max(initial=0)) + skin)
    stride, turn = length(goal - anchor), body.turn(first, last)
    bow = (length(goal) * turn / 4 + length(end - start)) * turn if turn else 0 * stride
    near = body.within(anchor, goal, skin + float(bow.max(initial=0)), last)
    free = body.free_radius(anchor.take(near, axis=1))
    unsure = free <= (stride + 2 * bow)[near] + skin
    near, free = near[unsure], np.maximum(free[unsure], 0)
    if not len(near):
        return near, anchor[:, :0], anchor[:, :0]
    free_at_goal = body.free_radius(goal.take(near, axis=1))
    near = near[(free + free_at_goal <= (stride + 2 * bow)[near] + skin) | (free_at_goal <= skin)]
    middle = (anchor[:, near] + goal[:, near]) / 2
    near = near[body.bvh(last).closest(middle, (stride / 2 + bow)[near] + skin).triangle >= 0]
    anchor, goal, bvh = anchor[:, near], goal[:, near], body.bvh(last)
    normal = np.zeros_like(goal)
    if not len(near):
        return near, normal, anchor

    closest = bvh.closest(goal, skin)
    if len(inside := np.flatnonzero(closest.triangle >= 0)):
        # One who is already in the skin may stay or leave, but not sink.
        sinking = inside[closest.distance[inside] < bvh.closest(anchor[:, inside], skin).distance - 1e-9]
        normal[:, sinking] = unit(goal[:, sinking] - closest.point[:, sinking]) + 1e-12
    legs = [(anchor, goal)]
    if (pieces := math.ceil(turn / LARGEST_TURN)) > 1:
        shares = np.arange(1, pieces) / pieces
        bends = [body.to_local((start + (end - start) * s)[:, near], first + (last - first) * s) for s in shares]
        legs += reversed(list(pairwise([anchor, *bends, goal])))
    for origin, target in legs:
        crossing = bvh.first_crossing(origin, target)
        # One who starts exactly on a surface is on neither side of it yet.
        through = np.flatnonzero((crossing.triangle >= 0) & (crossing.share > 0))
        face = normals(bvh.triangles[:, crossing.triangle[through]])
        normal[:, through] = face * -np.sign(dot(face, (target - origin)[:, through]))
    hit = normal.any(axis=0)
    return near[hit], normal[:, hit], anchor[:, hit]
