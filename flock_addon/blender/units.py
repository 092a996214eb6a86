"""Between Blender's units and float32, and the solver's metres."""

from typing import Any

import numpy as np
from bpy.types import Scene


def metres_per_unit(scene: Scene) -> float:
    return 1.0 if scene.unit_settings.system == "NONE" else float(tidy(scene.unit_settings.scale_length, 6))


def tidy(values: Any, digits: int = 7) -> np.ndarray:
    """Rounds off float32's noise, so that a typed 0.2 is 0.2 at any unit scale and gives the same take."""
    values = np.asarray(values, float)
    with np.errstate(all="ignore"):  # NaN passes through, to be refused by name
        scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.maximum(np.abs(values), 1e-4))))
        return np.round(values * scale) / scale + 0.0
