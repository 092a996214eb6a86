"""A loop whose locked frames are of another take: it must end where those begin."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...flight.arrays import has_landed
from ...flight.wings import ABSENT
from ...spatial.quaternions import matrix_of, normalised
from ...spatial.vectors import length, smoothstep
from ..behaviours.loop.joining import join_onto
from ..behaviours.loop.lap import Lap
from ..behaviours.loop.loop_closure import Course
from ..behaviours.loop.playback import Playback
from ..clock import STEP
from ..guidance.recorded_trail import RecordedTrail
from ..loop import Loop, OpenLoopError, Stepper
from ..state import State
from ..steering.behaviour import Setup
from .trail import Past

FADING_SECONDS = 0.3  # further back than this, a boid is taken to have flown straight
NEAR_SECONDS = 0.6  # of flight
SETTLING_STEPS = 4  # between the join and the locked frames
YOUNG_STEPS = 48  # one who is born this near the join is born on its way in


def ending_on_locked_frames(loop: Loop, stepper: Stepper, start: State, pasts: Sequence[Past]) -> Iterator[None]:
    """Flies the rest of the loop from the `start`, and leaves that in `loop.playbacks`."""
    last_free = loop.model.frame_times[-1 - pasts[0].tail_count]
    last = math.ceil(last_free) + 1
    join = max(math.floor(last_free) - SETTLING_STEPS, start.step)
    targets = [_trail_into(past, index, loop, last) for index, past in enumerate(pasts)]
    latest = join - loop.closing_steps
    loop.steer_onto(
        [Course(trail, np.where(trail.is_free[-1], start.step, np.inf), latest, join, True) for trail in targets]
    )
    laps, _ = yield from loop.flying(stepper, start, last)
    for closure, lap, target, flock in zip(loop.closures, laps, targets, start.flocks, strict=True):
        previous, row = flock.previous, start.step - 1 - loop.first_step
        if row >= 0:
            then = flock.boids.block(slice(len(previous))).but(**previous.arrays())
            lap.trail.record(then, start.step - 1)
        if not (yield from _joining(closure.setup, lap, target, start.step, join)):
            shot, lock = loop.model.shot, start.frame - 1
            earlier = lock - math.ceil((loop.closing_steps + start.step - join) * STEP * shot.fps)
            advice = (
                f"Lock it up to frame {earlier} at most, or unlock it"
                if shot.frame_start <= earlier < lock
                else "Unlock it"
            )
            raise OpenLoopError(
                f"After locked frame {lock}, flock {closure.flock.label(closure.setup.index)} cannot fly back to where"
                f" its loop began. {advice}"
            )
    pairs = zip(laps, start.flocks, strict=True)
    loop.playbacks = [Playback(lap.trail, lap.overrides, flock.births) for lap, flock in pairs]


def _joining(setup: Setup, lap: Lap, target: RecordedTrail, start: int, join: int) -> Generator[None, None, bool]:
    trail, row = lap.trail, join - lap.trail.first
    goes_on = target.is_there[-1] & trail.is_there[row:].all(axis=0)
    is_young = goes_on & (lap.born_on > max(row - YOUNG_STEPS, start - trail.first))
    is_young |= target.is_there[-1] & (lap.born_on > row)
    for born_on in np.unique(lap.born_on[is_young]):
        rows, ids = np.arange(born_on, len(trail)), np.flatnonzero(is_young & (lap.born_on == born_on))
        trail.write(rows, ids, target.part(rows, ids))
    rows, ids = np.arange(row + 1, len(trail)), np.flatnonzero(goes_on & ~is_young)
    trail.write(rows, ids, target.part(rows, ids))
    return (yield from join_onto(setup, trail, target, ids, join, max(join - start, 1), len(rows)))


def _trail_into(past: Past, index: int, loop: Loop, last: int) -> RecordedTrail:
    """The shot's own loop, shifted, for a boid that ends near; for any other, a line back from its first frame."""
    model, times = loop.model, loop.model.frame_times
    seam, speed = times[0] + model.period, model.flocks[index].flock.speed
    if past.tail:
        seam, past = times[-past.tail_count], _joined(past.tail, past)
    trail = RecordedTrail.blank(loop.first_step, last + 1 - loop.first_step, len(past.size))
    trail.is_there[:] = past.state[0] != ABSENT
    trail.is_free[:], trail.activity[:] = trail.is_there & ~has_landed(past.state[0]), past.state[0] * trail.is_there

    rows = np.minimum([0, 1, 2], len(past.state) - 1)
    goes_on, fps = (past.state[rows] != ABSENT).all(axis=0) & (rows[2] == 2), model.clock.fps
    place, second, third = past.positions[rows].transpose(0, 2, 1).astype(float)
    turn, next_turn = past.rotations[rows[:2]].transpose(0, 2, 1)
    pull = (place - 2 * second + third) * fps**2 * goes_on
    velocity = np.where(goes_on, (second - place) * fps - pull / (2 * fps), -matrix_of(turn)[:, 1] * speed)

    seconds = (np.arange(trail.first, last + 1)[:, None, None] - seam) * STEP
    fade = FADING_SECONDS * np.expm1(seconds / FADING_SECONDS)
    trail.position[:] = place + velocity * seconds + pull * (FADING_SECONDS * (fade - seconds))
    turns = turn + (next_turn - turn) * (fps * goes_on) * fade
    trail.rotation[:] = normalised(turns.transpose(1, 0, 2) + 1e-9).transpose(1, 0, 2)

    if loop.plain:
        flown = loop.plain[index].trail.part(np.arange(len(trail)) % model.period, np.arange(len(past.size)))
        gap, before = trail.position[-1] - flown.position[-1], seconds - seconds[-1]
        lag = (gap - trail.position[-2] + flown.position[-2]) / STEP
        near = flown.is_there.all(axis=0) & (np.maximum(length(gap), length(lag)) < NEAR_SECONDS * speed)
        shifted = flown.position + gap * smoothstep(1 + before / 2)
        line = trail.position + (shifted - trail.position) * smoothstep(-before / (3 * FADING_SECONDS))
        trail.position[..., near] = line[..., near]
    trail.velocity[:] = np.gradient(trail.position, STEP, axis=0)
    return trail


def _joined(tail: Past, head: Past) -> Past:
    """The first three of the frames that run over the seam."""
    positions, rotations, state = (
        np.concatenate([getattr(part, name)[:3] for part in (tail, head)])
        for name in ("positions", "rotations", "state")
    )
    rotations[1] *= np.copysign(1, (rotations[0] * rotations[1]).sum(axis=1, keepdims=True))
    return replace(head, positions=positions, rotations=rotations, state=state)
