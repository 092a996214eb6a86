import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flock_addon import FlockError, load_shot, parse_shot, save_shot, simulate
from flock_addon.shot.kinds import Faces
from tests.sets import box, emitter, flock, fly, same_take, shot

NAN = float("nan")
FULL = shot(
    flock(emitter(frame_end=9), name='Flöck "1"', weights={"goal": {"1": 0, "7.5": 2}}),
    frames=20,
    goals=[{"location": {"1": [9, 0, 5], "20": [9, 9, 5]}, "flocks": ['Flöck "1"']}],
    volumes=[{"size": [50, 50, 50]}],
    obstacles=[box((4, -1, 0), (5, 1, 9))],
)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (shot(flock(emitters=[])), r"flocks\[0\].emitters: .*no emitter"),
        (shot(flock(speed=NAN)), r"flocks\[0\].speed: .* not nan"),
        (shot(flock(roam=1e-300)), r"roam: must be 0 for no limit, or at least 0.001 m"),
        (shot(flock(speed=np.float64(-2))), r"speed: .* not -2.0$"),
        (shot(flock(name="Bats \ud83e")), r"flocks\[0\].name: .*surrogate"),
        (shot(paths=[{"points": [[0, 0, 0], [1e-300, 0, 0]]}]), r"points: a path needs two or more different"),
        (shot(flock(speed="8")), r"speed: must be a number"),
        (shot(flock(sped=8)), r"sped: unknown key; did you mean 'speed'"),
        (shot(flock(species="dodo")), r"species: must be one of bat"),
        (shot(flock(weights={"cohesion": {"x": 1}})), r"cohesion: must be keyed by frame number"),
        (shot(flock(emitter(2.5))), r"count: must be a whole number"),
        (shot(flock(emitter(10**9))), r"count: .*5,000,000"),
        (shot(flock(emitter(frame_start=9, frame_end=3))), r"emitters\[0\].frame_end"),
        (shot(flock(emitter(shape="mesh"))), r"faces: a mesh emitter needs"),
        (shot(obstacles=[box((0, 0, 0), (1, 1, NAN))]), r"obstacles\[0\].vertices\[1\]\[2\]"),
        (shot(obstacles=[box((0, 0, 0), (1, 1, 1), faces=[[0, 1, 2], [0, 1, 8]])]), r"faces\[1\]: vertex index 8"),
        (shot(goals=[{"on_arrival": "next", "next": "gone"}]), r"goals\[0\].next: there is no goal 'gone'"),
        (shot(goals=[{"flocks": ["gone"]}]), r"no flock named 'gone'"),
        (shot(version=2, novelty=1), r"version: 2 is from a newer Flock"),
        (shot(frames=0), r"frame_end: 0 is before"),
        ([], r"the shot: must be an object"),
    ],
)
def test_bad_input_names_its_cause(data, cause):
    with pytest.raises(FlockError, match=cause):
        parse_shot(data)


def test_the_limits_allow_a_million_boids_or_100_000_frames_but_not_both():
    assert parse_shot(shot(flock(emitter(1_000_000)))).boid_count == 1_000_000
    assert parse_shot(shot(frames=100_000)).frame_count == 100_000
    with pytest.raises(FlockError, match="GB of memory"):
        fly(shot(flock(emitter(1_000_000)), frames=100_000))


junk = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text("1a.", max_size=2), inner, max_size=2),
    max_leaves=6,
)


@given(st.randoms(use_true_random=False), st.lists(junk, min_size=8, max_size=8))
def test_junk_anywhere_is_read_or_refused_by_name(random, values):
    for value in values:
        data = holder = json.loads(json.dumps(FULL))
        while True:
            key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not isinstance(holder[key], dict | list) or random.random() < 0.3:
                break
            holder = holder[key]
        holder[key] = value
        try:
            assert parse_shot(data).flocks
        except FlockError as error:
            assert ": " in str(error)


def test_a_saved_shot_flies_the_same(tmp_path):
    save_shot(parse_shot(FULL), tmp_path / "shot.json")
    assert same_take(simulate(load_shot(tmp_path / "shot.json")), fly(FULL))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_notepad_files_load(tmp_path, encoding):
    text = json.dumps(FULL, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "shot.json").write_bytes(text.encode(encoding))
    assert load_shot(tmp_path / "shot.json").flocks[0].name == 'Flöck "1"'


@pytest.mark.parametrize(
    ("text", "cause"), [('{\n"fps": 24,\n"seed" 1}', "line 3"), ('{"fps": 1, "fps": 2}', "fps: .*twice")]
)
def test_broken_json_is_located(tmp_path, text, cause):
    (tmp_path / "shot.json").write_text(text)
    with pytest.raises(FlockError, match=cause):
        load_shot(tmp_path / "shot.json")


@given(st.lists(st.floats(0.2, 5), min_size=4, max_size=14), st.integers(0, 2), st.booleans())
def test_triangles_cover_a_concave_polygon_exactly(radii, axis, backwards):
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    vertices = np.roll(np.array([radii * np.cos(angles), radii * np.sin(angles), 0 * angles]).T, axis, axis=1)
    face = list(range(len(radii)))[:: -1 if backwards else 1]
    a, b, c = vertices[Faces().read([face], "").triangles(vertices)].transpose(1, 0, 2)
    area = np.linalg.norm(np.cross(vertices, np.roll(vertices, 1, axis=0)).sum(axis=0))
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() == pytest.approx(area)
