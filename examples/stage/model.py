"""Modelling with plain solids."""

import math
from collections.abc import Sequence

import bpy
from bpy.types import Material, Object

from . import added

Span = tuple[float, float]
Outline = Sequence[tuple[float, float]]


class Model:
    """Gathers solids into one mesh."""

    def __init__(self) -> None:
        self.points, self.faces, self.paints = [], [], []

    def prism(self, outline: Outline, front: float, back: float, material: Material) -> None:
        """An outline in X and Z, anticlockwise, drawn out along Y."""
        count = len(outline)
        sides = [[at, at + count, (at + 1) % count + count, (at + 1) % count] for at in range(count)]
        ends = [range(count), range(2 * count - 1, count - 1, -1)]
        self._add([(x, y, z) for y in (front, back) for x, z in outline], [*ends, *sides], material)

    def box(self, x: Span, y: Span, z: Span, material: Material) -> None:
        self.prism([(x[0], z[0]), (x[1], z[0]), (x[1], z[1]), (x[0], z[1])], *y, material)

    def pyramid(self, x: Span, y: Span, z: Span, material: Material) -> None:
        base = [(x[0], y[0], z[0]), (x[1], y[0], z[0]), (x[1], y[1], z[0]), (x[0], y[1], z[0])]
        faces = [[3, 2, 1, 0], *([at, (at + 1) % 4, 4] for at in range(4))]
        self._add([*base, (sum(x) / 2, sum(y) / 2, z[1])], faces, material)

    def lathe(self, profile: Outline, x: float, y: float, material: Material, sides: int = 20) -> None:
        """Radii and heights, from the foot up."""
        turns = [math.tau * (at + 0.5) / sides for at in range(sides)]
        points = [
            (x + radius * math.cos(turn), y + radius * math.sin(turn), z) for radius, z in profile for turn in turns
        ]
        pairs = [(at, at - at % sides + (at + 1) % sides) for at in range(len(points) - sides)]
        self._add(points, [[a, b, b + sides, a + sides] for a, b in pairs], material)

    def placed(self, name: str, x: float = 0, y: float = 0, degrees: float = 0) -> Object:
        mesh, materials = bpy.data.meshes.new(name), list(dict.fromkeys(self.paints))
        mesh.from_pydata(self.points, [], self.faces)
        for material in materials:
            mesh.materials.append(material)
        mesh.polygons.foreach_set("material_index", [materials.index(material) for material in self.paints])
        obj = added(name, mesh)
        obj.location, obj.rotation_euler.z = (x, y, 0), math.radians(degrees)
        return obj

    def _add(self, points: list, faces: list, material: Material) -> None:
        self.faces += [[len(self.points) + corner for corner in face] for face in faces]
        self.paints += [material] * len(faces)
        self.points += points


def arch(x: float, spring: float, radius: float, steps: int = 13) -> Outline:
    """From right to left; 24 steps close the circle."""
    turns = (at * math.tau / 24 for at in range(steps))
    return [(x + radius * math.cos(turn), spring + radius * math.sin(turn)) for turn in turns]
