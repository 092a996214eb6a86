"""All that changes during a take. It is per-boid arrays and nothing else, each declared by the module that owns it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from functools import cache
from operator import attrgetter
from typing import Any, Generic, Self, TypeVar

import numpy as np

from ..flight.arrays import Constraint

Counts = tuple[int, ...]  # for each Constraint, how many times it overrode a boid's move
NO_COUNTS: Counts = (0,) * len(Constraint)


def counted(counts: Counts, constraint: Constraint, more: int) -> Counts:
    return tuple(count + more * (at == constraint) for at, count in enumerate(counts))


def attribute(
    dtype: type, *rows: int, first: Any = 0, is_index: bool = False, is_time: Any = False, turns: bool = False
) -> Any:
    """An array with the boid last, and a newborn's value.

    One that `is_index` points at other boids. One that `is_time` holds moments on the solver's clock, in all its rows
    or in those that are marked. One that `turns` is a vector in the world, which Auto Pre-roll turns with the flock.
    """
    kinds = {"is_index": is_index, "is_time": is_time, "turns": turns}
    return field(metadata={"dtype": dtype, "rows": rows, "first": first} | kinds)


_declared: Callable[[type], dict[str, Any]] = cache(
    lambda kind: {item.name: item.metadata for item in fields(kind) if item.metadata}
)


@dataclass(slots=True)
class Attributes:
    """One owner's arrays. Once they are part of a state they are never written to, so a state is kept at no cost."""

    @classmethod
    def blank(cls, count: int, **given: Any) -> Self:
        for name, about in _declared(cls).items():
            if name not in given:
                array = given[name] = np.empty((*about["rows"], count), about["dtype"])
                array[...] = about["first"]
        return cls(**given)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in _declared(type(self))}

    def mapped(self, change: Callable[..., np.ndarray], *others: Self) -> Self:
        every = (self, *others)
        return type(self)(
            **{name: change(*(getattr(attributes, name) for attributes in every)) for name in _declared(type(self))}
        )

    def copy(self) -> Self:
        return self.mapped(np.ndarray.copy)

    def picked(self, which: np.ndarray) -> Self:
        return self.mapped(lambda array: array.take(which, axis=-1))

    def put_back(self, steps: int) -> Self:
        """With its moments so much earlier, for when the clock is put back."""
        earlier = self.copy()
        for name, about in _declared(type(self)).items():
            if np.any(about["is_time"]):
                getattr(earlier, name)[np.array(about["is_time"])] -= steps
        return earlier

    def turned(self, turn: Callable[[np.ndarray], np.ndarray]) -> Self:
        turned = self.copy()
        for name, about in _declared(type(self)).items():
            if about["turns"]:
                getattr(turned, name)[...] = turn(getattr(self, name))
        return turned


Part = TypeVar("Part", bound=Attributes)


@dataclass(frozen=True)
class Slot(Generic[Part]):
    """Where a flock's state holds one owner's attributes."""

    name: str
    kind: type[Part]


@dataclass(slots=True)
class Boids(Attributes):
    """One flock's living boids. The unborn and the gone have no entry, so they cost nothing."""

    ids: np.ndarray = attribute(np.int32)  # column within the flock
    born: np.ndarray = attribute(np.float64, is_time=True)
    emitter: np.ndarray = attribute(np.int32)
    size: np.ndarray = attribute(np.float32, first=1)  # as it is drawn, of its flock's wingspan
    cruise: np.ndarray = attribute(np.float32)
    lane: np.ndarray = attribute(np.float32, 2)  # left and up in its stream's cross-section, within the unit disc
    randoms: np.ndarray = attribute(np.float32, 3)  # from 0 to 1, fixed at birth, to vary boids

    position: np.ndarray = attribute(np.float64, 3, turns=True)  # so that small steps add up far from the origin
    velocity: np.ndarray = attribute(np.float32, 3, turns=True)
    heading: np.ndarray = attribute(np.float32, 3, turns=True)  # its last direction of travel, kept when at rest
    applied_force: np.ndarray = attribute(np.float32, 3, turns=True)  # the steering force in m/s², smoothed
    rotation: np.ndarray = attribute(np.float32, 4)
    roll: np.ndarray = attribute(np.float32)  # radians on the last step
    mode: np.ndarray = attribute(np.uint8)  # of locomotion

    activity: np.ndarray = attribute(np.uint8)
    leaving: np.ndarray = attribute(bool)  # shown on this step for the last time
    crushed: np.ndarray = attribute(bool)  # not even shown on this one

    parts: dict[str, Any] = field(default_factory=dict)  # reached only through a Slot

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, slot: Slot[Part]) -> Part:
        return self.parts[slot.name]

    def __contains__(self, slot: Slot) -> bool:
        return slot.name in self.parts

    def but(self, **changes: Any) -> "Boids":
        """As `dataclasses.replace`, which would take a twentieth of a small flock's time."""
        boids = Boids(*_all_of(self))
        for name, value in changes.items():
            setattr(boids, name, value)
        return boids

    def having(self, slot: Slot[Part], part: Part) -> "Boids":
        return self.but(parts=self.parts | {slot.name: part})

    def mapped(self, change: Callable[..., np.ndarray], *others: Self) -> Self:
        boids = Attributes.mapped(self, change, *others)
        boids.parts = {key: part.mapped(change, *(o.parts[key] for o in others)) for key, part in self.parts.items()}
        return boids

    def put_back(self, steps: int) -> Self:
        boids = Attributes.put_back(self, steps)
        boids.parts = {key: part.put_back(steps) for key, part in self.parts.items()}
        return boids

    def turned(self, turn: Callable[[np.ndarray], np.ndarray]) -> Self:
        boids = Attributes.turned(self, turn)
        boids.parts = {key: part.turned(turn) for key, part in self.parts.items()}
        return boids

    def block(self, part: slice | np.ndarray) -> "Boids":
        """Indices of other boids still refer to the whole flock."""
        if not isinstance(part, slice):
            return self.picked(part)
        return self if part.indices(len(self)) == (0, len(self), 1) else self.mapped(lambda array: array[..., part])

    def rearranged(self, kept: np.ndarray) -> "Boids":
        """The boids at these indices, in this order. One who pointed at a boid that is left out points at itself."""
        boids, itself = self.picked(kept), np.arange(len(kept), dtype=np.int32)
        moved_to = np.full(len(self), -1, np.int32)
        moved_to[kept] = itself
        for indices in boids._indices():
            moved = moved_to.take(indices)
            indices[...] = np.where(moved < 0, itself, moved)
        return boids

    def joined(self, other: "Boids") -> "Boids":
        boids = self.mapped(lambda *pair: np.concatenate(pair, axis=-1), other)
        for indices in boids._indices():
            indices[..., len(self) :] += len(self)
        return boids

    def _indices(self) -> Iterator[np.ndarray]:
        for part in self.parts.values():
            yield from (getattr(part, name) for name, about in _declared(type(part)).items() if about["is_index"])


_all_of = attrgetter(*(item.name for item in fields(Boids)))


@dataclass(slots=True)
class Previous(Attributes):
    """The boids a step earlier, in the same order. Those born since come last, and have no entry."""

    position: np.ndarray = attribute(np.float64, 3)
    velocity: np.ndarray = attribute(np.float32, 3)
    rotation: np.ndarray = attribute(np.float32, 4)

    @classmethod
    def of(cls, boids: Boids) -> "Previous":
        return cls(boids.position, boids.velocity, boids.rotation)

    def __len__(self) -> int:
        return self.position.shape[1]


@dataclass(slots=True)
class Shown(Attributes):
    """Those who are on a frame."""

    ids: np.ndarray = attribute(np.int32)
    position: np.ndarray = attribute(np.float64, 3)
    rotation: np.ndarray = attribute(np.float32, 4)
    activity: np.ndarray = attribute(np.uint8)
    overrides: Counts = NO_COUNTS  # since the frame before


@dataclass(frozen=True)
class FlockState:
    boids: Boids
    previous: Previous
    shown: Shown  # on the last frame
    births: np.ndarray  # by id: when each is due, on the solver's clock
    overrides: Counts = NO_COUNTS  # since the last frame; no flight depends on them


@dataclass(frozen=True)
class State:
    step: int
    frame: int  # the next to give
    flocks: tuple[FlockState, ...]
