"""Moves that a boid at the edge begins and the others copy, so that they sweep through a flock.

A turn is rare and spreads fast, so the flock keeps one bearing. A dodge is a dive and a climb that spreads slowly and
fades, so parts of the flock fly different ways at once. With a pull inward at the edge, that makes a sheet that folds.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...flight.arrays import Activity
from ...spatial.vectors import GRAVITY, TINY, across, axes_of, capped, clipped, dot, length, ramp, summed, unit
from ..clock import STEP
from ..perception.neighbours import LOOK_STEPS, PERCEPTION, destinations_differ
from ..state import Attributes, Boids, Slot, attribute
from ..steering.contract import ARBITRATION
from ..steering.view import View, WeightedRule
from .courses import best_course, course, must_turn
from .crowd import crowd_pull
from .trait import Surroundings, Trait

BEGUN, JOINED, YAW, PITCH, WHEEL = range(5)  # the rows of a turn: times in steps, and radians
PULLS = slice(YAW, None)  # a dodge has these in place of the angles: ahead, left and up
NO_MOVE = [[-1e6]] * 2 + [[0]] * 3
COPY_STEPS, START_STEPS = 2, 2 * LOOK_STEPS  # between two chances to copy a move, and to begin one
TURN_SPEED, DODGE_SPEED = 3.6, 1.35  # of cruise, at which each spreads; in the field, turns do so at 20 to 40 m/s
SWERVE_SECONDS = 0.55  # to close on a new course
PITCH_RATE = 0.45  # radians a second: a turn's dive eases off, and then turns into a climb
TIP_SHARE = 0.019  # of a flock: so many stand at its tips, and share the odds of beginning
CALM = 0.3  # of cruise: a greater difference from far flockmates means that a turn is under way
REST_FOR_SIZE = 0.4  # more rest, as a share of the time that it would take to fly to a far flockmate
LONG_HOLD = 4.0  # seconds: between shorter turns than this, a split flock has time to meet again

DODGE_SECONDS = 4.2  # in a flock that takes three seconds to fly across
DODGE_PULLS = np.array([[0.7], [1.25], [1.8]], np.float32)  # in the pull of a turn
DODGE_FADE = 1.8  # dodges' lengths after it began, by when it has faded to a third
JINK_SECONDS = 0.8
CROWD_MEMORY = 0.2  # the share of the crowd's pull that one look replaces


@dataclass(slots=True)
class WavesState(Attributes):
    swerve: np.ndarray = attribute(np.float32, 5, first=NO_MOVE, is_time=np.arange(5) < YAW)  # its last turn
    dodge: np.ndarray = attribute(np.float32, 5, first=NO_MOVE, is_time=np.arange(5) < YAW)
    pull: np.ndarray = attribute(np.float32, 3, turns=True)  # to keep with those round it, beyond its neighbours


WAVES = Slot("waves", WavesState)


def seconds_in(move: np.ndarray, step: int) -> np.ndarray:
    return (step - move[JOINED]) * STEP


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
    ripples: float = 0  # about how many dodges begin in the time that one lasts

    def __post_init__(self) -> None:
        flock, restlessness = self.flock, self.flock.restlessness
        self.girth = flock.girth(max(flock.count, 1))
        self.width = self.girth * (max(flock.count, 1) / 6000) ** (1 / 8)  # a sheet's grows faster than a ball's
        crossing = self.girth / flock.speed
        self.dodge_seconds = DODGE_SECONDS * (crossing / 3) ** 0.6
        largeness = min(crossing / 4, 1)  # a full dodge would tear a small flock, or cross it too fast to fold it
        self.dodge_pull = self.pull * flock.agility * GRAVITY * (restlessness * largeness) ** 0.5
        self.dodge_speed = DODGE_SPEED * flock.speed * largeness**0.35
        # Where each boid stands for many, moves must be more, harder and faster, or so wide a flock would look still.
        lively = flock.widening**0.3
        self.dodge_speed, self.turn_speed = self.dodge_speed * lively**1.3, TURN_SPEED * flock.speed * lively**2
        self.dodge_seconds, self.dodge_pull = self.dodge_seconds / lively, self.dodge_pull * lively
        self.ripples *= lively**1.7
        self.whim_rate = self.rate * (min(restlessness, 1) if self.ripples else restlessness) ** 2
        if self.ripples:  # its mood shows in its dodges; even a calm sheet must turn as one at the edge of its space
            restlessness = max(0.8 + 0.2 * restlessness, 0.4 + 0.6 * restlessness)
        self.rate *= restlessness**2
        self.rest /= max(restlessness, 0.25)
        self.angle *= min(math.sqrt(restlessness), 1.15) * min(800 / max(flock.count, 1), 1) ** 0.18
        self.dive *= math.sqrt(restlessness)
        self.wheel *= math.sqrt(flock.agility * (restlessness if self.ripples else 1))
        self.pull *= flock.agility

    def slow_rules(self) -> list[WeightedRule]:
        rules: list[WeightedRule] = [("alignment", self._swerving)]
        if self.ripples:
            rules.append(("alignment", self._dodging))
        if self.flock.instincts.sheet_pull:
            rules.append(("cohesion", lambda view: view.boids[WAVES].pull * view.gathering))
        elif self.hold > LONG_HOLD:
            rules += [("cohesion", self._closing_up), ("alignment", self._falling_in)]
        return rules

    def _swerving(self, view: View) -> np.ndarray | None:
        """Comes round to the course that it copied, and in time lets it go."""
        turn = view.boids[WAVES].swerve
        seconds = np.minimum(seconds_in(turn, view.step), self.hold)
        strength = np.minimum(self.hold - seconds, 1)
        way = course(turn[YAW] + turn[WHEEL] * seconds, turn[PITCH] * np.cos(seconds * PITCH_RATE)) * strength
        if self.ripples:  # between turns, a dodge departs from the way that far flockmates fly
            way += unit(view.boids.velocity + view.perception.far_velocity) * (1 - strength)
        pull = across(way, view.heading) * (view.flock.speed / SWERVE_SECONDS)
        if view.walls:  # it does not hold a course into a wall
            reach = 4 * self.flock.turning_radius + 0.5 * self.girth
            pull *= ramp((view.walls.distance / np.maximum(view.walls.closing(way), TINY)).min(axis=0) / reach - 0.5)
        return capped(pull, self.pull * GRAVITY) * view.freedom

    def _dodging(self, view: View) -> np.ndarray:
        """Out, and part of the way back. A jink at the start shows the wings, and makes a dark band."""
        dodge = view.boids[WAVES].dodge
        seconds, late = seconds_in(dodge, view.step), (dodge[JOINED] - dodge[BEGUN]) * (STEP / self.dodge_seconds)
        share = np.minimum(seconds * (1 / self.dodge_seconds), 1)
        swing = np.sin(share * (2 * np.pi)) * (1 - 0.9 * share) * (view.freedom * self.dodge_pull)
        swing *= np.minimum(0.3 + 4 * late, np.exp(late / -DODGE_FADE))  # the first few would else leave the flock
        jink = np.sin(np.minimum(seconds * (1 / JINK_SECONDS), 1) * (2 * np.pi)) * (self.pull * GRAVITY)
        return np.add.reduce(view.axes * (dodge[PULLS] * swing)[:, None]) + view.left * jink

    def _split(self, view: View) -> np.ndarray:
        """How far each is cut off from the rest, from 0 to 1. A stream has no middle to be cut off from."""
        return ramp(view.perception.far_distance / self.girth - 1) * view.gathering

    def _closing_up(self, view: View) -> np.ndarray:
        """Pulls the parts of a split flock together. Without it they circle side by side through a long turn."""
        perception = view.perception
        pull = self._split(view) * (0.5 * self.pull * GRAVITY)
        return perception.far_offset * (pull / (perception.far_distance + self.flock.span))

    def _falling_in(self, view: View) -> np.ndarray:
        """Aligns the parts of a split flock. Without it they orbit each other as they close up."""
        return view.perception.far_velocity * (self._split(view) / view.instincts.far_alignment_time)

    def update(self, boids: Boids, surroundings: Surroundings) -> WavesState | None:
        step, state = surroundings.step, boids[WAVES]
        swerve, dodge, pull = state.swerve, state.dodge, state.pull
        if step % COPY_STEPS == 0:
            swerve = _copied(swerve, boids, surroundings, self.turn_speed)
            dodge = _copied(dodge, boids, surroundings, self.dodge_speed) if self.ripples else dodge
        if surroundings.is_look:
            swerve = self._seen_afar(boids, swerve, surroundings)
            if self.flock.instincts.sheet_pull:
                pull = pull + (crowd_pull(self.flock, self.width, boids, surroundings) - pull) * CROWD_MEMORY
        if step % START_STEPS == 0:
            swerve = self._turns_begun(boids, swerve, whims := self._whims(boids, surroundings), surroundings)
            dodge = self._dodges_begun(boids, dodge, whims, surroundings) if self.ripples else dodge
        return WavesState(swerve, dodge, pull) if surroundings.is_look or step % COPY_STEPS == 0 else None

    def _seen_afar(self, boids: Boids, turn: np.ndarray, surroundings: Surroundings) -> np.ndarray:
        flock, other = self.flock, boids[PERCEPTION].far_sample
        if not len(who := (turn[BEGUN].take(other) > turn[BEGUN]).nonzero()[0]):
            return turn
        if ARBITRATION in boids:
            who = who[~destinations_differ(boids, who, other[who])]
        distance = length(surroundings.points.take(other[who], axis=1) - surroundings.points.take(who, axis=1))
        since = seconds_in(turn, surroundings.step).take(other[who])
        reach = np.minimum(since * self.turn_speed, flock.rejoin_range)
        who = who[(distance < reach) & (since < self.hold)]
        return _joined(turn, who, turn[:, other[who]], surroundings.step)

    def _whims(self, boids: Boids, surroundings: Surroundings) -> np.ndarray:
        """A boid begins the moves whose rate for the whole flock is above this. Those at its tips are likeliest."""
        perception, weights = boids[PERCEPTION], surroundings.weights
        stretch = perception.far_distance / self.flock.girth(len(boids))
        outlying = dot(perception.far_offset, perception.far_offset) / (perception.far_distance + self.flock.span) ** 2
        crowd = 1 + TIP_SHARE * len(boids) * np.maximum(stretch * stretch * stretch, 0.8)
        weight = weights["wander"] * min(weights["cohesion"], 1)  # turns would gather a flock that has no cohesion
        odds = outlying * outlying / crowd * (START_STEPS * STEP * weight) * ((stretch > 0.4) & (outlying > 0.35))
        return (surroundings.rng.uniform(boids.ids, "whim", step=surroundings.step)[0] + TINY) / (odds + TINY**2)

    def _turns_begun(self, boids: Boids, turn: np.ndarray, whims: np.ndarray, surroundings: Surroundings) -> np.ndarray:
        """By those who are rested and see no turn under way: on a whim, or sooner when they must."""
        speed, perception, who = (
            self.flock.speed,
            boids[PERCEPTION],
            (whims < max(4 * self.rate, self.whim_rate)).nonzero()[0],
        )
        rest = self.rest + REST_FOR_SIZE * perception.far_distance[who] / speed
        is_calm = length(perception.far_velocity[:, who]) < CALM * speed * (2 if self.ripples else 1)
        if len(who := who[is_calm & (seconds_in(turn[:, who], surroundings.step) > rest)]):
            who = who[(whims[who] < self.whim_rate) | must_turn(boids, who, surroundings)]
        if not len(who):
            return turn
        widest, last = np.radians([self.angle, self.dive, self.wheel]), turn[:, who]
        chosen = best_course(self.flock, boids, who, surroundings, widest, last[BEGUN].astype(np.int32), last[WHEEL])
        return _begun(turn, boids, who, chosen, surroundings.step)

    def _dodges_begun(
        self, boids: Boids, dodge: np.ndarray, whims: np.ndarray, surroundings: Surroundings
    ) -> np.ndarray:
        """On a whim, or downward in fright. One that is far out dodges back; in a compact flock, it peels away."""
        seconds, perception = seconds_in(dodge, surroundings.step), boids[PERCEPTION]
        flees = (boids.activity == Activity.FLEEING.value) & (seconds > JINK_SECONDS)
        rate = self.ripples * self.flock.restlessness**0.5 / self.dodge_seconds
        if not len(who := (flees | ((whims < rate) & (seconds > 0.4 * self.dodge_seconds))).nonzero()[0]):
            return dodge
        pulls = surroundings.rng.signed(boids.ids[who], f"dodge {surroundings.step}", 3)
        inward, stretch = perception.far_offset[:, who], perception.far_distance[who] / self.width
        pulls[:2] += summed(axes_of(boids.heading[:, who])[:2] * unit(inward)) * clipped(2 * stretch - 3, -1, 1.5)
        up = np.where(flees[who], -1, pulls[2] + 1.2 * inward[2] / self.width)
        pulls[2] = np.copysign(0.7, up) + 0.3 * up
        return _begun(dodge, boids, who, clipped(pulls, -1, 1) * DODGE_PULLS, surroundings.step)


def _begun(move: np.ndarray, boids: Boids, who: np.ndarray, how: np.ndarray, step: int) -> np.ndarray:
    now = step + 0.5 * boids.randoms[1, who]  # of two that begin on one step, one must count as the newer
    return _joined(move, who, np.array([now, now, *how]), step)


def _copied(move: np.ndarray, boids: Boids, surroundings: Surroundings, speed: float) -> np.ndarray:
    """Each takes up the newest move among its neighbours', once that has had time to cross the gap."""
    neighbours, step, points = boids[PERCEPTION].neighbours, surroundings.step, surroundings.points
    if move[BEGUN].min() == move[BEGUN].max():
        return move
    shown = move[BEGUN].take(neighbours, mode="clip")
    newest = np.maximum.reduce(shown)
    if not len(who := (newest > move[BEGUN]).nonzero()[0]):
        return move
    others = neighbours.take(who, axis=1)
    due = move[JOINED].take(others) + length(points.take(others, axis=1) - points[:, None, who]) / (speed * STEP)
    due[shown.take(who, axis=1) < newest[who]] = np.inf
    first, due = others[due.argmin(axis=0), np.arange(len(who))], due.min(axis=0)
    is_due = due <= step
    return _joined(move, who[is_due], move[:, first[is_due]], np.maximum(due[is_due], step - COPY_STEPS))


def _joined(move: np.ndarray, who: np.ndarray, taken: np.ndarray, step: np.ndarray | int) -> np.ndarray:
    move = move.copy()
    move[:, who] = taken
    move[JOINED, who] = step
    return move
