"""The Tune and Auditions panels."""

import ast
from pathlib import Path

import bpy
import numpy as np
import pytest

from flock_addon import load_shot, simulate_many
from tests.blender.baked_scenes import data_names, module, positions
from tests.blender.drawing import in_the_sidebar, sidebar, widget
from tests.blender.scenes import add_flock, add_goal, delete, exported, exported_flight, key
from tests.blender.test_modal_bake import press  # noqa: F401
from tests.sets import velocities


@pytest.fixture(autouse=True)
def flock(empty_scene):
    options = bpy.context.window_manager.flock_auditions
    options.takes, options.variety = 3, 0.5
    return add_flock(count=12, frames=24)[0]


def wish_for(flock, **measures):
    for name, value in measures.items():
        setattr(flock.flock.wish, f"use_{name}", True)
        setattr(flock.flock.wish, name, value)


def shown():
    return module("blender.tuning.auditions").round_in(bpy.context)


def in_order(points):
    return np.array(sorted(np.asarray(points).tolist()))


@pytest.mark.long
def test_tuning_meets_the_wish_in_any_unit_is_one_undo_step_and_makes_a_preset(tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.unit_settings.scale_length = 0.01
    flock = add_flock(count=12, frames=48)[0]
    wish_for(flock, speed=400)
    before = exported(tmp_path)
    bpy.ops.ed.undo_push()
    bpy.ops.flock.tune("EXEC_DEFAULT", True)
    assert np.linalg.norm(velocities(exported_flight(tmp_path)), axis=2).mean() == pytest.approx(4, rel=0.1)
    assert any(text.startswith("Speed: wanted 4.00, reached") for text in sidebar()["Tune"])
    assert widget("Tune", "Save as Species Preset…").operator == "flock.save_preset"
    bpy.ops.flock.save_preset(name="Tuned")
    preset = Path(bpy.utils.preset_paths("flock/species")[0], "Tuned.py")
    assert ast.literal_eval(preset.read_text())["speed"] == exported(tmp_path)["flocks"][0]["speed"]
    preset.unlink()
    bpy.ops.ed.undo()
    assert exported(tmp_path) == before


@pytest.mark.long
def test_tuning_leaves_keyed_and_pinned_settings(flock, tmp_path):
    key(flock.flock.settings, "speed", {1: 7})
    flock.flock.pins.alignment = True
    wish_for(flock, speed=3, polarisation=0.9)
    bpy.ops.flock.tune()
    tuned = exported(tmp_path)["flocks"][0]
    assert (flock.flock.settings.speed, tuned["weights"]["alignment"]) == (7, 1) and tuned["weights"]["wander"] != 1
    assert "Speed is keyed" in sidebar()["Pinned Settings"]
    assert "Speed is out of reach: the settings that move it are pinned or keyed" in sidebar()["Tune"]


def test_a_wish_is_needed_starts_near_the_flock_and_outdates_no_bake(flock):
    with pytest.raises(RuntimeError, match="Tick at least one measure"):
        bpy.ops.flock.tune()
    bpy.ops.flock.bake()
    wish = flock.flock.wish
    wish.use_speed = wish.use_arrivals = flock.flock.pins.spacing = True
    assert (wish.speed, wish.arrivals) == (flock.flock.settings.speed, 12) and "Arrivals" in sidebar()["Tune"]
    assert module("blender.takes.changes").changes(bpy.context.scene) == []


def test_tracks_fill_in_the_wish(flock, tmp_path):
    rows = [f"{frame};{bird};{frame * 20};{bird * 150}" for frame in range(30) for bird in range(6)]
    (tmp_path / "birds.csv").write_text("\n".join(["Frame;ID;X (cm);Y (cm)", *rows]))
    bpy.ops.flock.measure_file(filepath=str(tmp_path / "birds.csv"), fps=30)
    wish = flock.flock.wish
    assert wish.use_speed and (wish.speed, wish.spacing, wish.polarisation) == pytest.approx((6, 1.5, 1))
    with pytest.raises(RuntimeError, match="cannot read"):
        bpy.ops.flock.measure_file(filepath=str(tmp_path / "none.csv"))


@pytest.mark.parametrize(("chosen", "spacing"), [([""], 1.5), (["0.csv", "2.csv"], 3)])
def test_a_folder_or_some_of_its_files_fill_in_the_wish(flock, tmp_path, chosen, spacing):
    for bird in range(3):
        rows = [f"{frame / 10},{frame * 0.6},{bird * 1.5}" for frame in range(30)]
        (tmp_path / f"{bird}.csv").write_text("\n".join(["t,x,y", *rows]))
    files = [{"name": name} for name in chosen]
    bpy.ops.flock.measure_file(filepath=str(tmp_path / chosen[0]), directory=str(tmp_path), files=files)
    assert (flock.flock.wish.speed, flock.flock.wish.spacing) == pytest.approx((6, spacing))


@pytest.mark.parametrize("name", ["tune", "audition"])
def test_esc_ends_the_workers_and_changes_nothing(flock, press, name, tmp_path, monkeypatch):  # noqa: F811
    wish_for(flock, speed=4)
    before, subprocess, started = exported(tmp_path), module("processes").subprocess, []
    start = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])

    def use(button):
        while not started:
            assert button.send("TIMER") == "RUNNING_MODAL"
        assert button.send("ESC") == "CANCELLED"
        button.assert_cleared_away()

    press(use, name)
    assert all(process.poll() is not None for process in started)
    assert exported(tmp_path) == before and not shown()


@pytest.mark.long
def test_nothing_changes_until_a_take_is_chosen_and_then_the_bake_is_that_take(flock, tmp_path):
    add_goal((5, 0, 2))
    before = exported(tmp_path), data_names()
    bpy.ops.flock.audition()
    widget("Auditions", "Take 2").press()
    favourite = shown().sheet.takes[1]
    widget("Auditions", "More Like These").press()
    kept, _, chosen = shown().sheet.takes
    np.testing.assert_array_equal(kept.positions, favourite.positions)
    assert {"Round 2", "Take 1 (kept)"} < set(sidebar()["Auditions"]) and " of 12 arrived" in chosen.caption
    assert (exported(tmp_path), data_names()) == before
    (outside,) = simulate_many(load_shot(tmp_path / "out.json"), [chosen.variation])
    bpy.ops.flock.choose_take(number=3)
    bpy.ops.flock.bake()
    assert not shown() and np.array_equal(exported_flight(tmp_path).positions, outside.positions)
    np.testing.assert_allclose(in_order(positions(6)), in_order(chosen.positions[5]), atol=1e-4)


def test_under_a_lock_every_take_keeps_the_locked_frames():
    bpy.ops.flock.bake()
    bpy.ops.flock.lock(frame=10)
    bpy.ops.flock.audition()
    takes = shown().sheet.takes
    for take in takes:
        np.testing.assert_allclose(in_order(take.positions[9]), in_order(positions(10)), atol=1e-4)
    assert not np.allclose(takes[1].positions[-1], takes[2].positions[-1], atol=0.01)
    bpy.ops.flock.choose_take(number=2)
    bpy.ops.flock.bake()
    np.testing.assert_allclose(in_order(positions(24)), in_order(takes[1].positions[23]), atol=1e-4)


def test_mistakes_and_a_changed_scene_are_explained(flock, capfd):
    with pytest.raises(RuntimeError, match="No takes are on show"):
        bpy.ops.flock.choose_take(number=1)
    bpy.ops.flock.audition()
    with pytest.raises(RuntimeError, match="Click one or more takes"):
        bpy.ops.flock.more_like_these()
    with pytest.raises(RuntimeError, match="There is no take 4"):
        bpy.ops.flock.choose_take(number=4)
    add_goal((9, 0, 0))
    bpy.ops.flock.choose_take(number=2)
    assert "Changed since: goals" in capfd.readouterr().out
    bpy.ops.flock.audition()
    delete(flock)
    with pytest.raises(RuntimeError, match="was deleted"):
        bpy.ops.flock.choose_take(number=2)
    bpy.ops.wm.read_homefile(use_empty=True)
    assert not module("blender.tuning.auditions").Shown.round


@pytest.mark.parametrize("count", [2, 6, 7, 9])
def test_tiles_lie_apart_inside_the_view(count):
    with in_the_sidebar() as context:
        region = next(each for each in context.area.regions if each.type == "WINDOW")
        tiles = module("blender.tuning.tiles").tiles_in(context, context.area, region, count)
    covered = np.zeros((region.width, region.height), int)
    for x, y, width, height in tiles:
        covered[max(x, 0) : x + width, max(y, 0) : y + height] += 1
    assert covered.max() == 1 and covered.sum() == count * width * height > covered.size / 4
