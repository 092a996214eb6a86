"""The shot: plain, checked, frozen data, and all that the solver may know."""

from dataclasses import dataclass

from ..errors import FlockError
from .direction import Encounter, Network, Path, Pattern, Perch, Wind
from .flocks import MAX_BOIDS, Flock
from .kinds import ListOf, Number
from .placed import FRAME, Goal, Obstacle, Volume
from .settings import REQUIRED, Group, Section, setting

SHOT_VERSION = 1
INFLUENCES = ("goals", "volumes", "obstacles", "paths", "patterns", "networks", "encounters", "perches", "winds")
MAX_FRAMES = 1_000_000
MAX_LEAD_IN_SECONDS = 3600


@dataclass(frozen=True, eq=False)
class Shot(Section):
    version: int = setting(Number(1, SHOT_VERSION, whole=True), SHOT_VERSION, "Version", "The file's format version")
    fps: float = setting(Number(0.1, 10_000), 24, "Frame Rate", "Frames in a second")
    frame_start: int = setting(FRAME, 1, "Start", "The first frame")
    frame_end: int = setting(FRAME, 250, "End", "The last frame, which is included")
    seed: int = setting(Number(0, 2**31 - 1, whole=True), 1, "Seed", "Each seed gives another take of the same shot")
    flocks: tuple[Flock, ...] = setting(ListOf(Group(Flock)), REQUIRED, "Flocks", "Who flies")
    goals: tuple[Goal, ...] = setting(ListOf(Group(Goal)), [], "Goals", "Where boids go")
    volumes: tuple[Volume, ...] = setting(ListOf(Group(Volume)), [], "Volumes", "Spaces that boids stay inside")
    obstacles: tuple[Obstacle, ...] = setting(ListOf(Group(Obstacle)), [], "Obstacles", "Meshes that boids fly round")
    paths: tuple[Path, ...] = setting(ListOf(Group(Path)), [], "Paths", "Curves that boids follow")
    patterns: tuple[Pattern, ...] = setting(
        ListOf(Group(Pattern)), [], "Patterns", "Figures flown from wherever a boid is"
    )
    networks: tuple[Network, ...] = setting(ListOf(Group(Network)), [], "Networks", "Waypoints patrolled at random")
    encounters: tuple[Encounter, ...] = setting(ListOf(Group(Encounter)), [], "Encounters", "Leaders, prey and threats")
    perches: tuple[Perch, ...] = setting(ListOf(Group(Perch)), [], "Perches", "Where boids land")
    winds: tuple[Wind, ...] = setting(ListOf(Group(Wind)), [], "Winds", "Moving air")

    @property
    def frame_count(self) -> int:
        return self.frame_end - self.frame_start + 1

    @property
    def boid_count(self) -> int:
        return sum(flock.count for flock in self.flocks)

    @property
    def first_birth_frame(self) -> int:
        return min(emitter.birth_frames(self.frame_start)[0] for flock in self.flocks for emitter in flock.emitters)

    def check(self, prefix: str) -> None:
        if not self.flocks:
            raise FlockError("flocks: the shot has no flock")
        if self.frame_count < 1:
            raise FlockError(f"frame_end: {self.frame_end} is before frame_start, {self.frame_start}")
        if self.frame_count > MAX_FRAMES:
            raise FlockError(f"frame_end: {self.frame_count:,} frames are past the limit of {MAX_FRAMES:,}")
        if not 0 < self.boid_count <= MAX_BOIDS:
            raise FlockError(f"count: the emitters give {self.boid_count:,} boids; a shot takes 1 to {MAX_BOIDS:,}")
        self._check_birth_frames()
        self._check_names()

    def _check_birth_frames(self) -> None:
        for at, flock in enumerate(self.flocks):
            for index, emitter in enumerate(flock.emitters):
                key = f"flocks[{at}].emitters[{index}]"
                start, end = emitter.birth_frames(self.frame_start)
                if end < start:
                    raise FlockError(f"{key}.frame_end: {end} is before the first birth, on frame {start}")
                if (self.frame_start - start) / self.fps > MAX_LEAD_IN_SECONDS:
                    raise FlockError(f"{key}.frame_start: births may begin at most an hour before the first frame")

    def _check_names(self) -> None:
        flock_names, goal_names = [flock.name for flock in self.flocks], [goal.name for goal in self.goals]
        for group in INFLUENCES:
            for at, item in enumerate(getattr(self, group)):
                for name in item.flocks:
                    if name not in flock_names:
                        raise FlockError(f"{group}[{at}].flocks: there is no flock named {name!r}")
        for at, encounter in enumerate(self.encounters):
            if encounter.other_flock is not None and (found := flock_names.count(encounter.other_flock)) != 1:
                how_many = "more than one" if found else "no"
                raise FlockError(f"encounters[{at}].other_flock: there is {how_many} flock {encounter.other_flock!r}")
        for at, goal in enumerate(self.goals):
            if goal.next is not None and (found := goal_names.count(goal.next)) != 1:
                raise FlockError(f"goals[{at}].next: there is {'more than one' if found else 'no'} goal {goal.next!r}")
