"""The settings of what an artist places: goals, volumes and obstacles."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from ..errors import FlockError
from .keyed import Keyed
from .kinds import (
    MAX_COORDINATE,
    MAX_FRAME,
    Choice,
    Faces,
    Keyable,
    ListOf,
    Matrices,
    Number,
    Points,
    Rotation,
    Text,
    Vector,
)
from .polygons import Polygons
from .settings import REQUIRED, Section, setting

FRAME = Number(-MAX_FRAME, MAX_FRAME, whole=True)
WEIGHT = Keyable(Number(0, 1000, usual=5))
SHAPES = {"box": "A box", "sphere": "A sphere, or an ellipsoid where its sizes differ"}
VOLUME_SHAPES = SHAPES | {"camera": "What a camera sees, between two distances"}
DEPTH = Keyable(Number(0, MAX_COORDINATE, "m"))
ARRIVALS = {
    "vanish": "Boids disappear",
    "circle": "Boids circle around the goal",
    "next": "Boids fly on to the next goal, or fly free if there is none",
    "stay": "Boids stop there. Flyers cannot stop, so they circle around it",
}


def check_faces(faces: Polygons, vertex_count: int, prefix: str) -> None:
    outside = np.flatnonzero((faces.corners < 0) | (faces.corners >= vertex_count))
    if len(outside):
        face = np.searchsorted(np.cumsum(faces.sizes), outside[0], side="right")
        raise FlockError(
            f"{prefix}faces[{face}]: vertex index {faces.corners[outside[0]]} is out of range; "
            f"there are {vertex_count} vertices"
        )


@dataclass(frozen=True, eq=False)
class Placed(Section):
    name: str = setting(Text(), "", "Name", "What messages call it")
    location: Keyed = setting(Keyable(Vector("m")), [0, 0, 0], "Location", "Its centre, or the origin of its vertices")
    rotation: Keyed = setting(Keyable(Rotation()), [1, 0, 0, 0], "Rotation", "How it is turned about its location")

    def label(self, key: str) -> str:
        """What a message calls it: its name, or else its key in the file."""
        return f"'{self.name}'" if self.name else key


@dataclass(frozen=True, eq=False)
class Deforming(Section):
    """One of its settings is points that may be keyed. That holds plain points, as they are at first."""

    shape_setting: ClassVar[str] = "vertices"
    shape_keys: Keyed | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if isinstance(keyed := getattr(self, self.shape_setting), Keyed):
            object.__setattr__(self, self.shape_setting, keyed.values[0])
            object.__setattr__(self, "shape_keys", keyed if keyed.is_animated else None)

    def stored(self, name: str) -> Any:
        value = getattr(self, name)
        return (self.shape_keys or Keyed.constant(value)) if name == self.shape_setting else value


@dataclass(frozen=True, eq=False)
class Influence(Placed):
    flocks: tuple[str, ...] = setting(ListOf(Text()), [], "Flocks", "The flocks that it acts on; none means all")

    def acts_on(self, flock_name: str) -> bool:
        return not self.flocks or flock_name in self.flocks


@dataclass(frozen=True, eq=False)
class Goal(Influence):
    radius: Keyed = setting(
        Keyable(Number(0.001, MAX_COORDINATE, "m")), 2, "Radius", "A boid has arrived once it is this near"
    )
    reach: Keyed = setting(
        Keyable(Number(0, MAX_COORDINATE, "m")),
        0,
        "Trigger Distance",
        "Boids farther away ignore the goal. 0 is no limit",
    )
    on_arrival: str = setting(Choice(ARRIVALS), "vanish", "On Arrival", "What a boid does when it gets there")
    next: str | None = setting(Text(), None, "Next Goal", "The goal to fly on to; by default the one listed after it")
    arrive_frame: int | None = setting(FRAME, None, "Arrive Frame", "Half of the flock has arrived on this frame")
    frame_start: int | None = setting(FRAME, None, "Start", "Boids ignore it before this frame", since="0.3")
    frame_end: int | None = setting(
        FRAME, None, "End", "Boids ignore it from this frame on, and fly on to the next goal", since="0.3"
    )

    def check(self, prefix: str) -> None:
        frames = [
            (name, frame)
            for name in ("frame_start", "arrive_frame", "frame_end")
            if (frame := getattr(self, name)) is not None
        ]
        for (earlier, first), (name, frame) in pairwise(frames):
            if frame <= first:
                raise FlockError(f"{prefix}{name}: {frame} is not after {earlier}, {first}")


@dataclass(frozen=True, eq=False)
class Volume(Influence):
    shape: str = setting(Choice(VOLUME_SHAPES), "box", "Shape", "The shape of the space that boids stay inside")
    size: Keyed = setting(
        Keyable(Vector("m", low=0.001)), REQUIRED, "Size", "Full width on each axis of a box or sphere"
    )
    near: Keyed = setting(DEPTH, 10, "Near", "Boids stay at least this far in front of the camera")
    far: Keyed = setting(DEPTH, 100, "Far", "Boids stay at most this far in front of the camera")
    margin: float = setting(
        Number(0, 0.45), 0, "Margin", "The fraction of the picture's width and height that stays empty on each side"
    )
    fov: Keyed = setting(Keyable(Number(0.1, 179, "°")), 40, "Field of View", "The camera's angle across the picture")
    aspect: float = setting(Number(0.01, 100), 1.778, "Aspect", "The picture's width over its height")
    shift: Keyed = setting(
        Keyable(Vector(length=2)), [0, 0], "Shift", "How far the picture is shifted right and up, in its widths"
    )
    exit_frame: int | None = setting(
        FRAME, None, "Exit Frame", "All boids have flown out by this frame, and they stay out", since="0.3"
    )

    @classmethod
    def defaults(cls, data: dict[str, Any], prefix: str) -> dict[str, Any]:
        return {"size": [1, 1, 1]} if data.get("shape") == "camera" else {}

    def check(self, prefix: str) -> None:
        for frame in (*self.near.frames, *self.far.frames) if self.shape == "camera" else ():
            if (far := self.far.at(frame)) <= (near := self.near.at(frame)):
                raise FlockError(f"{prefix}far: {far:g} m is not beyond near, {near:g} m")


@dataclass(frozen=True, eq=False)
class Obstacle(Influence):
    vertices: Keyed = setting(Keyable(Points()), REQUIRED, "Vertices", "Its points; keying them deforms it")
    faces: Polygons = setting(Faces(), REQUIRED, "Faces", "Its polygons, solid from both sides")
    instances: np.ndarray | None = setting(
        Matrices(), None, "Instances", "The mesh stands once for each matrix, before the rotation and location apply"
    )

    def check(self, prefix: str) -> None:
        check_faces(self.faces, self.vertices.values.shape[1], prefix)
        if self.instances is None:
            return
        if self.vertices.is_animated:
            raise FlockError(
                f"{prefix}instances: a mesh with keyed vertices cannot have them; list each as an obstacle"
            )
        size = np.abs(self.vertices.values[0]).max(axis=0, initial=0)
        reach = (np.abs(self.instances) * [*size, 1]).sum(axis=2).max(axis=1)
        if reach.max() > MAX_COORDINATE:
            raise FlockError(f"{prefix}instances[{reach.argmax()}]: it puts the mesh beyond {MAX_COORDINATE:,} m")

    @property
    def copies(self) -> int:
        return 1 if self.instances is None else len(self.instances)

    @property
    def triangle_count(self) -> int:
        """Of one copy."""
        return len(self.faces.corners) - 2 * len(self.faces.sizes)

    def flattened(self) -> "Obstacle":
        """With real copies for its instances."""
        if self.instances is None:
            return self
        used, corners = np.unique(self.faces.triangles(self.vertices.values[0]).ravel(), return_inverse=True)
        vertices, matrices = self.vertices.values[0][used], self.instances[:, None]
        placed = sum(matrices[..., axis] * vertices[:, axis, None] for axis in range(3)) + matrices[..., 3]
        triangles = corners.reshape(-1, 3).astype(np.int64)
        # A mirrored copy's faces still face the way that they are drawn.
        faces = np.where(np.linalg.det(matrices[..., :3])[..., None] < 0, triangles[:, ::-1], triangles)
        faces += np.arange(len(faces), dtype=np.int64)[:, None, None] * len(vertices)
        return replace(
            self,
            vertices=Keyed.constant(placed.reshape(-1, 3)),
            faces=Polygons.of(faces.reshape(-1, 3)),
            instances=None,
        )

    @property
    def still_until(self) -> float:
        """The frame on which it first moves or deforms."""
        return min(keyed.still_until for keyed in (self.location, self.rotation, self.vertices))
