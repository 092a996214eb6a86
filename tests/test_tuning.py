"""Tuning to measures, and auditions, outside Blender."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_addon import FlockError, load_shot, parse_shot, save_flight, simulate, tune
from flock_addon.analysis.over_time import series
from flock_addon.analysis.summary import medians
from flock_addon.shot.species import SPECIES
from flock_addon.tuning.auditions import next_round
from flock_addon.tuning.batch import Subject
from flock_addon.tuning.cmaes import CMAES
from flock_addon.tuning.genes import Genes
from flock_addon.tuning.trials import Judge
from flock_addon.tuning.variations import varied
from tests.sets import SEED, emitter, flock, fly, shot

ROOT = Path(__file__).parent.parent


def run(folder, command, data, *options):
    (folder / "shot.json").write_text(json.dumps(data))
    command = [sys.executable, "-m", "flock_addon", command, folder / "shot.json", *options]
    return subprocess.run(command, cwd=ROOT, text=True, capture_output=True, check=False)


def measured(data):
    return medians(series(data, simulate(data), 0))


@pytest.mark.long
def test_like_recovers_hidden_settings_on_a_new_seed_and_changes_nothing_else(tmp_path):
    def data(**hidden):
        return shot(flock(emitter(80), **hidden), flock(emitter(2, (0, 300, 5)), species="goose"), frames=120)

    hidden = data(speed=6, spacing=4.5, weights={"separation": 1.5, "alignment": 1.5})
    save_flight(fly(hidden), tmp_path / "like.npz")
    result = run(tmp_path, "tune", data(), "--like", tmp_path / "like.npz", "-o", tmp_path / "tuned.json")
    assert (result.returncode, result.stderr) == (0, "") and "wanted  reached" in result.stdout
    wanted, reached = (
        measured(parse_shot(hidden)),
        measured(replace(load_shot(tmp_path / "tuned.json"), seed=SEED + 50)),
    )
    assert [reached[name] / wanted[name] for name in ("speed", "spacing")] == pytest.approx([1, 1], abs=0.1)
    assert reached["polarisation"] == pytest.approx(wanted["polarisation"], abs=0.05)
    given, tuned = (json.loads((tmp_path / name).read_text()) for name in ("shot.json", "tuned.json"))
    tuned["flocks"][0] = {"species": "bat", "speed": 8, "emitters": tuned["flocks"][0]["emitters"]}
    assert tuned == given


@pytest.mark.long
def test_a_wish_out_of_reach_is_named_with_any_number_of_workers_and_pins_hold():
    small = parse_shot(shot(flock(emitter(20)), frames=12))
    one, three = (tune(small, {"spacing": 0.05}, pin=["speed", "separation"], workers=count) for count in (1, 3))
    assert (one.changes, one.reached) == (three.changes, three.reached)
    assert one.missed == ("spacing",) and "Lower their Wingspan" in one.warnings[0]
    assert one.changes and not one.changes.keys() & {"speed", "weights.separation"}


def test_like_takes_several_files_and_never_overwrites_one(tmp_path):
    (folder := tmp_path / "birds").mkdir()
    for bird in range(3):
        (folder / f"{bird}.csv").write_text("t,x,y\n" + "".join(f"{at},{at * 6},{bird}\n" for at in range(9)))
    first, *others = sorted(folder.iterdir())
    options = ["--like", first, "--like", *others, "--workers", "1", "-o", tmp_path / "tuned.json"]
    result = run(tmp_path, "tune", shot(flock(emitter(3)), frames=3), *options)
    assert result.returncode == 0 and "3 tracks" in result.stdout
    result = run(tmp_path, "tune", shot(frames=3), "--like", folder, "-o", first)
    assert result.returncode == 2 and first.read_text().startswith("t,x,y")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "say what is wanted"),
        (["--want", "spcing=1"], "did you mean 'spacing'"),
        (["--want", "polarisation=1.5"], "polarisation: must be"),
        (["--want", "speed=nan"], "speed: must be"),
        (["--want", "speed=5", "--pin", "sped"], "did you mean 'speed'"),
        (["--want", "arrivals=5"], "no last goal"),
        (["--like", "none.csv"], "cannot read none.csv"),
    ],
)
def test_bad_input_exits_2_and_keeps_the_output(tmp_path, options, cause):
    (tmp_path / "tuned.json").write_text("old")
    result = run(tmp_path, "tune", shot(frames=3), *options, "-o", tmp_path / "tuned.json")
    assert result.returncode == 2 and cause in result.stderr and len(result.stderr.splitlines()) == 1
    assert (tmp_path / "tuned.json").read_text() == "old"


def test_a_wish_must_be_a_dict():
    with pytest.raises(FlockError, match="a dict of measures"):
        tune(parse_shot(shot()), ["speed"])


@pytest.mark.parametrize("fault", [{"crowding": 0.05}, {"pull": 9}, {"peak_pull": 20}, {"crossings": 2}])
def test_an_ugly_flight_that_meets_the_wish_loses_to_a_good_one_that_just_misses(fault):
    good = {"speed": 5, "crowding": 0, "pull": 1, "peak_pull": 2, "crossings": 0, "arrivals": 0, "group_share": 1}
    judge = Judge({"speed": 5}, 100, good)
    assert judge.cost(good) < judge.cost(good | {"speed": 5.6}) < judge.cost(good | fault)


def test_cma_es_finds_the_bottom_of_a_narrow_slanted_valley():
    strategy = CMAES(np.zeros(4), np.eye(4), 8, np.random.default_rng(SEED))
    for _ in range(200):
        points = strategy.ask()
        strategy.tell(points, ((points - 2) ** 2).sum(axis=1) + 100 * (points - 2).sum(axis=1) ** 2)
    assert strategy.mean == pytest.approx([2] * 4, abs=0.01)


@settings(max_examples=30)
@given(st.sampled_from(list(SPECIES)), st.integers(0, 999))
def test_any_genes_give_a_valid_shot_in_which_a_key_of_zero_stays_zero(species, seed):
    parsed = parse_shot(shot(flock(species=species, roam=20, weights={"wander": {"1": 0, "9": 2}})))
    genes = Genes(parsed, 0)
    variation = genes.variation(np.random.default_rng(seed).normal(0, 5, len(genes.names)))
    assert varied(parsed, 0, variation).flocks[0].weights.wander.values[0] == 0


def test_variety_goes_from_seeds_only_to_bold_changes_round_the_favourites():
    subject, favourite = Subject(parse_shot(shot())), {"seed": 7, "spacing": 9.0}
    calm, mild, bold = (next_round(subject, [favourite], 9, variety, ["wander"]) for variety in (0, 0.15, 1))
    assert calm[0] == mild[0] == bold[0] == favourite and len({take["seed"] for take in calm}) == 9
    assert all(take | {"seed": 7} == favourite for take in calm)
    mild_steps, bold_steps = (np.abs(np.log([take["spacing"] / 9 for take in takes])) for takes in (mild, bold))
    assert 0 < mild_steps.max() < 0.25 and bold_steps.mean() > 3 * mild_steps.mean()
    assert not any("weights.wander" in take for take in bold)


@pytest.mark.long
def test_audition_draws_the_takes_and_writes_each_as_a_shot(tmp_path):
    image = pytest.importorskip("matplotlib.image")
    data = shot(frames=24, goals=[{"location": [6, 0, 5]}])
    result = run(tmp_path, "audition", data, "--takes", "4", "-o", tmp_path / "round.png")
    assert result.returncode == 0 and result.stdout.count(" of 40 arrived") == 4
    dark = image.imread(tmp_path / "round.png")[..., :3].max(axis=2) < 0.3
    assert all(part.sum() > 500 for half in np.array_split(dark, 2) for part in np.array_split(half, 2, axis=1))
    ends = [simulate(load_shot(tmp_path / f"round_{number}.json")).positions for number in range(1, 5)]
    assert np.array_equal(ends[0], fly(data).positions) and len({end.tobytes() for end in ends}) == 4
