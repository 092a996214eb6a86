import json
from itertools import islice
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


def test_a_released_checkpoint_restores_whole_and_flies_on_as_it_did(released):
    simulation, checkpoints, later = released
    snapshots = [old.snapshot(blank) for old, blank in zip(checkpoints, simulation.state.flocks, strict=True)]
    for old, snapshot in zip(checkpoints, snapshots, strict=True):
        np.testing.assert_equal(checkpoint_of(simulation.shot, snapshot).arrays, old.arrays)
    simulation.state = state_of(simulation.model, dict(enumerate(snapshots)))
    # Two frames, to a millimetre, because another numpy or processor rounds differently.
    frames = islice(filter(None, simulation.frames()), 2)
    assert np.abs(np.concatenate([frame.positions for frame in frames]) - later).max() < 1e-3
