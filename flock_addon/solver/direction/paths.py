"""Following a path, as a ribbon in which each boid keeps its lane."""

from dataclasses import replace

import numpy as np

from ...shot.direction import Path
from ..boids import Boids
from ..clock import Track
from ..orders import Orders
from ..vectors import across, cross, length, level_left, unit
from ..world.tree import TriangleTree
from .behaviour import Behaviour, Moment, Notes, Stage, Wish
from .lines import Line, chase, lead_of, smoothed

LANE_SHARE = 0.85  # of the ribbon's radius


class PathFollowing(Behaviour):
    def __init__(self, path: Path, key: str, stage: Stage) -> None:
        super().__init__(path, key, stage)
        self.radius, self.lead, closed = Track(path.radius, stage.clock), lead_of(self.flock), path.on_arrival == "loop"
        points = np.array([*path.points.T, path.radii or np.ones(len(path.points))])
        self.line = Line(smoothed(points, closed) if path.smooth else points, self.lead / 8, closed)
        self.rows = np.concatenate([self.line.samples, _lefts(self.line.tangents)])
        self.samples = TriangleTree(np.array([self.line.samples[:3]] * 3))

    def fresh_notes(self, count: int) -> Notes:
        return super().fresh_notes(count) | {
            "carrot": np.zeros(count),
            "sense": np.ones(count),
            "done": np.zeros(count, bool),
        }

    def triggers(self, boids: Boids, notes: Notes, moment: Moment) -> np.ndarray:
        wanted, reach = ~notes["done"], float(self.reach.at(moment.step))
        if reach and len(free := np.flatnonzero(wanted & ~notes["engaged"])):
            local = self.pose.at(moment.step).to_local(boids.position[:, free])
            wanted[free] = self.samples.closest(local, reach).triangle >= 0
        return wanted

    def begin(self, boids: Boids, notes: Notes, who: np.ndarray, step: int) -> None:
        """A path flown once is taken from its start; an endless one, or one come across, is joined where nearest."""
        if self.settings.on_arrival in ("loop", "patrol") or self.reach.at(step):
            nearest = self.samples.closest(self.pose.at(step).to_local(boids.position[:, who]), 1e9).triangle
            notes["carrot"][who] = self.line.marks[nearest]
        notes["carrot"][who] += self.lead * notes["sense"][who]

    def wish(self, boids: Boids, notes: Notes, who: np.ndarray, moment: Moment) -> Wish:
        pose, carrot, sense = self.pose.at(moment.step), notes["carrot"][who], notes["sense"][who]
        values, tangent = self.line.at(carrot, self.rows)
        left, lane = values[4:], boids.lane[:, who]
        width = np.maximum(values[3], 0) * (LANE_SHARE * float(self.radius.at(moment.step)))
        target = pose.to_world(values[:3] + (left * lane[0] + cross(tangent, left) * lane[1]) * width)
        way, advance = chase(target - boids.position[:, who], pose.turned(tangent * sense), self.flock)
        carrot = carrot + advance * sense
        past_end = np.where(sense > 0, carrot - self.line.length, -carrot) > self.lead
        if self.settings.on_arrival == "patrol":
            carrot, sense = carrot - 2 * self.lead * sense * past_end, np.where(past_end, -sense, sense)
        elif not self.line.closed:
            notes["done"][who] |= past_end
        notes["carrot"][who], notes["sense"][who] = carrot, sense
        return Wish(way)

    def finish(self, boids: Boids, notes: Notes, orders: Orders, step: int) -> Boids:
        return replace(boids, leaving=boids.leaving | notes["done"]) if self.settings.on_arrival == "vanish" else boids


def _lefts(tangents: np.ndarray) -> np.ndarray:
    """Carried along the line and eased back to level, so that lanes do not cross where it runs upright."""
    level, lefts = level_left(tangents), np.empty_like(tangents)
    left = level[:, 0]
    for at, tangent in enumerate(tangents.T):
        carried = across(left, tangent)
        pull = 0.1 * (1 - tangent[2] ** 2) + (length(carried) < 0.3)
        left = lefts[:, at] = unit(carried + level[:, at] * pull)
    return lefts
