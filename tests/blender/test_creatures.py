"""The built-in creatures: their detail, their colours, and a life from landing to take-off."""

import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, add_flock, level_flight, look_down, module, render, seen, set_up_cycles, write
from test_export import round_trip
from test_models import dart, fly

from tests.released import FIRST_RELEASE

both = pytest.mark.parametrize("method", METHODS)
SPECIES = ["bat", "starling", "pigeon", "goose", "falcon", "fish", "insect", "gull", "crow", "sparrow", "butterfly"]
PERCH_DEPTH = 0.35


def counts(frame):
    return [len(boid.shape) for boid in seen(frame)]


@pytest.mark.parametrize(
    "level", ["LOW", *(pytest.param(finer, marks=pytest.mark.long) for finer in ("MEDIUM", "HIGH"))]
)
@pytest.mark.parametrize("species", SPECIES)
def test_every_clip_is_whole_and_joins_the_next(species, level):
    poses, mesh = module("blender.creatures.poses"), bpy.data.meshes.new(species)
    built = module("blender.creatures.built_in").build(species, poses.Level[level], 1, False, mesh, None)
    clips, uv = (
        {clip.name: poses_of_clip for clip, poses_of_clip in built.clips.items()},
        np.zeros(2 * len(mesh.loops), np.float32),
    )
    assert (
        all(np.isfinite(clip_poses).all() and np.abs(clip_poses).max() < 1.3 for clip_poses in clips.values())
        and not mesh.validate()
    )
    for first in (clips["LAND"][-1], clips["TAKE_OFF"][0], clips["PECK"][0], clips["STANCE"][0]):
        np.testing.assert_allclose(first, clips["STAND"][0], atol=1e-4)
    assert species == "fish" or clips["STAND"][..., 2].min() == pytest.approx(-PERCH_DEPTH, abs=0.015)
    mesh.uv_layers[0].uv.foreach_get("vector", uv)
    assert uv.min() >= 0 and uv.max() <= 1 and uv.std() > 0.15


@pytest.mark.parametrize("species", ["bat", "pigeon"])
def test_the_body_rises_and_falls_under_a_level_head(species):
    poses, mesh = module("blender.creatures.poses"), bpy.data.meshes.new(species)
    beat = (
        module("blender.creatures.built_in").build(species, poses.Level.LOW, 1, None, mesh, None).clips[poses.Clip.FLAP]
    )
    spine = beat[:, np.abs(beat[..., 0]).max(axis=0) < 0.01]
    nose, belly = (np.ptp(spine[:, spine[0, :, axis].argmin(), 2]) for axis in (1, 2))
    assert belly > 0.03 > 3 * nose


@pytest.mark.long
@both
def test_detail_follows_size_on_screen_and_can_be_fixed(method):
    look, flight = add_flock().flock.look, level_flight(3, speed=0)
    flight.positions[:, :, 2] = -1, -6, -200
    flight.positions[:, :, 0] *= 0.1
    camera = look_down((0, 0, 0), 1)
    camera.data.type, camera.data.clip_end = "PERSP", 1000
    write(flight, method)
    low, medium, high = (
        module("blender.creatures.built_in").vertex_count("bat", level)
        for level in module("blender.creatures.poses").Level
    )
    assert sorted(counts(3)) == ([low, medium, high] if method == "KEYFRAMES" else [low, medium + high]) and low < 300
    look.detail = "MEDIUM"
    bpy.ops.flock.update_look()
    assert sum(counts(3)) == 3 * medium


@pytest.mark.parametrize("source", ["BUILT_IN", "OBJECT"])
@both
def test_boids_differ_in_colour_by_the_slider(source, method, tmp_path):
    if source == "OBJECT":
        look = fly(model := dart(), 6, method)
        model.data.materials[0] = plain = module("blender.versions").new_node_material("Plain")
    else:
        look = add_flock(species="gull").flock.look
        write(level_flight(6, speed=0), method)
    set_up_cycles(size=48, samples=4)
    scene, spreads = bpy.context.scene, []
    scene.render.use_motion_blur, look.wing_speed, camera = False, 0, look_down((0, 0, 5), 0.03)
    scene.render.resolution_percentage, look.detail, look.exact_wings = 10, "LOW", 0
    scene.collection.objects.link(bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN")))
    for amount in (0, 1):
        look.color_variation = look.model_color_variation = amount
        bpy.ops.flock.update_look()
        shades = []
        for camera.location.x in range(6):
            shades.append(render(1, tmp_path)[..., :3].mean())
        spreads.append(np.std(shades) / np.mean(shades))
    assert spreads[0] < 0.05 and spreads[1] > 0.2
    assert source == "BUILT_IN" or (len(plain.node_tree.nodes) == 2 and model.data.materials[0] == plain)


def life(radius, hops=False):
    """It lands by frame 13, walks from 37, pecks from 61, and leaves on 85, as the solver would place it."""
    flight, activity, rows = level_flight(1, 100, speed=0), module("flight.arrays").Activity, np.arange(100)
    for first, state in (
        (4, "LANDING"),
        (12, "PERCHED"),
        (36, "HOPPING" if hops else "WALKING"),
        (60, "PECKING"),
        (72, "PERCHED"),
        (84, "CRUISING"),
    ):
        flight.state[first:] = activity[state]
    bow, depth = np.interp(rows, (60, 66, 71), (0, np.radians(54), 0)), PERCH_DEPTH * radius
    hop = hops * 0.3 * radius * np.abs(np.sin(np.pi * np.clip(rows - 35, 0, 24) / 6))
    flight.positions[:, 0, 1] = -np.clip(rows - 36, 0, 23) * radius / 24 - depth * np.sin(bow)
    flight.positions[:, 0, 2] = (
        depth * np.cos(bow) + 0.08 * radius * np.sin(bow) + hop + 0.05 * np.maximum(rows - 83, 0)
    )
    flight.rotations[:, 0, 0], flight.rotations[:, 0, 1] = np.cos(bow / 2), np.sin(bow / 2)
    return flight


@pytest.mark.parametrize("method", ["KEYFRAMES", pytest.param("INSTANCES", marks=pytest.mark.long)])
def test_a_pigeon_lands_walks_pecks_and_leaves_with_no_pop_or_slide(method):
    flock = add_flock(species="pigeon")
    radius, flock.flock.look.wing_speed, flock.flock.look.detail = flock.flock.settings.radius, 0, "LOW"
    look_down((0, 0, 5), 3)
    write(life(radius), method)
    shapes = np.array([seen(frame)[0].vertices for frame in np.arange(1, 100, 0.25)]) / radius
    steps = np.linalg.norm(np.diff(shapes, axis=0), axis=2)
    assert steps.max() < 0.3

    def at(first, last):
        return slice(4 * (first - 1), 4 * (last - 1))

    assert np.abs(shapes[at(18, 82), :, 2].min(axis=1)).max() < 0.02
    toes = (shapes[120, :, 2] < 0.015) & (shapes[120, :, 1] < 0.2)
    # The toes that move least stay put, while the body goes on by 0.0104 radii in each step of the test.
    assert np.percentile(steps[at(41, 59)][:, toes].min(axis=1), 80) < 0.001 and steps[at(41, 59)][:, toes].max() > 0.02
    assert np.ptp(shapes[at(63, 72)][:, toes], axis=0).max() < 0.02
    assert shapes[at(67, 68)][0, shapes[0, :, 1].argmin(), 2] < 0.04
    assert np.abs(shapes[at(83, 84)][0, :, 2]).max() > 1 > 3 * np.ptp(shapes[at(75, 76)][0, :, 0])


def test_a_bird_fans_and_twists_its_tail_in_a_turn():
    add_flock(species="pigeon").flock.look.wing_speed = 0
    flight = level_flight(3, climb=-3)
    flight.rotations[:, :, 0], flight.rotations[:, :, 2] = np.cos([-0.3, 0, 0.3]), np.sin([-0.3, 0, 0.3])
    write(flight, "KEYFRAMES")
    left, level, right = (boid.shape[boid.shape[:, 1] > 0.85 * boid.shape[:, 1].max()] for boid in seen(6))
    slopes = [np.polyfit(wing[:, 0], wing[:, 2], 1)[0] for wing in (left, level, right)]
    assert abs(slopes[1]) < 0.02 and slopes[0] == pytest.approx(-slopes[2], abs=0.03) and abs(slopes[0]) > 0.2


@pytest.mark.long
@pytest.mark.parametrize("suffix", ["glb", "fbx", "abc", "usdc", "usd"])
@pytest.mark.parametrize(("species", "method"), [("pigeon", "KEYFRAMES"), ("sparrow", "INSTANCES")])
def test_an_export_lands_steps_and_pecks_as_the_bake_does(species, method, suffix, tmp_path):
    flock = add_flock(species=species)
    radius, flock.flock.look.detail = flock.flock.settings.radius, "LOW"
    look_down((0, 0, 5), 3)
    write(life(radius, hops=species == "sparrow"), method)

    def bounds():
        shapes = [seen(frame)[0].vertices / radius for frame in (2, 17, 20, 44, 47, 53, 65, 67, 83)]
        return [[shape.min(axis=0), shape.max(axis=0)] for shape in shapes]

    expected = bounds()
    round_trip(tmp_path, suffix)
    np.testing.assert_allclose(bounds(), expected, atol=0.1 if suffix in ("glb", "fbx") else 0.005)


@pytest.mark.long
def test_a_flock_of_the_first_release_gets_todays_creature_and_keeps_its_models_forward_axis():
    add_flock(species="pigeon"), write(level_flight(1), "KEYFRAMES")
    todays = set(counts(5))
    bpy.ops.wm.open_mainfile(filepath=str(FIRST_RELEASE / "keyframes.blend"))
    assert not todays & set(counts(5))
    bpy.ops.flock.bake()
    assert todays < set(counts(5)) and bpy.data.objects["Crows"].flock.look.forward_axis == "NEG_Y"


@pytest.mark.parametrize("species", ["bat", "starling", "crow"])
def test_dark_creatures_are_pale_in_the_viewport_alone(species):
    look = add_flock(species=species).flock.look
    write(level_flight(1), "KEYFRAMES")
    paint = np.array(
        [corner.color[:3] for corner in bpy.data.meshes[f"{look.id_data.name} Body"].color_attributes[0].data]
    )
    assert np.mean(look.material.diffuse_color[:3]) > 0.7 > 7 * np.median(paint)


@both
def test_a_lone_falcon_is_marked_where_it_is_and_a_flock_is_not(method):
    add_flock(9, 3, "starling"), (falcon := add_flock(1, 3, "falcon"))
    bpy.ops.flock.bake(method=method)
    places = [boid.position for boid in seen(2)]
    ((flock, (place,)),) = module("blender.preview.markers").marked(bpy.context)
    assert flock == falcon and np.linalg.norm(places - place, axis=1).min() < 1e-4
