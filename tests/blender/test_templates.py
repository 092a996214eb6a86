import math

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from examples.recipes.scenes import TEMPLATES as PICTURED
from tests.blender.scenes import add_flock, boids_on, exported, exported_flight, key, warnings
from tests.measures import norm
from tests.sets import SEED

KINDS = [item.identifier for item in bpy.ops.flock.add_template.get_rna_type().properties["kind"].enum_items]
FEW = {"MURMURATION": 300, "FALCON_ATTACK": 200, "BATS_FROM_CAVE": 20, "BAT_VORTEX": 100, "BAIT_BALL": 150}


def add_camera(location, degrees, lens, **data):
    bpy.ops.object.camera_add(location=location, rotation=[math.radians(angle) for angle in degrees])
    camera = bpy.context.scene.camera = bpy.context.object
    for name, value in {"lens": lens, **data}.items():
        setattr(camera.data, name, value)
    return camera


def default_scene():
    bpy.ops.wm.read_homefile()


def level_over_ground():
    add_camera((30, -20, 1.7), (90, 0, 70), 50)
    bpy.ops.mesh.primitive_plane_add(size=4000)


def upright_in_centimetres():
    scene = bpy.context.scene
    scene.unit_settings.scale_length, scene.render.resolution_x, scene.render.resolution_y = 0.01, 1080, 1920
    add_camera((500, 0, 900), (110, 5, -140), 85, clip_end=200_000, shift_x=0.1)
    scene.frame_start, scene.render.fps = 1001, 30


def add(kind, frames=96):
    scene = bpy.context.scene
    scene.frame_end, scene.flock.seed = scene.frame_start + frames - 1, SEED
    bpy.ops.flock.add_template(kind=kind, count=FEW.get(kind, 0))


def share_seen(points):
    """In the picture, nearer than Clip End, and not behind the artist's cube or ground."""
    scene, depsgraph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    eye, seen = scene.camera.matrix_world.translation, []
    for point in map(Vector, points / scene.unit_settings.scale_length):
        x, y, depth = world_to_camera_view(scene, scene.camera, point)
        hit = scene.ray_cast(depsgraph, eye, (point - eye).normalized(), distance=(point - eye).length)[4]
        is_hidden = hit and hit.name in ("Cube", "Plane")
        seen.append(0 < x < 1 and 0 < y < 1 and 0 < depth < scene.camera.data.clip_end and not is_hidden)
    return np.mean(seen)


@pytest.mark.long
@pytest.mark.parametrize("set_up", [default_scene, level_over_ground, upright_in_centimetres])
@pytest.mark.parametrize("kind", KINDS)
def test_a_shot_is_in_the_artists_picture_with_no_warning(kind, set_up, tmp_path):
    set_up()
    add(kind)
    flight = exported_flight(tmp_path)
    assert not flight.warnings
    for frame in (0, 24, 48):
        assert share_seen(flight.positions[frame][flight.alive[frame]]) > 0.6


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS)
def test_with_no_camera_it_adds_one_and_bakes_with_no_warning(kind):
    add(kind, frames=24)
    assert bpy.context.scene.camera and bpy.context.object.flock.role == "FLOCK"
    bpy.ops.flock.bake()
    assert warnings() == []


@pytest.mark.long
@pytest.mark.parametrize("kind", ["MURMURATION", "BATS_PAST_LENS", "GEESE_OVERHEAD"])
def test_a_shot_keeps_up_with_a_camera_that_pans_off_its_first_picture(kind, tmp_path):
    camera = add_camera((0, 0, 2), (102, 0, 0), 35, clip_end=2000)
    key(camera, "location", {1: (0, 0, 2), 240: (4, 2, 2)})
    key(camera, "rotation_euler", {1: (1.78, 0, 0.5), 240: (1.78, 0, -0.5)})
    add(kind, frames=240)
    flight = exported_flight(tmp_path)
    assert not flight.warnings
    for frame in (0, 239):
        bpy.context.scene.frame_set(frame + 1)
        assert share_seen(flight.positions[frame][flight.alive[frame]]) > 0.5


def test_pigeons_sit_on_the_artists_ground_and_go_up_before_the_end(addon):
    add_camera((0, 0, 6.6), (84, 0, 0), 35)
    bpy.ops.mesh.primitive_plane_add(size=100, location=(0, 0, 5))
    add("PIGEONS_STARTLED")
    bpy.ops.flock.bake(method="KEYFRAMES")
    assert np.abs(boids_on(addon, 1)[:, 2] - 5.1).max() < 0.15
    assert np.median(boids_on(addon, 96)[:, 2]) > 6


def test_the_falcon_strikes_even_in_a_short_shot(tmp_path):
    add("FALCON_ATTACK", frames=48)
    flight, (strike,) = exported_flight(tmp_path), exported(tmp_path)["strikes"]
    assert norm(flight.positions[strike["arrive_frame"] - 1, -1] - strike["location"]) < 3


def test_it_leaves_the_artists_camera_frames_and_flock_as_they_were(tmp_path):
    default_scene()
    add_flock(count=5)
    scene = bpy.context.scene

    def state():
        camera = scene.camera
        return camera, camera.matrix_world.copy(), camera.data.lens, camera.data.clip_end, scene.frame_end, scene.world

    before = state()
    for kind in KINDS:
        bpy.ops.flock.add_template(kind=kind, count=20)
    assert state() == before
    shot = exported(tmp_path)
    items = [item for key in ("goals", "volumes", "paths", "perches", "obstacles", "encounters") for item in shot[key]]
    assert all(item["flocks"] and shot["flocks"][0]["name"] not in item["flocks"] for item in items)


def test_an_orthographic_camera_is_refused_and_nothing_is_added():
    add_camera((0, 0, 2), (90, 0, 0), 50, type="ORTHO")
    with pytest.raises(RuntimeError, match="perspective camera, and 'Camera' is not one"):
        bpy.ops.flock.add_template(kind="MURMURATION")
    assert len(bpy.data.objects) == 1 and not bpy.data.collections


def test_a_clip_end_that_leaves_no_room_is_named(capfd):
    add_camera((0, 0, 2), (100, 0, 0), 50, clip_end=1)
    bpy.ops.flock.add_template(kind="MURMURATION")
    assert "Clip End or the set leaves too little room" in capfd.readouterr().out


def test_every_shot_has_a_picture():
    assert list(PICTURED) == KINDS
