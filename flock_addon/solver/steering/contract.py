"""The steering contract: what a behaviour proposes, and the one target that all proposals are blended into."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ...spatial.vectors import smoothstep
from ..state import Attributes, Boids, Slot, attribute

NOBODY = NOWHERE = -1
FULL_WEIGHT = 0.3  # from here up, a weight changes only how hard boids steer
LOWEST_THRESHOLD, HIGHEST_THRESHOLD = 0.01, 0.1  # the range of the boids' thresholds in `responds`


@dataclass(slots=True)
class Proposal:
    """What a behaviour wants of some boids. A field is one number for all of them, or an array with one for each."""

    direction: np.ndarray  # the desired direction, divided by the seconds in which to turn to it
    pace: Any = 1.0  # the speed, as a multiple of cruise
    destination: Any = NOWHERE  # which of the behaviour's destinations to find a route to
    commitment: Any = 1.0  # at 0 the species makes its own turns; at 1 it makes none
    streaming: Any = 1.0  # at 0 the flock keeps its own shape; at 1 each boid keeps to its lane
    sociability: Any = 1.0  # how far it still aligns and coheres with its neighbours
    room: Any = 0.0  # at 1 it may weave on its way
    aim: Any = 0.0  # the offset to where the flock is wanted, for a species that picks its own turns
    tolerance: Any = 0.0  # radians by which such a turn may lead away from that
    veer: Any = 0.0  # radians to the left of its direction or route, to lose time
    precision: Any = 0.0  # at 1 it keeps to an exact track, and leaves it only to avoid a collision
    wariness: Any = 0.0  # at 1 it turns back from walls; at 0 it trusts its way, which may lead through a window
    confinement: Any = 1.0  # at 0 it may leave its volumes

    def among(self, at: np.ndarray, count: int) -> "Proposal":
        """For so many boids, of whom it is about these. The rest get zeros, and no destination."""

        def spread(name: str, value: Any) -> Any:
            if not np.ndim(value):
                return value
            whole = np.full((*value.shape[:-1], count), NOWHERE if name == "destination" else 0, value.dtype)
            whole[..., at] = value
            return whole

        return Proposal(**{item.name: spread(item.name, getattr(self, item.name)) for item in fields(self)})


@dataclass(slots=True)
class SteeringTarget(Attributes):
    """All that is asked of each boid on one step. The first values are those of a boid that is left alone."""

    direction: np.ndarray = attribute(np.float32, 3)
    pace: np.ndarray = attribute(np.float32, first=1)
    sociability: np.ndarray = attribute(np.float32, first=1)
    led: np.ndarray = attribute(np.float32)  # how strongly behaviours steer it; at 1 it ignores Roam Distance
    commitment: np.ndarray = attribute(np.float32)
    streaming: np.ndarray = attribute(np.float32)
    room: np.ndarray = attribute(np.float32)
    aim: np.ndarray = attribute(np.float32, 3)
    tolerance: np.ndarray = attribute(np.float32)
    precision: np.ndarray = attribute(np.float32)
    wariness: np.ndarray = attribute(np.float32, first=1)
    confinement: np.ndarray = attribute(np.float32, first=1)
    # For a boid that flutters.
    velocity: np.ndarray = attribute(np.float32, 3)
    nose: np.ndarray = attribute(np.float32, 3)
    back: np.ndarray = attribute(np.float32, 3)


@dataclass(slots=True)
class Arbitration(Attributes):
    """How the last arbitration came out."""

    winner: np.ndarray = attribute(np.int16, first=NOBODY)  # among the flock's behaviours
    destination: np.ndarray = attribute(np.int32, first=NOWHERE)  # the winner's, among the flock's destinations
    is_interrupted: np.ndarray = attribute(bool)  # by a chase or a fright


ARBITRATION = Slot("arbitration", Arbitration)


def faded(weight: Any) -> Any:
    """From 0 to 1, for what a weight turns on or off."""
    return smoothstep(weight * (1 / FULL_WEIGHT))


def responds(boids: Boids, weight: Any, who: np.ndarray | slice = slice(None)) -> np.ndarray:
    """For on-or-off effects, such as arriving. Thresholds differ by boid, so a flock responds to a weight gradually."""
    return weight > LOWEST_THRESHOLD + (HIGHEST_THRESHOLD - LOWEST_THRESHOLD) * boids.randoms[2, who]


def gathered(parts: list[tuple[np.ndarray, Proposal]], count: int) -> Proposal:
    """One proposal from several, each for the boids at some indices."""
    if len(parts) == 1:
        return parts[0][1]
    whole = Proposal(np.zeros((3, count), np.float32), aim=np.zeros((3, count), np.float32))
    for name in (item.name for item in fields(Proposal)):
        if np.ndim(first := getattr(whole, name)) == 0:
            setattr(whole, name, np.full(count, first, np.float32 if isinstance(first, float) else np.int32))
        for at, part in parts:
            getattr(whole, name)[..., at] = getattr(part, name)
    return whole
