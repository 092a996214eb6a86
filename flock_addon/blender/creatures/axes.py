"""Which way a model faces, from its symmetry, its shape, its wingbeat and the names of its parts."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

X, Y, Z = np.eye(3)
FEWEST_POINTS = 1500
PROBES = 150  # points whose mirror images are looked for
LOPSIDED = 0.04  # of its size: if they are further off than this, it has no sides
SAME_AXIS, NEAR_AXIS = np.cos(np.radians(4)), np.cos(np.radians(40))
MEASURED = 0.8  # the score that an axis must beat, to be up instead of the measured line
BODY, WING, TIP = 0.2, 0.4, 0.75  # of the way out to a wing tip
# How far to trust that wing tips trail, that the tail is flat, and that the wings are nearer the head.
TRUST = {"bird": (0.7, 0.6, 0.3), "insect": (0.0, 0.0, 1.0), "butterfly": (-1.2, 0.0, 0.0)}
HEAD_WORDS, TAIL_WORDS, FOOT_WORDS = "head|beak|nose|jaw|eye|antenna", "tail|abdomen", "foot|feet|toe|claw"


@dataclass(frozen=True)
class Clues:
    """In the world, as the model stands."""

    shapes: np.ndarray  # through a wingbeat, or just one: poses × vertices × 3
    triangles: np.ndarray
    frames: list[np.ndarray]  # the axes of its objects as rows, the topmost first
    places: list[tuple[str, np.ndarray]]  # of its bones and parts, by name


def find(clues: Clues, species: str, up: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Its forward and its up, unless that is given. With little to go by, they are Blender's usual −Y and +Z."""
    model, frames, swims = _Model(clues), [np.eye(3), *clues.frames], species == "fish"
    axes = [axis for frame in frames for axis in frame]
    side = _fish_side(model, axes, up) if swims else _mirror_side(model, axes, up)
    if side is None:
        return (-Y, Z) if up is None else (up[1] * Z if up[1] else -Y, up)
    if up is None:
        lift = _across(np.trace(model.spread) * np.eye(3) - model.spread, side) if swims else _lift(model, side)
        up = _attitude(model, _main_axis(lift), side, frames)
        usual = 0.5 * up[2] + 0.2 * up[1] + 0.45 * (up @ frames[1][2]) + 0.01 * up[0]
        up = up * _verdict(usual + _looks_upright(model, side, up, swims) - 2 * model.named(FOOT_WORDS, up))
    forward = np.cross(side, up)
    named = 2.5 * (model.named(HEAD_WORDS, forward) - model.named(TAIL_WORDS, forward))
    usual = -0.3 * forward[1] - 0.2 * (forward @ frames[1][1]) + 0.1 * forward[2] + 0.01 * forward[0]
    looks = _swims_forwards(model, side, forward) if swims else _flies_forwards(model, side, forward, species)
    return forward * _verdict(usual + named + looks), up


class _Model:
    """About its middle, and scaled to a size of 1. Its points are those of the surface, each with its share of it."""

    def __init__(self, clues: Clues) -> None:
        self.triangles, size = clues.triangles, max(float(np.ptp(clues.shapes, axis=1).max()), 1e-30)
        # The vertices that move least are the body's, which may be carried about.
        moves = clues.shapes - np.median(clues.shapes - clues.shapes[0], axis=1, keepdims=True)
        few = self.triangles[:: len(self.triangles) // 20_000 + 1]
        corners = moves[:, few] / size
        shares = _even_shares(int(np.ceil(np.sqrt(FEWEST_POINTS / len(few)))))
        normals = np.cross(corners[:, :, 1] - corners[:, :, 0], corners[:, :, 2] - corners[:, :, 0])
        self.normals = normals.repeat(len(shares), axis=1)
        areas = np.linalg.norm(self.normals, axis=-1).mean(axis=0) + 1e-12
        self.areas = areas / areas.sum()
        points = (shares @ corners).reshape(len(corners), -1, 3)
        middle = self.mean(points.mean(axis=0))
        self.points, self.shapes, self.corners = points - middle, moves / size - middle, corners - middle
        self.rest = self.points.mean(axis=0)
        self.places = [(name, place / size - middle) for name, place in clues.places]
        self.spread = self.moments(self.points)
        self.travel = np.linalg.norm(self.points - self.rest, axis=-1).mean(axis=0)
        self.is_moving = self.travel.max() > 0.01

    def mean(self, values: np.ndarray, among: Any = 1.0) -> Any:
        weights = self.areas * among
        return weights @ values / max(weights.sum(), 1e-30)

    def moments(self, vectors: np.ndarray, among: Any = 1.0) -> np.ndarray:
        return np.einsum("p,fpi,fpj->ij", self.areas * among, vectors, vectors) / len(vectors)

    def out(self, side: np.ndarray) -> np.ndarray:
        reach = np.abs(self.points @ side).max(axis=0)
        return reach / max(reach.max(), 1e-30)

    def place(self, words: str) -> np.ndarray | None:
        """Of the parts so named."""
        pattern = f"(?<![A-Za-z])(?i:{words})|(?<=[a-z])(?:{words.title()})"
        found = [place for name, place in self.places if re.search(pattern, name)]
        return np.mean(found, axis=0) if found else None

    def named(self, words: str, axis: np.ndarray) -> float:
        """From −1 to 1: which way along the axis they are."""
        return 0.0 if (place := self.place(words)) is None else _vote(place @ axis, 0.05)


def _even_shares(rows: int) -> np.ndarray:
    """Of a triangle's corners, for the middles of rows² equal parts of it."""
    a, b = np.divmod(np.arange(rows * rows), rows) + np.full((2, 1), 1 / 3)
    a, b = np.where(a + b < rows, [a, b], [rows - a, rows - b]) / rows
    return np.column_stack([a, b, 1 - a - b])


def _mirror_side(model: _Model, axes: list[np.ndarray], up: np.ndarray | None) -> np.ndarray | None:
    """Across the plane that mirrors it. Of several, the one whose two sides are wings."""
    principal = [*np.linalg.eigh(model.spread)[1].T, *np.linalg.eigh(model.moments(model.points, model.travel))[1].T]
    sides = [own for own in _distinct([*axes, *principal], up) if np.ptp(model.shapes @ own, axis=1).min() > 0.02]
    probes = np.searchsorted(np.cumsum(model.areas), (np.arange(PROBES) + 0.5) / PROBES)
    errors = np.zeros(len(sides))
    poses = range(0, len(model.shapes), max(len(model.shapes) // 3, 1))
    for pose in poses:
        surface = BVHTree.FromPolygons(model.shapes[pose].tolist(), model.triangles.tolist())
        points, middle = model.points[pose, probes], model.mean(model.points[pose])
        for at, side in enumerate(sides):
            mirrored = points - 2 * np.outer((points - middle) @ side, side)
            errors[at] += np.mean([surface.find_nearest(point)[3] or 0 for point in mirrored.tolist()]) / len(poses)
    if not sides or errors.min() > LOPSIDED:
        return None

    def wingedness(side: np.ndarray) -> float:
        out = np.abs(model.rest @ side)
        beats = _correlation(model, out, model.travel) if model.is_moving else 0
        return float(beats + np.sqrt(side @ model.spread @ side) + 0.02 * abs(side[0]))

    best = max(
        (side for side, error in zip(sides, errors, strict=True) if error <= 1.5 * errors.min() + 0.002), key=wingedness
    )
    return _snapped(best, _distinct(axes, up), SAME_AXIS)


def _fish_side(model: _Model, axes: list[np.ndarray], up: np.ndarray | None) -> np.ndarray | None:
    """The way that its tail beats, or else the way that it is thinnest."""
    length = _main_axis(model.spread if up is None else _across(model.spread, up))
    if up is not None:
        return _snapped(_unit(np.cross(up, length)), axes, NEAR_AXIS)
    sway = model.moments(model.points - model.rest) if model.is_moving else np.eye(3) - model.spread
    return _snapped(_main_axis(_across(sway, length)), axes, np.cos(np.radians(10)))


def _lift(model: _Model, side: np.ndarray) -> np.ndarray:
    """Wings face up and down, and beat that way. The result is as moments."""
    wings, normals = model.out(side) > WING, model.normals / (np.linalg.norm(model.normals, axis=-1)[..., None] + 1e-30)
    parts = [model.moments(normals, wings), *[model.moments(model.points - model.rest, wings)] * int(model.is_moving)]
    total = sum(own / max(np.trace(own), 1e-30) for own in (_across(part, side) for part in parts))
    return _across(total + 0.01 * np.eye(3), side)


def _attitude(model: _Model, line: np.ndarray, side: np.ndarray, frames: list[np.ndarray]) -> np.ndarray:
    """A model that was built along axes keeps the attitude that it was given, even one that hovers upright."""
    nose, head = model.place("nose|beak|snout"), model.place("head|neck")
    level = 0 * side if nose is None or head is None else np.cross(side, nose - head)
    level = level / max(np.linalg.norm(level), 1e-9)
    scores = [(MEASURED + 0.3 * abs(line @ level), line)]
    for number, frame in enumerate(frames):
        for at, axis in enumerate(frame):
            if abs(axis @ side) < 0.05:
                own = _unit(axis - side * (axis @ side))
                scores += [(abs(own @ line) + 0.3 * abs(own @ level) + 0.3 * (at == 2 and number < 2), own)]
    return max(scores, key=lambda scored: scored[0])[1]


def _looks_upright(model: _Model, side: np.ndarray, up: np.ndarray, swims: bool) -> float:
    """Above 0 if it does. Each clue gives at most its weight."""
    heights, out = model.rest @ up, model.out(side)
    if swims:  # the tallest fin is on the back
        return 0.6 * _vote((model.shapes[0] @ up).max() + (model.shapes[0] @ up).min(), 0.03)
    # Wings are set high on the body, and are held above it more than below.
    body = model.mean(heights, out < BODY)
    votes = 0.6 * _vote(model.mean(heights, (out > BODY) & (out < WING + 0.1)) - body, 0.015)
    votes += 0.5 * _vote(model.mean(heights, out > TIP) - body, 0.05)
    if model.is_moving:  # and they go down spread, and up folded
        tips, spans = (model.mean(own.T, out > TIP) for own in (model.points @ up, np.abs(model.points @ side)))
        votes += 0.8 * _vote(np.mean((np.roll(tips, 1) - np.roll(tips, -1)) * spans) * len(tips), 0.02)
    return votes


def _flies_forwards(model: _Model, side: np.ndarray, forward: np.ndarray, species: str) -> float:
    ahead, out = model.rest @ forward, model.out(side)
    corners = model.corners.mean(axis=0).reshape(-1, 3)
    spine = corners[np.abs(corners @ side) <= BODY * np.abs(model.shapes @ side).max()]
    sweep = _vote(model.mean(ahead, (out > BODY) & (out < 0.55)) - model.mean(ahead, out > TIP), 0.025)
    trailing, flat, nearer = TRUST.get(species, TRUST["bird"])
    votes = trailing * sweep
    if len(spine) < 2:
        return votes
    along = (spine @ forward - (spine @ forward).min()) / max(np.ptp(spine @ forward), 1e-30)
    front, rear = spine[along > 0.8], spine[along < 0.2]
    if len(front) and len(rear):
        # A head is round and finely modelled, and a tail is flat and wide.
        votes += flat * _vote(_flatness(rear, side) - _flatness(front, side), 0.3)
        votes += 0.4 * _vote(np.log((len(front) + 9) / (len(rear) + 9)), 0.7)
        # The wings are nearer to it than to the tail, unless it has a long neck.
        ends = (spine @ forward).max() + (spine @ forward).min()
        votes += nearer * _vote(model.mean(ahead, (out > BODY) & (out < 0.55)) - ends / 2, 0.05)
    return votes


def _swims_forwards(model: _Model, side: np.ndarray, forward: np.ndarray) -> float:
    """The tail is the end that sways, and is thin."""
    ahead = model.rest @ forward
    sways = _correlation(model, ahead, model.travel) if model.is_moving else 0
    return _vote(_correlation(model, ahead, np.abs(model.rest @ side)), 0.2) - 1.5 * _vote(sways, 0.3)


def _flatness(points: np.ndarray, side: np.ndarray) -> float:
    """1 for a sheet that lies across the body, at any slope, and 0 for a ball or a point."""
    spread = np.cov(points.T, bias=True) if len(points) > 1 else np.zeros((3, 3))
    wide, thin = np.sqrt(np.abs([side @ spread @ side, np.linalg.eigvalsh(_across(spread, side))[1]]))
    return float(max(wide - thin, 0) / (wide + thin + 0.005))


def _correlation(model: _Model, first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - model.mean(first), second - model.mean(second)
    return float(model.mean(first * second) / np.sqrt(model.mean(first**2) * model.mean(second**2) + 1e-24))


def _distinct(axes: list[np.ndarray], up: np.ndarray | None) -> list[np.ndarray]:
    """Those that could be its side, each once."""
    kept: list[np.ndarray] = []
    for axis in axes if up is None else [_unit(own - up * (own @ up)) for own in axes if abs(own @ up) < 0.5]:
        kept += [axis] * all(abs(axis @ own) < 0.9999 for own in kept)
    return kept


def _snapped(line: np.ndarray, axes: list[np.ndarray], least: float) -> np.ndarray:
    nearest = max(axes, key=lambda axis: round(abs(axis @ line), 5), default=line)
    return nearest if abs(nearest @ line) > least else line


def _across(moments: np.ndarray, axis: np.ndarray) -> np.ndarray:
    flat = np.eye(3) - np.outer(axis, axis)
    return flat @ moments @ flat


def _main_axis(moments: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(moments)[1][:, -1]


def _unit(vector: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(vector)
    return vector / length if length > 0.5 else 0 * vector


def _vote(value: Any, clear: float) -> float:
    return float(np.tanh(value / clear))


def _verdict(votes: float) -> float:
    return 1.0 if votes >= 0 else -1.0
