"""A creature's parts as grids of coloured points, wings flat."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from .anatomy import Anatomy, Fan, Limb

BODY_SIDES = 10
LIMB_SIDES = 4
CHORD = np.array([0, 1 / 3, 2 / 3, 1])


@dataclass(frozen=True)
class Surface:
    points: np.ndarray  # rows × columns × 3
    colours: np.ndarray  # rows × columns × 4; the fourth is how much light comes through
    is_tube: bool = False

    def mirrored(self) -> "Surface":
        return replace(self, points=self.points[::-1] * (-1, 1, 1), colours=self.colours[::-1])

    def faces(self, first: int) -> list[list[int]]:
        rows, columns, _ = self.points.shape
        grid = first + np.arange(rows * columns).reshape(rows, columns)
        caps = [grid[0].tolist(), grid[-1, ::-1].tolist()] if self.is_tube else []
        if self.is_tube:
            grid = np.column_stack([grid, grid[:, 0]])
        return np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], -1).reshape(-1, 4).tolist() + caps


def smoothstep(low: float, high: float, value: np.ndarray) -> np.ndarray:
    share = np.clip((value - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


@cache
def body(anatomy: Anatomy) -> Surface:
    y, z, width, height = np.array([ring[:4] for ring in anatomy.body]).T[..., None]
    around = np.linspace(0, 2 * np.pi, BODY_SIDES, endpoint=False)
    points = np.stack(np.broadcast_arrays(-width * np.sin(around), y, z - height * np.cos(around)), -1)
    back = np.array([ring[4] for ring in anatomy.body])[:, None]
    underside = (smoothstep(-0.5, 0.4, np.cos(around)) * smoothstep(0.4, 0.75, width / width.max()))[..., None]
    colours = back + (np.array(anatomy.belly) - back) * underside
    return Surface(points, _with_translucency(colours, 0), is_tube=True)


@cache
def limb(shape: Limb) -> Surface:
    centres = np.array(shape.points, float)
    along = np.gradient(centres, axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    side = np.cross(along, np.eye(3)[np.abs(along).max(axis=0).argmin()])
    side /= np.linalg.norm(side, axis=1, keepdims=True)
    around = np.linspace(0, 2 * np.pi, LIMB_SIDES, endpoint=False)[:, None]
    ring = side[:, None] * np.cos(around) + np.cross(side, along)[:, None] * np.sin(around)
    points = centres[:, None] + ring * np.maximum(shape.radii, 1e-3)[:, None, None]
    return Surface(points, _with_translucency(np.broadcast_to(shape.colour, points.shape), 0), is_tube=True)


@cache
def fan(shape: Fan) -> Surface:
    ribs = np.array(shape.ribs)
    across = np.linspace(0, len(ribs) - 1, 2 * shape.feathers * (len(ribs) - 1) + 1)
    ends = np.column_stack([np.interp(across, np.arange(len(ribs)), values) for values in ribs.T])
    roots, spokes = ends[:, :2], ends[:, 2:] - ends[:, :2]
    shares = np.tile(CHORD, (len(across), 1))
    shade = np.ones(shares.shape)
    if shape.scalloped:
        gaps = np.linalg.norm(np.diff(ribs[:, 2:], axis=0), axis=1)[np.minimum(across.astype(int), len(ribs) - 2)]
        sag = np.sin(np.pi * (across % 1))
        shares *= 1 - (shape.notch * sag * gaps / np.linalg.norm(spokes, axis=1))[:, None]
        shade += 0.5 * sag[:, None]
    else:
        shares[1::2, -1] -= shape.notch
        shade[1::2, 2:] = 0.6
    lift = shape.camber * np.linalg.norm(spokes, axis=1)[:, None] * np.array([0, 0.95, 0.72, 0])
    # The last rib is the leading edge of the hand, which is straight.
    lift *= smoothstep(0, 1, across[-1] - across)[:, None]
    points = np.dstack([roots[:, None] + spokes[:, None] * shares[..., None], lift])
    colours = np.array(shape.colours) * np.ones((len(across), 1, 1))
    if shape.end_colour:
        colours += (np.array(shape.end_colour) - colours) * smoothstep(0.5, 0.9, points[..., :1])
    return Surface(points, _with_translucency(colours * shade[..., None], shape.translucency))


def upright(surface: Surface) -> Surface:
    return replace(surface, points=surface.points[..., ::-1])


def _with_translucency(colours: np.ndarray, translucency: float) -> np.ndarray:
    return np.dstack([colours, np.full(colours.shape[:2], translucency)])
