"""Between a viewport's pixels and the world, in Blender's units."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Area, Event, Region

LEAST_DEPTH = 1e-6


def view_under(area: Area | None, event: Event) -> Region | None:
    """Panels lie over the view and come before it; a quad view has four views."""
    for region in area.regions if area else ():
        is_inside = 0 <= event.mouse_x - region.x < region.width and 0 <= event.mouse_y - region.y < region.height
        if is_inside and region.type in ("UI", "WINDOW"):
            return region if region.type == "WINDOW" else None
    return None


@dataclass(frozen=True)
class Sight:
    view: np.ndarray  # Blender's view matrix
    window: np.ndarray  # and its window matrix
    size: tuple[int, int]

    @classmethod
    def of(cls, region: Region) -> "Sight":
        matrices = (np.array(matrix, float) for matrix in (region.data.view_matrix, region.data.window_matrix))
        return cls(next(matrices), next(matrices), (region.width, region.height))

    @property
    def axes(self) -> np.ndarray:
        """Rows: right, up and towards the viewer."""
        return self.view[:3, :3] / np.linalg.norm(self.view[:3, :3], axis=1, keepdims=True)

    @property
    def _projection(self) -> np.ndarray:
        """To x and y in pixels, each times the depth, and the depth. That is 1 in an orthographic view."""
        x, y, _, depth = self.window @ self.view
        return np.array([(x + depth) * self.size[0] / 2, (y + depth) * self.size[1] / 2, depth])

    def _projected(self, points: np.ndarray) -> np.ndarray:
        return points @ self._projection[:, :3].T + self._projection[:, 3]

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """NaN for those behind the viewer."""
        seen = self._projected(points)
        return seen[..., :2] / np.where(seen[..., 2:] > LEAST_DEPTH, seen[..., 2:], np.nan)

    def nearest(self, points: np.ndarray, pixel: np.ndarray, reach: float) -> int | None:
        """The index of the point whose picture is nearest to the pixel, if any is within so many pixels."""
        gaps = np.nan_to_num(np.linalg.norm(self.pixels(points) - pixel, axis=1), nan=np.inf)
        return int(gaps.argmin()) if gaps.min(initial=np.inf) <= reach else None

    def pixel_size(self, point: np.ndarray) -> float:
        return float(max(self._projected(point)[2], LEAST_DEPTH) / (self._projection[0, :3] @ self.axes[0]))

    def beside(self, point: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """What those pixels show at the depth of that point."""
        across = self._projection[:2, :3] @ self.axes[:2].T / self._projected(point)[2]
        return point + (pixels - self.pixels(point)) @ np.linalg.inv(across).T @ self.axes[:2]

    def along(self, point: np.ndarray, step: np.ndarray, pixel: np.ndarray) -> float:
        """How many steps from the point come nearest to the pixel. Infinite beyond the line's vanishing point."""
        start, stride, way = self._projected(point), self._projection[:, :3] @ step, self.motion(point, step)
        closing = way @ (stride[:2] - pixel * stride[2])
        gap = way @ (pixel * start[2] - start[:2])
        return float(gap / closing) if closing > 0 else float(np.copysign(np.inf, gap))

    def motion(self, point: np.ndarray, step: np.ndarray) -> np.ndarray:
        """In pixels for each step, as the point sets off."""
        stride = self._projection[:, :3] @ step
        return (stride[:2] - self.pixels(point) * stride[2]) / self._projected(point)[2]

    def square_to(self, axis: np.ndarray) -> np.ndarray:
        """A unit vector at right angles to the axis, which lies flat in the picture."""
        way = np.cross(axis, self.axes[2])
        length = np.linalg.norm(way)
        return way / length if length > 1e-3 * np.linalg.norm(axis) else self.axes[0]
