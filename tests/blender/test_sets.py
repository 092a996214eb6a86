"""Any set that an artist has, as Blender evaluates it."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from tests.blender.scenes import add_flock, add_goal, boids_on, exported, exported_flight, key, make_obstacles, warnings
from tests.measures import arrived, crossings, keyed_at, norm, turned


def cube(location=(0, 0, 0), scale=(1, 1, 1)):
    bpy.ops.mesh.primitive_cube_add(location=location)
    bpy.context.object.scale = scale
    return bpy.context.object


def empty(name="Empty"):
    obj = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def world_points(obstacle, frame=1):
    vertices = obstacle["vertices"]
    vertices = np.array(vertices[str(frame)] if isinstance(vertices, dict) else vertices)
    return turned(keyed_at(obstacle["rotation"], [frame]), vertices) + keyed_at(obstacle["location"], [frame])


def bounds(folder, frame=1):
    points = np.concatenate([world_points(obstacle, frame) for obstacle in exported(folder)["obstacles"]])
    return np.round([points.min(axis=0), points.max(axis=0)], 3).tolist()


def test_a_maze_of_single_sided_planes_with_odd_scales(tmp_path):
    _, source = add_flock(count=40, frames=330)
    source.flock.emitter.direction, source.location.z = (1, 0, 0), 3
    planes, upright = [], math.pi / 2
    for location, rotation, scale in [
        ((8, -2, 3), (0, upright, 0), (-3, 6, 1)),
        ((16, 2, 3), (0, upright, 0), (3, -6, 7)),
        ((-4, 0, 3), (0, upright, 0), (3, 8, -2)),
        *(((12, y, 3), (upright, 0, 0), (-16, 3, 1)) for y in (-8, 8)),
        *(((12, 0, z), (0, 0, 0), (16, 8, -1)) for z in (0, 6)),
    ]:
        bpy.ops.mesh.primitive_plane_add(location=location, rotation=rotation)
        bpy.context.object.scale = scale
        planes.append(bpy.context.object)
    make_obstacles(*planes)
    add_goal((24, 3, 3))
    flight = exported_flight(tmp_path)
    drawn = [
        {"vertices": [plane.matrix_world @ v.co for v in plane.data.vertices], "faces": [[0, 1, 3, 2]]}
        for plane in planes
    ]
    assert crossings(flight, drawn) == 0 and arrived(flight, {"location": [24, 3, 3]}) >= 0.95


def windmill(way):
    sail, frames = cube((12, 0, 2), (0.05, 5, 0.6)), range(-1, 180)
    driver = sail if way in ("euler", "quaternion", "axis angle") else empty()
    if way == "parent":
        driver.location, sail.location, sail.parent = sail.location, (0, 0, 0), driver
    if way == "constraint":
        sail.constraints.new("COPY_ROTATION").target = driver
    if way == "quaternion":
        driver.rotation_mode = "QUATERNION"
        key(driver, "rotation_quaternion", {f: Quaternion((1, 0, 0), 0.05 * f) for f in frames})
    elif way == "axis angle":
        driver.rotation_mode = "AXIS_ANGLE"
        key(driver, "rotation_axis_angle", {f: (0.05 * f, 1, 0, 0) for f in frames})
    else:
        key(driver, "rotation_euler", {f: (0.05 * f, 0, 0) for f in frames})
    make_obstacles(sail)


@pytest.mark.parametrize("way", ["euler", "quaternion", "axis angle", "parent", "constraint"])
def test_a_windmill_is_avoided_however_it_is_turned(tmp_path, way):
    add_flock(count=40, frames=72)[1].flock.emitter.direction = (1, 0, 0)
    add_goal((30, 0, 2))
    sail = {
        "vertices": [[x, y, z] for x in (-0.05, 0.05) for y in (-5, 5) for z in (-0.6, 0.6)],
        "faces": [[0, 1, 3, 2], [4, 6, 7, 5]],
        "location": [12, 0, 2],
        "rotation": {f: [math.cos(0.025 * f), math.sin(0.025 * f), 0, 0] for f in range(1, 73)},
    }
    assert crossings(exported_flight(tmp_path), [sail]) > 5
    windmill(way)
    flight, seen = exported_flight(tmp_path), exported(tmp_path)["obstacles"][0]
    assert crossings(flight, [sail]) == 0
    assert norm(np.diff(flight.positions, 2, axis=0)).max() * 24**2 < 10 * 9.81
    for frame in (1, 40, 72):
        np.testing.assert_allclose(world_points(seen, frame), world_points(sail, frame), atol=1e-4)


def test_modifiers_count_and_hidden_proxies_too(tmp_path):
    add_flock()
    proxy = cube()
    proxy.modifiers.new("Array", "ARRAY").count = 3
    make_obstacles(proxy)
    proxy.hide_set(True)
    proxy.hide_viewport = True
    assert bounds(tmp_path) == [[-1, -1, -1], [5, 1, 1]]
    assert proxy.hide_viewport and proxy.hide_get() and not bpy.data.collections


def test_text_curves_and_children(tmp_path):
    add_flock()
    root = empty()
    bpy.ops.object.text_add(location=(0, 0, 9))
    bpy.context.object.parent = root
    bpy.ops.curve.primitive_bezier_circle_add(radius=4)
    bpy.context.object.data.bevel_depth, bpy.context.object.parent = 0.5, root
    make_obstacles(root)
    np.testing.assert_allclose(bounds(tmp_path), [[-4.5, -4.5, -0.5], [4.5, 4.5, 9]], atol=0.01)


def test_collection_instances_and_what_moves_inside_them(tmp_path):
    add_flock()
    kit, block = bpy.data.collections.new("Kit"), cube()
    key(block, "location", {1: (0, 0, 0), 20: (0, 0, 6)})
    kit.objects.link(block)
    bpy.context.scene.collection.objects.unlink(block)
    instancer = empty()
    instancer.instance_type, instancer.instance_collection, instancer.location = "COLLECTION", kit, (10, 0, 0)
    make_obstacles(instancer)
    assert bounds(tmp_path, 20) == [[9, -1, 5], [11, 1, 7]]


def test_node_instances_in_an_excluded_collection(tmp_path):
    add_flock()
    host, tree = cube(scale=(5, 5, 5)), bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeMeshCube", "GeometryNodeInstanceOnPoints", "NodeGroupOutput")
    points, block, scatter, output = map(tree.nodes.new, kinds)
    tree.links.new(points.outputs[0], scatter.inputs["Points"])
    tree.links.new(block.outputs[0], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], output.inputs[0])
    host.modifiers.new("Scatter", "NODES").node_group = tree
    town = bpy.data.collections.new("Town")
    bpy.context.scene.collection.children.link(town)
    town.objects.link(host)
    bpy.context.scene.collection.objects.unlink(host)
    bpy.ops.flock.add_obstacle(collection="Town")
    bpy.context.view_layer.layer_collection.children["Town"].exclude = True
    assert bounds(tmp_path) == [[-7.5] * 3, [7.5] * 3]
    assert len(exported(tmp_path)["obstacles"][0]["faces"]) == 8 * 12


def test_a_deforming_obstacle_is_followed(tmp_path):
    add_flock()
    blob = cube((9, 0, 0))
    blob.shape_key_add()
    tall = blob.shape_key_add()
    tall.data[1].co.z = 8
    key(tall, "value", {1: 0, 20: 1})
    make_obstacles(blob)
    assert bounds(tmp_path, 1)[1][2] == 1 and bounds(tmp_path, 20)[1][2] == 8


def test_the_bake_is_never_an_obstacle(addon):
    obj, _ = add_flock()
    everything = bpy.data.collections.new("Everything")
    bpy.context.scene.collection.children.link(everything)
    bpy.ops.flock.add_obstacle(collection="Everything")
    bpy.ops.flock.bake(method="KEYFRAMES")
    before = boids_on(addon, 40)
    for boid in filter(addon.blender.manifest.is_baked, list(bpy.context.scene.objects)):
        everything.objects.link(boid)
    bpy.ops.flock.bake(method="KEYFRAMES")
    np.testing.assert_array_equal(boids_on(addon, 40), before)


def test_warnings_name_the_objects_and_the_bake_still_runs(addon):
    add_flock()
    safe = cube((15, 0, 0), (3, 3, 3))
    safe.name = "Safe"
    make_obstacles(safe)
    add_goal((15, 0, 0)).name = "Prize"
    bpy.ops.flock.bake()
    assert warnings() == [
        "Goal 'Prize' cannot be reached from emitter 'Bats Emitter': obstacle 'Safe' is in the way."
        " Open a way for flock 'Bats', or move one end"
    ]
    assert len(boids_on(addon, 48)) == 12


def test_a_boolean_cutter_does_not_plug_its_own_hole(tmp_path):
    add_flock()
    wall, cutter = cube(), cube(scale=(3, 0.5, 0.5))
    cutter.parent = wall
    wall.modifiers.new("Door", "BOOLEAN").object = cutter
    make_obstacles(wall)
    assert bounds(tmp_path) == [[-1, -1, -1], [1, 1, 1]]


def test_an_obstacle_with_keyed_visibility_is_solid_throughout(tmp_path):
    add_flock()
    make_obstacles(block := cube())
    key(block, "hide_viewport", {1: True, 20: False})
    bpy.context.scene.frame_set(1)
    assert bounds(tmp_path) == [[-1, -1, -1], [1, 1, 1]]
    bpy.context.scene.frame_set(2)
    assert block.hide_viewport
