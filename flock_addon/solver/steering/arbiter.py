"""The one place that arbitrates between a flock's behaviours, and has the winner's destination routed."""

from copy import copy
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ...shot.flocks import Flock
from ...spatial.vectors import TINY, length, unit, yawed
from ..collision.avoidance import Course
from ..collision.colliders import TIGHT, safe_distance
from ..guidance.seek import turn_time
from ..navigation.navigator import GUIDANCE, Guidance, Navigator
from ..state import Boids
from .behaviour import Behaviour, Setup, World
from .contract import NOWHERE, VERDICT, Proposal, SteeringTarget, Verdict, faded, heeds
from .priorities import PRIORITIES


class Offer(NamedTuple):
    behaviour: Behaviour
    who: np.ndarray | slice
    share: np.ndarray  # what the higher behaviours leave of its bid
    strength: float
    proposal: Proposal


class Director:
    def __init__(self, setup: Setup) -> None:
        self.flock = setup.flock
        self.behaviours: list[Behaviour] = [
            behaviour for kind in reversed(PRIORITIES) for behaviour in kind.build(setup)
        ]
        for rank, behaviour in enumerate(self.behaviours):
            behaviour.rank = rank
        self.destinations = [place for behaviour in self.behaviours for place in behaviour.destinations]
        self._first_destinations = list(accumulate((len(own.destinations) for own in self.behaviours), initial=0))
        self._activities = np.array([*(own.activity for own in self.behaviours), 0], np.uint8)  # NOBODY comes last
        self.navigator = None
        if setup.colliders and self.destinations:
            self.navigator = Navigator(setup.colliders, setup.ground, self.destinations, setup.spawners, setup.warnings)

    def in_mood(self, flock: Flock) -> "Director":
        director = copy(self)
        director.flock, director.behaviours = flock, [copy(behaviour) for behaviour in self.behaviours]
        for behaviour in director.behaviours:
            behaviour.flock = flock
        return director

    def enrolled(self, newborn: Boids, living: Boids | None, step: int) -> Boids:
        """With nobody `living`, they get only a blank state."""
        if self.behaviours:
            newborn = newborn.having(VERDICT, Verdict.blank(len(newborn)))
        if self.navigator:
            newborn = newborn.having(GUIDANCE, Guidance.blank(len(newborn)))
        for behaviour in reversed(self.behaviours):
            newborn = newborn.having(behaviour.slot, own := behaviour.state.blank(len(newborn)))
            if living is not None:
                newborn = behaviour.enrol(newborn, own, living, step)
        return newborn

    def steer(self, boids: Boids, world: World) -> tuple[Boids, SteeringTarget | None]:
        if not self.behaviours:
            return boids, None
        boids = boids.but(parts=boids.parts | {own.key: boids[own.slot].copy() for own in self.behaviours})
        offers, is_interrupted = self._offers(boids, world)
        verdict = self._verdict(boids, offers, is_interrupted)
        boids = boids.but(activity=self._activities.take(verdict.winner)).having(VERDICT, verdict)
        if self.navigator:
            boids = boids.having(GUIDANCE, self.navigator.guide(boids, verdict.destination, world.step))
            if boids[GUIDANCE].narrows.any():
                offers = [self._routed(offer, boids, boids[GUIDANCE]) for offer in offers]
        target = _blended(offers, len(boids))
        for behaviour in self.behaviours:
            boids = behaviour.follow_up(boids, boids[behaviour.slot], target, world)
        return boids, target

    def _offers(self, boids: Boids, world: World) -> tuple[list[Offer], np.ndarray]:
        offers, left, is_interrupted = [], np.ones(len(boids), np.float32), np.zeros(len(boids), bool)
        for behaviour in reversed(self.behaviours):
            who, share, strength = behaviour.bid(boids, own := boids[behaviour.slot], world)
            if len(who):
                proposal, part = (
                    behaviour.propose(boids, own, who, world),
                    slice(None) if len(who) == len(boids) else who,
                )
                offers.append(Offer(behaviour, part, left[part] * share, strength, proposal))
                left[part] *= 1 - share
                if behaviour.interrupts:
                    is_interrupted[part] |= heeds(boids, share, part)
        return offers, is_interrupted

    def _verdict(self, boids: Boids, offers: list[Offer], is_interrupted: np.ndarray) -> Verdict:
        """The winner is the one that steers a boid hardest, if the boid heeds it at all."""
        verdict, best = Verdict.blank(len(boids), is_interrupted=is_interrupted), np.zeros(len(boids), np.float32)
        for behaviour, who, share, strength, proposal in offers:
            wins = (share * strength > best[who]) & heeds(boids, share, who)
            place = proposal.destination + self._first_destinations[behaviour.rank] * (proposal.destination != NOWHERE)
            for array, value in (
                (best, share * strength),
                (verdict.winner, behaviour.rank),
                (verdict.destination, place),
            ):
                array[who] = np.where(wins, value, array[who])
        return verdict

    def _routed(self, offer: Offer, boids: Boids, guidance: Guidance) -> Offer:
        """One on a route steers for its gate, and has no room for anything else."""
        flock, who, own = self.flock, offer.who, offer.proposal
        narrows, offset = guidance.narrows[who], (guidance.gate - boids.position)[:, who].astype(np.float32)
        is_routed, is_hole = (narrows > 0) & offer.behaviour.has_won(boids, who), narrows < TIGHT * safe_distance(flock)
        way = unit(offset) / turn_time(flock, np.where(is_hole, length(offset) / flock.speed, np.inf))
        proposal = replace(
            own,
            direction=np.where(is_routed, way, own.direction),
            commitment=np.maximum(own.commitment, is_routed, dtype=np.float32),
            streaming=np.maximum(own.streaming, is_routed, dtype=np.float32),
            room=own.room * ~is_routed,
        )
        return offer._replace(proposal=proposal)

    def course(self, boids: Boids, step: int) -> Course:
        distances = np.full(len(boids), np.inf, np.float32)
        for behaviour in self.behaviours:
            behaviour.distance_left(boids, distances, step)
        guidance = boids[GUIDANCE] if self.navigator else Guidance.blank(len(boids))
        return Course(length(guidance.gate - boids.position).astype(np.float32), guidance.narrows, distances)

    def free(self, boids: Boids, step: int) -> np.ndarray | None:
        """The indices of those whom no behaviour holds; None if that is all of them."""
        is_held: np.ndarray | bool = False
        for behaviour in self.behaviours:
            is_held = is_held | behaviour.holds(boids, step)
        return np.flatnonzero(~is_held) if isinstance(is_held, np.ndarray) and is_held.any() else None

    def carry(self, boids: Boids, step: int) -> Boids:
        for behaviour in self.behaviours:
            boids = behaviour.carry(boids, step)
        return boids

    def arrive(self, before: Boids, after: Boids, step: int) -> Boids:
        for behaviour in self.behaviours:
            after = behaviour.arrive(before, after, step)
        return after


def _blended(offers: list[Offer], count: int) -> SteeringTarget:
    target, total = SteeringTarget.blank(count), np.zeros(count, np.float32)
    for _, who, share, strength, proposal in offers:
        total[who] += share
        direction, aim = proposal.direction, proposal.aim
        if np.any(proposal.veer):
            direction, aim = yawed(direction, proposal.veer), yawed(aim + 0 * direction, proposal.veer)
        target.direction[:, who] += direction * (share * strength)
        target.pace[who] += (proposal.pace - 1) * share
        target.sociability[who] += (proposal.sociability - 1) * share
        target.room[who] += proposal.room * share
        target.commitment[who] += proposal.commitment * share
        target.streaming[who] += proposal.streaming * share
        target.aim[:, who] += aim * share
        target.tolerance[who] += proposal.tolerance * share
        if np.any(proposal.precision):
            target.precision[who] += proposal.precision * share
    # A moderate weight is still a plain order: it steers gently, but the species gives way to it in full.
    target.led, mean = faded(total), 1 / np.maximum(total, TINY)
    target.commitment *= mean * target.led
    target.streaming *= mean * target.led
    target.aim *= mean
    target.tolerance *= mean
    return target
