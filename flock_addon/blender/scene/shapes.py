"""The shapes of emitters, paths, networks and perches, on the object's own axes and at its scale."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Spline
from mathutils.geometry import interpolate_bezier

from ...errors import FlockError
from ..units import tidy
from .surfaces import facing_out, mesh_of, mesh_triangles, mesh_vertices, placed

Data = dict[str, Any]
BEZIER_STEPS = 16
MESHABLE = ("CURVE", "SURFACE", "FONT")


def stretch_of(obj: Object, metres: float) -> np.ndarray:
    """Its world matrix, less the rotation and location."""
    rotation = np.array(obj.matrix_world.decompose()[1].to_matrix(), float)
    return rotation.T @ np.array(obj.matrix_world, float)[:3, :3] * metres


def _evaluated_mesh(obj: Object) -> Any:
    """Of a mesh, or of the faces that a curve or a text is drawn with."""
    mesh = mesh_of(obj) if obj.type == "MESH" else obj.to_mesh() if obj.type in MESHABLE else None
    if mesh is None:
        raise FlockError(f"'{obj.name}' has no shape; give its role to a mesh")
    return mesh


def surface(obj: Object, metres: float) -> Data:
    stretch, mesh = stretch_of(obj, metres), _evaluated_mesh(obj)
    vertices = tidy(placed(mesh_vertices(mesh), stretch))
    return {"vertices": vertices, "faces": facing_out(mesh_triangles(mesh), stretch)}


def wires(obj: Object, metres: float, loose_only: bool = False) -> Data:
    """The edges of a mesh, or all the splines of a curve."""
    if obj.original.type == "CURVE":
        lines = [_spline_points(spline)[:, :3] for spline in obj.original.data.splines]
        vertices = np.concatenate([np.zeros((0, 3)), *lines])
        starts = np.delete(np.arange(len(vertices)), np.cumsum([len(line) for line in lines], dtype=int) - 1)
        edges = np.array([starts, starts + 1]).T
    else:
        mesh = _evaluated_mesh(obj)
        vertices = mesh_vertices(mesh)
        edges = np.array([list(edge.key) for edge in mesh.edges if edge.is_loose or not loose_only], int)
    return {"vertices": tidy(placed(vertices, stretch_of(obj, metres))), "edges": edges}


def perch(obj: Object, metres: float) -> Data:
    if obj.original.type == "CURVE" or obj.flock.perch.on_edges:
        return wires(obj, metres)
    return wires(obj, metres, loose_only=True) | surface(obj, metres)


def filled(obj: Object, metres: float) -> Data:
    """Its faces, or its edges if it has none."""
    shape = surface(obj, metres)
    if len(shape["faces"]):
        return shape
    mesh = _evaluated_mesh(obj)
    edges = np.empty((len(mesh.edges), 2), np.int32)
    mesh.edges.foreach_get("vertices", edges.ravel())
    return {"vertices": shape["vertices"], "edges": edges}


def line(obj: Object, metres: float) -> Data:
    curve = obj.original
    if curve.type != "CURVE" or len(curve.data.splines) != 1:
        raise FlockError(f"'{obj.name}' must be a curve with one spline; separate any others into curves of their own")
    points, scale = _spline_points(curve.data.splines[0]), np.abs(obj.matrix_world.to_scale()[:]).mean()
    return {
        "points": tidy(placed(points[:, :3], stretch_of(obj, metres))),
        "radii": tidy(points[:, 3] * scale, 6).tolist(),
    }


def offsets(obj: Object, metres: float) -> Data:
    """From the curve's first point, with its X axis as ahead."""
    if obj.flock.pattern.shape != "offsets":
        return {}
    points = line(obj, metres)["points"]
    return {"offsets": tidy(points[1:] - points[0])}


def _spline_points(spline: Spline) -> np.ndarray:
    """Rows of x, y, z and radius. A cyclic spline ends where it began."""
    knots = list(spline.bezier_points if spline.type == "BEZIER" else spline.points)
    knots += knots[:1] if spline.use_cyclic_u else []
    places = [knot.co[:3] for knot in knots]
    if spline.type == "BEZIER":
        places = places[:1]
        for start, end in zip(knots, knots[1:], strict=False):
            arc = interpolate_bezier(start.co, start.handle_right, end.handle_left, end.co, BEZIER_STEPS + 1)
            places += [point[:] for point in arc[1:]]
    elif spline.type == "NURBS":
        places = _nurbs_places(spline)
        places += places[:1] if spline.use_cyclic_u else []
    radii = np.interp(np.linspace(0, 1, len(places)), np.linspace(0, 1, len(knots)), [knot.radius for knot in knots])
    return np.column_stack([np.reshape(places, (-1, 3)), radii])


def _nurbs_places(spline: Spline) -> list[Any]:
    """Blender works them out, on a bare curve. A copy of the whole curve would miss what Edit Mode has changed."""
    bare: Any = bpy.data.curves.new("Bare curve", "CURVE")
    bare.dimensions, copy = "3D", bare.splines.new("NURBS")
    copy.points.add(len(spline.points) - 1)
    copy.points.foreach_set("co", [part for point in spline.points for part in point.co])
    for name in ("use_cyclic_u", "use_endpoint_u", "use_bezier_u", "order_u", "resolution_u"):
        setattr(copy, name, getattr(spline, name))
    holder = bpy.data.objects.new("Bare curve", bare)
    try:
        mesh = holder.to_mesh()
        return mesh_vertices(mesh).tolist() if mesh else []
    finally:
        bpy.data.batch_remove([holder, bare])
