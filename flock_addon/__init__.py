"""Flock: boids for animation. The names in `__all__` are the whole public Python API."""

from .errors import FlockError
from .flight.arrays import Flight
from .flight.file import load_flight, save_flight
from .shot.file import load_shot, parse_shot, save_shot
from .take import simulate
from .tuning.batch import simulate_many
from .tuning.like import measures_like
from .tuning.search import tune

__all__ = [
    "Flight",
    "FlockError",
    "load_flight",
    "load_shot",
    "measures_like",
    "parse_shot",
    "save_flight",
    "save_shot",
    "simulate",
    "simulate_many",
    "tune",
]


def register() -> None:
    from .blender.registration import register

    register()


def unregister() -> None:
    from .blender.registration import unregister

    unregister()
