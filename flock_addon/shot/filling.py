"""A large Count as fewer simulated boids, which keep further apart, and followers that fill in the rest."""

from dataclasses import replace

import numpy as np

from .flocks import Flock
from .model import Shot

USUAL_GUIDES = 20_000
MOST_PLACED = 100_000  # followers take no seat or place, so up to here a flock with those is simulated whole
FOLLOWER_ROOM = 2.5  # of a simulated boid's. Followers do not avoid each other, so they need more


def filled_in(shot: Shot) -> Shot:
    flocks = tuple(_with_guides(flock, _most_simulated(flock, shot)) for flock in shot.flocks)
    return replace(shot, flocks=flocks)


def _most_simulated(flock: Flock, shot: Shot) -> int:
    if not flock.auto_followers or flock.abilities.on_ground:
        return flock.count
    has_places = any(item.acts_on(flock.name) for item in (*shot.perches, *shot.formations))
    return flock.simulated or (flock.count if has_places and flock.count <= MOST_PLACED else USUAL_GUIDES)


def _with_guides(flock: Flock, most: int) -> Flock:
    if flock.count <= most:
        return flock
    shown = np.array([emitter.count for emitter in flock.emitters], np.int64)
    counts = np.diff(shown.cumsum() * most // flock.count, prepend=0).tolist()
    pairs = zip(flock.emitters, counts, strict=True)
    emitters = tuple(replace(emitter, count=count, shown=emitter.count) for emitter, count in pairs)
    widening = (1 + FOLLOWER_ROOM * (flock.count / most - 1)) ** (1 / 3)
    return replace(flock, emitters=emitters, guide_counts=tuple(counts), widening=widening)
