"""Whatever moves an artist's model moves it in the bake, from rest, about its body."""

import bpy
import numpy as np
import pytest

from tests.blender.baked_scenes import add_flock, data_names
from tests.blender.scenes import warnings
from tests.blender.test_models import (
    DART,
    FIN,
    NOSE,
    OTHER_TIP,
    TAIL,
    TIP,
    armature_bird,
    boids,
    dart,
    fly,
    key,
    link,
    shape_key_bird,
)
from tests.blender.test_reading_what_renders import add_nodes, instance_of, kit_of

SCALE = 0.3 / 4  # of the dart, as a bat


def tipped():
    bird = dart()
    bird.vertex_groups.new(name="Tips").add([TIP, OTHER_TIP], 1, "REPLACE")
    return bird


def driven(expression="0.75 + 0.75*sin(frame*pi/6)"):
    rig = armature_bird()
    rig.animation_data.action = None
    rig.pose.bones["Wings"].driver_add("location", 2).driver.expression = expression
    return rig


def driven_slowly():
    return driven("0.75 + 0.75*sin(frame/11)")


def driven_by_the_scene():
    rig = driven("0.75 + 0.75*sin(var*pi/6)")
    target = rig.animation_data.drivers[0].driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", bpy.context.scene, "frame_current"
    return rig


def driven_while_it_blinks():
    rig = driven("0.75 + 0.75*sin(frame/3)")
    rig.children[0].shape_key_add()
    blink = rig.children[0].shape_key_add()
    blink.data[FIN].co.z += 0.05
    key(blink, "value", (0, 1))
    return rig


def hooked():
    bird, handle = tipped(), link("Handle")
    hook = bird.modifiers.new("Hook", "HOOK")
    bpy.context.view_layer.update()
    hook.object, hook.vertex_group = handle, "Tips"
    key(handle, "location", [(0, 0, 0), (0, 0, 1.5), (0, 0, 0)])
    return bird


def latticed():
    bird, cage = tipped(), link("Cage", bpy.data.lattices.new("Cage"))
    modifier = bird.modifiers.new("Cage", "LATTICE")
    modifier.object, modifier.vertex_group = cage, "Tips"
    for point in cage.data.points:
        x, y, z = point.co_deform
        key(point, "co_deform", [(x, y, z), (x, y, z + 1.5), (x, y, z)])
    return bird


def keyed_in_nodes():
    bird = tipped()
    join, given, result, lift, tips = add_nodes(bird, "SetPosition", "InputNamedAttribute")
    tips.inputs[0].default_value = "Tips"
    join(given, lift.inputs[0]), join(tips.outputs[0], lift.inputs["Selection"]), join(lift.outputs[0], result)
    key(lift.inputs["Offset"], "default_value", [(0, 0, 0), (0, 0, 1.5), (0, 0, 0)])
    return bird


def instanced():
    rig = armature_bird()
    return instance_of(kit_of(rig, *rig.children))


def flown_round_a_circle():
    rig = driven()
    rig.driver_add("rotation_euler", 2).driver.expression = "(frame - 1) / 5"
    rig.driver_add("location", 1).driver.expression = "frame * frame"
    return rig


def shapes_over_a_second():
    return np.array([boids(frame)[0].shape for frame in 1 + 24 * np.arange(48) / 48]) / SCALE


@pytest.mark.parametrize(
    "make",
    [
        *(driven, driven_slowly, driven_by_the_scene, driven_while_it_blinks),
        *(hooked, latticed, keyed_in_nodes, instanced, flown_round_a_circle),
    ],
)
def test_whatever_lifts_the_wings_beats_them_at_the_species_rate(make):
    model = make()
    names = data_names()
    fly(model, 1)
    shapes = shapes_over_a_second()
    heights = shapes[:, TIP, 2] - shapes[:, NOSE, 2]
    assert np.ptp(heights) == pytest.approx(1.5, rel=0.1)
    assert abs(np.abs(np.fft.rfft(heights - heights.mean())).argmax() - 10) <= 1
    assert np.ptp(shapes[:, NOSE], axis=0).max() < 0.1
    bpy.ops.flock.clear_bake()
    assert data_names() | {"objects": []} == names | {"objects": []}


def test_a_single_object_may_flap_by_its_scale():
    key(bird := dart(), "scale", [(1, 1, 1), (0.2, 1, 1), (1, 1, 1)])
    fly(bird, 1)
    assert np.ptp(shapes_over_a_second()[:, TIP, 0]) == pytest.approx(1.6, rel=0.1)


@pytest.mark.parametrize("left", ["showing", "taken off", "on its shape keys"])
def test_a_clip_starts_from_rest_whatever_another_left(left):
    rig = armature_bird()
    flap, skin = rig.animation_data.action, rig.children[0]
    flap.name, rig.animation_data.action = "Flap", None
    if left == "on its shape keys":
        skin.shape_key_add()
        stretch = skin.shape_key_add()
        stretch.data[NOSE].co.y = -9
        key(stretch, "value", (1, 1))
        skin.data.shape_keys.animation_data.action.name = "Sit"
    else:
        key(rig.pose.bones["Wings"], "scale", [(1, 30, 1)] * 2)
        rig.animation_data.action.name = "Sit"
    bpy.context.scene.frame_set(3)
    if left == "taken off":
        rig.animation_data.action = None
    fly(rig, 1, flap_clip=flap)
    assert np.ptp(boids(3)[0].shape[:, 1]) / SCALE == pytest.approx(1.5, rel=0.01)
    assert left == "on its shape keys" or rig.pose.bones["Wings"].scale.y == 30


def test_a_model_has_the_subdivision_that_it_renders_with():
    bird = shape_key_bird()
    smooth = bird.modifiers.new("Smooth", "SUBSURF")
    smooth.levels, smooth.render_levels = 0, 2
    fly(bird, 1)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    (boid,) = (
        instance.object
        for instance in depsgraph.object_instances
        if instance.object.type == "MESH" and instance.object.name != "Dart"
    )
    assert (len(boid.data.polygons), smooth.levels) == (3 * 3 * 4, 0)


@pytest.mark.parametrize("trailing", [(0, 20, 0), (0, 0.5, -20), (0, -20, 5)])
def test_a_long_tail_leg_or_beak_leaves_the_body_on_the_boid(trailing):
    bird = dart()
    bird.data.clear_geometry()
    faces = [(NOSE, TIP, TAIL), (NOSE, TAIL, OTHER_TIP), (TAIL, 5, 6)]
    bird.data.from_pydata([*DART.tolist(), trailing, (0.02, 0.5, 0)], [], faces)
    fly(bird, 1)
    assert np.abs(boids(3)[0].shape[[NOSE, TAIL]]).max() / SCALE < 1.6


def test_a_clip_that_leaps_and_a_glide_far_away_leave_the_body_on_the_boid():
    bird = shape_key_bird()
    leap, keys = bird.shape_key_add(from_mix=False), bird.data.shape_keys
    for point in leap.data:
        point.co.z += 30
    key(leap, "value", (0, 1, 0.3))
    flap, keys.animation_data.action = keys.animation_data.action, None
    key(leap, "value", (0.8, 0.8))
    fly(bird, 1, flap_clip=flap, glide_clip=keys.animation_data.action)
    assert np.abs(shapes_over_a_second()[:, [NOSE, TAIL]]).max() < 1


def walk(flock):
    flock.flock.look.object = bird = shape_key_bird()
    bird.data.shape_keys.animation_data.action.name = "Walk"


def wear_cloth(flock):
    flock.flock.look.object = bird = shape_key_bird()
    bird.modifiers.new("Cloth", "CLOTH")


def only_travel(flock):
    flock.flock.look.object = bird = dart()
    key(bird, "location", [(500, 0, 0), (600, 0, 0)])
    key(bird, "scale", [(1, 1, 1), (0, 0, 0)])
    bpy.context.scene.frame_set(1)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [(only_travel, "does not move"), (walk, "walks"), (wear_cloth, "is moved by a simulation")],
)
def test_a_model_that_cannot_be_played_as_meant_is_named(spoil, words):
    flock = add_flock(count=2, frames=2)
    flock.flock.look.source = "OBJECT"
    spoil(flock)
    bpy.ops.flock.bake()
    (warning,) = warnings()
    assert f"its model 'Dart' {words}" in warning
    flock.flock.look.wing_speed = 0
    bpy.ops.flock.bake()
    assert len(warnings()) == (spoil != only_travel)
