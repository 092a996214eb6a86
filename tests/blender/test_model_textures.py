"""A texture that uses no UV map stays where it is on the artist's model."""

import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, look_down, module, render, set_up_cycles
from test_models import OTHER_TIP, TIP, boids, fly, shape_key_bird


def shown_in_colour(bird, kind):
    material = bird.data.materials[0] = module("blender.versions").new_node_material("Skin")
    material.node_tree.nodes.clear()
    graph = module("blender.nodes").Graph(material.node_tree)
    colour = graph.add("ShaderNodeEmission", {"Color": graph.node("ShaderNodeTexCoord").outputs[kind]})
    graph.node("ShaderNodeOutputMaterial", {"Surface": colour})
    return material


def colour_at(point, width, frame, folder):
    look_down(point + np.array([0, 0, 5]), width)
    return render(frame, folder)[..., :3].mean(axis=(0, 1))


@pytest.mark.parametrize(("kind", "method"), list(zip(("Generated", "Object"), METHODS, strict=True)))
def test_a_wing_keeps_its_colour_as_it_beats(kind, method, tmp_path):
    bird = shape_key_bird()
    material, shares = shown_in_colour(bird, kind), np.array([0.1, 0.1, 0.8, 0, 0])
    set_up_cycles(4, 1)
    bpy.context.scene.render.use_motion_blur = False
    wanted = colour_at(shares @ [vertex.co[:] for vertex in bird.data.vertices] + (500, 0, 0), 1e-2, 1, tmp_path)
    nodes = material.node_tree.nodes.keys()
    fly(bird, 1, method)
    for frame in (2, 3):
        vertices = boids(frame)[0].vertices
        assert vertices[TIP, 0] > vertices[OTHER_TIP, 0]
        np.testing.assert_allclose(colour_at(shares @ vertices, 1e-3, frame, tmp_path), wanted, atol=0.02)
    assert material.node_tree.nodes.keys() == nodes
