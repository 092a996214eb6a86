"""Many takes at once, and recovering hidden settings from a flight."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from flock_addon import measures_like, parse_shot, save_flight, simulate, simulate_many, tune
from flock_addon.shot.model import Shot

from .timing import Row

HIDDEN = {
    "starling": {"speed": 13, "weights": {"separation": 2, "alignment": 0.3, "cohesion": 0.5, "wander": 2}},
    "pigeon": {"speed": 12, "weights": {"separation": 1.5, "alignment": 0.3, "cohesion": 2, "wander": 3}},
    "bat": {"speed": 5, "weights": {"separation": 2.5, "alignment": 2, "cohesion": 0.4, "wander": 0.5}},
}
NEW_SEEDS = (11, 12, 13)


def shot_of(species: str, count: int = 300, seed: int = 1, **settings: Any) -> Shot:
    emitter = {"count": count, "size": [14] * 3, "direction": [1, 0, 0]}
    flock = {"species": species, "emitters": [emitter]} | settings
    return parse_shot({"frame_end": 360, "seed": seed, "flocks": [flock], "volumes": [{"size": [120, 120, 50]}]})


def measured(shot: Shot) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        save_flight(simulate(shot), path := Path(folder) / "flight.npz")
        return measures_like(path)


def since(began: os.times_result) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time in this process and its workers."""
    *cpu, seconds = (after - before for before, after in zip(began, os.times(), strict=True))
    return seconds, sum(cpu)


def eight_takes() -> Row:
    shot, seeds = shot_of("starling", 1000), range(8)
    began = os.times()
    for seed in seeds:
        simulate(replace(shot, seed=seed))
    (apart, cpu_apart), began = since(began), os.times()
    simulate_many(shot, [{"seed": seed} for seed in seeds], workers=2)
    together, cpu = since(began)
    measure = f"{together / apart:.2f}× ({together:.1f} s; {apart:.1f} s), with {cpu / cpu_apart:.2f}× the CPU time"
    return "Eight takes of 1,000 starlings at once, against one after another", measure, "0.6×"


def recovered(species: str) -> Iterator[Row]:
    wanted = measured(shot_of(species, seed=77, **HIDDEN[species]))
    began = os.times()
    tuned = tune(shot_of(species), wanted, workers=2)
    seconds, cpu = since(began)
    takes = [measured(replace(tuned.shot, seed=seed)) for seed in NEW_SEEDS]
    speed, spacing, order = (max(abs(take[name] - value) for take in takes) for name, value in wanted.items())
    misses = f"{speed / wanted['speed']:.1%}, {spacing / wanted['spacing']:.1%}, {order:.3f}"
    yield f"Hidden {species} settings: worst miss in speed, spacing and polarisation", misses, "10%, 10%, 0.05"
    yield f"Hidden {species} settings: the search", f"{seconds:.0f} s ({cpu:.0f} s of CPU)", "120 s"


def run() -> Iterator[Row]:
    yield eight_takes()
    for species in HIDDEN:
        yield from recovered(species)
