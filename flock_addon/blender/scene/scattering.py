"""An obstacle's instances in a scene: a vertex for each, on which Geometry Nodes stand the mesh."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..nodes import Graph

ATTRIBUTE = "turn_and_scale"


def scatter(points: Object, source: Object, stretches: np.ndarray) -> None:
    """There is a 3 × 3 matrix for each vertex; rotations and scales could not hold a shear."""
    matrices = np.tile(np.eye(4, dtype=np.float32), (len(stretches), 1, 1))
    matrices[:, :3, :3] = stretches.transpose(0, 2, 1)  # Blender stores columns
    mesh: Any = points.data
    mesh.attributes.new(ATTRIBUTE, "FLOAT4X4", "POINT").data.foreach_set("value", matrices.ravel())
    graph = Graph(bpy.data.node_groups.new(f"{points.name} Instances", "GeometryNodeTree"))
    (given,) = graph.inputs(Geometry="Geometry")
    placed = graph.add("GeometryNodeInstanceOnPoints", {"Points": given, "Instance": graph.geometry_of(source)})
    factors = graph.add("GeometryNodeInstanceTransform"), graph.attribute(ATTRIBUTE, "FLOAT4X4")
    matrix = graph.add("FunctionNodeMatrixMultiply", dict(enumerate(factors)))
    result = graph.add("GeometryNodeSetInstanceTransform", {"Instances": placed, "Transform": matrix})
    modifier: Any = points.modifiers.new("Instances", "NODES")
    modifier.node_group = graph.finish(result)
    source.hide_render = source.hide_viewport = True
