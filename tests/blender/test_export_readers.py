"""Exports as read by Pixar's usd-core and Khronos's glTF validator, which `make test-long` installs."""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from baked_scenes import (
    METHODS,
    add_flock,
    baked,
    circling_flight,
    level_flight,
    module,
    parent_to_empty,
    positions,
    seen,
    write,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import key
from test_creatures import life
from test_export import round_trip
from test_models import armature_bird, fly

TOOLS = Path(__file__).parents[2] / ".venvs"
VALIDATE = """require("gltf-validator").validateBytes(new Uint8Array(require("fs").readFileSync(process.argv[1])))
    .then(report => console.log(JSON.stringify(report.issues.messages)))"""
long = pytest.mark.long
NO_READERS = "the readers are installed for Linux, and Wine cannot wait for them"


@pytest.fixture
def read_usd(tmp_path):
    if sys.platform == "win32":
        pytest.skip(NO_READERS)
    if not module("blender.export.formats").pxr_module("Usd"):
        pytest.skip("the 4.2 wheel has no pxr")

    def read(frames, name="flock.usdc"):
        """Exports, and gives the boids that show on each frame, by id."""
        bpy.ops.flock.export(filepath=str(path := tmp_path / name))
        command = [TOOLS / "usd/bin/python", "-I", Path(__file__).with_name("read_usd.py"), path, tmp_path / "out.json"]
        subprocess.run([*command, *map(str, frames)], check=True, env={})
        found = json.loads((tmp_path / "out.json").read_text(encoding="utf-8"))
        return [{int(number): SimpleNamespace(**boid) for number, boid in on_frame.items()} for on_frame in found]

    return read


@pytest.fixture
def a_few_are_many(monkeypatch):
    for name in ("plan", "staging"):
        monkeypatch.setattr(module(f"blender.export.{name}"), "MOST_EXACT_BOIDS", 0)


def assert_same(boids, shown, tolerance, metres=1):
    assert len(boids) == len(shown) > 0
    for boid in boids.values():
        nearest = min(shown, key=lambda other: np.linalg.norm(other.position * metres - boid.position))
        np.testing.assert_allclose(boid.vertices, nearest.vertices * metres, atol=tolerance)


@long
@pytest.mark.parametrize(("name", "metres"), [("flock.usdc", 1), ("flock.usda", 0.01)])
def test_a_point_instancer_is_the_bake_also_between_frames(name, metres, read_usd, a_few_are_many):
    bpy.context.scene.unit_settings.scale_length = metres
    flock, flight = add_flock(species="crow"), circling_flight(6, 12)
    flock.name, flight.size[:] = 'Ü "crows" 1/2', np.linspace(0.8, 1.2, 6)
    flight.alive[:3, 1] = flight.alive[8:, 4] = False
    write(flight, "INSTANCES")
    key(parent_to_empty(baked()), "location", {1: (0, 0, 1 / metres), 12: (0, 0, 1 / metres)})
    frames = [1, 3, 4, 5.3, 8, 9, 12]
    found = read_usd(frames, name)
    for frame, boids in zip(frames, found, strict=True):
        assert list(boids) == np.flatnonzero(flight.alive[int(frame) - 1]).tolist()
        assert_same(boids, seen(frame), 0.003, metres)
    for number, boid in found[2].items():
        moved = flight.positions[4, number] - flight.positions[3, number]
        np.testing.assert_allclose(boid.velocity, 24 * moved, atol=1e-3)
        assert boid.flock_speed == pytest.approx(24 * np.linalg.norm(moved), rel=0.05) and 0 <= boid.flock_phase < 1
        assert (boid.flock_id, boid.flock_state, boid.flock, boid.has_material) == (number, 0, flock.name, True)
    assert np.linalg.norm(found[4][4].velocity) > 10  # on its last frame
    shades, randoms = np.transpose([(sum(boid.displayColor), boid.flock_random) for boid in found[2].values()])
    assert np.corrcoef(shades, randoms)[0, 1] > 0.9 and shades.max() < 0.3


@long
@pytest.mark.parametrize("is_exact", [True, False])
def test_retiming_and_a_hero_are_in_usd_as_they_play(is_exact, read_usd, request):
    if not is_exact:
        request.getfixturevalue("a_few_are_many")
    flock = add_flock(species="crow")
    write(circling_flight(4, 12), "KEYFRAMES" if is_exact else "INSTANCES")
    module("blender.takes.heroes").promote(bpy.context.scene, flock, 2).delta_location.z = 3
    key(flock.flock.look, "time_scale", {1: 0.5, 4: 0, 6: 0, 9: 1.5})
    frames = [2, 5, 6, 9, 11]
    for frame, boids in zip(frames, read_usd(frames), strict=True):
        assert_same(boids, seen(frame), 0.005)
        assert boids[2].position[2] == pytest.approx(3)


@long
def test_followers_are_in_usd_with_ids_of_their_own(read_usd, a_few_are_many):
    add_flock(5, 8, "starling").flock.settings.followers = 3
    bpy.ops.flock.bake(method="INSTANCES")
    early, late = read_usd([2, 7])
    assert list(early) == list(late) and len(late) == 20
    played, written = positions(7), np.array([boid.position for boid in late.values()])
    assert np.linalg.norm(played[:, None] - written, axis=2).min(axis=0).max() < 0.02
    assert all(np.linalg.norm(boid.velocity) > 3 for boid in late.values())


@long
@pytest.mark.parametrize("method", METHODS)
def test_a_large_flock_lands_walks_and_pecks_in_usd(method, read_usd, a_few_are_many):
    radius = add_flock(species="pigeon").flock.settings.radius
    write(life(radius), method)
    frames = {2: "Beat", 11: "Flare", 18: "Land", 33: "Stand", 48: "Walk", 67: "Peck", 83: "TakeOff"}
    boids = {name: read_frames[0] for name, read_frames in zip(frames.values(), read_usd(frames), strict=True)}
    assert [boid.prototype for boid in boids.values()] == list(boids)
    for name in ("Stand", "Walk", "Peck"):
        x, y, z = np.transpose(boids[name].vertices) / radius
        assert abs(z.min()) < 0.04 and np.ptp(x) < 0.4 and (z[y < y.min() + 0.1].min() < 0.05) == (name == "Peck")


@long
@pytest.mark.parametrize("suffix", ["glb", "fbx", "abc", "usd"])
def test_in_a_large_flock_those_that_land_fold_and_the_rest_glide(suffix, tmp_path, a_few_are_many):
    radius, flight = add_flock(species="gull").flock.settings.radius, level_flight(12, 20, speed=0)
    flight.state[:, 0] = module("flight.arrays").Activity.PERCHED
    write(flight, "INSTANCES")
    round_trip(tmp_path, suffix)
    early, late = (np.array([np.ptp(boid.vertices, axis=0) for boid in seen(frame)]) / radius for frame in (17, 19))
    assert late[0, 0] < 0.4 < late[1:, 0].min() and 3 < np.isclose(early, late, atol=1e-4)[1:].all(axis=1).sum() < 11


def test_too_many_landing_boids_get_a_warning():
    add_flock()
    (flight := level_flight(301, 2)).state[:] = module("flight.arrays").Activity.PERCHED
    write(flight, "INSTANCES")
    plan_export, formats = module("blender.export.exporting").plan_export, module("blender.export.formats").FORMATS
    fbx, gltf = (
        " ".join(plan_export(bpy.context.scene, formats[suffix], True, True).losses()) for suffix in ("FBX", "GLTF")
    )
    assert "301 boids land" in fbx and "land" not in gltf


def test_without_pxr_each_boid_is_a_mesh(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(module("blender.export.exporting"), "pxr_module", lambda _: None)
    add_flock()
    write(level_flight(2, 2), "KEYFRAMES")
    bpy.ops.flock.export(filepath=str(path := tmp_path / "a.usda"))
    assert "no pxr module" in "".join(capfd.readouterr()) and path.read_text(encoding="utf-8").count("def Mesh") == 2


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 0, 0.01, 0.125, 0.41, 1.7, -0.3]), min_size=1, max_size=8), st.floats(-3, 3))
def test_a_loops_samples_follow_any_retiming(paces, start):
    poses, turns = list(np.float64([3, 1, 4, 1, 5, 9, 2, 6])), start + np.cumsum([0, *paces])
    frames, between = np.arange(len(turns)), np.linspace(0, len(paces), 50)
    played = np.interp(between, *module("blender.export.prototypes").cycled(poses, frames, turns))
    expected = np.interp(np.interp(between, frames, turns), np.arange(8) / 8, poses, period=1)
    np.testing.assert_allclose(played, expected, atol=1e-3)


@long
@pytest.mark.skipif(sys.platform == "win32", reason=NO_READERS)
@pytest.mark.parametrize("case", ["life", "stream", "model", "still"])
def test_khronos_finds_no_fault_in_gltf(case, tmp_path):
    if case == "model":
        fly(armature_bird(), 3)
    elif case == "life":
        write(life(add_flock(species="pigeon").flock.settings.radius), "KEYFRAMES")
    else:
        add_flock()
        (flight := circling_flight(101, 6)).alive[:3, 5] = False
        write(flight, "INSTANCES")
    bpy.ops.flock.export(filepath=str(path := tmp_path / "a.glb"), wings=case != "still")
    report = subprocess.run(["node", "-e", VALIDATE, path], cwd=TOOLS / "gltf", check=True, capture_output=True)
    assert [message for message in json.loads(report.stdout) if message["severity"] < 2] == []  # errors and warnings


@long
def test_a_small_flock_is_skeletons_that_land_walk_and_peck_as_the_bake_does(read_usd):
    flock = add_flock(species="pigeon")
    write(life(radius := flock.flock.settings.radius), "KEYFRAMES")
    frames = [2, 2.25, 11, 17.5, 18, 33, 48, 67, 83]
    for frame, boids in zip(frames, read_usd(frames), strict=True):
        assert_same(boids, seen(frame), 0.005 * radius)
        assert (boids[0].flock, boids[0].has_material) == (flock.name, True) and 0 <= boids[0].flock_phase < 1
