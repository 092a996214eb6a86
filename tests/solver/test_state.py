"""The state is per-boid arrays and nothing else, so it is small, can be stored, and resumes exactly."""

import json
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from flock_addon import parse_shot
from flock_addon.solver.resume.checkpoint import checkpoint_of
from flock_addon.solver.resume.snapshot import Snapshot
from flock_addon.solver.simulation import Simulation
from tests.sets import box, emitter, flock, quad, shot

RESUME = """
import json, sys
from pathlib import Path
import numpy as np
from flock_addon import parse_shot
from flock_addon.solver.resume.checkpoint import Checkpoint, restored
from flock_addon.solver.simulation import Simulation

folder = Path(sys.argv[1])
simulation = Simulation(parse_shot(json.loads((folder / "shot.json").read_text())))
stored = [Checkpoint.from_bytes(path.read_bytes()) for path in sorted(folder.glob("*.state"))]
simulation.state = restored(simulation.model, stored)
frames = filter(None, simulation.frames())
np.save(folder / "rest.npy", np.concatenate([np.hstack([f.positions, f.rotations]) for f in frames]))
"""


def with_everything():
    """A flock for each trait and body, and most kinds of direction."""
    species = {"bats": "bat", "starlings": "starling", "geese": "goose", "falcon": "falcon", "flies": "insect"}
    flocks = [flock(emitter(8, frame_end=30), name=name, species=kind) for name, kind in species.items()]
    roof = quad((6, -2, 1), (10, -2, 1), (10, 2, 1), (6, 2, 1))
    return shot(
        *flocks,
        flock(emitter(5), name="herd", body="walker"),
        frames=70,
        fps=30,
        obstacles=[box((12, -2, 0), (13, 2, 9))],
        goals=[{"location": [5, 0, 5], "on_arrival": "next"}, {"location": [40, 0, 5], "arrive_frame": 70}],
        paths=[{"points": [[0, 0, 5], [30, 9, 5]], "flocks": ["geese"]}],
        perches=[roof | {"flocks": ["bats"], "delay": 0.3, "share": 0.75}],
        formations=[roof | {"flocks": ["flies"], "frame_start": 60}],
        patterns=[{"flocks": ["herd"], "frame_start": 40}],
        encounters=[{"location": [9, 9, 5], "flocks": ["starlings"], "reach": 8}],
        vortices=[{"location": [20, 0, 0], "flocks": ["falcon"], "radius_bottom": 9}],
        winds=[{"kind": "turbulence"}],
    )


def flown_to(simulation, frame):
    frames = simulation.frames()
    while simulation.state.frame <= frame:
        next(frames)
    return simulation.state


@pytest.fixture(scope="module")
def halfway():
    simulation = Simulation(parse_shot(with_everything()))
    return simulation, flown_to(simulation, 45)


@pytest.mark.long
def test_a_state_saved_in_one_process_resumes_bit_for_bit_in_another(halfway, tmp_path):
    simulation, state = halfway
    (tmp_path / "shot.json").write_text(json.dumps(with_everything()))
    for at in range(len(state.flocks)):
        (tmp_path / f"{at}.state").write_bytes(checkpoint_of(simulation.shot, Snapshot.of(state, at)).to_bytes())
    subprocess.run([sys.executable, "-c", RESUME, tmp_path], check=True, cwd=Path(__file__).parents[2], input="")
    simulation.state = state
    rest = np.concatenate([np.hstack([f.positions, f.rotations]) for f in filter(None, simulation.frames())])
    assert np.array_equal(np.load(tmp_path / "rest.npy"), rest)


def test_every_array_is_per_boid_and_of_its_declared_type(halfway):
    for flock_state in halfway[1].flocks:
        for part in (flock_state.boids, *flock_state.boids.parts.values()):
            for item in (item for item in fields(part) if item.metadata):
                array = getattr(part, item.name)
                assert (array.dtype, array.shape[-1]) == (item.metadata["dtype"], len(flock_state.boids)), (
                    type(part),
                    item.name,
                )


def test_a_misspelt_attribute_is_an_error(halfway):
    with pytest.raises(AttributeError):
        halfway[1].flocks[0].boids.postion = 0


def test_flying_on_leaves_a_kept_state_as_it_was_and_counts_no_goal_twice():
    goals = [{"location": [8, 0, 5], "radius": 4, "on_arrival": "next"}, {"location": [90, 0, 5]}]
    simulation = Simulation(parse_shot(shot(goals=goals)))
    early = flown_to(simulation, 2)
    kept = checkpoint_of(simulation.shot, Snapshot.of(early, 0)).arrays
    copies = {name: array.copy() for name, array in kept.items()}
    for _ in range(2):
        simulation.state = early
        flown_to(simulation, 60)
        assert sorted(simulation.passed_by(0)[:, 0]) == list(range(40))
    assert all(np.array_equal(kept[name], copies[name]) for name in kept)
