"""The state of one flock's living boids. The unborn and the gone have no entry, so they cost nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace

import numpy as np

UNDECIDED, FREE = -1, -2  # in place of a goal's index


@dataclass(frozen=True)
class Boids:
    """Arrays are replaced and never written to, so a state can be kept at no cost."""

    ids: np.ndarray  # column within the flock
    born: np.ndarray  # on the solver's clock
    emitter: np.ndarray
    cruise: np.ndarray
    lane: np.ndarray  # left and up in its swarm's cross-section, within the unit disc
    mood: np.ndarray  # phases of its wandering

    position: np.ndarray  # the only vectors in float64, so that small steps add up far from the origin
    velocity: np.ndarray
    effort: np.ndarray  # the smoothed wish
    rotation: np.ndarray
    roll: np.ndarray  # radians on the last step

    neighbours: np.ndarray  # indices into these arrays; its own where there is nobody
    search_radius: np.ndarray
    body_offset: np.ndarray  # running mean of the offsets to far flockmates
    body_distance: np.ndarray  # of their distances
    body_velocity: np.ndarray  # and of their velocities, less its own

    goal: np.ndarray  # index of the goal that it is bound for
    gate: np.ndarray  # the point on its route that it aims at
    narrows: np.ndarray  # the least room on the way there; 0 when it can fly straight at the goal
    escape: np.ndarray  # the direction that clears what is ahead; zero when its course is clear
    alarm: np.ndarray  # how pressing that is, from 0 to 1
    care: np.ndarray  # how far it slows, for a tight opening or a dead end, from 0 to 1
    leaving: np.ndarray  # shown on this step for the last time
    crushed: np.ndarray  # not even shown on this one

    heading: np.ndarray  # its last direction of travel, which one at rest still has
    activity: np.ndarray
    # What behaviours remember of each boid, so that a flock without any carries nothing.
    notes: dict[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    def _mapped(self, change: Callable[..., np.ndarray], *others: "Boids") -> "Boids":
        every = (self, *others)
        arrays = {name: change(*(getattr(boids, name) for boids in every)) for name in _ARRAYS}
        return Boids(**arrays, notes={key: change(*(boids.notes[key] for boids in every)) for key in self.notes})

    def block(self, part: slice) -> "Boids":
        """A view; `neighbours` still refer to the whole flock."""
        return self if part.indices(len(self)) == (0, len(self), 1) else self._mapped(lambda array: array[..., part])

    def rearranged(self, kept: np.ndarray) -> "Boids":
        """The boids at these indices, in this order."""
        boids, own = self._mapped(lambda array: array.take(kept, axis=-1)), np.arange(len(kept), dtype=np.int32)
        moved_to = np.full(len(self), -1, np.int32)
        moved_to[kept] = own
        neighbours = moved_to.take(boids.neighbours)
        return replace(boids, neighbours=np.where(neighbours < 0, own, neighbours))

    def joined(self, other: "Boids") -> "Boids":
        other = replace(other, neighbours=other.neighbours + np.int32(len(self)))
        return self._mapped(lambda *pair: np.concatenate(pair, axis=-1), other)


_ARRAYS = [item.name for item in fields(Boids) if item.name != "notes"]
