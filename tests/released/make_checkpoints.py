"""Saves lock checkpoints of two shots, with the frames that follow. Run it in a checkout of a3a8c07."""

import json
import sys
from itertools import islice

import numpy as np

from flock_addon import parse_shot
from flock_addon.shot.species import SPECIES
from flock_addon.solver.resume.checkpoint import checkpoint_of
from flock_addon.solver.simulation import Simulation
from tests.solver.test_state import flown_to, with_everything

everything = with_everything() | {"strikes": [{"arrive_frame": 60}]}
everything["networks"] = [{"vertices": [[0, 0, 5], [9, 0, 5]], "edges": [[0, 1]], "flocks": ["flies"]}]
for species in sorted(SPECIES.keys() - {flock["species"] for flock in everything["flocks"]}):
    everything["flocks"].append({"species": species, "emitters": [{"count": 3, "location": [0, 20, 9]}]})
loop = {"frame_end": 30, "loop": True, "flocks": [{"species": "insect", "emitters": [{"count": 1}]}]}

arrays = {}
for name, data in {"everything": everything, "loop": loop}.items():
    simulation = Simulation(parse_shot(data))
    state = flown_to(simulation, 20)
    for at in range(len(state.flocks)):
        arrays[f"{name}_{at}"] = np.frombuffer(checkpoint_of(simulation.shot, state, at).to_bytes(), np.uint8)
    later = [frame.positions for frame in islice(filter(None, simulation.frames()), 2)]
    arrays |= {f"{name}_shot": json.dumps(data), f"{name}_later": np.concatenate(later)}
np.savez_compressed(sys.argv[1], **arrays)
