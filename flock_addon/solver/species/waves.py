"""Manoeuvres that one boid begins and each copies from a neighbour, so that they sweep through a flock."""

import math
from dataclasses import dataclass

import numpy as np

from ...flight.arrays import Activity
from ...spatial.vectors import GRAVITY, across, angle_between, capped, dot, length, ramp, unit
from ..clock import STEP, STEPS_PER_SECOND
from ..perception.neighbours import LOOK_STEPS, PERCEPTION, destinations_differ
from ..state import Attributes, Boids, Slot, attribute
from ..steering.contract import ARBITRATION, responds
from ..steering.view import View, WeightedRule
from .trait import Surroundings, Trait

BEGUN, JOINED, YAW, PITCH, WHEEL = range(5)  # the rows of a manoeuvre; times are steps, and angles radians
NEVER = np.float32(-1e6)
COPY_STEPS = 2  # a reaction time; it takes a turn through starlings at about 20 m/s
START_STEPS = 2 * LOOK_STEPS  # between two chances to start a turn or a ripple
COPYABLE_STEPS = 6  # for which neighbours copy a boid after it joins
JUMP_SPEED = 3.3  # of cruise, at which a turn reaches those who see it from afar; in the field it is 20 to 40 m/s
SWERVE_SECONDS = 0.55  # to close on the new course
PITCH_RATE = 0.45  # radians a second: a dive eases off, and then turns into a climb
RIPPLE_SECONDS = 0.8
RIPPLE_NEIGHBOURS = 4
FORESIGHT = 4.0  # seconds ahead that a boid looks for the edge of its space
PLANNED = 3.0  # seconds of a new course that it checks
COURSES = 12  # that it weighs before it turns: six ways, each climbing and diving
SAME_WAY_COST = 0.5  # the cost of turning the same way twice, in seconds of flight out of bounds
TIE_BREAK = 0.01  # added to each further course's cost, so that a tiny weight does not decide a tie
STRAYING = 0.6  # of a led flock's tolerance, past which it looks for a turn back
INDEPENDENT_SHARE = 0.06  # the share of boids that draw their own random courses
TIP_SHARE = 0.019  # of a flock: so many stand at its tips, and share the odds of beginning
CALM = 0.3  # of cruise: a greater difference from far flockmates means that a turn is under way
REST_FOR_SIZE = 0.6  # more rest, as a share of the time that it would take to fly to a far flockmate
EASY_STRETCH, BREATH_STRETCH, BREATH_SECONDS = 1.0, 0.1, 11  # the target size in girths, and its oscillation
LONG_HOLD = 4.0  # seconds: between shorter turns than this, a split flock has time to meet again


def seconds_in(manoeuvre: np.ndarray, step: int) -> np.ndarray:
    return (step - manoeuvre[JOINED]) * STEP


def course(yaw: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    level = np.cos(pitch)
    return np.array([np.cos(yaw) * level, np.sin(yaw) * level, np.sin(pitch)])


def _breath(swerve: np.ndarray) -> np.ndarray:
    """Whether the last turn was one to spread out on (1) or to gather on (-1)."""
    return np.sin(swerve[BEGUN] * (2 * np.pi * STEP / BREATH_SECONDS))


@dataclass(slots=True)
class WavesState(Attributes):
    # Its last turn, and its last jink.
    swerve: np.ndarray = attribute(np.float32, 5, first=[[NEVER]] * 2 + [[0]] * 3, is_time=np.arange(5) < YAW)
    ripple: np.ndarray = attribute(np.float32, 2, first=NEVER, is_time=True)


WAVES = Slot("waves", WavesState)


@dataclass
class Waves(Trait):
    """Pulls are in g, times in seconds and angles in degrees."""

    slot = WAVES
    rate: float  # about how many turns a rested flock begins in a second
    rest: float  # after one turn, before a boid will begin another
    hold: float  # for which it keeps to the new course
    angle: float  # the sharpest change of course
    dive: float  # the steepest climb or dive
    wheel: float  # by which the course goes on turning each second
    pull: float
    ripples: float = 0  # about how many dark bands begin in a second

    def __post_init__(self) -> None:
        restlessness, agility = self.flock.restlessness, self.flock.agility
        self.rate *= restlessness**2
        self.rest /= max(restlessness, 0.25)
        self.angle *= min(math.sqrt(restlessness), 1.15)
        self.dive *= math.sqrt(restlessness)
        self.wheel *= math.sqrt(agility)
        self.pull *= agility
        self.ripples *= restlessness

    def rules(self) -> list[WeightedRule]:
        return [("alignment", self._rippling)]

    def slow_rules(self) -> list[WeightedRule]:
        rules: list[WeightedRule] = [("alignment", self._swerving)]
        if self.hold > LONG_HOLD:
            rules += [("cohesion", self._closing_up), ("alignment", self._falling_in)]
        return rules

    def _swerving(self, view: View) -> np.ndarray | None:
        """Comes round to the course that it copied, and in time lets it go."""
        turn = view.boids[WAVES].swerve
        seconds = np.minimum(seconds_in(turn, view.step), self.hold)
        strength = np.minimum(self.hold - seconds, 1) * view.freedom
        if not np.count_nonzero(strength > 0):
            return None
        way = course(turn[YAW] + turn[WHEEL] * seconds, turn[PITCH] * np.cos(seconds * PITCH_RATE))
        return capped(across(way, view.heading) * (view.flock.speed / SWERVE_SECONDS), self.pull * GRAVITY) * strength

    def _rippling(self, view: View) -> np.ndarray | None:
        """A jink aside and back. It shows the wings, and so crosses a flock as a dark band."""
        ripple = view.boids[WAVES].ripple
        if not np.count_nonzero(ripple[JOINED] > view.step - RIPPLE_SECONDS * STEPS_PER_SECOND):
            return None
        share = seconds_in(ripple, view.step) * (1 / RIPPLE_SECONDS)
        return view.left * (np.sin(np.minimum(share, 1) * (2 * np.pi)) * (1.1 * self.pull * GRAVITY))

    def _split(self, view: View) -> np.ndarray:
        """How far each is cut off from the rest, from 0 to 1. A stream has no middle to be cut off from."""
        return ramp(view.perception.far_distance / self.flock.girth(self.flock.count) - EASY_STRETCH) * view.gathering

    def _closing_up(self, view: View) -> np.ndarray:
        """Pulls the parts of a split flock together. Without it they circle side by side through a long turn."""
        perception = view.perception
        pull = self._split(view) * (0.5 * self.pull * GRAVITY)
        return perception.far_offset * (pull / (perception.far_distance + self.flock.span))

    def _falling_in(self, view: View) -> np.ndarray:
        """Aligns the parts of a split flock. Without it they orbit each other as they close up."""
        return view.perception.far_velocity * (self._split(view) / view.instincts.far_alignment_time)

    def update(self, boids: Boids, surroundings: Surroundings) -> WavesState | None:
        step, swerve, ripple = surroundings.step, boids[WAVES].swerve, boids[WAVES].ripple
        neighbours = boids[PERCEPTION].neighbours
        if step % COPY_STEPS == 0:
            swerve = _copied(swerve, neighbours, step, 0)
            ripple = _copied(ripple, neighbours[:RIPPLE_NEIGHBOURS], step, RIPPLE_SECONDS * STEPS_PER_SECOND)
        if surroundings.is_look:
            swerve = self._seen_afar(boids, swerve, surroundings)
        if step % START_STEPS == 0:
            swerve, ripple = self._begun(boids, swerve, ripple, surroundings)
        return WavesState(swerve, ripple) if surroundings.is_look or step % COPY_STEPS == 0 else None

    def _seen_afar(self, boids: Boids, manoeuvre: np.ndarray, surroundings: Surroundings) -> np.ndarray:
        flock, other = self.flock, boids[PERCEPTION].far_sample
        if not len(who := (manoeuvre[BEGUN].take(other) > manoeuvre[BEGUN]).nonzero()[0]):
            return manoeuvre
        if ARBITRATION in boids:
            who = who[~destinations_differ(boids, who, other[who])]
        distance = length(surroundings.points.take(other[who], axis=1) - surroundings.points.take(who, axis=1))
        since = seconds_in(manoeuvre, surroundings.step).take(other[who])
        reach = np.minimum(since * (JUMP_SPEED * flock.speed), flock.rejoin_distance * flock.span)
        who = who[(distance < reach) & (since < self.hold)]
        return _joined(manoeuvre, who, manoeuvre[:, other[who]], surroundings.step)

    def _begun(
        self, boids: Boids, swerve: np.ndarray, ripple: np.ndarray, surroundings: Surroundings
    ) -> tuple[np.ndarray, ...]:
        """Boids at the flock's tips start turns and ripples. Each one's chance falls as the flock grows."""
        flock, step, perception = self.flock, surroundings.step, boids[PERCEPTION]
        draw = surroundings.rng.uniform(boids.ids, "whim", step=step)[0]
        stretch = perception.far_distance / flock.girth(len(boids))
        outlying = dot(perception.far_offset, perception.far_offset) / (perception.far_distance + flock.span) ** 2
        crowd = 1 + TIP_SHARE * len(boids) * np.maximum(stretch * stretch * stretch, 0.8)
        weight = surroundings.weights["wander"] * min(
            surroundings.weights["cohesion"], 1
        )  # turns would gather a flock without cohesion
        odds = outlying * outlying / crowd * (START_STEPS * STEP * weight) * (stretch > 0.4)

        begins = (1 - draw < odds * self.ripples) | (boids.activity == Activity.FLEEING.value)
        if self.ripples and len(who := begins.nonzero()[0]):
            ripple = _joined(ripple, who[seconds_in(ripple[:, who], step) > RIPPLE_SECONDS], np.float32(step), step)
        if len(who := (draw < odds * (4 * self.rate)).nonzero()[0]):
            who = who[self._ready(boids, swerve, who, draw[who] < odds[who] * self.rate, surroundings)]
        if len(who):
            chosen, inward = self._chosen(boids, swerve[:, who], who, surroundings)
            # Peeling away draws a flock out, and turning into it gathers it.
            wanted = np.clip(4 * (stretch[who] - EASY_STRETCH - BREATH_STRETCH * _breath(swerve[:, who])), -0.7, 0.4)
            suits = np.abs(inward - wanted * min(self.angle * self.size_factor(boids) ** 2 / 100, 1)) < 0.5
            swerve = _joined(swerve, who[suits], chosen[:, suits], step)
        return swerve, ripple

    def _ready(
        self, boids: Boids, swerve: np.ndarray, who: np.ndarray, wants_turn: np.ndarray, surroundings: Surroundings
    ) -> np.ndarray:
        """Rested, with no other turn in sight, and picked at random or about to leave its volume or its way."""
        speed = self.flock.speed
        perception = boids[PERCEPTION]
        bounds = surroundings.bounds
        target = surroundings.target
        rest = self.rest + REST_FOR_SIZE * perception.far_distance[who] * self.size_factor(boids) ** 3 / speed
        ready = (seconds_in(swerve[:, who], surroundings.step) > rest) & (
            length(perception.far_velocity[:, who]) < CALM * speed
        )
        if not ready.any():
            return ready
        if bounds and (ready & ~wants_turn).any():
            stride = boids.velocity[:, who] * (FORESIGHT / self.size_factor(boids) ** 2)
            beyond = bounds.way_in(boids.position[:, who], stride, boids.emitter[who])[1]
            wants_turn = wants_turn | ((beyond > 0) & responds(boids, bounds.hold(target, who), who))
        if target:
            astray = angle_between(boids.heading[:, who], target.aim[:, who]) > STRAYING * target.tolerance[who]
            wants_turn = wants_turn | (astray & responds(boids, target.led[who], who))
        return ready & wants_turn

    def _chosen(
        self, boids: Boids, last: np.ndarray, who: np.ndarray, surroundings: Surroundings
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best of a few courses picked at random, as manoeuvres, and how far each leads into the flock."""
        speed, each, perception = self.flock.speed, np.tile(who, COURSES), boids[PERCEPTION]
        # Boids that shared the last turn draw the same courses. Independent ones do not, and may split the flock.
        stream = last[BEGUN].astype(np.int32) + boids.ids[who] * (boids.randoms[0, who] < INDEPENDENT_SHARE)
        turn, climb, wheel = np.tile(surroundings.rng.signed(stream, "course", 3 * COURSES // 2).reshape(3, -1), 2)
        climb[len(climb) // 2 :] *= -1  # else the only way out of a corner might be up into the ceiling
        heading, sharpest = boids.heading[:, each], math.radians(self.angle) * self.size_factor(boids) ** 2
        yaw = np.arctan2(heading[1], heading[0]) + sharpest * (0.65 * turn + np.copysign(0.35, turn))
        pitch = np.radians(self.dive) * np.sin(climb * np.pi / 2)
        wheel = np.copysign(np.radians(self.wheel) * (1 + 0.3 * wheel), turn)
        stride = course(yaw + wheel * PLANNED / 2, pitch * 0.35) * (speed * PLANNED + perception.far_distance[each] / 2)
        seconds = (wheel * np.tile(last[WHEEL], COURSES) > 0) * SAME_WAY_COST + np.arange(COURSES).repeat(
            len(who)
        ) * TIE_BREAK
        cost = self._costs(boids, each, stride, surroundings) + seconds * speed
        best = cost.reshape(COURSES, -1).argmin(axis=0) * len(who) + np.arange(len(who))
        inward = dot(course(yaw, pitch) - heading, unit(perception.far_offset[:, each]))
        now = np.full(len(each), surroundings.step)
        begun = now + 0.5 * boids.randoms[1, each]  # of two that begin on one step, one must count as the newer
        return np.array([begun, now, yaw, pitch, wheel])[:, best], inward[best]

    def _costs(self, boids: Boids, who: np.ndarray, stride: np.ndarray, surroundings: Surroundings) -> np.ndarray:
        """The metres by which each stride would miss where its boid belongs."""
        speed = self.flock.speed
        position = boids.position[:, who]
        bounds = surroundings.bounds
        target = surroundings.target
        if bounds:
            cost = bounds.core().way_in(position, stride, boids.emitter[who])[1] * bounds.hold(target, who)
        else:
            cost = np.maximum(np.abs(position[2] + stride[2] - surroundings.origin[2] - speed / 2) - speed / 2, 0)
            cost *= 1 - target.led[who] if target else 1
        if not target:
            return cost
        aim, reach = target.aim[:, who], length(stride)
        aside = np.maximum(angle_between(stride, aim) - STRAYING * target.tolerance[who], 0) * reach
        rise = np.clip(aim[2], -0.3 * reach, 0.3 * reach)  # it finds its height early, and keeps it
        return cost + (aside + np.maximum(np.abs(stride[2] - rise) - speed / 2, 0)) * target.led[who]


def _copied(manoeuvre: np.ndarray, neighbours: np.ndarray, step: int, busy_steps: float) -> np.ndarray:
    """Each who is not busy with one takes up the newest manoeuvre that a neighbour has just joined."""
    is_recent = manoeuvre[JOINED] >= step - COPYABLE_STEPS
    if not np.count_nonzero(is_recent):
        return manoeuvre
    shown = np.where(is_recent, manoeuvre[BEGUN], NEVER).take(neighbours, mode="clip")
    who = ((np.maximum.reduce(shown) > manoeuvre[BEGUN]) & (manoeuvre[JOINED] <= step - busy_steps)).nonzero()[0]
    if not len(who):
        return manoeuvre
    copied_from = neighbours[shown.take(who, axis=1).argmax(axis=0), who]
    return _joined(manoeuvre, who, manoeuvre.take(copied_from, axis=1), step)


def _joined(manoeuvre: np.ndarray, who: np.ndarray, taken: np.ndarray | np.floating, step: int) -> np.ndarray:
    manoeuvre = manoeuvre.copy()
    manoeuvre[:, who] = taken
    manoeuvre[JOINED, who] = step
    return manoeuvre
