"""Joining what a lock keeps of the followers to what is worked out anew."""

import numpy as np


def spliced(new: np.ndarray, head: np.ndarray, ending: np.ndarray, fading: float) -> np.ndarray:
    """The first and last rows are exchanged for these. From each join, the difference fades over so many rows.

    So where nothing has changed, the new rows stay exactly as they are.
    """
    rows, start, stop = new.copy(), min(len(head), len(new)), len(new) - len(ending)
    if start < stop:
        steps = np.arange(1, stop - start + 1, dtype=np.float32).reshape(-1, *[1] * (new.ndim - 1))
        weights = np.exp(-steps / fading)
        if len(ending):  # each difference must be gone at the other join
            weights *= 1 - steps / (stop - start + 1)
            rows[start:stop] += (ending[0] - new[stop]) * weights[::-1]
        rows[start:stop] += (head[start - 1] - new[start - 1]) * weights
    rows[stop:], rows[:start] = ending, head[:start]
    return rows
