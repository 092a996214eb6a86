"""Heroes fly on when the shot gets more frames, or becomes a loop. The keys that they have stay as they are."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import FCurve, Object, Scene

from ...errors import FlockError
from ...extending import flying_back, flying_on
from ...flight.arrays import Flight
from ...flight.wings import Moment, moments, wingbeat_of
from ...shot.model import Shot
from ...solver.behaviours.perch.supports import Supports
from ...solver.loop import OpenLoopError
from ...take import Job, within
from .. import manifest, versions
from ..bake import keyframes, strips
from ..bake.added_keys import add_rows, repeat
from ..bake.retiming import steers
from ..units import metres_per_unit
from . import hero_keys, hero_watch
from .lead_ins import flight_of

FRAMES = "flock_frames"  # the first and the last that the hero was given keys for
SAME_PLACE = 1e-3  # metres
CLOSING_SECONDS, CLOSING_CIRCLES = 10, 4  # at least, to fly back to where it began


@dataclass(frozen=True)
class Extension:
    hero: Object
    first: int
    rows: Moment  # one boid's, in Blender units
    had: tuple[int, int]  # the first and the last frame of its keys
    cycle: tuple[int, int] | None  # a frame, and the later one that is the same

    def install(self) -> None:
        strips.retime(self.hero, None)  # the new keys are shaped when it is retimed again
        frames = self.first + np.arange(len(self.rows.state))
        with hero_keys.extending(self.hero, self.had):
            add_rows(self.hero, frames, self.rows[:, 0], self.had)
            if self.cycle:
                repeat(self.hero, *self.cycle)
        self.hero[FRAMES] = int(frames[0]), int(frames[-1])

    @contextmanager
    def on_trial(self) -> Iterator[None]:
        """Installs the new keys, and takes them back if the block is left early."""
        hero, action = self.hero, versions.action_of(self.hero)
        frames, before = list(hero.get(FRAMES, self.had)), action.copy()
        self.install()
        try:
            yield
        except BaseException:
            name, hero[FRAMES] = action.name, frames
            action.user_remap(before)
            bpy.data.actions.remove(action)
            before.name = name
            raise
        bpy.data.actions.remove(before)


def extending(
    scene: Scene, heroes: dict[Object, list[Object]], shot: Shot,
    flight: Flight | None = None, lead_ins: dict[Object, Flight] | None = None,
) -> Job[list[Extension]]:  # fmt: skip
    """Flies the frames that each flock's heroes lack. A boid that is about to become a hero counts as one.

    With no flight, it is for those that steer boids; with one, for the rest, which follow their own boids.
    """
    hero_watch.follow_paths()
    extensions, metres = [], metres_per_unit(scene)
    for number, (flock, candidates) in enumerate(heroes.items()):
        for hero in (hero for hero in candidates if steers(hero) == (flight is None)):
            boid = flight and _boid_of(hero, flock, np.flatnonzero(flight.flock == number), flight, lead_ins or {})
            if extension := (yield from within(_extending(hero, shot, number, boid, metres), 0, 0)):
                extensions.append(extension)
    return extensions


def _boid_of(
    hero: Object, flock: Object, columns: np.ndarray, flight: Flight, lead_ins: dict[Object, Flight]
) -> Flight | None:
    is_hero = hero.flock.hero.flock == flock
    index = hero.flock.hero.index if is_hero else int(hero[manifest.MEMBER]) - manifest.stored(flock).first_id
    if index >= len(columns):
        return None
    boid = flight.of(columns[[index]])
    return lead_ins[flock].of(np.array([index])).then(boid) if flock in lead_ins else boid


def _extending(hero: Object, shot: Shot, index: int, boid: Flight | None, metres: float) -> Job[Extension | None]:
    curves = [curve for curve in versions.curves_of(hero) if curve.data_path == "location" and not curve.is_empty]
    if not curves or any(map(_goes_on, curves)):
        return None
    first, last = math.floor(min(c.range()[0] for c in curves)), math.ceil(max(c.range()[1] for c in curves))
    given = hero.get(FRAMES, (first, last))
    start, lives = (boid or shot).frame_start, keyframes.life(hero, np.array([first - 1, last + 1]))
    # Where the artist has taken keys off an end, it is meant to stand still there.
    flies_in, flies_out = bool(lives[0] and first <= given[0]), bool(lives[1] and last >= given[1])
    closes, end, cycle = shot.loop and flies_in and flies_out, shot.frame_end, None
    if shot.loop:
        away = metres * math.hypot(*(curve.evaluate(last) - curve.evaluate(first) for curve in curves))
        cycle = _cycle(shot, index, first if closes else min(first, start), last, flies_out, away)
        end = cycle[1] - 1
    before, after = max(first - start, 0) * (flies_in and not closes), max(end - last, 0) * flies_out
    if not (before or after or cycle):
        return None
    kept = keyframes.read_flight(hero, np.arange(first, last + 1))[:, None]
    flown = flight_of(kept, np.array([keyframes.size_of(hero)], np.float32), shot.fps, first, metres)
    if after and not shot.loop and (rest := _rest_of(boid, flown)):
        flown = flown.then(rest)
    elif after:
        try:
            flown = yield from flying_on(shot, index, flown, end, _repeated(boid, end) if shot.loop else boid, closes)
        except OpenLoopError as error:
            raise FlockError(
                f"Hero '{hero.name}' cannot fly back to its first key, so the shot cannot loop. Turn Loop off, or"
                " delete the hero and make it again after the bake"
            ) from error
    rows = _with_wings(flown, kept, shot, index, closes)
    if before:
        earlier = yield from flying_back(shot, index, flown, before)
        rows = _led_into(rows, _with_wings(earlier.then(flown), None, shot, index, False)[: before + 1])
    return Extension(hero, first - before, replace(rows, positions=rows.positions / metres), (first, last), cycle)


def _goes_on(curve: FCurve) -> bool:
    return curve.extrapolation != "CONSTANT" or any(modifier.type == "CYCLES" for modifier in curve.modifiers)


def _cycle(shot: Shot, index: int, first: int, last: int, flies_out: bool, metres_away: float) -> tuple[int, int]:
    """A hero's loop. It is a whole number of the shot's cycles, with time to fly back to where it began."""
    flock = shot.flocks[index]
    seconds = (max(CLOSING_SECONDS, CLOSING_CIRCLES * flock.circle_seconds) + metres_away / flock.speed) * flies_out
    return first, first + math.ceil((last + 1 - first + seconds * shot.fps) / shot.frame_count) * shot.frame_count


def _repeated(boid: Flight | None, last: int) -> Flight | None:
    cycles = boid
    while cycles and boid and cycles.frame_start + len(cycles.alive) <= last:
        cycles = cycles.then(boid)
    return cycles


def _rest_of(boid: Flight | None, flown: Flight) -> Flight | None:
    """Its boid's later frames, if the hero ends where that boid is."""
    row = flown.frame_start + len(flown.alive) - 1 - boid.frame_start if boid else -1
    if not boid or row < 0 or not np.allclose(boid.positions[row], flown.positions[-1], rtol=1e-6, atol=SAME_PLACE):
        return None
    rest = boid.of(np.arange(1), slice(row + 1, None))
    return replace(rest, rotations=rest.rotations * np.copysign(1, (rest.rotations[0] * flown.rotations[-1]).sum()))


def _with_wings(flight: Flight, kept: Moment | None, shot: Shot, index: int, loops: bool) -> Moment:
    flock = shot.flocks[index]
    beat, strides = wingbeat_of(flock.species), np.ones((2, 1)) if flock.abilities.on_ground else None
    rows = moments(flight, np.arange(1), beat, None, kept, loops, flock.radius, strides, supports=Supports(shot, index))
    return Moment.stacked(rows)


def _led_into(rows: Moment, earlier: Moment) -> Moment:
    """Joins the lead-in to the rows. Its last row and their first are the same frame."""
    earlier = replace(earlier, phase=earlier.phase + rows.phase[0] - earlier.phase[-1])
    return Moment.stacked([*earlier[:-1].rows(), *rows.rows()])
