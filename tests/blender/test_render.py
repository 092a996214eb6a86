import subprocess
import sys

import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, add_flock, level_flight, look_down, pixels, render, seen, set_up_cycles, write

WAYS = ["KEYFRAMES", "FAR", "NEAR"]
FARM_NODE = """
import os, sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
assert not hasattr(bpy.types.Object, "flock")
for frame in sys.argv[3:]:
    bpy.context.scene.frame_set(int(frame))
    bpy.context.scene.render.filepath = f"{sys.argv[2]}/farm{frame}.exr"
    bpy.ops.render.render(write_still=True)
os._exit(0)  # the 4.2 wheel can crash while shutting down
"""


def bake(flock, flight, way):
    flock.flock.look.exact_wings = 300 if way == "NEAR" else 0
    write(flight, "KEYFRAMES" if way == "KEYFRAMES" else "INSTANCES")


def cover(frame, folder):
    return render(frame, folder)[..., 3]


def difference(image, reference):
    return np.abs(image - reference).sum() / reference.sum()


def keyed_twin(frame, faces):
    """An ordinary object that goes through what the viewport shows while the shutter is open."""
    frames = frame + np.linspace(-0.25, 0.25, 5)
    poses = [seen(at)[0].vertices for at in frames]
    bpy.ops.flock.clear_bake()
    mesh = bpy.data.meshes.new("Twin")
    mesh.from_pydata(poses[2].tolist(), [], faces)
    twin = bpy.data.objects.new("Twin", mesh)
    bpy.context.scene.collection.objects.link(twin)
    twin.cycles.motion_steps = 3
    twin.shape_key_add()
    for moment, pose in zip(frames, poses, strict=True):
        key = twin.shape_key_add()
        key.data.foreach_set("co", pose.ravel())
        for at in frames:
            key.value = float(at == moment)
            key.keyframe_insert("value", frame=at)


@pytest.mark.parametrize("way", WAYS)
def test_body_and_wings_blur_like_a_keyed_twin(way, tmp_path):
    flock = add_flock()
    look_down((0, -1, 5), 0.5)
    set_up_cycles(samples=64)
    bake(flock, level_flight(1), way)
    baked = cover(5, tmp_path)
    keyed_twin(5, [list(face.vertices) for face in bpy.data.meshes[f"{flock.name} Body"].polygons])
    twin = cover(5, tmp_path)
    bpy.context.scene.render.use_motion_blur = False
    assert difference(baked, twin) < 0.03
    assert difference(cover(5, tmp_path), twin) > 0.3


@pytest.mark.parametrize("way", WAYS)
def test_births_and_deaths_neither_show_early_nor_streak(way, tmp_path):
    flock = add_flock()
    look_down((1, -1, 5), 4)
    set_up_cycles()
    flight = level_flight(3)
    bake(flock, flight, way)
    steady = {frame: cover(frame, tmp_path) for frame in (4, 5, 6)}
    flight.alive[:4, 0] = flight.alive[5:, 1] = False
    flight.positions[:4, 0], flight.positions[5:, 1] = (0.5, 0.5, 0), flight.positions[4, 1]
    bake(flock, flight, way)
    steady[4][:, :24] = steady[6][:, 24:40] = 0
    for frame, expected in steady.items():
        image = cover(frame, tmp_path)
        # On the frame of a birth or a last breath the streak is half as long, but holds as much boid.
        assert image.sum() == pytest.approx(expected.sum(), rel=0.1)
        assert frame == 5 or difference(image, expected) < 0.02
        assert image[expected == 0].sum() < 0.02 * expected.sum()


@pytest.mark.parametrize("way", WAYS)
def test_a_full_shutter_shows_no_ghost_beside_a_life(way, tmp_path):
    flock = add_flock()
    look_down((0, -1, 5), 2)
    set_up_cycles(size=32)
    bpy.context.scene.render.motion_blur_shutter = 1
    flight = level_flight(1)
    flight.alive[:2] = flight.alive[5:] = False
    flight.positions[5:] = flight.positions[4]
    bake(flock, flight, way)
    alive = cover(4, tmp_path).sum()
    assert alive > 3 and cover(2, tmp_path).sum() == cover(6, tmp_path).sum() == 0


def test_a_slowed_keyed_boid_is_whole_on_its_last_frame_and_then_gone(tmp_path):
    flock = add_flock()
    look_down((0, -1, 5), 2)
    set_up_cycles(size=32)
    bpy.context.scene.render.motion_blur_shutter = 1
    flight = level_flight(1)
    flight.alive[5:], flight.positions[5:] = False, flight.positions[4]
    write(flight, "KEYFRAMES")
    flock.flock.look.time_scale = 0.5
    before, last, after = (cover(frame, tmp_path).sum() for frame in (8, 9, 10))
    assert last == pytest.approx(before, rel=0.5) and after == 0


def test_a_far_bird_that_starts_to_glide_disturbs_nobody(tmp_path):
    flock = add_flock(species="pigeon")
    look_down((2, -1.5, 5), 6)
    set_up_cycles(samples=8)
    flight = level_flight(5)
    flight.positions[3:, :, 2] -= 0.2 * np.arange(9)[:, None]
    bake(flock, flight, "FAR")
    for frame in range(3, 8):
        image = cover(frame, tmp_path)
        row = round(32 + (flight.positions[frame - 1, 0, 1] + 1.5) * 64 / 6)
        assert image[row - 5 : row + 5].sum() == pytest.approx(image.sum()) and image.sum() > 20


@pytest.mark.parametrize("way", WAYS)
def test_shaders_read_each_boid(way, tmp_path):
    flock = add_flock()
    look_down((1, -1, 5), 3)
    set_up_cycles(size=96, samples=1)
    bpy.context.scene.render.use_motion_blur = False
    flight = level_flight(3)
    flight.state[:, 1] = 2
    bake(flock, flight, way)
    tree = flock.flock.look.material.node_tree
    total = tree.nodes.new("ShaderNodeMath")
    tree.links.new(total.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    readers = [tree.nodes.new("ShaderNodeAttribute") for _ in range(2)]
    for reader, kind, socket in zip(readers, ("INSTANCER", "GEOMETRY"), total.inputs, strict=False):
        reader.attribute_type = kind
        tree.links.new(reader.outputs[2], socket)

    def values(name):
        readers[0].attribute_name = readers[1].attribute_name = name
        thirds = np.split(render(5, tmp_path), 3, axis=1)
        return np.array([np.median(third[third[..., 3] == 1, 0]) for third in thirds])

    np.testing.assert_allclose(values("flock_id"), [0, 1, 2], atol=0.01)
    np.testing.assert_allclose(values("flock_speed"), 6, atol=0.01)
    np.testing.assert_allclose(values("flock_state"), [0, 2, 0], atol=0.01)
    for spread in (values("flock_random"), values("flock_phase")):
        assert spread.min() >= 0 and spread.max() <= 1 and np.ptp(spread) > 0.05


@pytest.mark.parametrize("method", METHODS)
def test_farm_nodes_without_the_add_on_render_what_playing_in_order_does(method, tmp_path):
    scene, flock = bpy.context.scene, add_flock()
    look_down((1.5, -0.7, 5), 4)
    set_up_cycles(samples=4)
    flight = level_flight(4, 20, speed=2)
    flight.alive[:11, 0] = False
    flock.flock.look.exact_wings = 2
    write(flight, method)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    for number, frames in enumerate((["20", "3"], ["12"])):
        profile = {"BLENDER_USER_RESOURCES": str(tmp_path / f"profile{number}")}
        command = [sys.executable, "-c", FARM_NODE, str(tmp_path / "shot.blend"), str(tmp_path), *frames]
        subprocess.run(command, env=profile, check=True, capture_output=True)
    for frame in range(1, 21):
        scene.frame_set(frame)
        if frame in (3, 12, 20):
            in_order = render(frame, tmp_path)
            assert in_order[..., 3].sum() > 5
            np.testing.assert_allclose(pixels(tmp_path / f"farm{frame}.exr"), in_order, atol=1e-4)
