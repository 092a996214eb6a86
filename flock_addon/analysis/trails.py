"""Some boids' trails among the shot's obstacles and goals, from above and from the side. Needs matplotlib."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Circle

from ..flight.arrays import Flight
from ..shot.keyed import Keyed
from ..shot.model import Shot
from ..shot.placed import Obstacle
from ..shot.polygons import Polygons
from ..solver.clock import Clock, PoseTrack, Track
from ..spatial.vectors import cross, unit

TRAILS, TRAIL_POINTS, DOTS, MOST_TRIANGLES = 40, 360, 4000, 20_000
GOAL_COLOUR = "#2a9d55"
NOTE = {"fontweight": "normal", "fontsize": 9, "color": "0.35"}


def draw_trails(above: Axes, side: Axes, shot: Shot, flight: Flight, colours: list) -> None:
    rows = _spread(np.arange(len(flight.alive)), TRAIL_POINTS)
    # The dots show the last of the frames that have the most boids.
    busiest = rows[::-1][np.argmax([np.count_nonzero(flight.alive[row]) for row in rows[::-1]])]
    seen, trails, dots = np.logical_or.reduce(flight.alive), [], []
    for index in range(len(colours)):
        picked = np.ix_(rows, _spread(np.flatnonzero((flight.flock == index) & seen), TRAILS))
        trails.append(np.where(flight.alive[picked][..., None], flight.positions[picked], np.nan))
        dots.append(flight.positions[busiest, _spread(np.flatnonzero((flight.flock == index) & flight.alive[busiest]))])
    points = np.concatenate([part.reshape(-1, 3) for part in (*trails, *dots)])
    points = points[np.isfinite(points[:, 0])] if seen.any() else np.zeros((1, 3))
    low, high = points.min(axis=0), points.max(axis=0)
    margin = max(0.08 * float((high - low).max()), 1)
    frame, along = int(busiest) + shot.frame_start, int(high[1] - low[1] > high[0] - low[0])
    for axes, view, title in ((above, [0, 1], "From above"), (side, [along, 2], "From the side")):
        _draw_set(axes, view, shot, frame)
        for own_trails, own_dots, colour in zip(trails, dots, colours, strict=True):
            _draw_flock(axes, own_trails[..., view], own_dots[:, view], colour)
        axes.ignore_existing_data_limits = True
        axes.update_datalim([low[view] - margin, high[view] + margin])
        axes.set(xlabel=f"{'XYZ'[view[0]]}, m", ylabel=f"{'XYZ'[view[1]]}, m", xmargin=0, ymargin=0)
        axes.set_aspect("equal", adjustable="datalim")
        axes.autoscale_view()
        axes.set_title(title)
        axes.set_title(f"Trails darken with time; dots and set are on frame {frame}", NOTE, "right")


def _spread(items: np.ndarray, most: int = DOTS) -> np.ndarray:
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _draw_flock(axes: Axes, trails: np.ndarray, dots: np.ndarray, colour: tuple[float, ...]) -> None:
    steps = np.stack([trails[:-1], trails[1:]], axis=2)
    row, boid = np.nonzero(np.isfinite(steps).all(axis=(2, 3)))
    inks = np.repeat(to_rgba_array([colour]), len(row), axis=0)
    inks[:, 3] = (0.1 + 0.45 * row / max(len(steps), 1)) * (1 if trails.shape[1] > 5 else 1.8)
    axes.add_collection(LineCollection(list(steps[row, boid]), colors=inks, linewidths=0.7, rasterized=True))
    size = float(np.clip(1500 / max(len(dots), 1), 1.5, 14))
    dark = (0.45 * colour[0], 0.45 * colour[1], 0.45 * colour[2])
    axes.scatter(dots[:, 0], dots[:, 1], s=size, color=dark, linewidths=0, zorder=3, rasterized=True)


def _drawn(obstacle: Obstacle) -> Obstacle:
    """Of a forest, a few triangles of each tree."""
    if obstacle.instances is None:
        return obstacle
    vertices, instances = obstacle.vertices.values[0], _spread(obstacle.instances, MOST_TRIANGLES)
    points = vertices[_spread(obstacle.faces.triangles(vertices), MOST_TRIANGLES // len(instances))].reshape(-1, 3)
    faces = Polygons.of(np.arange(len(points)).reshape(-1, 3))
    return replace(obstacle, vertices=Keyed.constant(points), faces=faces, instances=instances).flattened()


def _draw_set(axes: Axes, view: list[int], shot: Shot, frame: int) -> None:
    clock = Clock(shot.first_birth_frame, shot.fps)
    time, pieces = clock.time(frame), [np.zeros((0, 3, 3))]
    for obstacle in map(_drawn, shot.obstacles):
        vertices = PoseTrack(obstacle, clock).at(time).to_world(Track(obstacle.vertices, clock).at(time).T).T
        pieces.append(vertices[obstacle.faces.triangles(obstacle.vertices.values[0])])
    triangles = _spread(np.concatenate(pieces), MOST_TRIANGLES)
    a, b, c = triangles.transpose(1, 2, 0)
    # Faces are see-through, so that a floor or a front wall hides nothing, and those seen edge on are lines.
    edge_on = np.abs(unit(cross(b - a, c - a))[3 - sum(view)]) < 0.05
    flat = triangles[..., view]
    axes.add_collection(PolyCollection(list(flat[~edge_on]), facecolors=(0, 0, 0, 0.03), linewidths=0))
    axes.add_collection(PolyCollection(list(flat[edge_on]), facecolors="none", edgecolors="0.5", linewidths=0.8))
    for goal in shot.goals:
        (x, y), radius = Track(goal.location, clock).at(time)[view], float(Track(goal.radius, clock).at(time))
        axes.add_patch(Circle((x, y), radius, fill=False, color=GOAL_COLOUR, linewidth=1.5, zorder=4))
    for path in shot.paths:
        line = PoseTrack(path, clock).at(time).to_world(path.points.T)[view]
        axes.plot(*line, "--", color=GOAL_COLOUR, linewidth=1.2, zorder=4)
