"""The postures of every clip, as numbers that each kind of animal turns into a shape."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..poses import DEEPEST_BOW, LOOP, Clip
from .shapes import smoothstep

DOWNSTROKE = 0.55  # of a beat
STAND_SECONDS, STAND_POSES = 6.0, 48
STANCE = 0.5  # of a stride, for each foot
# A bird's head jumps from one look to the next: when, in shares of the loop, and then its yaw and its roll.
LOOKS = (
    (0.06, 0.7, 0),
    (0.2, 0.35, 0.35),
    (0.31, -0.15, 0),
    (0.48, -0.85, 0),
    (0.6, -0.5, -0.3),
    (0.72, 0.25, 0),
    (0.88, 0, 0),
)


@dataclass(frozen=True)
class Postures:
    """Each is from 0 to 1 unless it says otherwise, with a value for each posture."""

    beat: Any = 0.0  # from the top of the stroke
    beating: Any = 0.0
    fold: Any = 0.0
    raised: Any = 0.0  # wings held high
    flare: Any = 0.0
    bank: Any = 0.0  # 1 with the +X wing down, and −1 with it up
    ground: Any = 0.0  # feet on the perch
    upright: Any = 0.0
    crouch: Any = 0.0
    idle: Any = 0.0  # through the standing loop
    look: Any = 0.0  # radians of yaw
    cock: Any = 0.0  # radians of roll
    stride: Any = 0.0
    gait: Any = 0.0
    hop: Any = 0.0  # off the ground
    peck: Any = 0.0  # radians of bow
    hang: Any = 0.0
    grip: Any = 0.0
    afloat: Any = 0.0

    @property
    def angle(self) -> np.ndarray:
        """Of the stroke: 0 at the top, and π at the bottom."""
        return np.interp(self.beat, [0, DOWNSTROKE, 1], [0, np.pi, 2 * np.pi])

    @property
    def breath(self) -> np.ndarray:
        return np.sin(2 * np.pi * 4 * self.idle)

    def mirrored(self) -> "Postures":
        """The postures of the other side, apart from its legs, which `footfall` moves on by an `offset`."""
        return replace(self, bank=-self.bank, look=-self.look, cock=-self.cock)

    def footfall(self, length: float, offset: Any) -> tuple[np.ndarray, np.ndarray]:
        """How far back a foot is, and how high from 0 to 1. On the ground it goes back as fast as the body goes on."""
        turn = (self.stride + offset + STANCE / 2) % 1
        swing = np.clip((turn - STANCE) / (1 - STANCE), 0, 1)
        back = np.where(turn < STANCE, turn / STANCE, 1 - smoothstep(0, 1, swing)) - 0.5
        return back * STANCE * length, np.sin(np.pi * swing) * self.gait


def in_the_air() -> dict[Clip, Postures]:
    return {
        Clip.GLIDE: Postures(),
        Clip.FLAP: Postures(beat=_turns(LOOP), beating=1),
        Clip.CLOSED: Postures(fold=0.93),
        Clip.BANK: Postures(bank=np.array([1, 0, -1])),
    }


def on_a_perch(hops: bool) -> dict[Clip, Postures]:
    stood = Postures(fold=1, ground=1, upright=1)
    way, idle, steps = np.linspace(0, 1, 11), _turns(STAND_POSES), _turns(12)
    times, yaws, rolls = np.transpose(LOOKS)
    look, cock = _jumping(times, yaws, idle), _jumping(times, rolls, idle)
    stance = stood if hops else replace(stood, stride=steps)
    return {
        Clip.FLARE: Postures(flare=1),
        Clip.LAND: Postures(
            fold=smoothstep(0.3, 1, way), raised=1 - smoothstep(0.4, 0.95, way), flare=1 - smoothstep(0, 0.7, way),
            ground=1, upright=1, crouch=np.sin(np.pi * way) ** 2 * 0.6,
        ),
        Clip.TAKE_OFF: Postures(
            fold=1 - smoothstep(0, 0.65, way), raised=smoothstep(0, 0.5, way), ground=1,
            upright=1 - 0.7 * smoothstep(0, 0.5, way), crouch=np.sin(np.pi * way**1.3) ** 2,
        ),
        Clip.STAND: replace(stood, idle=idle, look=look, cock=cock),
        Clip.STANCE: stance,
        Clip.WALK: replace(stood, hop=np.sin(np.pi * steps)) if hops else replace(stance, gait=1),
        Clip.PECK: replace(stood, peck=np.linspace(0, DEEPEST_BOW, 12)),
        Clip.GRIP: replace(stood, grip=1),
        Clip.FLOAT: replace(stood, afloat=1),
        Clip.HANG: Postures(fold=1, hang=1, idle=idle[::3], look=0.6 * np.sin(2 * np.pi * idle[::3])),
    }  # fmt: skip


def joined(clips: list[Postures]) -> tuple[Postures, np.ndarray]:
    """All as one, so that they are modelled at once, and where each clip but the last ends."""
    tables = [np.stack(np.broadcast_arrays(*(np.atleast_1d(getattr(c, f.name)) for f in fields(c)))) for c in clips]
    return Postures(*np.concatenate(tables, axis=1, dtype=float)), np.cumsum([table.shape[1] for table in tables])[:-1]


def _jumping(times: np.ndarray, angles: np.ndarray, idle: np.ndarray) -> Any:
    """An angle through the standing loop, which jumps to each of these values at its time."""
    changes = zip(times, np.diff(angles, prepend=0), strict=True)
    return sum(change * smoothstep(time, time + 0.025, idle) for time, change in changes)


def _turns(count: int) -> np.ndarray:
    return np.arange(count) / count
