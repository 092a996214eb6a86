"""What is built once from a shot. Nothing in it changes a take: its caches only save work."""

import math
from copy import copy

import numpy as np

from ..flight.arrays import Cast
from ..shot.looping import unlooped
from ..shot.model import Shot
from ..shot.settings import settings_of
from .behaviours.goal.goals import Goals
from .clock import STEP, Clock, Track, period_of
from .collision.avoidance import AVOIDANCE, ObstacleAvoidance
from .collision.ground import FOOTING, ground_and_colliders
from .collision.threat_bodies import threat_bodies
from .collision.walls import WALLS
from .collision.whiskers import Whiskers
from .containment.limits import CRAMPED_SHARE, hardest_turn
from .perception.neighbours import PERCEPTION, blank_perception
from .perception.other_flocks import GIVING_WAY, GivingWay
from .rng import Rng
from .spawn import Spawner, sizes_of
from .species import traits_of
from .species.trait import Trait
from .state import Boids, FlockState, Previous, Shown, Slot, State
from .steering.arbiter import Arbiter
from .steering.behaviour import Setup
from .steering.rules import SLOW_FORCES, Rules, by_priority
from .volumes.bounds import Bounds, space_over_time
from .wind import DRIFT, Air


class FlockModel:
    def __init__(self, shot: Shot, index: int, clock: Clock) -> None:
        # What is built once, such as how far ahead to look, must serve the flock at its fastest.
        flock = self.flock = shot.flocks[index].at_its_fastest()
        warnings: dict[str, None] = {}
        self.clock, self.index, self.warnings, self.rng = clock, index, warnings, Rng(shot.seed, index)
        self.first_column = sum(other.count for other in shot.flocks[:index])
        self.spawners = [Spawner(flock, at, shot, clock, self.rng) for at in range(len(flock.emitters))]
        self.origin = self.spawners[0].centre(self.spawners[0].first_step)
        weights = {name: Track(getattr(flock.weights, name), clock) for name in settings_of(flock.weights)}
        self._first_weights = {name: float(track.values[0]) for name, track in weights.items()}
        self._keyed_weights = {name: track for name, track in weights.items() if len(track.times) > 1}
        volumes = {v.label(f"volumes[{at}]"): v for at, v in enumerate(shot.volumes) if v.acts_on(flock.name)}
        self.volumes = [space_over_time(volume, flock, clock) for volume in volumes.values()]
        self._exits = [np.inf if v.exit_frame is None else clock.time(v.exit_frame) for v in volumes.values()]
        self.ground, self.colliders = ground_and_colliders((*shot.obstacles, *threat_bodies(shot)), flock, clock)
        self.avoidance = Whiskers(flock, self.ground) if self.ground else ObstacleAvoidance(flock)
        self.air, self.traits = Air(shot, flock, clock), traits_of(flock)
        self.arbiter = Arbiter(
            Setup(shot, index, flock, clock, self.spawners, self.colliders, self.ground, self.bounds, warnings)
        )
        self.goals = next((behaviour for behaviour in self.arbiter.behaviours if isinstance(behaviour, Goals)), None)
        self.rules = _rules_of(self.traits)
        self.giving_way = GivingWay(shot, index)
        used: dict[Slot, object] = {AVOIDANCE: self.colliders, FOOTING: self.ground, DRIFT: self.air.winds}
        used |= {GIVING_WAY: self.giving_way.others, SLOW_FORCES: True, WALLS: self.colliders and not self.ground}
        self._slots = [slot for slot, is_used in used.items() if is_used] + [trait.slot for trait in self.traits]
        self._warn_of_buried_emitters()
        self._warn_of_a_small_range()
        self._warn_of_a_small_volume(list(volumes))
        self.first_warnings = tuple(warnings)

    def _warn_of_buried_emitters(self) -> None:
        """A closed room is fine when a destination is in it too, and a tank when there is none."""
        if self.flock.body == "swimmer" and not self.arbiter.destinations:
            return
        for spawner in self.spawners:
            step, colliders = spawner.first_step, self.colliders
            if colliders and spawner.emitter.count and spawner.emitter.shape != "mesh":
                label, places = colliders.enclosure(spawner.centre(step), step), self.arbiter.destinations
                if label and all(colliders.enclosure(place.centre(step), step) != label for place in places):
                    self.warnings[
                        f"Emitter {spawner.label} is buried in obstacle {label}, so flock"
                        f" {self.flock.label(self.index)} cannot get out. Move the emitter"
                    ] = None

    def _warn_of_a_small_range(self) -> None:
        flock, is_free = self.flock, not (self.volumes or self.arbiter.behaviours)
        if is_free and 0 < flock.roam < 0.8 * (needed := flock.least_range(flock.count)):
            name = flock.label(self.index)
            self.warnings[
                f"Flock {name} is crowded in its Roam Distance of {flock.roam:g} m. Raise that to about {needed:.0f} m"
            ] = None

    def _warn_of_a_small_volume(self, labels: list[str]) -> None:
        """Even its slowest turn does not fit."""
        flock = self.flock
        if len(labels) != 1 or flock.abilities.can_stop or not flock.count:
            return
        slowest = flock.lowest_speed * flock.speed
        needed = 2 * slowest**2 / (CRAMPED_SHARE * float(hardest_turn(flock, slowest))) + 2 * flock.span
        if 2 * self.volumes[0](self.spawners[0].first_step).room < 0.6 * needed:
            self.warnings[
                f"Volume {labels[0]} is too small for flock {flock.label(self.index)} to turn in."
                f" Make it about {math.ceil(needed)} m wide, or lower the flock's Speed"
            ] = None

    def at(self, step: int) -> "FlockModel":
        """With the values that the flock's keyed settings have on that step."""
        if not self.flock.mood_keys or (flock := self.flock.at(self.clock.frame(step))) is self.flock:
            return self
        model = copy(self)
        model.flock, model.traits, model.arbiter = flock, traits_of(flock), self.arbiter.with_settings(flock)
        model.rules = _rules_of(model.traits)
        return model

    def weights_at(self, step: int) -> dict[str, float]:
        return self._first_weights | {name: float(track.at(step)) for name, track in self._keyed_weights.items()}

    def bounds(self, step: int) -> Bounds | None:
        if self.volumes:
            spaces = [volume(step) for volume, until in zip(self.volumes, self._exits, strict=True) if step < until]
            return Bounds(spaces, self.flock.span) if spaces else None
        if self.flock.roam:
            return Bounds.of_range(
                self.flock, np.concatenate([spawner.centre(step) for spawner in self.spawners], axis=1)
            )
        return None

    def with_state(self, newborn: Boids, living: Boids | None, step: int) -> Boids:
        """The newborn, with the per-boid arrays of every module that this flock uses."""
        parts = {slot.name: slot.kind.blank(len(newborn)) for slot in self._slots}
        newborn.parts = parts | {PERCEPTION.name: blank_perception(self.flock, len(newborn))}
        return self.arbiter.with_state(newborn, living, step)

    def first_state(self) -> FlockState:
        births = np.concatenate([spawner.times for spawner in self.spawners])
        return FlockState(self.with_state(Boids.blank(0), None, 0), Previous.blank(0), Shown.blank(0), births)


def _rules_of(traits: list[Trait]) -> Rules:
    quick = [rule for trait in traits for rule in trait.rules()]
    return by_priority(quick, [rule for trait in traits for rule in trait.slow_rules()])


class Model:
    def __init__(self, shot: Shot) -> None:
        self.shot, self.period = shot, period_of(shot)
        self.clock = Clock(shot.first_birth_frame, shot.frame_count / (self.period * STEP) if shot.loop else shot.fps)
        self.flocks = [FlockModel(shot, index, copy(self.clock)) for index in range(len(shot.flocks))]
        self.first_step = min(spawner.first_step for flock in self.flocks for spawner in flock.spawners) - 1
        self.frame_times = self.clock.times(np.arange(shot.frame_start, shot.frame_end + 1))
        if shot.loop:
            self.first_step = min(self.first_step, math.floor(self.frame_times[0]) - 1)
        self.last_step = math.ceil(self.frame_times[-1])

    @property
    def warnings(self) -> tuple[str, ...]:
        of_flocks = (text for flock in self.flocks for text in flock.warnings)
        return tuple(dict.fromkeys((*(unlooped(self.shot) if self.shot.loop else ()), *of_flocks)))

    def first_state(self) -> State:
        return State(self.first_step, self.shot.frame_start, tuple(flock.first_state() for flock in self.flocks))

    def cast(self) -> Cast:
        spawners = [spawner for flock in self.flocks for spawner in flock.spawners]
        homes = np.concatenate([spawner.centre(spawner.first_step) for spawner in spawners], axis=1).T
        return Cast(
            flock=np.repeat(np.arange(len(self.flocks), dtype=np.int32), [flock.count for flock in self.shot.flocks]),
            size=np.concatenate([sizes_of(flock.flock, flock.rng) for flock in self.flocks]),
            waiting_place=np.repeat(homes.astype(np.float32), [spawner.emitter.count for spawner in spawners], axis=0),
        )
