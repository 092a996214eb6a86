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
ENLARGED_SECONDS = 5  # for waves of its own size to get under way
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
    """In order of id, with their moments on this step's clock. May raise Unfinished."""
    spawner.rehearsal = spawner.rehearsal or _begun(model, spawner, step, advance)
    return spawner.rehearsal.result().put_back(-step)


def _begun(model: FlockModel, spawner: Spawner, step: int, advance: Advance) -> ResumableTask[Boids]:
    flock = model.flock
    settings = {name: getattr(flock, name) for name in settings_of(flock) if name not in (*LEFT_OUT, "traits")}
    traits = {name: getattr(flock.traits, name) for name in settings_of(flock.traits)}
    seed = int(model.rng.shared(f"rehearsal {spawner.index}")[0, 0] * 2**24)
    parts = (tuple(part.items()) for part in (settings, traits, model.weights_at(step)))
    return _rehearsal(*parts, flock.widening, spawner.emitter.count, seed, advance)


@lru_cache(REMEMBERED)
def _rehearsal(
    settings: tuple, traits: tuple, weights: tuple, widening: float, count: int, seed: int, advance: Advance
) -> ResumableTask[Boids]:
    """A flock with a wide gap would take long to fold. So it does that at its species' own, and is then enlarged."""
    data = dict(settings) | {"traits": dict(traits), "weights": dict(weights), "emitters": [{"count": count}]}
    flock = replace(Group(Flock).read(data, ""), widening=widening)
    data["spacing"] = min(flock.spacing, SPECIES[flock.species].settings["spacing"])
    data["restlessness"] = min(flock.restlessness * widening**BOLDER, 2)
    data["emitters"] = [fitted_emitter(Group(Flock).read(data, ""), count)]
    return ResumableTask(partial(_settling, Group(Shot).read({"seed": seed, "flocks": [data]}, ""), flock, advance))


def _settling(shot: Shot, flock: Flock, advance: Advance) -> Work[Boids]:
    model, (close,) = Model(shot), shot.flocks
    last = round(seconds_to_settle(close, close.count) * STEPS_PER_SECOND)
    state = yield from _flying(model, model.first_state().flocks[0], range(model.first_step, last), advance)
    if flock.gap > close.gap:
        steps = range(last, last := last + ENLARGED_SECONDS * STEPS_PER_SECOND)
        state = replace(state, boids=_enlarged(state.boids, flock.gap / close.gap))
        state = yield from _flying(Model(replace(shot, flocks=(flock,))), state, steps, advance)
    return state.boids.rearranged(state.boids.ids.argsort()).put_back(last)


def _flying(model: Model, state: FlockState, steps: range, advance: Advance) -> Work[FlockState]:
    for step in steps:
        (state,) = advance(model, (state,), step, (0,))
        yield
    return state


def _enlarged(boids: Boids, times: float) -> Boids:
    known = boids[PERCEPTION]
    lengths = {name: getattr(known, name) * times for name in ("search_radius", "far_offset", "far_distance")}
    return boids.but(position=boids.position * times).having(PERCEPTION, replace(known, **lengths))
