import json
import shutil
import struct

import bpy
import numpy as np
import pytest
from baked_scenes import (
    METHODS,
    add_flock,
    baked,
    circling_flight,
    data_names,
    level_flight,
    module,
    parent_to_empty,
    positions,
    seen,
    write,
)
from scenes import key

IMPORTERS = {
    "glb": lambda path: bpy.ops.import_scene.gltf(filepath=path),
    "fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0),
    "abc": lambda path: bpy.ops.wm.alembic_import(filepath=path, as_background_job=False),
    "usdc": lambda path: bpy.ops.wm.usd_import(filepath=path),
    "usd": lambda path: bpy.ops.wm.usd_import(filepath=path),  # stands for a mesh for each boid
}


def round_trip(folder, suffix, **options):
    path = folder / f"flock.{suffix}"
    before, frame = data_names(), bpy.context.scene.frame_current
    bpy.ops.flock.export(filepath=str(path), **{"start_at_zero": False, "point_instancer": suffix != "usd"} | options)
    assert (data_names(), bpy.context.scene.frame_current) == (before, frame)
    bpy.ops.wm.read_homefile(use_empty=True)
    IMPORTERS[suffix](str(path))
    return path


def boxes(frame):
    """Each boid's bounds in the world, which do not depend on the order of its vertices."""
    return np.array([[boid.vertices.min(axis=0), boid.vertices.max(axis=0)] for boid in seen(frame)])


def gltf_of(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def clip_times(path):
    """The seconds of the first key and the last."""
    gltf = gltf_of(path)
    inputs = [gltf["accessors"][sampler["input"]] for sampler in gltf["animations"][0]["samplers"]]
    return min(accessor["min"][0] for accessor in inputs), max(accessor["max"][0] for accessor in inputs)


@pytest.mark.parametrize("suffix", IMPORTERS)
@pytest.mark.parametrize("method", METHODS)
def test_positions_wings_and_births_come_back(method, suffix, tmp_path):
    add_flock().flock.look.wing_speed = 0.8
    flight = level_flight(3, 8)
    flight.alive[:4, 2] = flight.alive[6:, 0] = False
    flight.size[:] = [0.8, 1.2, 1]
    frames = [2, 5, 8] if "usd" in suffix else [2, 2.25, 5, 8]
    write(flight, "KEYFRAMES")
    expected = [(positions(frame), boxes(frame)) for frame in frames]
    write(flight, method)
    round_trip(tmp_path, suffix)
    for frame, (places, bounds) in zip(frames, expected, strict=True):
        np.testing.assert_allclose(positions(frame), places, atol=1e-3)
        np.testing.assert_allclose(boxes(frame), bounds, atol=0.008)


def test_one_gltf_clip_moves_all_twenty(tmp_path):
    add_flock(20, 6)
    bpy.ops.flock.bake()
    (clip,) = gltf_of(round_trip(tmp_path, "glb"))["animations"]
    assert len({channel["target"]["node"] for channel in clip["channels"]}) == 20
    assert len(positions(1)) == 20
    assert np.abs(positions(6) - positions(1)).max(axis=1).min() > 0.01


@pytest.mark.parametrize("suffix", IMPORTERS)
def test_a_large_flock_shares_flapping_meshes_and_says_so(suffix, tmp_path, capfd):
    add_flock()
    flight = level_flight(110, 4)
    flight.alive[:2, 109] = False
    write(flight, "INSTANCES")
    path = round_trip(tmp_path, suffix)
    is_as_baked = suffix == "usdc" and bool(module("blender.export.formats").pxr_module("Usd"))
    assert ("share looping wingbeats" in "".join(capfd.readouterr())) != is_as_baked
    np.testing.assert_allclose(positions(2), flight.positions[1, :109], atol=1e-3)
    np.testing.assert_allclose(positions(4), flight.positions[3], atol=1e-3)
    heights = [np.ptp(boxes(frame)[..., 2], axis=1) for frame in (3, 4)]
    assert heights[0].std() > 0.01 and np.abs(heights[0] - heights[1]).mean() > 0.01
    if suffix == "glb":
        assert len(gltf_of(path)["meshes"]) <= 16


@pytest.mark.parametrize("suffix", IMPORTERS)
def test_centimetres_export_at_real_size(suffix, tmp_path):
    bpy.context.scene.unit_settings.scale_length = 0.01
    add_flock()
    flight = level_flight(2, 4)
    write(flight, "KEYFRAMES")
    round_trip(tmp_path, suffix, wings=False)
    np.testing.assert_allclose(positions(3), flight.positions[2], atol=1e-3)
    np.testing.assert_allclose(np.ptp(boxes(3)[..., 0], axis=1), 0.3, rtol=0.05)


@pytest.mark.parametrize("suffix", IMPORTERS)
def test_a_bake_that_starts_before_frame_zero_keeps_its_timing(suffix, tmp_path):
    add_flock()
    flight = level_flight(2, 8, frame_start=-3)
    write(flight, "KEYFRAMES")
    round_trip(tmp_path, suffix, wings=False)
    for frame in [2] if suffix == "glb" else [-3, -1, 2]:  # glTF has no time before 0
        np.testing.assert_allclose(positions(frame), flight.positions[frame + 3], atol=1e-3)


@pytest.mark.parametrize(
    ("count", "name", "message"),
    [
        (0, "a.glb", "no bake"),
        (2001, "a.fbx", "2,001 boids are too many for FBX"),
        (2, "a.obj", "extension must be"),
        (2, "missing/a.abc", "no such folder"),
    ],
)
def test_refusals_come_before_writing(count, name, message, tmp_path):
    add_flock()
    if count:
        write(level_flight(count, 2), "INSTANCES")
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.flock.export(filepath=str(tmp_path / name))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", IMPORTERS)
@pytest.mark.parametrize(
    ("method", "count", "metres"), [("KEYFRAMES", 2, 1), ("INSTANCES", 2, 0.01), ("INSTANCES", 101, 0.01)]
)
def test_a_bake_under_a_keyed_parent_is_where_the_viewport_shows_it(method, count, metres, suffix, tmp_path):
    bpy.context.scene.unit_settings.scale_length = metres
    add_flock()
    write(level_flight(count, 3), method)
    crane = parent_to_empty(baked())
    key(crane, "location", {1: (0, 0, 0), 3: (20 / metres, 0, 5 / metres)})
    key(crane, "rotation_euler", {1: (0, 0, 0), 3: (0, 0, 0.5)})
    expected = {frame: positions(frame) * metres for frame in (3, 1)}
    round_trip(tmp_path, suffix, wings=False)
    for frame, places in expected.items():
        np.testing.assert_allclose(positions(frame), places, atol=1e-3)


def test_a_gltf_clip_starts_at_zero_unless_told_not_to(tmp_path):
    add_flock()
    write(level_flight(2, 7, frame_start=1001), "KEYFRAMES")
    bpy.ops.flock.export(filepath=str(path := tmp_path / "a.glb"))
    assert clip_times(path) == pytest.approx((0, 6 / 24))
    assert clip_times(round_trip(tmp_path, "glb")) == pytest.approx((1001 / 24, 1007 / 24))


@pytest.mark.parametrize("count", [pytest.param(8, marks=pytest.mark.long), 101])
@pytest.mark.parametrize(
    ("method", "name", "instancer"),
    [
        ("INSTANCES", "a.usdc", True),
        ("KEYFRAMES", "a.abc", False),
        *(
            pytest.param(*case, marks=pytest.mark.long)
            for case in [
                *(("INSTANCES", f"a.{suffix}", False) for suffix in ("usda", "usdc", "abc", "glb", "fbx")),
                ("INSTANCES", "a.usda", True),
                ("KEYFRAMES", "a.usdc", False),
            ]
        ),
    ],
)
def test_a_files_size_is_known_before_it_is_written(method, name, instancer, count, tmp_path, monkeypatch):
    add_flock()
    write(circling_flight(count, 6), method)
    bpy.ops.flock.export(filepath=str(path := tmp_path / name), point_instancer=instancer)
    size, usage = path.stat().st_size, shutil.disk_usage(tmp_path)
    path.unlink()
    format = next(known for known in module("blender.export.formats").FORMATS.values() if path.suffix in known.suffixes)
    plan = module("blender.export.exporting").plan_export(bpy.context.scene, format, True, False, instancer)
    assert 0.75 < module("blender.export.size").file_bytes(plan, path) / size < 1.25
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0.75 * size))
    with pytest.raises(RuntimeError, match=f"{count} boids × 6 frames need .* of disk"):
        bpy.ops.flock.export(filepath=str(path), point_instancer=instancer)
    assert not path.exists()


def test_usd_that_memory_cannot_hold_is_refused(tmp_path, monkeypatch):
    add_flock(species="starling")
    write(level_flight(2000, 200), "INSTANCES")
    monkeypatch.setattr(module("memory"), "free_memory", lambda: 3.7e9)
    with pytest.raises(RuntimeError, match="2,000 boids × 200 frames need .* GB of memory.* use Alembic"):
        bpy.ops.flock.export(filepath=str(tmp_path / "a.usdc"), point_instancer=False)


def test_a_boid_that_the_artist_has_disabled_is_left_out(tmp_path):
    add_flock()
    write(flight := level_flight(3, 2), "KEYFRAMES")
    baked()[0].hide_viewport = baked()[0].hide_render = baked()[1].hide_viewport = True
    round_trip(tmp_path, "abc")
    np.testing.assert_allclose(positions(2), flight.positions[1, 1:], atol=1e-3)


@pytest.mark.parametrize("how", ["excluded", "disabled", "object"])
def test_a_flock_that_does_not_show_is_left_out_and_named(how, tmp_path, capfd):
    add_flock(1, 2), add_flock(2, 2, "pigeon")
    bpy.ops.flock.bake()
    expected, layer = positions(2), bpy.context.view_layer.layer_collection.children["Bats Bake"]
    off = baked()[0] if how == "object" else layer.collection
    if how == "excluded":
        layer.exclude = True
    else:
        off.hide_viewport = off.hide_render = True
    assert len(shown := positions(2)) == len(expected) - 1
    round_trip(tmp_path, "abc")
    np.testing.assert_allclose(positions(2), shown, atol=1e-3)
    assert "'Bats' is disabled or excluded" in "".join(capfd.readouterr())
