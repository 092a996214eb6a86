"""Brute-force measures of a flight, which share no code with the solver."""

import numpy as np

G = 9.81


def norm(vectors):
    return np.sqrt(np.einsum("...k,...k", vectors, vectors))


def direction(vectors):
    return vectors / (norm(vectors)[..., None] + 1e-12)


def turned(quaternions, vectors):
    w, axis = quaternions[..., :1], quaternions[..., 1:]
    return vectors + 2 * np.cross(axis, np.cross(axis, vectors) + w * vectors)


def gaps(points):
    """All pairwise distances, infinite from a point to itself."""
    apart = np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in points.T))
    np.fill_diagonal(apart, np.inf)
    return apart


def degrees_between(first, second):
    return np.degrees(2 * np.arccos(np.minimum(np.abs((first.astype(float) * second).sum(axis=-1)), 1)))


def keyed_at(value, frames):
    if not isinstance(value, dict):
        return np.tile(np.array(value, float), (len(frames), 1))
    keys = sorted((float(frame), item) for frame, item in value.items())
    return np.array([np.interp(frames, [k[0] for k in keys], column) for column in np.array([k[1] for k in keys]).T]).T


def frames_of(flight):
    return flight.frame_start + np.arange(len(flight.alive))


def pierces(starts, ends, triangle):
    """The ends lie on opposite sides, and the line passes all three edges the same way round."""
    a, b, c = np.asarray(triangle, float)
    normal = np.cross(b - a, c - a)
    through = np.flatnonzero(((starts - a) @ normal) * ((ends - a) @ normal) < 0)
    start, stride = starts[through], (ends - starts)[through]
    sides = np.array([(np.cross(p - start, q - start) * stride).sum(axis=1) for p, q in ((a, b), (b, c), (c, a))])
    result = np.zeros(len(starts), bool)
    result[through] = (sides >= 0).all(axis=0) | (sides <= 0).all(axis=0)
    return result


def crossings(flight, obstacles):
    """Steps that cross a face, in each obstacle's own frame of reference."""
    stepping, frames, total = flight.alive[1:] & flight.alive[:-1], frames_of(flight), 0
    for obstacle in obstacles:
        undo = direction(keyed_at(obstacle.get("rotation", [1, 0, 0, 0]), frames)) * [1, -1, -1, -1]
        local = turned(undo[:, None], flight.positions - keyed_at(obstacle.get("location", [0, 0, 0]), frames)[:, None])
        starts, ends, vertices = local[:-1][stepping], local[1:][stepping], np.array(obstacle["vertices"])
        for face in obstacle["faces"]:
            for corner in range(1, len(face) - 1):
                total += pierces(starts, ends, vertices[[face[0], face[corner], face[corner + 1]]]).sum()
    return int(total)


def arrived(flight, goal):
    """The share who came within the radius, or a step of it."""
    distance = norm(flight.positions - keyed_at(goal["location"], frames_of(flight))[:, None])
    return ((distance < goal.get("radius", 2) + 0.5) & flight.alive).any(axis=0).mean()


def median_arrival(flight, goal):
    """The frame on which half are inside the goal, or have vanished into it."""
    distance = norm(flight.positions - keyed_at(goal["location"], frames_of(flight))[:, None])
    there = (distance <= goal["radius"]) & flight.alive
    there[1:] |= (distance[:-1] <= goal["radius"] + 1.5) & flight.alive[:-1] & ~flight.alive[1:]
    return np.median(np.where(there.any(axis=0), frames_of(flight)[there.argmax(axis=0)], np.inf))


def seam_pull(flight):
    """The hardest pull, in g, where a loop's last frame leads into its first."""
    rows = [-2, -1, 0, 1]
    points = flight.positions[rows][:, flight.alive[rows].all(axis=0)].astype(float)
    return norm(np.diff(points, 2, axis=0)).max() * flight.fps**2 / G


def largest_group(points, reach=4):
    linked, label = gaps(points) < reach, np.arange(len(points))
    while not np.array_equal(merged := np.minimum(label, np.where(linked, label, len(label)).min(axis=1)), label):
        label = merged[merged]
    return np.bincount(label).max() / len(points)


def motion(flight, speed, radius):
    steady = flight.alive[2:] & flight.alive[1:-1] & flight.alive[:-2]
    position, rotation = flight.positions.astype(float), flight.rotations.astype(float)
    velocity = (position[2:] - position[:-2])[steady] * flight.fps / 2
    acceleration = np.diff(position, 2, axis=0)[steady] * flight.fps**2
    rotations, left = rotation[1:-1][steady], direction(np.cross([0, 0, 1], velocity))
    nose = (turned(rotations, np.array([0, -1, 0])) * direction(velocity)).sum(axis=1)
    pull, lean = (acceleration * left).sum(axis=1), (turned(rotations, np.array([0, 0, 1])) * left).sum(axis=1)
    turn = degrees_between(rotation[1:-1][steady], rotation[2:][steady])
    busy = [f for f in range(0, len(position), 16) if flight.alive[f].sum() > 9]
    return {
        "speed": np.median(norm(velocity)) / speed,
        "slowest": np.percentile(norm(velocity), 1) / speed,
        "g_p99": np.percentile(norm(acceleration), 99) / G,
        "g_most": norm(acceleration).max() / G,
        "turn_p99": np.percentile(turn, 99),
        "turn_most": turn.max(),
        "wobble_p99": np.percentile(np.degrees(2 * norm(np.diff(rotation, 2, axis=0)[steady])), 99),
        "nose_p99": np.percentile(np.degrees(np.arccos(np.clip(nose, -1, 1))), 99),
        "banking": direction(np.arctan(pull / G)) @ direction(lean),
        "crowded": np.mean(
            np.concatenate([gaps(flight.positions[f, flight.alive[f]]).min(axis=1) for f in busy]) < 2 * radius
        ),
    }


def structure(flight):
    """Medians over the last two thirds."""
    rows = []
    for f in np.linspace(len(flight.alive) / 3, len(flight.alive) - 2, 9).astype(int):
        here, headings = flight.positions[f], direction(flight.positions[f + 1] - flight.positions[f])
        rows.append((norm(headings.mean(axis=0)), gaps(here).min(axis=1).mean(), largest_group(here)))
    return dict(zip(("polarisation", "spacing", "together"), np.median(rows, axis=0), strict=True))


def assert_flies_like_an_animal(flight, cruise, radius, **other_bounds):
    found = motion(flight, cruise, radius)
    bounds = {
        "speed": (0.85, 1.15), "slowest": (0.5, 1), "g_p99": (0, 4.5), "g_most": (0, 10), "turn_p99": (0, 20),
        "turn_most": (0, 90), "wobble_p99": (0, 10), "nose_p99": (0, 20), "banking": (0.6, 1), "crowded": (0, 0.005),
    } | other_bounds  # fmt: skip
    missed = {name: found[name] for name, (low, high) in bounds.items() if not low <= found[name] <= high}
    assert not missed, missed
    assert flight.alive.any(axis=0).all()
    assert ((flight.rotations[1:] * flight.rotations[:-1]).sum(axis=-1) >= 0).all()
