"""Baked birds on and near a perch, measured on their evaluated meshes."""

from itertools import combinations

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from flock_addon.flight.arrays import has_landed
from tests.blender.baked_scenes import module
from tests.blender.scenes import exported, exported_flight, import_shot
from tests.blender.test_perches import rendered
from tests.sets import emitter, flock, quad, shot

WIRE = {"vertices": [[0, -3, 0], [0, 3, 0]], "edges": [[0, 1]], "start_perched": True}


def square(half, x=0, **more):
    return quad((x - half, -half, 0), (x + half, -half, 0), (x + half, half, 0), (x - half, half, 0), **more)


def baked(folder, species, count, perch, frames=2, method="KEYFRAMES", detail="LOW"):
    import_shot(folder, shot(flock(emitter(count), species=species), frames=frames, perches=[perch]))
    module("blender.roles").with_role(bpy.context.scene, "FLOCK")[0].flock.look.detail = detail
    bpy.ops.flock.bake(method=method)
    return sorted((obj for obj in bpy.context.scene.objects if "flock_id" in obj), key=lambda obj: obj["flock_id"])


@pytest.mark.long
def test_wings_touch_neither_the_roof_nor_a_neighbour(tmp_path):
    boids = baked(tmp_path, "pigeon", 10, square(2.2, 40, leave_frame=330), frames=380)
    flight = exported_flight(tmp_path)
    landed, is_wing = has_landed(flight.state), np.array([abs(v.co.x) > 0.1 for v in boids[0].data.vertices])
    assert landed[328].all() and not landed[-1].any()
    changes = np.flatnonzero((landed[1:] != landed[:-1]).any(axis=1))
    for row in np.unique(changes[:, None] + np.arange(-8, 9)).tolist():
        near = np.flatnonzero(np.linalg.norm(flight.positions[min(row, 379)] - (40, 0, 0), axis=1) < 4)
        shapes = [rendered(boids[at], row + 1) for at in near]
        for vertices, _, _ in shapes:
            is_over = (np.abs(vertices[:, :2] - (40, 0)) < 2.2).all(axis=1)
            assert (vertices[is_wing & is_over, 2] > 0).all()
        trees = [BVHTree.FromPolygons(vertices.tolist(), faces) for vertices, _, faces in shapes]
        assert not any(first.overlap(second) for first, second in combinations(trees, 2))


def test_toes_close_round_a_wire(tmp_path):
    (starling,) = baked(tmp_path, "starling", 1, WIRE, detail="MEDIUM")
    vertices = rendered(starling, 1)[0]
    toes = vertices[(vertices[:, 2] < -0.002) & (np.abs(vertices[:, 0]) < 0.03)]
    assert toes[:, 0].min() < -0.004 and toes[:, 0].max() > 0.004 and toes[:, 2].min() < -0.008


def test_toes_lie_flat_on_a_roof(tmp_path):
    (starling,) = baked(tmp_path, "starling", 1, square(2, start_perched=True), detail="MEDIUM")
    assert abs(rendered(starling, 1)[0][:, 2].min()) < 0.002


@pytest.mark.parametrize("method", ["KEYFRAMES", "INSTANCES"])
def test_a_gull_sits_in_water_and_stands_on_a_roof(tmp_path, method):
    def height():
        shown = bpy.context.evaluated_depsgraph_get().object_instances
        parts = (item for item in shown if item.object.type == "MESH")
        return max((item.matrix_world @ vertex.co).z for item in parts for vertex in item.object.data.vertices)

    baked(tmp_path, "gull", 1, square(3, start_perched=True, water=True), method=method)
    assert exported(tmp_path)["perches"][0]["water"]
    floating = height()
    module("blender.roles").with_role(bpy.context.scene, "PERCH")[0].flock.perch.water = False
    bpy.ops.flock.bake(method=method)
    assert 0.12 < floating < height() - 0.12
