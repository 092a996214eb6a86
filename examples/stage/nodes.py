"""Shader node trees written as expressions."""

from typing import Any

import bpy
from bpy.types import NodeSocket

Value = Any  # a socket, a number, a vector, or a colour such as "#ffaa00"


def linear(colour: str) -> tuple[float, float, float]:
    shares = (int(colour[at : at + 2], 16) / 255 for at in (1, 3, 5))
    return tuple(share / 12.92 if share < 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares)


class Shader:
    def __init__(self, owner: bpy.types.Material | bpy.types.World) -> None:
        if not owner.node_tree:
            owner.use_nodes = True
        self.owner, self.tree = owner, owner.node_tree
        self.tree.nodes.clear()

    def node(self, kind: str, inputs: dict[str | int, Value] | None = None, **settings: Any) -> bpy.types.Node:
        node = self.tree.nodes.new(f"ShaderNode{kind}")
        node.location = 200 * (len(self.tree.nodes) // 4), -300 * (len(self.tree.nodes) % 4)
        for name, setting in settings.items():
            setattr(node, name, setting)
        for key, value in (inputs or {}).items():
            socket, value = node.inputs[key], linear(value) if isinstance(value, str) else value
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = (*value, 1) if socket.type == "RGBA" else value
        return node

    def add(self, kind: str, inputs: dict[str | int, Value] | None = None, **settings: Any) -> NodeSocket:
        return next(socket for socket in self.node(kind, inputs, **settings).outputs if socket.enabled)

    def math(self, operation: str, *values: Value) -> NodeSocket:
        return self.add("Math", dict(enumerate(values)), operation=operation)

    def vector(self, operation: str, *values: Value) -> NodeSocket:
        return self.add("VectorMath", dict(enumerate(values)), operation=operation)

    def geometry(self, name: str) -> NodeSocket:
        return self.node("NewGeometry").outputs[name]

    def height(self, vector: Value) -> NodeSocket:
        return self.node("SeparateXYZ", {0: vector}).outputs["Z"]

    def mix(self, share: Value, low: Value, high: Value, blend: str = "MIX") -> NodeSocket:
        return self.add("MixRGB", {0: share, 1: low, 2: high}, blend_type=blend)

    def step(self, value: Value, start: float, end: float, low: float = 0, high: float = 1) -> NodeSocket:
        return self.add("MapRange", {0: value, 1: start, 2: end, 3: low, 4: high}, interpolation_type="SMOOTHSTEP")

    def fade(self, value: Value, distance: float) -> NodeSocket:
        """1 at zero, and about a third for each further `distance`."""
        return self.math("EXPONENT", self.math("DIVIDE", value, -distance))

    def noise(self, place: Value, scale: tuple[float, float, float], detail: float, rough: float = 0.55) -> NodeSocket:
        """Flat, and so quicker, where the scale has no height."""
        inputs = {"Vector": self.vector("MULTIPLY", place, scale), "Scale": 1, "Detail": detail, "Roughness": rough}
        return self.add("TexNoise", inputs, noise_dimensions="3D" if scale[2] else "2D")

    def gradient(self, value: Value, stops: dict[float, str]) -> NodeSocket:
        node = self.node("ValToRGB", {0: value})
        node.color_ramp.interpolation, elements = "B_SPLINE", node.color_ramp.elements
        elements.remove(elements[1])
        for at, (position, colour) in enumerate(stops.items()):
            (elements.new(position) if at else elements[0]).color = (*linear(colour), 1)
        return node.outputs[0]
