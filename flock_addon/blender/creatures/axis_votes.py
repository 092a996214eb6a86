"""What a model's shape and motion say of its back and its nose. A vote is above 0 for the direction that is tried."""

import numpy as np

from .figure import Figure, across, vote

BODY, WING, TIP = 0.2, 0.4, 0.75  # of the way out to a wing tip
END = 0.15  # of its length or height
BROAD = 0.5  # of the span: wings of a greater chord are a butterfly's, whatever the species
SLICES = 8
# How far to trust that wing tips trail, that the tail is flat, and that the wings are nearer the head.
TRUST = {"bird": (0.7, 0.6, 0.3), "insect": (0.0, 0.0, 1.0), "butterfly": (-1.2, 0.0, 0.0)}


def flies_upright(model: Figure, side: np.ndarray, up: np.ndarray) -> float:
    """Each clue gives at most its weight."""
    heights, out = model.rest @ up, model.out(side)
    # Wings are set high on the body, and are held above it more than below.
    body = model.mean(heights, out < BODY)
    votes = 0.6 * vote(model.mean(heights, (out > BODY) & (out < WING + 0.1)) - body, 0.015)
    votes += 0.5 * vote(model.mean(heights, out > TIP) - body, 0.05)
    if model.is_moving:  # and they go down spread, and up folded
        tips, spans = (model.mean(along.T, out > TIP) for along in (model.points @ up, np.abs(model.points @ side)))
        votes += 0.8 * vote(np.mean((np.roll(tips, 1) - np.roll(tips, -1)) * spans) * len(tips), 0.02)
    return votes


def flies_forwards(model: Figure, side: np.ndarray, forward: np.ndarray, species: str) -> float:
    ahead, out = model.rest @ forward, model.out(side)
    corners = model.corners.mean(axis=0).reshape(-1, 3)
    spine = corners[np.abs(corners @ side) <= BODY * np.abs(model.shapes @ side).max()]
    sweep = vote(model.mean(ahead, (out > BODY) & (out < 0.55)) - model.mean(ahead, out > TIP), 0.025)
    mid_wing = ahead[(out > 0.5) & (out < TIP)]
    is_broad = len(mid_wing) and np.ptp(mid_wing) > BROAD * np.ptp(model.shapes @ side, axis=1).max()
    trailing, flat, nearer = TRUST.get(species, TRUST["butterfly" if is_broad else "bird"])
    votes = trailing * sweep + 0.8 * _wave(model, ahead, out > WING)
    if len(spine) < 2:
        return votes
    along = (spine @ forward - (spine @ forward).min()) / max(np.ptp(spine @ forward), 1e-30)
    front, rear = spine[along > 0.8], spine[along < 0.2]
    if len(front) and len(rear):
        # A head is round and finely modelled, and a tail is flat and wide.
        ends = np.quantile(spine @ forward, [0, 1]) @ [[0.8, 0.2], [0.2, 0.8]]
        is_spine = np.abs(model.rest @ side) <= BODY * np.abs(model.shapes @ side).max()
        tail, head = model.rest[is_spine & (ahead < ends[0])], model.rest[is_spine & (ahead > ends[1])]
        tail_flatness = min(_flatness(tail, side), _flatness(rear, side))
        head_flatness = min(_flatness(head, side), _flatness(front, side))
        votes += flat * vote(tail_flatness - head_flatness, 0.3)
        votes += 0.4 * vote(np.log((len(front) + 9) / (len(rear) + 9)), 0.7)
        # The wings are nearer to it than to the tail, unless it has a long neck.
        votes += nearer * vote(model.mean(ahead, (out > BODY) & (out < 0.55)) - ends.mean(), 0.05)
    return votes


def has_its_fin_up(model: Figure, up: np.ndarray) -> float:
    """The tallest fin is on the back."""
    heights = model.shapes[0] @ up
    return 0.6 * vote(heights.max() + heights.min(), 0.03)


def stands_on(model: Figure, up: np.ndarray) -> float:
    """From 0 to 1: a walker's lowest parts move most."""
    return _travel_at_end(model, -up)


def leads_with(model: Figure, up: np.ndarray, forward: np.ndarray, movement: str) -> float:
    """For a body that is no pair of spread wings."""
    ahead, heights = model.rest @ forward, model.rest @ up
    middle = (ahead.max() + ahead.min()) / 2
    votes = 0.8 * vote(-middle / np.ptp(ahead), 0.06)  # most of it is at the front, and a tail is thin
    sways = _travel_at_end(model, -forward) - _travel_at_end(model, forward)
    if movement == "swimmer":
        thick = np.abs(model.rest @ np.cross(up, forward)) * np.abs(heights)
        return votes + 0.4 * vote(model.correlation(ahead, thick), 0.2) + 1.5 * vote(sways, 0.3) + _wave(model, ahead)
    top = heights >= heights.max() - END * np.ptp(heights)
    votes += 0.9 * vote(model.mean(ahead, top) / np.ptp(ahead), 0.2)  # the head is held high
    if movement == "walker":
        return votes + 2.5 * _pushes_back(model, up, forward)
    return votes + 1.5 * vote(max(abs(sways) - 0.3, 0) * np.sign(sways), 0.3) * (_wave(model, ahead) * sways > 0.1)


def _travel_at_end(model: Figure, direction: np.ndarray) -> float:
    """As a share of the most that any part travels."""
    along = model.rest @ direction
    end = along >= along.max() - END * np.ptp(along)
    return float(model.mean(model.travel, end) / model.travel.max()) if model.is_moving else 0.0


def _wave(model: Figure, ahead: np.ndarray, among: np.ndarray | bool = True) -> float:
    """From −1 to 1: a bend travels from a swimmer's head to its tail, and from a wing's front edge to its back."""
    if not model.is_moving:
        return 0.0
    swings = np.fft.rfft(model.points - model.rest, axis=0)[1]
    slices = ((ahead - ahead.min()) / np.ptp(ahead) * (SLICES - 1e-6)).astype(int)
    swings = np.array([model.mean(swings, among & (slices == at)) for at in range(SLICES)])
    leads = (swings[1:] * swings[:-1].conj()).sum()
    return vote(leads.imag / (abs(leads) + 1e-4), 0.2)


def _pushes_back(model: Figure, up: np.ndarray, forward: np.ndarray) -> float:
    """From −1 to 1: a foot goes back while it is down, and forwards while it is lifted."""
    heights, ahead = model.points @ up, model.points @ forward
    low = heights.min(axis=0) <= heights.min() + END * np.ptp(heights)
    speeds, lifts = np.roll(ahead, -1, axis=0) - np.roll(ahead, 1, axis=0), heights - heights.mean(axis=0)
    scale = np.sqrt(model.mean((speeds**2).mean(axis=0), low) * model.mean((lifts**2).mean(axis=0), low))
    return vote(model.mean((speeds * lifts).mean(axis=0), low) / (scale + 1e-6), 0.4)


def _flatness(points: np.ndarray, side: np.ndarray) -> float:
    """1 for a sheet that lies across the body, at any slope, and 0 for a ball or a point."""
    spread = np.cov(points.T, bias=True) if len(points) > 1 else np.zeros((3, 3))
    wide, thin = np.sqrt(np.abs([side @ spread @ side, np.linalg.eigvalsh(across(spread, side))[1]]))
    return float(max(wide - thin, 0) / (wide + thin + 0.005))
