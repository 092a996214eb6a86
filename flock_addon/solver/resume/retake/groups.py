"""Which flocks must be flown together."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from ....shot.flocks import Flock
from ....shot.model import Shot
from ...perception.other_flocks import avoided_by, reach_between
from .trace import Trace

Pair = tuple[int, int]


def groups_of(count: int, pairs: Iterable[Iterable[int]]) -> list[list[int]]:
    group_of = {index: frozenset([index]) for index in range(count)}
    for pair in pairs:
        if len(groups := {group_of.get(index, frozenset([index])) for index in pair}) > 1:
            joined = frozenset[int]().union(*groups)
            group_of |= dict.fromkeys(joined, joined)
    return sorted(map(sorted, set(group_of.values())))


def tied(shot: Shot) -> list[Pair]:
    """Those who affect each other at any distance."""
    pairs = combinations(enumerate(shot.flocks), 2)
    return [(a, b) for (a, one), (b, other) in pairs if _reacts_to(shot, one, other) or _reacts_to(shot, other, one)]


def _reacts_to(shot: Shot, flock: Flock, other: Flock) -> bool:
    return (
        (flock.hunts and not other.hunts and other.radius < flock.radius)
        or any(encounter.acts_on(flock.name) and encounter.other_flock == other.name for encounter in shot.encounters)
        or any(item.acts_on(flock.name) and item.acts_on(other.name) for item in (*shot.perches, *shot.strikes))
    )


def reaches(shot: Shot) -> dict[Pair, float]:
    """For those who give way to each other: how near they must be for that."""
    pairs = {(min(a, b), max(a, b)) for a in range(len(shot.flocks)) for b in avoided_by(shot, a)}
    return {(a, b): reach_between(shot.flocks[a], shot.flocks[b]) for a, b in sorted(pairs)}


def first_meeting(one: Trace, other: Trace, reach: float) -> float:
    """The first step on which they may have seen each other; infinite if there is none."""
    if not (steps := sorted(one.boxes.keys() & other.boxes.keys())):
        return np.inf
    a, b = (np.array([trace.boxes[step] for step in steps]) for trace in (one, other))
    is_near = (np.maximum(a[:, 0] - b[:, 1], b[:, 0] - a[:, 1]) <= 1.001 * reach).all(axis=1)
    return steps[is_near.argmax()] if is_near.any() else np.inf


def likely_to_meet(shot: Shot, pair: Pair) -> bool:
    """A guess. A wrong one costs time, and changes no take."""
    (low, high), (other_low, other_high) = (_territory(shot, shot.flocks[index]) for index in pair)
    return bool(((low <= other_high) & (other_low <= high)).all())


def _territory(shot: Shot, flock: Flock) -> tuple[np.ndarray, np.ndarray]:
    items = [item for item in (*shot.volumes, *shot.goals, *shot.paths, *shot.perches) if item.acts_on(flock.name)]
    places = np.concatenate([item.location.values for item in (*flock.emitters, *items)])
    sizes = [volume.size.values.max() / 2 for volume in shot.volumes if volume.acts_on(flock.name)]
    free_flight = 0 if items else flock.roam or flock.speed * shot.frame_count / shot.fps / 2
    margin = max([free_flight, *sizes]) + flock.girth(flock.count)
    return places.min(axis=0) - margin, places.max(axis=0) + margin
