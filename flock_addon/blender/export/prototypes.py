"""The few bodies that the boids of a point instancer pick among, by what they are doing."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...flight.footing import FLARED, FOLDED
from ..bake.clock import sitting_pace
from ..bake.instances import OTHER_LOOPS
from ..creatures.blending import Drive
from ..creatures.poses import LOOP, Clip
from .cast import Cast
from .playback import BoidFrame
from .shapes import posed

BEATING, GLIDING, CLOSED, FLARING, LANDING, LEAVING, STANDING, HANGING, WALKING, PECKING, RUNNING = range(11)
GRIPPING, FLOATING = range(11, 13)
NAMES = ("Beat", "Glide", "Closed", "Flare", "Land", "TakeOff", "Stand", "Hang", "Walk", "Peck", "Run", "Grip", "Float")
FOLD_STEPS, WALK_STEPS, BOW_STEP = 4, 8, 0.08
MOST_NUMBERS = 64


class Prototype(NamedTuple):
    name: str
    variant: int
    times: np.ndarray  # frames, between which its shape changes in a straight line
    shapes: list[np.ndarray]  # one for each time; many are the very same array


class SteadyLoop(NamedTuple):
    """A prototype that goes round some poses at one pace."""

    name: str
    variant: int
    poses: list[np.ndarray]  # the very same list in all that differ only in their timing
    start: float  # the number of its pose on the first frame
    pace: float  # poses in a frame


class Prototypes:
    """Only those that some boid shows are made."""

    def __init__(self, cast: Cast, wings: bool) -> None:
        self.cast, self.wings = cast, wings
        self.numbers: dict[int, int] = {}
        self._cycles: dict[tuple[int, int], list[np.ndarray]] = {}

    def pick(self, boids: BoidFrame) -> np.ndarray:
        """For each boid, the place of its prototype among those that `made` will give."""
        kind, number = self._doing(boids) if self.wings else (GLIDING, 0)
        codes, inverse = np.unique((boids.variants * len(NAMES) + kind) * MOST_NUMBERS + number, return_inverse=True)
        places = [self.numbers.setdefault(code, len(self.numbers)) for code in codes.tolist()]
        return np.array(places, np.int32)[inverse]

    def made(self) -> Iterator[Prototype | SteadyLoop]:
        for code in self.numbers:
            rest, number = divmod(code, MOST_NUMBERS)
            variant, kind = divmod(rest, len(NAMES))
            yield self._made(variant, kind, number)

    def _doing(self, boids: BoidFrame) -> tuple[np.ndarray, np.ndarray]:
        drive, bodies, few = boids.drive, self.cast.asset.variants, boids.loops % OTHER_LOOPS
        clips, fold = bodies[0].clips, np.rint((drive.settle - FLARED) * FOLD_STEPS)
        strides = np.array([body.strides for body in bodies])[boids.variants].T
        steps, leaps = np.rint(drive.stride / strides * WALK_STEPS)
        sits, bow = fold >= FOLD_STEPS, np.rint(drive.bow / BOW_STEP)
        cases = [
            ((drive.hang > 0.5) & (fold >= FOLD_STEPS / 2) & (Clip.HANG in clips), HANGING, few),
            (sits & (drive.afloat > 0.5) & (Clip.FLOAT in clips), FLOATING, few),
            (sits & (bow > 0) & (Clip.PECK in clips), PECKING, bow),
            (sits & (drive.gait > 1.5) & (Clip.RUN in clips), RUNNING, leaps % WALK_STEPS),
            (sits & (drive.gait > 0.5) & (Clip.WALK in clips), WALKING, steps % WALK_STEPS),
            (sits & (drive.grip > 0.5) & (Clip.GRIP in clips), GRIPPING, few),
            (sits, STANDING, few),
            (fold > 0, np.where(drive.launch > 0.5, LEAVING, LANDING), fold),
            (drive.settle > FLARED / 2, FLARING, few),
            ((drive.stroke < -0.4) & (Clip.CLOSED in clips), CLOSED, 0),
            (drive.stroke < 0.5, GLIDING, few * (self.cast.info.beat.least_stroke > 0)),
        ]
        when, kinds, numbers = zip(*cases, strict=True)
        return np.select(when, kinds, BEATING), np.select(when, numbers, boids.loops).astype(np.int64)

    def _made(self, variant: int, kind: int, number: int) -> Prototype | SteadyLoop:
        cast, body, name = self.cast, self.cast.asset.variants[variant], f"{NAMES[kind]}_{variant}_{number}"
        fold, is_idle = FLARED + number / FOLD_STEPS, kind in (STANDING, HANGING, GRIPPING, FLOATING)
        drive = [
            Drive(), Drive(stroke=cast.info.beat.least_stroke * self.wings), Drive(stroke=-1.0), Drive(settle=FLARED),
            Drive(settle=fold), Drive(settle=fold, launch=1.0), Drive(settle=FOLDED), Drive(settle=FOLDED, hang=1.0),
            Drive(settle=FOLDED, gait=1.0, stride=body.strides[0] * number / WALK_STEPS),
            Drive(settle=FOLDED, bow=BOW_STEP * number),
            Drive(settle=FOLDED, gait=2.0, stride=body.strides[1] * number / WALK_STEPS),
            Drive(settle=FOLDED, grip=1.0), Drive(settle=FOLDED, afloat=1.0),
        ][kind]  # fmt: skip
        if is_idle:
            count, pace = len(body.clips[Clip.STAND]), sitting_pace(cast.info, body.stand_seconds, 1 + 0.1 * number)
            drive = drive._replace(seconds=body.stand_seconds * np.arange(count) / count)
            turns = (cast.timing.take_at(cast.frames) / cast.info.fps * pace + 0.7 * number) / body.stand_seconds
        elif drive.stroke > 0 and drive.settle <= FLARED:
            drive, turns = drive._replace(phase=np.arange(LOOP) / LOOP), cast.loop_phase(number, cast.frames)
        else:
            return Prototype(name, variant, cast.frames[:1], list(posed(body, drive, cast.asset.radius)))
        if (variant, kind) not in self._cycles:
            self._cycles[variant, kind] = list(posed(body, drive, cast.asset.radius))
        poses = self._cycles[variant, kind]
        if len(paces := np.diff(turns) * len(poses)) and paces.min() > 0 and np.ptp(paces) < 1e-6:
            return SteadyLoop(name, variant, poses, float(turns[0] % 1 * len(poses)), float(paces.mean()))
        return Prototype(name, variant, *cycled(poses, cast.frames, turns))


def cycled(poses: list[np.ndarray], frames: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """A sample at each moment when the loop is on one of its poses, so that a file need store each pose only once."""
    places = turns * len(poses)
    bends = np.r_[True, np.abs(np.diff(places, 2)) > 1e-3, True][: len(frames)]
    samples = {}
    for frame, place in zip(*(values[bends].tolist() for values in (frames, places)), strict=True):
        before, share = divmod(place, 1)
        samples[frame] = poses[int(before) % len(poses)] * (1 - share) + poses[int(before + 1) % len(poses)] * share
    for frame, start, end in zip(frames.tolist(), places.tolist(), places[1:].tolist(), strict=False):
        for whole in range(int(np.ceil(min(start, end))), int(np.floor(max(start, end))) + 1) if start != end else ():
            samples[round(frame + (whole - start) / (end - start), 6)] = poses[whole % len(poses)]
    times = sorted(samples)
    return np.array(times, float), [samples[time] for time in times]
