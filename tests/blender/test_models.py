import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, add_flock, data_names, level_flight, seen, write
from mathutils import Euler, Matrix

# Nose, tail, wing tips, and a fin on the back.
DART = np.array([(0, -1, 0), (0, 0.5, 0), (2, 0.2, 0), (-2, 0.2, 0), (0, 0.5, 0.5)])
NOSE, TAIL, TIP, OTHER_TIP, FIN = range(5)


def link(name, data=None, parent=None):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    obj.parent = parent
    return obj


def dart(name="Dart", points=DART, parent=None):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points.tolist(), [], [(NOSE, TIP, TAIL), (NOSE, TAIL, OTHER_TIP), (NOSE, TAIL, FIN)])
    mesh.uv_layers.new(name="Feathers")
    mesh.materials.append(bpy.data.materials.new(name))
    obj = link(name, mesh, parent)
    obj.location.x = 0 if parent else 500
    return obj


def key(owner, path, values, index=-1):
    for at, value in enumerate(values):
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=1 + 5 * at, index=index)


def shape_key_bird(values=(0, 1, 0)):
    bird = dart()
    bird.shape_key_add()
    lifted = bird.shape_key_add(name="Up")
    lifted.data[TIP].co.z = lifted.data[OTHER_TIP].co.z = 1.5
    key(lifted, "value", values)
    return bird


def armature_bird():
    rig = link("Rig", bpy.data.armatures.new("Rig"))
    rig.location.x, rig.scale = 500, (100, 100, 100)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Wings").tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    skin = dart(parent=rig)
    skin.vertex_groups.new(name="Wings").add([TIP, OTHER_TIP], 1, "REPLACE")
    skin.modifiers.new("Rig", "ARMATURE").object = rig
    key(rig.pose.bones["Wings"], "location", [(0, 0, 0), (0, 0, 1.5), (0, 0, 0)])
    return rig


def fly(model, count=2, method="KEYFRAMES", **settings):
    look = add_flock().flock.look
    look.source = "OBJECT" if isinstance(model, bpy.types.Object) else "COLLECTION"
    for name, value in {look.source.lower(): model, **settings}.items():
        setattr(look, name, value)
    write(level_flight(count, 25), method)
    return look


def boids(frame):
    return [boid for boid in seen(frame) if boid.position[0] < 400]


def lifts(frame):
    return np.array([boid.shape[TIP, 2] - boid.shape[NOSE, 2] for boid in boids(frame)]) / 0.075


@pytest.mark.parametrize(
    ("forward", "in_mesh", "unapplied", "scale"),
    [
        ("NEG_Y", (0, 0, 0), (0, 0, 0), 100),
        ("POS_X", (0, 0, 90), (0, 0, 0), 1),
        ("POS_Z", (-90, 0, 0), (0, 0, 0), 1),
        ("NEG_Y", (-90, 0, 0), (90, 0, 0), 0.01),
    ],
)
def test_models_fly_nose_first_upright_at_the_wingspan(forward, in_mesh, unapplied, scale):
    model = dart(points=DART @ np.array(Euler(np.radians(in_mesh)).to_matrix()).T)
    model.rotation_euler, model.scale = np.radians(unapplied), [scale] * 3
    fly(model, forward_axis=forward)
    boid = boids(3)[0]
    np.testing.assert_allclose(boid.shape - boid.shape[NOSE], (DART - DART[NOSE]) * 0.3 / 4, atol=1e-3)
    assert np.abs(boid.shape[:2]).max() < 0.06
    assert (boid.materials, boid.uv_maps) == (["Dart"], ["Feathers"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("make", [shape_key_bird, armature_bird])
def test_two_hundred_flap_out_of_step_and_the_source_is_untouched(make, method):
    model = make()

    def source():
        return [seen(frame)[-1].vertices.tolist() for frame in (1, 4, 6)]

    before, names = source(), data_names()
    look = fly(model, 200, method, exact_viewport=True)
    assert np.histogram(lifts(5), bins=5, range=(0, 1.5001))[0].min() >= 10
    assert np.abs(lifts(5.5) - lifts(5)).mean() > 0.2
    bpy.ops.flock.clear_bake()
    assert source() == before
    names["objects"] = data_names()["objects"]
    assert data_names() == names and look.object == model


@pytest.mark.parametrize("values", [(0, 1, 0), (0, 1), (0, 1, 0, 1, 0, 1, 0)])
def test_a_clip_of_half_a_beat_or_of_several_beats_at_the_species_rate(values):
    fly(shape_key_bird(values))
    heights = np.array([lifts(frame)[0] for frame in 1 + 24 * np.arange(72) / 72])
    assert np.ptp(heights) == pytest.approx(1.5, rel=0.05)
    assert abs(np.abs(np.fft.rfft(heights - heights.mean())).argmax() - 10) <= 1


def test_the_picked_clip_is_flown_rather_than_the_active_one():
    rig = armature_bird()
    flap = rig.animation_data.action
    flap.name, rig.animation_data.action = "Take 2", None
    key(rig.pose.bones["Wings"], "location", [(0, 0, 0), (0, 0, -0.2), (0, 0, 0)])
    active = rig.animation_data.action
    fly(rig.children[0], 30, flap_clip=flap)
    assert lifts(5).max() > 1.3
    assert rig.animation_data.action == active


def test_a_hierarchy_is_joined_with_its_materials_and_moving_parts():
    body = dart("Body")
    wing = dart("Wing", parent=body)
    wing.matrix_parent_inverse = Matrix.Translation((0, 0, 1))
    key(wing, "location", [(0, 0, 0), (0, 0, 1), (0, 0, 0)])
    key(body, "location", [(500, 0, 0), (600, 0, 0)])
    fly(body, 30)
    gaps = np.array([np.ptp(boid.shape[[NOSE, 5 + NOSE], 2]) for boid in boids(5)]) / 0.075
    assert 0.99 < gaps.min() < 1.2 and 1.8 < gaps.max() < 2.01
    assert sorted(boids(5)[0].materials) == ["Body", "Wing"]
    assert max(np.abs(boid.shape).max() for boid in boids(5)) < 0.2


def test_modifiers_and_instanced_collections_are_part_of_the_model():
    half = dart(points=np.abs(DART))
    half.modifiers.new("Mirror", "MIRROR")
    asset = bpy.data.collections.new("Asset")
    asset.objects.link(half)
    stand = link("Stand")
    stand.instance_type, stand.instance_collection = "COLLECTION", asset
    fly(stand)
    boid = boids(2)[0]
    np.testing.assert_allclose([boid.shape[:, 0].min(), boid.shape[:, 0].max()], [-0.15, 0.15], atol=1e-5)
    assert (len(boid.shape), boid.materials) == (7, ["Dart"])


@pytest.mark.parametrize("method", METHODS)
def test_a_hidden_collection_gives_variants(method):
    variants = bpy.data.collections.new("Variants")
    for model in (dart("Red"), dart("Blue", DART * 7)):
        bpy.context.scene.collection.objects.unlink(model)
        variants.objects.link(model)
        model.hide_render = model.hide_viewport = True
    fly(variants, 20, method)
    assert {tuple(boid.materials) for boid in boids(2)} == {("Red",), ("Blue",)}
    np.testing.assert_allclose([np.ptp(boid.shape[:, 0]) for boid in boids(2)], 0.3, rtol=1e-3)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda look: bpy.data.objects.remove(look.object), "model is missing"),
        (lambda look: setattr(look, "object", link("Nothing")), "'Nothing' has no mesh"),
        (lambda look: setattr(look, "up_axis", "POS_Y"), "same axis"),
        (lambda look: setattr(look, "flap_clip", bpy.data.actions.new("Walk")), "'Walk' moves no part"),
        (lambda look: setattr(look.object, "scale", (0, 1, 1)), "no width"),
    ],
)
def test_an_unusable_model_is_named_and_the_bake_stays(spoil, message):
    spoil(fly(dart(), forward_axis="NEG_Y"))
    names = data_names()
    for operator in (bpy.ops.flock.bake, bpy.ops.flock.update_look):
        with pytest.raises(RuntimeError, match=message):
            operator()
    assert data_names() == names and len(boids(2)) == 2
