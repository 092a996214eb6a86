"""A flock's measures over time as single numbers: the medians that the report prints."""

import numpy as np

from .over_time import Series


def medians(series: Series, weights: np.ndarray | None = None) -> dict[str, float]:
    """NaN where there were too few boids. `weights` says how many times each moment counts."""
    plain = ("speed", "spacing", "polarisation", "levelness", "extent", "group_share")
    shapes = {"shape": series.over_thickness(series.length), "shape_width": series.over_thickness(series.width)}
    measures = {name: getattr(series, name) for name in plain} | shapes
    return {name: _median(own if weights is None else own.repeat(weights)) for name, own in measures.items()}


def _median(values: np.ndarray) -> float:
    return float(np.median(known)) if len(known := values[np.isfinite(values)]) else np.nan
