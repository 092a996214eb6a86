"""The shot: plain, checked, frozen data, and all that the solver may know."""

from dataclasses import dataclass

from ..errors import FlockError
from .adjustments import Nudge, Pin
from .direction import Encounter, Formation, Network, Path, Pattern, Perch, Roost, Strike, Vortex, Wind
from .flocks import MAX_BOIDS, Flock
from .kinds import ListOf, Number, Switch
from .placed import FRAME, Goal, Influence, Obstacle, Volume
from .settings import REQUIRED, Group, Section, setting, settings_of

SHOT_VERSION = 1
MAX_FRAMES = 1_000_000
MAX_LEAD_IN_SECONDS = 3600
MIN_LOOP_SECONDS = 1


@dataclass(frozen=True, eq=False)
class Shot(Section):
    version: int = setting(Number(1, SHOT_VERSION, whole=True), SHOT_VERSION, "Version", "The file's format version")
    fps: float = setting(Number(0.1, 10_000), 24, "Frame Rate", "Frames in a second")
    frame_start: int = setting(FRAME, 1, "Start", "The first frame")
    frame_end: int = setting(FRAME, 250, "End", "The last frame, which is included")
    seed: int = setting(Number(0, 2**31 - 1, whole=True), 1, "Seed", "Each seed gives another take of the same shot")
    loop: bool = setting(Switch(), False, "Loop", "The last frame leads into the first, so that the flight repeats")
    flocks: tuple[Flock, ...] = setting(ListOf(Group(Flock)), REQUIRED, "Flocks", "The flocks in the shot")
    goals: tuple[Goal, ...] = setting(ListOf(Group(Goal)), [], "Goals", "Where boids go")
    volumes: tuple[Volume, ...] = setting(ListOf(Group(Volume)), [], "Volumes", "Spaces that boids stay inside")
    obstacles: tuple[Obstacle, ...] = setting(ListOf(Group(Obstacle)), [], "Obstacles", "Meshes that boids fly around")
    paths: tuple[Path, ...] = setting(ListOf(Group(Path)), [], "Paths", "Curves that boids follow")
    patterns: tuple[Pattern, ...] = setting(
        ListOf(Group(Pattern)), [], "Patterns", "Shapes, such as a zigzag, that each boid flies from where it is"
    )
    networks: tuple[Network, ...] = setting(ListOf(Group(Network)), [], "Networks", "Waypoints patrolled at random")
    encounters: tuple[Encounter, ...] = setting(ListOf(Group(Encounter)), [], "Encounters", "Leaders, prey and threats")
    perches: tuple[Perch, ...] = setting(ListOf(Group(Perch)), [], "Perches", "Where boids land")
    formations: tuple[Formation, ...] = setting(ListOf(Group(Formation)), [], "Formations", "Shapes that boids form")
    strikes: tuple[Strike, ...] = setting(ListOf(Group(Strike)), [], "Strikes", "Where and when a hunter strikes")
    winds: tuple[Wind, ...] = setting(ListOf(Group(Wind)), [], "Winds", "Moving air")
    vortices: tuple[Vortex, ...] = setting(
        ListOf(Group(Vortex)), [], "Vortices", "Hollow funnels that boids fly round", since="0.3"
    )
    roosts: tuple[Roost, ...] = setting(
        ListOf(Group(Roost)), [], "Roosts", "Reeds or trees that a flock pours down into", since="0.3"
    )
    pins: tuple[Pin, ...] = setting(
        ListOf(Group(Pin)), [], "Pins", "Points that one boid passes on a frame", shapes_take=False, since="0.3"
    )
    nudges: tuple[Nudge, ...] = setting(
        ListOf(Group(Nudge)), [], "Nudges", "Moves of the same take", shapes_take=False, since="0.3"
    )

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
        if self.loop and self.frame_count < MIN_LOOP_SECONDS * self.fps:
            raise FlockError(f"loop: {self.frame_count} frames are too few; a loop lasts at least {MIN_LOOP_SECONDS} s")
        self._check_birth_frames()
        self._check_names()
        self._check_marks()
        self._check_adjustments()

    def _check_adjustments(self) -> None:
        span, taken = f"outside the shot's frames, {self.frame_start} to {self.frame_end}", set()
        for at, pin in enumerate(self.pins):
            flocks = tuple(index for index, flock in enumerate(self.flocks) if pin.acts_on(flock.name))
            if not self.frame_start <= pin.frame <= self.frame_end:
                raise FlockError(f"pins[{at}].frame: {pin.frame} is {span}")
            if pin.index is not None and pin.index >= (count := sum(self.flocks[index].count for index in flocks)):
                raise FlockError(f"pins[{at}].index: there is no boid {pin.index}; they are numbered 0 to {count - 1}")
            if pin.index is not None and (flocks, pin.index, pin.frame) in taken:
                raise FlockError(f"pins[{at}].frame: boid {pin.index} has another pin on frame {pin.frame}")
            taken.add((flocks, pin.index, pin.frame))
        for at, nudge in enumerate(self.nudges):
            if nudge.frame_start is not None and nudge.frame_start > self.frame_end:
                raise FlockError(f"nudges[{at}].frame_start: {nudge.frame_start} is {span}")
            if nudge.frame_end is not None and nudge.frame_end < self.frame_start:
                raise FlockError(f"nudges[{at}].frame_end: {nudge.frame_end} is {span}")

    def _check_marks(self) -> None:
        span = f"outside the shot's frames, {self.frame_start} to {self.frame_end}"
        for group in INFLUENCES:
            for at, item in enumerate(getattr(self, group)):
                for name in ("arrive_frame", "exit_frame"):
                    if (
                        frame := getattr(item, name, None)
                    ) is not None and not self.frame_start <= frame <= self.frame_end:
                        raise FlockError(f"{group}[{at}].{name}: {frame} is {span}")
        for at, volume in enumerate(self.volumes):
            if self.loop and volume.exit_frame is not None:
                raise FlockError(
                    f"volumes[{at}].exit_frame: boids that stay out cannot loop. Remove it, or turn Loop off"
                )
        for at, shape in enumerate(self.formations):
            if shape.frame_start is not None and shape.frame_start > self.frame_end:
                raise FlockError(f"formations[{at}].frame_start: {shape.frame_start} is {span}")
            if shape.frame_end is not None and shape.frame_end < self.frame_start:
                raise FlockError(f"formations[{at}].frame_end: {shape.frame_end} is {span}")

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
        for group in (*INFLUENCES, *ADJUSTMENTS):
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


_LISTS = {
    name: declared.kind.inner for name, declared in settings_of(Shot).items() if isinstance(declared.kind, ListOf)
}
ADJUSTMENTS = "pins", "nudges"  # the solver knows nothing of these
INFLUENCES = tuple(
    name
    for name, inner in _LISTS.items()
    if isinstance(inner, Group) and issubclass(inner.section, Influence) and name not in ADJUSTMENTS
)
