"""The settings of a flock, its rule weights and its emitters."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import FlockError
from .bodies import BODIES, Body
from .instincts import Instincts
from .keyed import Keyed
from .kinds import Choice, Faces, Keyable, ListOf, Number, Points, Switch, Text, Vector
from .placed import FRAME, SHAPES, WEIGHT, Deforming, Placed, check_faces
from .polygons import Polygons
from .settings import BY_SPECIES, REQUIRED, Group, Section, setting
from .species import SPECIES
from .traits import Traits

MAX_BOIDS = 5_000_000
LEAST_RANGE = 0.001
SPECIES_CHOICE = Choice({name: species.about for name, species in SPECIES.items()})
BODY_CHOICE = Choice({name: body.about for name, body in BODIES.items()})
DEFAULT_SPECIES = "bat"
MOOD = ("speed", "spacing", "restlessness")


@dataclass(frozen=True, eq=False)
class Weights(Section):
    separation: Keyed = setting(WEIGHT, 1, "Separation", "How strongly boids keep apart and avoid hitting each other")
    alignment: Keyed = setting(WEIGHT, 1, "Alignment", "How quickly boids match their neighbours' direction and speed")
    cohesion: Keyed = setting(
        WEIGHT, 1, "Cohesion", "How strongly boids at the edge, and lost ones, return to the flock"
    )
    wander: Keyed = setting(WEIGHT, 1, "Wander", "How much each boid drifts from side to side by itself")
    leader: Keyed = setting(
        WEIGHT, 0, "Leader", "How strongly boids follow those ahead. A boid with nobody ahead leads"
    )
    goal: Keyed = setting(WEIGHT, 1, "Goal", "How strongly boids steer toward their goal")
    volume: Keyed = setting(
        WEIGHT, 1, "Volume", "How strongly boids turn back at the edge of their volume or Roam Distance"
    )
    obstacle: Keyed = setting(
        WEIGHT, 1, "Obstacle", "How strongly boids steer around obstacles. Even at 0 they never pass through one"
    )


@dataclass(frozen=True, eq=False)
class Emitter(Placed, Deforming):
    shape: str = setting(
        Choice(SHAPES | {"mesh": "The surface of a mesh"}), "box", "Shape", "Where in the emitter boids are born"
    )
    size: Keyed = setting(
        Keyable(Vector("m", low=0)), [4, 4, 4], "Size",
        "Full width on each axis. Boids that do not fit are born just around it",
    )  # fmt: skip
    vertices: np.ndarray = setting(
        Keyable(Points()), [], "Vertices", "The points of a mesh emitter; keying them deforms it"
    )
    faces: Polygons = setting(Faces(), [], "Faces", "The polygons of a mesh emitter; boids leave from their front")
    count: int = setting(
        Number(0, MAX_BOIDS, whole=True), 200, "Count", "The total number of boids that this emitter makes"
    )
    direction: np.ndarray = setting(
        Vector(), [0, 0, 0], "Direction", "Which way new boids fly, on the emitter's own axes. All zeros is random"
    )
    frame_start: int | None = setting(FRAME, None, "Start", "The frame of the first birth; by default the shot's first")
    frame_end: int | None = setting(FRAME, None, "End", "The frame of the last birth; by default all come at once")
    # Its Count, if followers fill that in. Then `count` is the simulated ones alone.
    shown: int | None = field(default=None, metadata={"since": "0.3"})

    def stored(self, name: str) -> Any:
        return self.shown if name == "count" and self.shown is not None else super().stored(name)

    def check(self, prefix: str) -> None:
        check_faces(self.faces, len(self.vertices), prefix)
        if self.shape == "mesh" and not len(self.faces.sizes):
            raise FlockError(f"{prefix}faces: a mesh emitter needs at least one face")

    def birth_frames(self, first_frame: int) -> tuple[int, int]:
        start = first_frame if self.frame_start is None else self.frame_start
        return start, start if self.frame_end is None else self.frame_end


@dataclass(frozen=True, eq=False)
class Flock(Section):
    name: str = setting(Text(), "", "Name", "What messages, goals, volumes and obstacles call this flock")
    species: str = setting(
        SPECIES_CHOICE, DEFAULT_SPECIES, "Species", "The kind of animal. It sets the defaults of the other settings"
    )
    speed: float = setting(Keyable(Number(0.01, 1000, "m/s")), BY_SPECIES, "Speed", "The usual speed of the boids")
    radius: float = setting(
        Number(0.001, 100, "m"), BY_SPECIES, "Half Wingspan", "Half of the Wingspan that the panel shows"
    )
    spacing: float = setting(
        Keyable(Number(1, 100, "spans")),
        BY_SPECIES,
        "Spacing",
        "The distance that boids try to keep between them, in wingspans",
    )
    restlessness: float = setting(
        Keyable(Number(0, 2)),
        1,
        "Restlessness",
        "How often boids turn and dive by themselves. Starlings go from a calm sheet at 0 to wild folds at 2",
    )
    agility: float = setting(Number(0.5, 2), 1, "Agility", "How quickly boids react, and how sharply they turn")
    hunts: bool = setting(
        Switch(), BY_SPECIES, "Hunts", "Dive through the largest flock of smaller animals, which move out of the way"
    )
    variation: float = setting(
        Number(0, 0.5), 0.1, "Variation", "How much boids differ in size. Their speed differs by half as much"
    )
    roam: float = setting(
        Number(0, 100_000, "m"), 0, "Roam Distance",
        "How far boids may go from their emitter when they have no goal or volume. 0 is no limit",
    )  # fmt: skip
    preroll: float = setting(
        Number(0, 600, "s"), 0, "Pre-roll",
        "Start the flight this long before the first frame, so that the flock has its natural shape by then",
    )  # fmt: skip
    auto_preroll: bool = setting(
        Switch(), False, "Auto Pre-roll",
        "Starlings and geese that are born at the start are already in their natural shape, at their emitter."
        " A Pre-roll replaces this",
        since="0.3",
    )  # fmt: skip
    neighbours: int = setting(
        Number(1, 32, whole=True), BY_SPECIES, "Neighbours", "How many of the nearest boids each boid reacts to"
    )
    view_distance: float = setting(
        Number(1, 1000, "spans"), BY_SPECIES, "View Distance", "How far a boid sees its neighbours, in wingspans"
    )
    view_angle: float = setting(
        Number(1, 360, "°"),
        BY_SPECIES,
        "View Angle",
        "The full width of a boid's view; the rest is a blind spot behind it",
    )
    rejoin_distance: float = setting(
        Number(0, 100_000, "spans"), BY_SPECIES, "Rejoin Distance",
        "Strays return to the flock from this far, in wingspans",
    )  # fmt: skip
    body: str = setting(BODY_CHOICE, BY_SPECIES, "Movement", "Whether boids fly, hover, swim or walk")
    lowest_speed: float = setting(
        Number(0.05, 1), BY_SPECIES, "Lowest Speed", "The slowest flight, as a fraction of Speed"
    )
    top_speed: float = setting(Number(1, 5), BY_SPECIES, "Top Speed", "The fastest flight, as a multiple of Speed")
    acceleration: float = setting(
        Number(0.1, 100, "g"),
        BY_SPECIES,
        "Acceleration",
        "The limit on turning, braking and speeding up, in multiples of gravity",
    )
    turn_rate: float = setting(Number(5, 720, "°/s"), BY_SPECIES, "Turn Rate", "The most that a boid turns in a second")
    climb_angle: float = setting(
        Number(1, 90, "°"), BY_SPECIES, "Climb Angle", "The steepest climb or dive; 90° allows vertical flight"
    )
    banking: float = setting(Number(0, 2), 1, "Banking", "How far boids lean into turns; 1 is a balanced turn")
    clearance: float = setting(
        Number(0.1, 100, "spans"), BY_SPECIES, "Clearance",
        "The gap that boids try to keep between wing tip and obstacle, in wingspans",
    )  # fmt: skip
    find_routes: bool = setting(
        Switch(), True, "Find Routes", "Find the way around walls, out of dead ends and through openings"
    )
    avoids_flocks: bool = setting(
        Switch(), True, "Avoid Other Flocks", "Avoid the boids of other flocks. The smaller animal moves aside most"
    )
    followers: int = setting(
        Number(0, 999, whole=True), 0, "Followers",
        "Extra boids drawn for each one of the Count. They need no new bake, and do not change the take",
        shapes_take=False,
    )  # fmt: skip
    auto_followers: bool = setting(
        Switch(), False, "Auto Followers", "Simulate only some of a large Count, and draw the rest as followers",
        shapes_take=False, since="0.3",
    )  # fmt: skip
    simulated: int = setting(
        Number(0, MAX_BOIDS, whole=True), 0, "Simulated",
        "With Auto Followers, the most boids that are simulated. At 0, Flock chooses",
        shapes_take=False, since="0.3",
    )  # fmt: skip
    weights: Weights = setting(
        Group(Weights), {}, "Weights", "The strength of each rule: 1 is the species' default and 0 is off"
    )
    traits: Traits = setting(
        Group(Traits), {}, "Traits", "Multipliers for the species' habits. One that the species lacks does nothing"
    )
    emitters: tuple[Emitter, ...] = setting(ListOf(Group(Emitter)), REQUIRED, "Emitters", "Where boids are born")
    # The settings of its mood are plain numbers, as they are at first. Any keys that they have are here.
    mood_keys: tuple[tuple[str, Keyed], ...] = ()
    # Where followers fill in its Count: how many each emitter simulates, and how many times further apart those keep.
    guide_counts: tuple[int, ...] = field(default=(), compare=False)
    widening: float = field(default=1.0, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "auto_preroll", self.auto_preroll and not self.preroll)
        for name in MOOD:
            if isinstance(keyed := getattr(self, name), Keyed):
                object.__setattr__(self, name, float(keyed.values[0]))
                object.__setattr__(self, "mood_keys", (*self.mood_keys, *[(name, keyed)] * keyed.is_animated))

    def stored(self, name: str) -> Any:
        value = getattr(self, name)
        return dict(self.mood_keys).get(name, Keyed.constant(np.array(value))) if name in MOOD else value

    def at(self, frame: float) -> "Flock":
        """In the mood that it has on that frame."""
        mood: dict[str, Any] = {name: keyed.at(frame) for name, keyed in self.mood_keys}
        return replace(self, **mood) if any(getattr(self, name) != value for name, value in mood.items()) else self

    def at_its_fastest(self) -> "Flock":
        speed = self.stored("speed")
        return self.at(speed.frames[speed.values.argmax()]) if speed.is_animated else self

    @classmethod
    def defaults(cls, data: dict[str, Any], prefix: str) -> dict[str, Any]:
        return SPECIES[SPECIES_CHOICE.read(data.get("species", DEFAULT_SPECIES), f"{prefix}species")].settings

    def check(self, prefix: str) -> None:
        if not self.emitters:
            raise FlockError(f"{prefix}emitters: the flock has no emitter")
        if 0 < self.roam < LEAST_RANGE:
            raise FlockError(f"{prefix}roam: must be 0 for no limit, or at least {LEAST_RANGE} m")
        if self.followers and (drawn := self.count + self.follower_count) > max(MAX_BOIDS, self.count):
            raise FlockError(f"{prefix}followers: that makes {drawn:,} boids, and a flock may show {MAX_BOIDS:,}")

    @property
    def count(self) -> int:
        return sum(emitter.count for emitter in self.emitters)

    @property
    def shown_count(self) -> int:
        """With the followers that fill in its Count."""
        return sum(emitter.stored("count") for emitter in self.emitters)

    @property
    def follower_count(self) -> int:
        """Walkers have none, since nothing would keep them on the ground."""
        return 0 if self.abilities.on_ground else self.shown_count * (1 + self.followers) - self.count

    @cached_property
    def span(self) -> float:
        return 2 * self.radius

    @cached_property
    def gap(self) -> float:
        """The room that a boid likes around it."""
        return self.spacing * self.span * self.widening

    @property
    def view_range(self) -> float:
        return self.view_distance * self.span * self.widening

    @property
    def rejoin_range(self) -> float:
        return self.rejoin_distance * self.span * self.widening

    @cached_property
    def huddling(self) -> float:
        """By how many times its spacing is tighter than its species' own, from 1 to 2."""
        return min(max(float(SPECIES[self.species].settings["spacing"]) / self.spacing, 1), 2)

    def girth(self, count: int) -> float:
        """About how far apart two of so many boids are when the flock is at ease."""
        return 1.15 * self.gap * count ** (1 / 3)

    @cached_property
    def abilities(self) -> Body:
        return BODIES[self.body]

    @property
    def trait_parameters(self) -> dict[str, dict[str, float]]:
        return self.traits.applied_to_parameters(SPECIES[self.species].traits)

    @property
    def turning_radius(self) -> float:
        """Of the tightest turn at cruise speed."""
        return max(self.speed**2 / (self.acceleration * 9.81), self.speed / math.radians(self.turn_rate))

    @property
    def circle_seconds(self) -> float:
        """To fly right round that turn."""
        return 2 * math.pi * self.turning_radius / self.speed

    @property
    def plural(self) -> str:
        return SPECIES[self.species].plural

    @cached_property
    def instincts(self) -> Instincts:
        instincts = self.traits.applied_to_instincts(SPECIES[self.species].instincts)
        return instincts.tempered(self.restlessness, self.agility)

    def label(self, index: int) -> str:
        return repr(self.name) if self.name else f"flocks[{index}]"

    def least_range(self, count: int) -> float:
        return 1.1 * self.gap * count ** (1 / 3)

    def usual_range(self, count: int) -> float:
        """The room that so many need to show what they do."""
        flight = SPECIES[self.species].roam_time * self.speed
        flight *= max(count / 2000, 1) ** 0.25 * max(count / 20_000, 1) ** 0.14  # at last it grows as the flock does
        return round(max(self.least_range(count), 3.5 * self.turning_radius, flight), 1)


def fitted_emitter(flock: Flock, count: int) -> dict[str, Any]:
    """One that holds so many at ease, and stands on the origin, which is often on the ground."""
    width = round(0.9 * flock.gap * count ** (1 / 3), 1)
    emitter = {"count": count, "size": [width, width, width / 2], "location": [0, 0, width / 4 + 3 * flock.span]}
    if not {"column", "swarming"} & flock.trait_parameters.keys():
        # A species that aligns starts aligned, or it would spend its first seconds turning.
        emitter |= {"shape": "sphere", "size": [1.3 * width, 1.3 * width, width / 2], "direction": [1, 0, 0]}
    return emitter


def plain_flock(species: str) -> Flock:
    return Group(Flock).read({"species": species, "emitters": [{}]}, "")
