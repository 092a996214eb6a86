"""Following, chasing and fleeing an animated object or another flock."""

import math

import numpy as np

from ...flight.arrays import Activity
from ...shot.direction import Encounter
from ...spatial.neighbours import Sight, nearest_in_view
from ...spatial.vectors import TINY, across, dot, length, ramp, unit
from ..clock import STEP, STEPS_PER_SECOND
from ..perception import LOOK_STEPS
from ..state import Boids
from .behaviour import Behaviour, Moment, Notes, Stage, Wish
from .manoeuvres import approach, in_lane

UNLIMITED = 1e5  # metres
LOSING = 1.3  # of the reach, at which what was noticed is lost again
REST_SECONDS = 3  # after a catch
FRIGHT_SECONDS = 1.2  # for a fright to fade to a third
LEAST_FRIGHT = 0.25
LONGEST_FORECAST = 3.0  # seconds


def interception(offset: np.ndarray, drift: np.ndarray, speed: np.ndarray) -> np.ndarray:
    """To where it can be met: match its speed across the line of sight, and close with the rest."""
    sight = unit(offset)
    sideways = across(drift, sight)
    closing = np.sqrt(np.maximum(speed**2 - dot(sideways, sideways), 0.1 * speed**2))
    seconds = length(offset) / np.maximum(closing - dot(drift, sight), 0.05 * speed)
    return offset + drift * np.minimum(seconds, 3 * LONGEST_FORECAST)


class Encountering(Behaviour):
    """Keeps each boid's eye on one subject: the object, or the nearest boid of the other flock that it has seen."""

    keeps_subject = False

    def __init__(self, encounter: Encounter, key: str, stage: Stage, other: int | None = None) -> None:
        super().__init__(encounter, key, stage)
        names = [flock.name for flock in stage.shot.flocks]
        self.other = other if encounter.other_flock is None else names.index(encounter.other_flock)
        self.other_count = 1 if self.other is None else stage.shot.flocks[self.other].count
        self.cosine = math.cos(math.radians(self.flock.view_angle / 2))

    def fresh_notes(self, count: int) -> Notes:
        seen = {"subject": np.full(count, -1), "place": np.zeros((3, count)), "drift": np.zeros((3, count))}
        return super().fresh_notes(count) | seen

    def enrol(self, newborn: Boids, notes: Notes, living: Notes | None, step: int) -> Boids:
        return newborn

    def triggers(self, boids: Boids, notes: Notes, moment: Moment) -> np.ndarray:
        step, reach = moment.step, float(self.reach.at(moment.step)) or UNLIMITED
        if self.other is None:
            ids, places = np.zeros(1, np.intp), self.pose.at(step).origin
            drifts = (places - self.pose.at(step - 1).origin) * STEPS_PER_SECOND
        else:
            others = moment.flocks[self.other]
            here = np.flatnonzero(~others.leaving)
            ids, places, drifts = others.ids[here], others.position[:, here], others.velocity[:, here]
        if not len(ids):
            notes["subject"][:] = -1
            return np.zeros(len(boids), bool)
        index_of = np.full(self.other_count + 1, -1)
        index_of[ids] = np.arange(len(ids))
        index = index_of[notes["subject"]]
        index[length(places[:, index] - boids.position) > LOSING * reach] = -1
        if step % LOOK_STEPS == 0 and (looking := (index < 0) | (not self.keeps_subject)).any():
            points = (np.concatenate([places, boids.position], axis=1) - places[:, :1]).astype(np.float32)
            headings = np.concatenate([np.zeros(places.shape, np.float32), boids.heading], axis=1)
            askers, guess = np.concatenate([np.zeros(len(ids), bool), looking]), np.full(points.shape[1], min(reach, 5))
            found = nearest_in_view(points, headings, Sight(1, reach, self.cosine), guess, askers, len(ids))[
                0, len(ids) :
            ]
            index = np.where(found < len(ids), found, index)
        sees = index >= 0
        notes["subject"] = np.where(sees, ids[index], -1)
        notes["place"], notes["drift"] = (
            np.where(sees, places[:, index], notes["place"]),
            np.where(sees, drifts[:, index], 0),
        )
        return sees

    def offsets(self, boids: Boids, notes: Notes, who: np.ndarray) -> np.ndarray:
        offset = notes["place"][:, who] - boids.position[:, who]
        offset[2] *= self.flock.body != "walker"
        return offset


class Following(Encountering):
    keeps_subject = True

    def wish(self, boids: Boids, notes: Notes, who: np.ndarray, moment: Moment) -> Wish:
        """Each has a place of its own in the leader's wake."""
        flock, drift = self.flock, notes["drift"][:, who]
        gap = flock.spacing * flock.span
        size, ahead = 0.5 * gap * flock.count ** (1 / 3), unit(drift)
        place = in_lane(ahead, boids.lane[:, who]) * size - ahead * (2 * gap + 3 * size * boids.mood[0, who])
        wanted = drift + (self.offsets(boids, notes, who) + place) / 1.2
        return Wish(unit(wanted) / flock.instincts.goal_time, np.minimum(length(wanted) / flock.speed, flock.top_speed))


class Chasing(Encountering):
    activity, keeps_subject = Activity.CHASING, True

    def fresh_notes(self, count: int) -> Notes:
        return super().fresh_notes(count) | {"rested": np.full(count, -np.inf)}

    def triggers(self, boids: Boids, notes: Notes, moment: Moment) -> np.ndarray:
        sees = super().triggers(boids, notes, moment) & (notes["rested"] <= moment.step)
        offset, stride = self.offsets(boids, notes, np.arange(len(boids))), (notes["drift"] - boids.velocity) * STEP
        closest = offset + stride * ramp(-dot(offset, stride) / (dot(stride, stride) + TINY))
        caught = sees & notes["engaged"] & (length(closest) <= self.settings.catch_radius)
        if caught.any() and self.settings.prey_vanishes and self.other is not None:
            moment.caught[self.other] = np.append(moment.caught.get(self.other, []), notes["subject"][caught])
        notes["rested"][caught], notes["engaged"][caught] = moment.step + REST_SECONDS * STEPS_PER_SECOND, False
        notes["subject"][caught | ~sees] = -1
        return sees & ~caught

    def wish(self, boids: Boids, notes: Notes, who: np.ndarray, moment: Moment) -> Wish:
        flock, offset, drift = self.flock, self.offsets(boids, notes, who), notes["drift"][:, who]
        if self.settings.action == "pursue":
            offset = interception(offset, drift, np.maximum(length(boids.velocity[:, who]), flock.speed))
        way = approach(flock, offset, 0 * offset, boids.heading[:, who], 0 * offset, self.settings.catch_radius)
        return Wish(way * 1.5 * (notes["subject"][who] >= 0), flock.top_speed, 0.1)


class Fleeing(Encountering):
    activity = Activity.FLEEING

    def fresh_notes(self, count: int) -> Notes:
        return super().fresh_notes(count) | {"fright": np.zeros(count, np.float32)}

    def triggers(self, boids: Boids, notes: Notes, moment: Moment) -> np.ndarray:
        """Those who see it are frightened, and those who flee frighten their neighbours, a little less each time."""
        sees, own = super().triggers(boids, notes, moment), np.arange(len(boids))
        fright = np.where(sees, np.float32(1), notes["fright"] * math.exp(-STEP / FRIGHT_SECONDS))
        if notes["engaged"].any():
            shown = (fright * notes["engaged"] * self.settings.alarm)[boids.neighbours]
            loudest = boids.neighbours[shown.argmax(axis=0), own]
            warned = np.flatnonzero(shown.max(axis=0) > fright)
            notes["place"][:, warned], fright[warned] = notes["place"][:, loudest[warned]], shown.max(axis=0)[warned]
        notes["fright"] = fright
        return fright > LEAST_FRIGHT

    def wish(self, boids: Boids, notes: Notes, who: np.ndarray, moment: Moment) -> Wish:
        flock, away, fright = self.flock, -self.offsets(boids, notes, who), notes["fright"][who]
        if self.settings.action == "evade":
            # Off its track rather than along it, for what cannot be outflown can be sidestepped.
            drift = notes["drift"][:, who]
            seconds = np.clip(dot(away, drift) / (dot(drift, drift) + TINY), 0, LONGEST_FORECAST)
            away = unit(away - drift * seconds + 0.01 * in_lane(unit(drift), boids.lane[:, who])) + 0.3 * unit(away)
        return Wish(unit(away) * (2 * fright / flock.instincts.goal_time), 1 + (flock.top_speed - 1) * fright, 0.6)
