import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon import load_shot, parse_shot, save_shot
from flock_addon.shot.fingerprint import fingerprint
from tests.sets import emitter, flock, ground, shot


def filled(*counts, sets=None, **more):
    return parse_shot(shot(flock(*map(emitter, counts), auto_followers=True) | more, **sets or {}))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 400_000), min_size=1, max_size=4), st.integers(0, 2))
def test_the_number_drawn_is_the_count(counts, followers):
    (birds,) = filled(*counts, followers=followers).flocks
    assert birds.count == min(sum(counts), 20_000)
    assert birds.count + birds.follower_count == sum(counts) * (1 + followers)
    assert [part.count for part in birds.emitters] == pytest.approx(
        [count * birds.count / sum(counts) for count in counts], abs=1
    )


@pytest.mark.parametrize(
    ("more", "simulated"),
    [
        ({"auto_followers": False}, 50_000),
        ({"body": "walker"}, 50_000),
        ({"sets": {"perches": [ground()]}}, 50_000),
        ({"sets": {"formations": [ground()]}}, 50_000),
        ({"simulated": 700}, 700),
    ],
)
def test_how_many_are_simulated(more, simulated):
    assert filled(50_000, **more).boid_count == simulated


def test_a_saved_shot_keeps_its_count_and_its_take(tmp_path):
    save_shot(million := filled(1_000_000), tmp_path / "shot.json")
    assert fingerprint(load_shot(tmp_path / "shot.json")) == fingerprint(million) != fingerprint(filled(900_000))
    assert fingerprint(filled(1_000_000, followers=1)) == fingerprint(million)


def test_an_emitter_that_is_not_filled_in_keeps_the_fingerprint_that_stored_checkpoints_have():
    (birds,) = parse_shot(shot(flock({"count": 400}))).flocks
    assert fingerprint(birds.emitters).hex().startswith("bad6b8")
