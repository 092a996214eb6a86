"""What a material emits on a mesh, as Cycles works it out."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Image, Material, Mesh

from ..attributes import write_attribute
from ..meshes import read_array
from ..pending import PendingData
from ..scratch_scene import new_scratch_scene
from .colours import read_colours

SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)


def can_probe() -> bool:
    return "cycles" in bpy.context.preferences.addons


def at_corners(probe: Material, mesh: Mesh) -> np.ndarray:
    """A colour for each corner."""
    with _baking(probe, mesh) as copy:
        name = copy.color_attributes.new("Probe", "FLOAT_COLOR", "CORNER").name
        copy.color_attributes.active_color_name = name
        bpy.ops.object.bake(type="EMIT", target="VERTEX_COLORS")
        return read_colours(copy.color_attributes[name])


def into_image(probe: Material, mesh: Mesh, corners: np.ndarray, image: Image) -> None:
    """Through the mesh's active UV map, for the faces whose corners are flagged."""
    assert probe.node_tree
    nodes = probe.node_tree.nodes
    for node in nodes:
        node.select = False
    nodes.active = target = nodes.new("ShaderNodeTexImage")
    target.image, target.select = image, True
    with _baking(probe, mesh) as copy:
        _active_uvs(copy).foreach_set("vector", np.where(corners[:, None], uvs_of(copy), -1).ravel())
        _sort_upwards(copy)
        bpy.ops.object.bake(type="EMIT", target="IMAGE_TEXTURES", margin=8, margin_type="EXTEND")


def uv_square(name: str, pending: PendingData) -> Mesh:
    """One face that fills a UV map of that name."""
    mesh = pending.mesh("Flock probe")
    mesh.from_pydata([(*corner, 0) for corner in SQUARE.tolist()], [], [(0, 1, 2, 3)])
    mesh.uv_layers.new(name=name).uv.foreach_set("vector", SQUARE.ravel())
    return mesh


def _active_uvs(mesh: Mesh) -> Any:
    assert mesh.uv_layers.active
    return mesh.uv_layers.active.uv


def uvs_of(mesh: Mesh) -> np.ndarray:
    return read_array(_active_uvs(mesh), "vector", np.float32, 2)


def _sort_upwards(mesh: Mesh) -> None:
    """Where faces share pixels, as the two sides of a wing do, the last one wins."""
    faces = bmesh.new()
    faces.from_mesh(mesh)
    faces.faces.sort(key=lambda face: face.calc_center_median().z)  # type: ignore[arg-type, return-value, union-attr]
    faces.to_mesh(mesh)
    faces.free()


@contextmanager
def _baking(probe: Material, mesh: Mesh) -> Iterator[Mesh]:
    with PendingData() as pending:
        copy = pending.copy(mesh)
        copy.materials.clear()
        copy.materials.append(probe)
        write_attribute(copy, "flock_random", "FLOAT", np.full(len(copy.vertices), 0.5, np.float32))  # an average boid
        obj = pending.add(bpy.data.objects.new("Flock probe", copy))
        scene: Any = new_scratch_scene(bpy.context.scene, [obj], pending)
        scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
        scene.frame_current = bpy.context.scene.frame_current
        chosen: Any = {"object": obj, "active_object": obj}
        chosen |= {"selected_objects": [obj], "selected_editable_objects": [obj]}
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0], **chosen):
            bpy.context.evaluated_depsgraph_get()
            obj.select_set(True, view_layer=scene.view_layers[0])
            yield copy
