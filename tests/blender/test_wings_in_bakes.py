import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, add_flock, data_names, level_flight, look_down, module, positions, seen, write

both = pytest.mark.parametrize("method", METHODS)
WINGED = ["bat", "starling", "pigeon", "goose", "falcon", "insect", "gull", "crow", "sparrow", "butterfly"]


def wing_heights(frames):
    """Frames × boids: how high each boid's vertices are on average."""
    return np.array([[boid.shape[:, 2].mean() for boid in seen(frame)] for frame in frames])


def beats_in(heights):
    return np.abs(np.fft.rfft(heights - heights.mean(axis=0), axis=0)).argmax(axis=0)


@both
@pytest.mark.parametrize(("fps", "wing_speed"), [(24, 1), (60, 1), (24, 0.5)])
def test_bats_beat_ten_times_a_second_out_of_step_and_between_frames(method, fps, wing_speed):
    flock = add_flock()
    write(level_flight(12, fps + 1, fps=fps), method)
    flock.flock.look.wing_speed = wing_speed
    heights = wing_heights(1 + fps * np.arange(50) / 50)
    assert np.abs(beats_in(heights) - 10 * wing_speed).max() <= 1
    assert heights.std(axis=1).min() > 0.3 * heights.std(axis=0).mean()


@both
def test_sinking_pigeons_glide_unless_told_not_to(method):
    flock = add_flock(species="pigeon")
    write(level_flight(climb=-3), method)
    frames = np.arange(4, 8, 0.5)
    assert np.ptp(wing_heights(frames), axis=0).max() < 1e-4
    flock.flock.look.gliding = 0
    assert np.ptp(wing_heights(frames), axis=0).min() > 0.05


@both
def test_landing_birds_flare_and_perched_ones_fold_their_wings_and_stand(method):
    radius = add_flock(species="pigeon").flock.settings.radius
    flight, activity = level_flight(6, speed=0), module("flight.arrays").Activity
    flight.state[:, 1:] = activity.LANDING, activity.PERCHED, activity.WALKING, activity.PECKING, activity.HOPPING
    write(flight, method)
    flying, landing, *landed = (boid.shape for boid in seen(6))
    nose = flying[:, 1].argmin()
    assert landing[nose, 2] > flying[nose, 2] + 0.2 * radius
    assert len(landed) == 4
    for perched in landed:
        assert np.ptp(perched[:, 0]) < 0.35 * radius
        assert perched[:, 2].min() == pytest.approx(-0.35 * radius, rel=0.05)


def test_boids_near_the_camera_get_the_wings_of_a_keyframe_bake():
    add_flock().flock.look.detail = "LOW"
    flight = level_flight(3, climb=2)
    flight.positions[:, 2, 0] = 100
    flight.alive[:3, 1] = False
    write(flight, "KEYFRAMES")
    expected = np.concatenate([boid.vertices for boid in seen(5.3)[:2]])
    write(flight, "INSTANCES")
    look_down((0, 0, 10), 6)
    bpy.ops.flock.update_look()
    near, far = seen(5.3)
    np.testing.assert_allclose(near.vertices, expected, atol=1e-4)
    assert far.position[0] == 100
    assert np.ptp(seen(2)[0].vertices.reshape(2, -1, 3)[1], axis=0).max() == 0


def test_nearness_follows_a_moving_camera_and_cuts():
    add_flock()
    flight = level_flight(4)
    flight.positions[:, :, 0] *= 100
    scene, moving, other = bpy.context.scene, look_down((0, 0, 10), 6), look_down((300, 0, 10), 6)
    moving.keyframe_insert("location", frame=1)
    moving.location.x = 100
    moving.keyframe_insert("location", frame=2)
    scene.timeline_markers.new("First", frame=1).camera = moving
    scene.timeline_markers.new("Second", frame=8).camera = other
    write(flight, "INSTANCES")
    near, far = seen(5)
    assert far.position[0] == 200 and set(np.round(near.vertices[:, 0], -2)) == {0, 100, 300}


@both
def test_the_model_changes_after_reopening_and_the_flight_does_not(method, tmp_path):
    name = add_flock().name
    write(level_flight(), method)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "flock.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "flock.blend"))
    look, places, bat = bpy.data.objects[name].flock.look, positions(7), seen(7)[0].vertices
    bpy.ops.mesh.primitive_cube_add(location=(99, 0, 0))
    look.source, look.object = "OBJECT", bpy.context.object
    counts = [len(names) for names in data_names().values()]
    bpy.ops.flock.update_look()
    np.testing.assert_array_equal(positions(7)[:-1], places)
    assert len(seen(7)[0].shape) == 8
    look.source = "BUILT_IN"
    bpy.ops.flock.update_look()
    np.testing.assert_allclose(seen(7)[0].vertices, bat, atol=1e-6)
    assert [len(names) for names in data_names().values()] == counts


def built_in_poses(species):
    poses, mesh = module("blender.creatures.poses"), bpy.data.meshes.new(species)
    return (
        module("blender.creatures.built_in").build(species, poses.Level.LOW, 1, None, mesh, None).clips[poses.Clip.FLAP]
    )


@pytest.mark.parametrize("species", WINGED)
def test_built_in_wings_span_two_radii_and_fold_on_the_upstroke(species):
    beat = built_in_poses(species)[:24]
    spans = np.ptp(beat[..., 0], axis=1)
    assert spans.max() == pytest.approx(2, rel=0.04)
    np.testing.assert_allclose(beat[..., 0].min(axis=1), -beat[..., 0].max(axis=1), atol=1e-6)
    tip = beat[:, beat[6, :, 0].argmax()]
    assert np.ptp(tip[:, 2]) > 0.8
    assert species in ("insect", "butterfly") or spans[18] < 0.85 * spans[6]


def test_fish_beat_their_tails_sideways():
    beat = built_in_poses("fish")[:24]
    sway = np.ptp(beat[..., 0], axis=0)
    assert sway[beat[0, :, 1].argmax()] > 0.3 > 5 * sway[beat[0, :, 1].argmin()]
