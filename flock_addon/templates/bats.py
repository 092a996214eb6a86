"""Streams of bats, which are full from the first frame to the last."""

import math

import numpy as np

from .template import Data
from .view import UP, View

SPEED = 8
FAR_WIDTH, CAVE_WIDTH, VORTEX_SIZE = 42, 26, (22, 17)  # of the picture, where each is


def _stream(view: View, rate: float, points: np.ndarray, radii: list[float], mouth: float) -> Data:
    """So many bats a second along a path, which has these half widths."""
    length = np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
    way = (points[1] - points[0]) / np.linalg.norm(points[1] - points[0])
    # Born before the first frame, so that the first of them have flown the whole path.
    first = view.frame(0, -1.25 * length / SPEED - 1)
    births = {"frame_start": first, "frame_end": view.last, "count": math.ceil(rate * (view.last - first) / view.fps)}
    emitter = births | {"shape": "sphere", "location": points[0], "size": [2 * mouth] * 3, "direction": way}
    path = {"name": "Bats' Path", "location": points[0], "points": points - points[0], "smooth": True}
    return {
        "flocks": [{"name": "Bats", "species": "bat", "speed": SPEED, "emitters": [emitter]}],
        "paths": [path | {"radius": radii[0], "radii": [radius / radii[0] for radius in radii]}],
    }


def lens_reach(view: View, rate: int) -> float:
    return min(max(view.depth_for(FAR_WIDTH, 0.4 * FAR_WIDTH), 26), 60) + 4


def past_the_lens(view: View, rate: int) -> Data:
    """They come in at the side, far off, and wind towards the camera. They are born and vanish out of its sight."""
    far, (right, up, ahead) = lens_reach(view, rate) - 4, view.axes
    bends = view.point(
        np.array([-1, -0.3, 0.35, 0.1]), np.array([0.1, 0.35, 0.1, -0.1]), far * np.array([1, 0.93, 0.66, 0.36])
    )
    close = view.point(0, 0, 0.12 * far)
    beside = view.eye + 0.8 * up - 0.9 * right
    points = np.array([bends[0] - 7 * right, *bends, close + 0.2 * up, beside - ahead, beside - 6 * ahead + up - right])
    thinning = min(2 * far * view.half[0] / FAR_WIDTH, 1)  # a long lens stacks them up
    return _stream(view, rate * thinning, points, [2.2, 2.2, 2.2, 2, 1.5, 1, 1, 1.4], mouth=1.8)


def cave_reach(view: View, rate: int) -> float:
    return 1.6 * view.depth_for(CAVE_WIDTH, 0.5 * CAVE_WIDTH) + 10


def out_of_a_cave(view: View, rate: int) -> Data:
    """From a rock at the lower left, a column winds up and leaves by the upper right."""
    depth = view.depth_for(CAVE_WIDTH, 0.5 * CAVE_WIDTH)
    mouth = view.point(-0.68, -0.55 - 0.5 * min(view.axes[2, 2], 0), depth)
    out = 0.75 * view.across - 0.66 * view.away
    x, y = np.array([0.2, 0.15, 0.5, 1]), np.array([-0.2, 0.3, 0.55, 0.85])
    bends = view.point(x, y, depth + np.array([-0.05, 0.2, 0.45, 0.6]) * min(depth, 60))
    onward = bends[-1] + np.arange(60)[:, None] * view.axes[0]
    end = onward[min(view.ever_passes(onward).sum() + 9, len(onward) - 1)]  # they vanish where a pan cannot show it
    points = np.array([mouth - 4 * out, mouth, mouth + 4.5 * out + 0.6 * UP, *bends, end])
    shot = _stream(view, rate, points, [1, 1, 1.1, 1.2, 1.3, 1.5, 1.8, 2], mouth=1)
    return shot | {"obstacles": [{"name": "Cave", "location": mouth} | _rock(out)]}


def _rock(out: np.ndarray) -> Data:
    """A rough mound round a tunnel, whose mouth is at the origin and faces that way."""
    # Rings from the tunnel's far end, out of its mouth and back over the mound: how far out, and the radius.
    rings = [(-7.5, 0.1), (-7, 2.6), (-3, 2.7), (0, 2.5), (0.5, 3.1), (-0.6, 4.4), (-2.5, 5.6), (-6, 6.4), (-10, 5.4)]
    along, radius = np.array([*rings, (-13, 3), (-14, 0.1)]).T[..., None]
    angles = np.linspace(0, 2 * np.pi, 18, endpoint=False)
    rough = np.random.default_rng(1).uniform(-1, 1, (2, len(along), len(angles)))
    radius, along = radius * (1 + 0.1 * rough[0]), along + 0.4 * rough[1]
    side, height = radius * np.cos(angles), radius * np.sin(angles)
    side *= 1.2 - 0.3 * np.sin(angles) * (radius > 4)  # wider at the foot
    height = np.where((height < 0) & (np.arange(len(along)) > 3)[:, None], 2.5 * height, height)
    vertices = along[..., None] * out + side[..., None] * np.cross(UP, out) + height[..., None] * UP
    index = np.arange(radius.size).reshape(radius.shape)
    a, b, c, d = index[:-1], index[1:], np.roll(index[1:], -1, axis=1), np.roll(index[:-1], -1, axis=1)
    return {"vertices": vertices.reshape(-1, 3), "faces": np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)}


def vortex_reach(view: View, count: int) -> float:
    return view.depth_for(*VORTEX_SIZE) + 12


def vortex(view: View, count: int) -> Data:
    foot = view.point(0, 0, view.depth_for(*VORTEX_SIZE) + 4) - 6.5 * UP
    emitter = {"count": count, "location": foot + 6 * UP, "size": [10, 10, 8]}
    return {
        "flocks": [{"name": "Bats", "species": "bat", "preroll": 10, "emitters": [emitter]}],
        "vortices": [
            {"name": "Vortex", "location": foot, "height": 12, "radius_bottom": 2.2, "radius_top": 6, "wall": 2}
        ],
    }
