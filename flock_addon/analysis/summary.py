"""A flock's measures over time as single numbers: the medians that the report prints."""

import numpy as np

from .over_time import Series


def medians(series: Series) -> dict[str, float]:
    """NaN where there were too few boids."""
    plain = ("speed", "spacing", "polarisation", "levelness", "extent", "group_share")
    shapes = {"shape": series.over_thickness(series.length), "shape_width": series.over_thickness(series.width)}
    measures = {name: getattr(series, name) for name in plain} | shapes
    return {name: _median(series.counted(values)) for name, values in measures.items()}


def _median(values: np.ndarray) -> float:
    return float(np.median(values)) if len(values) else np.nan
