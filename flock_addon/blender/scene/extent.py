"""The size of a character, which is the body of a threat that follows it."""

import numpy as np
from bpy.types import Context, Object
from mathutils import Vector

from .. import manifest
from ..meshes import mesh_of, mesh_vertices, placed
from ..sources import armatures_of
from .shapes import Evaluated


def fit_body(context: Context, threat: Object) -> None:
    """Centres it on the meshes of its parent as they are now, and gives it their size."""
    subject, depsgraph = threat.parent or threat, context.evaluated_depsgraph_get()
    shown, points = Evaluated(threat.evaluated_get(depsgraph), depsgraph, 1), [np.zeros((0, 3))]
    for part in (part.evaluated_get(depsgraph) for part in _meshes_of(context, subject)):
        matrix = shown.relative(part.matrix_world)
        points.append(placed(mesh_vertices(mesh_of(part)), matrix) + matrix[:, 3])
    if not len(vertices := np.concatenate(points)) or not np.isfinite(vertices).all():
        return
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    location, rotation, _ = shown.obj.matrix_world.decompose()
    centre = location + rotation @ Vector((low + high) / 2)
    threat.location = subject.evaluated_get(depsgraph).matrix_world.inverted_safe() @ centre
    threat.flock.encounter.body = high - low


def _meshes_of(context: Context, subject: Object) -> list[Object]:
    """Those that render, unless all are proxies."""
    family = {subject, *subject.children_recursive}
    parts = (obj for obj in context.view_layer.objects if obj in family or subject in armatures_of(obj))
    meshes = [obj for obj in parts if obj.type == "MESH" and not manifest.is_baked(obj)]
    return [obj for obj in meshes if not obj.hide_render] or meshes
