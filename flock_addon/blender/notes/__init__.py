"""Notes on a take: whether it still matches, its report, locks, hidden boids and heroes."""

from . import operators, panels
from .watch import register, unregister

__all__ = ["CLASSES", "register", "unregister"]

CLASSES = [*operators.CLASSES, *panels.CLASSES]
