"""Finding one wingbeat in a model's motion. Shapes are frames × vertices × 3."""

from collections.abc import Callable

import numpy as np

Span = tuple[float, float]  # of frames
Shapes = Callable[[np.ndarray], np.ndarray]  # on these frames

MOST_BEATS = 12
CLIP_SAMPLES, WINDOW_SAMPLES = 48, 96
WINDOWS = (24, 96, 384)  # frames in which to look for a beat that no clip gives the length of
PROBES = np.array([0, 0.7, 1.9, 3.1, 5.3, 9.7, 17.3, 41.9, 97.1, 223.3])  # frames that no one period divides
STILL = 1e-3  # of the model's size
REPEATS = 0.05  # a lag is a period if the shapes then differ by under this share of the most that they do


def beat_in_clip(shapes: Shapes, start: float, end: float) -> Span | None:
    """None if it changes no shape. What goes on after the clip, as drivers do, sets the pace if it moves as much."""
    played = shapes(start + (end - start) * np.arange(CLIP_SAMPLES) / CLIP_SAMPLES)
    after = end + PROBES
    if (beyond := motion(shapes(after))) > max(motion(played) / 2, STILL) and (period := _period(shapes, end)):
        return start, start + period
    if motion(played) > STILL:
        return start, start + (end - start) / _beats_in(played)
    return beat_from(shapes, start) if beyond > STILL else None


def beat_from(shapes: Shapes, start: float) -> Span | None:
    """Of whatever moves the model from this frame on. None if nothing does."""
    if motion(shapes(start + PROBES)) <= STILL:
        return None
    if period := _period(shapes, start):
        return start, start + period
    spans = []
    for window in WINDOWS:
        frames = start + np.linspace(0, window, WINDOW_SAMPLES + 1)
        steps = np.abs(np.diff(_about_the_body(shapes(frames)), axis=0)).max(axis=(1, 2))
        if len(moving := np.flatnonzero(steps > STILL * steps.max())):
            spans.append((frames[moving[0]], frames[moving[-1] + 1]))
            if moving[-1] < 0.9 * WINDOW_SAMPLES:  # it has come to an end
                spans = spans[-1:]
                break
    first, last = spans[0]
    return first, first + (last - first) / _beats_in(shapes(np.linspace(first, last, CLIP_SAMPLES, endpoint=False)))


def motion(shapes: np.ndarray) -> float:
    """The furthest that a vertex moves about the body, in the model's sizes."""
    size = np.ptp(shapes, axis=1).max()
    return float(np.ptp(_about_the_body(shapes), axis=0).max() / size) if size else 0.0


def _about_the_body(shapes: np.ndarray) -> np.ndarray:
    return shapes - shapes.mean(axis=1, keepdims=True)


def _period(shapes: Shapes, start: float) -> float | None:
    """The first lag at which the motion repeats, as the YIN pitch estimator finds it."""
    for window in WINDOWS:
        step = window / WINDOW_SAMPLES
        moves = _about_the_body(shapes(start + step * np.arange(WINDOW_SAMPLES)))
        lags = range(2 * WINDOW_SAMPLES // 3)
        gaps = np.array([((moves[lag:] - moves[: len(moves) - lag]) ** 2).mean() for lag in lags])
        for lag in lags[2:-1]:
            before, gap, after = gaps[lag - 1 : lag + 2]
            if before > gap <= after:
                shift = (before - after) / (2 * (before - 2 * gap + after))
                if gap - (before - after) * shift / 4 < REPEATS * gaps[:lag].max():
                    return float((lag + shift) * step)
    return None


def _beats_in(shapes: np.ndarray) -> int:
    """How often the clip repeats itself, judged from the main rhythm of the wings about the body."""
    moves = shapes - np.median(shapes, axis=1, keepdims=True)
    liveliest = np.argsort(-moves.var(axis=0).sum(axis=1), kind="stable")[:64]
    power = (np.abs(np.fft.rfft(moves[:, liveliest], axis=0)) ** 2).sum(axis=(1, 2))
    return 1 + int(power[1 : MOST_BEATS + 1].argmax())
