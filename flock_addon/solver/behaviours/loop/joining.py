"""Making one closed trail of two laps: the later lap up to the join, and the earlier one from there."""

from collections.abc import Generator

import numpy as np

from ....shot.flocks import Flock
from ....spatial.quaternions import inverse, multiply, nearest_sign, normalised
from ....spatial.vectors import length, smoothstep
from ...guidance.bending import Bend, is_cramped, is_gentle, meets_the_set, tracked
from ...guidance.recorded_trail import RecordedTrail
from ...locomotion.tracking import tracking_rotation
from ...steering.behaviour import Setup
from .lap import NEVER, Lap

# The steps by which a boid joins early, and over which its trail is bent, in the order that they are tried.
# A gentle bend that is well clear of everything is best. Failing that, any that can be flown will do.
CHOICE_BENDS = (0, 36), (12, 24), (0, 72), (30, 48), (0, 150)
LAST_BENDS = tuple((early, steps) for steps in (48, 24, 96, 240, 12) for early in (0, 12, 24, 48))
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
    flock, waits = setup.flock, np.ones(len(ids), bool)
    bends = (
        (is_choosy, early, min(steps, ease - early))
        for is_choosy, kind in ((True, CHOICE_BENDS), (False, LAST_BENDS))
        for early, steps in kind
        if early < ease
    )
    for is_choosy, early, steps in dict.fromkeys(bends):
        at, row = np.flatnonzero(waits), join - early - trail.first
        gap, drift = (
            theirs[row][:, ids[at]] - ours[row][:, ids[at]]
            for theirs, ours in ((target.position, trail.position), (target.velocity, trail.velocity))
        )
        rows = np.arange(row - steps, row + max(early, min(SETTLING_STEPS, early + settling)) + 1) % len(trail)
        tries = (trail.is_there[rows].all(axis=0) & target.is_there[row])[ids[at]]
        if not (tries := tries & is_gentle(flock, steps, gap, drift) if is_choosy else tries).any():
            continue
        who, bend = ids[at := at[tries]], Bend.eased_in(steps, gap[:, tries], drift[:, tries])
        flown, ending = trail.part(rows, who), target.part(np.arange(row, row + early + 1), who)
        flight, fits = _flown_onto(flock, flown, ending, bend)
        fits &= ~meets_the_set(setup, flight)
        if is_choosy:
            others = trail.part(rows, np.delete(np.arange(flock.count), who))
            fits &= ~is_cramped(setup, flown, flight, others, _emitters(setup, who))
        trail.write(rows, who[fits], flight.part(np.arange(len(rows)), np.flatnonzero(fits)))
        waits[at[fits]] = False
        yield None
    return not waits.any()


def _flown_onto(
    flock: Flock, flown: RecordedTrail, ending: RecordedTrail, bend: Bend
) -> tuple[RecordedTrail, np.ndarray]:
    """The flight along the bend, and then the `ending`, which starts on the bend's last row. Also who can fly it."""
    last = len(bend.offset) - 1
    for array, later in zip(flown.arrays(), ending.arrays(), strict=True):
        array[last + 1 : last + len(later)] = later[1:]
    aimed = tracking_rotation(flock, flown.rotation[last], flown.velocity[last], ending.velocity[0])
    # What is left is a difference of bank, or of the way that a hoverer faces.
    left = inverse(np.where(flown.is_free[last], aimed, flown.rotation[last]))
    twist = nearest_sign(multiply(left, ending.rotation[0]), NO_TURN)
    for row, share in enumerate(smoothstep(np.linspace(0, 1, last + 1, dtype=np.float32))):
        flown.rotation[row] = multiply(flown.rotation[row], normalised(NO_TURN + (twist - NO_TURN) * share))
    flight, fits = tracked(flock, flown, bend.padded(0, len(flown) - last - 1))
    slides = ~flown.is_free[: last + 1] & (length(bend.offset.swapaxes(0, 1)) > flock.radius)
    return flight, fits & ~slides.any(axis=0)


def _emitters(setup: Setup, ids: np.ndarray) -> np.ndarray:
    return np.searchsorted([spawner.ids.stop for spawner in setup.spawners], ids, side="right")
