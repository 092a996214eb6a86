"""Which boids of a flock land on which perch, where perches have a Share."""

import math
from collections.abc import Sequence

import numpy as np

from ....shot.direction import Perch
from ....shot.flocks import Flock

GOLDEN = (math.sqrt(5) - 1) / 2
Window = tuple[float, float]  # the frames between which a perch wants its boids


def window_of(start_perched: bool, land: int | None, arrive: int | None, leave: int | None) -> Window:
    down = next((frame for frame in (arrive, land) if frame is not None and not start_perched), -math.inf)
    return down, math.inf if leave is None else leave


def divided(count: int, perches: Sequence[tuple[float, Window]]) -> list[np.ndarray]:
    """For each perch's share and window, whether each boid lands there, by id.

    Perches with a Share below 1 choose first, as they are listed, and leave each other's boids alone while both want
    them. Those with a Share of 1 all have the rest.
    """
    # Evenly spread over a stream's births. The seed has no part, so a new take under a lock lands the same boids.
    order = np.argsort(np.arange(count) * GOLDEN % 1, kind="stable")
    chosen: dict[int, np.ndarray] = {}
    for at in sorted(range(len(perches)), key=lambda at: perches[at][0] == 1):
        share, window = perches[at]
        rivals = [other for other in chosen if perches[other][0] < 1 and _overlap(window, perches[other][1])]
        is_free, before = np.ones(count, bool), sum(perches[other][0] for other in rivals)
        for other in rivals:
            is_free &= ~chosen[other]
        # Rounding the running total leaves no boid over when the shares add up to 1.
        number = max(round((before + share) * count) - round(before * count), share > 0) if share < 1 else count
        chosen[at] = np.zeros(count, bool)
        chosen[at][order[is_free[order]][:number]] = True
    return [chosen[at] for at in range(len(perches))]


def _overlap(a: Window, b: Window) -> bool:
    return a[0] < b[1] and b[0] < a[1]


def landers(perch: Perch, flock: Flock, perches: Sequence[Perch]) -> np.ndarray:
    """Whether each boid of the flock lands on this one of the shot's perches, by id."""
    its = [each for each in perches if each.acts_on(flock.name)]
    wants = [(p.share, window_of(p.start_perched, p.land_frame, p.arrive_frame, p.leave_frame)) for p in its]
    return divided(flock.count, wants)[its.index(perch)]
