"""Set dressing that the examples share: blocks, materials, light and cameras."""

import bpy
from mathutils import Vector


def start_empty(frames: int) -> bpy.types.Scene:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end, scene.render.engine, scene.render.use_motion_blur = frames, "CYCLES", True
    scene.render.resolution_x, scene.render.resolution_y, scene.render.motion_blur_shutter = 960, 540, 0.2
    scene.cycles.samples, scene.cycles.max_bounces = 16, 3
    return scene


def paint(name: str, colour: tuple[float, float, float], glow: float = 0, roughness: float = 0.8) -> bpy.types.Material:
    material = bpy.data.materials.new(name)
    if not material.node_tree:
        material.use_nodes = True
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = inputs["Emission Color"].default_value = material.diffuse_color = (*colour, 1)
    inputs["Emission Strength"].default_value, inputs["Roughness"].default_value = glow, roughness
    return material


def blocks(name: str, boxes: list, material: bpy.types.Material) -> bpy.types.Object:
    """One object from boxes, each given by its lowest and highest corner."""
    sides = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    vertices = [(x[0], y[1], z[2]) for box in boxes for x in box for y in box for z in box]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices, [], [[8 * at + corner for corner in side] for at in range(len(boxes)) for side in sides])
    mesh.materials.append(material)
    return _added(name, mesh)


def sky(horizon: tuple[float, float, float], zenith: tuple[float, float, float]) -> None:
    world = bpy.context.scene.world = bpy.data.worlds.new("Sky")
    if not world.node_tree:
        world.use_nodes = True
    nodes, link = world.node_tree.nodes, world.node_tree.links.new
    view, height, ramp = (nodes.new(f"ShaderNode{kind}") for kind in ("TexCoord", "SeparateXYZ", "ValToRGB"))
    low, high = ramp.color_ramp.elements
    low.color, high.color, high.position = (*horizon, 1), (*zenith, 1), 0.6
    link(view.outputs["Generated"], height.inputs[0])
    link(height.outputs["Z"], ramp.inputs[0])
    link(ramp.outputs[0], nodes["Background"].inputs[0])


def lamp(location: tuple[float, float, float], watts: float) -> None:
    light = bpy.data.lights.new("Lamp", "POINT")
    light.energy, light.color, light.shadow_soft_size = watts, (1, 0.62, 0.3), 0.2
    _added("Lamp", light).location = location


def camera(location: tuple[float, ...], target: tuple[float, ...], lens: float) -> bpy.types.Object:
    obj = bpy.context.scene.camera = _added("Camera", bpy.data.cameras.new("Camera"))
    obj.location, obj.data.lens = location, lens
    obj.rotation_euler = (Vector(target) - Vector(location)).to_track_quat("-Z", "Y").to_euler()
    return obj


def select(*objects: bpy.types.Object) -> None:
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)


def _added(name: str, data: bpy.types.ID) -> bpy.types.Object:
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj
