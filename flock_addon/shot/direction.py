"""The settings of what a director asks for: paths, patterns, networks, encounters, perches and wind."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import FlockError
from .keyed import Keyed
from .kinds import MAX_COORDINATE, Choice, Edges, Faces, Keyable, ListOf, Moves, Number, Points, Switch, Text, Vector
from .placed import FRAME, WEIGHT, Deforming, Influence, check_faces
from .polygons import Polygons
from .settings import REQUIRED, setting

LENGTH = Number(0.001, MAX_COORDINATE, "m")
REACH = Keyable(Number(0, MAX_COORDINATE, "m"))
LEAST_SPACING = 0.2
PATH_ENDS = {
    "vanish": "Boids fly it once and disappear",
    "fly_on": "Boids fly it once and are then free",
    "loop": "Boids fly it again and again",
    "patrol": "Boids fly it back and forth",
}
PATTERN_SHAPES = {
    "square": "Four equal sides",
    "zigzag": "Left and right of a straight line",
    "circle": "Round and round",
    "spiral": "A climbing circle",
    "offsets": "A table of points, or in Blender a curve, taken from wherever the boid is",
    "moves": "A list of instructions",
}
ACTIONS = {
    "follow": "Fly behind it, at its pace",
    "seek": "Chase it, aiming where it is",
    "pursue": "Chase it, aiming where it is going to be",
    "flee": "Fly away from where it is",
    "evade": "Fly away from where it is going to be",
}
VORTEX_DIRECTIONS = {"anticlockwise": "As seen from above", "clockwise": "As seen from above"}
VORTEX_ENDS = {
    "stay": "Boids go up and down in it, and keep it full",
    "fly_on": "Boids leave it and are then free",
    "vanish": "Boids disappear",
}
WIND_KINDS = {"wind": "Blows along its Z axis", "vortex": "Whirls around its Z axis", "turbulence": "Gusts every way"}


@dataclass(frozen=True, eq=False)
class Triggerable(Influence):
    """A state that each boid enters and leaves by itself. All of its triggers must hold for it to enter."""

    weight: Keyed = setting(WEIGHT, 1, "Weight", "How strongly boids react to it. At 0 they ignore it")
    reach: Keyed = setting(REACH, 0, "Trigger Distance", "Only boids this near react to it. 0 is no limit")
    chance: float = setting(
        Number(0, 1), 1, "Join per Second", "The fraction of the boids that join in each second. At 1, all join at once"
    )
    quit_chance: float = setting(
        Number(0, 1), 0, "Quit per Second", "The fraction of the boids that quit in each second"
    )
    delay: float = setting(Number(0, 600, "s"), 0.1, "Delay", "About how long a boid takes to react")
    blend: float = setting(Number(0.01, 60, "s"), 0.4, "Blend", "How long a boid takes to ease in and out")


@dataclass(frozen=True, eq=False)
class Timed(Triggerable):
    frame_start: int | None = setting(FRAME, None, "Start", "Boids ignore it before this frame")
    frame_end: int | None = setting(FRAME, None, "End", "Boids ignore it from this frame on")

    @property
    def frames(self) -> tuple[int | None, int | None]:
        return self.frame_start, self.frame_end


def check_edges(edges: np.ndarray, count: int, prefix: str) -> None:
    for at in np.flatnonzero((edges >= count).any(axis=1))[:1]:
        raise FlockError(f"{prefix}edges[{at}]: index {edges[at].max()} is out of range; there are {count} vertices")


@dataclass(frozen=True, eq=False)
class Path(Timed, Deforming):
    shape_setting = "points"

    points: np.ndarray = setting(
        Keyable(Points()), REQUIRED, "Points", "Its control points, in order; keying them deforms it"
    )
    radius: Keyed = setting(Keyable(LENGTH), 2, "Radius", "Half the width of the stream of boids")
    radii: tuple[float, ...] = setting(
        ListOf(Number(0, 1000)), [], "Radii", "For each point, a multiplier for the radius"
    )
    smooth: bool = setting(Switch(), False, "Smooth", "Join the points by arcs instead of straight lines")
    on_arrival: str = setting(Choice(PATH_ENDS), "vanish", "At the End", "What a boid does at the end of the path")
    arrive_frame: int | None = setting(
        FRAME, None, "Arrive Frame", "Half of the flock has reached the end, or flown one lap, on this frame"
    )

    def check(self, prefix: str) -> None:
        if len(self.points) < 2 or np.ptp(self.points, axis=0).max() < 1e-6:
            raise FlockError(f"{prefix}points: a path needs two or more different points")
        if self.radii and len(self.radii) != len(self.points):
            raise FlockError(f"{prefix}radii: there are {len(self.radii)} for {len(self.points)} points")


@dataclass(frozen=True, eq=False)
class Pattern(Timed):
    shape: str = setting(
        Choice(PATTERN_SHAPES),
        "circle",
        "Shape",
        "The shape to fly. With several patterns, each boid picks one at random",
    )
    length: float = setting(LENGTH, 20, "Size", "The side of a square or zigzag, or the width of a circle or spiral")
    offsets: np.ndarray = setting(Points(), [], "Offsets", "Points to pass: ahead, left and up from where it starts")
    moves: str = setting(
        Moves(), "ahead 20, turn 180", "Moves",
        "Such as: ahead 20, turn -90, climb 30. Ahead is in metres; turn (left) and climb are in degrees",
    )  # fmt: skip

    def check(self, prefix: str) -> None:
        if self.shape == "offsets" and not self.offsets.any():
            raise FlockError(f"{prefix}offsets: this shape needs a point away from the start")


@dataclass(frozen=True, eq=False)
class Network(Timed):
    vertices: np.ndarray = setting(Points(), REQUIRED, "Vertices", "The waypoints")
    edges: np.ndarray = setting(Edges(), REQUIRED, "Edges", "Pairs of waypoints that boids may fly between")
    radius: Keyed = setting(Keyable(LENGTH), 2, "Radius", "A boid has reached a waypoint once it is this near")

    def check(self, prefix: str) -> None:
        if not len(self.edges):
            raise FlockError(f"{prefix}edges: a network needs at least one edge")
        check_edges(self.edges, len(self.vertices), prefix)


@dataclass(frozen=True, eq=False)
class Encounter(Timed):
    action: str = setting(Choice(ACTIONS), "flee", "Action", "What boids do about it")
    other_flock: str | None = setting(Text(), None, "Other Flock", "React to this flock's boids, not to a location")
    reach: Keyed = setting(
        REACH, 15, "Trigger Distance", "Boids react when it is this near, and stop a little farther away. 0 is no limit"
    )
    catch_radius: float = setting(
        LENGTH, 0.5, "Catch Radius", "A chasing boid that gets this near has caught it, and stops chasing"
    )
    prey_vanishes: bool = setting(Switch(), False, "Prey Vanishes", "A boid that is caught disappears")
    body: np.ndarray = setting(
        Vector("m", low=0), [0, 0, 0], "Body Size",
        "The full size on each axis of a threat's oval body, which no boid enters. All zeros is a point",
    )  # fmt: skip
    alarm: float = setting(
        Number(0, 0.99),
        0.8,
        "Panic Spread",
        "How much a fleeing boid makes its neighbours flee too. At 0, only those that see the threat flee",
    )


@dataclass(frozen=True, eq=False)
class Perch(Triggerable, Deforming):
    vertices: np.ndarray = setting(Keyable(Points()), REQUIRED, "Vertices", "Its points; keying them deforms it")
    faces: Polygons = setting(Faces(), [], "Faces", "Polygons; boids land on those that are near enough to level")
    edges: np.ndarray = setting(Edges(), [], "Edges", "Wires, ridges and branches, as pairs of vertex indices")
    density: tuple[float, ...] = setting(
        ListOf(Number(0, 1)), [], "Density", "For each vertex, how much boids like to sit there; at 0 they never do"
    )
    spacing: float = setting(
        Number(0, 100, usual=5), 0, "Spacing",
        "Wingspans from one seat to the next. 0 is 1.15, or down to 0.5 on wires and branches that are short of seats",
    )  # fmt: skip
    restlessness: float = setting(
        Number(0, 5, usual=2), 0, "Restlessness", "How much landed boids walk, peck, shuffle and fly off. 0 sits still"
    )
    stay: float = setting(
        Number(0, 1e6, "s", usual=60), 0, "Time to Stay", "About how long each sits before it leaves. 0 is no limit"
    )
    share: float = setting(
        Number(0, 1), 1, "Share", "The fraction of the flock that lands here. The rest stay up", since="0.3"
    )
    land_frame: int | None = setting(FRAME, None, "Start Descent", "Boids start to come down on this frame")
    arrive_frame: int | None = setting(FRAME, None, "Landed By", "Every boid that lands here is down by this frame")
    leave_frame: int | None = setting(
        FRAME, None, "Take Off", "Boids start to take off on this frame, one after another"
    )
    hang: bool = setting(Switch(), False, "Hang", "Hang head down from the underside, as bats do")
    water: bool = setting(
        Switch(), False, "Water", "Boids float on it and ride its waves, instead of standing", since="0.3"
    )
    start_perched: bool = setting(Switch(), False, "Start Perched", "Boids are born sitting here, while there is room")
    delay: float = setting(Number(0, 600, "s"), 1, "Delay", "About how long a boid takes to react")

    @property
    def frames(self) -> tuple[int | None, int | None]:
        return self.land_frame, self.leave_frame

    def check(self, prefix: str) -> None:
        check_faces(self.faces, len(self.vertices), prefix)
        check_edges(self.edges, len(self.vertices), prefix)
        if not len(self.faces.sizes) and not len(self.edges):
            raise FlockError(f"{prefix}faces: a perch needs a face or an edge")
        if self.density and len(self.density) != len(self.vertices):
            raise FlockError(f"{prefix}density: there are {len(self.density)} for {len(self.vertices)} vertices")
        if self.water and self.hang:
            raise FlockError(f"{prefix}water: boids cannot both float and hang. Turn off Water or Hang")
        if 0 < self.spacing < LEAST_SPACING:
            raise FlockError(f"{prefix}spacing: must be 0 for automatic, or at least {LEAST_SPACING}")


@dataclass(frozen=True, eq=False)
class Formation(Timed):
    frame_start: int | None = setting(
        FRAME, None, "Formed", "The shape is complete on this frame; boids gather before it"
    )
    frame_end: int | None = setting(FRAME, None, "Dissolve", "The shape holds until this frame")
    vertices: Keyed = setting(Keyable(Points()), REQUIRED, "Vertices", "Its points; keying them deforms it")
    faces: Polygons = setting(Faces(), [], "Faces", "The polygons that boids fill")
    edges: np.ndarray = setting(
        Edges(), [], "Edges", "Lines that boids fill, as pairs of vertex indices, if it has no faces"
    )
    depth: float = setting(
        Number(0, MAX_COORDINATE, "m"), 0, "Depth",
        "The space that boids may use in front of the shape and behind it. 0 is as much as the flock needs",
    )  # fmt: skip

    def check(self, prefix: str) -> None:
        count = self.vertices.values.shape[1]
        check_faces(self.faces, count, prefix)
        check_edges(self.edges, count, prefix)
        if self.frame_start is not None and self.frame_end is not None and self.frame_end < self.frame_start:
            raise FlockError(
                f"{prefix}frame_end: {self.frame_end} is before the shape is formed, on {self.frame_start}"
            )
        if not any(self.sizes(vertices).sum() > 1e-9 for vertices in self.vertices.values):
            raise FlockError(f"{prefix}faces: the shape has no area to fill")

    @cached_property
    def triangles(self) -> np.ndarray:
        """Rows of three vertex indices. An edge names its end twice."""
        return self.faces.triangles(self.vertices.values[0]) if len(self.faces.sizes) else self.edges[:, [0, 1, 1]]

    def sizes(self, vertices: np.ndarray) -> np.ndarray:
        """The area of each triangle, or the length of each edge."""
        a, b, c = vertices[self.triangles].transpose(1, 0, 2)
        return np.linalg.norm(np.cross(b - a, c - a) / 2 if len(self.faces.sizes) else b - a, axis=1)


@dataclass(frozen=True, eq=False)
class Strike(Triggerable):
    arrive_frame: int = setting(FRAME, 120, "Strike Frame", "A hunter dives through its prey here, on this frame")

    @property
    def frames(self) -> tuple[int | None, int | None]:
        return None, None


@dataclass(frozen=True, eq=False)
class Vortex(Timed):
    """Its location is the middle of its base, and it stands along its Z axis."""

    height: Keyed = setting(Keyable(LENGTH), 20, "Height", "From the bottom of the funnel to its top")
    radius_bottom: Keyed = setting(Keyable(LENGTH), 4, "Bottom Radius", "To the middle of the wall, at the bottom")
    radius_top: Keyed = setting(Keyable(LENGTH), 9, "Top Radius", "To the middle of the wall, at the top")
    wall: Keyed = setting(Keyable(LENGTH), 3, "Wall", "The thickness of the wall, in which boids fly")
    direction: str = setting(Choice(VORTEX_DIRECTIONS), "anticlockwise", "Direction", "The way that boids fly round")
    rise: Keyed = setting(
        Keyable(Number(-1, 1)), 0.15, "Rise",
        "The height gained for each metre flown. Below 0, boids enter at the top and sink",
    )  # fmt: skip
    on_arrival: str = setting(Choice(VORTEX_ENDS), "stay", "At the End", "What a boid does at the far end")


@dataclass(frozen=True, eq=False)
class Roost(Timed):
    """Its location is on the ground, in the middle of the reeds or trees."""

    radius: float = setting(LENGTH, 12, "Radius", "Half the width of the reeds or trees")
    height: float = setting(LENGTH, 3, "Height", "The height of the reeds or trees. Boids vanish well below their tops")
    duration: float = setting(Number(0.5, 600, "s"), 15, "Duration", "About how long the flock takes to pour down")


@dataclass(frozen=True, eq=False)
class Wind(Influence):
    weight: Keyed = setting(WEIGHT, 1, "Weight", "How much of this wind the boids feel")
    kind: str = setting(Choice(WIND_KINDS), "wind", "Kind", "How the air moves")
    strength: Keyed = setting(Keyable(Number(-1000, 1000, "m/s")), 1, "Strength", "The speed of the air")
    gust_size: float = setting(LENGTH, 10, "Gust Size", "The width of turbulence's gusts")
    reach: Keyed = setting(REACH, 0, "Max Distance", "The air is still beyond this distance. 0 is no limit")
    falloff: float = setting(Number(0, 10), 0, "Falloff", "The speed is divided by 1 + the distance, to this power")
