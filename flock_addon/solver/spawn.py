"""When and where boids are born."""

import math
from itertools import count

import numpy as np

from ..resumable_task import ResumableTask
from ..shot.flocks import Emitter, Flock
from ..shot.model import Shot
from ..spatial.neighbours import apart
from ..spatial.quaternions import upright
from ..spatial.vectors import UP, across, capped, cross, dot, length, level_left, transformed, unit
from .clock import STEP, STEPS_PER_SECOND, Clock, PoseTrack, Track, period_of
from .collision.colliders import Colliders
from .emitter_mesh import EmitterMesh
from .modes import usual_mode
from .rng import Rng
from .state import Boids, FlockState

LEAST_GAP = 1.3  # wingspans between newborns
ROOM_PER_BOID = 3.0  # in cubes of that gap; any tighter and random places seldom fit
ROOMY_TRIES, INSIDE_TRIES, MOST_TRIES = 2, 12, 28


def sizes_of(flock: Flock, rng: Rng, ids: np.ndarray | None = None) -> np.ndarray:
    return 1 + flock.variation * rng.signed(np.arange(flock.count) if ids is None else ids, "size")[0]


def cruise_of(flock: Flock, ids: np.ndarray, rng: Rng) -> np.ndarray:
    return flock.speed * (1 + flock.variation / 2 * rng.signed(ids, "speed")[0])


class Spawner:
    """One emitter at work."""

    def __init__(self, flock: Flock, index: int, shot: Shot, clock: Clock, rng: Rng) -> None:
        self.flock, self.index, self.clock, self.rng = flock, index, clock, rng
        self.emitter: Emitter = flock.emitters[index]
        self.label = self.emitter.label(f"flocks[{rng.flock_index}].emitters[{index}]")
        self.first_id = sum(emitter.count for emitter in flock.emitters[:index])
        self.pose, self.size = PoseTrack(self.emitter, clock), Track(self.emitter.size, clock)
        start_frame, end_frame = self.emitter.birth_frames(shot.frame_start)
        start, end = clock.time(start_frame), clock.time(end_frame)
        self.period, last = period_of(shot), max(self.emitter.count - 1, 0)
        if self.period and end_frame - start_frame + 1 >= shot.frame_count:
            start = clock.time(shot.frame_start)
            end = start + self.period * last / (last + 1)
        elif start_frame <= shot.frame_start and not (self.period and end_frame > start_frame):
            start -= round(flock.preroll * STEPS_PER_SECOND)
        self.ids = slice(self.first_id, self.first_id + self.emitter.count)
        self.times = np.linspace(start, end if end_frame > start_frame else start, self.emitter.count).round(6)
        self.first_step = int(np.floor(start))
        self._mesh = EmitterMesh(self.emitter, clock)
        is_seated = any(perch.start_perched and perch.acts_on(flock.name) for perch in shot.perches)
        is_at_start = self.emitter.frame_start is None and end_frame == start_frame and self.emitter.shape != "mesh"
        self._settles = flock.auto_preroll and is_at_start and not is_seated
        self.rehearsal: ResumableTask[Boids] | None = None  # once it is begun

    def starts_settled(self, step: int) -> bool:
        """Whether all its boids are born on this step, with Auto Pre-roll."""
        since = step - self.first_step
        return self._settles and not (since % self.period if self.period else since)

    def half_size(self, time: float) -> np.ndarray:
        if self.emitter.shape == "mesh":
            return self._mesh.at(time).half_size
        return self.size.at(time)[:, None] / 2

    def centre(self, time: float) -> np.ndarray:
        middle = self._mesh.at(time).middle if self.emitter.shape == "mesh" else np.zeros((3, 1))
        return self.pose.at(time).to_world(middle)

    def sample_places(self, time: float) -> np.ndarray:
        """A few typical birthplaces."""
        return self.pose.at(time).to_world(self._draw(np.arange(32), time, 0, 0)[0])

    def newborn(self, state: FlockState, step: int, living: np.ndarray, colliders: Colliders | None) -> Boids | None:
        """Those due between this step and the next, placed clear of the `living` positions and of surfaces."""
        if not self.emitter.count or (not self.period and step > state.births[self.ids.stop - 1]):
            return None
        ids, born = self.due(state, step)
        if not len(ids):
            return None
        position, outward = self._place(ids, born - step, step, living, colliders)
        return self.boids_at(ids, born, step, position, outward)

    def due(self, state: FlockState, step: int) -> tuple[np.ndarray, np.ndarray]:
        """In a loop, births come round again for those who have vanished."""
        times = state.births[self.ids]
        if self.period:
            times = step + (times - step) % self.period
            due = np.flatnonzero(times < step + 1)
            due = due[~np.isin(due + self.first_id, state.boids.ids)]
        else:
            due = np.arange(*times.searchsorted([step, step + 1]))
        return (due + self.first_id).astype(np.int32), times[due]

    def boids_at(
        self, ids: np.ndarray, born: np.ndarray, step: int, position: np.ndarray, outward: np.ndarray
    ) -> Boids:
        flock, number, heading = self.flock, len(ids), self.headings(ids, step, outward)
        cruise = cruise_of(flock.at(self.clock.frame(step)), ids, self.rng)
        return Boids.blank(
            number,
            ids=ids,
            born=born,
            emitter=np.full(number, self.index, np.int32),
            size=sizes_of(flock, self.rng, ids),
            cruise=cruise,
            lane=self._lanes(ids, step, position, heading),
            randoms=self.rng.uniform(ids, "mood", 3),
            position=position,
            velocity=heading * cruise,
            heading=heading,
            rotation=upright(heading),
            mode=np.full(number, usual_mode(flock), np.uint8),
        )

    def headings(self, ids: np.ndarray, step: int, outward: np.ndarray) -> np.ndarray:
        matrix, steepest = self.pose.at(step).matrix, np.radians(self.flock.climb_angle)
        if self.emitter.direction.any():
            direction = self.emitter.direction[:, None] / np.abs(self.emitter.direction).max()
            heading = unit(transformed(matrix, direction)).repeat(len(ids), axis=1)
        else:
            heading = self.rng.direction(ids, "heading")
            heading[2] *= np.sin(steepest) * 0.6
            heading = unit(unit(heading) + 1.2 * transformed(matrix, outward))
            flatter = cross(level_left(heading), UP) * np.cos(steepest) + UP * np.copysign(np.sin(steepest), heading[2])
            heading = np.where(np.abs(heading[2]) > np.sin(steepest), flatter, heading)
        if self.flock.abilities.on_ground:
            heading = cross(level_left(heading), UP)
        return heading.astype(np.float32)

    def _lanes(self, ids: np.ndarray, step: int, position: np.ndarray, heading: np.ndarray) -> np.ndarray:
        """Where it was born across the stream, so that lanes lie side by side and do not cross."""
        left = level_left(heading)
        axes, matrix, half = (left, cross(heading, left)), self.pose.at(step).matrix, self.half_size(step)
        offset = position - self.centre(step)
        extents = [length(transformed(matrix.T, axis) * half) + self.flock.span for axis in axes]
        lane = np.array([dot(offset, axis) / extent for axis, extent in zip(axes, extents, strict=True)])
        lane += 0.15 * self.rng.signed(ids, "lane", 2)
        return capped(np.concatenate([lane, lane[:1] * 0]), 1)[:2].astype(np.float32)

    def _place(
        self, ids: np.ndarray, lateness: np.ndarray, step: int, living: np.ndarray, colliders: Colliders | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Tries random places: first roomy ones, then any that are free, then ever further outside the emitter."""
        flock, pose, centre = self.flock, self.pose.at(step), self.centre(step)
        position, outward = np.empty((3, len(ids))), np.empty((3, len(ids)))
        waiting, least = np.arange(len(ids)), LEAST_GAP * flock.span * flock.widening
        # A stream's births of one step are strung out by the emitter's travel and their own flight.
        stretch, width = min(self.times[-1] - self.times[0], 1), least + 2 * self.half_size(step).max()
        travel = (self.centre(step + 1) - centre) * stretch
        trail = travel - unit(pose.turned(self.emitter.direction[:, None])) * (flock.speed * STEP * stretch)
        overflow = self._overflow(math.ceil(len(ids) * (width / (width + length(trail)[0]))), step, least)
        counted = 1 - UP * flock.abilities.on_ground
        for attempt in count():
            gap = max(least, 0.55 * flock.gap) if attempt < ROOMY_TRIES and not overflow else least
            spill = overflow * 1.05 ** max(attempt - 3, 0) + least * (1.3 ** max(attempt - INSIDE_TRIES, 0) - 1)
            unplaced = ids[waiting]
            local, outward[:, waiting] = self._draw(unplaced, step, attempt, spill if attempt < MOST_TRIES else 0)
            tried = pose.to_world(local)
            within = pose.to_world(self._draw(unplaced, step, attempt, 0)[0]) if spill else tried
            if length(travel)[0] > width:  # its trail grows wider, and stays even along the way
                tried = within + across(tried - within, unit(travel))
            if flock.abilities.on_ground:  # a crowd must not spill under the ground
                tried[2] = within[2] = np.maximum(within[2], -np.inf if self.emitter.shape == "mesh" else centre[2])
            fits = np.ones(len(waiting), bool)
            if colliders:
                fits = colliders.has_room(tried, within, centre, step, is_one_room=self.emitter.shape != "mesh")
            if lateness.any():
                tried = self._backdated(unplaced, lateness[waiting], step, tried, outward[:, waiting], colliders)
            # One that never finds a gap keeps its last place that was at least outside the set.
            kept = fits | (attempt == 0)
            position[:, waiting[kept]] = tried[:, kept]
            if attempt == MOST_TRIES:
                break
            fits &= apart((tried - centre) * counted, (living - centre) * counted, gap)
            living, waiting = np.concatenate([living, tried[:, fits]], axis=1), waiting[~fits]
            if not len(waiting):
                break
        return position, outward

    def _backdated(
        self, ids: np.ndarray, lateness: np.ndarray, step: int, places: np.ndarray, outward: np.ndarray,
        colliders: Colliders | None,
    ) -> np.ndarray:  # fmt: skip
        """Where those born within a step begin it, so that each is at its place on the emitter when it is born."""
        carried = self.pose.at(step + 1).to_world(self.pose.at(step).to_local(places)) - places
        cruise = cruise_of(self.flock.at(self.clock.frame(step)), ids, self.rng)
        starts = places + (carried - self.headings(ids, step, outward) * cruise * STEP) * lateness
        if not colliders:
            return starts
        return np.where(colliders.has_room(starts, places, self.centre(step), step, is_one_room=False), starts, places)

    def _overflow(self, number: int, step: int, gap: float) -> float:
        """The least half width that the emitter needs on each axis to hold so many at once; 0 if they fit."""
        needed = (number - 1) * ROOM_PER_BOID * gap**3
        widths = np.concatenate([[0], gap * 1.1 ** np.arange(-8, 100)])
        if self.flock.abilities.on_ground:
            room = (2 * np.maximum(self.half_size(step)[:2], widths) + gap).prod(axis=0) * (1.4 * gap)
        elif self.emitter.shape == "mesh":
            room = (np.sqrt(self._mesh.at(step).areas[-1]) + widths + gap) ** 2 * (2 * widths + gap)
        else:
            room = (2 * np.maximum(self.half_size(step), widths) + gap).prod(axis=0)
            room *= np.pi / 6 if self.emitter.shape == "sphere" else 1
        return float(widths[np.argmax(room >= needed)])

    def _draw(self, ids: np.ndarray, time: float, attempt: int, spill: float) -> tuple[np.ndarray, np.ndarray]:
        """Local points, and the normals of the faces that they are on."""
        a, b, c = self.rng.uniform(ids, f"place {attempt}", 3).astype(float)
        ball = self.rng.direction(ids, f"ball {attempt}") * np.cbrt(a)
        if self.emitter.shape == "mesh":
            mesh = self._mesh.at(time)
            face = mesh.areas.searchsorted(self.rng.uniform(ids, f"face {attempt}")[0] * mesh.areas[-1])
            corners, normal, root = mesh.corners[:, :, face], mesh.normals[:, face], np.sqrt(b)
            normal = np.where(length(normal) > 0, normal, UP)
            point = corners[:, 0] * (1 - root) + corners[:, 1] * root * (1 - c) + corners[:, 2] * root * c
            return point + normal * (self.flock.span + spill) + ball * spill, normal
        half = self.half_size(time)
        # A crowd grows into a ball, since a cube of animals would show.
        point = ball if self.emitter.shape == "sphere" else 2 * np.array([a, b, c]) - 1
        if spill > half.min():
            return np.where(half < spill, ball * spill * 1.25, point * half), np.zeros_like(point)
        return point * half, np.zeros_like(point)
