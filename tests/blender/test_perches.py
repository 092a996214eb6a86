"""Perches, paths and emitters that deform, a perch's seats, and a threat's body."""

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from tests.blender.baked_scenes import go_to, module, seen
from tests.blender.drawing import sidebar, widget
from tests.blender.previews import assert_same_take, previewed
from tests.blender.scenes import (
    add_flock,
    boids_on,
    exported,
    exported_flight,
    import_shot,
    key,
    make_obstacles,
    select,
    warnings,
)
from tests.blender.takes import lock
from tests.blender.test_changes_and_report import changes
from tests.blender.test_scene_reader import assert_read_alike
from tests.released import FIRST_RELEASE
from tests.sets import emitter, flock, quad, shot

FRAMES = 6


def pigeons(count=4):
    """Returns how far each sits above its feet."""
    settings = add_flock(count=count, frames=FRAMES, species="pigeon")[0].flock.settings
    settings.preroll, settings.variation, settings.find_routes = 0, 0, False
    return 0.35 * settings.radius


def grid():
    bpy.ops.mesh.primitive_grid_add(size=8, x_subdivisions=8, y_subdivisions=8)
    return bpy.context.object


def wire(**data):
    bpy.ops.curve.primitive_bezier_curve_add(radius=4)
    for name, value in data.items():
        setattr(bpy.context.object.data, name, value)
    return bpy.context.object


def branch():
    return wire(bevel_depth=0.15)


def as_perch(obj):
    select(obj)
    bpy.ops.flock.add_direction(kind="PERCH")
    obj.flock.perch.start_perched, obj.flock.perch.restlessness = True, 0
    return obj


def rendered(obj, frame):
    """Its vertices in the world, its edges and its faces."""
    shown = obj.evaluated_get(go_to(frame))
    mesh = shown.to_mesh()
    vertices = np.array([shown.matrix_world @ vertex.co for vertex in mesh.vertices])
    return (
        vertices,
        np.array([edge.key for edge in mesh.edges]),
        [triangle.vertices[:] for triangle in mesh.loop_triangles],
    )


def distances(points, obj, frame):
    vertices, edges, faces = rendered(obj, frame)
    if faces:
        tree = BVHTree.FromPolygons(vertices.tolist(), faces)
        return np.array([tree.find_nearest(point)[3] for point in points])
    start, end = vertices[edges].transpose(1, 0, 2)
    shares = ((points[:, None] - start) * (end - start)).sum(axis=2) / ((end - start) ** 2).sum(axis=1)
    return np.linalg.norm(start + (end - start) * shares.clip(0, 1)[..., None] - points[:, None], axis=2).min(axis=1)


def shape_key(obj):
    obj.shape_key_add()
    lifted = obj.shape_key_add()
    for point in lifted.data:
        point.co.z += 0.6 + 0.1 * point.co.x
    key(lifted, "value", {1: 0, FRAMES: 1})


def hook(obj):
    bpy.ops.object.empty_add()
    modifier = obj.modifiers.new("Hook", "HOOK")
    modifier.object = bpy.context.object
    modifier.vertex_indices_set([0, 1, 2])
    key(modifier.object, "location", {1: (0, 0, 0), FRAMES: (0, 0, 2)})


def wave(obj):
    modifier = obj.modifiers.new("Wave", "WAVE")
    modifier.width, modifier.narrowness, modifier.speed, modifier.height, modifier.time_offset = 4, 0.4, 0.6, 1, -20


def armature(obj):
    bpy.ops.object.armature_add()
    rig = obj.modifiers.new("Rig", "ARMATURE").object = bpy.context.object
    obj.vertex_groups.new(name="Bone").add(range(len(obj.data.vertices)), 1, "REPLACE")
    key(rig.pose.bones[0], "location", {1: (0, 0, 0), FRAMES: (0, 1, 0)})


def keyed_scale(obj):
    key(obj, "scale", {1: (1, 1, 1), FRAMES: (1.5, 1.5, 1)})


def keyed_point(obj):
    key(obj.data.splines[0].bezier_points[0], "co", {1: (-4, 0, 0), FRAMES: (-4, 0, 2)})


@pytest.mark.parametrize(
    ("make", "deform"),
    [
        (grid, armature),
        (grid, wave),
        (wire, shape_key),
        (wire, hook),
        (wire, wave),
        (wire, keyed_scale),
        (branch, hook),
    ],
)
def test_sitting_birds_go_with_a_perch_that_deforms(addon, make, deform):
    height, obj = pigeons(), make()
    deform(obj)
    as_perch(obj)
    bpy.ops.flock.bake(method="KEYFRAMES")
    feet = {frame: boids_on(addon, frame) - [0, 0, height] for frame in (1, 3, FRAMES)}
    assert warnings() == [] and np.abs(feet[FRAMES] - feet[1]).max() > 0.3
    assert max(distances(places, obj, frame).max() for frame, places in feet.items()) < 0.02


@pytest.mark.parametrize(("data", "top"), [({"bevel_depth": 0.15}, 0.15), ({"extrude": 0.3}, 0.3)])
def test_birds_sit_on_top_of_a_thick_curve_that_is_an_obstacle_too(addon, data, top):
    height = pigeons(8)
    make_obstacles(obj := as_perch(wire(**data)))
    bpy.ops.flock.bake(method="KEYFRAMES")
    feet = boids_on(addon, FRAMES) - [0, 0, height]
    assert warnings() == [] and len(feet) == 8
    assert distances(feet, obj, FRAMES).max() < 0.01 and feet[:, 2].min() > 0.5 * top


@pytest.mark.parametrize(
    ("make", "deform"), [(wire, shape_key), (wire, hook), (wire, wave), (wire, keyed_point), (branch, hook)]
)
def test_a_path_is_read_as_it_deforms(tmp_path, make, deform):
    pigeons()
    deform(obj := make())
    select(obj)
    bpy.ops.flock.add_direction(kind="PATH")
    points = exported(tmp_path)["paths"][0]["points"]
    obj.data.bevel_depth = 0
    assert np.abs(np.subtract(points[str(FRAMES)], points["1"])).max() > 0.3
    assert max(distances(np.array(points[str(frame)]), obj, frame).max() for frame in (1, 3, FRAMES)) < 0.02


def test_the_preview_reads_deforming_perches_and_paths_as_the_bake_does(tmp_path):
    pigeons()
    shape_key(as_perch(wire()))
    for deform, path in ((hook, branch()), (keyed_point, wire())):
        deform(path)
        select(path)
        bpy.ops.flock.add_direction(kind="PATH")
    previewed()
    assert assert_read_alike(tmp_path) == []


def test_a_mesh_emitter_gives_birth_on_its_deformed_surface(addon):
    pigeons()
    armature(obj := grid())
    select(obj)
    bpy.ops.flock.add_emitter(shape="mesh")
    settings = obj.flock.emitter
    settings.count, settings.timing, settings.frame_start = 5, "BURST", FRAMES
    bpy.data.objects.remove(settings.flock.children[0])
    bpy.ops.flock.bake(method="KEYFRAMES")
    heights = boids_on(addon, FRAMES)[:, 2]
    assert len(heights) == 5 and 1 <= heights.min() <= heights.max() < 2


def test_a_perch_that_only_moves_has_one_shape(tmp_path):
    pigeons()
    key(obj := as_perch(branch()), "rotation_euler", {1: (0, 0, 0), FRAMES: (0.1, 0, 1)})
    key(obj.flock.perch, "weight", {1: 1, FRAMES: 2})
    (perch,) = exported(tmp_path)["perches"]
    assert isinstance(perch["rotation"], dict) and np.shape(perch["vertices"])[1:] == (3,)


def test_birds_sit_only_on_a_vertex_group(addon):
    pigeons(6)
    obj = as_perch(grid())
    group, obj.flock.perch.vertex_group = obj.vertex_groups.new(name="Crumbs"), "Crumbs"
    group.add([vertex.index for vertex in obj.data.vertices if vertex.co.x > 2.5], 1, "REPLACE")
    obj.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    bpy.ops.flock.bake(method="KEYFRAMES")
    assert boids_on(addon, FRAMES)[:, 0].min() > 2 and changes() == []
    group.add([0], 0.5, "REPLACE")
    assert changes() == ["perches"]
    group.name = "Seed"
    with pytest.raises(RuntimeError, match="'Grid' has no vertex group 'Crumbs'"):
        bpy.ops.flock.bake()


@pytest.mark.parametrize("unit_scale", [1, 0.01])
def test_the_new_settings_survive_import(tmp_path, unit_scale):
    bpy.context.scene.unit_settings.scale_length = unit_scale
    low, high = ([[0, 0, z], [4, 0, 0], [4, 4, 0], [0, 4, z]] for z in (0, 1))
    perch = {
        "vertices": {"1": low, "3": high},
        "density": [0, 0.25, 1, 1],
        "spacing": 0.7,
        "stay": 9,
        "restlessness": 2,
    }
    given = shot(
        flock(emitter(2), avoids_flocks=False),
        frames=3,
        perches=[quad(*low) | perch, quad(*low)],
        paths=[{"points": {"1": low, "3": high}}],
        encounters=[{"body": [1, 4, 0.5]}],
    )
    import_shot(tmp_path, given)
    after = exported(tmp_path)
    for shape in (after["perches"][0].pop("vertices"), after["paths"][0]["points"]):
        np.testing.assert_allclose([shape[frame] for frame in "123"], np.linspace(low, high, 3), atol=1e-6)
    assert all(after["perches"][0][name] == perch[name] for name in perch.keys() - {"vertices"})
    assert (after["perches"][1]["restlessness"], after["perches"][1]["density"]) == (0, [])
    assert after["encounters"][0]["body"] == [1, 4, 0.5] and after["flocks"][0]["avoids_flocks"] is False
    assert not any(obj.hide_render or obj.display_type == "WIRE" for obj in bpy.data.objects)


def test_what_is_added_now_is_lively_and_what_was_released_is_not(tmp_path):
    pigeons()
    for make in (grid, wire):
        make()
        bpy.ops.flock.add_direction(kind="PERCH")
    now = exported(tmp_path)
    assert [(perch["restlessness"], perch["spacing"]) for perch in now["perches"]] == [(1, 0), (1, 0.6)]
    assert now["flocks"][0]["avoids_flocks"]
    bpy.ops.wm.open_mainfile(filepath=str(FIRST_RELEASE / "keyframes.blend"))
    then = exported(tmp_path)
    assert {perch["restlessness"] for perch in then["perches"]} == {0}
    assert {flock_data["avoids_flocks"] for flock_data in then["flocks"]} == {False}


@pytest.mark.parametrize("avoids", [True, False])
def test_a_preset_keeps_avoid_other_flocks(avoids):
    settings = add_flock()[0].flock.settings
    settings.avoids_flocks = avoids
    bpy.ops.flock.save_preset(name="Shy")
    settings.avoids_flocks = not avoids
    bpy.ops.flock.apply_preset(filepath=bpy.utils.preset_find("Shy", "flock/species"))
    bpy.ops.flock.save_preset(name="Shy", remove_name=True)
    assert settings.avoids_flocks == avoids


@pytest.mark.parametrize("species", ["pigeon", "starling"])
def test_a_peck_brings_the_beak_to_the_ground_and_nothing_into_it(species):
    settings = add_flock(count=8, frames=36, species=species)[0].flock.settings
    settings.preroll = 0
    (ground := as_perch(grid())).flock.perch.restlessness = 1
    bpy.ops.flock.bake(method="KEYFRAMES")
    bpy.data.objects.remove(ground)
    heights = np.array([[boid.vertices[:, 2] for boid in seen(frame)] for frame in range(1, 37)]) / settings.radius
    beaks, lowest = heights[..., 0], heights.min(axis=2)
    assert beaks.min() < 0.03 and lowest.min() > -0.03 and np.median(lowest) < 0.02


def seat_notes():
    shown = sidebar()["Direction"]
    return shown[shown.index("[Remove]") + 1 : shown.index("Share")]


def test_the_panel_counts_the_seats_that_the_bake_finds_and_warns_of_too_few():
    pigeons(40)
    obj = as_perch(wire())
    widget("Direction", "Count Seats").press()
    count, warning = seat_notes()
    bpy.ops.flock.bake(method="KEYFRAMES")
    assert warning.startswith("Too few for 40 boids") and f"only {count}" in warnings()[0]
    as_perch(grid())
    select(obj)
    bpy.ops.flock.count_seats()
    assert seat_notes() == [count]
    obj.data.splines[0].bezier_points[0].co.x = -40
    bpy.context.view_layer.update()
    assert seat_notes() == ["Count Seats"]


def test_only_a_light_perch_is_counted_unasked(monkeypatch):
    seats = module("blender.ui.seats")
    monkeypatch.setattr(seats, "QUIET_SECONDS", 0)
    pigeons()
    light, heavy = as_perch(grid()), as_perch(grid())
    heavy.modifiers.new("Finer", "SUBSURF").levels = 5
    assert [seats.count_next(), seats.count_next()] == [0, None]
    assert seat_notes() == ["Count Seats"]
    select(light)
    assert seat_notes() == ["Over 13 seats"]


@pytest.mark.parametrize("is_rigged", [False, True])
def test_a_threat_takes_the_size_and_centre_of_its_model(tmp_path, is_rigged):
    pigeons()
    bpy.context.scene.unit_settings.scale_length = 0.5
    bpy.ops.mesh.primitive_cube_add(size=1)
    shark = subject = bpy.context.object
    for vertex in shark.data.vertices:
        vertex.co.y = 6 * vertex.co.y + 1
    if is_rigged:
        bpy.ops.object.armature_add()
        subject = shark.parent = bpy.context.object
    subject.location, subject.rotation_euler.z, subject.scale = (20, 0, 0), np.pi / 2, (2, 2, 1)
    select(subject)
    bpy.ops.flock.add_direction(kind="THREAT")
    (threat,) = exported(tmp_path)["encounters"]
    np.testing.assert_allclose([threat["body"], threat["location"]], [[1, 6, 0.5], [9, 0, 0]], atol=1e-4)
    guides, outline = module("blender.preview.guides"), module("blender.scene.reading").SceneReader(bpy.context).outline
    np.testing.assert_allclose(
        np.ptp(next(guides.guides(bpy.context.scene, outline, 0.5)).points, axis=0), [6, 1, 0.5], atol=1e-4
    )


def test_a_share_is_the_same_in_the_bake_the_preview_and_the_shot_file_and_a_lock_keeps_it(addon, tmp_path):
    def sitting():
        return int((np.linalg.norm(boids_on(addon, 24) - boids_on(addon, 23), axis=1) < 1e-4).sum())

    add_flock(count=12, frames=24, species="pigeon")
    settings = as_perch(grid()).flock.perch
    settings.start_perched, settings.restlessness, settings.share = True, 0, 0.25
    assert "Share" in sidebar()["Direction"]
    bpy.ops.flock.bake(method="KEYFRAMES")
    assert sitting() == 3 and exported(tmp_path)["perches"][0]["share"] == 0.25
    assert_same_take(previewed(), exported_flight(tmp_path))
    lock(10)
    bpy.ops.flock.new_take()
    bpy.ops.flock.bake(method="KEYFRAMES")
    assert sitting() == 3
