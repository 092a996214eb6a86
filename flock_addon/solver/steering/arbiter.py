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
from ..navigation.navigator import ROUTE, Navigator, RouteState
from ..state import Boids
from .behaviour import Behaviour, Setup, World
from .contract import ARBITRATION, NOBODY, NOWHERE, Arbitration, Proposal, SteeringTarget, faded, responds
from .priorities import PRIORITIES


class Offer(NamedTuple):
    behaviour: Behaviour
    who: np.ndarray | slice
    share: np.ndarray  # what the higher behaviours leave of its bid
    strength: float
    proposal: Proposal


class Arbiter:
    def __init__(self, setup: Setup) -> None:
        self.flock = setup.flock
        self.behaviours: list[Behaviour] = [
            behaviour for kind in reversed(PRIORITIES) for behaviour in kind.build(setup)
        ]
        for rank, behaviour in enumerate(self.behaviours):
            behaviour.rank = rank
        self.destinations = [place for behaviour in self.behaviours for place in behaviour.destinations]
        self._first_destinations = list(
            accumulate((len(behaviour.destinations) for behaviour in self.behaviours), initial=0)
        )
        self._activities = np.array(
            [*(behaviour.activity for behaviour in self.behaviours), 0], np.uint8
        )  # NOBODY comes last
        self.navigator = None
        if setup.colliders and self.destinations:
            self.navigator = Navigator(setup.colliders, setup.ground, self.destinations, setup.spawners, setup.warnings)

    def with_settings(self, flock: Flock) -> "Arbiter":
        arbiter = copy(self)
        arbiter.flock, arbiter.behaviours = flock, [copy(behaviour) for behaviour in self.behaviours]
        for behaviour in arbiter.behaviours:
            behaviour.flock = flock
        return arbiter

    def with_state(self, newborn: Boids, living: Boids | None, step: int) -> Boids:
        """The newborn, with each behaviour's arrays. If `living` is None, those stay blank."""
        if self.behaviours:
            newborn = newborn.having(ARBITRATION, Arbitration.blank(len(newborn)))
        if self.navigator:
            newborn = newborn.having(ROUTE, RouteState.blank(len(newborn)))
        for behaviour in reversed(self.behaviours):
            newborn = newborn.having(behaviour.slot, state := behaviour.state.blank(len(newborn)))
            if living is not None:
                newborn = behaviour.on_birth(newborn, state, living, step)
        return newborn

    def steer(self, boids: Boids, world: World) -> tuple[Boids, SteeringTarget | None]:
        if not self.behaviours:
            return boids, None
        boids = boids.but(
            parts=boids.parts | {behaviour.key: boids[behaviour.slot].copy() for behaviour in self.behaviours}
        )
        offers, is_interrupted = self._offers(boids, world)
        arbitration = self._arbitration(boids, offers, is_interrupted)
        boids = boids.but(activity=self._activities.take(arbitration.winner)).having(ARBITRATION, arbitration)
        if self.navigator:
            boids = boids.having(ROUTE, self.navigator.guide(boids, arbitration.destination, world.step))
            if boids[ROUTE].route_clearance.any():
                offers = [self._routed(offer, boids, boids[ROUTE]) for offer in offers]
        target = _blended(offers, len(boids))
        if self.navigator and self.navigator.planners:
            target.wariness[boids[ROUTE].is_lost] = 1
        for behaviour in self.behaviours:
            boids = behaviour.after_arbitration(boids, boids[behaviour.slot], target, world)
        return boids, target

    def _offers(self, boids: Boids, world: World) -> tuple[list[Offer], np.ndarray]:
        offers, left, is_interrupted = [], np.ones(len(boids), np.float32), np.zeros(len(boids), bool)
        for behaviour in reversed(self.behaviours):
            who, share, strength = behaviour.bid(boids, state := boids[behaviour.slot], world)
            if len(who):
                proposal = behaviour.propose(boids, state, who, world)
                part = slice(None) if len(who) == len(boids) else who
                offers.append(Offer(behaviour, part, left[part] * share, strength, proposal))
                left[part] *= 1 - share
                if behaviour.interrupts:
                    is_interrupted[part] |= responds(boids, share, part)
        return offers, is_interrupted

    def _arbitration(self, boids: Boids, offers: list[Offer], is_interrupted: np.ndarray) -> Arbitration:
        """The winner is the one that steers a boid hardest, if its share passes the boid's threshold."""
        arbitration = Arbitration.blank(len(boids), is_interrupted=is_interrupted)
        best = np.zeros(len(boids), np.float32)
        for behaviour, who, share, strength, proposal in offers:
            wins = (share * strength > best[who]) & responds(boids, share, who)
            place = proposal.destination + self._first_destinations[behaviour.rank] * (proposal.destination != NOWHERE)
            for array, value in (
                (best, share * strength),
                (arbitration.winner, behaviour.rank),
                (arbitration.destination, place),
            ):
                array[who] = np.where(wins, value, array[who])
        return arbitration

    def _routed(self, offer: Offer, boids: Boids, route: RouteState) -> Offer:
        """A boid on a route steers for the route's next point, and may not weave or turn freely."""
        flock, who, direct = self.flock, offer.who, offer.proposal
        route_clearance, offset = route.route_clearance[who], (route.gate - boids.position)[:, who].astype(np.float32)
        is_routed = (route_clearance > 0) & offer.behaviour.has_won(boids, who)
        is_hole = route_clearance < TIGHT * safe_distance(flock)
        way = unit(offset) / turn_time(flock, np.where(is_hole, length(offset) / flock.speed, np.inf))
        proposal = replace(
            direct,
            direction=np.where(is_routed, way, direct.direction),
            commitment=np.maximum(direct.commitment, is_routed, dtype=np.float32),
            streaming=np.maximum(direct.streaming, is_routed, dtype=np.float32),
            room=direct.room * ~is_routed,
            wariness=direct.wariness * ~is_routed,
        )
        return offer._replace(proposal=proposal)

    def winners(self, boids: Boids) -> frozenset[str]:
        """The keys in the shot of all that won a boid on the last step."""
        ranks = np.bincount(boids[ARBITRATION].winner - NOBODY)[1:].nonzero()[0] if self.behaviours else ()
        return frozenset(key for rank in ranks for key in self.behaviours[rank].winning_items(boids))

    def course(self, boids: Boids, step: int) -> Course:
        distances = np.full(len(boids), np.inf, np.float32)
        for behaviour in self.behaviours:
            behaviour.distance_left(boids, distances, step)
        route = boids[ROUTE] if self.navigator else RouteState.blank(len(boids))
        return Course(length(route.gate - boids.position).astype(np.float32), route.route_clearance, distances)

    def free(self, boids: Boids, step: int) -> np.ndarray | None:
        """The indices of those whom no behaviour holds; None if that is all of them."""
        is_held: np.ndarray | bool = False
        for behaviour in self.behaviours:
            is_held = is_held | behaviour.holds(boids, step)
        return np.flatnonzero(~is_held) if isinstance(is_held, np.ndarray) and is_held.any() else None

    def carry(self, boids: Boids, step: int) -> Boids:
        """For a state that is rebuilt from frames. In a step, `constraints.py` does this."""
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
        if np.count_nonzero(proposal.veer):
            direction, aim = yawed(direction, proposal.veer), yawed(aim + 0 * direction, proposal.veer)
        target.direction[:, who] += direction * (share * strength)
        target.pace[who] += (proposal.pace - 1) * share
        target.sociability[who] += (proposal.sociability - 1) * share
        target.room[who] += proposal.room * share
        target.commitment[who] += proposal.commitment * share
        target.streaming[who] += proposal.streaming * share
        target.aim[:, who] += aim * share
        target.tolerance[who] += proposal.tolerance * share
        target.wariness[who] -= share * proposal.commitment * (1 - proposal.wariness)
        if np.count_nonzero(proposal.precision):
            target.precision[who] += proposal.precision * share
        if np.count_nonzero(proposal.confinement < 1):
            target.confinement[who] -= share * (1 - proposal.confinement)
    # From FULL_WEIGHT up, the species' own turns are fully overridden, however gently the behaviour steers.
    target.led, mean = faded(total), 1 / np.maximum(total, TINY)
    target.commitment *= mean * target.led
    target.streaming *= mean * target.led
    target.aim *= mean
    target.tolerance *= mean
    return target
