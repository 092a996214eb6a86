"""An exported creature is coloured and shaded as Blender shows it."""

import re

import bpy
import numpy as np
import pytest
from baked_scenes import add_flock, level_flight, module, write
from test_export import gltf_of, round_trip
from test_models import fly, shape_key_bird


def painted_bird(*inputs):
    """Black all over, in an attribute that each of its materials feeds to the input named, or to none."""
    bird = shape_key_bird()
    mesh = bird.data
    for name, colour in (("Unused", (1, 0, 0, 1)), ("Paint", (0, 0, 0, 1))):
        mesh.color_attributes.new(name, "BYTE_COLOR", "POINT").data.foreach_set("color", colour * len(mesh.vertices))
    mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = "Unused"
    mesh.materials.clear()
    for face, name in zip(mesh.polygons, inputs, strict=False):
        face.material_index = face.index
        mesh.materials.append(material := module("blender.versions").new_node_material("Skin"))
        nodes = material.node_tree.nodes
        paint = nodes.new("ShaderNodeVertexColor")
        paint.layer_name = "Paint"
        if name:
            material.node_tree.links.new(paint.outputs["Color"], nodes["Principled BSDF"].inputs[name])
    return bird


def accessor(path, number):
    gltf, data = gltf_of(path), path.read_bytes()
    about = gltf["accessors"][number]
    kind, width = {5126: "<f4", 5123: "<u2", 5121: "u1"}[about["componentType"]], int(about["type"][-1])
    if "bufferView" not in about:  # it is all zeros
        return np.zeros((about["count"], width))
    start = data.index(b"BIN\0") + 4 + gltf["bufferViews"][about["bufferView"]].get("byteOffset", 0)
    values = np.frombuffer(data, kind, about["count"] * width, start).reshape(-1, width)
    return values if kind == "<f4" else values / np.iinfo(kind).max


def tints(path):
    """What a viewer multiplies each material by."""
    found = [primitive["attributes"].get("COLOR_0") for primitive in gltf_of(path)["meshes"][0]["primitives"]]
    return [1 if number is None else accessor(path, number)[:, :3].mean() for number in found]


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [((), [1]), ((None,), [1]), (("Roughness",), [1]), (("Base Color",), [0]), (("Base Color", None), [0, 1])],
)
def test_gltf_is_tinted_only_where_blender_is(inputs, expected, tmp_path):
    fly(bird := painted_bird(*inputs))
    bpy.ops.flock.export(filepath=str(path := tmp_path / "a.glb"))
    assert tints(path) == expected and len(bird.data.color_attributes) == 2


def test_gltf_normals_turn_with_the_wings(tmp_path):
    fly(shape_key_bird())
    bpy.ops.flock.export(filepath=str(path := tmp_path / "a.glb"))
    (primitive,) = gltf_of(path)["meshes"][0]["primitives"]
    top = max(primitive["targets"], key=lambda pose: np.abs(accessor(path, pose["POSITION"])).max())
    points, normals = (
        accessor(path, primitive["attributes"][name]) + accessor(path, top[name]) for name in ("POSITION", "NORMAL")
    )
    tip = points[:, 0].argmax()
    nose = points[:, 2].argmax()
    along = points[tip] - points[nose]
    assert abs(normals[tip] @ along) < 0.01 * np.linalg.norm(along)
    assert np.linalg.norm(accessor(path, top["NORMAL"])[tip]) > 0.2


def test_built_in_bats_have_their_colours_in_gltf_and_usd(tmp_path):
    add_flock()
    write(level_flight(1, 2), "KEYFRAMES")
    mesh = bpy.data.meshes["Bats Body"]
    colours = np.array([corner.color[:3] for corner in mesh.color_attributes[0].data])
    faces = [colours[list(face.vertices)].mean(axis=0) for face in mesh.polygons]
    over_the_surface = np.average(faces, axis=0, weights=[face.area for face in mesh.polygons])
    # glTF splits a vertex at a seam of the UV map.
    split = {(corner.vertex_index, uv.vector[:]) for corner, uv in zip(mesh.loops, mesh.uv_layers[0].uv, strict=True)}
    bpy.ops.flock.export(filepath=str(tmp_path / "a.glb"))
    assert tints(tmp_path / "a.glb") == pytest.approx([colours[[vertex for vertex, _ in split]].mean()], rel=0.05)
    bpy.ops.flock.export(filepath=str(tmp_path / "a.usda"))
    text = (tmp_path / "a.usda").read_text(encoding="utf-8")
    shown = re.search(r"primvars:displayColor = \[(.*?)\]", text[text.index("def Mesh") :])[1]
    np.testing.assert_allclose(np.float32(re.findall(r"[\d.e-]+", shown)).reshape(-1, 3), colours, atol=1e-5)
    round_trip(tmp_path, "usdc")
    (material,) = bpy.data.materials
    base = material.node_tree.nodes["Principled BSDF"].inputs["Base Color"]
    if bpy.app.version < (4, 5):
        np.testing.assert_allclose(base.default_value[:3], over_the_surface, rtol=1e-4)
    else:
        assert base.links[0].from_node.attribute_name in bpy.data.meshes[0].color_attributes


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="4.2 writes no reader")
@pytest.mark.parametrize("instancer", [True, False])
def test_usd_reads_three_numbers_from_a_colour_of_three(instancer, tmp_path):
    fly(painted_bird("Base Color", None))
    bpy.ops.flock.export(filepath=str(path := tmp_path / "a.usda"), point_instancer=instancer)
    text = path.read_text(encoding="utf-8")
    ((kind, name),) = re.findall(r'"UsdPrimvarReader_(\w+)"\s+\w+ inputs:varname = "(\w+)"', text)
    assert kind == "float3" and set(re.findall(rf"(\w+)\[\] primvars:{name} ", text)) == {"color3f"}
