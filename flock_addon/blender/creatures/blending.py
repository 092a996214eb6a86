"""How much of which clip a boid shows. The same sums are done by nodes in a bake, and on arrays for an export."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from ...flight.footing import FLARED
from .poses import DEEPEST_BOW, Clip

FULL_BANK = 0.65  # the sine of the roll at which the banking pose is whole
TOUCHING = 0.25  # the share of LAND, and of TAKE_OFF, that is blended with the flying pose
CALMING = 0.2  # the share at their other end, likewise with STAND
ATTENTIVE = 0.3  # radians of bow at which it has stopped looking about


class Drive(NamedTuple):
    """What poses a boid: numbers, arrays or `nodes.Number`. Most are as in a `Moment`."""

    phase: Any = 0.0
    stroke: Any = 1.0
    settle: Any = 0.0
    launch: Any = 0.0
    hang: Any = 0.0
    bow: Any = 0.0
    stride: Any = 0.0
    gait: Any = 0.0
    lift: Any = 0.0
    grip: Any = 0.0
    afloat: Any = 0.0
    seconds: Any = 0.0  # of standing
    roll: Any = 0.0  # the height of its +X axis


class Term(NamedTuple):
    clip: Clip
    weight: Any
    place: Any = None  # in turns of a loop, or from 0 to 1; by default the first pose


def flying(drive: Drive, clips: Container[Clip]) -> list[Term]:
    beating = drive.stroke.clip(0, 9)
    terms, gliding = [Term(Clip.FLAP, beating, drive.phase)], 1 - beating
    roll = drive.roll * (0.5 / FULL_BANK)
    if Clip.CLOSED in clips:
        closed = (0 - drive.stroke).clip(0, 1)
        terms, gliding, roll = [*terms, Term(Clip.CLOSED, closed)], gliding - closed, roll * (1 - closed)
    if Clip.BANK in clips:
        terms, gliding = [*terms, Term(Clip.BANK, 1.0, (roll + 0.5).clip(0, 1))], gliding - 1
    return [*terms, Term(Clip.GLIDE, gliding)]


def flaring(drive: Drive, clips: Container[Clip]) -> Any:
    """From 0 to 1. A bird that takes off rears up less than one that brakes."""
    share = drive.settle.clip(0, FLARED)
    return share * (1 - 0.5 * drive.launch) if Clip.LAND in clips else share


def grounding(drive: Drive, clips: Container[Clip]) -> Any:
    """The share of `perched`, against the flared flying pose."""
    down = (drive.settle - FLARED).clip(0, 1)
    if Clip.LAND not in clips:
        return down
    hang = drive.hang if Clip.HANG in clips else 0
    return (down * (1 / TOUCHING + hang * (1 - 1 / TOUCHING))).clip(0, 1)


def perched(drive: Drive, clips: Container[Clip], stand_seconds: float, strides: Sequence[Any]) -> list[Term]:
    """Each clip adds its difference from the first pose of STAND, so that a bird can nod while it walks."""
    down, idle = (drive.settle - FLARED).clip(0, 1), drive.seconds * (1 / stand_seconds)
    gait, steps = drive.gait.clip(0, 1), drive.stride / strides[0]
    calm = looking = ((down - 1) * (1 / CALMING) + 1).clip(0, 1) if Clip.LAND in clips else 1.0
    terms = []
    if Clip.LAND in clips:
        terms += [Term(Clip.LAND, 1 - drive.launch, down), Term(Clip.TAKE_OFF, drive.launch, 1 - down)]
    if Clip.RUN in clips:
        running = drive.gait - gait
        terms += [Term(Clip.WALK, gait - running, steps), Term(Clip.RUN, running, drive.stride / strides[1])]
    elif Clip.WALK in clips:
        terms += [Term(Clip.WALK, gait * calm, steps)]
    if Clip.WALK in clips:
        looking = looking * (1 - gait)
    if Clip.STANCE in clips:
        terms += [Term(Clip.STANCE, 1 - gait * calm, steps)]
    if Clip.PECK in clips:
        terms += [Term(Clip.PECK, 1.0, (drive.bow * (1 / DEEPEST_BOW)).clip(0, 1))]
        looking = looking * (1 - drive.bow * (1 / ATTENTIVE)).clip(0, 1)
    if Clip.GRIP in clips:
        terms += [Term(Clip.GRIP, drive.grip * (1 - 0.6 * gait))]
    if Clip.FLOAT in clips:
        terms += [Term(Clip.FLOAT, drive.afloat)]
    terms += [Term(Clip.STAND, looking, idle)]
    terms += [Term(Clip.STAND, 1 - sum(term.weight for term in terms))]
    if Clip.HANG not in clips:
        return terms
    standing = 1 - drive.hang
    return [*(term._replace(weight=term.weight * standing) for term in terms), Term(Clip.HANG, drive.hang, idle)]
