"""The clips of a creature, each a run of poses."""

from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Any

import numpy as np
from bpy.types import Mesh

from ...flight.footing import PERCH_DEPTH
from ...flight.pacing import WALKING

LOOP = 24  # poses in a wingbeat
FLARE_ANGLE = 0.7  # radians, nose up
DEEPEST_BOW = 1.15  # radians, at the end of the peck
TOES = 0.08  # radii ahead of the legs: the solver tips a pecking boid over these
HOPPER = 0.14  # metres: a boid of a smaller radius hops
MOST_POINTS = 2**24  # in all poses together, since nodes do their sums on indices as floats
MAX_VERTICES = MOST_POINTS // (2 * LOOP + 1)


class Level(IntEnum):
    """Of detail. Bakes store these numbers."""

    LOW = 0
    MEDIUM = 1
    HIGH = 2

    def pick(self, *options: Any) -> Any:
        return options[self]


class Clip(Enum):
    """Those on a perch have the ground level, and PERCH_DEPTH below the origin. A walker's is a radius below."""

    GLIDE = "Glide"  # one pose
    FLAP = "Beat"  # from the top of the stroke
    CLOSED = "Closed"  # one pose
    BANK = "Bank"  # three glides: with the +X wing down, level, and with it up
    FLARE = "Flare"  # one glide, still to be pitched up
    LAND = "Land"  # from the touch to the first pose of STAND
    TAKE_OFF = "Take-off"  # from that pose until the feet leave
    STAND = "Sit"
    WALK = "Walk"  # one stride, or one hop
    RUN = "Run"  # one stride
    STANCE = "Stance"  # how it stands if it stops there in the stride
    PECK = "Peck"  # from no bow to the deepest
    GRIP = "Grip"  # one pose: standing, with its toes closed round a wire
    FLOAT = "Float"  # one pose: sitting on water, which is FLOAT_DEPTH below the origin
    HANG = "Hang"  # with the feet on +Y

    @property
    def loops(self) -> bool:
        return self in (Clip.FLAP, Clip.STAND, Clip.WALK, Clip.RUN, Clip.STANCE, Clip.HANG)


IN_THE_AIR = {Clip.GLIDE, Clip.FLAP, Clip.CLOSED, Clip.BANK}
Clips = dict[Clip, np.ndarray]  # each is poses × vertices × 3; the nose is −Y and the back +Z


@dataclass(frozen=True)
class Variant:
    mesh: Mesh  # in its gliding pose
    clips: Clips  # at least GLIDE and FLAP, and STAND if it lands
    stand_seconds: float
    strides: tuple[float, float] = (1.0, 1.0)  # radii in one loop of WALK, and of RUN; 1 for a hop
    warnings: tuple[str, ...] = ()

    def stride_at(self, gait: float) -> float:
        return self.strides[gait > WALKING]


def resampled(clip: Clip, poses: np.ndarray, count: int) -> np.ndarray:
    if count == len(poses):
        return poses
    places = np.linspace(0, len(poses) - (not clip.loops), count, endpoint=not clip.loops)
    before, share = places.astype(np.int64), (places % 1).astype(np.float32)[:, None, None]
    return poses[before] * (1 - share) + poses[(before + 1) % len(poses)] * share


def pitched(points: np.ndarray, angle: Any) -> np.ndarray:
    """Nose up, about the origin."""
    x, y, z = np.moveaxis(points, -1, 0)
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack(np.broadcast_arrays(x, y * cos + z * sin, z * cos - y * sin), axis=-1).astype(np.float32)


def unbowed(points: np.ndarray, bow: Any, radius: float) -> np.ndarray:
    """Where points must be on a boid that is tipped forwards, for them to stay as they are on the ground."""
    up = np.array([0, 0, radius])
    return pitched(points + up * (PERCH_DEPTH - TOES * np.sin(bow))[..., None], bow) - up * PERCH_DEPTH


def set_positions(mesh: Mesh, positions: np.ndarray) -> None:
    mesh.attributes["position"].data.foreach_set("vector", np.ascontiguousarray(positions, np.float32).ravel())
    mesh.update()
