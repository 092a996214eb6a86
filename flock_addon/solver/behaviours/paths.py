"""Following a path, as a ribbon in which each boid keeps its lane."""

from dataclasses import replace

import numpy as np

from ...flight.arrays import Activity
from ...shot.direction import Path
from ...spatial.bvh import BVH
from ...spatial.vectors import across, cross, dot, length, level_left, unit
from ..clock import STEPS_PER_SECOND, Track
from ..state import Boids
from ..steering import SteeringTarget
from .behaviour import Behaviour, Moment, Notes, Stage, Wish
from .lines import Line, chase, lead_of, smoothed

LANE_SHARE = 0.85  # of the ribbon's radius
TURNING_STEPS = 2 * STEPS_PER_SECOND  # by when a newborn has come round to face its path


class PathFollowing(Behaviour):
    has_progress = True

    def __init__(self, path: Path, key: str, stage: Stage) -> None:
        super().__init__(path, key, stage)
        self.radius, self.lead, closed = Track(path.radius, stage.clock), lead_of(self.flock), path.on_arrival == "loop"
        points = np.array([*path.points.T, path.radii or np.ones(len(path.points))])
        self.line = Line(smoothed(points, closed) if path.smooth else points, self.lead / 8, closed)
        self.rows = np.concatenate([self.line.samples, _lefts(self.line.tangents)])
        self.samples = BVH(np.array([self.line.samples[:3]] * 3))
        self.first_time = stage.clock.time(stage.shot.frame_start)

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
        aim = pose.to_world(values[:3] + (left * lane[0] + cross(tangent, left) * lane[1]) * width)
        way, advance = chase(aim - boids.position[:, who], pose.turned(tangent * sense), self.flock)
        carrot = carrot + advance * sense
        past_end = np.where(sense > 0, carrot - self.line.length, -carrot) > self.lead
        if self.settings.on_arrival == "patrol":
            carrot, sense = carrot - 2 * self.lead * sense * past_end, np.where(past_end, -sense, sense)
        elif not self.line.closed:
            notes["done"][who] |= past_end
        notes["carrot"][who], notes["sense"][who] = carrot, sense
        return Wish(way)

    def retrace(self, boids: Boids, notes: Notes, present: np.ndarray, moment: Moment) -> None:
        if self.settings.on_arrival == "fly_on" and not self.settings.quit_chance and self.is_open(moment.step):
            notes["done"] |= notes["engaged"] & (boids.activity == Activity.CRUISING)
        super().retrace(boids, notes, present, moment)
        if moment.step % 6 == 0:
            self._find_the_lost(boids, notes, moment.step)

    def resume(self, boids: Boids, notes: Notes, moment: Moment, time: float) -> None:
        super().resume(boids, notes, moment, time)
        self._find_the_lost(boids, notes, moment.step)

    def _find_the_lost(self, boids: Boids, notes: Notes, step: int) -> None:
        """A locked flight outruns its carrot if the path has since been edited, or was joined in a pre-roll."""
        pose = self.pose.at(step)
        offset = pose.to_world(self.line.at(notes["carrot"])[0][:3]) - boids.position
        is_behind = (dot(offset, boids.heading) < 0) & (length(offset) > 2 * self.lead + float(self.radius.at(step)))
        has_turned = (step - boids.born > TURNING_STEPS) | (boids.born < self.first_time)
        if len(lost := np.flatnonzero(notes["engaged"] & is_behind & has_turned)):
            nearest = self.samples.closest(pose.to_local(boids.position[:, lost]), 1e9).triangle
            along = dot(pose.turned(self.line.tangents[:, nearest]), boids.heading[:, lost])
            sense = np.sign(along) if self.settings.on_arrival == "patrol" else np.ones(len(lost))
            found = along * sense > 0.5
            notes["carrot"][lost[found]] = (self.line.marks[nearest] + self.lead * sense)[found]
            notes["sense"][lost[found]] = sense[found]

    def finish(self, boids: Boids, notes: Notes, target: SteeringTarget, step: int) -> Boids:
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
