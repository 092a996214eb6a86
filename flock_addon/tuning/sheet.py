"""An audition as a picture. Needs matplotlib."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from ..analysis.plot import STYLE
from ..shot.model import Shot
from ..solver.clock import Clock, PoseTrack, Track
from . import staging
from .auditions import Take

MOST_TRIANGLES, NEAREST = 20_000, 0.05
TILE_INCHES, DOTS_PER_INCH, CAPTION_INCHES = 5.4, 110, 0.35
# Looking north, a little to the east, and down.
OVERVIEW = np.array([[0.94, 0.144, -0.31], [-0.342, 0.397, -0.852], [0, 0.906, 0.423]])


@dataclass(frozen=True)
class Camera:
    place: np.ndarray
    axes: np.ndarray  # columns: right, up and back
    half_width: float = 0.3  # of the picture, a metre away
    aspect: float = 16 / 9
    shift: tuple[float, float] = (0, 0)

    def local(self, points: np.ndarray) -> np.ndarray:
        """Right, up and depth."""
        return (points - self.place) @ self.axes * [1, 1, -1]


def save_sheet(shot: Shot, takes: list[Take], frame: int | None, path: Path) -> None:
    row = _busiest_row(takes) if frame is None else takes[0].row(frame)
    frame = int(takes[0].frames[row])
    cameras, scenery = _cameras(shot, takes, row), staging.scenery(shot, frame, MOST_TRIANGLES)
    columns = staging.columns_for(len(takes), cameras[0].aspect, 3, 1.8)
    rows, height = math.ceil(len(takes) / columns), TILE_INCHES / cameras[0].aspect + CAPTION_INCHES
    with style.context(["default", STYLE]):
        figure = Figure(figsize=(TILE_INCHES * columns, height * rows + CAPTION_INCHES), layout="constrained")
        figure.suptitle(f"Frame {frame}", x=0.005, ha="left", fontweight="bold")
        for at, (take, camera) in enumerate(zip(takes, cameras, strict=True)):
            axes = figure.add_subplot(rows, columns, at + 1)
            _draw(axes, camera, shot, take, row, scenery)
            axes.set_xlabel(f"{at + 1}.  {take.caption}", loc="left", fontsize=12)
        figure.savefig(path, format=path.suffix[1:].lower(), dpi=DOTS_PER_INCH)


def _busiest_row(takes: list[Take]) -> int:
    flying = sum(np.isfinite(take.positions[..., 0]).sum(axis=1) for take in takes)
    busy = np.flatnonzero(flying >= 0.9 * np.max(flying))
    return int(busy[int(0.8 * (len(busy) - 1))])


def _cameras(shot: Shot, takes: list[Take], row: int) -> list[Camera]:
    """The shot's own if it has one. Or else each looks at its birds, and all from one distance."""
    clock = Clock(shot.first_birth_frame, shot.fps)
    time = clock.time(takes[0].frames[row])
    for volume in shot.volumes:
        if volume.shape == "camera":
            pose = PoseTrack(volume, clock).at(time)
            fov, shift = (Track(keyed, clock).at(time) for keyed in (volume.fov, volume.shift))
            half_width = math.tan(math.radians(float(fov)) / 2)
            return [Camera(pose.origin[:, 0], pose.matrix, half_width, volume.aspect, tuple(shift))] * len(takes)
    middles, halves = [], [np.full(3, 5 * float(takes[0].span.max()))]
    for take in takes:
        points = take.positions[row][np.isfinite(take.positions[row, :, 0])] @ OVERVIEW
        low, high = np.percentile(points, [1, 99], axis=0) if len(points) else np.zeros((2, 3))
        middles.append((low + high) / 2)
        halves.append((high - low) / 2)
    across, up, deep = np.percentile(halves, 85, axis=0)
    back = np.array([0, 0, 1.2 * max(across, up * Camera.aspect) / Camera.half_width + deep / 2])
    return [Camera(OVERVIEW @ (middle + back), OVERVIEW) for middle in middles]


def _draw(axes: Axes, camera: Camera, shot: Shot, take: Take, row: int, scenery: tuple[np.ndarray, np.ndarray]) -> None:
    """Walls are see-through, since a chosen view may well be behind one."""
    pixel = np.append(-camera.axes[:, 2], camera.axes[:, 2] @ camera.place)
    pixel *= 2 * camera.half_width / (TILE_INCHES * DOTS_PER_INCH)
    for (triangles, colours), alpha in ((scenery, 0.8), (staging.birds(take, row, pixel), 1)):
        local = camera.local(triangles)
        order = np.argsort(-local[..., 2].max(axis=1), kind="stable")
        order = order[local[order, :, 2].max(axis=1) > NEAREST]
        polygons = [_projected(_in_front(corners)) for corners in local[order]]
        faces = PolyCollection(polygons, facecolors=colours[order], linewidths=0, alpha=alpha, rasterized=True)
        faces.set_antialiased(alpha == 1)  # or seams would show between a wall's triangles
        axes.add_collection(faces)
    lines = (
        (staging.trails(take, row, shot.fps), staging.INK, 0.2),
        (staging.goals(shot, take.frames[row]), staging.GOAL, 0.8),
    )
    for segments, colour, alpha in lines:
        local = camera.local(segments)
        shown = _projected(local[local[..., 2].min(axis=1) > NEAREST])
        axes.add_collection(LineCollection(list(shown), colors=[colour], linewidths=0.6, alpha=alpha))
    half, middle = camera.half_width * np.array([-1, 1]), 2 * camera.half_width * np.array(camera.shift)
    axes.set(xlim=middle[0] + half, ylim=middle[1] + half / camera.aspect, xticks=[], yticks=[], aspect=1)
    axes.set_facecolor(staging.SKY)
    axes.spines[:].set_visible(False)


def _projected(local: np.ndarray) -> np.ndarray:
    return local[..., :2] / local[..., 2:]


def _in_front(corners: np.ndarray) -> np.ndarray:
    """The part of a polygon that is not behind the camera."""
    if corners[:, 2].min() > NEAREST:
        return corners
    kept = []
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        if start[2] > NEAREST:
            kept.append(start)
        if (start[2] > NEAREST) != (end[2] > NEAREST):
            kept.append(start + (end - start) * (NEAREST - start[2]) / (end[2] - start[2]))
    return np.array(kept)
