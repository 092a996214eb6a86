"""What a species notices and remembers beyond its neighbours. Habits keep notes, and rules act on them."""

from dataclasses import replace

import numpy as np

from ...shot.flocks import Flock
from ..boids import Boids
from .columns import Column
from .dances import Dance
from .habit import Habit, Survey
from .sheets import Sheet
from .skeins import Skein
from .waves import Waves

__all__ = ["Survey", "blank_notes", "habits_of", "kept_up"]


def habits_of(flock: Flock) -> list[Habit]:
    instincts = flock.instincts
    kinds = {
        Waves: instincts.swerves,
        Sheet: instincts.sheet_pull,
        Column: instincts.sway,
        Skein: instincts.lead_time,
        Dance: instincts.dart_time,
    }
    return [kind(flock) for kind, is_had in kinds.items() if is_had]


def blank_notes(flock: Flock) -> dict[str, np.ndarray]:
    """Of one newborn."""
    return {name: blank for habit in habits_of(flock) for name, blank in habit.blank.items()}


def kept_up(habits: list[Habit], boids: Boids, survey: Survey) -> Boids:
    for habit in habits:
        if notes := habit.update(boids, survey):
            boids = replace(boids, notes=boids.notes | notes)
    return boids
