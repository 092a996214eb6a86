"""Flying takes in other processes."""

import json
import operator
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

from flock_addon import FlockError, parse_shot, processes, simulate_many
from flock_addon.shot.keyed import LazyShapes
from flock_addon.take import finish
from tests.sets import emitter, flock, fly, ground, same_take, shot

ROOT = Path(__file__).parent.parent


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def started(monkeypatch, tmp_path):
    """The workers, whose scratch folder is in `tmp_path`."""
    start, found = subprocess.Popen, []
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: found.append(start(*a, **k)) or found[-1])
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return found


@pytest.mark.parametrize("workers", [1, 3])
def test_each_take_is_the_one_that_simulate_gives(workers):
    def data(seed=5, **settings):
        return shot(flock(), flock(emitter(9), name="few", **settings), frames=12, obstacles=[ground()], seed=seed)

    variations = [{}, {"seed": 2, "speed": 5}, {"cohesion": 3, "traits.levelling": 2}]
    expected = [data(), data(2, speed=5), data(weights={"cohesion": 3}, traits={"levelling": 2})]
    flights = simulate_many(parse_shot(data()), variations, flock="few", workers=workers)
    assert all(same_take(flight, fly(data_of_take)) for flight, data_of_take in zip(flights, expected, strict=True))


@pytest.mark.parametrize(
    ("variations", "options", "cause"),
    [
        ([{"sped": 1}], {}, "did you mean 'speed'"),
        ([{"speed": -1}], {}, "speed: must be"),
        ({"speed": 1}, {}, "a list of dicts"),
        ([{}], {"flock": "Gulls"}, "none named 'Gulls'"),
        ([{}], {"workers": 0}, "workers: must be"),
    ],
)
def test_bad_input_starts_no_process(started, variations, options, cause):
    with pytest.raises(FlockError, match=cause):
        simulate_many(parse_shot(shot()), variations, **options)
    assert not started


def test_cancelling_leaves_no_process_and_no_file(started, tmp_path):
    def cancel(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate_many(parse_shot(shot(frames=20_000)), [{}, {}], progress=cancel, workers=2)
    assert [process.poll() is None for process in started] == [False, False]
    assert not list(tmp_path.iterdir())


def test_a_worker_that_dies_is_reported(started, tmp_path):
    def kill(_):
        if list(tmp_path.glob("*/*.claimed")):
            started[0].kill()

    with pytest.raises(FlockError, match="A process that was flying takes stopped"):
        simulate_many(parse_shot(shot(frames=20_000)), [{}], progress=kill)


def test_a_fault_in_a_worker_is_told_in_its_own_words():
    with pytest.raises(FlockError, match="stopped: (?s:.*)ZeroDivisionError"), processes.Workers(1, 1) as workers:
        finish(workers.running(operator.truediv, [(0,)]))


@pytest.mark.parametrize("executable", [None, "", "missing/python", "blender", "a Python that cannot load"])
def test_with_no_python_to_start_the_takes_are_flown_here(executable, started, monkeypatch, tmp_path):
    if executable == "a Python that cannot load":
        monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    else:
        monkeypatch.setattr(sys, "executable", executable)
    flights = simulate_many(parse_shot(shot(frames=4)), [{"seed": 1}, {"seed": 2}])
    assert all(same_take(flight, fly(shot(frames=4, seed=seed))) for seed, flight in zip((1, 2), flights, strict=True))
    assert all(process.returncode for process in started)
    assert not list(tmp_path.iterdir())


def test_shapes_that_are_kept_on_disk_reach_a_worker(tmp_path):
    shapes = np.arange(24, dtype=np.float32).reshape(4, 2, 3)
    processes._write(LazyShapes(shapes.shape, lambda at: shapes[at], 24, "own"), tmp_path / "shared")
    assert processes._read(tmp_path / "shared").tolist() == shapes.tolist()


def test_a_script_is_run_once_and_its_workers_load_no_bpy(tmp_path):
    (tmp_path / "bpy.py").write_text("raise SystemExit('bpy was imported')")
    lines = ["import flock_addon as f", "open('runs', 'a').write('x')"]
    lines.append(f"print(len(f.simulate_many(f.parse_shot({shot(frames=3)}), [{{}}, {{}}])))")
    (tmp_path / "own.py").write_text("\n".join(lines))
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    result = subprocess.run([sys.executable, "own.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (result.stdout, result.stderr, (tmp_path / "runs").read_text()) == ("2\n", "", "x")


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_the_workers_end_with_the_command(tmp_path, name):
    def is_gone(pid):
        try:
            return not Path(f"/proc/{pid}/cmdline").read_bytes()
        except OSError:
            return True

    (scratch := tmp_path / "scratch").mkdir()
    (tmp_path / "shot.json").write_text(json.dumps(shot(frames=2000)))
    options = [tmp_path / "shot.json", "--want", "speed=5", "--workers", "2", "-o", tmp_path / "tuned.json"]
    with subprocess.Popen(
        [sys.executable, "-m", "flock_addon", "tune", *options],
        cwd=ROOT,
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits none
    ) as command:
        wait_until(lambda: len(list(scratch.glob("*/*.claimed"))) >= 2)
        workers = Path(f"/proc/{command.pid}/task/{command.pid}/children").read_text().split()
        command.send_signal(getattr(signal, name))
    wait_until(lambda: all(map(is_gone, workers)))
    assert len(workers) == 2 and not list(scratch.iterdir()) and not (tmp_path / "tuned.json").exists()
