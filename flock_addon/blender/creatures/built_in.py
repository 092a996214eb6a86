"""Putting a built-in creature together, and moving it through its clips."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Protocol

import numpy as np
from bpy.types import Material, Mesh

from ..attributes import write_attribute
from .animals import birds, postures
from .animals.bat import Bat
from .animals.fish import Fish
from .animals.insects import BEE, BUTTERFLY
from .animals.postures import STAND_SECONDS, Postures
from .animals.shapes import Colour, Part, vectors
from .material import COLOUR, GLOSS, GRAIN
from .poses import Clip, Clips, Level, Variant


class Animal(Protocol):
    @property
    def viewport(self) -> Colour:
        """Its colour in Solid shading: pale, to stand out from the grey."""

    @property
    def stride(self) -> float: ...

    def middle(self, level: Level, postures: Postures) -> list[Part]: ...

    def side(self, level: Level, postures: Postures, offset: float) -> list[Part]:
        """The parts on +X. Their legs are `offset` of a stride ahead."""


ANIMALS: dict[str, Animal] = {
    "bat": Bat(), "starling": birds.STARLING, "pigeon": birds.PIGEON, "goose": birds.GOOSE, "falcon": birds.FALCON,
    "fish": Fish(), "insect": BEE, "gull": birds.GULL, "crow": birds.CROW, "sparrow": birds.SPARROW,
    "butterfly": BUTTERFLY,
}  # fmt: skip
# Left, bottom, width and height on the UV map, at every level of detail. The two sides share theirs.
ISLANDS = {
    "wing": (0, 0.5, 0.66, 0.5), "tail": (0.67, 0.67, 0.33, 0.33), "body": (0, 0, 0.66, 0.49),
    "hindwing": (0.67, 0.34, 0.33, 0.32), "beak": (0.67, 0.17, 0.1, 0.16), "eye": (0.78, 0.17, 0.1, 0.16),
    "ear": (0.89, 0.17, 0.11, 0.16), "leg": (0.67, 0, 0.1, 0.16), "toe": (0.78, 0, 0.1, 0.16),
    "bone": (0.89, 0, 0.11, 0.16),
}  # fmt: skip


@dataclass(frozen=True)
class Skin:
    quads: np.ndarray
    uv: np.ndarray  # of each corner
    colours: np.ndarray  # the fourth is how much light comes through
    grain: np.ndarray
    gloss: np.ndarray


def animal_of(species: str) -> Animal:
    return ANIMALS.get(species, birds.STARLING)


def vertex_count(species: str, level: Level) -> int:
    return len(_skin(species, level).colours)


def corner_count(species: str, level: Level) -> int:
    return _skin(species, level).quads.size


def build(species: str, level: Level, radius: float, hops: bool | None, mesh: Mesh, material: Material) -> Variant:
    """With None for whether it hops, it has no clips for a perch."""
    skin = _skin(species, level)
    unit_clips = _clips(species, level, None) | ({} if hops is None else _clips(species, level, hops))
    clips = {clip: poses * np.float32(radius) for clip, poses in unit_clips.items()}
    mesh.from_pydata(clips[Clip.GLIDE][0].tolist(), [], skin.quads.tolist())
    mesh.shade_smooth()
    mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", skin.uv.ravel())
    mesh.color_attributes.new(COLOUR, "FLOAT_COLOR", "POINT").data.foreach_set("color", skin.colours.ravel())
    mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = COLOUR
    write_attribute(mesh, GLOSS, "FLOAT", skin.gloss)
    if level != Level.LOW:
        write_attribute(mesh, GRAIN, "FLOAT_VECTOR", skin.grain)
    mesh.materials.append(material)
    return Variant(mesh, clips, STAND_SECONDS, (1.0 if hops else animal_of(species).stride,) * 2)


def _parts(species: str, level: Level, held: Postures) -> tuple[list[Part], list[Part]]:
    """Those of the middle and the +X side, and those of the −X side, which is half a stride ahead."""
    animal = animal_of(species)
    mirrored = [part.mirrored() for part in animal.side(level, held.mirrored(), 0.5)]
    return animal.middle(level, held) + animal.side(level, held, 0), mirrored


@lru_cache(maxsize=24)
def _clips(species: str, level: Level, hops: bool | None) -> Clips:
    """Those on a perch, for one that hops or one that walks; with None, those in the air."""
    wanted = postures.in_the_air() if hops is None else postures.on_a_perch(hops)
    held, ends = postures.joined(list(wanted.values()))
    parts = sum(_parts(species, level, held), [])
    poses = np.concatenate([part.points.reshape(len(held.fold), -1, 3) for part in parts], axis=1, dtype=np.float32)
    return dict(zip(wanted, np.split(poses, ends), strict=True))


@cache
def _skin(species: str, level: Level) -> Skin:
    unmirrored, mirrored = _parts(species, level, postures.joined([Postures()])[0])
    parts = unmirrored + mirrored
    firsts = np.cumsum([0, *(part.points.size // 3 for part in parts)])
    faces = [_quads(part, firsts[at], at >= len(unmirrored)) for at, part in enumerate(parts)]
    quads, uv = (np.concatenate(arrays) for arrays in zip(*faces, strict=True))

    def spread(name: str, *shape: int) -> np.ndarray:
        values = (np.broadcast_to(getattr(part, name), part.points.shape[1:-1] + shape) for part in parts)
        return np.concatenate([value.reshape(-1, *shape) for value in values], dtype=np.float32)

    colours = np.column_stack([spread("colours", 3), spread("translucency")])
    return Skin(quads, uv.astype(np.float32), colours, spread("grain", 3), spread("gloss"))


def _quads(part: Part, first: int, is_mirrored: bool) -> tuple[np.ndarray, np.ndarray]:
    """Their vertices and UVs."""
    _, rows, columns = shape = part.points.shape[1:-1]
    numbers = first + np.arange(np.prod(shape)).reshape(shape)
    filled = vectors(np.linspace(0, 1, rows)[:, None], np.linspace(0, 1, columns, endpoint=not part.is_tube))
    uv: Any = np.broadcast_to(filled if part.uv is None else part.uv, (*shape, 2))
    if part.is_tube:
        numbers, uv = np.dstack([numbers, numbers[..., :1]]), np.concatenate([uv, uv[:, :, :1] + (0, 1)], axis=2)
    island = np.array(ISLANDS[part.island])

    def corners(grid: np.ndarray) -> np.ndarray:
        found = np.stack([grid[:, :-1, :-1], grid[:, :-1, 1:], grid[:, 1:, 1:], grid[:, 1:, :-1]], axis=3)
        return found.reshape(-1, 4, *grid.shape[3:])[:, :: 1 if is_mirrored else -1]

    return corners(numbers), corners(island[:2] + np.clip(uv, 0, 1) * island[2:])
