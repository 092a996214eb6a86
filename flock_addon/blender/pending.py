"""Data-blocks that are removed again unless the work that made them succeeds."""

from typing import Any, TypeVar

import bpy
from bpy.types import Action, Mesh, Object

from .manifest import MEMBER
from .nodes import Graph

Block = TypeVar("Block")


def local_copy(block: Any) -> Any:
    """Blender's copy of an override is another override, in which little can be changed."""
    copy = block.copy()
    return copy.make_local() if copy.override_library else copy


class PendingData:
    """Data made for a bake and not yet part of any scene. Unless it is handed over, leaving the block removes it."""

    def __init__(self) -> None:
        self.blocks: list[Any] = []

    def __enter__(self) -> "PendingData":
        return self

    def __exit__(self, *raised: object) -> None:
        bpy.data.batch_remove(self.hand_over())

    def hand_over(self) -> list[Any]:
        blocks, self.blocks = self.blocks, []
        return blocks

    def add(self, block: Block) -> Block:
        self.blocks.append(block)
        return block

    def copy(self, block: Any) -> Any:
        return self.add(local_copy(block))

    def mesh(self, name: str, vertices: int = 0) -> Mesh:
        mesh = self.add(bpy.data.meshes.new(name))
        mesh.vertices.add(vertices)
        return mesh

    def action(self, name: str) -> Action:
        return self.add(bpy.data.actions.new(name))

    def graph(self, name: str) -> Graph:
        return Graph(self.add(bpy.data.node_groups.new(name, "GeometryNodeTree")))

    def holder(self, mesh: Mesh) -> Object:
        """An object through which nodes read a mesh. Appending puts it in a scene and unhides it, hence no size."""
        holder = self.add(bpy.data.objects.new(mesh.name, mesh))
        holder.hide_viewport = holder.hide_render = True
        holder.scale, holder.display_type = (0, 0, 0), "BOUNDS"
        holder[MEMBER] = ""
        return holder
