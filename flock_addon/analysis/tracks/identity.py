"""Which column says who is who: the one that makes continuous tracks, whatever its name."""

import numpy as np

from ...spatial.vectors import length
from .names import meaning_of
from .table import Table

SAMPLE = 20_000  # rows on which the columns are tried
BREAK = 10  # a broken track costs as much as a step of this many usual ones
FEW_ROWS = 50
UNNAMED = 1.2  # a column whose name says nothing must do so many times better


def animal_column(table: Table, time: np.ndarray, points: np.ndarray) -> int | None:
    """None if the rows are best taken as one animal's."""
    meanings = [meaning_of(name) for name in table.header]
    named = [at for _, at in sorted((found.rank, at) for at, found in enumerate(meanings) if found.role == "id")]
    others = [at for at, found in enumerate(meanings) if not found.role]
    rows = np.flatnonzero(np.isfinite(time) & np.isfinite(points[:2]).all(axis=0))
    start = max((len(rows) - SAMPLE) // 2, 0)
    rows = rows[np.argsort(time[rows], kind="stable")[start : start + SAMPLE]]
    time, points = time[rows], np.nan_to_num(points[:, rows])
    speeds: dict[int | None, float] = {}
    steps: dict[int | None, np.ndarray] = {}
    for column in [*named, None, *others] if len(rows) > 1 else []:
        codes, texts = (np.zeros(len(rows), int), ["one"]) if column is None else table.codes(column, rows)
        order = np.argsort(codes, kind="stable")
        waits, is_known = np.diff(time[order]), np.array(list(map(bool, texts)))[codes[order][1:]]
        linked = (np.diff(codes[order]) == 0) & (waits > 0) & is_known
        if column in others and linked.any():  # a size or a speed repeats by chance, but not at even intervals
            linked &= waits < 1.5 * np.median(waits[linked])
        if linked.sum() >= len(rows) * (0.8 if column in others else 0.3):
            steps[column] = length(np.diff(points[:, order]))[linked]
            if column not in others or any(text[:1].isalpha() for text in texts):
                speeds[column] = float(np.median(steps[column] / waits[linked]))
    if not steps:
        # Of many rows, a column that differs on each only counts them.
        return next((at for at in named if len(table.codes(at, rows)[1]) < max(len(rows), FEW_ROWS)), None)
    # Animals that are sighted in turn can look like one animal that takes short, fast steps.
    if None in speeds and min(speeds.values()) < 0.7 * speeds[None]:
        del steps[None]
    cap = BREAK * min(np.percentile(found, 90) for found in steps.values()) or 1

    def cost(column: int | None) -> float:
        total = np.square(np.minimum(steps[column] / cap, 1)).sum() + len(rows) - len(steps[column])
        return float(total * (UNNAMED if column in others else 1))

    return min(steps, key=cost)


def swapped_share(animal: np.ndarray, time: np.ndarray, points: np.ndarray) -> float:
    """How often an animal is plainly where another id was a moment before, within the moving group."""
    times = np.unique(time)
    swapped = []
    for at in range(0, len(times) - 1, len(times) // 30 or 1):
        before, after = (np.flatnonzero(time == moment) for moment in times[at : at + 2])
        _, first, second = np.intersect1d(animal[before], animal[after], return_indices=True)
        if len(first) < 3:
            continue
        old, new = points[:, before[first]], points[:, after[second]]
        old, new = old - old.mean(axis=1, keepdims=True), new - new.mean(axis=1, keepdims=True)
        moves, gaps = (length(one[:, :20, None] - old[:, None]) for one in (new, old))
        is_plain = moves.min(axis=1) < 0.15 * np.median(np.sort(gaps)[:, 1])
        swapped += (is_plain & (moves.diagonal() > 3 * moves.min(axis=1))).tolist()
    return float(np.mean(swapped)) if len(swapped) > FEW_ROWS else 0
