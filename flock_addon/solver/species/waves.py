"""Manoeuvres that one boid begins and each copies from a neighbour, so that they sweep through a flock."""

import math
from typing import ClassVar

import numpy as np

from ...flight.arrays import Activity
from ...shot.flocks import Flock
from ...spatial.vectors import dot, length, unit
from ..clock import STEP, STEPS_PER_SECOND
from ..perception import LOOK_STEPS, glimpsed
from ..state import Boids
from .trait import Survey, Trait

BEGUN, JOINED, YAW, PITCH, WHEEL = range(5)  # the rows of a note; times are steps, and angles radians
NEVER = np.float32(-1e6)
COPY_STEPS = 2  # a reaction time; it takes a turn through starlings at about 20 m/s
NEWS_STEPS = 6  # for which one who has joined is still worth copying
JUMP_SPEED = 1.5  # of cruise: a turn crosses a gap a little slower than it would have crossed birds
RIPPLE_SECONDS = 0.8
RIPPLE_NEIGHBOURS = 4
FORESIGHT = 4.0  # seconds ahead that a boid looks for the edge of its space
PLANNED = 3.0  # seconds of a new course that it checks
COURSES = 6  # that it weighs before it turns
SAMENESS = 0.5  # seconds of flight out of bounds that it will risk so as not to turn the same way twice
MAVERICKS = 0.06  # the share who have a mind of their own
TIP_SHARE = 0.019  # of a flock: so many stand at its tips, and share the odds of beginning
CALM = 0.3  # of cruise: a greater difference from far flockmates means that a turn is under way
REST_FOR_SIZE = 0.4  # more rest, as a share of the time that it would take to fly to a far flockmate
EASY_STRETCH, BREATH_STRETCH, BREATH_SECONDS = 1.0, 0.13, 14  # the size that a flock likes, in girths, comes and goes


def seconds_in(note: np.ndarray, step: int) -> np.ndarray:
    return (step - note[JOINED]) * STEP


def course(yaw: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    level = np.cos(pitch)
    return np.array([np.cos(yaw) * level, np.sin(yaw) * level, np.sin(pitch)])


def breath(swerve: np.ndarray) -> np.ndarray:
    """Whether the last turn was one to spread out on (1) or to gather on (-1)."""
    return np.sin(swerve[BEGUN] * (2 * np.pi * STEP / BREATH_SECONDS))


class Waves(Trait):
    blank: ClassVar = {"swerve": np.array([NEVER, NEVER, 0, 0, 0], np.float32), "ripple": np.array([NEVER, NEVER])}

    def __init__(self, flock: Flock) -> None:
        super().__init__(flock)
        assert self.instincts.swerves
        self.swerves = self.instincts.swerves

    def update(self, boids: Boids, survey: Survey) -> dict[str, np.ndarray]:
        step, swerve, ripple = survey.step, boids.notes["swerve"], boids.notes["ripple"]
        if step % COPY_STEPS == 0:
            swerve = _copied(swerve, boids.neighbours, step, 0)
            ripple = _copied(ripple, boids.neighbours[:RIPPLE_NEIGHBOURS], step, RIPPLE_SECONDS * STEPS_PER_SECOND)
        if survey.is_look:
            swerve = self._seen_afar(boids, swerve, survey)
            swerve, ripple = self._begun(boids, swerve, ripple, survey)
        return {"swerve": swerve, "ripple": ripple} if survey.is_look or step % COPY_STEPS == 0 else {}

    def _seen_afar(self, boids: Boids, note: np.ndarray, survey: Survey) -> np.ndarray:
        if note[BEGUN].min() == note[BEGUN].max():
            return note
        flock, other = self.flock, glimpsed(boids, survey.rng, survey.step)
        who = np.flatnonzero(note[BEGUN].take(other) > note[BEGUN])
        distance = length(survey.points.take(other[who], axis=1) - survey.points.take(who, axis=1))
        since = seconds_in(note, survey.step).take(other[who])
        reach = np.minimum(since * (JUMP_SPEED * flock.speed), flock.rejoin_distance * flock.span)
        who = who[(distance < reach) & (since < self.swerves.hold)]
        return _joined(note, who, note[:, other[who]], survey.step)

    def _begun(self, boids: Boids, swerve: np.ndarray, ripple: np.ndarray, survey: Survey) -> tuple[np.ndarray, ...]:
        """It is those at the tips who begin things, and each the more seldom the more there are."""
        flock, step = self.flock, survey.step
        luck, stretch = survey.rng.uniform(boids.ids, f"whim {step}")[0], boids.body_distance / self.girth(boids)
        outlying = dot(boids.body_offset, boids.body_offset) / (boids.body_distance + flock.span) ** 2
        crowd = 1 + TIP_SHARE * len(boids) * np.maximum(stretch * stretch * stretch, 0.8)
        zeal = survey.weights["wander"] * min(survey.weights["cohesion"], 1)  # wheeling would herd even the aloof
        odds = outlying * outlying / crowd * (LOOK_STEPS * STEP * zeal) * (stretch > 0.4)

        begins = (1 - luck < odds * self.swerves.ripples) | (boids.activity == Activity.FLEEING.value)
        if self.swerves.ripples and len(who := np.flatnonzero(begins & (seconds_in(ripple, step) > RIPPLE_SECONDS))):
            ripple = _joined(ripple, who, np.float32(step), step)
        if len(who := np.flatnonzero(luck < odds * (4 * self.swerves.rate))):
            who = who[self._ready(boids, swerve, who, luck[who] < odds[who] * self.swerves.rate, survey)]
        if len(who):
            chosen, inward = self._chosen(boids, swerve[:, who], who, survey)
            # Peeling away draws a flock out, and turning into it gathers it.
            wanted = np.clip(4 * (stretch[who] - EASY_STRETCH - BREATH_STRETCH * breath(swerve[:, who])), -0.7, 0.4)
            suits = np.abs(inward - wanted * min(self.swerves.angle * self.restraint(boids) / 100, 1)) < 0.5
            swerve = _joined(swerve, who[suits], chosen[:, suits], step)
        return swerve, ripple

    def _ready(self, boids: Boids, swerve: np.ndarray, who: np.ndarray, keen: np.ndarray, survey: Survey) -> np.ndarray:
        """Rested, with no other turn in sight, and either keen or nearing the edge of its space."""
        speed = self.flock.speed
        rest = self.swerves.rest + REST_FOR_SIZE * boids.body_distance[who] / speed
        ready = (seconds_in(swerve[:, who], survey.step) > rest) & (length(boids.body_velocity[:, who]) < CALM * speed)
        if survey.bounds and (ready & ~keen).any():
            stride = boids.velocity[:, who] * FORESIGHT
            keen = keen | (survey.bounds.way_in(boids.position[:, who], stride, boids.emitter[who])[1] > 0)
        return ready & keen

    def _chosen(self, boids: Boids, last: np.ndarray, who: np.ndarray, survey: Survey) -> tuple[np.ndarray, np.ndarray]:
        """The best of a few courses picked at random, as notes, and how far each leads into the flock."""
        swerves, speed, each = self.swerves, self.flock.speed, np.tile(who, COURSES)
        # Those who flew the same last turn are of one mind about the next. A maverick is not, and may split the flock.
        mind = last[BEGUN].astype(np.int32) + boids.ids[who] * (boids.mood[0, who] < MAVERICKS)
        turn, climb, wheel = survey.rng.signed(mind, "course", 3 * COURSES).reshape(3, -1)
        heading, position = boids.heading[:, each], boids.position[:, each]
        sharpest = math.radians(swerves.angle) * self.restraint(boids)
        yaw = np.arctan2(heading[1], heading[0]) + sharpest * (0.65 * turn + np.copysign(0.35, turn))
        pitch = np.radians(swerves.dive) * np.sin(climb * np.pi / 2)
        wheel = np.copysign(np.radians(swerves.wheel) * (1 + 0.3 * wheel), turn)
        stride = course(yaw + wheel * PLANNED / 2, pitch * 0.35) * (speed * PLANNED + boids.body_distance[each] / 2)
        if survey.bounds:
            fault = survey.bounds.core().way_in(position, stride, boids.emitter[each])[1]
        else:
            fault = np.maximum(np.abs(position[2] + stride[2] - survey.origin[2] - speed / 2) - speed / 2, 0)
        fault = fault + (wheel * np.tile(last[WHEEL], COURSES) > 0) * (SAMENESS * speed)
        best = fault.reshape(COURSES, -1).argmin(axis=0) * len(who) + np.arange(len(who))
        inward = dot(course(yaw, pitch) - heading, unit(boids.body_offset[:, each]))
        now = np.full(len(each), survey.step)
        return np.array([now, now, yaw, pitch, wheel])[:, best], inward[best]


def _copied(note: np.ndarray, neighbours: np.ndarray, step: int, busy_steps: float) -> np.ndarray:
    """Each who is not busy with one takes up the newest manoeuvre that a neighbour has just joined."""
    is_news = note[JOINED] >= step - NEWS_STEPS
    if not is_news.any():
        return note
    shown = np.where(is_news, note[BEGUN], NEVER).take(neighbours)
    who = np.flatnonzero((shown.max(axis=0) > note[BEGUN]) & (note[JOINED] <= step - busy_steps))
    return _joined(note, who, note[:, neighbours[shown[:, who].argmax(axis=0), who]], step)


def _joined(note: np.ndarray, who: np.ndarray, manoeuvres: np.ndarray | np.floating, step: int) -> np.ndarray:
    note = note.copy()
    note[:, who] = manoeuvres
    note[JOINED, who] = step
    return note
