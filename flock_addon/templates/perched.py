"""Birds that sit, and then go up."""

import numpy as np

from .template import Data, flock, quad
from .view import UP, View

WIRE_SIZE, ROOF_SIZE, WHEEL_SIZE = (6.5, 3), (9, 5), (36, 20)  # of the picture, where each is
LANDING_SECONDS = 7  # that a shot must last for some to come in and land
BLOCK_FACES = [[0, 1, 2, 3], [7, 6, 5, 4], [1, 0, 4, 5], [2, 1, 5, 6], [3, 2, 6, 7], [0, 3, 7, 4]]
LONGEST_WIRE = 4  # widths of the picture
TILE = 0.6
PIGEON_AREA = 0.4  # square metres for each


def wire_reach(view: View, count: int) -> float:
    return view.depth_for(*WIRE_SIZE) + 1.5


def on_a_wire(view: View, count: int) -> Data:
    """Some sit from the start, others join them, and all go up at the end."""
    depth, (left, right) = view.depth_for(*WIRE_SIZE), _wire_ends(view)
    count = round(count * (right - left) / 2)
    late = count // 4 * (view.seconds > LANDING_SECONDS)
    sitting: Data = {"spacing": 0.5, "restlessness": 0.6}
    if view.seconds > 3:
        sitting["leave_frame"] = view.frame(1, -min(1.2, 0.25 * view.seconds))
    middle = view.point(0, 0, depth)
    wires = _wires(view, (-0.55, -0.15) if late else (-0.55, -0.15, 0.25))
    shot = {
        "flocks": [flock("Starlings", "starling", count - late, middle + 2 * UP, view.across, roam=30)],
        "perches": [sitting | wires | {"name": "Wires", "start_perched": True, "flocks": ["Starlings"]}],
    }
    if late:
        start = view.at(0).point(-1, 0.3, depth + 16) - 6 * view.across
        shot["flocks"].append(flock("Latecomers", "starling", late, start, view.across, auto_preroll=False, roam=30))
        shot["perches"].append(sitting | _wires(view, (0.25,)) | {"name": "Wire Above", "flocks": ["Latecomers"]})
    return shot


def _half_span(view: View) -> float:
    return view.depth_for(*WIRE_SIZE) * float(view.half @ np.abs(view.axes[:2] @ view.across))


def _wire_ends(view: View) -> tuple[float, float]:
    """In halves of the picture's width: beyond all that a moving camera sees of them, within reason."""
    middle = view.point(0, 0, view.depth_for(*WIRE_SIZE))
    places = middle + np.outer(steps := np.arange(-LONGEST_WIRE, LONGEST_WIRE, 0.1), _half_span(view) * view.across)
    seen = np.concatenate([[-1, 1], steps[view.ever_passes(places) & view.moves]])
    return seen.min(), seen.max()


def _wires(view: View, heights: tuple[float, ...]) -> Data:
    """Sagging across the picture at each of these heights in it, however the camera is rolled."""
    depth, along = view.depth_for(*WIRE_SIZE), np.linspace(-1, 1, 17)[:, None]
    aside = np.interp(along, (-1, 1), _wire_ends(view))
    sag = _half_span(view) * (1.08 * aside * (view.across + 0.08 * view.away) + 0.06 * (along**2 + 0.4 * along) * UP)
    middle, tall = view.point(0, 0, depth), min(view.half[1] / view.half[0], 0.6) * view.half[0] / view.half[1]
    vertices = np.concatenate([view.point(0, y * tall, depth) - middle + sag for y in heights])
    edges = [[at, at + 1] for at in range(len(vertices)) if (at + 1) % len(sag)]
    return {"location": middle, "vertices": vertices, "edges": edges}


def pigeon_reach(view: View, count: int) -> float:
    return 1.5 * view.depth_for(*ROOF_SIZE) + 5


def startled(view: View, count: int) -> Data:
    """They feed until something runs through them. Then they fly off into the picture, if it shows any sky."""
    tiles = _open_ground(view, count)
    if on_roof := len(tiles) * TILE**2 < 0.5 * count * PIGEON_AREA:
        tiles = _roof(view, count)
    count, middle = min(count, int(len(tiles) * TILE**2 / (0.8 * PIGEON_AREA))), tiles.mean(axis=0)
    corners = np.concatenate([quad(tile - middle, TILE / 2 * view.across, TILE / 2 * view.away) for tile in tiles])
    vertices, faces = np.unique(corners.round(4), axis=0, return_inverse=True)
    perch = {"name": "Feeding Ground", "location": middle, "vertices": vertices, "faces": faces.reshape(-1, 4)}
    perch |= {"start_perched": True, "spacing": 0.65, "restlessness": 1}

    alarm = max(view.frame(0.1), view.frame(1, -min(1.8 + 4 * view.half[1], 4)))
    side = (np.abs(vertices @ view.across).max() + 2) * view.across
    crossing = max(round(np.linalg.norm(side) / 2 * view.fps), 1)
    run = {alarm - round(2 * view.fps): middle + side + 8 * view.across, alarm + crossing: middle - side}
    threat = {"name": "Passer-by", "action": "evade", "reach": 2, "location": run, "frame_end": alarm + crossing}
    pigeons = flock(
        "Pigeons", "pigeon", count, middle + 3 * UP, view.across, speed=9, spacing=3, roam=12, climb_angle=25
    )
    shot: Data = {"flocks": [pigeons], "perches": [perch], "encounters": [threat]}
    wide, deep = (np.abs(vertices @ way).max() + 0.1 if on_roof else 30 for way in (view.across, view.away))
    top = quad(-0.01 * UP, wide * view.across, deep * view.away)
    below = {
        "name": "Ground" if np.isinf(view.set_depths).all() else "Lowest Flight",
        "vertices": top,
        "faces": BLOCK_FACES[:1],
    }
    if on_roof:
        below = {"name": "Roof", "vertices": np.concatenate([top, top - 8 * UP]), "faces": BLOCK_FACES}
    shot["obstacles"] = [below | {"location": middle}]
    wheel = view.at(1).point(0, 0.15, view.depth_for(*WHEEL_SIZE))
    if view.at(1).shows(wheel + 8 * view.away) and wheel[2] > middle[2] + 2:
        perch["leave_frame"] = alarm + crossing // 2
        shot["goals"] = [{"name": "Wheel", "location": wheel, "radius": 7, "on_arrival": "circle"}]
    return shot


def _open_ground(view: View, count: int) -> np.ndarray:
    """The middles of tiles on the nearest ground in the picture: the set's, if it has any there, or else z = 0."""
    lower = slice(0, len(view.set_depths) // 2)
    heights = view.grid(np.minimum(view.set_depths, 1e6))[lower][np.isfinite(view.set_depths[lower])][:, 2]
    is_floored = len(heights) > 0.5 * view.set_depths[lower].size
    level = float(np.quantile(heights, 0.3)) if is_floored else 0.0
    farthest = view.depth_for(2.2 * ROOF_SIZE[0], ROOF_SIZE[1])
    steps = np.arange(-int(farthest / TILE), int(farthest / TILE) + 1) * TILE
    aside, ahead = (each.reshape(-1, 1) for each in np.meshgrid(steps[np.abs(steps) < 6], steps))
    tiles = view.eye * (1 - UP) + level * UP + aside * view.across + ahead * view.away
    depth = view.seen(tiles)[2]
    # Tested at a pigeon's height and on every side, so that none stands in a wall.
    around = quad(0.35 * UP, TILE * view.across / 2, TILE * view.away / 2)
    is_open = view.shows(tiles[:, None] + around, 0.03).all(axis=1) & (np.abs(view.seen(tiles)[1]) < 0.95)
    is_open &= (depth < farthest) & (depth > view.depth_for(0.5 * ROOF_SIZE[0], 0)) & (view.eye[2] > level + 0.1)
    return tiles[is_open][np.argsort(depth[is_open], kind="stable")][: round(1.3 * count * PIGEON_AREA / TILE**2)]


def _roof(view: View, count: int) -> np.ndarray:
    """Tiles in the lower part of the picture. From below only the edge of a roof is seen, so it is then narrow."""
    middle = view.point(0, -0.55, view.depth_for(*ROOF_SIZE))
    columns = round(0.9 * ROOF_SIZE[0] / TILE)
    slope = (middle[2] - view.eye[2]) / np.linalg.norm(middle - view.eye)
    rows = 1 if slope > 0.25 else 2 if slope > 0 else min(int(count * PIGEON_AREA / TILE**2 / columns) + 1, 8)
    aside, ahead = (
        each.reshape(-1, 1) for each in np.meshgrid(np.arange(columns) - (columns - 1) / 2, np.arange(rows))
    )
    return middle + TILE * (aside * view.across + ahead * view.away)
