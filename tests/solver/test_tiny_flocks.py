"""Every kind of direction works with a flock of none, one or two."""

import numpy as np
import pytest

from tests.sets import emitter, flock, fly, quad, shot

FLOOR = quad((5, -5, 0), (15, -5, 0), (15, 5, 0), (5, 5, 0))
WALL = quad((12, -5, 0), (12, 5, 0), (12, 5, 8), (12, -5, 8))
WIRE = {"vertices": [[0, 0, 3], [9, 0, 3]], "edges": [[0, 1]]}
DIRECTIONS = {
    "goal": {"goals": [{"location": [20, 0, 5], "arrive_frame": 20}], "obstacles": [WALL]},
    "path": {"paths": [{"points": [[0, 0, 5], [20, 0, 5]], "arrive_frame": 20}]},
    "pattern": {"patterns": [{}], "networks": [WIRE]},
    "perch": {"perches": [FLOOR | {"arrive_frame": 24}, WIRE | {"start_perched": True, "leave_frame": 10}]},
    "upright formation": {"formations": [WALL | {"frame_start": 14, "frame_end": 22}]},
    "level formation": {"formations": [FLOOR]},
    "line formation": {"formations": [WIRE]},
    "camera": {"volumes": [{"shape": "camera", "location": [0, 0, 40], "near": 10, "far": 60}]},
    "chase": {"encounters": [{"action": "pursue", "other_flock": "Few", "flocks": ["Other"], "prey_vanishes": True}]},
    "flight": {"encounters": [{"action": "evade", "other_flock": "Other", "flocks": ["Few"]}]},
    "loop": {"loop": True, "frame_end": 250},
}


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(("species", "count"), [("starling", 0), ("falcon", 1), ("insect", 1), ("goose", 2)])
def test_it_flies(direction, species, count):
    few, other = flock(emitter(count), species=species, name="Few"), flock(emitter(2, (0, 9, 5)), name="Other")
    flight = fly(shot(few, other, frames=24, **DIRECTIONS[direction]))
    assert np.isfinite(flight.positions).all() and np.isfinite(flight.rotations).all() and flight.alive[12, -2:].all()
