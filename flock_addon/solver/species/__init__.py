"""What a species notices and remembers beyond its neighbours. Habits keep notes, and rules act on them."""

from dataclasses import replace

import numpy as np

from ...shot.flocks import Flock
from ..state import Boids
from .column import Column
from .sheet import Sheet
from .swarming import Swarming
from .trait import Survey, Trait
from .v_formation import VFormation
from .waves import Waves

__all__ = ["Survey", "blank_notes", "traits_of", "kept_up"]


def traits_of(flock: Flock) -> list[Trait]:
    instincts = flock.instincts
    kinds = {
        Waves: instincts.swerves,
        Sheet: instincts.sheet_pull,
        Column: instincts.sway,
        VFormation: instincts.lead_time,
        Swarming: instincts.dart_time,
    }
    return [kind(flock) for kind, is_had in kinds.items() if is_had]


def blank_notes(flock: Flock) -> dict[str, np.ndarray]:
    """Of one newborn."""
    return {name: blank for trait in traits_of(flock) for name, blank in trait.blank.items()}


def kept_up(traits: list[Trait], boids: Boids, survey: Survey) -> Boids:
    for trait in traits:
        if notes := trait.update(boids, survey):
            boids = replace(boids, notes=boids.notes | notes)
    return boids
