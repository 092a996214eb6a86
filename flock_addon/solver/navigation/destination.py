"""A place that boids find their way to."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ...spatial.vectors import length
from ..state import Boids


@dataclass(eq=False)
class Destination:
    label: str  # what a message calls it, such as "goal 'Tower'"
    centre: Callable[[float], np.ndarray]  # at a time
    radius: Callable[[float], float] | float
    # Where boids set out from: the way is worked out finely round these, and a warning says if there is none.
    from_emitters: bool = True
    after: list["Destination"] = field(default_factory=list)
    # A goal has a route even in plain sight, which keeps a stream wide between walls. The rest have one when hidden.
    is_always_routed: bool = False
    # For one that is another flock's boid: where each asker's is now. `centre` is then only where that flock starts.
    quarry: Callable[[Boids], np.ndarray] | None = None
    # From points on a step: by how much the route is longer than a straight line. Its planner supplies this.
    extra_distance: Callable[[np.ndarray, int], np.ndarray | float] = lambda points, step: 0.0

    def radius_at(self, time: float) -> float:
        return self.radius(time) if callable(self.radius) else self.radius

    def distance(self, points: np.ndarray, step: int) -> np.ndarray:
        """To its middle, along the route."""
        return length(points - self.centre(step)) + self.extra_distance(points, step)
