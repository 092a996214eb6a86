"""The ways in which an object's data can be the shape of an item of a shot, and the item's shape an object's data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Curve, Mesh, Object

from ...shot.polygons import Polygons
from . import perches, shapes


@dataclass(frozen=True)
class Geometry:
    """The float is metres to a Blender unit."""

    object_types: tuple[str, ...]  # of the selected objects that Add Direction takes
    read: Callable[[shapes.Evaluated], shapes.Data]  # as in a shot file
    build: Callable[[Any, str, float], ID | None]  # from the item and a name; None for an empty
    keyed: str = ""  # the setting that holds its points, if the shot can key them
    read_once: Callable[[shapes.Evaluated, shapes.Data], shapes.Data] | None = None  # more, given its first shape
    finish: Callable[[Object, Any], None] | None = None  # gives a built object what its data cannot hold


def new_mesh(
    name: str, metres: float, vertices: np.ndarray, faces: Polygons | None = None, edges: np.ndarray | None = None
) -> Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(
        (vertices / metres).tolist(), [] if edges is None else edges.tolist(), faces.tolist() if faces else []
    )
    mesh.validate()
    return mesh


def add_line(curve: Curve, points: np.ndarray, radii: tuple[float, ...] = ()) -> None:
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for knot, place, radius in zip(spline.points, points, radii or [1] * len(points), strict=True):
        knot.co, knot.radius = (*place, 1), radius


def _new_curve(name: str, metres: float, points: np.ndarray, radii: tuple[float, ...] = ()) -> ID:
    curve = bpy.data.curves.new(name, "CURVE")
    add_line(curve, points / metres, radii)
    return curve


def _offsets_curve(pattern: Any, name: str, metres: float) -> ID | None:
    points = np.concatenate([np.zeros((1, 3)), pattern.offsets])
    return _new_curve(name, metres, points) if pattern.shape == "offsets" else None


NO_GEOMETRY = Geometry((), lambda shown: {}, lambda item, name, metres: None)
LINE = Geometry(
    ("CURVE",),
    shapes.line,
    lambda item, name, metres: _new_curve(name, metres, item.points, item.radii),
    keyed="points",
)
OFFSETS = Geometry(("CURVE",), shapes.offsets, _offsets_curve)
WIRES = Geometry(
    ("MESH",), shapes.wires, lambda item, name, metres: new_mesh(name, metres, item.vertices, edges=item.edges)
)
SURFACE = Geometry(
    ("MESH", "CURVE", "FONT"),
    shapes.surface,
    lambda item, name, metres: new_mesh(name, metres, item.vertices, item.faces),
)
SURFACE_AND_WIRES = Geometry(
    ("MESH", "CURVE"),
    perches.shape,
    lambda item, name, metres: new_mesh(name, metres, item.vertices, item.faces, item.edges),
    keyed="vertices",
    read_once=perches.density,
    finish=lambda obj, item: perches.give_density(obj, item.density),
)
FILLED = Geometry(
    ("MESH", "CURVE", "FONT", "SURFACE"),
    shapes.filled,
    lambda item, name, metres: new_mesh(name, metres, item.vertices.values[0], item.faces, item.edges),
    keyed="vertices",
)
