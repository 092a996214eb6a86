"""Whether the bake still matches the scene, and what it says of itself."""

from itertools import product

import bpy
import pytest

from tests.blender.baked_scenes import look_down, module
from tests.blender.scenes import add_flock, add_goal, delete, key, make_obstacles, select
from tests.blender.takes import reopen


def changes():
    return module("blender.takes.changes").changes(bpy.context.scene)


def report(flock):
    return " ".join(module("blender.takes.record").read(flock).report)


def cube(location):
    bpy.ops.mesh.primitive_cube_add(location=location)
    return bpy.context.object


@pytest.fixture
def staged():
    """A baked scene in which things move by keys, a parent, a constraint, a driver, nodes and a shape key."""
    scene, (flock, emitter), goal = bpy.context.scene, add_flock(count=3, frames=12), add_goal((20, 0, 2))
    wall, carrier, target, bystander = (cube((9, y, 0)) for y in (9, 14, 19, 24))
    wall.parent = carrier
    key(carrier, "location", {1: (0, 0, 0), 12: (0, 1, 0)})
    key(flock.flock.weights, "cohesion", {1: 1, 12: 2})
    goal.constraints.new("COPY_LOCATION").target = target
    goal.driver_add("scale", 0).driver.expression = "1 + frame / 100"
    wall.modifiers.new("Array", "ARRAY")
    key(wall.modifiers["Array"], "relative_offset_displace", {1: (1, 0, 0), 12: (2, 0, 0)})
    wall.shape_key_add()
    key(wall.shape_key_add(), "value", {1: 0, 12: 1})
    make_obstacles(wall)
    bpy.ops.node.new_geometry_nodes_modifier()
    tree = wall.modifiers[-1].node_group
    node = tree.nodes.new("GeometryNodeTransform")
    bpy.ops.curve.primitive_bezier_curve_add(radius=9)
    bpy.ops.flock.add_direction(kind="PATH")
    path = bpy.context.object
    bpy.ops.object.effector_add(type="WIND")
    wind, camera, scene.flock.use_lens = bpy.context.object, look_down((0, 0, 30), 9), True
    bpy.ops.flock.bake()
    return type("Staged", (), locals())


def test_each_change_is_named_and_so_is_its_undoing(staged):
    s, keys = staged, module("blender.versions").curves_of
    edits = [
        (s.scene.flock, "seed", "seed"), (s.scene, "frame_end", "range"), (s.scene.render, "fps", "rate"),
        (s.flock.flock.settings, "speed", "flocks"), (s.flock.flock.weights, "goal", "flocks"),
        (keys(s.flock)[0].keyframe_points[1].co, "y", "flocks"), (s.flock.location, "x", "emitters"),
        (s.emitter.flock.emitter, "count", "emitters"), (s.goal.flock.goal, "radius", "goals"),
        (s.target.location, "z", "goals"), (s.wall.data.vertices[0].co, "x", "obstacles"),
        (keys(s.carrier)[1].keyframe_points[1].co, "y", "obstacles"), (s.wall.modifiers[0], "count", "obstacles"),
        (s.node.inputs["Translation"].default_value, "x", "obstacles"), (s.wind.field, "strength", "wind"),
        (s.path.data.splines[0].bezier_points[0], "radius", "paths"), (s.camera.location, "x", "camera"),
    ]  # fmt: skip
    for owner, name, word in edits:
        was = getattr(owner, name)
        setattr(owner, name, was + 1)
        (said,) = changes()
        setattr(owner, name, was)
        assert word in said and changes() == []
    delete(s.goal)
    assert changes() == ["goals"]


def test_what_cannot_change_the_flight_is_no_change(staged, tmp_path):
    staged.scene.frame_set(7)
    select(*staged.scene.objects)
    for block in (*staged.scene.objects, *bpy.data.meshes, *bpy.data.actions, staged.node):
        block.name = block.name[::-1]
    staged.bystander.location.x = staged.node.location.x = staged.camera.data.lens = 50
    staged.wall.hide_viewport, staged.flock.flock.look.wing_speed = True, 2
    staged.path.data.splines[0].bezier_points[0].select_control_point = False
    cube((0, 0, 0))
    bpy.ops.flock.hide_boid(index=0)
    bpy.ops.flock.make_hero(index=1)
    bpy.ops.flock.lock()
    assert changes() == []
    reopen(tmp_path)
    assert changes() == []


def test_undo_and_unlocking_are_noticed():
    add_flock(count=2, frames=12)
    bpy.ops.flock.bake()
    bpy.ops.ed.undo_push()
    bpy.ops.flock.new_take()
    bpy.ops.flock.lock(frame=6)
    bpy.ops.ed.undo_push()
    assert changes() == ["the seed"]
    bpy.ops.ed.undo()
    assert changes() == []
    bpy.ops.ed.redo()
    bpy.ops.flock.bake()
    assert changes() == []
    bpy.context.scene.flock.use_lock = False
    assert changes() == ["the lock"]


def test_the_report_counts_arrivals_and_near_misses():
    flock, emitter = add_flock(count=8, frames=60)
    emitter.flock.emitter.direction = (1, 0, 0)
    goal = add_goal((10, 0, 1))
    bpy.ops.flock.bake()
    assert report(flock) == "All 8 arrived. No near misses."
    goal.location.x, goal.flock.goal.radius, flock.flock.weights.separation = 90, 0.1, 0
    flock.flock.weights.cohesion = 5
    bpy.ops.flock.bake()
    assert report(flock).startswith("0 of 8 arrived. Near misses: ") and "within a wingspan" in report(flock)


def test_obstacles_that_the_panel_remembers_are_read_again_when_edited(staged):
    watch, scene = module("blender.takes.watch"), staged.scene
    keys = module("blender.versions").curves_of(staged.carrier)[1].keyframe_points
    edits = [(staged.carrier.scale, "x"), (keys[1].co, "y"), (staged.wall.modifiers[0], "count")]
    for staged.wall.hide_viewport in (False, True):
        for (owner, name), change in product(edits, (1, -1)):
            setattr(owner, name, getattr(owner, name) + change)
            bpy.context.view_layer.update()
            assert module("blender.takes.changes").changes(scene, watch.Watch.obstacles) == ["obstacles"] * (change > 0)


def test_another_blenders_defaults_are_no_change_and_hide_none(staged, tmp_path, monkeypatch):
    bpy.context.scene.flock.seed += 1
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "take.blend"))
    monkeypatch.setattr(module("blender.takes.digests"), "OBJECT", (*module("blender.takes.digests").OBJECT, "type"))
    monkeypatch.setattr(module("blender.versions"), "file_is_from_another_version", lambda: True)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "take.blend"))
    assert changes() == ["the seed"]
    bpy.data.objects["Goal"].location.z += 1
    assert "goals" in changes()


def test_weights_textures_and_particle_settings_of_an_obstacle_count():
    add_flock(count=2, frames=4)
    make_obstacles(wall := cube((9, 9, 0)))
    wall.vertex_groups.new().add([0, 1], 0.5, "REPLACE")
    texture = wall.modifiers.new("Rough", "DISPLACE").texture = bpy.data.textures.new("Rough", "CLOUDS")
    particles = wall.modifiers.new("Stones", "PARTICLE_SYSTEM").particle_system.settings
    for edit in (
        lambda: wall.vertex_groups[0].add([0], 1, "REPLACE"),
        lambda: setattr(texture, "noise_scale", 3),
        lambda: setattr(particles, "count", 7),
    ):
        bpy.ops.flock.bake()
        bpy.context.scene.frame_set(3)
        assert changes() == []
        edit()
        assert changes() == ["obstacles"]
