"""The passes of docs/compositing.md, in rendered pixels."""

import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, add_flock, baked, data_names, level_flight, look_down, module, set_up_cycles, write
from test_models import dart

WIDTH = 96  # pixels, for 3 m


def passes(folder):
    """By the end of each channel's name. One boid flies in each third of the picture."""
    images = pytest.importorskip("OpenImageIO", reason="the 4.2 wheel cannot read layers")
    scene, settings = bpy.context.scene, bpy.context.scene.render.image_settings
    if hasattr(settings, "media_type"):
        settings.media_type = "MULTI_LAYER_IMAGE"
    settings.file_format, settings.color_depth = "OPEN_EXR_MULTILAYER", "32"
    scene.render.filepath = str(folder / "passes.exr")
    scene.frame_set(3)
    bpy.ops.render.render(write_still=True)
    file, found, part = images.ImageInput.open(scene.render.filepath), {}, 0
    while file.seek_subimage(part, 0):
        names = (name.split(".", 1)[1] for name in file.spec().channelnames)
        found |= dict(zip(names, np.moveaxis(file.read_image(part, 0, 0, file.spec().nchannels), -1, 0), strict=True))
        part += 1
    return found


@pytest.fixture
def look():
    module("blender.export.formats").pxr_module("Usd")  # which exposes Blender's other modules too
    look = add_flock().flock.look
    look.detail, look.exact_wings = "LOW", 1
    look_down((1, -0.25, 5), 3)
    set_up_cycles(WIDTH, 8)
    return look


@pytest.mark.long
@pytest.mark.parametrize("source", ["built in", "model", "bare model"])
@pytest.mark.parametrize("method", METHODS)
def test_each_boid_has_a_soft_matte_of_its_own(method, source, look, tmp_path):
    artists = module("blender.versions").new_node_material("Mine")
    if "model" in source:
        look.source, look.object = "OBJECT", dart()
        look.object.hide_render, look.object.data.materials[0] = True, artists if source == "model" else None
    write(level_flight(3, speed=3), method)
    bpy.ops.flock.add_id_passes()
    names = {kind: len(blocks) for kind, blocks in data_names().items()}
    bpy.ops.flock.add_id_passes()
    assert {kind: len(blocks) for kind, blocks in data_names().items()} == names and len(artists.node_tree.nodes) == 2
    found = passes(tmp_path)
    mask = found["flock_mask.X"]
    for number in range(3):
        matte = mask * (np.abs(found["flock_id.X"] / np.maximum(mask, 1e-9) - number) < 0.5)
        expected = found["Combined.A"] * (np.arange(WIDTH) * 3 // WIDTH == number)
        np.testing.assert_allclose(matte, expected, atol=1e-3)
        assert matte.sum() > 3 and ((matte > 0.1) & (matte < 0.9)).sum() > 5


@pytest.mark.long
@pytest.mark.parametrize("method", METHODS)
def test_vectors_depth_and_holdouts(method, look, tmp_path):
    layer, look.wing_speed, bpy.context.scene.render.use_motion_blur = bpy.context.view_layer, 0, False
    layer.use_pass_vector = layer.use_pass_z = True
    write(level_flight(3, speed=3), method)
    found = passes(tmp_path)
    for third in np.split(np.array([found[name] for name in ("Combined.A", "Vector.Y", "Depth.Z")]), 3, axis=2):
        _, back, depth = np.median(third[:, third[0] > 0.99], axis=1)
        assert back == pytest.approx(3 / 24 * WIDTH / 3, rel=0.05) and depth == pytest.approx(5, abs=0.2)
    bpy.ops.mesh.primitive_plane_add(size=9, location=(0, 0, -1))
    for obj in baked():
        obj.is_holdout = True
    np.testing.assert_allclose(passes(tmp_path)["Combined.A"], 1 - found["Combined.A"], atol=1e-3)
