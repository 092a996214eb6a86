"""Hills, water, trees, reeds and a cave, from arrays."""

from collections.abc import Callable

import bpy
import numpy as np
from bpy.types import Material, Object

from . import added

Heights = Callable[[np.ndarray, np.ndarray], np.ndarray]
_LATTICE = np.random.default_rng(1).uniform(-1, 1, (64, 64))


def noise(x: np.ndarray, y: np.ndarray, size: float, octaves: int = 5, ridged: bool = False) -> np.ndarray:
    """From about −1 to 1, with features `size` across and finer. Ridged noise has sharp crests."""
    total, x, y = 0, x / size, y / size
    for octave in range(octaves):
        x, y = 0.8 * x + 0.6 * y + 7.3, 0.8 * y - 0.6 * x + 2.9
        (i, u), (j, v) = ((np.floor(a).astype(int), a % 1 * (a % 1) * (3 - 2 * (a % 1))) for a in (x, y))
        low, high = (_LATTICE[i % 64, k % 64] * (1 - u) + _LATTICE[(i + 1) % 64, k % 64] * u for k in (j, j + 1))
        value = low + (high - low) * v
        total, x, y = total + (0.7 - 2 * np.abs(value) if ridged else value) * 0.48**octave, 2 * x, 2 * y
    return 0.7 * total


def rise(value: np.ndarray, start: float, end: float) -> np.ndarray:
    """Smoothly from 0 to 1."""
    share = np.clip((value - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def mesh(name: str, points: np.ndarray, faces: np.ndarray, material: Material) -> Object:
    data = bpy.data.meshes.new(name)
    data.vertices.add(points.size // 3)
    data.loops.add(faces.size)
    data.polygons.add(len(faces))
    data.attributes["position"].data.foreach_set("vector", points.astype(np.float32).ravel())
    data.loops.foreach_set("vertex_index", faces.astype(np.int32).ravel())
    data.polygons.foreach_set("loop_start", np.arange(0, faces.size, faces.shape[1], dtype=np.int32))
    data.update(calc_edges=True)
    data.materials.append(material)
    return added(name, data)


def sheet(name: str, points: np.ndarray, material: Material) -> Object:
    """From rows × columns × 3 points."""
    index = np.arange(points.size // 3).reshape(points.shape[:2])
    faces = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1)
    return mesh(name, points, faces.reshape(-1, 4), material)


def triangles(name: str, corners: np.ndarray, material: Material) -> Object:
    return mesh(name, corners, np.arange(corners.size // 3).reshape(-1, 3), material)


def plane(name: str, material: Material, half: float = 20_000) -> Object:
    return sheet(name, np.array([[(x, y, 0) for x in (-half, half)] for y in (-half, half)]), material)


def hills(heights: Heights, near: float, far: float, material: Material, degrees: float = 75) -> Object:
    """A fan to either side of +Y, finest near the origin."""
    turn, distance = np.meshgrid(np.radians(np.linspace(-degrees, degrees, 640)), np.geomspace(near, far, 240))
    x, y = distance * np.sin(turn), distance * np.cos(turn)
    return sheet("Hills", np.stack([x, y, heights(x, y)], axis=-1), material)


def scattered(count: int, west_east: tuple, south_north: tuple, heights: Heights) -> np.ndarray:
    """Places on the ground, count × 3."""
    chance = np.random.default_rng(count)
    x, y = chance.uniform(*west_east, count), chance.uniform(*south_north, count)
    return np.stack([x, y, heights(x, y)], axis=-1)


def broadleaves(places: np.ndarray, height: float, material: Material, leaves: int = 30) -> Object:
    """Each is a trunk and boughs that end in clumps of so many leaves."""
    chance, count, boughs = np.random.default_rng(2), len(places), 22
    clumps = _directions(chance, (count, boughs, 1, 1)) * chance.uniform(0.5, 1, (count, boughs, 1, 1, 1))
    clumps = clumps * [0.38, 0.38, 0.33] + [0, 0, 0.56]
    foliage = clumps + _directions(chance, (count, boughs, leaves, 1)) * [0.13, 0.13, 0.09]
    foliage = foliage + chance.normal(0, 0.17 / leaves**0.5, (count, boughs, leaves, 3, 3))
    wood = np.concatenate(np.broadcast_arrays([[-0.02, 0, 0.15]], [[0.02, 0, 0.15]], clumps), axis=3)
    wood[:, 0, 0] = [[-0.035, 0, -0.05], [0.035, 0, -0.05], [0, 0, 0.7]]
    sizes = height * chance.uniform(0.5, 1.2, (count, 1, 1, 1, 1))
    return triangles("Trees", np.concatenate([foliage, wood], axis=2) * sizes + places[:, None, None, None], material)


def conifers(places: np.ndarray, height: float, material: Material) -> Object:
    """Each is tiers of crossed triangles."""
    chance = np.random.default_rng(3)
    tiers = [(0.2, 0, 0.6), (0.15, 0.3, 0.8), (0.09, 0.58, 1)]
    tree = np.array(
        [[(-x * r, -y * r, low), (x * r, y * r, low), (0, 0, top)] for r, low, top in tiers for x, y in np.eye(2)]
    )
    sizes = height * chance.uniform(0.55, 1.25, (len(places), 1, 1, 1))
    return triangles("Conifers", tree * sizes + places[:, None, None], material)


def reeds(places: np.ndarray, heights: np.ndarray, material: Material) -> Object:
    """Each is a leaning stem with two leaves and a plume."""
    chance = np.random.default_rng(4)
    reed = np.array([
        [(-0.004, 0), (0.004, 0), (0, 0.9)],
        [(0, 0.45), (0, 0.48), (0.14, 0.64)],
        [(0, 0.6), (0, 0.625), (-0.1, 0.76)],
        [(0, 0.85), (0.05, 0.95), (0.02, 0.925)],
        [(0, 0.86), (0.045, 0.985), (0.01, 0.935)],
        [(0, 0.87), (0.02, 1), (-0.003, 0.93)],
    ])  # fmt: skip
    x, z = reed.transpose(2, 0, 1)[:, None] * heights[:, None, None]
    x = x * chance.uniform(0.5, 1.3, (len(places), 1, 1)) + z * chance.normal(0.06, 0.07, (len(places), 1, 1))
    return triangles("Reeds", np.stack([x, 0 * x, z], axis=-1) + places[:, None, None], material)


def cave(length: float, width: float, height: float, material: Material) -> Object:
    """A rough tunnel along Y whose mouth is round the origin, hung with stalactites."""
    turn, y = np.meshgrid(np.linspace(0, 2 * np.pi, 240), np.linspace(-length, 0, 50))
    across, up = np.cos(turn), np.sin(turn)
    rough = 1 + 0.2 * noise(9 * across + 0.9 * y, 9 * up + 0.7 * y, 6, 6)
    points = np.stack([(across + 0.18 * up) * rough * width / 2, y, up * rough * height / 2], axis=-1)
    chance, roof = np.random.default_rng(5), points[(up > 0.45) & (y > -10)]
    roots = chance.choice(roof[noise(roof[:, 0], roof[:, 1], 2.5) > 0], 130)
    around, down = np.meshgrid(np.linspace(0, 2 * np.pi, 7), np.linspace(0, 1, 8))
    girth = (0.1 * (1 - down) + 0.16 * (1 - down) ** 4) * chance.uniform(0.75, 1.25, (len(roots), 8, 1))
    spikes = np.stack(np.broadcast_arrays(girth * np.cos(around), girth * np.sin(around), 0.15 - down), axis=-1)
    spikes = spikes * (0.3 + 2.2 * chance.random((len(roots), 1, 1, 1)) ** 4) + roots[:, None, None]
    index = np.arange(spikes.size // 3).reshape(spikes.shape[:3])
    faces = np.stack([index[:, :-1, :-1], index[:, :-1, 1:], index[:, 1:, 1:], index[:, 1:, :-1]], axis=-1)
    tunnel = sheet("Cave", points, material)
    mesh("Stalactites", spikes, faces.reshape(-1, 4), material).parent = tunnel
    return tunnel


def _directions(chance: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    vectors = chance.normal(size=(*shape, 3))
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
