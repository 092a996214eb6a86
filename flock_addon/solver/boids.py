"""The state of one flock's living boids. The unborn and the gone have no entry, so they cost nothing."""

from dataclasses import dataclass, fields, replace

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

    def __len__(self) -> int:
        return len(self.ids)

    def block(self, part: slice) -> "Boids":
        """A view; `neighbours` still refer to the whole flock."""
        return Boids(*(getattr(self, item.name)[..., part] for item in fields(self)))

    def rearranged(self, kept: np.ndarray) -> "Boids":
        """The boids at these indices, in this order."""
        boids = Boids(*(getattr(self, item.name).take(kept, axis=-1) for item in fields(self)))
        own = np.arange(len(kept), dtype=np.int32)
        moved_to = np.full(len(self), -1, np.int32)
        moved_to[kept] = own
        neighbours = moved_to.take(boids.neighbours)
        return replace(boids, neighbours=np.where(neighbours < 0, own, neighbours))

    def joined(self, other: "Boids") -> "Boids":
        other = replace(other, neighbours=other.neighbours + np.int32(len(self)))
        pairs = ((getattr(self, item.name), getattr(other, item.name)) for item in fields(self))
        return Boids(*(np.concatenate(pair, axis=-1) for pair in pairs))
