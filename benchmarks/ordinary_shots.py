"""Every species flying freely, and every kind of direction, for any count."""

from collections.abc import Callable
from functools import partial
from typing import Any

from flock_addon.shot.flocks import fitted_emitter, plain_flock
from flock_addon.shot.species import SPECIES

from .timing import box

FRAMES, HEIGHT = 240, 30
Data = dict[str, Any]
FALCON = {"name": "Falcon", "species": "falcon", "emitters": [{"count": 1, "location": [0, 30, 60]}]}
LEVEL_CAMERA = {"shape": "camera", "location": [0, -150, HEIGHT], "rotation": [0.5**0.5, 0.5**0.5, 0, 0]}


def free(species: str, count: int, **settings: Any) -> Data:
    plain = plain_flock(species)
    emitter = fitted_emitter(plain, count) | {"location": [0, 0, HEIGHT]}
    flock = {"name": "Flock", "species": species, "roam": plain.usual_range(count), "emitters": [emitter]}
    return {"frame_end": FRAMES, "flocks": [flock | settings]}


def _square(count: int, x: float = 0, z: float = 0) -> Data:
    half = 2 + 0.6 * count**0.5
    return {"vertices": [[x + a, b, z] for a in (-half, half) for b in (-half, half)], "faces": [[0, 2, 3, 1]]}


def _with_falcon(count: int, **parts: Any) -> Data:
    shot = free("starling", count)
    return shot | {"flocks": [*shot["flocks"], FALCON]} | parts


def _walkers(count: int) -> Data:
    emitter = {"count": count, "location": [0, 0, 0.5], "size": [1.5 * count**0.5] * 2 + [0]}
    return free("pigeon", count, body="walker", speed=2, emitters=[emitter]) | GROUND | GOAL


GROUND = {"obstacles": [box((0, 0, -0.5), (600, 600, 1))]}
GOAL = {"goals": [{"location": [70, 0, HEIGHT], "radius": 5, "on_arrival": "circle"}]}
TOWERS = {"obstacles": [*GROUND["obstacles"], *(box((x, 0, 40), (4, 4, 80)) for x in (25, 45))]}
MOVING = {"1": [10, 0, HEIGHT], str(FRAMES): [60, 20, HEIGHT]}
CORNERS = [[0, 0, HEIGHT], [30, 0, HEIGHT], [30, 30, HEIGHT], [0, 30, HEIGHT]]
TIMED = {"location": [90, 0, HEIGHT], "radius": 8, "arrive_frame": 200}
NETWORK = {"vertices": CORNERS, "edges": [[0, 1], [1, 2], [2, 3]]}
SHARK = {"location": {"1": [-9, 0, HEIGHT], str(FRAMES): [9, 0, HEIGHT]}, "action": "evade", "reach": 3}
FEEDING, LATE = {"start_perched": True, "restlessness": 1}, {"frame_start": 180}
SHOTS: dict[str, Callable[[int], Data]] = {
    **{species: partial(free, species) for species in ("starling", *SPECIES) if species != "falcon"},
    "falcon": _with_falcon,
    "goal": lambda count: free("bat", count) | GOAL,
    "towers": lambda count: free("bat", count) | GOAL | TOWERS,
    "arrive": lambda count: free("pigeon", count) | {"goals": [TIMED]},
    "volume": lambda count: free("starling", count) | {"volumes": [{"location": [0, 0, HEIGHT], "size": [90, 90, 40]}]},
    "frame": lambda count: free("starling", count) | {"volumes": [LEVEL_CAMERA | {"near": 110, "far": 190}]},
    "exit": lambda count: free("bat", count) | {"volumes": [LEVEL_CAMERA | {"far": 190, "fov": 20, "exit_frame": 230}]},
    "path": lambda count: free("bat", count) | {"paths": [{"points": CORNERS, "smooth": True, "radius": 3}]},
    "pattern": lambda count: free("pigeon", count) | {"patterns": [{"location": [0, 0, HEIGHT]}]},
    "waypoints": lambda count: free("bat", count) | {"networks": [NETWORK]},
    "leader": lambda count: free("crow", count) | {"encounters": [{"location": MOVING, "action": "follow"}]},
    "threat": lambda count: free("fish", count) | {"encounters": [SHARK]},
    "strike": lambda count: _with_falcon(count, strikes=[{"location": [10, 0, HEIGHT], "arrive_frame": 170}]),
    "landing": lambda count: free("pigeon", count) | GROUND | {"perches": [_square(count, 40, 10)]},
    "feeding": lambda count: free("pigeon", count) | {"perches": [_square(count) | FEEDING]},
    "formation": lambda count: free("starling", count) | {"formations": [_square(count, 20, HEIGHT) | LATE]},
    "vortex": lambda count: free("bat", count) | {"vortices": [{"location": [15, 0, 20]}]},
    "roost": lambda count: free("starling", count) | {"roosts": [{"location": [0, 0, 0], "frame_start": 30}]},
    "wind": lambda count: free("gull", count) | {"winds": [{"kind": "turbulence", "strength": 2}]},
    "loop": lambda count: free("pigeon", count) | {"loop": True},
    "walkers": _walkers,
    "pin": lambda count: free("bat", count) | {"pins": [{"location": [0, -18, HEIGHT], "frame": 150}]},
    "nudge": lambda count: free("bat", count) | {"nudges": [{"spread": 1.5, "frame_start": 120}]},
}  # fmt: skip
