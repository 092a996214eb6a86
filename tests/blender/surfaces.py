"""Models with materials, for the tests of what an export shades and writes."""

import bpy
import numpy as np
from baked_scenes import add_flock, level_flight, module, write


def ball_flock(material_count=1):
    """A baked flock of a ball whose faces take turns with its materials. Returns their nodes, to be filled."""
    bpy.ops.mesh.primitive_uv_sphere_add(segments=8, ring_count=4, location=(500, 0, 0))
    ball = bpy.context.object
    for number in range(material_count):
        ball.data.materials.append(module("blender.versions").new_node_material(f"Skin {number}"))
    for face in ball.data.polygons:
        face.material_index = face.index % material_count
    look = add_flock().flock.look
    look.source, look.object, look.wing_speed = "OBJECT", ball, 0
    write(level_flight(1, 2), "KEYFRAMES")
    return [module("blender.nodes").Graph(material.node_tree) for material in ball.data.materials]


def feed(graph, name, value):
    graph.feed(graph.tree.nodes["Principled BSDF"].inputs[name], value)


def plain_image(colour, path=None, is_data=False):
    """Only in memory, unless it is given a path."""
    image = bpy.data.images.new("diffuse", 4, 4, is_data=is_data)
    image.pixels = (*colour, 1) * 16
    if not path:
        return image
    path.parent.mkdir(parents=True, exist_ok=True)
    image.file_format = "PNG"
    image.save(filepath=str(path))
    bpy.data.images.remove(image)
    return bpy.data.images.load(str(path))


def texture(graph, image):
    return graph.add("ShaderNodeTexImage", image=image)


def shading(material):
    """Of an imported material, a function from an input's name to its average."""
    (principled,) = (node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")

    def value(socket):
        if not socket.is_linked:
            return np.array(socket.default_value[:3] if socket.type == "RGBA" else [socket.default_value] * 3)
        node, output = socket.links[0].from_node, socket.links[0].from_socket
        if node.type == "TEX_IMAGE":
            stored = np.reshape(node.image.pixels[:], (-1, 4))[:, :3]
            is_srgb = node.image.colorspace_settings.name == "sRGB"
            return (((stored + 0.055) / 1.055) ** 2.4 if is_srgb else stored).mean(axis=0)
        if node.type == "SEPARATE_COLOR":
            return value(node.inputs[0])[[node.outputs[:].index(output)] * 3]
        if node.type in ("VERTEX_COLOR", "ATTRIBUTE"):
            mesh = next(mesh for mesh in bpy.data.meshes if material.name in mesh.materials)
            colours = mesh.color_attributes[getattr(node, "attribute_name", 0)].data
            return np.mean([corner.color[:3] for corner in colours], axis=0)
        assert "MULTIPLY" in (getattr(node, "operation", None), getattr(node, "blend_type", None))
        return np.prod([value(factor) for factor in node.inputs if factor.enabled][-2:], axis=0)

    return lambda name: value(principled.inputs[name])
