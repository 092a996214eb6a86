"""Exports are written from arrays, and must still hold whatever moves or dresses a boid."""

import bpy
import numpy as np
import pytest
from baked_scenes import (
    add_flock,
    baked,
    circling_flight,
    data_names,
    go_to,
    level_flight,
    module,
    parent_to_empty,
    positions,
    seen,
    write,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from mathutils import Matrix, Quaternion
from scenes import key
from test_export import IMPORTERS, boxes, round_trip
from test_export_files import contents
from test_models import fly, shape_key_bird

SUFFIXES = ["glb", "fbx", "abc", "usdc"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_boids_that_turn_right_round_on_every_axis_come_back(suffix, tmp_path):
    add_flock()
    flight, halves = level_flight(4, 17), np.linspace(0, 2 * np.pi, 17)[:, None]
    flight.rotations[..., 0] = np.cos(halves)
    flight.rotations[..., 1:] = np.sin(halves)[..., None] * np.array([*np.eye(3), (0.6, 0, 0.8)])
    write(flight, "KEYFRAMES")
    expected = {frame: boxes(frame) for frame in np.arange(1, 17, 0.5).tolist()}
    round_trip(tmp_path, suffix)
    for frame, bounds in expected.items():
        if frame % 1 == 0 or module("blender.export.formats").pxr_module("Usd") or suffix != "usdc":
            np.testing.assert_allclose(boxes(frame), bounds, atol=0.008)


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="it has only the importer that shares the exporter's library")
def test_a_second_fbx_reader_finds_the_same(tmp_path, monkeypatch):
    monkeypatch.setitem(IMPORTERS, "fbx", lambda path: bpy.ops.wm.fbx_import(filepath=path, anim_offset=0))
    add_flock()
    (flight := circling_flight(3, 8)).alive[:4, 2] = False
    write(flight, "KEYFRAMES")
    expected = {frame: boxes(frame) for frame in (2, 5.25, 8)}
    round_trip(tmp_path, "fbx")
    for frame, bounds in expected.items():
        np.testing.assert_allclose(boxes(frame), bounds, atol=0.008)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("hidden", [1, 2])
def test_one_frame_with_few_boids_or_none_is_a_valid_file(hidden, suffix, tmp_path):
    add_flock(2, 1)
    bpy.ops.flock.bake(method="INSTANCES")
    for index in range(hidden):
        bpy.ops.flock.hide_boid(index=index)
    expected = positions(1)
    round_trip(tmp_path, suffix)
    np.testing.assert_allclose(positions(1), expected, atol=1e-3)


def test_time_stretching_is_followed(tmp_path):
    add_flock()
    write(level_flight(2, 4), "KEYFRAMES")
    bpy.context.scene.render.frame_map_new = 200
    expected = boxes(5)
    round_trip(tmp_path, "glb")
    np.testing.assert_allclose(boxes(5), expected, atol=0.008)


def test_each_way_of_moving_a_boid_is_followed(tmp_path):
    add_flock()
    write(level_flight(9, 4), "KEYFRAMES")
    _, shifted, turned, driven, muted, pushed, bound, carried, mirrored = baked()
    key(shifted, "delta_location", {1: (0, 0, 0), 4: (0, 0, 2)})
    turned.rotation_mode, turned.rotation_euler = "XYZ", (0, 1, 0)
    driven.driver_add("location", 2).driver.expression = "frame"
    module("blender.versions").curves_of(muted)[1].mute = True
    animation = pushed.animation_data
    animation.nla_tracks.new().strips.new("Later", 3, animation.action)
    animation.action = None
    bound.constraints.new("LIMIT_LOCATION").use_min_y = True
    key(parent_to_empty([carried]), "rotation_euler", {1: (0, 0, 0), 4: (1, 0, 0)})
    carried.matrix_parent_inverse = Matrix.Translation((0, 1, 1))
    parent_to_empty([mirrored]).scale = (2, 2, -2)
    expected = [[boid.matrix for boid in seen(frame)] for frame in (2, 4)]
    round_trip(tmp_path, "glb")
    np.testing.assert_allclose([[boid.matrix for boid in seen(frame)] for frame in (2, 4)], expected, atol=1e-3)


@pytest.mark.parametrize("suffix", ["glb", "fbx", "usdc"])
def test_a_material_on_one_boids_object_is_exported(suffix, tmp_path):
    add_flock()
    write(level_flight(3, 2), "KEYFRAMES")
    slot = baked()[1].material_slots[0]
    slot.link, slot.material = "OBJECT", module("blender.versions").new_node_material("Gold")
    round_trip(tmp_path, suffix)
    assert [boid.materials == ["Gold"] for boid in seen(1)] == [False, True, False]


def test_a_modifier_on_a_boid_reaches_alembic(tmp_path):
    add_flock()
    write(level_flight(2, 3), "KEYFRAMES")
    baked()[1].modifiers.new("Twice", "ARRAY")
    expected = boxes(2)
    round_trip(tmp_path, "abc")
    np.testing.assert_allclose(boxes(2), expected, atol=1e-3)


def test_a_flat_models_normals_turn_with_its_wings_in_alembic(tmp_path):
    def normals(frame):
        mesh = next(obj for obj in go_to(frame).objects if obj.name.startswith("Bats_")).data
        return np.array([normal.vector for normal in mesh.corner_normals]), mesh

    (bird := shape_key_bird()).data.shade_flat()
    fly(bird)
    round_trip(tmp_path, "abc")
    for frame in (1, 2):
        found, mesh = normals(frame)
        np.testing.assert_allclose(found, [face.normal for face in mesh.polygons for _ in face.vertices], atol=0.01)
    assert np.abs(normals(1)[0] - found).max() > 0.1


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_export_that_is_stopped_anywhere_changes_nothing(suffix, tmp_path):
    def state():
        return contents(tmp_path), data_names(), bpy.data.images.keys(), bpy.context.scene.frame_current

    add_flock()
    write(level_flight(2, 3), "KEYFRAMES")
    baked()[0].constraints.new("LIMIT_LOCATION")  # so that the artist's scene is stepped
    (path := tmp_path / f"a.{suffix}").write_text("old")
    exporting, formats = module("blender.export.exporting"), module("blender.export.formats").FORMATS
    format = next(known for known in formats.values() if path.suffix in known.suffixes)
    plan, before = exporting.plan_export(bpy.context.scene, format, True, True), state()
    for stop in (0.05, 0.2, 0.3, 0.6, 1):
        job = exporting.writing(bpy.context, plan, path)
        assert any(share >= stop for share in job)
        job.close()
        assert state() == before
    shares = list(exporting.writing(bpy.context, plan, path))
    assert shares == sorted(shares) and path.read_bytes() != b"old"


@settings(derandomize=True, deadline=None)
@given(arrays(float, 4, elements=st.floats(-1, 1)), arrays(float, 3, elements=st.floats(0.1, 9)), st.booleans())
def test_a_matrix_comes_apart_and_goes_together_again(turn, scale, is_mirrored):
    tracks, turn = module("blender.export.tracks"), Quaternion(turn if np.abs(turn).max() > 0.01 else (1, 0, 0, 0))
    matrix = np.array(Matrix.LocRotScale((1, 2, 3), turn.normalized(), scale * (1, 1 - 2 * is_mirrored, 1)), float)
    np.testing.assert_allclose(tracks.matrices_of(tracks.tracks_of(matrix)), matrix, atol=1e-4)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(1, 9))
def test_fitted_shapes_are_as_few_as_give_every_pose(seed, rank):
    random, basis = np.random.default_rng(seed), np.zeros((0, 30))
    poses = random.normal(size=(40, rank)) @ random.normal(size=(rank, 30))
    for some in (poses[:3], poses):
        basis = module("blender.export.blend_shapes").widened(basis, some, 1e-6)
    assert len(basis) == rank
    np.testing.assert_allclose(poses @ basis.T @ basis, poses, atol=1e-6)
