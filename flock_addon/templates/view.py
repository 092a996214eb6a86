"""What a shot is fitted to: a camera's picture, the set in it, and the frames. Lengths are in metres."""

from dataclasses import dataclass, replace

import numpy as np

UP = np.array([0, 0, 1.0])


@dataclass(frozen=True)
class View:
    """In the picture, x runs from -1 at the left to 1 at the right, and y from -1 at the bottom to 1 at the top."""

    eye: np.ndarray
    axes: np.ndarray  # rows: right, up and ahead
    half: np.ndarray  # half the picture's width and height, for each metre ahead
    shift: np.ndarray  # of its middle, likewise
    clip_end: float
    set_depths: np.ndarray  # how far ahead the set is, in rows from the bottom of the picture; infinite where open
    first: int
    last: int
    fps: float
    eyes: np.ndarray  # at even steps from the first frame to the last
    turns: np.ndarray  # the axes, likewise
    is_cropped: bool = False  # the picture's lower part is left out

    @property
    def seconds(self) -> float:
        return (self.last - self.first) / self.fps

    def frame(self, share: float, seconds: float = 0) -> int:
        """So many seconds after that share of the shot."""
        return round(self.first + (self.last - self.first) * share + seconds * self.fps)

    @property
    def moves(self) -> bool:
        return bool(np.ptp(self.eyes, axis=0).any() or np.ptp(self.turns, axis=0).any())

    def at(self, share: float) -> "View":
        """From where the camera is, about so far through the shot."""
        step = round(min(max(share, 0), 1) * (len(self.eyes) - 1))
        return replace(self, eye=self.eyes[step], axes=self.turns[step])

    @property
    def across(self) -> np.ndarray:
        """Level, and to the right of the camera's heading."""
        level = np.cross(self.axes[2], UP) if abs(self.axes[2, 2]) < 0.99 else self.axes[0] * (1 - UP)
        return level / np.linalg.norm(level)

    @property
    def away(self) -> np.ndarray:
        return np.cross(UP, self.across)

    def depth_for(self, width: float, height: float) -> float:
        """Where the picture is at least so wide and so tall."""
        return float(np.max(np.array([width, height]) / (2 * self.half)))

    def point(self, x: float | np.ndarray, y: float | np.ndarray, depth: float | np.ndarray) -> np.ndarray:
        right, up, ahead = np.broadcast_arrays(
            x * self.half[0] + self.shift[0], y * self.half[1] + self.shift[1], depth
        )
        return self.eye + np.stack([right * ahead, up * ahead, ahead], axis=-1) @ self.axes

    def seen(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The x, y and depth of each."""
        local = (points - self.eye) @ self.axes.T
        place = (local[..., :2] / np.maximum(local[..., 2:], 1e-6) - self.shift) / self.half
        return place[..., 0], place[..., 1], local[..., 2]

    def shows(self, points: np.ndarray, margin: float = 0) -> np.ndarray:
        """Whether each is in the picture, and not behind the set."""
        x, y, depth = self.seen(points)
        rows, columns = (
            np.clip((place + 1) / 2 * count, 0, count - 1).astype(int)
            for place, count in zip((y, x), self.set_depths.shape, strict=True)
        )
        is_inside = np.maximum(np.abs(x), np.abs(y)) < 1 - margin
        return is_inside & (depth > 0) & (depth < np.minimum(self.set_depths[rows, columns], self.clip_end))

    def ever_passes(self, points: np.ndarray) -> np.ndarray:
        """Whether each is between the picture's sides at any time."""
        sights = (self.at(share).seen(points) for share in np.linspace(0, 1, len(self.eyes)))
        return np.any([(np.abs(x) < 1) & (depth > 0) for x, _, depth in sights], axis=0)

    def grid(self, depth: float | np.ndarray) -> np.ndarray:
        """A point for each of `set_depths`."""
        y, x = np.meshgrid(*((np.arange(n) + 0.5) * 2 / n - 1 for n in self.set_depths.shape), indexing="ij")
        return self.point(x, y, depth)

    def with_ground(self) -> "View":
        """As if the plane z = 0 were solid, where the camera stands above it and sees sky too."""
        rises = (self.grid(1) - self.eye)[..., 2]
        if self.eye[2] < 0 or (rises > 0).mean() < 0.25:
            return self
        ground = np.where(rises < 0, self.eye[2] / np.maximum(-rises, 1e-9), np.inf)
        return replace(self, set_depths=np.minimum(self.set_depths, ground))

    def above(self, row: int) -> "View":
        """Only the part of the picture from that row of `set_depths` up."""
        lost = self.half * (0, row / len(self.set_depths))
        return replace(
            self, half=self.half - lost, shift=self.shift + lost, set_depths=self.set_depths[row:], is_cropped=row > 0
        )

    def scaled(self, factor: float) -> "View":
        """The same picture of a world that is so many times as large."""
        return replace(
            self, **{name: getattr(self, name) * factor for name in ("eye", "eyes", "clip_end", "set_depths")}
        )
