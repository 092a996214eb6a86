"""Values that reach a shader through nodes come back from every format."""

import bpy
import numpy as np
import pytest
from baked_scenes import add_flock, level_flight, module, write
from surfaces import ball_flock, feed, plain_image, shading, texture
from test_export import round_trip

pytestmark = pytest.mark.parametrize("suffix", ["glb", "fbx", "usdc", "usd"])


def imported(folder, suffix):
    round_trip(folder, suffix, wings=False)
    return shading(bpy.data.materials[0])


def test_a_built_in_creature_is_as_rough_and_as_dark_as_in_blender(suffix, tmp_path):
    add_flock(species="pigeon")
    write(level_flight(1, 2), "KEYFRAMES")
    mesh = bpy.data.meshes["Pigeons Body"]
    gloss = np.array(
        [[mesh.attributes["flock_gloss"].data[at].value for at in face.vertices] for face in mesh.polygons]
    )
    gloss = np.average(gloss.mean(axis=1), weights=[face.area for face in mesh.polygons])
    value = imported(tmp_path, suffix)
    assert value("Roughness")[0] == pytest.approx(0.72 - 0.62 * gloss, abs=0.01)
    level = 0.5 if "usd" in suffix else value("Specular IOR Level")[0]  # UsdPreviewSurface has only the index
    reflected = 2 * level * ((value("IOR")[0] - 1) / (value("IOR")[0] + 1)) ** 2
    assert reflected == pytest.approx(0.08 * (0.1 + 0.4 * gloss), rel=0.05)
    assert value("Metallic")[0] == 0 and value("Base Color").max() < 0.4


def test_sums_and_mixed_shaders_in_a_group_are_worked_out(suffix, tmp_path):
    (graph,) = ball_flock()
    inner = module("blender.nodes").Graph(bpy.data.node_groups.new("Feathers", "ShaderNodeTree"))
    inner.tree.interface.new_socket("Wet", in_out="INPUT", socket_type="NodeSocketFloat")
    inner.tree.interface.new_socket("Surface", in_out="OUTPUT", socket_type="NodeSocketShader")
    roughness = inner.math("SUBTRACT", 1, inner.add("NodeGroupInput"))
    metal = inner.add("ShaderNodeBsdfPrincipled", {"Base Color": (0.8, 0, 0, 1), "Metallic": 1, "Roughness": roughness})
    matte = inner.add("ShaderNodeBsdfDiffuse", {"Color": (0, 0, 0.4, 1)})
    inner.node("NodeGroupOutput", {0: inner.add("ShaderNodeMixShader", {0: 0.25, 1: metal, 2: matte})})
    surface = graph.add("ShaderNodeGroup", {0: 0.8}, node_tree=inner.tree)
    graph.feed(graph.tree.nodes["Material Output"].inputs[0], surface)
    value = imported(tmp_path, suffix)
    np.testing.assert_allclose(value("Base Color"), (0.6, 0, 0.1), atol=0.01)
    np.testing.assert_allclose([value("Roughness")[0], value("Metallic")[0]], (0.4, 0.75), atol=0.01)
    assert bpy.data.materials[0].name.replace("_", " ") == "Skin 0"


def test_an_image_that_goes_through_nodes_is_written_as_it_shows(suffix, tmp_path):
    (graph,) = ball_flock()
    inverted = graph.add(
        "ShaderNodeInvert", {"Color": texture(graph, plain_image((1, 0, 1), tmp_path / "a" / "a.png"))}
    )
    feed(graph, "Base Color", inverted)
    packed = graph.node("ShaderNodeSeparateColor", {0: texture(graph, plain_image((0, 0.2, 0.6), is_data=True))})
    feed(graph, "Roughness", graph.math("SUBTRACT", 1, packed.outputs[1]))
    feed(graph, "Metallic", packed.outputs[2])
    value = imported(tmp_path, suffix)
    np.testing.assert_allclose(value("Base Color"), (0, 1, 0), atol=0.01)
    np.testing.assert_allclose([value("Roughness")[0], value("Metallic")[0]], (0.8, 0.6), atol=0.01)


@pytest.mark.long
def test_a_pattern_becomes_an_image(suffix, tmp_path):
    (graph,) = ball_flock()
    feed(graph, "Base Color", graph.add("ShaderNodeTexChecker", {"Color1": (1, 0, 0, 1), "Color2": (0, 0, 1, 1)}))
    red, green, blue = imported(tmp_path, suffix)("Base Color")
    pixels = np.reshape(bpy.data.images[0].pixels[:], (-1, 4))
    assert red == pytest.approx(blue, abs=0.1) and green < 0.01
    assert (pixels[:, 0] > 0.95).mean() > 0.3 and (pixels[:, 2] > 0.95).mean() > 0.3


def test_two_images_of_one_name_stay_apart(suffix, tmp_path):
    colours = [(1, 0, 0), (0, 0, 1)]
    for graph, colour, folder in zip(ball_flock(2), colours, "ab", strict=True):
        feed(graph, "Base Color", texture(graph, plain_image(colour, tmp_path / folder / "diffuse.png")))
    round_trip(tmp_path, suffix, wings=False)
    np.testing.assert_allclose([shading(material)("Base Color") for material in bpy.data.materials], colours, atol=0.01)


def test_a_specular_and_glossiness_model_does_not_become_a_mirror(suffix, tmp_path):
    """Blender imports those from glTF with a huge index, and all of the reflection in the tint."""
    (graph,) = ball_flock()
    feed(graph, "IOR", 1000)
    feed(graph, "Specular Tint", graph.add("ShaderNodeMixRGB", {0: 0.5, 1: (0, 0, 0, 1), 2: (0.04, 0.04, 0.04, 1)}))
    value = imported(tmp_path, suffix)
    level = 0.5 if "usd" in suffix else value("Specular IOR Level")[0]
    reflected = 2 * level * value("Specular Tint")[0] * ((value("IOR")[0] - 1) / (value("IOR")[0] + 1)) ** 2
    assert reflected == pytest.approx(0.02, rel=0.05)


def test_a_normal_map_in_a_group_is_kept_and_the_group_is_unchanged(suffix, tmp_path):
    (graph,) = ball_flock()
    inner = module("blender.nodes").Graph(bpy.data.node_groups.new("Feathers", "ShaderNodeTree"))
    inner.tree.interface.new_socket("Surface", in_out="OUTPUT", socket_type="NodeSocketShader")
    bumps = texture(inner, image := plain_image((0.6, 0.4, 1), is_data=True))
    normal = inner.add("ShaderNodeNormalMap", {"Color": bumps})
    inner.node("NodeGroupOutput", {0: inner.add("ShaderNodeBsdfPrincipled", {"Normal": normal})})
    graph.feed(graph.tree.nodes["Material Output"].inputs[0], graph.add("ShaderNodeGroup", node_tree=inner.tree))
    bpy.ops.flock.export(filepath=str(tmp_path / f"first.{suffix}"))
    assert bumps.node.image == image and len(inner.tree.interface.items_tree) == 1
    round_trip(tmp_path, suffix)
    assert bpy.data.materials[0].node_tree.nodes["Principled BSDF"].inputs["Normal"].is_linked
