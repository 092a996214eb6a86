"""The report as text."""

from collections.abc import Iterator

import numpy as np

from ..flight.arrays import Flight
from ..shot.model import Shot
from .findings import Findings, one_line
from .measures import Series

LABEL_WIDTH = 34


def report_text(shot: Shot, flight: Flight, findings: list[Findings]) -> str:
    lines = [f"Frames {shot.frame_start} to {shot.frame_end} at {shot.fps:g} fps"]
    lines += [f"Warning: {one_line(warning)}" for warning in flight.warnings]
    for found in findings:
        lines += ["", f"{found.label}: {found.flock.count:,} x {found.flock.species}"]
        if found.arrivals.seen:
            lines += [*_table(found.series), *(f"  {label:<12}{words}" for label, words in _events(found))]
        else:
            lines.append("  None is alive on any frame")
    return "\n".join(lines)


def _table(series: Series) -> Iterator[str]:
    rows = [
        ("Speed, m/s", series.speed, 1),
        ("Spacing, m", series.spacing, 2),
        ("Crowding, %", 100 * series.crowding, 2),
        ("Polarisation", series.polarisation, 2),
        ("Largest group, % of the flock", 100 * series.group_share, 0),
        ("  Thickness, m", series.thickness, 1),
        ("  Shape: width / thickness", series.over_thickness(series.width), 1),
        ("  Shape: length / thickness", series.over_thickness(series.length), 1),
        ("  Levelness", series.levelness, 2),
        ("  Extent, m", series.extent, 1),
        ("  Correlation length, m", series.correlation_length, 1),
        ("  Correlation length / extent", series.correlation_share, 2),
    ]
    yield f"  {f'Over {len(series.frames)} frames':<{LABEL_WIDTH}}{'median':>8}{'10%':>8}{'90%':>8}"
    for label, values, digits in rows:
        known = series.counted(values)
        cells = [f"{value:.{digits}f}" for value in np.percentile(known, [50, 10, 90])] if len(known) else ["-"] * 3
        yield f"  {label:<{LABEL_WIDTH}}" + "".join(f"{cell:>8}" for cell in cells)


def _events(found: Findings) -> Iterator[tuple[str, str]]:
    (arrived, seen), misses = found.arrivals, found.near_misses
    yield "Peak g", "{:.1f}, on frame {}".format(*found.peak_pull) if found.peak_pull else "-"
    yield "Arrivals", "no last goal or path end" if arrived is None else f"{arrived:,} of {seen:,}"
    worst = "" if misses.worst_frame is None else f"; most on frame {misses.worst_frame}"
    counts = f"{misses.with_flockmates:,} with flockmates, {misses.with_obstacles:,} with obstacles"
    yield "Near misses", f"{counts}, in {misses.frames_checked} frames{worst}"
    yield "Crossings", "no obstacles" if found.crossings is None else f"{found.crossings:,}"
    if found.overrides:
        yield "Overrides", "; ".join(found.overrides)
