"""Boids as arrays, in groups that share a body, for the formats that hold each boid as an object."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from bpy.types import Material, Object

from ...flight.wings import ABSENT
from ...take import Job, within
from ..bake import keyframes, store
from ..bake.info import INSTANCER
from ..creatures.blending import Drive
from ..creatures.poses import Variant
from ..units import metres_per_unit
from . import playback
from .cast import Cast
from .source import Source
from .tracks import LOCATION, ROTATION, SCALE, matrices_of, place, prepare
from .usd_values import prim_name

Slots = tuple[tuple[int, Material | None], ...]  # the materials that an object has instead of its mesh's
Wings = tuple[list[np.ndarray], float]  # each of the wing inputs, and the beats in the whole take


@dataclass(frozen=True, eq=False)
class Group:
    cast: Cast
    body: Variant
    slots: Slots
    names: list[str]
    ids: np.ndarray
    randoms: np.ndarray
    tracks: np.ndarray  # boids × frames, prepared
    speeds: np.ndarray  # boids × frames, if they have wings of their own
    states: np.ndarray  # likewise
    beats: np.ndarray  # for each boid, the number of its wingbeat. Boids with the same number move their wings alike
    drive: Callable[[int, np.ndarray], Drive]  # of a wingbeat, on some frames

    @property
    def beat_count(self) -> int:
        return int(self.beats.max()) + 1


def groups_of(source: Source, casts: list[Cast]) -> Job[list[Group]]:
    groups, taken = [], Counter[str]()
    for at, cast in enumerate(casts):
        groups += yield from within(_grouping(source, cast, taken), at / len(casts), (at + 1) / len(casts))
    return groups


def _grouping(source: Source, cast: Cast, taken: Counter[str]) -> Job[list[Group]]:
    for row, boids in enumerate(playback.frames_of(source, cast)):
        if not row:
            count, length = len(boids.ids), len(cast.frames)
            tracks, present = np.empty((count, length, 10), np.float32), np.empty((count, length), bool)
            speeds, states = (np.empty((count, length * cast.is_exact), kind) for kind in (np.float32, np.int32))
        track, present[:, row] = tracks[:, row], boids.present
        track[:, LOCATION], track[:, ROTATION], track[:, SCALE] = boids.positions, boids.rotations, boids.scales
        if cast.is_exact:
            speeds[:, row], states[:, row] = boids.speed, boids.state
        yield row / length
    if instancer := cast.objects.get(INSTANCER):
        place(tracks, matrices_of(source.tracks[instancer]))
    prepare(tracks, present, metres_per_unit(source.scene))
    wings_of = (_stored_wings if instancer else _keyed_wings)(cast) if cast.is_exact else None

    def group(variant: int, slots: Slots, who: np.ndarray) -> Group:
        columns = boids.ids[who] - cast.info.id_shift
        numbers, beats = np.unique(who if wings_of else cast.loops.number_of(columns), return_inverse=True)

        def drive(beat: int, frames: np.ndarray) -> Drive:
            number = int(numbers[beat])
            if not wings_of:
                return cast.looping_drive(number, frames)
            wings = wings_of(number, cast.timing.take_at(frames))
            return cast.exact_drive(*wings, float(boids.randoms[number]), tracks[number, :, ROTATION], frames)

        names = [_unique(cast.name_of(column), taken) for column in columns.tolist()]
        chosen = slice(None) if len(who) == count else who  # so that a large flock is not copied
        arrays = (values[chosen] for values in (boids.ids, boids.randoms, tracks, speeds, states))
        return Group(cast, cast.asset.variants[variant], slots, names, *arrays, beats, drive)  # type: ignore[call-arg, arg-type]

    members: dict[tuple[int, Slots], list[int]] = {}
    all_slots = [()] * count if instancer else map(_slots_of, cast.objects.values())
    for at, look in enumerate(zip(boids.variants.tolist(), all_slots, strict=True)):
        members.setdefault(look, []).append(at)
    return [group(*look, np.array(who)) for look, who in members.items()]


def _slots_of(boid: Object) -> Slots:
    return tuple((at, slot.material) for at, slot in enumerate(boid.material_slots) if slot.link == "OBJECT")


def _unique(name: str, taken: Counter[str]) -> str:
    """Also in the formats that replace its punctuation."""
    taken[plain := prim_name(name)] += 1
    return f"{name}.{taken[plain] - 1:03}" if taken[plain] > 1 else name


def _keyed_wings(cast: Cast) -> Callable[[int, np.ndarray], Wings]:
    boids = list(cast.objects.values())
    return lambda at, takes: (keyframes.read_wings(boids[at], takes), keyframes.beats_of(boids[at]))


def _stored_wings(cast: Cast) -> Callable[[int, np.ndarray], Wings]:
    """Just as keys would play them."""
    info, fields = cast.info, ("state", *keyframes.WING_INPUTS)
    rows = (store.read(cast.chunks, len(info.columns), field) for field in fields)
    states, *stored = (np.stack([row[cast.indices] for row in field], axis=1) for field in rows)

    def wings_of(at: int, takes: np.ndarray) -> Wings:
        places, living = takes - info.frame_start, np.flatnonzero(states[at] != ABSENT)
        places = places % info.frame_count if info.loops else places.clip(*living[[0, -1]] if len(living) else (0, 0))
        wings = [np.interp(places, np.arange(info.row_count), field[at]).astype(np.float32) for field in stored]
        return wings, float(stored[0][at, -1] - stored[0][at, 0])

    return wings_of
