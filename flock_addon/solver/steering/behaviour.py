"""The interface between a behaviour and the arbiter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, Self

import numpy as np

from ...flight.arrays import Activity
from ...shot.flocks import Flock
from ...shot.model import Shot
from ..clock import Clock
from ..collision.colliders import Colliders
from ..collision.ground import Ground
from ..navigation.destination import Destination
from ..rng import Rng
from ..spawn import Spawner
from ..state import Boids, Part, Slot
from ..volumes.bounds import Bounds
from .contract import ARBITRATION, Proposal, SteeringTarget


@dataclass(frozen=True)
class Setup:
    """What one flock's behaviours are built from."""

    shot: Shot
    index: int
    flock: Flock
    clock: Clock
    spawners: list[Spawner]
    colliders: Colliders | None
    ground: Ground | None  # for walkers
    bounds: Callable[[int], Bounds | None]  # on a step
    warnings: dict[str, None]

    def items(self, section: str) -> list[tuple[Any, str]]:
        """Those in one of the shot's lists that act on this flock, each with its key."""
        items = enumerate(getattr(self.shot, section))
        return [(item, f"{section}[{at}]") for at, item in items if item.acts_on(self.flock.name)]


class World(NamedTuple):
    """Every flock, as it is on one step."""

    step: int
    flocks: list[Boids]


class Bid(NamedTuple):
    """Whom a behaviour wants to steer on this step."""

    who: np.ndarray
    share: Any  # of their steering, from 0 to 1
    strength: float = 1  # multiplies its direction: the weight, where that is above 1


class Behaviour(Generic[Part]):
    """Each subclass that `priorities.py` lists is built for every flock.

    The `state` that its methods get is that step's copy of its per-boid arrays, to write into.
    """

    state: type[Part]
    section: ClassVar[str] = ""  # the shot's list that it is built from
    activity = Activity.PATROLLING  # shown for the boids that it steers hardest
    interrupts = False  # whether it keeps boids off perches
    has_progress = False  # whether how far a boid has got depends on all its flight so far

    def __init__(self, key: str, setup: Setup) -> None:
        self.key, self.slot, self.flock = key, Slot(key, self.state), setup.flock
        self.rng = Rng(setup.shot.seed, setup.index)
        self.destinations: list[Destination] = []
        self.rank = 0  # among the flock's behaviours

    @classmethod
    def build(cls, setup: Setup) -> list[Self]:
        """The flock's behaviours of this kind, by rising priority."""
        raise NotImplementedError

    @classmethod
    def precedence(cls, item: Any, place: int, flock: Any) -> float | None:
        """Of the item at this place in its section: a higher one wins. None if it is for another kind of behaviour."""
        return place

    def winning_items(self, boids: Boids) -> list[str]:
        """The keys in the shot of those that it stands for, when it has won some of these boids."""
        return [self.key]

    def has_won(self, boids: Boids, who: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Whether this behaviour steers each boid hardest. Only then do its arrivals count."""
        return boids[ARBITRATION].winner[who] == self.rank

    def busy_times(self) -> list[tuple[float, float]]:
        """The stretches of time in which a loop must not be closed, because this behaviour needs the flock."""
        return []

    def on_birth(self, newborn: Boids, state: Part, living: Boids, step: int) -> Boids:
        """Sets up the state of boids that are born on this step."""
        return newborn

    def bid(self, boids: Boids, state: Part, world: World) -> Bid:
        """Which boids it wants to steer on this step, and how strongly."""
        raise NotImplementedError

    def propose(self, boids: Boids, state: Part, who: np.ndarray, world: World) -> Proposal:
        """What it wants of the boids `who`, which are those of its bid."""
        raise NotImplementedError

    def after_arbitration(self, boids: Boids, state: Part, target: SteeringTarget, world: World) -> Boids:
        """After arbitration, and before boids move."""
        return boids

    def distance_left(self, boids: Boids, distances: np.ndarray, step: int) -> None:
        """Writes how far each has to fly before it vanishes; it need not avoid a wall beyond that."""

    def holds(self, boids: Boids, step: int) -> np.ndarray | bool:
        """Those whom `carry` alone places and turns on this step. They neither look for obstacles nor steer."""
        return False

    def carry(self, boids: Boids, step: int) -> Boids:
        """Places boids directly, after they move. A behaviour that does so is also listed in `constraints.py`."""
        return boids

    def arrive(self, before: Boids, after: Boids, step: int) -> Boids:
        """Applies the arrivals of the step that ends on `step`."""
        return after

    def kills(self, boids: Boids, flock_index: int) -> np.ndarray:
        """The ids of those in that flock who were caught on the last step."""
        return boids.ids[:0]

    def without_kills(self, boids: Boids) -> Boids:
        return boids

    def retrace(self, boids: Boids, state: Part, present: np.ndarray, world: World) -> None:
        """One step of a locked flight, for a behaviour that `has_progress`."""

    def resume(self, boids: Boids, state: Part, world: World, time: float) -> None:
        """Works out its state from a locked frame."""
