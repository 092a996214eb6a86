"""Which column says who is who: the one that makes continuous tracks, whatever its name."""

import numpy as np

from ...spatial.vectors import length
from .names import meaning_of
from .table import Table

SAMPLE = 20_000  # rows on which the columns are tried
BREAK = 10  # a broken track costs as much as a step of this many usual ones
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
    ticks = np.diff(np.unique(time))
    steps: dict[int | None, np.ndarray] = {}
    for column in [*named, None, *others] if len(ticks) else []:
        codes, texts = (np.zeros(len(rows), int), ["one"]) if column is None else table.codes(column, rows)
        order = np.argsort(codes, kind="stable")
        waits, is_known = np.diff(time[order]), np.array(list(map(bool, texts)))[codes[order][1:]]
        linked = (np.diff(codes[order]) == 0) & (waits > 0) & is_known
        if column in others:  # a size or a speed repeats by chance, but not from one moment to the next
            linked &= waits < 3 * np.median(ticks)
        if linked.sum() >= len(rows) * (0.8 if column in others else 0.3):
            steps[column] = length(np.diff(points[:, order]))[linked]
    if not steps:
        return max(named, key=lambda at: _usefulness(table, at, rows), default=None)
    cap = BREAK * min(np.percentile(found, 90) for found in steps.values()) or 1

    def cost(column: int | None) -> float:
        total = np.square(np.minimum(steps[column] / cap, 1)).sum() + len(rows) - len(steps[column])
        return float(total * (UNNAMED if column in others else 1))

    return min(steps, key=cost)


def _usefulness(table: Table, column: int, rows: np.ndarray) -> bool:
    """A column that differs on every row only counts them."""
    return len(table.codes(column, rows)[1]) < len(rows)
