"""All the measures of a flight. They need numpy alone, and take a flight that fits its shot."""

from .events import Arrivals, NearMisses, arrivals, crossings, near_misses
from .over_time import Series, peak_pull, series

__all__ = ["Arrivals", "NearMisses", "Series", "arrivals", "crossings", "near_misses", "peak_pull", "series"]
