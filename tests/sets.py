"""Small shots and sets, in the shot file's form."""

import json
import os
from pathlib import Path

import numpy as np

from flock_addon import parse_shot, simulate

SHOTS = Path(__file__).parent / "shots"
BOX_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
ALONE = {"separation": 0, "alignment": 0, "cohesion": 0, "wander": 0}
SEED = int(os.environ.get("FLOCK_SEED", "1"))  # `make test-seeds` tries ten


def stored(name):
    return json.loads((SHOTS / f"{name}.json").read_text()) | {"seed": SEED}


def emitter(count=40, location=(0, 0, 5), **more):
    return {"count": count, "location": location, "size": [3, 3, 3], "direction": [1, 0, 0]} | more


def flock(*emitters, **more):
    bats = {"species": "bat", "speed": 8} if more.get("species", "bat") == "bat" else {}  # the sets are sized for it
    return bats | {"emitters": list(emitters) or [emitter()]} | more


def shot(*flocks, frames=72, **more):
    return {"seed": SEED, "frame_end": frames, "flocks": list(flocks) or [flock()]} | more


def fly(data, **options):
    return simulate(parse_shot(data), **options)


def box(low, high, **more):
    vertices = [[x, y, z] for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])]
    return {"vertices": vertices, "faces": BOX_FACES} | more


def quad(*corners, **more):
    return {"vertices": [list(corner) for corner in corners], "faces": [[0, 1, 2, 3]]} | more


def ground(half=200):
    return quad((-half, -half, 0), (half, -half, 0), (half, half, 0), (-half, half, 0))


def wall(start, end, top, bottom=0, **more):
    return quad((*start, bottom), (*end, bottom), (*end, top), (*start, top), **more)


def velocities(flight):
    return np.diff(flight.positions.astype(float), axis=0) * flight.fps


def same_take(a, b, frames=None):
    names = ("positions", "rotations", "alive", "state")
    return all(np.array_equal(getattr(a, name)[:frames], getattr(b, name)[:frames]) for name in names)
