"""Which way a model faces, from how it stands, its symmetry, its shape, its motion and the names of its parts."""

import numpy as np
from mathutils.bvhtree import BVHTree

from . import axis_votes
from .axis_votes import WING
from .figure import Clues, Figure, across

X, Y, Z = np.eye(3)
PROBES = 150  # points whose mirror images are looked for
LOPSIDED = 0.04  # of its size: if they are further off than this, it has no sides
SAME_AXIS, NEAR_AXIS = np.cos(np.radians(4)), np.cos(np.radians(12))
LEVEL = 0.1  # the slope of its side, below which it may stand as its file meant it to
MEASURED = 0.8  # the score that an axis must beat, to be up instead of the measured line
# Added to the score of a Z axis: the world's; the top object's, which an importer may turn; and a tilted one's.
WORLD_TRUST, IMPORTED_TRUST, TILTED_TRUST = 0.35, 0.3, 0.5
WINGED = 0.6  # of its length: a flyer that is narrower has no spread wings to go by
SLENDER = 1.8  # its length over its depth, above which a swimmer does not swim broadside on
HEAD_WORDS, TAIL_WORDS, FOOT_WORDS = "head|beak|nose|jaw|eye|antenna", "tail|abdomen", "foot|feet|toe|claw|hoof|paw"


def find(clues: Clues, species: str, movement: str, up: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Its forward and its up, unless that is given. With little to go by, they are Blender's usual −Y and +Z.

    Importers turn a format's own up to +Z, so only strong evidence overrules that.
    """
    model, frames = Figure(clues), [np.eye(3), *clues.frames]
    axes = [axis for frame in frames for axis in frame]
    side = _side_of_wings(model, axes, up) if movement == "flyer" else None
    is_winged = side is not None and _is_winged(model, side)
    side = side if is_winged else _side_of_body(model, axes, frames[1][2], up)
    if side is None:
        return (-Y, Z) if up is None else (up[1] * Z if up[1] else -Y, up)
    if up is None:
        up = _up(model, side, frames, "winged" if is_winged else movement)
    forward = np.cross(side, up)
    named = 2.5 * (model.named(HEAD_WORDS, forward) - model.named(TAIL_WORDS, forward))
    usual = -0.4 * forward[1] - 0.15 * (forward @ frames[1][1]) + 0.1 * forward[2] + 0.01 * forward[0]
    if is_winged:
        looks = axis_votes.flies_forwards(model, side, forward, species)
    else:
        looks = axis_votes.leads_with(model, up, forward, movement)
    return forward * _sign(usual + named + looks), up


def _up(model: Figure, side: np.ndarray, frames: list[np.ndarray], kind: str) -> np.ndarray:
    is_level = abs(side[2]) < LEVEL
    _, depth, length = np.sqrt(np.abs(np.linalg.eigvalsh(across(model.spread, side))))
    if kind == "winged":
        lift = _main_axis(_lift(model, side))
        up = _attitude(model, lift, side, frames)
    elif not is_level or (kind == "swimmer" and length > SLENDER * depth):
        up = _attitude(model, np.cross(side, _main_axis(across(model.spread, side))), side, frames)
    else:
        up = _unit(Z - side * side[2])
    feet = 0.0
    if kind == "walker":
        ways = [up, -up, np.cross(side, up), np.cross(up, side)]
        up = max(ways, key=lambda way: axis_votes.stands_on(model, way) + 0.6 * max(way[2], 0))
        feet = 2 * (axis_votes.stands_on(model, up) - axis_votes.stands_on(model, -up))
    if kind == "winged":
        looks = axis_votes.flies_upright(model, side, lift * _sign(lift @ up))
    else:
        looks = axis_votes.has_its_fin_up(model, up)
    usual = 0.5 * up[2] + 0.2 * up[1] + 0.45 * (up @ frames[1][2]) + 0.01 * up[0]
    if abs(up[2]) > SAME_AXIS:
        usual = (1.3 + 1.2 * min(frames[1][2, 2], 0)) * up[2]
    return up * _sign(usual + looks + feet - 2 * model.named(FOOT_WORDS, up))


def _is_winged(model: Figure, side: np.ndarray) -> bool:
    """Wings are wide, or else beat together. Legs move in turn."""
    length = np.ptp(model.shapes @ _main_axis(across(model.spread, side)), axis=1).min()
    width, out = np.ptp(model.shapes @ side, axis=1).max(), model.rest @ side
    if width > length or not model.is_moving or model.correlation(np.abs(out), model.travel) < 0.3:
        return bool(width > WINGED * length)
    moves = (model.points - model.rest) @ across(np.eye(3), side)
    left, right = (model.mean(moves, half) for half in (out > 0, out < 0))
    return bool(np.linalg.norm(left + right, axis=1).mean() > model.mean(model.travel))


def _side_of_wings(model: Figure, axes: list[np.ndarray], up: np.ndarray | None) -> np.ndarray | None:
    """Across the plane that mirrors each of its poses. Of several, the one whose two sides are wings."""
    sides, poses = _possible_sides(model, axes, up), range(0, len(model.shapes), max(len(model.shapes) // 3, 1))
    errors = np.mean([_asymmetry(model, model.shapes[pose], model.points[pose], sides) for pose in poses], axis=0)
    if not sides or errors.min() > LOPSIDED:
        return None

    def wingedness(side: np.ndarray) -> float:
        beats = model.correlation(np.abs(model.rest @ side), model.travel) if model.is_moving else 0
        return float(beats + np.sqrt(side @ model.spread @ side) + 0.02 * abs(side[0]))

    mirrors = (side for side, error in zip(sides, errors, strict=True) if error <= 1.5 * errors.min() + 0.002)
    return _snapped(max(mirrors, key=wingedness), _distinct(axes, up), SAME_AXIS)


def _side_of_body(model: Figure, axes: list[np.ndarray], back: np.ndarray, up: np.ndarray | None) -> np.ndarray | None:
    """Across the plane that mirrors its mean pose, since tails and legs go to each side in turn.

    Of several, the narrowest, unless that is `back`, the Z of its top object.
    """
    if not (sides := _possible_sides(model, axes, up)):
        return None
    errors = _asymmetry(model, model.shapes.mean(axis=0), model.rest, sides)
    # Only a true mirror, where no level one comes near, shows that it lies on its side.
    level = np.abs(np.array(sides)[:, 2]) < LEVEL
    if level.any() and errors[level].min() < (0.002 + 3 * errors.min() if errors.min() < 0.002 else np.inf):
        errors = np.where(level, errors, np.inf)
    # A pose is never quite symmetrical, so an axis that it was built along beats a line that mirrors it a bit better.
    is_axis = np.abs(np.array(sides) @ np.transpose(axes)).max(axis=1) > SAME_AXIS
    widths = np.sqrt([side @ model.spread @ side for side in sides])
    scores = np.where(is_axis, errors, 2 * errors + 0.001) + 0.03 * widths + 0.004 * np.abs(np.array(sides) @ back)
    return _snapped(sides[int(scores.argmin())], _distinct(axes, up), SAME_AXIS if errors.min() < 0.002 else NEAR_AXIS)


def _possible_sides(model: Figure, axes: list[np.ndarray], up: np.ndarray | None) -> list[np.ndarray]:
    spreads = model.spread, model.moments(model.points, model.travel), across(model.spread, Z)
    principal = [axis for spread in spreads for axis in np.linalg.eigh(spread)[1].T]
    return [side for side in _distinct([*axes, *principal], up) if np.ptp(model.shapes @ side, axis=1).min() > 0.02]


def _asymmetry(model: Figure, shape: np.ndarray, points: np.ndarray, sides: list[np.ndarray]) -> np.ndarray:
    """For each side, how far the mirror images of one pose's points are from its surface."""
    surface, middle = BVHTree.FromPolygons(shape.tolist(), model.triangles.tolist()), model.mean(points)
    probes = points[np.searchsorted(np.cumsum(model.areas), (np.arange(PROBES) + 0.5) / PROBES)]
    images = (probes - 2 * np.outer((probes - middle) @ side, side) for side in sides)
    return np.array([np.mean([surface.find_nearest(point)[3] or 0 for point in image.tolist()]) for image in images])


def _lift(model: Figure, side: np.ndarray) -> np.ndarray:
    """Wings face up and down, and beat that way. The result is as moments."""
    wings, normals = model.out(side) > WING, model.normals / (np.linalg.norm(model.normals, axis=-1)[..., None] + 1e-30)
    parts = [model.moments(normals, wings), *[model.moments(model.points - model.rest, wings)] * int(model.is_moving)]
    total = sum(flat / max(np.trace(flat), 1e-30) for flat in (across(part, side) for part in parts))
    return across(total + 0.01 * np.eye(3), side)


def _attitude(model: Figure, line: np.ndarray, side: np.ndarray, frames: list[np.ndarray]) -> np.ndarray:
    """A model that was built along axes keeps the attitude that it was given, even one that hovers upright."""
    nose, head = model.place("nose|beak|snout"), model.place("head|neck")
    level = 0 * side if nose is None or head is None else np.cross(side, nose - head)
    level = level / max(np.linalg.norm(level), 1e-9)
    scores = [(MEASURED + 0.3 * abs(line @ level), line)]
    trusts = {0: WORLD_TRUST, 1: TILTED_TRUST if np.abs(frames[1][:, 2]).max() < 1 - 1e-6 else IMPORTED_TRUST}
    for number, frame in enumerate(frames):
        for at, axis in enumerate(frame):
            if abs(axis @ side) < 0.05:
                up, trust = _unit(axis - side * (axis @ side)), trusts.get(number, 0) * (at == 2)
                scores += [(abs(up @ line) + 0.3 * abs(up @ level) + trust, up)]
    return max(scores, key=lambda scored: scored[0])[1]


def _distinct(axes: list[np.ndarray], up: np.ndarray | None) -> list[np.ndarray]:
    """Those that could be its side, each once."""
    kept: list[np.ndarray] = []
    for axis in axes if up is None else [_unit(other - up * (other @ up)) for other in axes if abs(other @ up) < 0.5]:
        kept += [axis] * all(abs(axis @ other) < 1 - 1e-9 for other in kept)
    return kept


def _snapped(line: np.ndarray, axes: list[np.ndarray], least: float) -> np.ndarray:
    nearest = max(axes, key=lambda axis: round(abs(axis @ line), 9), default=line)
    return nearest if abs(nearest @ line) > least else line


def _main_axis(moments: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(moments)[1][:, -1]


def _unit(vector: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(vector)
    return vector / length if length > 0.5 else 0 * vector


def _sign(votes: float) -> float:
    return 1.0 if votes >= 0 else -1.0
