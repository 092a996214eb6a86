"""What goals and behaviours ask of each boid on one step."""

from dataclasses import dataclass, fields

import numpy as np


@dataclass
class SteeringTarget:
    way: np.ndarray  # the direction wanted, over the seconds in which it is wanted; zero for none
    pace: np.ndarray  # as a multiple of cruise
    sociable: np.ndarray  # how far it still aligns and coheres, from 0 to 1
    leeway: np.ndarray  # how far it has to go, if it may weave on its way; else 0
    flutters: np.ndarray  # landing, sitting or taking off, when any body moves like a hoverer
    flutter_velocity: np.ndarray
    flutter_nose: np.ndarray
    flutter_back: np.ndarray

    @classmethod
    def none(cls, count: int) -> "SteeringTarget":
        way, velocity, nose, back = np.zeros((4, 3, count), np.float32)
        pace, sociable = np.ones((2, count), np.float32)
        return cls(way, pace, sociable, np.zeros(count, np.float32), np.zeros(count, bool), velocity, nose, back)

    def block(self, part: slice) -> "SteeringTarget":
        return SteeringTarget(*(getattr(self, item.name)[..., part] for item in fields(self)))
