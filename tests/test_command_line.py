import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from flock_addon import FlockError, load_flight, save_flight
from flock_addon.files import replacing
from tests.sets import emitter, flock, fly, same_take, shot

ROOT = Path(__file__).parent.parent


def simulate(folder, data, output="flight.npz", **options):
    (folder / "shot.json").write_text(json.dumps(data))
    command = [sys.executable, "-m", "flock_addon", "simulate", folder / "shot.json", "-o", folder / output]
    return subprocess.run(command, cwd=ROOT, text=True, check=False, **(options or {"capture_output": True}))


def test_it_writes_what_the_api_flies(tmp_path):
    data = shot(flock(), flock(emitter(frame_end=30)), goals=[{"location": [15, 0, 5]}])
    result = simulate(tmp_path, data)
    assert (result.returncode, result.stderr) == (0, "")
    assert same_take(load_flight(tmp_path / "flight.npz"), fly(data))
    with np.load(tmp_path / "flight.npz", allow_pickle=False) as stored:
        assert stored["flock"].tolist() == [0] * 40 + [1] * 40


@pytest.mark.parametrize(
    ("data", "output", "cause"),
    [
        (shot(flock(sped=1)), "flight.npz", "sped"),
        (shot(flock(emitter(5_000_000)), frames=1_000_000), "flight.npz", "5,000,000 boids"),
        (shot(), "nowhere/flight.npz", "cannot write"),
        (shot(), "shot.json", "the shot file itself"),
    ],
)
def test_bad_input_exits_2_and_loses_nothing(tmp_path, data, output, cause):
    (tmp_path / "flight.npz").write_text("old")
    result = simulate(tmp_path, data, output)
    assert result.returncode == 2 and cause in result.stderr and result.stderr.count("\n") == 1
    assert (tmp_path / "flight.npz").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["flight.npz", "shot.json"]


def test_a_name_that_the_pipe_cannot_spell_is_no_failure(tmp_path):
    western = os.environ | {"PYTHONIOENCODING": "cp1252"}  # a pipe's encoding on Windows
    result = simulate(tmp_path, shot(frames=2), "Gdańsk.npz", capture_output=True, env=western)
    assert (result.returncode, result.stderr) == (0, "") and "Gda\\u0144sk.npz" in result.stdout
    assert len(load_flight(tmp_path / "Gdańsk.npz").alive) == 2


def test_a_folder_that_denies_writing_is_reported_at_once(tmp_path, monkeypatch):
    """No real folder denies root, which CI runs as."""
    flight, tries = fly(shot(frames=2)), []

    def deny(path, *_):
        tries.append(path)
        assert len(tries) == 1, "it tries again"
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "mkdir", deny)
    with pytest.raises(FlockError, match="cannot write .*Access is denied"):
        save_flight(flight, tmp_path / "flight.npz")


def test_a_file_is_drafted_in_a_folder_with_the_usual_rights(tmp_path):
    """On Windows a file keeps the rights of the folder that it was made in."""
    (usual := tmp_path / "usual").mkdir()
    with replacing(tmp_path / "flock.abc") as draft:
        draft.touch()
        assert draft.parent.parent == tmp_path.resolve() and draft.parent.stat().st_mode == usual.stat().st_mode


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no openpty")
def test_a_terminal_gets_a_progress_bar(tmp_path):
    reader, terminal = os.openpty()
    simulate(tmp_path, shot(frames=5), stderr=terminal, stdout=subprocess.DEVNULL)
    assert b"100%" in os.read(reader, 4096)


def test_a_flight_file_round_trips_and_a_newer_one_is_refused(tmp_path):
    flight, path = fly(shot(frames=5, fps=30)), tmp_path / "flight.npz"
    save_flight(flight, path)
    assert same_take(load_flight(path), flight) and load_flight(path).fps == 30
    np.savez(path, version=2)
    with pytest.raises(FlockError, match="newer Flock"):
        load_flight(path)
