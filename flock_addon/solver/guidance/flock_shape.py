"""How much of its own shape a directed flock keeps. The wider its goal or path, the more it keeps."""

import math

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import TINY, across, angle_between, ramp
from ..clock import STEP
from ..perception.neighbours import PERCEPTION
from ..state import Boids
from ..steering.contract import Proposal

FIRMING = math.radians(25)  # past its tolerance, by which a boid has given up its own turns
COLUMN_SECONDS = 0.55  # of flight: the half width of the widest way that a column fills
LAST_BIRTH_SECONDS = 3  # after which a stream counts as a flock


def slack(flock: Flock, boids: Boids, half_width: np.ndarray | float, step: int) -> np.ndarray | float:
    """1 where a way this wide has room for the flock's own shape, and 0 where it must stream."""
    if flock.instincts.led_as != "group":
        return float(flock.instincts.led_as == "formation")
    girth, newest = flock.girth(len(boids)), float(boids.born.max())
    # A stream that is still coming out has no shape to keep.
    stream_length = (newest - float(boids.born.min())) * STEP * flock.speed
    is_stream = ramp(stream_length / girth / 2 - 1) * ramp(1 - (step - newest) * STEP / LAST_BIRTH_SECONDS)
    return ramp(1.5 * half_width / girth - 0.6) * float(1 - is_stream)


def place_in_flock(boids: Boids, who: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """How far each lies to the side of its flock's middle. Steering the middle, and not the boid, keeps the shape."""
    return -across(boids[PERCEPTION].far_offset.take(who, axis=1), ahead)


def loosened(
    proposal: Proposal, heading: np.ndarray, aim: np.ndarray, tolerance: np.ndarray | float, slack: np.ndarray | float
) -> Proposal:
    """With slack, a flock that is heading near enough to its aim is left to itself."""
    proposal.streaming, proposal.aim, proposal.tolerance = 1 - slack, aim, tolerance * slack
    if np.any(proposal.tolerance):
        latitude = ramp(proposal.tolerance / FIRMING)
        proposal.commitment = 1 - latitude * ramp(1 - (angle_between(heading, aim) - proposal.tolerance) / FIRMING)
        proposal.direction = proposal.direction * proposal.commitment
    return proposal


def column_share(flock: Flock, half_width: np.ndarray | float) -> np.ndarray | float:
    """The share of a wide way over which a column spreads. The rest is room to snake in."""
    return np.minimum(1, COLUMN_SECONDS * flock.speed / np.maximum(half_width, TINY), dtype=np.float32) ** 1.5
