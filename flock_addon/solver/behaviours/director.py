"""Each boid's state machine. Later behaviours override earlier ones, each by the degree to which it holds."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...flight.arrays import Activity
from ...shot.model import Shot
from ..clock import Clock
from ..collision.colliders import Colliders
from ..species import blank_notes
from ..state import Boids
from ..steering import SteeringTarget
from .behaviour import Behaviour, Moment, Notes, Stage
from .encounters import Chasing, Fleeing, Following
from .hunting import hunts_of
from .networks import NetworkPatrol
from .paths import PathFollowing
from .patterns import PatternFlying
from .perching import Perching

REACTIONS = {"follow": Following, "seek": Chasing, "pursue": Chasing, "flee": Fleeing, "evade": Fleeing}


class Director:
    def __init__(
        self, shot: Shot, index: int, clock: Clock, colliders: Colliders | None, warnings: dict[str, None]
    ) -> None:
        stage, flock = Stage(shot, index, clock), shot.flocks[index]

        def own(group: str) -> list[tuple[Any, str, Stage]]:
            items = enumerate(getattr(shot, group))
            return [(item, f"{group}[{at}]", stage) for at, item in items if item.acts_on(flock.name)]

        encounters = [item for item in own("encounters") if item[0].other_flock != flock.name]
        reactions = [REACTIONS[item[0].action](*item) for item in encounters]
        stooping, parting = hunts_of(stage)
        self.behaviours: list[Behaviour] = [
            *stooping,
            *([PatternFlying(own("patterns"))] if own("patterns") else []),
            *(NetworkPatrol(*item) for item in own("networks")),
            *(PathFollowing(*item) for item in own("paths")),
            *(reaction for reaction in reactions if not isinstance(reaction, Fleeing)),
            *(reaction for reaction in reactions if isinstance(reaction, Fleeing)),
            *parting,
            # Last, since one who flees must first leave its perch.
            *(Perching(*item, colliders, warnings) for item in own("perches") if flock.body != "walker"),
        ]
        self._shared: dict[str, Any] = blank_notes(flock)
        self._shared |= {"slope": np.zeros((), np.float32)} if flock.body == "walker" else {}
        self._shared |= {"drift": np.zeros(3)} if shot.winds else {}

    def enrolled(self, newborn: Boids, living: Boids | None, step: int) -> Boids:
        notes = {name: np.repeat(blank[..., None], len(newborn), axis=-1) for name, blank in self._shared.items()}
        for behaviour in self.behaviours:
            own = behaviour.fresh_notes(len(newborn))
            if living is not None:
                newborn = behaviour.enrol(newborn, own, notes_of(behaviour, living), step)
            notes |= filed(behaviour, own)
        return replace(newborn, notes=notes)

    def direct(self, boids: Boids, target: SteeringTarget, moment: Moment) -> Boids:
        if not self.behaviours:
            return boids
        boids = replace(boids, activity=np.zeros_like(boids.activity))
        for behaviour in self.behaviours:
            notes = {name: array.copy() for name, array in notes_of(behaviour, boids).items()}
            boids = behaviour.act(boids, notes, target, moment)
            boids = replace(boids, notes=boids.notes | filed(behaviour, notes))
        # The route to the goal says nothing of where these are going.
        return replace(boids, narrows=boids.narrows * (boids.activity == Activity.CRUISING))

    def moved(self, boids: Boids, step: int) -> Boids:
        for behaviour in self.behaviours:
            boids = behaviour.moved(boids, notes_of(behaviour, boids), step)
        return boids


def filed(behaviour: Behaviour, notes: Notes) -> Notes:
    return {f"{behaviour.key}.{name}": array for name, array in notes.items()}


def notes_of(behaviour: Behaviour, boids: Boids) -> Notes:
    prefix = f"{behaviour.key}."
    return {name.removeprefix(prefix): array for name, array in boids.notes.items() if name.startswith(prefix)}
