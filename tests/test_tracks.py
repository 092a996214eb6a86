"""Reading tracks as researchers save them."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from flock_addon import FlockError, measures_like, parse_shot, save_flight
from flock_addon.analysis.over_time import series
from flock_addon.analysis.summary import medians
from tests.sets import fly, shot

ABREAST = {"speed": 5, "spacing": 2, "polarisation": 1}


def abreast():
    """Six animals 2 m apart at 5 m/s, seen ten times a second."""
    return [
        {"time": at / 10, "id": f"b{animal}", "x": at * 0.3, "y": animal * 2.0, "z": at * 0.4}
        for at in range(20)
        for animal in range(6)
    ]


def written(folder, text):
    (folder / "tracks.csv").write_text(text, encoding="utf-8")
    return folder / "tracks.csv"


def table(header, row):
    return "\n".join([header, *(row(**seen) for seen in abreast())])


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    names=st.permutations(["time", "id", "x", "y", "z"]),
    rows=st.permutations(abreast()),
    separator=st.sampled_from(",;\t| "),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from([[], ["Roost 4, second night", ""]]),
    decimal_commas=st.booleans(),
    blank=st.sampled_from(["NA", "nan"]),
)
def test_any_usual_form_gives_the_same_measures(
    tmp_path, names, rows, separator, case, newline, encoding, title, decimal_commas, blank
):
    mark = "," if decimal_commas and separator != "," else "."
    rows = [rows[0] | {"x": blank}, *rows[3:]]
    lines = (separator.join(str(row[name]).replace(".", mark) for name in names) for row in rows)
    text = newline.join([*title, separator.join(map(case, names)), *lines])
    (tmp_path / "tracks.csv").write_bytes(text.encode(encoding))
    assert measures_like(tmp_path / "tracks.csv") == pytest.approx(ABREAST, rel=0.001)


def test_units_come_from_the_header(tmp_path):
    header = "Track ID,Time (ms),pos_x_cm,pos_y_cm,pos_z_cm"
    text = table(header, lambda time, id, x, y, z: f"{id},{time * 1000},{x * 100},{y * 100},{z * 100}")
    assert measures_like(written(tmp_path, text)) == pytest.approx(ABREAST)


def test_frames_give_a_speed_only_with_their_rate_and_z_may_be_missing(tmp_path):
    path = written(tmp_path, table("frame,id,x,y", lambda time, id, x, y, z: f"{time * 10:.0f},{id},{x},{y}"))
    assert measures_like(path) == pytest.approx({"spacing": 2, "polarisation": 1})
    assert measures_like(path, fps=10, scale=2) == pytest.approx({"speed": 6, "spacing": 4, "polarisation": 1})


def test_degrees_and_clock_times(tmp_path):
    def row(time, id, x, y, z):
        return f"{id},2024-05-31 12:00:{time:06.3f},{10 + x / 111_195 * 2},{60 + y / 111_195},{z}"

    path = written(tmp_path, table("individual,timestamp,location-long,location-lat,altitude", row))
    assert measures_like(path) == pytest.approx(ABREAST, rel=0.01)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column for time or frame, id, x, y"),
        ("t,x,y\n0,1,2", "no column for id"),
        ("t,id,x,y", "no row has"),
        ("t,id,x,X,y\n0,1,1,1,2", "both 'x' and 'X'"),
        ("t,id,x,y\n0,1,1,2\n1,1,far,2", "line 3: 'x' is 'far'"),
        ("t,id,x,y\n0,1,1,2\n0,1,5,2", "elsewhere at the same time"),
        ("t,id,x,y\n0,5,1,1,5,2,5", "separate by semicolons"),
        ("t;id;x;y\n0;1;1,234;2\n1;1;999;2", "decimals or thousands"),
        ("t,id,x (px),y (px)\n0,1,1,2\n1,1,5,2", "give the scale"),
        ("t,id,x,y\n0,1,1,2\n0,2,5,2", "long enough to have a speed"),
        ("t,id,x,y\n0,1,0,2\n1,1,50000,2", "which no flock has"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(FlockError, match=cause):
        measures_like(written(tmp_path, text))


def test_strays_and_stragglers_count_the_same_in_a_flight_and_in_its_tracks(tmp_path):
    flight = fly(data := shot(frames=48))
    flight.positions[:, 0] += 500
    flight.alive[20:, 3:] = False
    report = medians(series(parse_shot(data), flight, 0))
    rows = (
        f"{at / 24},{boid},{','.join(map(str, flight.positions[at, boid]))}" for at, boid in np.argwhere(flight.alive)
    )
    tracks = written(tmp_path, "\n".join(["t,id,x,y,z", *rows]))
    assert report["spacing"] < 3
    assert measures_like(tracks) == pytest.approx({name: report[name] for name in ABREAST}, rel=0.05)


def test_a_flight_and_its_tracks_measure_as_the_report_does(tmp_path):
    flight = fly(data := shot(frames=48))
    report = medians(series(parse_shot(data), flight, 0))
    report = {name: report[name] for name in ABREAST}
    save_flight(flight, tmp_path / "flight.npz")
    rows = (
        f"{at / 24},{boid},{x},{y},{z}" for at, row in enumerate(flight.positions) for boid, (x, y, z) in enumerate(row)
    )
    tracks = written(tmp_path, "\n".join(["t,id,x,y,z", *rows]))
    assert np.isfinite(list(report.values())).all()
    assert measures_like(tmp_path / "flight.npz") == pytest.approx(report, rel=0.001)
    assert measures_like(tracks) == pytest.approx(report, rel=0.01)
