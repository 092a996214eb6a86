"""Many takes of one shot, in processes. Each process prepares the set once, for all the takes that it flies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .. import memory
from ..flight.arrays import BYTES_PER_BOID_FRAME, Flight
from ..parallel import core_count
from ..processes import BYTES_PER_TRIANGLE, WORKER_BYTES, Workers
from ..shot.kinds import Number, refuse
from ..shot.model import Shot
from ..solver.resume.locked import Resumed
from ..solver.resume.trail import Past
from ..take import WORKING_BYTES_PER_BOID, Job, Progress, finish, flying, flying_adjusted, require_memory
from .variations import flock_index, varied

USUAL_MOST_WORKERS, MOST_WORKERS = 12, 256


@dataclass(frozen=True)
class Subject:
    """What all the takes of a batch share."""

    shot: Shot
    index: int = 0  # of the flock that is varied
    pasts: Sequence[Past] = ()  # the locked frames, if there is a lock

    @property
    def locked_rows(self) -> int:
        return len(self.pasts[0].state) if self.pasts else 0

    def fly(self, shot: Shot) -> Flight:
        return finish(flying(shot, Resumed(shot, self.pasts) if self.pasts else None))

    def workers(self, count: int | None) -> Workers:
        """By default one for each core, as far as memory holds them."""
        shot = self.shot
        require_memory(shot, BYTES_PER_BOID_FRAME, "Lower the count or frame_end")
        if count is not None:
            return Workers(self, int(Number(1, MOST_WORKERS, whole=True).read(count, "workers")))
        each = WORKER_BYTES + BYTES_PER_TRIANGLE * sum(obstacle.triangle_count for obstacle in shot.obstacles)
        each += shot.boid_count * (shot.frame_count * BYTES_PER_BOID_FRAME + WORKING_BYTES_PER_BOID)
        return Workers(self, max(min(core_count(), USUAL_MOST_WORKERS, int(memory.free_memory() / each)), 1))


def simulate_many(
    shot: Shot,
    variations: Sequence[Mapping[str, Any]],
    *,
    flock: int | str = 0,
    progress: Progress | None = None,
    workers: int | None = None,
) -> list[Flight]:
    """Flies each variation, such as `{"seed": 2, "speed": 9, "weights.cohesion": 1.5}`, of one flock of a shot.

    The takes are those that `simulate` gives, with any number of `workers`. Raising from `progress` cancels.
    """
    if not isinstance(variations, Sequence) or not all(isinstance(variation, Mapping) for variation in variations):
        raise refuse("variations", "a list of dicts", variations)
    subject = Subject(shot, flock_index(shot, flock))
    for variation in variations:
        varied(shot, subject.index, variation)
    require_memory(shot, BYTES_PER_BOID_FRAME * len(variations), f"That is for {len(variations)} takes; fly fewer")
    return finish(_flying_all(subject, variations, workers), progress)


def _flying_all(subject: Subject, variations: Sequence[Mapping[str, Any]], count: int | None) -> Job[list[Flight]]:
    with subject.workers(count) as workers:
        return (yield from workers.running(_flown, [(dict(variation),) for variation in variations]))


def _flown(subject: Subject, variation: Mapping[str, Any]) -> Flight:
    return finish(flying_adjusted(varied(subject.shot, subject.index, variation)))
