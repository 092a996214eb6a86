import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from flock_addon import parse_shot
from flock_addon.solver.resume.checkpoint import Checkpoint, checkpoint_of, restored
from flock_addon.solver.resume.snapshot import Snapshot
from flock_addon.solver.simulation import Simulation

FILE = Path(__file__).parents[1] / "released" / "a3a8c07" / "checkpoints.npz"


@pytest.mark.parametrize("name", ["everything", "loop"])
def test_a_released_checkpoint_restores_whole_and_flies_on_as_it_did(name):
    with np.load(FILE) as stored:
        shot, later = parse_shot(json.loads(str(stored[f"{name}_shot"]))), stored[f"{name}_later"]
        checkpoints = [Checkpoint.from_bytes(stored[f"{name}_{at}"].tobytes()) for at in range(len(shot.flocks))]
    simulation = Simulation(shot)
    simulation.state = restored(simulation.model, checkpoints)
    assert simulation.state
    for at, old in enumerate(checkpoints):
        new = checkpoint_of(shot, Snapshot.of(simulation.state, at))
        assert (new.frame, new.step, new.shot) == (old.frame, old.step, old.shot)
        np.testing.assert_equal(new.arrays, old.arrays)
    # Two frames, to a millimetre, because another numpy or processor rounds differently.
    frames = islice(filter(None, simulation.frames()), 2)
    assert np.abs(np.concatenate([frame.positions for frame in frames]) - later).max() < 1e-3
