"""The report as a picture: trails, and measures over time. Needs matplotlib."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import numpy as np
from matplotlib import colormaps, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..errors import FlockError
from ..files import replacing
from ..flight.arrays import Flight
from ..shot.model import Shot
from .findings import Findings, one_line
from .trails import draw_trails

SUFFIXES = (".png", ".svg", ".pdf")
STYLE = {
    "text.parse_math": False,  # names are text, dollar signs and all
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "0.6",
    "xtick.color": "0.35",
    "ytick.color": "0.35",
    "grid.color": "0.92",
    "legend.frameon": False,
}
DASHES: Final = ("-", "--", ":")
CHARTS = [  # title, the series and what each is called, their scale, the least top of the axis
    ("Boids on the move", {"flying": ""}, 1, 1),
    ("Speed, m/s", {"speed": ""}, 1, 0.1),
    ("Acceleration, g (99th percentile)", {"pull": ""}, 1, 1),
    ("Polarisation", {"polarisation": ""}, 1, 1),
    ("Spacing, m", {"spacing": ""}, 1, 0.01),
    ("Crowding, %", {"crowding": ""}, 100, 1),
    ("Largest group, % of the flock", {"group_share": ""}, 100, 100),
    ("Its axes, m", {"length": "length", "width": "width", "thickness": "thickness"}, 1, 0.1),
    ("Its levelness", {"levelness": ""}, 1, 1),
    ("Its polarisation", {"group_polarisation": ""}, 1, 1),
    ("Its correlation length, m", {"correlation_length": ""}, 1, 0.1),
    ("Its correlation length / extent", {"correlation_share": ""}, 1, 0.5),
]


def check_picture_path(path: Path, inputs: Sequence[Path], option: str = "--plot") -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise FlockError(f"{option}: {path} must end in one of {', '.join(SUFFIXES)}")
    if path.exists() and any(path.samefile(other) for other in inputs):
        raise FlockError(f"{option}: {path} is the shot or the flight itself; choose another picture")


def save_plot(shot: Shot, flight: Flight, findings: list[Findings], title: str, path: Path) -> None:
    with style.context(["default", STYLE]), warnings.catch_warnings(), replacing(path) as draft:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _figure(shot, flight, findings, title).savefig(draft, format=path.suffix[1:].lower(), dpi=110)


def _figure(shot: Shot, flight: Flight, findings: list[Findings], title: str) -> Figure:
    figure = Figure(figsize=(14, 11), layout="constrained")
    figure.suptitle(one_line(title), x=0.005, ha="left", fontsize=14, fontweight="bold")
    halves = figure.add_gridspec(2, height_ratios=[1, 1.2])
    upper, lower = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    colours = [colormaps["tab10"](at % 10) for at in range(len(findings))]
    above, side = upper.subplots(1, 2)
    draw_trails(above, side, shot, flight, colours)
    for axes, chart in zip(lower.subplots(3, 4, sharex=True).flat, CHARTS, strict=True):
        _draw_chart(axes, findings, colours, *chart)
        axes.set_xlim(shot.frame_start, max(shot.frame_end, shot.frame_start + 1))
    lower.supxlabel("Frame", fontsize=9, color="0.35")
    handles = [Line2D([], [], color=colour, linewidth=3) for colour in colours]
    labels = [f"{found.label[:40]} ({found.flock.count:,})" for found in findings]
    lower.legend(handles, labels, loc="outside upper right", ncols=min(len(labels), 5), fontsize=10)
    return figure


def _draw_chart(
    axes: Axes, findings: list[Findings], colours: list, title: str, lines: dict[str, str], scale: int, top: float
) -> None:
    for found, colour in zip(findings, colours, strict=True):
        for name, dashes in zip(lines, DASHES, strict=False):
            values = scale * getattr(found.series, name)
            axes.plot(found.series.frames, values, dashes, color=colour, linewidth=1.4)
            top = max(top, values[np.isfinite(values)].max(initial=0))
    if len(lines) > 1:
        keys = [Line2D([], [], color="0.3", linestyle=dashes) for dashes in DASHES]
        axes.legend(keys, lines.values(), ncols=len(lines), loc="upper right", fontsize=8, columnspacing=1, borderpad=0)
        top *= 1.15
    axes.set(title=title, ylim=(-0.02 * top, 1.06 * top))
    axes.grid()
