"""All the obstacles that act on one flock."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...shot.flocks import Flock
from ...shot.placed import Obstacle
from ...spatial.triangles import normals
from ...spatial.vectors import GRAVITY, TINY, UP, dot, length, ramp, unit
from ..clock import STEP, STEPS_PER_SECOND, Clock
from ..containment.limits import stopping
from .bodies import Body, DeformingBody, Recent, RigidBody, StillBody
from .sweep import SweepResult, sweep

FAR = 1e6
TIGHT = 1.7  # safe distances of room below which an opening takes care
SPELL_STEPS = 3 * STEPS_PER_SECOND  # obstacles are sorted into still and moving afresh this often
FORESEEN_STEPS = 4 * STEPS_PER_SECOND + 2  # the furthest that any boid feels ahead
EMERGENCY_SHARE = 0.6  # of its strength: until it needs so much to stop, a boid counts on steering round
REACTION = 0.06  # seconds


def safe_distance(flock: Flock) -> float:
    """How far a boid likes its centre to be from a surface."""
    return flock.radius + flock.clearance * flock.span * (0.3 if flock.abilities.on_ground else 1)


def skin_of(flock: Flock) -> float:
    """The sweep stops a boid this far from a surface."""
    return max(0.025, 0.25 * flock.radius)


def closest_approach(flock: Flock) -> float:
    """What containment keeps between a boid's centre and a surface, whatever its Clearance."""
    return 1.6 * max(flock.radius, skin_of(flock))


@dataclass(frozen=True)
class Proximity:
    """Each boid's nearest surface."""

    distance: np.ndarray
    normal: np.ndarray  # towards the boid
    closing: np.ndarray  # m/s, the surface's own motion included
    emergency_force: np.ndarray  # a last resort, for one about to fly into a face

    def among(self, at: np.ndarray, count: int) -> "Proximity":
        """For so many boids, of whom it is about these. The others sense nothing."""
        whole = Proximity(
            np.full(count, FAR, np.float32), *(np.zeros(shape, np.float32) for shape in ((3, count), count, (3, count)))
        )
        for name, array in vars(whole).items():
            array[..., at] = getattr(self, name)
        return whole

    def block(self, part: slice | np.ndarray) -> "Proximity":
        return Proximity(self.distance[part], self.normal[:, part], self.closing[part], self.emergency_force[:, part])

    def only(self, who: np.ndarray) -> "Proximity":
        """The others sense nothing."""
        distance = np.where(who, self.distance, np.float32(FAR))
        return Proximity(distance, self.normal * who, self.closing * who, self.emergency_force * who)


@dataclass(frozen=True)
class Landmarks:
    still_count: int
    lingering: dict[int, np.ndarray]  # outlines, by obstacle

    def differ_from(self, other: "Landmarks", distance: float) -> bool:
        if self.still_count != other.still_count or self.lingering.keys() != other.lingering.keys():
            return True
        return any(length(outline - other.lingering[at]).max() > distance for at, outline in self.lingering.items())


class Colliders:
    def __init__(self, obstacles: list[tuple[str, Obstacle]], flock: Flock, clock: Clock) -> None:
        self.flock, self.skin = flock, skin_of(flock)
        self.emergency_steps = (min(flock.speed / (flock.acceleration * GRAVITY), 1) + 2 * REACTION) / STEP
        # Streets are built to one scale, so a large animal needs a finer field, for its size, than a small one.
        cell = max(min(2 * flock.span, 0.5), 0.6 * flock.span, 0.75 * flock.speed * STEP, 0.15)
        self._sizes = (cell, 2 * safe_distance(flock) + 4 * flock.speed * STEP)
        self._obstacles, self._clock = obstacles, clock
        self._still_until = [clock.time(obstacle.still_until) for _, obstacle in obstacles]
        self._movers: dict[int, RigidBody] = {}
        self._moving: list[int] | None = None
        self._spell: int | None = None
        self._landmarks, self._emitter_rooms = Recent(2), Recent(16)
        self.go_to(0)

    def go_to(self, step: int) -> None:
        """An obstacle counts as still until shortly before it moves, so what it does later cannot change the take."""
        if self._spell == step // SPELL_STEPS:
            return
        self._spell = step // SPELL_STEPS
        if (moving := self._moving_at(step)) == self._moving:
            return
        self._moving, self._still = moving, [item for at, item in enumerate(self._obstacles) if at not in moving]
        self.still = StillBody(self._still, self._clock, -np.inf, *self._sizes) if self._still else None
        self.bodies: list[Body] = [*([self.still] if self.still else []), *map(self._mover, moving)]

    def _moving_at(self, step: int) -> list[int]:
        horizon = (step // SPELL_STEPS + 1) * SPELL_STEPS + FORESEEN_STEPS
        return [at for at, time in enumerate(self._still_until) if time < horizon]

    def _mover(self, at: int) -> RigidBody:
        if at not in self._movers:
            kind = DeformingBody if self._obstacles[at][1].vertices.is_animated else RigidBody
            self._movers[at] = kind(self._obstacles[at], self._clock, *self._sizes)
        return self._movers[at]

    def landmarks(self, step: int) -> Landmarks:
        """What is worth a route: all that is still, and large things that hardly move in the next second."""
        lingering, moving, distance = {}, self._moving_at(step), safe_distance(self.flock)
        for at in moving:
            now, soon = (self._mover(at).outline(time) for time in (step, step + STEPS_PER_SECOND))
            if length(now[:, -1] - now[:, 0]) > 8 * distance and length(soon - now).max() < 2 * distance:
                lingering[at] = now
        return Landmarks(len(self._obstacles) - len(moving), lingering)

    def frozen(self, landmarks: Landmarks, step: int) -> StillBody | None:
        """As they stood on that step, which must have had the still obstacles that there are now."""
        if not landmarks.lingering:
            return self.still
        obstacles = [*self._still, *(self._obstacles[at] for at in landmarks.lingering)]
        return self._landmarks.get(step, lambda: StillBody(obstacles, self._clock, step, *self._sizes))

    @classmethod
    def of(cls, obstacles: tuple[Obstacle, ...], flock: Flock, clock: Clock) -> "Colliders | None":
        labelled = [
            (obstacle.label(f"obstacles[{at}]"), obstacle)
            for at, obstacle in enumerate(obstacles)
            if obstacle.acts_on(flock.name) and len(obstacle.faces.sizes)
        ]
        return cls(labelled, flock, clock) if labelled else None

    def sweep(self, start: np.ndarray, end: np.ndarray, first: float, last: float, skin: float) -> SweepResult:
        return sweep(self.bodies, start, end, (first, last), skin)

    def proximity(self, position: np.ndarray, velocity: np.ndarray, alarm: np.ndarray, time: int) -> Proximity:
        count, reach = position.shape[1], 2 * safe_distance(self.flock)
        distance, closing, facing, emergency_force = (
            np.zeros(shape, np.float32) for shape in (count, count, (3, count), (3, count))
        )
        distance += FAR
        for body in self.bodies:
            local = body.to_local(position, time)
            if body.moves:
                stride = body.to_local(position + velocity * STEP, time + 1) - body.carried(
                    position, time, time + 1, reach
                )
            else:
                stride = velocity * STEP
            ahead = local + stride * self.emergency_steps
            near = body.within(local, ahead, reach, time)
            if not len(near):
                continue
            normal, height = body.signed(local.take(near, axis=1), time)
            normal, height = normal * np.where(height < 0, -1, 1), np.abs(height)
            sinking = -dot(stride.take(near, axis=1), normal)
            room = height - 1.25 * closest_approach(self.flock) - sinking * (2 * REACTION / STEP)
            is_hard = (sinking / STEP) ** 2 > 0.5 * self.flock.acceleration * GRAVITY * room
            # In a corner, the face that it is flying at need not be the nearest.
            is_hard &= sinking * self.emergency_steps > height - 1.25 * closest_approach(self.flock)
            soon = near[is_soon := is_hard | (alarm[near] > 0.9)]
            if len(soon):
                emergency_forces = self._emergency_forces(body, local[:, soon], ahead[:, soon], height[is_soon], time)
                emergency_force[:, soon] += body.turned(emergency_forces, time)
            closer = np.flatnonzero(height < np.minimum(distance[near], reach))
            near = near[closer]
            distance[near], closing[near] = height[closer], sinking[closer] / STEP
            facing[:, near] = body.turned(normal.take(closer, axis=1), time)
        return Proximity(distance, facing, closing, emergency_force)

    def _emergency_forces(
        self, body: Body, start: np.ndarray, end: np.ndarray, height: np.ndarray, time: int
    ) -> np.ndarray:
        braking, slid = self._braking(body, start, end, time)
        meets = (slid != end).any(axis=0)
        if len(who := np.flatnonzero(meets)):
            # One that skims a wall must also see the floor that the wall leads it to.
            braking[:, who] += self._braking(body, start[:, who], slid[:, who], time)[0]
        return np.where(meets, braking, self._sidesteps(body, start, end, height, time))

    def _braking(self, body: Body, start: np.ndarray, end: np.ndarray, time: int) -> tuple[np.ndarray, np.ndarray]:
        """What stops each short of the face that it is flying at, once that takes most of its strength.

        Also gives each end, moved back to this side of that face.
        """
        bvh = body.bvh(time)
        crossing = bvh.first_crossing(start, end)
        normal = normals(bvh.triangles[:, crossing.triangle]) * (crossing.triangle >= 0)
        depth, share = dot(start - end, normal), np.minimum(crossing.share, 1)
        normal, depth = normal * np.sign(depth), np.abs(depth)
        closing = depth / (self.emergency_steps * STEP)
        braking = EMERGENCY_SHARE * self.flock.acceleration * GRAVITY
        needed = stopping(depth * share - closest_approach(self.flock), closing, braking, self.flock.speed)
        slid = end + normal * (depth * (1 - share) + self.flock.radius)
        return normal * np.maximum(needed, 0), slid

    def _sidesteps(self, body: Body, start: np.ndarray, end: np.ndarray, height: np.ndarray, time: int) -> np.ndarray:
        """A force away from an edge that a boid would clear too closely."""
        share, gap = ramp(height / (length(end - start) + TINY)), closest_approach(self.flock)
        passing = start + (end - start) * share
        if (body.free_radius(passing) > gap).all():
            return 0 * start
        edge = body.bvh(time).closest(passing, gap)
        seconds = np.maximum(share * (self.emergency_steps * STEP), REACTION)
        pull = 4 * (gap - np.minimum(edge.distance, gap)) / seconds**2
        return np.where(edge.triangle >= 0, unit(passing - edge.point) * pull, 0)

    def is_clear(self, start: np.ndarray, end: np.ndarray, time: int) -> np.ndarray:
        met = [
            body.bvh(time).first_crossing(body.to_local(start, time), body.to_local(end, time)) for body in self.bodies
        ]
        return np.all([crossing.triangle < 0 for crossing in met], axis=0)

    def has_room(
        self, points: np.ndarray, within: np.ndarray, centre: np.ndarray, time: int, is_one_room: bool
    ) -> np.ndarray:
        """Where a boid may be born: off surfaces, and not spilled through one.

        If the emitter `is_one_room`, then also not inside what it overlaps.
        """
        fits, gap = np.ones(points.shape[1], bool), max(self.flock.span, 2 * self.skin)
        for body in self.bodies:
            bvh, local, inner = body.bvh(time), body.to_local(points, time), body.to_local(within, time)
            middle = body.to_local(centre + UP * self.skin, time)
            # Most emitters stand in the open, and then one query answers for all.
            key = (bvh, middle.tobytes())
            free = self._emitter_rooms.get(key, partial(bvh.closest, middle, FAR)).distance[0]
            unsure = np.flatnonzero(np.maximum(length(local - middle), length(inner - middle)) + gap > free)
            if not len(unsure):
                continue
            room = body.free_radius(local[:, unsure])
            near = unsure[room <= gap]
            fits[near] &= bvh.closest(local[:, near], gap).triangle < 0
            spilled = unsure[length(local - inner)[unsure] > np.maximum(room, 0)]
            fits[spilled] &= bvh.first_crossing(local[:, spilled], inner[:, spilled]).triangle < 0
            if is_one_room:
                far = unsure[length(local - middle)[unsure] >= free]
                met = bvh.first_crossing(local[:, far], middle.repeat(len(far), axis=1)).triangle
                fits[far] &= (met < 0) | (dot(normals(bvh.triangles[:, met]), middle - local[:, far]) < 0)
        return fits

    def enclosure(self, point: np.ndarray, time: int) -> str | None:
        """The label of the obstacle whose inside is most of what this point sees, if it sees next to no sky."""
        rays = np.indices((3, 3, 3)).reshape(3, -1) - np.array([[1.013], [0.991], [1.007]])
        for body in self.bodies:
            bvh, local = body.bvh(time), body.to_local(point, time).repeat(27, axis=1)
            met = bvh.first_crossing(local, local + rays * (length(bvh.high - bvh.low) / length(rays))).triangle
            inner = [body.label(face) for face in met[(met >= 0) & (dot(normals(bvh.triangles[:, met]), rays) > 0)]]
            for label in inner:
                if (met >= 0).sum() >= 23 and inner.count(label) >= 14:
                    return label
        return None
