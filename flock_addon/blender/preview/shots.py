"""Lighter versions of a shot, and whether it needs new routes."""

import math
from dataclasses import replace

from ...shot.fingerprint import fingerprint
from ...shot.flocks import Flock
from ...shot.model import Shot
from ...shot.shortening import MARKED, marked_until
from ...solver.settling.rehearsal import seconds_to_settle

FEW = 20  # a flock this small, such as a falcon, is flown whole


def thinned(shot: Shot, most_boids: int) -> Shot:
    """The shot itself, or a share of its boids that keep further apart and so fill about the same space."""
    if shot.boid_count <= most_boids:
        return shot
    flocks = tuple(_thinned(flock, most_boids, shot.boid_count) for flock in shot.flocks)
    return replace(shot, flocks=flocks, pins=tuple(replace(pin, index=None) for pin in shot.pins))


def _thinned(flock: Flock, most: int, total: int) -> Flock:
    if flock.count <= FEW:
        return flock
    emitters = tuple(replace(emitter, count=math.ceil(emitter.count * most / total)) for emitter in flock.emitters)
    wider = (total / most) ** (1 / 3)
    keys = tuple(
        (name, replace(keyed, values=keyed.values * wider) if name == "spacing" else keyed)
        for name, keyed in flock.mood_keys
    )
    spacing, sight = flock.spacing * wider, flock.view_distance * wider
    return replace(flock, emitters=emitters, spacing=spacing, view_distance=sight, mood_keys=keys)


def simplified(shot: Shot) -> Shot:
    """Without what keeps the first frames waiting. It is another take, which might not reach the pins."""
    flocks = tuple(replace(flock, find_routes=False, preroll=0.0, auto_preroll=False) for flock in shot.flocks)
    return replace(marked_until(shot, -math.inf), flocks=flocks, loop=False, pins=())


def is_slow_to_start(shot: Shot) -> bool:
    """Whether the solver flies a while, or the whole shot, before it gives the first frame."""
    has_marks = any(item.arrive_frame is not None for name in MARKED for item in getattr(shot, name))
    return shot.loop or has_marks or bool(shot.strikes) or any(map(_has_preroll, shot.flocks))


def _has_preroll(flock: Flock) -> bool:
    return bool(flock.preroll or (flock.auto_preroll and seconds_to_settle(flock, flock.count)))


def route_fingerprint(shot: Shot) -> bytes | None:
    """Of what routes depend on, since the solver remembers those that it has found. None if the shot needs none."""
    finders, places = [flock for flock in shot.flocks if flock.find_routes], (shot.goals, shot.perches, shot.formations)
    if not (finders and any(places) and shot.obstacles):
        return None
    flocks = [(flock.radius, flock.clearance, flock.emitters) for flock in finders]
    return fingerprint((shot.seed, places, shot.obstacles, flocks))
