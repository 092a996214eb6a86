"""Writing node trees as expressions."""

from typing import Any

from bpy.types import Node, NodeSocket, NodeTree, Object

Value = Any  # a socket to link, or a constant
Inputs = dict[str | int, Value]


class Graph:
    """Blender goes through the whole tree on every edit, so several small groups are built faster than one large."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree

    def node(self, kind: str, inputs: Inputs | None = None, **settings: Any) -> Node:
        """Inputs go by name or place among the sockets in use, which unlike their identifiers outlast versions."""
        node = self.tree.nodes.new(kind)
        for name, setting in settings.items():
            setattr(node, name, setting)
        for key, value in (inputs or {}).items():
            sockets = [socket for socket in node.inputs if socket.enabled]
            self.feed(sockets[key] if isinstance(key, int) else next(s for s in sockets if s.name == key), value)
        return node

    def feed(self, socket: NodeSocket, value: Value) -> None:
        value = value.socket if isinstance(value, Number) else value
        if isinstance(value, NodeSocket):
            self.tree.links.new(value, socket)
        else:
            socket.default_value = value

    def add(self, kind: str, inputs: Inputs | None = None, **settings: Any) -> NodeSocket:
        """A node's first result."""
        return next(socket for socket in self.node(kind, inputs, **settings).outputs if socket.enabled)

    def math(self, operation: str, *values: Value, clamp: bool = False) -> NodeSocket:
        return self.add("ShaderNodeMath", dict(enumerate(values)), operation=operation, use_clamp=clamp)

    def mix(self, kind: str, share: Value, low: Value, high: Value) -> NodeSocket:
        return self.add("ShaderNodeMix", {0: share, 1: low, 2: high}, data_type=kind, clamp_factor=False)

    def switch(self, kind: str, condition: Value, no: Value, yes: Value) -> NodeSocket:
        return self.add("GeometryNodeSwitch", {0: condition, 1: no, 2: yes}, input_type=kind)

    def pick(self, kind: str, index: Value, options: list[Any]) -> NodeSocket:
        node = self.node("GeometryNodeIndexSwitch", {0: index}, data_type=kind)
        for _ in range(len(options) - len(node.index_switch_items)):
            node.index_switch_items.new()
        for socket, option in zip(node.inputs[1:], options, strict=False):
            self.feed(socket, option)
        return node.outputs[0]

    def attribute(self, name: str, kind: str = "FLOAT") -> NodeSocket:
        return self.add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)

    def shader_attribute(self, name: str, owner: str = "GEOMETRY") -> NodeSocket:
        """In a material, as a number."""
        return self.node("ShaderNodeAttribute", attribute_name=name, attribute_type=owner).outputs[2]

    def boid_attribute(self, name: str) -> NodeSocket:
        """In a material. Instanced boids have it on the instancer and exact ones on the geometry; the other reads 0."""
        return self.math("ADD", self.shader_attribute(name, "INSTANCER"), self.shader_attribute(name))

    def unlink(self, socket: NodeSocket) -> None:
        for link in socket.links:
            self.tree.links.remove(link)

    def store(self, geometry: Value, name: str, value: Value, kind: str = "FLOAT") -> NodeSocket:
        inputs: Inputs = {"Geometry": geometry, "Name": name, "Value": value}
        return self.add("GeometryNodeStoreNamedAttribute", inputs, data_type=kind)

    def sample(self, geometry: Value, kind: str, value: Value, index: Value) -> NodeSocket:
        inputs: Inputs = {"Geometry": geometry, "Value": value, "Index": index}
        return self.add("GeometryNodeSampleIndex", inputs, data_type=kind)

    def geometry_of(self, obj: Object | NodeSocket) -> NodeSocket:
        return self.node("GeometryNodeObjectInfo", {"Object": obj}).outputs["Geometry"]

    def gather(self, kind: str, geometries: list[NodeSocket]) -> NodeSocket:
        """A node with one input for many geometries, which it takes in the order given."""
        node = self.node(kind)
        for geometry in reversed(geometries):
            self.feed(node.inputs[0], geometry)
        return node.outputs[0]

    def call(self, group: NodeTree, *values: Value) -> Node:
        return self.node("GeometryNodeGroup", dict(enumerate(values)), node_tree=group)

    def named_value(self, name: str) -> NodeSocket:
        """A number that can be found by name and set later."""
        return (self.tree.nodes.get(name) or self.node("ShaderNodeValue", name=name, label=name)).outputs[0]

    def inputs(self, **kinds: str) -> list[NodeSocket]:
        for name, kind in kinds.items():
            self.tree.interface.new_socket(name, in_out="INPUT", socket_type=f"NodeSocket{kind}")
        return list(self.node("NodeGroupInput").outputs)[: len(kinds)]

    def finish(self, geometry: NodeSocket) -> NodeTree:
        return self.outputs(Geometry=("Geometry", geometry))

    def outputs(self, **results: tuple[str, NodeSocket]) -> NodeTree:
        """Each with its kind."""
        for name, (kind, _) in results.items():
            self.tree.interface.new_socket(name, in_out="OUTPUT", socket_type=f"NodeSocket{kind}")
        self.node("NodeGroupOutput", {at: socket for at, (_, socket) in enumerate(results.values())})
        self.arrange()
        return self.tree

    def arrange(self) -> None:
        """Puts each node one column to the right of all that feed it. Nodes were made in that order."""
        feeders: dict[str, list[str]] = {}
        for link in self.tree.links:
            feeders.setdefault(link.to_node.name, []).append(link.from_node.name)
        columns: dict[str, int] = {}
        heights: dict[int, int] = {}
        places: list[int] = []
        for node in self.tree.nodes:
            column = columns[node.name] = 1 + max((columns.get(n, 0) for n in feeders.get(node.name, [])), default=0)
            heights[column] = heights.get(column, 0) + 1
            places += (300 * column, -240 * heights[column])
        self.tree.nodes.foreach_set("location", places)  # in bulk, which is no edit


class Number:
    """A float socket that does sums as an array does, so that one formula serves both."""

    def __init__(self, graph: Graph, socket: NodeSocket) -> None:
        self.graph, self.socket = graph, socket

    def _math(self, operation: str, *values: Value) -> "Number":
        return Number(self.graph, self.graph.math(operation, *values))

    def __add__(self, other: Value) -> "Number":
        return self._math("ADD", self, other)

    def __sub__(self, other: Value) -> "Number":
        return self._math("SUBTRACT", self, other)

    def __rsub__(self, other: Value) -> "Number":
        return self._math("SUBTRACT", other, self)

    def __mul__(self, other: Value) -> "Number":
        return self._math("MULTIPLY", self, other)

    def __truediv__(self, other: Value) -> "Number":
        return self._math("DIVIDE", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def clip(self, low: float, high: float) -> "Number":
        return Number(self.graph, self.graph.add("ShaderNodeClamp", {0: self, 1: low, 2: high}))
