"""A stroke of the mouse as a curve."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Context, Object

from .. import roles
from ..as_rendered import temporarily


def fitted_curve(context: Context, collection: Collection, name: str, points: np.ndarray, error: float) -> Object:
    """Blender's Draw tool fits it, to within that distance of the points. It becomes the active object."""
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    obj = roles.new_object(context.scene, collection, name, "NONE", curve)
    obj.location = points[0]
    roles.select_only(context, obj)
    if not obj.visible_get():  # Edit Mode needs it shown, and its collection may be hidden
        context.scene.collection.objects.link(obj)
        collection.objects.unlink(obj)
        roles.select_only(context, obj)
    draw: Any = bpy.ops.curve.draw
    # Every field must be given, and they differ between versions.
    fields = draw.get_rna_type().properties["stroke"].fixed_type.properties
    blank = {f.identifier: f.default_array[:] if getattr(f, "is_array", False) else f.default for f in fields[1:]}
    bpy.ops.object.mode_set(mode="EDIT")
    try:
        with temporarily(context.scene.tool_settings.curve_paint_settings, "curve_type", "BEZIER"):
            stroke = [blank | {"location": point} for point in points.tolist()]
            draw(stroke=stroke, error_threshold=error, fit_method="REFIT", corner_angle=math.pi, use_cyclic=False)
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")
    for knot in curve.splines[0].bezier_points:
        knot.radius = 1  # whatever taper the artist's tool is set to
    return obj
