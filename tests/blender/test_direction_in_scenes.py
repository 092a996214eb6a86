import math

import bpy
import numpy as np
import pytest

from flock_addon.flight.arrays import Activity
from tests.blender.scenes import add_flock, boids_on, exported, exported_flight, import_shot, key, select
from tests.measures import norm
from tests.sets import emitter, flock, fly, quad, same_take, shot

DIRECTED = shot(
    flock(emitter(8), name="a"),
    flock(emitter(3, [0, 9, 5]), name="b", body="hoverer"),
    frames=90,
    paths=[
        {
            "points": [[0, 0, 5], [9, 1.5, 5], [18, 0, 7]],
            "radii": [1, 2, 1],
            "smooth": True,
            "flocks": ["a"],
            "frame_end": 30,
        }
    ],
    patterns=[
        {"shape": "offsets", "offsets": [[5, 1, 0]]},
        {"shape": "moves", "moves": "turn 45; ahead 2", "weight": 2},
    ],
    networks=[{"vertices": [[0, 0, 0], [9, 0, 0]], "edges": [[0, 1]], "frame_start": 10, "flocks": ["b"]}],
    encounters=[{"action": "evade", "other_flock": "a", "reach": 8}],
    perches=[quad((9, -4, 0), (17, -4, 0), (17, 4, 0), (9, 4, 0), land_frame=30)],
    winds=[{"kind": "turbulence", "strength": 1.5, "gust_size": 6, "reach": 40}],
)


@pytest.mark.parametrize("unit_scale", [1, 0.01])
def test_every_kind_of_direction_survives_import(tmp_path, unit_scale):
    bpy.context.scene.unit_settings.scale_length = unit_scale
    import_shot(tmp_path, DIRECTED)
    assert same_take(exported_flight(tmp_path), fly(DIRECTED))


@pytest.mark.parametrize("kind", ["bezier", "nurbs"])
def test_they_loop_round_a_scaled_curve(addon, kind):
    add_flock(frames=200)
    getattr(bpy.ops.curve, f"primitive_{kind}_circle_add")(location=(0, 0, 6), radius=12)
    bpy.ops.flock.add_direction(kind="PATH")
    bpy.ops.flock.bake(method="KEYFRAMES")
    radius = np.hypot(*boids_on(addon, 200)[:, :2].T)
    assert len(radius) == 12 and np.ptp(radius) < 4 and 9 < radius.mean() < 12.5
    assert len(bpy.data.curves) == 1


def test_a_curves_radius_widens_the_ribbon(tmp_path):
    add_flock()
    bpy.ops.curve.primitive_bezier_curve_add()
    bpy.context.object.data.splines[0].bezier_points[1].radius, bpy.context.object.scale = 3, (2, 2, 2)
    bpy.ops.flock.add_direction(kind="PATH")
    radii = exported(tmp_path)["paths"][0]["radii"]
    assert (radii[0], radii[-1]) == (2, 6)


def test_they_flee_an_animated_camera(tmp_path):
    add_flock()
    bpy.ops.object.camera_add()
    key(bpy.context.object, "location", {1: (60, 0, 2), 20: (60, 0, 2), 30: (1, 0, 2)})
    bpy.ops.flock.add_direction(kind="THREAT")
    state = exported_flight(tmp_path).state
    assert not state[:20].any() and (state[-1] == Activity.FLEEING).all()


@pytest.mark.parametrize("method", ["KEYFRAMES", "INSTANCES"])
def test_they_settle_on_a_curve_in_both_bakes(method):
    add_flock(frames=220)
    bpy.ops.curve.primitive_bezier_circle_add(location=(9, 0, 0), radius=4)
    bpy.ops.flock.add_direction(kind="PERCH")
    bpy.context.object.flock.perch.restlessness = 0  # or one may have flown off again
    bpy.ops.flock.bake(method=method)
    bpy.context.scene.frame_set(220)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    places = [
        i.matrix_world.translation[:] for i in instances if i.object.type == "MESH" and i.matrix_world.to_scale().length
    ]
    assert (np.abs(norm(np.array(places) - [9, 0, 0]) - 4) < 0.1).sum() == 12


def test_blenders_own_wind_blows_them(tmp_path):
    add_flock()
    still = exported_flight(tmp_path).positions[12]
    bpy.ops.object.effector_add(type="WIND", rotation=(0, math.pi / 2, 0))
    bpy.context.object.field.strength = 4
    assert (exported_flight(tmp_path).positions[12] - still).mean(axis=0) == pytest.approx([1, 0, 0], abs=0.3)


def test_a_perch_needs_a_selection():
    select(add_flock()[0])
    with pytest.raises(RuntimeError, match="Select a mesh"):
        bpy.ops.flock.add_direction(kind="PERCH")
