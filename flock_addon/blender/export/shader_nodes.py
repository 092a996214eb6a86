"""Reading a material's nodes, through its groups, as the inputs of one Principled BSDF."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bpy.types import Material, Node, NodeSocket

from ..creatures.material import copy_shader_groups
from ..nodes import Graph
from ..pending import PendingData

BASE, TINT = "Base Color", "Specular Tint"
STANDS_FOR = "flock_stands_for"  # on a copy that is made for an export, its material
MATTE = {
    BASE: "Color", "Metallic": 0, "Roughness": 1, "IOR": 1.5, "Specular IOR Level": 0, "Alpha": 1,
    "Transmission Weight": 0, "Coat Weight": 0, "Sheen Weight": 0,
}  # fmt: skip
SHINY = MATTE | {"Roughness": "Roughness", "Specular IOR Level": 0.5}
GLOW = {"Emission Color": "Color", "Emission Strength": "Strength"}
INPUTS = (*MATTE, *GLOW, "Coat Roughness", TINT)  # those that some format carries
# What each shader gives those inputs: a number, or the name of one of its sockets. It does not affect the others.
SHADERS: dict[str, dict[str, Any]] = {
    "ShaderNodeBsdfPrincipled": {name: name for name in INPUTS},
    "ShaderNodeBsdfDiffuse": MATTE,
    "ShaderNodeBsdfToon": MATTE,
    "ShaderNodeSubsurfaceScattering": MATTE,
    "ShaderNodeBsdfAnisotropic": SHINY | {"Metallic": 1},
    "ShaderNodeBsdfMetallic": SHINY | {"Metallic": 1, BASE: BASE},
    "ShaderNodeBsdfGlass": SHINY | {"Transmission Weight": 1, "IOR": "IOR"},
    "ShaderNodeEmission": GLOW | {"Alpha": 1},
    "ShaderNodeBsdfTransparent": {"Alpha": 0},
}
NORMAL_MAP_NODES = {
    "NORMAL_MAP": ("space", "uv_map"), "TEX_IMAGE": ("image", "interpolation", "extension"),
    "MAPPING": ("vector_type",), "UVMAP": ("uv_map",), "TEX_COORD": (),
}  # fmt: skip


class Source(NamedTuple):
    socket: NodeSocket
    groups: tuple[Node, ...]  # that it is inside, from the outermost

    @property
    def node(self) -> Any:
        return self.socket.node


def surface_of(material: Material | None) -> NodeSocket | None:
    tree = material and material.node_tree
    output = tree and (tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE"))
    return output.inputs["Surface"] if output else None


def upstream(socket: NodeSocket | None, groups: tuple[Node, ...] = ()) -> Iterator[Source]:
    """Every output that feeds an input, apart from those of reroutes and of a group's edges."""
    waiting = [(socket, groups)] if socket else []
    seen: set[Source] = set()
    while waiting:
        socket, groups = waiting.pop()
        for source in {Source(link.from_socket, groups) for link in socket.links if not link.is_muted} - seen:
            seen.add(source)
            node, identifier = source.node, source.socket.identifier
            if node.type == "GROUP" and node.node_tree:
                ends = (end for end in node.node_tree.nodes if end.type == "GROUP_OUTPUT" and end.is_active_output)
                inputs = (inner for end in ends for inner in end.inputs)
                waiting += [(inner, (*groups, node)) for inner in inputs if inner.identifier == identifier]
            elif node.type == "GROUP_INPUT" and groups:
                waiting += [(outer, groups[:-1]) for outer in groups[-1].inputs if outer.identifier == identifier]
            else:
                waiting += [(earlier, groups) for earlier in reversed(node.inputs) if earlier.enabled]
                if node.type != "REROUTE":
                    yield source


def shaders_of(material: Material | None) -> list[Source]:
    surface = surface_of(material)
    return [source for source in upstream(surface) if source.node.bl_idname in SHADERS] if surface else []


def given(shader: Node, name: str) -> Any:
    """A linked socket, a constant, or None if the shader does not affect that input."""
    value = SHADERS[shader.bl_idname].get(name)
    if shader.type == "BSDF_PRINCIPLED" and name in GLOW and _is_dark(shader):
        return None
    if not isinstance(value, str):
        return value
    socket: Any = shader.inputs[value]
    return socket if socket.is_linked else socket.default_value[:] if socket.type == "RGBA" else socket.default_value


def _is_dark(principled: Any) -> bool:
    colour, strength = (principled.inputs[name] for name in GLOW)
    return not (strength.is_linked or strength.default_value) or not (colour.is_linked or any(colour.default_value[:3]))


def editable_copy(material: Material, pending: PendingData) -> Material:
    """With copies of the groups that hold its shaders."""
    copy = pending.copy(material)
    copy_shader_groups(copy.node_tree, pending)
    return copy


def glowing_with(material: Material, name: str, pending: PendingData) -> Material:
    """A copy that emits the value of that input, mixed as its shaders are mixed."""
    probe = editable_copy(material, pending)
    sources = [source for source in upstream(surface_of(probe)) if source.socket.type == "SHADER"]
    mixers = [source for source in sources if source.node.type in ("MIX_SHADER", "ADD_SHADER")]
    for source in (source for source in sources if source not in mixers):
        graph, takers = Graph(source.node.id_data), [link.to_socket for link in source.socket.links]
        value = given(source.node, name) if source.node.bl_idname in SHADERS else None
        graph.unlink(source.socket)
        if value is not None:
            value = value.links[0].from_socket if isinstance(value, NodeSocket) else value
            glow = graph.add("ShaderNodeEmission", {"Color": (value,) * 4 if isinstance(value, int | float) else value})
            for taker in takers:
                graph.feed(taker, glow)
    for mixer in (mixer for mixer in mixers if mixer.node.type == "MIX_SHADER"):
        sides = mixer.node.inputs[1:]
        lit = [side for side in sides if any(glow.node.type == "EMISSION" for glow in upstream(side, mixer.groups))]
        if len(lit) == 1:
            Graph(mixer.node.id_data).unlink(mixer.node.inputs[0])
            mixer.node.inputs[0].default_value = sides.index(lit[0])
    return probe


def copy_normal_map(shader: Source, principled: Node) -> None:
    """Out of any groups, which the USD exporter does not look into."""
    graph = Graph(principled.id_data)

    def copy(socket: NodeSocket, groups: tuple[Node, ...], taker: NodeSocket) -> None:
        source = next(upstream(socket, groups), None)
        if source and (settings := NORMAL_MAP_NODES.get(source.node.type)) is not None:
            node = graph.node(source.node.bl_idname, **{name: getattr(source.node, name) for name in settings})
            graph.feed(taker, node.outputs[source.socket.name])
            for original, added in zip(source.node.inputs, node.inputs, strict=True):
                added.default_value = original.default_value
                copy(original, source.groups, added)

    if "Normal" in shader.node.inputs:
        copy(shader.node.inputs["Normal"], shader.groups, principled.inputs["Normal"])
