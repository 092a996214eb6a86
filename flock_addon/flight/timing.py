"""Which frame of a take shows on each frame of the timeline."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

ROUNDING = 0.51  # not a half, where nodes in single precision and numpy would part ways
LINGER = 0.01  # of a frame. Retimed boids go this soon after their last frame, or slow motion would show them hang


@dataclass(frozen=True, eq=False)
class Timing:
    """Straight between its frames, and straight on beyond them."""

    frames: np.ndarray  # two or more whole frames of the timeline, in a row
    take: np.ndarray  # the take's frame on each
    gliding: np.ndarray

    @property
    def is_retimed(self) -> bool:
        return not np.array_equal(self.frames, self.take)

    def unretimed(self) -> "Timing":
        return replace(self, take=self.frames.astype(float))

    def take_at(self, frames: Any) -> np.ndarray:
        at = np.clip(np.floor(frames - self.frames[0]), 0, len(self.frames) - 2).astype(int)
        return self.take[at] + (frames - self.frames[at]) * (self.take[at + 1] - self.take[at])

    def gliding_at(self, frames: Any) -> np.ndarray:
        return np.interp(frames, self.frames, self.gliding)

    def frame_reaching(self, take: float, since: int) -> float | None:
        """The first moment from that frame on when the take has got so far, if it ever does."""
        frames = np.arange(since, max(self.frames[-1], since) + 2)
        shown = self.take_at(frames)
        if shown[0] >= take:
            return since
        at = int(np.argmax(shown >= take)) or len(frames) - 1
        pace = shown[at] - shown[at - 1]
        return float(frames[at] + (take - shown[at]) / pace) if pace > 0 else None


def closing_speed(wing_speed: float, beats: float) -> float:
    """The nearest wing speed at which a loop's beats come to a whole number."""
    return max(np.floor(beats * wing_speed + ROUNDING), np.sign(wing_speed)) / beats if beats else wing_speed
