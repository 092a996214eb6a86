"""Render passes that tell boids apart, since Cryptomatte gives all instances of an object one id."""

from bpy.types import Material, Scene

from ..nodes import Graph

# A pixel holds the average of its samples, so the id is the first of these over the second, also on a blurred edge.
ID, MASK = "flock_id", "flock_mask"


def add_to_layers(scene: Scene) -> None:
    for layer in scene.view_layers:
        for name in (name for name in (ID, MASK) if name not in layer.aovs):
            added = layer.aovs.add()
            added.name, added.type = name, "VALUE"


def are_wanted(scene: Scene) -> bool:
    return any(ID in layer.aovs for layer in scene.view_layers)


def are_written_by(material: Material | None) -> bool:
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    return any(node.type == "OUTPUT_AOV" and node.aov_name == ID for node in nodes)


def add_outputs(graph: Graph) -> None:
    for name, value in ((ID, graph.boid_attribute("flock_id")), (MASK, 1)):
        graph.node("ShaderNodeOutputAOV", {"Value": value}, aov_name=name)
