import json
from pathlib import Path

import numpy as np
import pytest

from flock_addon import parse_shot
from flock_addon.solver.resume.checkpoint import Checkpoint, checkpoint_of, restored
from flock_addon.solver.resume.snapshot import state_of
from flock_addon.solver.simulation import Simulation

FILE = Path(__file__).parents[1] / "released" / "a3a8c07" / "checkpoints.npz"


@pytest.fixture(params=["everything", "loop"])
def released(request):
    with np.load(FILE) as stored:
        name = request.param
        simulation = Simulation(parse_shot(json.loads(str(stored[f"{name}_shot"]))))
        flocks = range(len(simulation.shot.flocks))
        checkpoints = [Checkpoint.from_bytes(stored[f"{name}_{at}"].tobytes()) for at in flocks]
        return simulation, checkpoints, stored[f"{name}_later"]


def test_a_released_checkpoint_is_known_to_be_of_its_shot(released):
    """If a new setting fails this, declare it with `since`."""
    simulation, checkpoints, _ = released
    assert restored(simulation.model, checkpoints)


def test_a_released_checkpoint_restores_whole_and_flies_on_without_a_jump(released):
    simulation, checkpoints, later = released
    snapshots = [old.snapshot(blank) for old, blank in zip(checkpoints, simulation.state.flocks, strict=True)]
    for old, snapshot in zip(checkpoints, snapshots, strict=True):
        new = checkpoint_of(simulation.shot, snapshot).arrays
        kept = [key for key in old.arrays if key in new]
        assert {key for key in old.arrays if key.startswith(("boids/", "previous/", "shown/"))} <= set(kept)
        np.testing.assert_equal([new[key] for key in kept], [old.arrays[key] for key in kept])
    simulation.loop = None  # a loop is played back once it is closed; under a lock, it is flown on from here first
    simulation.state = state_of(simulation.model, dict(enumerate(snapshots)))
    # Today's solver may steer otherwise, but in one frame that cannot move a boid by more than this.
    hardest = max(flock.acceleration for flock in simulation.shot.flocks) * 9.81
    positions = next(filter(None, simulation.frames())).positions
    assert np.abs(positions - later[: len(positions)]).max() < hardest / simulation.shot.fps**2 / 2
