"""The still bodies that Blender's exporters write, and that the writers then find by name."""

import uuid
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...take import Job, within
from ..creatures.poses import set_positions
from ..creatures.posing import ROW, STRIDE
from ..creatures.shape_keys import mesh_with_shape_keys
from ..meshes import read_array
from ..pending import PendingData
from .groups import Group, Slots, groups_of
from .morphs import Morphs, morphs_of
from .source import Source


class MorphingGroup(NamedTuple):
    group: Group
    body: Object  # with a shape key for each morph
    morphs: Morphs


class MorphingWriter:
    """For a format whose wings are shape keys. Write `adding_boids`."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def making_bodies(self) -> Job[list[Object]]:
        self.groups = yield from _morphing_groups(self.source)
        return [each.body for each in self.groups]


def new_body(mesh: Mesh, slots: Slots, pending: PendingData) -> Object:
    for name in {ROW, STRIDE} & set(mesh.attributes.keys()):
        mesh.attributes.remove(mesh.attributes[name])
    body = pending.add(bpy.data.objects.new(f"Body{uuid.uuid4().hex}", mesh))
    for at, material in (slot for slot in slots if slot[0] < len(body.material_slots)):
        body.material_slots[at].link = "OBJECT"
        body.material_slots[at].material = material
    return body


def _morphing_groups(source: Source) -> Job[list[MorphingGroup]]:
    groups, found, no_keys = (yield from within(groups_of(source, source.casts), 0, 0.5)), [], np.zeros(0)
    for at, group in enumerate(groups):
        cast, share = group.cast, 0.5 / len(groups)
        if source.plan.wings:
            drives = [group.drive(beat, cast.subframes) for beat in range(group.beat_count)]
            morphing = morphs_of(group.body, drives, cast.asset.radius, cast.is_exact)
            morphs = yield from within(morphing, 0.5 + at * share, 0.5 + (at + 1) * share)
            keys = ((name, shape, no_keys, no_keys) for name, shape in morphs.shapes.items())
            mesh = mesh_with_shape_keys(group.body, keys, source.pending)
        else:
            morphs, mesh = Morphs({}, []), source.pending.copy(group.body.mesh)
        found.append(MorphingGroup(group, new_body(mesh, group.slots, source.pending), morphs))
    return found


def is_smooth(mesh: Mesh) -> bool:
    return mesh.normals_domain == "POINT"


def normals_of(mesh: Mesh, shape: np.ndarray) -> np.ndarray:
    """Of its vertices if it is smooth, or else of its corners. The mesh is left in that shape."""
    set_positions(mesh, shape)
    return read_array(mesh.vertex_normals if is_smooth(mesh) else mesh.corner_normals, "vector", np.float32, 3)
