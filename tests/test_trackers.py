"""The files of the usual trackers and loggers, and what is left out of their measures."""

import json
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from flock_addon import FlockError, measures_like
from flock_addon.analysis.reference import reference_of

FISH = pytest.approx({"speed": 0.17, "spacing": 0.1, "polarisation": 1}, rel=0.02)
PIGEONS = pytest.approx({"speed": 16, "spacing": 2.2, "polarisation": 1}, rel=0.02)
VIDEO = {"fps": 25, "scale": 0.001}
PARTS = {"head": (20, 0), "body": (0, 0), "tail": (-20, 0)}


def fish():
    """Frames × fish × 2, in pixels of 1 mm."""
    turn = 0.17 * np.arange(80) / 25 / 0.5
    seats = [(100 * (at % 3), 100 * (at // 3)) for at in range(6)]
    return 1000 + 500 * np.stack([np.cos(turn), np.sin(turn)], -1)[:, None] + seats


def pigeons(time):
    """Times × birds × 3, in metres."""
    way = np.stack([400 * np.sin(time / 25), 400 * (1 - np.cos(time / 25)), 30 + 0 * time], -1)
    return way[:, None] + [(2.2 * (at % 3), 2.2 * (at // 3), 0) for at in range(9)]


def degrees(x, y, z):
    return 19 + x / 111_195 / np.cos(np.radians(47)), 47 + y / 111_195, z


def write(path, header, rows, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([header, *(separator.join(map(str, row)) for row in rows)]) + "\n", encoding="utf-8")
    return path


def long_rows(time, places):
    return [[at, who, *place] for at, row in zip(time, places, strict=True) for who, place in enumerate(row)]


def poses(place, frame, who, sure=0.99):
    """Each body part is sometimes lost, and is then put in a corner with a low likelihood."""
    lost = [(frame + 3 * who + 5 * at) % 17 < 1 + at for at in range(3)]
    return [(3, 5, 0.01) if gone else (*place + off, sure) for off, gone in zip(PARTS.values(), lost, strict=True)]


def deeplabcut(path, levels, rows, coords=("x", "y", "likelihood")):
    count = len(levels["bodyparts"])
    lines = [[name, *np.repeat(row, len(coords))] for name, row in ({"scorer": ["net"] * count} | levels).items()]
    header = "\n".join(map(",".join, [*lines, ["coords", *coords * count]]))
    return write(path, header, [(frame, *np.ravel(row)) for frame, row in enumerate(rows)])


@pytest.mark.parametrize(
    "form", ["{axis}{who}", "{axis}_{who}", "fish{who}_{axis}", "Fish {who} {axis} (px)", "{axis}"]
)
def test_wide_tables(tmp_path, form):
    header = ",".join(["frame", *(form.format(axis=axis, who=who) for who in range(1, 7) for axis in "XY")])
    rows = [(frame, *row.ravel()) for frame, row in enumerate(fish())]
    assert measures_like(write(tmp_path / "a.csv", header, rows), **VIDEO) == FISH


def test_wide_tables_with_names_and_velocities(tmp_path):
    names, time = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy"], np.arange(50) / 5
    header = ",".join(["t", *(f"{name}_{axis}" for name in names for axis in ("x", "y", "z", "vel_x", "vel_y"))])
    rows = [(at, *np.pad(row, ((0, 0), (0, 2))).ravel()) for at, row in zip(time, pigeons(time), strict=True)]
    assert measures_like(write(tmp_path / "a.csv", header, rows)) == PIGEONS


def test_an_idtracker_session_gives_its_own_frame_rate(tmp_path):
    folder, places = tmp_path / "trajectories" / "trajectories_csv", fish()
    places[10:14, 2] = np.nan
    write(folder / "trajectories.csv", ",".join(f"x{n},y{n}" for n in range(1, 7)), places.reshape(-1, 12))
    write(folder / "areas.csv", "mean,median,standard_deviation", [(1, 2, 3)])
    (folder / "attributes.json").write_text(json.dumps({"frames_per_second": 25}))
    (folder.parent / "trajectories.npy").write_bytes(b"pickled")
    assert measures_like(tmp_path, scale=0.001) == FISH
    with pytest.raises(FlockError, match="in pixels, so give the scale"):
        measures_like(tmp_path)


def test_deeplabcut_with_many_animals_and_a_landmark(tmp_path):
    levels = {"individuals": [*np.repeat(list("abcdef"), 3), "single"], "bodyparts": [*list(PARTS) * 6, "feeder"]}
    rows = [
        [*(part for who, place in enumerate(row) for part in poses(place, frame, who)), (*row[0] + 5, 1)]
        for frame, row in enumerate(fish())
    ]
    assert measures_like(path := deeplabcut(tmp_path / "a.csv", levels, rows), **VIDEO) == FISH
    with pytest.raises(FlockError, match="in pixels, so give the scale"):
        measures_like(path, fps=25)


@pytest.mark.parametrize("form", ["fish{who}_{part}", "{part}{who}", "{part}_{letter}"])
def test_deeplabcut_with_animals_in_the_names_of_body_parts(tmp_path, form):
    names = [form.format(who=who, letter="ABCDEF"[who], part=part) for who in range(6) for part in PARTS]
    rows = [[poses(place, frame, who) for who, place in enumerate(row)] for frame, row in enumerate(fish())]
    assert measures_like(deeplabcut(tmp_path / "a.csv", {"bodyparts": names}, rows), **VIDEO) == FISH


@pytest.mark.parametrize("names", [list(PARTS), ["bodypart1", "bodypart2", "bodypart3"], ["snout", "leftear", "vent"]])
def test_the_body_parts_of_one_animal_are_no_flock(tmp_path, names):
    rows = [poses(row[0], frame, 0) for frame, row in enumerate(fish())]
    path = deeplabcut(tmp_path / "a.csv", {"bodyparts": names}, rows)
    assert measures_like(path, **VIDEO) == pytest.approx({"speed": 0.17}, rel=0.02)


def test_deeplabcut_in_three_dimensions(tmp_path):
    levels = {"individuals": [f"bird{at}" for at in range(9)], "bodyparts": ["body"] * 9}
    path = deeplabcut(tmp_path / "a.csv", levels, pigeons(np.arange(50) / 25)[..., ::-1], ("x", "y", "z"))
    assert measures_like(path, fps=25) == PIGEONS


def test_sleap(tmp_path):
    header = "track,frame_idx,instance.score," + ",".join(f"{part}.x,{part}.y,{part}.score" for part in PARTS)
    rows = [
        (f"track_{who}", frame, 0.9, *(v if part[2] > 0.1 else "" for part in poses(place, frame, who) for v in part))
        for frame, row in enumerate(fish())
        for who, place in enumerate(row)
    ]
    untracked = [("", *row[1:]) for row in rows[::7]]
    assert measures_like(write(tmp_path / "a.csv", header, rows + untracked), **VIDEO) == FISH


@pytest.mark.parametrize("suffix", ["csv", "npz"])
def test_trex_files_of_two_videos(tmp_path, suffix):
    for video, who in np.ndindex(2, 6):
        frame = np.arange(3 * who, 80)
        missing = (frame + who) % 11 == 0
        x, y = np.where(missing, np.inf, fish()[frame, who].T / 10 + video)
        columns = {"frame": frame, "X": x + np.inf, "Y": y + np.inf, "VX": x, "X#wcentroid": x, "Y#wcentroid": y}
        columns |= {"blobid": frame * 7 + who, "missing": missing * 1.0, "time": frame / 25, "timestamp": frame * 4e4}
        path = tmp_path / f"tank{video}_id{who}.{suffix}"
        if suffix == "npz":
            np.savez(path, **columns, id=[who], cm_per_pixel=[0.1], tracklets=np.zeros((3, 2)))
        else:
            header = ",".join(name + " (cm)" * (name[0] in "XY") for name in columns)
            write(path, header, np.transpose(list(columns.values())))
    np.savez(tmp_path / "tank0_posture_id0.npz", frames=np.arange(5), midline_lengths=np.ones(5))
    assert measures_like(tmp_path) == FISH


@pytest.mark.parametrize(
    ("header", "stamp"),
    [
        ("timestamp", lambda at: at.isoformat() + "Z"),
        ("date,time", lambda at: f"{at:%Y/%m/%d},{at.hour}:{at:%M:%S.%f}"),
        ("Date,Time", lambda at: f"{at:%m/%d/%Y,%I:%M:%S.%f %p}"),
        ("time", lambda at: f"{at:%d-%b-%Y %H:%M:%S.%f}"),
        ("DateTime", lambda at: f"{at:%d.%m.%Y %H:%M:%S.%f}"),
        ("time", lambda at: round((at - datetime(1970, 1, 1)).total_seconds() * 1000)),
    ],
)
def test_loggers_that_start_at_different_times_and_pass_midnight(tmp_path, header, stamp):
    for who in range(9):
        time, start = np.arange(0.37 * who, 20, 0.2), datetime(2024, 5, 31, 23, 59, 50)
        fixes = zip(time, pigeons(time)[:, who], strict=True)
        rows = [(stamp(start + timedelta(seconds=at)), *degrees(*place)) for at, place in fixes]
        write(tmp_path / f"{who}.csv", f"{header},Longitude,Latitude,Altitude (m)", rows)
    (tmp_path / "README.txt").write_text("Nine pigeons, with the time and the x and y of each.\n")
    (tmp_path / "copy.csv").write_bytes((tmp_path / "3.csv").read_bytes())
    assert measures_like(tmp_path) == PIGEONS
    assert measures_like(sorted(tmp_path.glob("?.csv"))) == PIGEONS


def test_movebank_with_hidden_rows(tmp_path):
    header = "event-id,visible,timestamp,location-long,location-lat,height-above-msl,individual-local-identifier"
    time = np.arange(30)
    rows = [
        (at * 9 + who, seen, f"2024-05-31 12:00:{at:02}.000", *degrees(x + off, y, z), f'"Bird {who}, {seen}"')
        for at, who, x, y, z in long_rows(time, pigeons(time))
        for seen, off in (("true", 0), ("false", 0.5))
    ]
    assert measures_like(write(tmp_path / "a.csv", header, rows)) == PIGEONS


@pytest.mark.parametrize("name", ["track", "Vogel"])
@pytest.mark.parametrize("counter", [lambda frame, at: at, lambda frame, at: frame * 6 + at, lambda frame, at: 1])
def test_the_animal_column_is_the_one_that_makes_continuous_tracks(tmp_path, name, counter):
    random = np.random.default_rng(0)
    rows = [
        (counter(frame, at), *row[who], frame, who)
        for frame, row in enumerate(fish())
        for at, who in enumerate(random.permutation(6))
    ]
    assert measures_like(write(tmp_path / "a.csv", f"id,x,y,frame,{name}", rows), **VIDEO) == FISH


@pytest.mark.parametrize("name", ["id", "Vogel"])
def test_animals_that_are_sighted_in_turn_are_told_apart(tmp_path, name):
    rows = [(at / 45, f"b{at % 9}", *pigeons(np.array([at / 45]))[0, at % 9]) for at in range(450)]
    assert measures_like(write(tmp_path / "a.csv", f"t,{name},x,y,z", rows)) == PIGEONS


def test_ids_that_follow_no_animal_are_refused(tmp_path):
    rows = long_rows(range(80), list(map(np.random.default_rng(0).permutation, fish())))
    with pytest.raises(FlockError, match="'id' passes from one animal to another"):
        measures_like(write(tmp_path / "a.csv", "frame,id,x,y", rows), **VIDEO)


def test_a_logger_that_repeats_its_last_fix_keeps_its_speed(tmp_path):
    ticks = np.arange(100)
    assert measures_like(write(tmp_path / "a.csv", "t,id,x,y,z", long_rows(ticks / 5, pigeons(ticks // 5)))) == PIGEONS


def test_trials_in_one_file_and_recordings_in_one_folder_never_meet(tmp_path):
    trials = [long_rows(range(80), fish() + 10 * trial) for trial in range(2)]
    rows = [(trial, *row) for trial in range(2) for row in trials[trial]]
    assert measures_like(write(tmp_path / "a.csv", "trial,frame,id,x,y", rows), **VIDEO) == FISH
    files = [write(tmp_path / f"{at}.csv", "frame,id,x,y", rows) for at, rows in enumerate(trials)]
    assert measures_like(files, **VIDEO) == FISH


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 999), rest=st.sampled_from([0, 20, 150]), strays=st.integers(0, 2))
def test_rest_strays_and_wrong_fixes_change_nothing(tmp_path, seed, rest, strays):
    random, time = np.random.default_rng(seed), np.arange(0, rest + 15, 0.2)
    places = pigeons(np.maximum(time - rest, 0))
    places[time < rest] = 0.2 * places[0] + random.normal(0, 0.4, places[time < rest].shape) + (0, 0, 24)
    places[:, 9 - strays :, 1] += np.maximum(time - rest - 2, 0)[:, None] * [9, 20][:strays]
    places[random.random(places.shape[:2]) < 0.02] = 1e5
    path = write(tmp_path / "a.csv", "t,id,x,y,z", long_rows(time, places))
    assert measures_like(path) == PIGEONS


def test_one_fast_stray_does_not_make_the_flock_seem_at_rest(tmp_path):
    places = fish()
    places[:, 5, 1] += 45 * np.arange(80)
    assert measures_like(write(tmp_path / "a.csv", "frame,id,x,y", long_rows(range(80), places)), **VIDEO) == FISH


def test_files_keep_their_level_heights(tmp_path):
    for who in range(4):
        write(tmp_path / f"{who}.csv", "t,x,y,z", [(at, 16 * at, 0, 2.2 * who) for at in range(9)])
    assert measures_like(tmp_path) == PIGEONS


def test_glitches_are_counted(tmp_path):
    time = np.arange(50) / 5
    rows = long_rows(time, pigeons(time))
    rows[100][0], rows[200][2], rows[300][3], rows[350] = rows[91][0], "ERR", 900, rows[350] + rows[351]
    path = write(tmp_path / "a.csv", "t,id,x,y,z", rows)
    assert measures_like(path) == PIGEONS
    assert "Skipped 2 unreadable rows, 1 repeated time stamp, 1 impossible jump" in reference_of(path).notes


def test_pixels_are_not_taken_for_metres(tmp_path):
    path = write(tmp_path / "a.csv", "frame,id,x,y", long_rows(range(80), fish()))
    with pytest.raises(FlockError, match=r"gives no unit.*Give the scale"):
        measures_like(path)
    assert measures_like(path, scale=1)["spacing"] == pytest.approx(100)


@pytest.mark.parametrize(("name", "cause"), [("a.h5", "Export Analysis CSV"), ("a.xlsx", "save it as CSV")])
def test_other_formats_say_how_to_get_a_csv_file(tmp_path, name, cause):
    with pytest.raises(FlockError, match="holds no tracking files"):
        measures_like(tmp_path)
    (tmp_path / name).write_bytes(b"\x89HDF")
    for path in (tmp_path / name, tmp_path):
        with pytest.raises(FlockError, match=cause):
            measures_like(path)
