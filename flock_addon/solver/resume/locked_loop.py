"""A loop whose locked frames are of another take: it must end where those begin."""

import math
from dataclasses import replace

import numpy as np

from ...flight.arrays import has_landed
from ...flight.wings import ABSENT
from ...spatial.quaternions import matrix_of, normalised
from ...spatial.vectors import length, smoothstep
from ..behaviours.loop.loop_closure import MERGING_STEPS
from ..behaviours.loop.recorded_trail import RecordedTrail
from ..clock import STEP
from ..loop import Loop
from .trail import Past

FADING_SECONDS = 0.3  # further back than this, a boid is taken to have flown straight
NEAR_SECONDS = 0.6  # of flight


def trail_into(past: Past, index: int, loop: Loop) -> RecordedTrail:
    """The first pass's own, shifted, for a boid that ends near; for any other, a line back from its first frame."""
    model, flown, times = loop.model, loop.trails[index], loop.model.frame_times
    seam, speed, last = times[0] + model.period, model.flocks[index].flock.speed, loop.last_step
    last_free = times[-1 - past.tail_count]
    if past.tail:
        seam, last = times[-past.tail_count], math.ceil(times[-past.tail_count])
        past = _joined(past.tail, past)
    first = min(flown.first - (loop.last_step - last), last - 2)
    trail = RecordedTrail.blank(first, math.floor(last_free) - 1, last, len(past.size))
    is_there, trail.has_landed = past.state[0] != ABSENT, has_landed(past.state[0])
    is_born_late = (flown.first < flown.since) & (flown.since <= min(flown.last, last))
    trail.since[is_there] = np.where(is_born_late, flown.since, trail.first)[is_there]
    trail.until[is_there], trail.flown_from = last, trail.closed - MERGING_STEPS

    rows = np.minimum([0, 1, 2], len(past.state) - 1)
    goes_on, fps = (past.state[rows] != ABSENT).all(axis=0) & (rows[2] == 2), model.clock.fps
    place, second, third = past.positions[rows].transpose(0, 2, 1).astype(float)
    turn, next_turn = past.rotations[rows[:2]].transpose(0, 2, 1)
    pull = (place - 2 * second + third) * fps**2 * goes_on
    velocity = np.where(goes_on, (second - place) * fps - pull / (2 * fps), -matrix_of(turn)[:, 1] * speed)

    seconds = (np.arange(trail.first, last + 1)[:, None, None] - seam) * STEP
    fade = FADING_SECONDS * np.expm1(seconds / FADING_SECONDS)
    trail.positions[:] = place + velocity * seconds + pull * (FADING_SECONDS * (fade - seconds))
    turns = turn + (next_turn - turn) * (fps * goes_on) * fade
    trail.rotations[:] = normalised(turns.transpose(1, 0, 2) + 1e-9).transpose(1, 0, 2)

    if flown.last >= trail.closed and flown.first == trail.first:
        ids, end = np.arange(len(past.size)), flown.last
        gap, lag = trail.at(end, ids) - flown.at(end, ids), trail.velocity(end, ids) - flown.velocity(end, ids)
        near = flown.stays & (length(gap) < NEAR_SECONDS * speed) & (length(lag) < NEAR_SECONDS * speed)
        before = (np.arange(trail.first, end + 1)[:, None, None] - end) * STEP
        shifted = flown.positions + gap * smoothstep(1 + before / 2)
        line = trail.positions[: len(shifted)]
        line[..., near] = (line + (shifted - line) * smoothstep(-before / (3 * FADING_SECONDS)))[..., near]
    return trail


def _joined(tail: Past, head: Past) -> Past:
    """The first three of the frames that run over the seam."""
    positions, rotations, state = (
        np.concatenate([getattr(part, name)[:3] for part in (tail, head)])
        for name in ("positions", "rotations", "state")
    )
    rotations[1] *= np.copysign(1, (rotations[0] * rotations[1]).sum(axis=1, keepdims=True))
    return replace(head, positions=positions, rotations=rotations, state=state)
