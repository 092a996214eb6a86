"""Flying one emitter's boids alone in open air, until they have their natural shape."""

from collections.abc import Callable, Container
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from ...resumable_task import ResumableTask, Work
from ...shot.flocks import Flock, fitted_emitter
from ...shot.model import Shot
from ...shot.settings import Group, settings_of
from ...shot.species import SPECIES
from ..clock import STEPS_PER_SECOND
from ..model import FlockModel, Model
from ..perception.neighbours import PERCEPTION
from ..spawn import Spawner
from ..state import Boids, FlockState

Advance = Callable[[Model, tuple[FlockState, ...], int, Container[int]], tuple[FlockState, ...]]
FOLDING_SECONDS = 14.0  # for a murmuration that takes a second to fly across
FOLDING_RANGE = (5, 30)
BOLDER = 0.25  # a flock that is filled in with followers keeps its first folds for long, so they are made deeper
V_SECONDS = 25
REMEMBERED = 6  # rehearsals, so that a retake or a preview does not wait for one again
# A rehearsal depends on none of these.
LEFT_OUT = ("name", "roam", "hunts", "auto_preroll", "auto_followers", "simulated", "followers", "emitters", "weights")


def seconds_to_settle(flock: Flock, count: int) -> float:
    """0 for a species that has no shape but the crowd in which it is born."""
    if count < 2 or flock.abilities.on_ground:
        return 0
    if flock.instincts.sheet_pull:
        return float(np.clip(FOLDING_SECONDS * (flock.girth(count) / flock.speed) ** 0.35, *FOLDING_RANGE))
    return V_SECONDS * (flock.instincts.led_as == "formation")


def rehearsed(model: FlockModel, spawner: Spawner, step: int, advance: Advance) -> Boids:
    """In order of id, with their moments on this step's clock. May raise Unfinished.

    A flock with a wide Spacing would take long to fold. So it rehearses at its species' own, and is then enlarged.
    """
    flock = model.flock
    kept = [name for name in settings_of(flock) if name not in (*LEFT_OUT, "traits")]
    settings = {name: getattr(flock, name) for name in kept}
    settings["spacing"] = min(flock.spacing, SPECIES[flock.species].settings["spacing"])
    settings["restlessness"] = min(flock.restlessness * flock.widening**BOLDER, 2)
    traits = {name: getattr(flock.traits, name) for name in settings_of(flock.traits)}
    seed = int(model.rng.shared(f"rehearsal {spawner.index}")[0, 0] * 2**24)
    parts = (tuple(part.items()) for part in (settings, traits, model.weights_at(step)))
    boids = _rehearsal(*parts, spawner.emitter.count, seed, advance).result()
    return _enlarged(boids, flock.gap / (settings["spacing"] * flock.span)).put_back(-step)


def _enlarged(boids: Boids, times: float) -> Boids:
    known = boids[PERCEPTION]
    lengths = {name: getattr(known, name) * times for name in ("search_radius", "far_offset", "far_distance")}
    return boids.but(position=boids.position * times).having(PERCEPTION, replace(known, **lengths))


@lru_cache(REMEMBERED)
def _rehearsal(
    settings: tuple, traits: tuple, weights: tuple, count: int, seed: int, advance: Advance
) -> ResumableTask[Boids]:
    data = dict(settings) | {"traits": dict(traits), "weights": dict(weights)}
    emitter = fitted_emitter(Group(Flock).read(data | {"emitters": [{}]}, ""), count)
    shot = Group(Shot).read({"seed": seed, "flocks": [data | {"emitters": [emitter]}]}, "")
    return ResumableTask(partial(_flying, shot, advance))


def _flying(shot: Shot, advance: Advance) -> Work[Boids]:
    model, last = Model(shot), round(seconds_to_settle(shot.flocks[0], shot.boid_count) * STEPS_PER_SECOND)
    states = model.first_state().flocks
    for step in range(model.first_step, last):
        states = advance(model, states, step, (0,))
        yield
    return states[0].boids.rearranged(states[0].boids.ids.argsort()).put_back(last)
