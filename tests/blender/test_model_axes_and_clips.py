"""A model's axes are found, and its clips go to their slots by name."""

import bpy
import numpy as np
import pytest
from baked_scenes import add_flock, level_flight, module, write
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils import Euler
from test_creatures import life
from test_models import DART, NOSE, TAIL, TIP, armature_bird, boids, fly, link, shape_key_bird

ANGLE = st.floats(0, 6.28)


def built(species, hops=None):
    poses, mesh = module("blender.creatures.poses"), bpy.data.meshes.new(species)
    built = module("blender.creatures.built_in").build(species, poses.Level.LOW, 1, hops, mesh, None)
    return mesh, {clip.name: shapes for clip, shapes in built.clips.items()}


@pytest.mark.long
@settings(derandomize=True, max_examples=12, deadline=None)
@given(st.sampled_from(["bat", "pigeon", "goose", "gull", "sparrow", "insect", "butterfly"]), ANGLE, ANGLE, ANGLE)
def test_a_flapping_shape_is_understood_however_it_was_turned(species, x, y, z):
    axes, (mesh, clips) = module("blender.creatures.axes"), built(species)
    turn, triangles = np.array(Euler((x, y, z)).to_matrix(), float), module("blender.meshes").mesh_triangles(mesh)
    forward, up = axes.find(axes.Clues(clips["FLAP"] @ turn.T, triangles, [turn.T], []), species, "flyer")
    np.testing.assert_allclose([forward @ turn, up @ turn], [(0, -1, 0), (0, 0, 1)], atol=1e-4)
    # With the rotation applied, only its shape tells; and a bee's says little of which side is its back.
    if species == "insect" and abs(turn[2, 2]) < 0.3:
        return
    turn = turn * (-1, 1, -1) if species == "insect" and turn[2, 2] < 0 else turn
    forward, up = axes.find(axes.Clues(clips["FLAP"] @ turn.T, triangles, [np.eye(3)], []), species, "flyer")
    assert -forward @ turn[:, 1] > 0.45 and up @ turn[:, 2] > 0.45 and abs(np.cross(up, forward) @ turn[:, 0]) > 0.99


@pytest.mark.parametrize("make", [shape_key_bird, armature_bird])
@pytest.mark.parametrize("degrees", [(0, 0, 180), (0, 0, 37), (90, 0, 90), (20, 50, 200)])
def test_a_turned_model_flies_nose_first_unless_overruled(make, degrees):
    model = make()
    model.rotation_euler = np.radians(degrees)
    look = fly(model)
    shape = boids(3)[0].shape
    np.testing.assert_allclose((shape - shape[NOSE])[[TAIL, 4]], (DART - DART[NOSE])[[TAIL, 4]] * 0.3 / 4, atol=1e-3)
    if degrees == (0, 0, 180):
        look.forward_axis = "NEG_Y"
        bpy.ops.flock.update_look()
        assert boids(3)[0].shape[NOSE, 1] > boids(3)[0].shape[TIP, 1]


def animated(mesh, clips):
    """An object with a shape key for each pose, and an action in an NLA track for each clip."""
    model = link("Model", mesh)
    model.location.x = 500
    model.shape_key_add()
    animation = mesh.shape_keys.animation_data_create()
    for name, poses in clips.items():
        for frame, pose in enumerate(poses):
            key = model.shape_key_add(from_mix=False)
            key.data.foreach_set("co", pose.astype(np.float32).ravel())
            for key.value, at in ((0, frame - 1), (1, frame), (0, frame + 1)):
                if 0 <= at < max(len(poses), 2):
                    key.keyframe_insert("value", frame=at)
        animation.action.name = name
        animation.nla_tracks.new().strips.new(name, 0, animation.action)
        animation.action = None
    return model


def closed(poses):
    return np.concatenate([poses, poses[:1]])


def test_a_model_lands_walks_pecks_and_leaves_by_its_named_clips():
    mesh, clips = built("pigeon", hops=False)
    rising = clips["TAKE_OFF"][-1] + np.arange(1, 4)[:, None, None] * (0, -0.3, 0.3)
    named = {
        "Bird_Fly": closed(clips["FLAP"][::3]),
        "Bird_Idle": closed(clips["STAND"][::8]),
        "BirdWalk": closed(clips["WALK"]),
        "bird take-off": np.concatenate([clips["TAKE_OFF"], rising]),
        "Landing": clips["LAND"],
        "Peck.001": clips["PECK"][:10],
    }
    flock = add_flock(species="pigeon")
    look, radius = flock.flock.look, flock.flock.settings.radius
    look.source, look.object = "OBJECT", animated(mesh, named)
    write(life(radius), "KEYFRAMES")
    shapes = np.array([boids(frame)[0].vertices for frame in range(1, 100)]) / radius
    toes, beak = (shapes[30, :, 2] < 0.015) & (shapes[30, :, 1] < 0.2), shapes[30, :, 1].argmin()
    steps = np.linalg.norm(np.diff(shapes[40:58, toes], axis=0), axis=2)
    assert np.median(steps.min(axis=1)) < 0.01 and steps.max() > 0.06  # the body goes on by 0.042
    assert shapes[66, beak, 2] < 0.1 < shapes[30, beak, 2] and np.abs(shapes[66, toes, 2]).max() < 0.03
    assert shapes[[15, 82], :, 2].max(axis=1).min() > 1.3 * shapes[30, :, 2].max()


def test_a_long_idle_keeps_a_quick_move_and_hanging_and_banking_have_their_clips():
    mesh, clips = built("bat", hops=False)
    poses, nose = module("blender.creatures.poses"), clips["GLIDE"][0, :, 1].argmin()
    idle = np.repeat(clips["STAND"][:1], 101, axis=0)
    idle[51, nose, 2] += 0.3
    banked = clips["GLIDE"] + (0, 0, 0.3) * (clips["GLIDE"][..., :1] < -0.7)
    named = {
        "Fly": closed(clips["FLAP"][::3]),
        "Glide": clips["GLIDE"][[0, 0]],
        "Bank Left": banked[[0, 0]],
        "Idle": idle,
    }
    flock = add_flock()
    look, radius = flock.flock.look, flock.flock.settings.radius
    look.source, look.object = "OBJECT", animated(mesh, named | {"Hang": poses.pitched(clips["HANG"][:2], -np.pi / 2)})
    flight = level_flight(3, 110, speed=0)
    flight.state[:, :2], flight.rotations[:, 1] = module("flight.arrays").Activity.PERCHED, (0.5**0.5, 0.5**0.5, 0, 0)
    flight.rotations[50:, 2], look.wing_speed = (np.cos(0.4), 0, np.sin(0.4), 0), 0
    write(flight, "KEYFRAMES")
    assert np.ptp([boids(frame)[0].shape[nose, 2] for frame in np.arange(1, 102, 0.5)]) > 0.2 * radius
    hanging = boids(5)[1].vertices / radius
    assert hanging[:, 2].max() == pytest.approx(0.35, abs=0.02) and hanging[nose, 2] < -0.2
    change = (boids(60)[2].shape - boids(40)[2].shape)[:, 2] / radius
    assert change.max() > 0.25 and np.median(np.abs(change)) < 0.02
