"""Making one closed trail of two laps: the later lap up to the join, and the earlier one from there."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from ....shot.flocks import Flock
from ....spatial.quaternions import inverse, multiply, nearest_sign, normalised
from ....spatial.vectors import length, smoothstep
from ...guidance.bending import Bend, is_cramped, is_gentle, meets_the_set, tracked
from ...guidance.recorded_trail import RecordedTrail
from ...locomotion.tracking import tracking_rotation
from ...steering.behaviour import Setup
from .lap import NEVER, Lap

EASES = 36, 20, 60, 96, 150, 240  # the steps over which a trail is bent, in the order that they are tried
SETTLING_STEPS = 24  # after the join, in which a boid that lags may catch up
NO_TURN = np.array([[1], [0], [0], [0]], np.float32)


def spliced(earlier: Lap, later: Lap, join: int) -> RecordedTrail:
    """A life that runs over the seam is whole, and needs no join: it began in the earlier lap."""
    trail = later.trail
    is_over_seam = trail.is_there[-1] | (trail.is_there[0] & (later.born_on > 0))
    is_reborn = is_over_seam & (later.born_on != NEVER)
    earlier_from = np.where(later.stays, join - trail.first + 1, np.where(is_reborn, later.born_on, len(trail)))
    is_earlier = np.arange(len(trail))[:, None] >= earlier_from
    pairs = zip(earlier.trail.arrays(), trail.arrays(), strict=True)
    arrays = (np.where(is_earlier if old.ndim == 2 else is_earlier[:, None], old, new) for old, new in pairs)
    return RecordedTrail(trail.first, *arrays)


def join_onto(
    setup: Setup, trail: RecordedTrail, target: RecordedTrail, ids: np.ndarray, join: int, ease: int, settling: int
) -> Generator[None, None, bool]:
    """Flies these boids from their trail onto the target, which the trail holds after the `join` step.

    That takes at most `ease` steps before the join and `settling` steps after it. Returns whether all can make it.
    """
    flock, row, waits = setup.flock, join - trail.first, np.ones(len(ids), bool)
    ours, theirs = (each.part(np.array([join - each.first]), ids) for each in (trail, target))
    if not theirs.is_there.all():
        return False
    gap, drift = theirs.position[0] - ours.position[0], theirs.velocity[0] - ours.velocity[0]
    aimed = tracking_rotation(flock, ours.rotation[0], ours.velocity[0], theirs.velocity[0], 0 * gap)
    aimed = np.where(ours.is_free[0], aimed, ours.rotation[0])
    twist = nearest_sign(multiply(inverse(aimed), theirs.rotation[0]), NO_TURN)
    eases = list(dict.fromkeys(min(steps, ease) for steps in EASES))
    # A gentle bend that is well clear of everything is best. Failing that, any that can be flown will do.
    for is_choosy, steps in [*((True, steps) for steps in eases), *((False, steps) for steps in sorted(eases)[::-1])]:
        if not len(at := np.flatnonzero(waits & is_gentle(flock, steps, gap, drift) if is_choosy else waits)):
            continue
        rows = np.arange(row - steps, row + min(SETTLING_STEPS, settling) + 1) % len(trail)
        flown, bend = trail.part(rows, ids[at]), Bend.eased_in(steps, gap[:, at], drift[:, at])
        flight, fits = _flown_onto(flock, flown, bend, twist[:, at])
        fits &= flown.is_there.all(axis=0) & ~meets_the_set(setup, flight)
        if is_choosy:
            others = trail.part(rows, np.delete(np.arange(flock.count), ids[at]))
            fits &= ~is_cramped(setup, flown, flight, others, _emitters(setup, ids[at]))
        trail.write(rows, ids[at[fits]], flight.part(np.arange(len(rows)), np.flatnonzero(fits)))
        waits[at[fits]] = False
        yield None
    return not waits.any()


def _flown_onto(flock: Flock, flown: RecordedTrail, bend: Bend, twist: np.ndarray) -> tuple[RecordedTrail, np.ndarray]:
    """The `twist` is the difference of bank at the join, or of the way that a hoverer faces."""
    rotation, count = flown.rotation.copy(), len(bend.offset)
    for row, share in enumerate(smoothstep(np.linspace(0, 1, count, dtype=np.float32))):
        rotation[row] = multiply(rotation[row], normalised(NO_TURN + (twist - NO_TURN) * share))
    flight, fits = tracked(flock, replace(flown, rotation=rotation), bend.padded(0, len(flown) - count))
    slides = ~flown.is_free[:count] & (length(bend.offset.swapaxes(0, 1)) > flock.radius)
    return flight, fits & ~slides.any(axis=0)


def _emitters(setup: Setup, ids: np.ndarray) -> np.ndarray:
    return np.searchsorted([spawner.ids.stop for spawner in setup.spawners], ids, side="right")
