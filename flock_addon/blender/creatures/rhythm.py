"""Finding one wingbeat or stride in a model's motion. Shapes are frames × vertices × 3."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .root_motion import centred, steadying

Shapes = Callable[[np.ndarray], np.ndarray]  # on these frames

FEWEST_STEPS, MOST_STEPS = 48, 1500  # samples of a range of frames; within these limits, two to a frame
FINE = 16  # steps to a cycle, below which it is sampled again more finely
LONGEST = 400  # steps in a cycle that repeats
FEATURES = 12
WINDOWS = (48, 192, 384)  # frames in which to look for a beat that no clip gives the length of
PROBES = np.array([0, 0.7, 1.9, 3.1, 5.3, 9.7, 17.3, 41.9, 97.1, 223.3])  # frames that no one period divides
STILL = 1e-3  # of the model's size
RESTING = 0.04  # of the fastest that it moves
REPEATS = 0.12  # a lag is a period if the squared change over it is under this share of the motion's variance
FAINT = 0.25  # of the fastest that it moves: what repeats at a lower mean speed is not the main motion


class Cycle(NamedTuple):
    start: float  # frames
    end: float
    vigour: float  # the mean speed of the vertices, in the model's sizes a frame


def cycles_in_clip(shapes: Shapes, start: float, end: float) -> list[Cycle]:
    """What goes on after the clip, as drivers do, sets the pace if it moves as much as the clip."""
    if (beyond := motion(shapes(end + PROBES))) <= STILL:
        return cycles_between(shapes, start, end)
    if beyond > motion(shapes(np.linspace(start, end, 2 * len(PROBES)))) / 2 and (cycles := cycles_from(shapes, end)):
        return [cycles[0]._replace(start=start, end=start + cycles[0].end - cycles[0].start)]
    return cycles_between(shapes, start, end) or cycles_from(shapes, start)


def cycles_from(shapes: Shapes, start: float) -> list[Cycle]:
    """Of whatever moves the model from this frame on."""
    if motion(shapes(start + PROBES)) <= STILL:
        return []
    for window in WINDOWS:
        cycles = cycles_between(shapes, start, start + window)
        if cycles and (
            cycles[0].end - cycles[0].start < window / 2 or motion(shapes(start + window + PROBES)) <= STILL
        ):
            break
    return cycles


def cycles_between(shapes: Shapes, start: float, end: float) -> list[Cycle]:
    """One cycle of each stretch that has a motion of its own, the main one first. None if no shape changes."""
    cycles, step = _cycles(shapes, start, end)
    for at, cycle in enumerate(cycles):
        if (length := cycle.end - cycle.start) < FINE * step:
            first = max(min(cycle.start, end - 1.8 * length), start)
            closer = _cycles(shapes, first, min(first + 1.8 * length, end), must_repeat=True)[0]
            cycles[at] = closer[0] if closer else cycle
    return cycles


def motion(shapes: np.ndarray) -> float:
    """The furthest that a vertex moves about the body, in the model's sizes."""
    size = np.ptp(shapes, axis=1).max()
    return float(np.ptp(centred(shapes), axis=0).max() / size) if size else 0.0


def _cycles(shapes: Shapes, start: float, end: float, must_repeat: bool = False) -> tuple[list[Cycle], float]:
    """The cycles, and the frames between two samples."""
    count = min(int(np.ceil(FEWEST_STEPS / max(2 * (end - start), 1)) * max(round(2 * (end - start)), 1)), MOST_STEPS)
    played, step = shapes(np.linspace(start, end, count + 1)), (end - start) / count
    if not motion(played) > STILL:
        return [], step
    track = _track(played)
    speeds = np.linalg.norm(np.diff(track, axis=0), axis=1)
    first, last = _without_rests(speeds)
    track, speeds, start = track[first : last + 1], speeds[first:last], start + first * step
    spans = _repeating(track, speeds)
    fastest = np.convolve(speeds, np.ones(3) / 3).max()
    if not must_repeat and not any(speed > FAINT * fastest for _, _, speed in spans):
        spans = [_single(track, speeds), *spans]
    return [Cycle(start + a * step, start + b * step, speed / step) for a, b, speed in spans], step


def _track(shapes: np.ndarray) -> np.ndarray:
    """A few numbers for each shape, which differ as much as the poses do, wherever the model is and faces."""
    shapes = centred(shapes) / np.ptp(shapes, axis=1).max()
    poses = shapes @ steadying(shapes)
    moves = (poses if motion(poses) > STILL else shapes).reshape(len(shapes), -1)  # it may only rock
    moves = (moves - moves.mean(axis=0)) / np.sqrt(shapes.shape[1])
    powers, directions = np.linalg.eigh(moves @ moves.T)
    return directions[:, -FEATURES:] * np.sqrt(np.abs(powers[-FEATURES:]))


def _without_rests(speeds: np.ndarray) -> tuple[int, int]:
    """The first and last sample that move. Keys that ease in or out are slow only briefly, which is not a rest."""
    moving = np.flatnonzero(speeds > RESTING * np.quantile(speeds[speeds > 0.01 * speeds.max()], 0.9))
    first, last = int(moving[0]), int(moving[-1]) + 1
    moment = (last - first) / 40
    return first if first > moment else 0, last if len(speeds) - last > moment else len(speeds)


def _repeating(track: np.ndarray, speeds: np.ndarray) -> list[tuple[float, float, float]]:
    """The start, end and mean speed of cycles that the motion goes on to repeat, for at least half a cycle."""
    count, lags = len(speeds), np.arange(2, min(2 * len(speeds) // 3 + 2, LONGEST, len(speeds)))
    sums, squares, ways = _summed(track), _summed((track**2).sum(axis=1)), _summed(speeds)
    errors, paces = np.full((2, len(lags), count), np.inf)
    for row, lag in enumerate(lags):
        changes, overlap = _summed(((track[lag:] - track[:-lag]) ** 2).sum(axis=1)), (lag + 1) // 2
        at = np.arange(max(count + 2 - lag - overlap, 0))
        variance = (squares[at + lag] - squares[at]) / lag - (((sums[at + lag] - sums[at]) / lag) ** 2).sum(axis=1)
        errors[row, at] = (changes[at + overlap] - changes[at]) / overlap / np.maximum(variance, 1e-12)
        paces[row, at] = (ways[at + lag] - ways[at]) / lag
        errors[row, at[ways[at + overlap] - ways[at] < 0.6 * overlap * paces[row, at]]] = np.inf  # only a lull repeats
    errors[paces < RESTING * speeds.max()] = np.inf
    before, error, after = errors[:-2], errors[1:-1], errors[2:]
    rows, starts = np.nonzero((before > error) & (error <= after) & (error < 1))
    before, error, after, pace = (values[rows, starts] for values in (before, error, after, paces[1:-1]))
    before, after = np.where(np.isfinite(before + after), [before, after], error + 1)
    shift = (before - after) / (2 * (before - 2 * error + after))  # to the bottom of a parabola through the three
    error, periods = np.maximum(error - (before - after) * shift / 4, 0), lags[rows + 1] + shift
    spans: list[tuple[float, float, float]] = []
    is_left = error < REPEATS
    while is_left.any() and len(spans) < 4:
        lively = is_left & (pace >= 0.8 * pace[is_left].max())
        shortest = np.flatnonzero(lively & (periods < 1.4 * periods[lively].min()))
        cleanest = shortest[error[shortest] <= error[shortest].min() + 0.002]
        best = cleanest[starts[cleanest].argmin()]
        spans.append((float(starts[best]), float(min(starts[best] + periods[best], count)), float(pace[best])))
        is_left &= pace < 0.75 * pace[best]
    return spans


def _single(track: np.ndarray, speeds: np.ndarray) -> tuple[float, float, float]:
    """All of the motion, unless a part of it that ends as it began is far livelier."""
    ways, squares = _summed(speeds), (track**2).sum(axis=1)
    gaps = np.triu(squares[:, None] + squares - 2 * track @ track.T)
    starts, ends = np.nonzero(gaps < 0.03 * np.maximum.accumulate(gaps, axis=1))
    starts, ends = np.r_[0, starts[ends > starts]], np.r_[len(speeds), ends[ends > starts]]
    paces = (ways[ends] - ways[starts]) / (ends - starts)
    # A whole beat outweighs its half by this measure, and also a beat with something slow after it.
    scores = paces**3 * (ends - starts) * np.r_[1.6, np.ones(len(ends) - 1)]
    steps = np.diff(track, axis=0)
    is_smooth = np.linalg.norm(steps[starts] - steps[ends - 1], axis=1) < 0.8 * paces  # where its ends would join
    best = (scores * (1 + 2 * is_smooth)).argmax()
    if best:  # the beat may still be wrapped in the opening and the folding of the wings
        is_inner = (
            is_smooth & (starts >= starts[best]) & (ends <= ends[best]) & (ends - starts < 0.7 * (ends - starts)[best])
        )
        inner = (scores * is_inner).argmax()
        best = inner if is_inner[inner] and scores[inner] > 0.2 * scores[best] else best
    return float(starts[best]), float(ends[best]), float(paces[best])


def _summed(values: np.ndarray) -> np.ndarray:
    """The sums of the first none, one, two and so on."""
    return np.concatenate([0 * values[:1], np.cumsum(values, axis=0)])
