"""A curve's splines as rows of points, and which of its modifiers those can follow."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Spline
from mathutils.geometry import interpolate_bezier

from ..meshes import mesh_edges, mesh_vertices

BEZIER_STEPS = 16
KEEP_THE_LINE = ("SOLIDIFY", "BEVEL", "SUBSURF", "REMESH", "WELD", "TRIANGULATE", "COLLISION")
ON_SPLINES = ("HOOK", "SOFT_BODY", "MESH_DEFORM")  # whatever their Apply on Spline says
BENDING = (
    *ON_SPLINES, "ARMATURE", "CAST", "CURVE", "LATTICE", "MESH_CACHE", "SHRINKWRAP", "SIMPLE_DEFORM",
    "SMOOTH", "WARP", "WAVE", "NODES",
)  # fmt: skip


def _modifiers(curve: Object) -> list[Any]:
    return [modifier for modifier in curve.modifiers if modifier.show_render and modifier.type not in KEEP_THE_LINE]


def is_reshaped(curve: Object) -> bool:
    """Whether its splines may be anywhere but where they were drawn."""
    return bool(curve.data.shape_keys or curve.data.animation_data or _modifiers(curve))


def has_unfollowed_modifiers(curve: Object) -> bool:
    """Those that copy its line, or that bend the surface round it and not the line itself."""
    data, modifiers = curve.data, _modifiers(curve)
    is_closed = any(spline.use_cyclic_u for spline in data.splines)
    is_filled = is_closed and data.dimensions == "2D" and data.fill_mode != "NONE"
    is_solid = data.extrude or is_filled or (data.bevel_object if data.bevel_mode == "OBJECT" else data.bevel_depth)
    optional = (modifier for modifier in modifiers if modifier.type not in (*ON_SPLINES, "NODES"))
    bends_surface = is_solid and not all(modifier.use_apply_on_spline for modifier in optional)
    return any(modifier.type not in BENDING for modifier in modifiers) or bool(bends_surface)


def line_of(obj: Object, depsgraph: Depsgraph) -> np.ndarray:
    """Rows of x, y, z and radius along an evaluated curve with one spline."""
    drawn = obj.original.data.splines[0]
    if not is_reshaped(obj.original):
        return spline_points(drawn)
    if (places := _chain(obj.to_mesh())) is not None:
        return _with_radii(places, _knots(obj.data.splines[0] if obj.data.splines else drawn))
    if obj.original.mode == "EDIT":
        return spline_points(drawn)
    try:
        return spline_points(obj.to_curve(depsgraph, apply_modifiers=True).splines[0])
    finally:
        obj.to_curve_clear()


def _chain(mesh: Any) -> np.ndarray | None:
    """Its vertices, if they are one line in order. A closed one ends where it began."""
    if not mesh or len(mesh.polygons) or (count := len(mesh.vertices)) < 2:
        return None
    edges = mesh_edges(mesh)
    steps = edges[:, 1] - edges[:, 0]
    is_closed = len(edges) == count and (steps == count - 1).any()
    if (steps == 1).sum() != count - 1 or len(edges) != count - 1 + is_closed:
        return None
    return mesh_vertices(mesh)[np.arange(len(edges) + 1) % count]


def _knots(spline: Spline) -> list[Any]:
    knots = list(spline.bezier_points if spline.type == "BEZIER" else spline.points)
    return knots + knots[:1] if spline.use_cyclic_u else knots


def _with_radii(places: Any, knots: list[Any]) -> np.ndarray:
    radii = np.interp(np.linspace(0, 1, len(places)), np.linspace(0, 1, len(knots)), [knot.radius for knot in knots])
    return np.column_stack([np.reshape(places, (-1, 3)), radii])


def spline_points(spline: Spline) -> np.ndarray:
    """Rows of x, y, z and radius. A cyclic spline ends where it began."""
    knots = _knots(spline)
    places = [knot.co[:3] for knot in knots]
    if spline.type == "BEZIER":
        places = places[:1]
        for start, end in zip(knots, knots[1:], strict=False):
            arc = interpolate_bezier(start.co, start.handle_right, end.handle_left, end.co, BEZIER_STEPS + 1)
            places += [point[:] for point in arc[1:]]
    elif spline.type == "NURBS":
        places = _nurbs_places(spline)
        places += places[:1] if spline.use_cyclic_u else []
    return _with_radii(places, knots)


def _nurbs_places(spline: Spline) -> list[Any]:
    """Blender works them out, on a bare curve. A copy of the whole curve would miss what Edit Mode has changed."""
    bare: Any = bpy.data.curves.new("Bare curve", "CURVE")
    bare.dimensions, copy = "3D", bare.splines.new("NURBS")
    copy.points.add(len(spline.points) - 1)
    copy.points.foreach_set("co", [part for point in spline.points for part in point.co[:]])
    for name in ("use_cyclic_u", "use_endpoint_u", "use_bezier_u", "order_u", "resolution_u"):
        setattr(copy, name, getattr(spline, name))
    holder = bpy.data.objects.new("Bare curve", bare)
    try:
        mesh = holder.to_mesh()
        return mesh_vertices(mesh).tolist() if mesh else []
    finally:
        bpy.data.batch_remove([holder, bare])
