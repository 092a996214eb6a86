"""An obstacle or an emitter is what the render shows, or else a warning names it."""

import math
from types import SimpleNamespace

import bpy
import numpy as np
import pytest

from tests.blender.baked_scenes import module, seen
from tests.blender.previews import part, previewed
from tests.blender.scenes import add_flock, add_goal, boids_on, exported, exported_flight, key, make_obstacles, warnings
from tests.blender.test_changes_and_report import changes
from tests.blender.test_sets import bounds, cube, empty, world_points
from tests.measures import crossings
from tests.sets import box

WALL = box((-0.1, -4, -4), (0.1, 4, 4))


def bats_and_wall(frames):
    flock, source = add_flock(count=30, frames=frames)
    source.flock.emitter.direction, flock.flock.settings.find_routes = (1, 0, 0), False
    add_goal((30, 0, 2))
    return cube((7, 0, 2), (0.1, 4, 4))


def reader_warnings():
    reader = module("blender.scene.reading").SceneReader(bpy.context)
    module("take").finish(reader.reading(bpy.context))
    return reader.warnings


def kit_of(*objects):
    kit = bpy.data.collections.new("Kit")
    for obj in objects:
        obj.users_collection[0].objects.unlink(obj)
        kit.objects.link(obj)
    return kit


def instance_of(kit, location=(0, 0, 0)):
    obj = empty("Instance")
    obj.instance_type, obj.instance_collection, obj.location = "COLLECTION", kit, location
    return obj


def add_nodes(obj, *kinds):
    """Returns the tree's link maker, its input, its output and the nodes."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    first, last = tree.nodes.new("NodeGroupInput"), tree.nodes.new("NodeGroupOutput")
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return tree.links.new, first.outputs[0], last.inputs[0], *(tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)


@pytest.mark.parametrize(("old", "new", "frames"), [(100, 200, 80), (200, 100, 20)])
def test_a_keyed_wall_is_avoided_under_time_stretching(addon, old, new, frames):
    wall, scene = bats_and_wall(frames), bpy.context.scene
    key(wall, "location", {1: (14, 0, 2), 40: (4, 0, 2)})
    make_obstacles(wall)
    scene.render.frame_map_old, scene.render.frame_map_new = old, new
    scene.frame_set(5)
    bpy.ops.flock.bake(method="KEYFRAMES")
    assert scene.frame_current == 5 and not warnings()
    positions, places = [], {}
    for frame in range(1, frames + 1):
        positions.append(boids_on(addon, frame))
        places[frame] = wall.location[:]
    shown = SimpleNamespace(positions=np.array(positions), alive=np.ones((frames, 30), bool), frame_start=1)
    assert np.abs(positions[-1] - positions[-2]).max() > 0.05
    assert crossings(shown, [WALL | {"location": places}]) == 0


def test_time_stretching_leaves_keys_on_their_own_frames(tmp_path):
    add_flock(frames=40)
    make_obstacles(wall := cube())
    key(wall, "location", {1: (0, 0, 0), 20: (0, 0, 6)})
    bpy.context.scene.render.frame_map_new = 200
    assert bounds(tmp_path, 20) == [[-1, -1, 5], [1, 1, 7]] and exported(tmp_path)["frame_end"] == 20
    bpy.ops.flock.bake(method="INSTANCES")
    bpy.context.scene.frame_set(30)
    bpy.ops.flock.lock()
    assert module("blender.takes.locking").lock_of(bpy.context.scene) == 15


@pytest.mark.parametrize("mark", ["itself", "hidden", "collection"])
def test_a_wall_that_is_also_a_boolean_operand_is_solid(tmp_path, mark):
    wall, pillar = bats_and_wall(40), cube((7, 4, 2))
    pillar.modifiers.new("Notch", "BOOLEAN").object = wall
    if mark == "collection":
        bpy.context.scene.collection.children.link(kit_of(wall, pillar))
        bpy.ops.flock.add_obstacle(collection="Kit")
    else:
        make_obstacles(wall, pillar)
    wall.hide_render = wall.hide_viewport = mark == "hidden"
    assert crossings(exported_flight(tmp_path), [WALL | {"location": [7, 0, 2]}]) == 0


@pytest.mark.parametrize(("turns", "is_lost"), [(1, True), (0.7, True), (2, True), (0.25, False)])
def test_a_blade_that_turns_too_fast_is_named(turns, is_lost):
    add_flock(frames=6)
    make_obstacles(blade := cube((7, 0, 2), (0.1, 4, 0.3)))
    blade.driver_add("rotation_euler", 0).driver.expression = f"frame * {turns * math.tau}"
    assert [warning[:21] for warning in reader_warnings()] == ["'Cube' moves too fast"] * is_lost


def test_modifiers_are_read_with_their_render_settings_which_the_bake_depends_on(tmp_path, monkeypatch):
    monkeypatch.setattr(part("scheduler"), "SETTLING_SECONDS", 0)
    add_flock(count=3, frames=3)
    make_obstacles(wall := cube((9, 0, 0)))
    smooth, row, mask = (wall.modifiers.new(kind, kind) for kind in ("SUBSURF", "ARRAY", "MASK"))
    smooth.levels, smooth.render_levels, row.show_viewport, mask.show_render = 0, 2, False, False
    assert len(exported(tmp_path)["obstacles"][0]["faces"]) == 2 * 2 * 96
    assert len(previewed().reading.shot.obstacles[0].faces.sizes) == 2 * 2 * 96
    bpy.ops.flock.bake(method="INSTANCES")
    assert (smooth.levels, row.show_viewport, mask.show_viewport, changes()) == (0, False, True, [])
    smooth.show_render = False
    assert changes() == ["obstacles"]


def test_an_instance_holds_what_it_renders(tmp_path):
    add_flock()
    heavy, helper = cube(), cube((0, 0, 9))
    heavy.hide_viewport = helper.hide_render = True
    make_obstacles(instance_of(kit_of(heavy, helper), (10, 0, 0)))
    assert bounds(tmp_path) == [[9, -1, -1], [11, 1, 1]] and heavy.hide_viewport


def test_a_marked_object_is_solid_wherever_its_collection_is_instanced(tmp_path):
    add_flock()
    make_obstacles(wall := cube())
    kit = kit_of(wall, cube((0, 0, 9)))
    instance_of(kit_of(instance_of(kit, (10, 0, 0))), (0, 5, 0))
    instance_of(kit, (20, 0, 0))
    instance_of(kit, (90, 0, 0)).hide_render = True
    assert bounds(tmp_path) == [[9, -1, -1], [21, 6, 1]]


def test_a_background_scene_gives_its_marked_collections_hidden_or_not(tmp_path):
    add_flock()
    kit = kit_of(cube((9, 0, 0)), hidden := cube((19, 0, 0)))
    kit.flock.is_obstacle = hidden.hide_viewport = True
    bpy.context.scene.background_set = bpy.data.scenes.new("Set")
    bpy.context.scene.background_set.collection.children.link(kit)
    assert bounds(tmp_path) == [[8, -1, -1], [20, 1, 1]]
    assert [len(obstacle["faces"]) for obstacle in exported(tmp_path)["obstacles"]] == [12, 12]


@pytest.mark.parametrize("kind", ["rigid body", "cloth", "nodes"])
def test_a_simulation_that_was_never_played_is_run_from_its_start(tmp_path, kind):
    scene, _ = bpy.context.scene, add_flock(count=3, frames=20)
    scene.render.fps, scene.flock.use_range, scene.flock.frame_start, scene.flock.frame_end = 30, True, 12, 20
    make_obstacles(crate := cube((9, 0, 0)))
    if kind == "rigid body":
        bpy.ops.rigidbody.object_add()
    elif kind == "cloth":
        crate.modifiers.new("Cloth", "CLOTH").point_cache.frame_end = 20
    else:
        link, given, result, start, end, fall = add_nodes(crate, "SimulationInput", "SimulationOutput", "SetPosition")
        start.pair_with_output(end)
        fall.inputs["Offset"].default_value = (0, 0, -0.1)
        link(given, start.inputs["Geometry"]), link(start.outputs["Geometry"], fall.inputs[0])
        link(fall.outputs[0], end.inputs["Geometry"]), link(end.outputs[0], result)
    (read,) = exported(tmp_path)["obstacles"]
    bpy.ops.object.simulation_nodes_cache_delete()
    crate.update_tag()
    played = [seen(frame)[0].vertices for frame in range(1, 19)]
    assert played[-1][:, 2].max() < 0.5
    np.testing.assert_allclose(world_points(read, 18), played[-1], atol=1e-3)


def test_a_mesh_emitter_gives_birth_from_its_shape_and_instances_on_that_frame(tmp_path):
    flock, first = add_flock(frames=12)
    first.flock.emitter.count = 0
    bpy.ops.mesh.primitive_plane_add()
    sheet = bpy.context.object
    link, given, result, lift, instance = add_nodes(sheet, "SetPosition", "GeometryToInstance")
    link(given, lift.inputs[0]), link(lift.outputs[0], instance.inputs[0]), link(instance.outputs[0], result)
    key(lift.inputs["Offset"], "default_value", {1: (0, 0, 0), 10: (0, 0, 20)})
    sheet.flock.role, settings = "EMITTER", sheet.flock.emitter
    settings.flock, settings.count, settings.timing, settings.frame_start = flock, 4, "BURST", 10
    np.testing.assert_allclose(exported_flight(tmp_path).positions[9, :, 2], 20.3, atol=1e-3)


def test_an_alembic_cache_is_followed_and_named_once_it_is_gone(tmp_path):
    add_flock(count=3, frames=6)
    key(wall := cube(), "location", {1: (9, 0, 0), 5: (9, 0, 4)})
    bpy.ops.wm.alembic_export(filepath=str(path := tmp_path / "wall.abc"), selected=True, as_background_job=False)
    bpy.data.objects.remove(wall)
    bpy.ops.wm.alembic_import(filepath=str(path), as_background_job=False, set_frame_range=False)
    make_obstacles(bpy.data.objects["Cube"])
    assert bounds(tmp_path, 5) == [[8, -1, 3], [10, 1, 5]] and reader_warnings() == []
    bpy.data.cache_files[0].filepath = str(tmp_path / "gone.abc")
    assert reader_warnings() == ["The cache gone.abc of 'Cube' is missing, so boids do not see it move"]


def blink(obj):
    key(obj, "hide_render", {1: False, 3: True})


def switch(obj):
    key(obj.modifiers.new("Row", "ARRAY"), "show_render", {1: False, 3: True})


def ask_the_viewport(obj):
    link, given, result, ask, lift = add_nodes(obj, "IsViewport", "SetPosition")
    link(given, lift.inputs[0]), link(ask.outputs[0], lift.inputs["Offset"]), link(lift.outputs[0], result)


def make_points(obj):
    link, given, result, points = add_nodes(obj, "MeshToPoints")
    link(given, points.inputs[0]), link(points.outputs[0], result)


def simplify(obj):
    obj.modifiers.new("Smooth", "SUBSURF")
    bpy.context.scene.render.use_simplify, bpy.context.scene.render.simplify_subdivision = True, 0


def grow_as_waypoints(obj):
    bpy.ops.flock.add_direction(kind="NETWORK")
    key(obj, "scale", {1: (1, 1, 1), 9: (3, 3, 3)})


def repeat_as_a_path(obj):
    obj.name = "Other"
    bpy.ops.flock.add_direction(kind="PATH")
    bpy.context.object.name = "Cube"
    bpy.context.object.modifiers.new("Array", "ARRAY")


def grow_hair(obj):
    obj.modifiers.new("Fur", "PARTICLE_SYSTEM").particle_system.settings.type = "HAIR"


def displace_in_the_shader(obj):
    obj.active_material = material = module("blender.versions").new_node_material("Rock")
    material.displacement_method, tree = "BOTH", material.node_tree
    tree.links.new(tree.nodes.new("ShaderNodeDisplacement").outputs[0], tree.nodes["Material Output"].inputs[2])


def lose_a_cache(obj):
    obj.modifiers.new("Cache", "MESH_CACHE").filepath = "//gone.mdd"


@pytest.mark.parametrize(
    "spoil",
    [
        *(blink, switch, ask_the_viewport, make_points, simplify, grow_as_waypoints, repeat_as_a_path),
        *(grow_hair, displace_in_the_shader, lose_a_cache),
    ],
)
def test_what_cannot_be_followed_is_named(spoil):
    add_flock(count=3, frames=4)
    make_obstacles(obj := cube((9, 0, 0)))
    spoil(obj)
    (warning,) = reader_warnings()
    assert "'Cube'" in warning
