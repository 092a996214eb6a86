"""Whether a trajectory is clear: of solids, of those who sit, and of others that are landing or taking off."""

from collections.abc import Callable

import numpy as np

from ....shot.flocks import Flock
from ....spatial.instanced import Tree
from ....spatial.neighbours import Sight, nearest_among
from ....spatial.vectors import length, nearest_approach
from ...clock import STEP
from ...collision.colliders import Colliders
from .shape import PerchShape
from .trajectories import Trajectories

LEGS = 20  # straight pieces that stand for a curve
NEIGHBOURS = 6
SEAT_MARGIN = 0.55  # of a sitting boid's height: the room that it needs at its seat
MARGIN_SLOPE = 0.14  # and how much more with distance from that
PASSING_GAP = 1.1  # wingspans between two that are both on the wing


class Airspace:
    def __init__(self, shape: PerchShape, colliders: Colliders | None, flock: Flock, height: float) -> None:
        self.shape, self.colliders, self.flock, self.height = shape, colliders, flock, height

    def misses_solids(self, points: np.ndarray, times: np.ndarray, margin: np.ndarray, step: int) -> np.ndarray:
        """For lines of 3 × samples × boids points, which begin at a seat. Away from that they need `margin` metres."""
        is_clear = np.ones(points.shape[2], bool)
        from_seat = np.cumsum(length(np.diff(points, axis=1, prepend=points[:, :1])), axis=0)
        margins = np.minimum(SEAT_MARGIN * self.height + MARGIN_SLOPE * from_seat, margin)
        for body in self.colliders.bodies if self.colliders else ():
            local = _on_axes_of(body.to_local, points, times) if body.moves else points
            is_clear = _keeps_off(body.bvh(step), local, margins, is_clear)
        if (solid := self.shape.solid) and not self.shape.perch.shape_keys:
            local = _on_axes_of(lambda at, time: self.shape.pose.at(time).to_local(at), points, times)
            is_clear = _keeps_off(solid, local, margins, is_clear)
        return is_clear

    def misses_sitters(self, points: np.ndarray, sitters: np.ndarray, gap: np.ndarray) -> np.ndarray:
        """For lines of 3 × samples × boids points, which begin at a seat. One who sits just there is not in the way."""
        if not sitters.shape[1] or not points.shape[2]:
            return np.ones(points.shape[2], bool)
        starts, strides = points[:, :-1].reshape(3, -1), np.diff(points, axis=1).reshape(3, -1)
        reach = float(gap.max() + length(strides).max() / 2)
        near, is_found = _nearest(starts + strides / 2, sitters, reach)
        others = sitters.take(near, axis=1)
        is_found &= length(others - np.tile(points[:, 0], len(points[0]) - 1)[:, None]) > 0.4 * self.flock.radius
        distance = np.where(is_found, nearest_approach(starts[:, None] - others, strides[:, None]), np.inf)
        return distance.reshape(-1, len(gap)).min(axis=0) >= gap

    def misses_traffic(
        self, new: Trajectories, traffic: Trajectories, gap: np.ndarray, drift: np.ndarray, step: int
    ) -> np.ndarray:
        """Of two new ones that meet, the first goes. One that has come to its end needs only this `gap`."""
        every, count = traffic.joined(new), len(traffic.start)
        if len(every.start) < 2 or not len(gap):
            return np.ones(len(gap), bool)
        times = np.linspace(step, new.end.max(), LEGS + 1)[:, None]
        # On axes that go with the perch, so that those who have landed stay put.
        points = every.position(times) - drift[:, None] * ((np.minimum(times, every.end) - step) * STEP)
        starts, strides = points[:, :-1], np.diff(points, axis=1)
        reach = PASSING_GAP * self.flock.span + float(length(strides).max())
        # Each leg of time is laid out in a place of its own, so that one search serves for all.
        middles = starts + strides / 2
        middles[2] += np.arange(LEGS)[:, None] * (np.ptp(middles[2]) + 2 * reach)
        near, is_found = _nearest(middles[..., count:].reshape(3, -1), middles.reshape(3, -1), reach)
        near, is_found = near.reshape(-1, LEGS, len(gap)), is_found.reshape(-1, LEGS, len(gap))
        other = near % len(every.start)
        is_found &= other < count + np.arange(len(gap))
        apart = (array[:, None, :, count:] - array.reshape(3, -1).take(near, axis=1) for array in (starts, strides))
        has_ended = times[1:] > every.end
        either_has = has_ended[:, count:] | has_ended.take(near)
        needed = np.where(either_has, gap, np.minimum(PASSING_GAP * self.flock.span, 2 * gap))
        meets, goes = is_found & (nearest_approach(*apart) < needed), np.arange(len(every.start)) < count
        # One that cannot go is in nobody's way. After an even number of rounds, none that go can meet.
        for _ in range(4):
            goes[count:] = ~(meets & goes[other]).any(axis=(0, 1))
        return goes[count:]


def _nearest(points: np.ndarray, others: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Indices of the few others that are nearest to each point, and which of those are real."""
    low, high = points.min(axis=1, keepdims=True) - reach, points.max(axis=1, keepdims=True) + reach
    in_reach = np.flatnonzero(((others >= low) & (others <= high)).all(axis=0))
    near, is_found = nearest_among(points, others.take(in_reach, axis=1), Sight(NEIGHBOURS, reach), reach)
    return np.append(in_reach, 0).take(near), is_found


def _on_axes_of(
    to_local: Callable[[np.ndarray, float], np.ndarray], points: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """Each point as it lies to a moving thing at its own time, from that thing's poses at a few times."""
    knots = np.linspace(times.min(), times.max(), 9)
    locals_ = np.array([to_local(points.reshape(3, -1), float(time)) for time in knots]).transpose(1, 0, 2)
    place = np.interp(np.broadcast_to(times, points.shape[1:]).ravel(), knots, np.arange(len(knots)))
    before, column = np.minimum(place.astype(int), len(knots) - 2), np.arange(len(place))
    first, second = locals_[:, before, column], locals_[:, before + 1, column]
    return (first + (second - first) * (place - before)).reshape(points.shape)


def _keeps_off(bvh: Tree, points: np.ndarray, margins: np.ndarray, is_clear: np.ndarray) -> np.ndarray:
    """Which of the lines that were clear still are. A leg is halved until its middle has the room to settle that."""
    lines, is_clear = np.flatnonzero(is_clear), is_clear.copy()
    points = np.concatenate([points, margins[None]])[..., lines]
    owner, start, end = np.tile(lines, len(margins) - 1), points[:, :-1].reshape(4, -1), points[:, 1:].reshape(4, -1)
    while len(owner):
        middle, half = (start + end) / 2, length(end[:3] - start[:3]) / 2
        closest = bvh.closest(middle[:3], half + middle[3])
        is_near = closest.triangle >= 0
        is_clear[owner[is_near & (closest.distance < middle[3])]] = False
        unsure = is_near & is_clear[owner] & (half > 0.7 * middle[3])
        start, end = (np.hstack([a[:, unsure], b[:, unsure]]) for a, b in ((start, middle), (middle, end)))
        owner = np.tile(owner[unsure], 2)
    return is_clear
