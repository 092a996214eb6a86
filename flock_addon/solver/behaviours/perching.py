"""Landing, sitting and taking off."""

from dataclasses import replace

import numpy as np

from ...flight.arrays import Activity
from ...shot.direction import Perch
from ...spatial.quaternions import matrix_of, multiply, upright
from ...spatial.vectors import GRAVITY, UP, across, cross, dot, length, level_left, ramp, unit
from ..clock import STEP, STEPS_PER_SECOND
from ..collision.colliders import Colliders, safe_distance
from ..state import Boids
from ..steering import SteeringTarget
from .behaviour import Behaviour, Moment, Notes, Stage, Wish
from .manoeuvres import approach, circle
from .reseating import reseat
from .spots import find_spots

AIRBORNE, FLARING, SITTING, LAUNCHING = range(4)
SPOT_GAP = 1.15  # wingspans
SITTING_HEIGHT = 0.35  # radii
WAVE_SPEED = 15  # m/s at which taking off spreads over a perch
LAUNCH_STEPS = 12
CLOSING_RATE = 2.2  # per second, of the distance left at the end of a flare
HEAD_DOWN = np.array([[0.5**0.5], [0.5**0.5], [0], [0]], np.float32)


class Perching(Behaviour):
    activity = Activity.CRUISING  # until it has a spot

    def __init__(
        self, perch: Perch, key: str, stage: Stage, colliders: Colliders | None, warnings: dict[str, None]
    ) -> None:
        super().__init__(perch, key, stage)
        flock, pose, self.colliders = self.flock, self.pose.at(0), colliders
        sharers = {at: f for at, f in enumerate(stage.shot.flocks) if perch.acts_on(f.name) and f.body != "walker"}
        gap, total = SPOT_GAP * max(f.span for f in sharers.values()), sum(f.count for f in sharers.values())
        # Every flock finds the same spots, and takes its share of them.
        points, normals = find_spots(perch, pose, int(1.3 * total) + 8, gap, replace(self.rng, flock_index=-1))
        before = sum(f.count for at, f in sharers.items() if at < stage.index)
        own = slice(*(points.shape[1] * count // max(total, 1) for count in (before, before + flock.count)))
        points, normals = points[:, own], normals[:, own]
        if colliders and points.size:
            overhead = pose.to_world(points + normals * (1.2 * max(flock.span, 2 * colliders.skin)))
            is_free = colliders.has_room(overhead, pose.to_world(points + normals * 0.01), None, 0)
            points, normals = points[:, is_free], normals[:, is_free]
        if not points.size and flock.count:
            warnings[f"Perch {perch.label(key)} has no level face or edge with room for a boid"] = None
        self.gap, self.height = gap, max(SITTING_HEIGHT * flock.radius, 1.3 * colliders.skin if colliders else 0)
        self.use_spots(points + normals * self.height, normals)
        self.centre = (perch.vertices.min(axis=0) + perch.vertices.max(axis=0))[:, None] / 2
        self.extent = float(np.ptp(perch.vertices, axis=0).max()) / 2
        # Braking from an easy approach at a quarter of its strength.
        self.flare = max((0.8 * flock.speed) ** 2 / (0.55 * flock.acceleration * GRAVITY), 3 * safe_distance(flock))

    def use_spots(self, spots: np.ndarray, normals: np.ndarray) -> None:
        self.spots, self.normals = spots, normals
        self.wave_steps = length(spots - spots[:, :1]) * (STEPS_PER_SECOND / WAVE_SPEED)

    def fresh_notes(self, count: int) -> Notes:
        own = {"spot": np.full(count, -1), "phase": np.zeros(count, np.uint8), "since": np.zeros(count)}
        return super().fresh_notes(count) | own | {"facing": np.zeros((3, count))}

    def enrol(self, newborn: Boids, notes: Notes, living: Notes | None, step: int) -> Boids:
        if not (self.settings.start_perched and living and step < self.closes):
            return newborn
        who = self._claim(notes, np.flatnonzero(newborn.activity != Activity.PERCHED), living["spot"])
        notes["engaged"][who], notes["degree"][who], notes["phase"][who] = True, 1, SITTING
        turn = np.pi * self.rng.signed(newborn.ids[who], "facing")[0]
        facing = np.array([np.cos(turn), np.sin(turn), 0 * turn])
        self._face(notes, who, facing, step)
        rotation = upright(facing.astype(np.float32))
        newborn.rotation[:, who] = multiply(rotation, HEAD_DOWN + 0 * rotation) if self.settings.hang else rotation
        newborn.activity[who], newborn.heading[:, who] = Activity.PERCHED, facing
        return self.moved(newborn, notes, step)

    def resume(self, boids: Boids, notes: Notes, moment: Moment, time: float) -> None:
        """Clears the activity of those whom it seats, so that no other perch takes them."""
        notes |= self.fresh_notes(len(boids))
        if self.settings.chance == 1 and self.opens <= time < self.closes:
            notes["waited"][:] = (time - np.maximum(boids.born, self.opens)) * STEP
        who = reseat(self, boids, moment.flocks, time)
        notes["engaged"][who], notes["degree"][who], notes["waited"][who] = True, 1, 0
        notes["spot"][who] = np.arange(len(who))
        notes["phase"][who] = np.where(boids.activity[who] == Activity.PERCHED, SITTING, FLARING)
        self._face(notes, who, cross(matrix_of(boids.rotation[:, who])[:, 0], UP), moment.step)
        boids.activity[who] = Activity.CRUISING

    def _claim(self, notes: Notes, who: np.ndarray, taken: np.ndarray) -> np.ndarray:
        """Gives free spots to as many as there is room for, and returns them."""
        free = np.setdiff1d(np.arange(self.spots.shape[1]), taken)[: len(who)]
        notes["spot"][who[: len(free)]] = free
        return who[: len(free)]

    def _face(self, notes: Notes, who: np.ndarray, heading: np.ndarray, step: int) -> None:
        pose = self.pose.at(step)
        notes["facing"][:, who] = pose.to_local(pose.origin + cross(level_left(heading), UP))

    def is_open(self, step: int) -> bool:
        return True  # the frames differ from boid to boid, so `triggers` sees to them

    def triggers(self, boids: Boids, notes: Notes, moment: Moment) -> np.ndarray:
        step, sitting = moment.step, notes["phase"] == SITTING
        reach = float(self.reach.at(step)) or np.inf
        near = length(boids.position - self.pose.at(step).to_world(self.centre)) <= reach + self.extent
        wanted = (notes["engaged"] | near) & (self.opens <= step < self.closes)
        wanted[sitting] = step < self.closes + self.wave_steps[notes["spot"][sitting]]
        # Activities so far are those of the behaviours before this one, other perches among them.
        busy = np.isin(boids.activity, [Activity.FLEEING, Activity.CHASING, Activity.LANDING, Activity.PERCHED])
        is_free = ~busy & ~(self.bound_elsewhere(boids) & (notes["spot"] < 0))
        return wanted & is_free & (float(self.weight.at(step)) > 0)

    def bound_elsewhere(self, boids: Boids) -> np.ndarray:
        others = [
            array >= 0 for name, array in boids.notes.items() if name.endswith(".spot") and name != f"{self.key}.spot"
        ]
        return np.any([np.zeros(len(boids), bool), *others], axis=0)

    def delays(self, boids: Boids, notes: Notes) -> np.ndarray:
        """Coming down is leisurely, but leaving is not."""
        return super().delays(boids, notes) * np.where(notes["engaged"], 0.1, 1)

    def wish(self, boids: Boids, notes: Notes, who: np.ndarray, moment: Moment) -> Wish:
        flock, pose, position = self.flock, self.pose.at(moment.step), boids.position[:, who]
        seeking = who[notes["engaged"][who] & (notes["spot"][who] < 0) & (notes["phase"][who] == AIRBORNE)]
        self._claim(notes, seeking[~self.bound_elsewhere(boids)[seeking]], notes["spot"])
        side, still = UP * (-1 if self.settings.hang else 1), np.zeros((3, 1))
        ring = min(max(self.extent, 3 * flock.turning_radius), 10 * flock.turning_radius)
        overhead = pose.to_world(self.centre) + side * (0.4 * ring + self.flare)
        way = circle(flock, overhead - position, boids.lane[:, who], still, ring)
        pace, placed = np.ones(len(who)), np.flatnonzero(notes["spot"][who] >= 0)
        if len(placed):
            own = who[placed]
            spot, normal, drift = self._spots_at(notes["spot"][own], moment.step)
            offset = spot + normal * (0.55 * self.flare) - position[:, placed]
            way[:, placed] = approach(flock, offset, 0 * offset, boids.heading[:, own], drift, 0.4 * self.flare)
            pace[placed] = 0.7 + 0.3 * ramp(length(offset) / self.flare - 2) + length(drift) / flock.speed
        # One who leaves has no more use for the way here, and must not be turned back by it.
        leaving = ~notes["engaged"][who]
        notes["degree"][who[leaving & (notes["phase"][who] != AIRBORNE)]] = 0
        return Wish(way * ~leaving, pace, np.where(notes["spot"][who] >= 0, 0.15, 1))

    def _spots_at(self, spots: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where they are, their normals, and their velocities."""
        pose, local = self.pose.at(step), self.spots[:, spots]
        place = pose.to_world(local)
        return place, pose.turned(self.normals[:, spots]), (self.pose.at(step + 1).to_world(local) - place) / STEP

    def finish(self, boids: Boids, notes: Notes, target: SteeringTarget, step: int) -> Boids:
        phase, engaged = notes["phase"], notes["engaged"]
        launching = ~engaged & ((phase == FLARING) | (phase == SITTING))
        phase[launching], notes["since"][launching] = LAUNCHING, step
        phase[(phase == LAUNCHING) & (step - notes["since"] >= LAUNCH_STEPS)] = AIRBORNE
        notes["spot"][~engaged & (phase == AIRBORNE)] = -1
        if not len(who := np.flatnonzero(notes["spot"] >= 0)):
            return boids
        spot, normal, drift = self._spots_at(notes["spot"][who], step)
        offset = spot - boids.position[:, who]
        distance = length(offset)
        flares = (phase[who] == AIRBORNE) & (distance < 1.5 * self.flare) & (dot(offset, normal) < 0)
        if self.colliders and flares.any():
            flares[flares] = self.colliders.is_clear(boids.position[:, who[flares]], spot[:, flares], step)
        phase[who[flares]], notes["since"][who[flares]] = FLARING, step
        self._face(notes, who[flares], offset[:, flares], step)
        phase[who[(phase[who] == FLARING) & (distance < 0.05 * self.flock.radius)]] = SITTING
        boids.activity[who[phase[who] == FLARING]], boids.activity[who[phase[who] == SITTING]] = (
            Activity.LANDING,
            Activity.PERCHED,
        )
        near = phase[who] != AIRBORNE
        self._flutter(boids, notes, target, who[near], offset[:, near], normal[:, near], drift[:, near], step)
        return boids

    def _flutter(
        self, boids: Boids, notes: Notes, target: SteeringTarget, who: np.ndarray,
        offset: np.ndarray, normal: np.ndarray, drift: np.ndarray, step: int,
    ) -> None:  # fmt: skip
        flock, phase = self.flock, notes["phase"][who]
        facing = self.pose.at(step).turned(notes["facing"][:, who])
        # It comes down from above, over the heads of those who sit.
        aside = across(offset, normal)
        aim = offset + normal * np.minimum(1.2 * length(aside), 2.5 * flock.span)
        distance = length(offset)
        braking = np.sqrt(0.45 * flock.acceleration * GRAVITY * distance)
        arriving = unit(aim) * np.minimum(np.minimum(braking, CLOSING_RATE * distance + 0.1), 0.8 * flock.speed)
        onward = np.where(target.way[:, who].any(axis=0), across(unit(target.way[:, who]), normal), facing)
        leaping = unit(0.8 * normal + onward) * flock.speed * max(flock.lowest_speed, 0.6)
        target.flutters[who], launching = True, phase == LAUNCHING
        target.flutter_velocity[:, who] = drift + np.where(launching, leaping, arriving)
        target.sociable[who] = np.where(
            launching, ramp(distance / flock.span - 0.5), ramp(distance / flock.span / 2 - 0.6)
        )

        # It rears up as it slows, and levels as it touches; one that hangs tips on over, to end head down.
        slowing = ramp(1 - distance / (1.5 * self.flare))
        pitch = 0.9 * slowing * ramp(distance / flock.span)
        if self.settings.hang:
            pitch = pitch - np.pi / 2 * ramp(1.3 - distance / (2 * flock.span))
        target.flutter_nose[:, who] = np.where(launching, unit(leaping), facing * np.cos(pitch) + UP * np.sin(pitch))
        target.flutter_back[:, who] = np.where(launching, UP, UP * np.cos(pitch) - facing * np.sin(pitch))

    def moved(self, boids: Boids, notes: Notes, step: int) -> Boids:
        """Those who sit go exactly with their perch."""
        if not len(who := np.flatnonzero(notes["phase"] == SITTING)):
            return boids
        position, velocity, effort = boids.position.copy(), boids.velocity.copy(), boids.effort.copy()
        position[:, who], _, velocity[:, who] = self._spots_at(notes["spot"][who], step)
        effort[:, who] = 0
        return replace(boids, position=position, velocity=velocity, effort=effort)
