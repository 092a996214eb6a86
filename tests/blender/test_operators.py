import bpy
import numpy as np
import pytest

from tests.blender.scenes import (
    add_flock,
    add_goal,
    boids_on,
    delete,
    exported,
    exported_flight,
    import_shot,
    key,
    select,
    warnings,
)
from tests.measures import arrived, norm
from tests.sets import box, emitter, flock, fly, same_take, shot


def test_add_then_bake_flies_in_view(addon):
    bpy.ops.flock.add()
    assert bpy.ops.flock.bake() == {"FINISHED"}
    places = np.array([[boids_on(addon, frame + later) for later in (0, 1)] for frame in range(1, 250, 31)])
    assert places.shape == (9, 2, 200, 3) and norm(places).max() < 10
    assert np.median(norm(places[:, 1] - places[:, 0])) * 24 == pytest.approx(7.2, rel=0.2)


def test_the_command_line_flies_what_bake_bakes(addon, tmp_path):
    obj, source = add_flock()
    key(source, "location", {1: (0, 0, 2), 30: (2, 3, 4)})
    key(obj.flock.weights, "wander", {1: 0.0, 40: 3.0})
    source.flock.emitter.timing, source.flock.emitter.frame_start, source.flock.emitter.frame_end = "STREAM", 3, 20
    key(add_goal((20, 0, 3)), "location", {1: (20, 0, 3), 48: (20, 9, 3)})
    bpy.ops.flock.bake(method="KEYFRAMES")
    flight = exported_flight(tmp_path)
    for frame in (2, 11, 48):
        np.testing.assert_allclose(
            boids_on(addon, frame), flight.positions[frame - 1, flight.alive[frame - 1]], atol=1e-5
        )


IMPORTED = shot(
    flock(emitter(10, frame_start=-3, frame_end=9), name="a", weights={"cohesion": 0.3}, speed=7.3, view_angle=200),
    flock(emitter(5, shape="sphere"), name="b", species="pigeon"),
    frames=40,
    frame_start=-5,
    fps=23.976,
    seed=9,
    goals=[
        {"name": "z", "location": [9.6, 0.2, 5], "radius": 1.2, "on_arrival": "next", "next": "y", "flocks": ["a"]},
        {"name": "y", "location": [0, 9, 5], "on_arrival": "circle"},
    ],
    volumes=[{"size": [60, 50, 40]}],
    obstacles=[box((4.1, -1, 0), (5, 1, 9.3), name="Post")],
)


@pytest.mark.parametrize("unit_scale", [1, 0.01])
def test_an_imported_shot_is_the_same_take_at_any_unit_scale(addon, tmp_path, unit_scale):
    bpy.context.scene.unit_settings.scale_length = unit_scale
    import_shot(tmp_path, IMPORTED)
    flight = fly(IMPORTED)
    assert same_take(exported_flight(tmp_path), flight)
    bpy.ops.flock.bake(method="KEYFRAMES")
    np.testing.assert_allclose(boids_on(addon, 20) * unit_scale, flight.positions[25], atol=1e-4)


def test_keys_survive_import(tmp_path):
    shapes = {frame: box((4, 0, 0), (5, 1, top))["vertices"] for frame, top in ((1, 1), (9, 5), (21, 2))}
    data = shot(
        flock(weights={"goal": {1: 0, 21: 2}}),
        frames=21,
        goals=[{"location": {1: [0, 0, 0], 21: [10, 0, 0]}}],
        obstacles=[box((0, 0, 0), (1, 1, 1), vertices=shapes)],
    )
    import_shot(tmp_path, data)
    out = exported(tmp_path)
    assert out["flocks"][0]["weights"]["goal"]["6"] == pytest.approx(0.5)
    assert out["goals"][0]["location"]["6"] == pytest.approx([2.5, 0, 0])
    assert np.max(out["obstacles"][0]["vertices"]["5"], axis=0) == pytest.approx([5, 1, 3])


@pytest.mark.parametrize(("fps", "base", "frame"), [(60, 1, 301), (24, 1.001, 121)])
def test_five_seconds_are_the_same_at_another_frame_rate(addon, fps, base, frame):
    add_flock(frames=122)
    add_goal((9, 0, 3), on_arrival="circle")
    bpy.ops.flock.bake(method="KEYFRAMES")
    at_five, just_after = boids_on(addon, 121), boids_on(addon, 122)
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base, scene.frame_end = fps, base, frame
    bpy.ops.flock.bake(method="KEYFRAMES")
    late = ((frame - 1) * base / fps - 5) * 24
    assert norm(boids_on(addon, frame) - (at_five + (just_after - at_five) * late)).max() < (0.005 if late else 0.001)


@pytest.mark.long
def test_a_long_bake_range_apart_from_the_scene_range(addon):
    scene = bpy.context.scene
    add_flock(count=2)
    key(add_goal((5, 0, 3), on_arrival="circle"), "location", {1: (5, 0, 3), 9: (6, 0, 3)})
    scene.flock.use_range, scene.flock.frame_start, scene.flock.frame_end = True, 1001, 8000
    scene.render.fps = 240
    scene.frame_set(17)
    bpy.ops.flock.bake(method="KEYFRAMES")
    assert (scene.frame_start, scene.frame_end, scene.frame_current) == (1, 48, 17)
    assert norm(boids_on(addon, 1001)).max() < 2
    assert (norm(boids_on(addon, 8000) - boids_on(addon, 7999)) > 0.01).all()


def test_renaming_changes_nothing_and_duplicating_adds(tmp_path):
    obj, source = add_flock()
    first, second = add_goal((9, 0, 2), on_arrival="next"), add_goal((9, 9, 2))
    before = exported_flight(tmp_path)
    obj.name, first.name, second.name, source.name = 'Ünï "x" 100%', "Z", "A", "../cave"
    assert same_take(exported_flight(tmp_path), before)
    select(source)
    bpy.ops.object.duplicate()
    bpy.context.object.location.y += 30
    assert (exported_flight(tmp_path).positions[0, :, 1] > 20).tolist().count(True) == 12


def test_a_parented_and_scaled_goal_is_where_it_is_drawn(tmp_path):
    add_flock(frames=120)
    goal, carrier = add_goal((5, 0, 0)), bpy.data.objects.new("Carrier", None)
    bpy.context.scene.collection.objects.link(carrier)
    goal.parent, carrier.scale, carrier.location = carrier, (2, 2, 2), (0, 9, 3)
    goal.hide_viewport = True
    assert arrived(exported_flight(tmp_path), {"location": [10, 9, 3], "radius": 4}) == 1
    assert exported(tmp_path)["goals"][0]["radius"] == 4 and goal.hide_viewport


def test_a_mesh_emits_from_its_surface(tmp_path):
    _, source = add_flock()
    delete(source)
    bpy.ops.mesh.primitive_uv_sphere_add(location=(10, 0, 0), radius=1)
    bpy.context.object.scale = (-5, 5, 5)
    bpy.ops.flock.add_emitter(shape="mesh")
    assert np.abs(norm(exported_flight(tmp_path).positions[0] - [10, 0, 0]) - 5.28).max() < 0.1


def break_by_deleting_the_emitter(source):
    delete(source)


def break_by_deleting_the_next_goal(_):
    first, second = add_goal((5, 0, 0), on_arrival="next"), add_goal((9, 0, 0))
    first.flock.goal.next, second.name = second, "Roost"
    delete(second)


def break_with_nan(source):
    source.location.x = float("nan")


def break_with_too_many(source):
    source.flock.emitter.flock.flock.settings.auto_followers = False
    source.flock.emitter.count, bpy.context.scene.frame_end = 5_000_000, 1_000_000


def break_with_a_newer_file(source):
    source.flock.version = 99


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (break_by_deleting_the_emitter, "'Bats' has no emitter"),
        (break_by_deleting_the_next_goal, "'Goal' leads to .*deleted"),
        (break_with_nan, "'Bats Emitter', .*nan"),
        (break_with_too_many, "5,000,000 boids.* memory"),
        (break_with_a_newer_file, "newer version"),
    ],
)
def test_bad_input_is_named_and_the_old_bake_stays(addon, spoil, cause):
    _, source = add_flock()
    bpy.ops.flock.bake()
    before = boids_on(addon, 30)
    spoil(source)
    with pytest.raises(RuntimeError, match=cause) as error:
        bpy.ops.flock.bake()
    assert "Traceback" not in str(error.value)
    np.testing.assert_array_equal(boids_on(addon, 30), before)


def test_a_bad_shot_file_adds_nothing(tmp_path):
    with pytest.raises(RuntimeError, match="vertex index 9"):
        import_shot(tmp_path, shot(obstacles=[box((0, 0, 0), (1, 1, 1), faces=[[0, 1, 9]])]))
    assert not bpy.data.objects and not bpy.data.collections


def test_a_deleted_goal_is_simply_gone(addon):
    add_flock(frames=100)
    delete(add_goal((6, 0, 2)))
    bpy.ops.flock.bake()
    assert len(boids_on(addon, 100)) == 12 and not warnings()


def test_settings_survive_saving_and_disabling(addon, tmp_path):
    obj, _ = add_flock(species="pigeon")
    obj.flock.settings.speed = 9
    add_goal((30, 0, 5), reach=50)
    before = exported(tmp_path)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    addon.register()
    assert exported(tmp_path) == before


def test_a_mirrored_emitter_fires_along_its_own_axes(tmp_path):
    _, source = add_flock()
    source.scale.x, source.flock.emitter.direction = -3, (1, 1, 0)
    flight = exported_flight(tmp_path)
    assert (np.sign(flight.positions[1] - flight.positions[0])[:, :2] == [-1, 1]).all()


def test_a_stream_starts_with_the_scene(addon):
    bpy.context.scene.frame_start = 1001
    add_flock(frames=1060)[1].flock.emitter.timing = "STREAM"
    bpy.ops.flock.bake()
    assert [len(boids_on(addon, frame)) for frame in (1001, 1049)] == [1, 12]


def test_another_species_brings_its_own_range_unless_the_artist_typed_one():
    bpy.ops.flock.add(species="starling", count=30)
    usual = bpy.context.object.flock.settings.roam
    bpy.ops.flock.add(count=30)
    settings = bpy.context.object.flock.settings
    assert settings.roam < usual / 3
    settings.species = "starling"
    assert settings.roam == usual
    settings.roam = 33
    settings.species = "fish"
    assert (settings.roam, settings.body) == (33, "swimmer")


def test_a_mesh_that_is_in_use_is_not_taken_for_an_emitter():
    first, _ = add_flock(count=2)
    bpy.ops.mesh.primitive_plane_add()
    bpy.ops.flock.add_emitter(shape="mesh")
    fed = bpy.context.object
    bpy.ops.mesh.primitive_plane_add()
    bpy.ops.flock.add_direction(kind="PERCH")
    perch = bpy.context.object
    add_flock(count=2)
    for mesh, cause in ((perch, "in use as Perch"), (fed, "an emitter of 'Bats'")):
        mesh.select_set(True)
        with pytest.raises(RuntimeError, match=cause):
            bpy.ops.flock.add_emitter(shape="mesh")
        mesh.select_set(False)
    assert perch.flock.role == "PERCH" and fed.flock.emitter.flock == first
