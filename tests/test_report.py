import json
import re
import sys
from dataclasses import replace

import numpy as np
import pytest

from flock_addon import save_flight
from flock_addon.__main__ import main
from tests.sets import emitter, flock, fly, ground, shot

NAME = "_$\\frac{$ <b>蝙蝠"
DATA = shot(
    flock(emitter(30), name=NAME + "\n\x1b[2J", speed=8),
    flock(emitter(1, (0, 9, 5))),
    flock(emitter(3, frame_start=500), name="late"),
    frames=60,
    goals=[{"location": [10, 0, 5], "radius": 3}],
    obstacles=[ground()],
)
FLIGHT = fly(DATA)
REQUIRED = {name: getattr(FLIGHT, name) for name in ("positions", "rotations", "alive", "flock")}


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    def run(*options, data=DATA):
        (tmp_path / "shot.json").write_text(json.dumps(data))
        monkeypatch.setattr(sys, "argv", ["flock", "report", "shot.json", "flight.npz", *options])
        return main(), *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    save_flight(FLIGHT, "flight.npz")
    return run


def refusal(result):
    status, text, errors = result
    assert (status, text, errors.count("\n")) == (2, "", 1)
    return errors


def test_it_prints_each_flocks_measures_under_its_name(report):
    status, text, errors = report()
    _, first, alone, late = text.split("\n\n")
    assert (status, errors) == (0, "") and first.startswith(NAME + "\\n\\x1b[2J: 30 x bat")
    assert float(re.search(r"Speed, m/s +(\S+)", first)[1]) == pytest.approx(8, rel=0.15)
    assert re.search("Arrivals +30 of 30", first) and re.search("Crossings +0", first)
    assert alone.startswith("flocks[1]") and re.search("Spacing, m +-", alone)
    assert "None is alive" in late and "nan" not in text


def test_overrides_are_shown_only_when_there_are_some(report):
    save_flight(replace(FLIGHT, overrides=np.array([[7, 1, 4, 2], [9, 1, 4, 3], [9, 1, 2, 1]])), "flight.npz")
    _, first, alone, _ = report()[1].split("\n\n")
    assert "Overrides" not in first
    assert re.search(
        "Overrides +1 jolted by a perch, most on frame 9; 5 stopped by an obstacle, most on frame 9", alone
    )


def test_the_four_required_arrays_are_enough(report):
    whole = report()[1]
    np.savez_compressed("flight.npz", **REQUIRED)
    assert report()[1].split("\n\n")[1:] == whole.split("\n\n")[1:]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"frame_end": 61}, "number of frames is 60, and the shot's is 61"),
        ({"frame_start": 2, "frame_end": 61}, "first frame"),
        ({"fps": 30}, "frame rate"),
        ({"flocks": [flock()]}, "number of boids"),
        ({"flocks": [flock(emitter(34))]}, "flocks[0]"),
    ],
)
def test_another_shots_flight_is_refused(report, change, cause):
    assert cause in refusal(report(data=DATA | change))


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"positions": FLIGHT.positions}, "no array named rotations"),
        (REQUIRED | {"positions": FLIGHT.positions[..., :2]}, "positions has the shape"),
        (REQUIRED | {"positions": FLIGHT.positions * np.nan}, "not finite"),
        (REQUIRED | {"overrides": np.zeros(4, int)}, "overrides does not hold rows"),
    ],
)
def test_a_broken_flight_is_refused(report, arrays, cause):
    np.savez("flight.npz", **arrays)
    assert cause in refusal(report())


def test_a_missing_or_foreign_file_is_refused(report, tmp_path):
    (tmp_path / "flight.npz").write_text("{}")
    assert "not a flight file" in refusal(report())
    (tmp_path / "flight.npz").unlink()
    assert "cannot read flight.npz" in refusal(report())


def test_only_the_plot_needs_matplotlib(report, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "flock_addon.analysis.plot", raising=False)
    assert "pip install matplotlib" in refusal(report("--plot"))
    assert report()[0] == 0


def test_the_plot_shows_trails_and_charts_whatever_the_names(report, tmp_path):
    image = pytest.importorskip("matplotlib.image")
    assert "must end in" in refusal(report("--plot", "flight.npz"))
    assert "cannot write" in refusal(report("--plot", "nowhere/flight.png"))
    assert report("--plot")[::2] == (0, "")
    pixels = image.imread(tmp_path / "flight.png")
    blue = pixels[..., 2] - pixels[..., 0] > 0.2
    assert all(quarter.sum() > 500 for half in np.array_split(blue, 2) for quarter in np.array_split(half, 2, axis=1))
