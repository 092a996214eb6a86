"""Materials in the one form that every exporter reads.

That is a Principled BSDF at the output, each of whose inputs is a number, an image or a colour attribute.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Mesh, NodeSocket

from .. import manifest
from ..creatures.material import COLOUR, is_as_made
from ..meshes import read_array
from ..nodes import Graph
from ..pending import PendingData
from . import colours, probes
from .formats import Format
from .shader_nodes import (
    BASE,
    INPUTS,
    SHADERS,
    STANDS_FOR,
    TINT,
    Source,
    copy_normal_map,
    editable_copy,
    given,
    glowing_with,
    shaders_of,
    surface_of,
    upstream,
)

PLACING = {"UVMAP", "MAPPING", "TEX_COORD"}
# Nodes whose result depends on their inputs alone.
PURE_NODES = {
    "MATH", "VECT_MATH", "MIX", "MIX_RGB", "MIX_SHADER", "VALTORGB", "MAP_RANGE", "CLAMP", "INVERT", "HUE_SAT", "GAMMA",
    "BRIGHTCONTRAST", "CURVE_RGB", "CURVE_FLOAT", "RGBTOBW", "SEPARATE_COLOR", "COMBINE_COLOR", "SEPXYZ", "COMBXYZ",
    "RGB", "VALUE",
}  # fmt: skip
COLOURS = {BASE, TINT, "Emission Color"}
BEYOND_ONE = {"IOR", "Emission Strength"}  # which an image cannot hold
PIXELS_PER_FACE, PATTERN_PIXELS, MOST_PIXELS = 12, 1024, 2048  # along a side, in a new image
MOST_REFLECTED = 0.08  # at a specular level of 1
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
LEAST_UV_AREA = 0.02  # below it, the UVs only pick colours from a palette


def simplify(meshes: list[Mesh], format: Format, pending: PendingData) -> None:
    """Replaces the materials of the meshes, which must be copies, with materials in that form."""
    shared: dict[Material, Material] = {}
    for mesh in meshes if format.follows else ():
        for layer in (layer for layer in mesh.uv_layers if layer.active_render):
            mesh.uv_layers.active = layer
        for slot, material in enumerate(mesh.materials):
            if material in shared:
                mesh.materials[slot] = shared[material]
            elif material and shaders_of(material) and (bpy.app.version >= (5, 0) or material.use_nodes):
                simplifier = _Simplifier(material, mesh, slot, format, pending)
                mesh.materials[slot] = simplifier.simplified()
                if simplifier.fits_any_mesh:
                    shared[material] = simplifier.copy
        if format.recolour:
            format.recolour(mesh)


def copies_in(pending: PendingData) -> list[Material]:
    return [block for block in pending.blocks if isinstance(block, Material) and block.get(STANDS_FOR)]


@contextmanager
def under_their_names(copies: list[Material]) -> Iterator[None]:
    """Swaps each copy's name with its material's while the file is written. Of several copies, only the first."""
    borrowers: dict[Material, Material] = {}
    for copy in copies:
        material = copy[STANDS_FOR]
        del copy[STANDS_FOR]
        if colours.reads_display_colour(copy):
            copy.name = f"{material.name[:50]} Preview"
        elif manifest.is_local(material):
            borrowers.setdefault(material, copy)
    with ExitStack() as stack:
        for material, copy in borrowers.items():
            _swap_names(material, copy)
            stack.callback(_swap_names, material, copy)
        yield


def _swap_names(first: Material, second: Material) -> None:
    names, first.name = (first.name, second.name), STANDS_FOR
    second.name, first.name = names


class _Simplifier:
    def __init__(self, material: Material, mesh: Mesh, slot: int, format: Format, pending: PendingData) -> None:
        self.material, self.mesh, self.format, self.pending = material, mesh, format, pending
        self.corners, self.fits_any_mesh = colours.corner_slots(mesh) == slot, True
        self.copy = editable_copy(material, pending)
        self.copy[STANDS_FOR] = material
        self.graph, self.shaders = Graph(self.copy.node_tree), shaders_of(self.copy)
        self.mixing = [
            factor
            for source in upstream(surface_of(self.copy))
            if source.node.type == "MIX_SHADER"
            for factor in upstream(source.node.inputs[0], source.groups)
        ]

    def simplified(self) -> Material:
        outer = (shader.node for shader in self.shaders if shader.node.type == "BSDF_PRINCIPLED" and not shader.groups)
        principled = next(outer, None) or self._new_principled()
        for name, value in [(name, self._value(name)) for name in INPUTS]:
            if value is not None:
                self.graph.unlink(principled.inputs[name])
                self.graph.feed(principled.inputs[name], value)
        for output in (node for node in self.graph.tree.nodes if node.type == "OUTPUT_MATERIAL"):
            self.graph.feed(output.inputs["Surface"], principled.outputs[0])
        for other in [node for node in self.graph.tree.nodes if node.bl_idname in SHADERS and node != principled]:
            self.graph.tree.nodes.remove(other)  # the USD exporter takes the first, even if it feeds nothing
        if not self.format.has_specular_tint:
            _fold_specular(principled)
        if attribute := colours.shown_by(self.copy, self.mesh):
            self.fits_any_mesh = False
            # For the formats that cannot link to an attribute.
            if principled.inputs[BASE].links[0].from_node.type in ("VERTEX_COLOR", "ATTRIBUTE") and self.corners.any():
                average = self._average(colours.corner_colours(self.mesh, attribute))
                principled.inputs[BASE].default_value = (*average, 1)
        return self.copy

    def _new_principled(self) -> Any:
        principled = self.graph.node("ShaderNodeBsdfPrincipled", {BASE: (0, 0, 0, 1), "Specular IOR Level": 0})
        for shader in self.shaders:
            copy_normal_map(shader, principled)
        return principled

    def _value(self, name: str) -> Any:
        """A constant or an output for that input, or None to leave it as it is."""
        found = [(value, shader.groups) for shader in self.shaders if (value := given(shader.node, name)) is not None]
        linked = [(value, groups) for value, groups in found if isinstance(value, NodeSocket)]
        if not linked and len({value for value, _ in found}) < 2:
            return found[0][0] if found else None
        sources = [source for socket, groups in linked for source in upstream(socket, groups)]
        is_number = name in BEYOND_ONE or (name == TINT and not self.format.has_specular_tint)
        if name == BASE and is_as_made(self.material) and self.format.shows_attributes:
            return self._attribute(COLOUR)
        if len(found) > 1:
            sources += self.mixing
        elif not is_number and self._is_readable(name, sources):
            return sources[0].socket
        is_tiled = any(image.source == "TILED" for image in _images(sources))
        if is_tiled or not (probes.can_probe() and self.corners.any()):
            return None
        with PendingData() as scratch:
            probe = glowing_with(self.material, name, scratch)
            image = None if is_number else self._as_image(name, probe, sources)
            return image or self._from_corners(name, probe)

    def _is_readable(self, name: str, sources: list[Source]) -> bool:
        """Whether the exporter follows those nodes itself."""
        if not sources or any(source.groups or source.node.mute for source in sources):
            return False
        if len(sources) == 1 and name == BASE and colours.attribute_of(sources[0], self.mesh):
            return self.format.shows_attributes
        images = [source for source in sources if source.node.type == "TEX_IMAGE"]
        if len(images) != 1 or not self.format.follows:
            return False
        placing = list(upstream(images[0].node.inputs["Vector"]))
        rest = [source for source in sources if source not in (*images, *placing)]
        steps = ["ATTRIBUTE" if colours.attribute_of(source, self.mesh) else _step(source.node) for source in rest]
        return all(map(_places_by_uv, placing)) and self.format.follows(name, steps)

    def _as_image(self, name: str, probe: Material, sources: list[Source]) -> NodeSocket | None:
        images, uv_map = _images(sources), self.mesh.uv_layers.active
        is_painted = any(colours.attribute_of(source, self.mesh) for source in sources)
        has_pattern = any(source.node.type.startswith("TEX_") for source in sources) and not is_painted
        needs_image = is_painted and name == BASE and not self.format.shows_attributes
        if not uv_map or not (images or has_pattern or needs_image):
            return None
        if all(_follows_uv_map(source, uv_map.name) for source in sources):
            mesh, corners = probes.uv_square(uv_map.name, self.pending), np.ones(4, bool)
        elif self._is_unwrapped(may_overlap=bool(images) or is_as_made(self.material)):
            mesh, corners, self.fits_any_mesh = self.mesh, self.corners, False
        else:
            return None
        side = min(PIXELS_PER_FACE * int(len(mesh.polygons) ** 0.5), PATTERN_PIXELS) if is_painted else PATTERN_PIXELS
        sizes = [image.size[:] for image in images] + [(side, side)] * (mesh == self.mesh or not images)
        size = np.clip(np.max(sizes, axis=0), 1, MOST_PIXELS).tolist()
        image = bpy.data.images.new(f"{self.material.name[:40]} {name}", *size, is_data=name not in COLOURS)
        probes.into_image(probe, mesh, corners, self.pending.add(image))
        return self.graph.add("ShaderNodeTexImage", image=image)

    def _is_unwrapped(self, may_overlap: bool) -> bool:
        uvs, triangles = probes.uvs_of(self.mesh), read_array(self.mesh.loop_triangles, "loops", np.int32, 3)
        first, second, third = uvs[triangles[self.corners[triangles[:, 0]]]].transpose(1, 2, 0)
        (a, b), (c, d) = second - first, third - first
        area = np.abs(a * d - b * c).sum() / 2
        return np.abs(uvs[self.corners] - 0.5).max() < 0.501 and area > LEAST_UV_AREA and (may_overlap or area < 1.001)

    def _from_corners(self, name: str, probe: Material) -> Any:
        values, self.fits_any_mesh = probes.at_corners(probe, self.mesh), False
        average = self._average(values)
        if name == BASE and np.ptp(values[self.corners, :3], axis=0).max() > 1e-3:
            return self._attribute(colours.add(self.mesh, BASE, values))
        return (*average, 1) if name in COLOURS else float(average @ LUMINANCE)

    def _average(self, values: np.ndarray) -> np.ndarray:
        """Of the corners' colours, over the material's surface."""
        areas = colours.corner_areas(self.mesh)[self.corners] + 1e-20
        return np.average(values[self.corners, :3], axis=0, weights=areas)

    def _attribute(self, name: str) -> NodeSocket:
        return self.graph.add("ShaderNodeVertexColor", layer_name=name)


def _fold_specular(principled: Any) -> None:
    """Blender's reflection is the product of three inputs. FBX has only the level, and USD only the index."""
    level, index, tint = (principled.inputs[name] for name in ("Specular IOR Level", "IOR", TINT))
    clear = principled.inputs["Transmission Weight"]
    if clear.is_linked or clear.default_value:  # then the index bends light too
        return
    reflected = ((index.default_value - 1) / (index.default_value + 1)) ** 2 * (tint.default_value[:3] @ LUMINANCE)
    reflected = min(reflected * (1 if level.is_linked else 2 * level.default_value), 0.99)
    level.default_value = min(reflected / MOST_REFLECTED, 1)
    index.default_value = (1 + reflected**0.5) / (1 - reflected**0.5)


def _images(sources: list[Source]) -> list[Any]:
    return [source.node.image for source in sources if source.node.type == "TEX_IMAGE" and source.node.image]


def _step(node: Any) -> str:
    if node.type == "MIX" and node.data_type == "RGBA":
        factor = node.inputs[0]
        return node.blend_type if factor.default_value == 1 and not factor.is_linked else "MIX"
    return node.operation if node.type == "MATH" else node.type


def _places_by_uv(source: Source) -> bool:
    return source.node.type in PLACING and (source.node.type != "TEX_COORD" or source.socket.name == "UV")


def _follows_uv_map(source: Source, name: str) -> bool:
    """Whether it gives the same on any mesh that has that UV map."""
    node = source.node
    if node.type in PLACING:
        return _places_by_uv(source) and getattr(node, "uv_map", "") in ("", name)
    is_pattern = node.type.startswith("TEX_") and "Vector" in node.inputs and node.inputs["Vector"].is_linked
    return node.type in PURE_NODES or node.type == "TEX_IMAGE" or is_pattern
