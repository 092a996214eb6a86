"""The Bake button, which works in slices. Without a window no event arrives, so these tests send them."""

import re
from types import SimpleNamespace

import bpy
import numpy as np
import pytest

from tests.blender.baked_scenes import METHODS, data_names, module, positions
from tests.blender.drawing import Overlay, in_the_sidebar, sidebar
from tests.blender.previews import previewed
from tests.blender.scenes import add_flock, add_goal, key

STAGES = ["reading the scene", "flying", "checking", "writing"]


class Button:
    """A real Bake operator, invoked as in a window."""

    def __init__(self, operator, context):
        self.operator, self.timers, self.handlers, self.status = operator, [], [], None
        manager = Overlay(
            context.window_manager,
            modal_handler_add=self.handlers.append,  # a real one would outlive the operator
            event_timer_add=lambda seconds, window: self.timers.append(seconds) or seconds,
            event_timer_remove=self.timers.remove,
        )
        workspace = Overlay(context.workspace, status_text_set=lambda text: setattr(self, "status", text))
        self.context = Overlay(context, window_manager=manager, workspace=workspace)
        assert operator.invoke(self.context, SimpleNamespace(type="LEFTMOUSE")) == {"RUNNING_MODAL"}
        assert self.handlers == [operator] and len(self.timers) == 1

    def send(self, event):
        (result,) = self.operator.modal(self.context, SimpleNamespace(type=event))
        return result

    def run_until(self, stage):
        while stage not in (self.status or ""):
            assert self.send("TIMER") == "RUNNING_MODAL"

    def run_to_the_end(self):
        while (result := self.send("TIMER")) == "RUNNING_MODAL":
            pass
        return result

    def assert_cleared_away(self):
        assert not self.timers and self.status is None
        assert bpy.ops.flock.bake.poll() and sidebar()["Bake"][0] == "Bake"


@pytest.fixture
def press(monkeypatch):
    """Calls `use(button)` from within the operator's `execute`, the only time that Blender keeps one alive here."""
    slices = module("blender.ui.slices")
    monkeypatch.setattr(slices, "SLICE_SECONDS", 0)
    monkeypatch.setattr(slices, "bpy", Overlay(bpy, app=Overlay(bpy.app, background=False)))

    def pressed(use, name="bake", **options):
        failures = []

        def run(operator, _):
            try:
                with in_the_sidebar() as context:
                    use(Button(operator, context))
            except BaseException as failure:  # Blender would turn it into text
                failures.append(failure)
                operator._job.close()  # or Flock stays busy, and the next preview waits for ever

        with monkeypatch.context() as patch:
            patch.setattr(slices.SlicedOperator, "run", run)
            try:
                getattr(bpy.ops.flock, name)(**options)
            finally:
                for failure in failures:
                    raise failure

    return pressed


@pytest.fixture(autouse=True)
def goal(empty_scene):
    add_flock(count=4, frames=8)
    key(goal := add_goal((30, 0, 2)), "location", {1: (30, 0, 2), 8: (30, 9, 2)})
    return goal


@pytest.mark.parametrize("method", METHODS)
def test_it_shows_its_progress_and_gives_the_bake_that_the_function_gives(press, method, capfd):
    stages, shares = [], []

    def use(button):
        while (result := button.send("TIMER")) == "RUNNING_MODAL":
            stage, percent = re.fullmatch(r"Flock: (.+), (\d+)%\. Esc cancels", button.status).groups()
            if stage not in stages:
                shown = sidebar()
                assert shown["Bake"] == [f"{stage.capitalize()}… Esc cancels"] and "Take" not in shown
                assert shown["Bake"][0].factor == pytest.approx(int(percent) / 100, abs=0.0051)
                assert not bpy.ops.flock.bake.poll()
                stages.append(stage)
            shares.append(int(percent))
        assert result == "FINISHED"
        button.assert_cleared_away()

    press(use, method=method)
    assert stages == STAGES and shares == sorted(shares) and shares[0] < 10 and 90 < shares[-1] <= 100
    assert "Baked 4 boids over 8 frames" in capfd.readouterr().out
    assert bpy.data.objects["Bats"].flock.bake.method == method
    by_button = positions(8)
    bpy.ops.flock.clear_bake()
    result = module("take").finish(module("blender.takes.baking").baking_scene(bpy.context, method))
    assert result.summary.startswith("Baked 4 boids over 8 frames") and len(by_button) == 4
    np.testing.assert_array_equal(positions(8), by_button)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("stage", STAGES)
def test_esc_leaves_the_old_bake_the_frame_and_the_preview(press, stage, method):
    def use(button):
        button.run_until(stage)
        progress = module("blender.takes.progress").Progress
        while stage == "writing" and (progress.share < 0.9 or data_names() == names):  # until some is written
            assert button.send("TIMER") == "RUNNING_MODAL"
        assert button.send("ESC") == "CANCELLED"
        button.assert_cleared_away()

    scene = bpy.context.scene
    bpy.ops.flock.bake(method=method)
    old, names = positions(5), data_names()
    scene.flock.seed += 1
    bpy.context.window_manager.flock_preview.enabled = True
    press(use, method=method)
    assert scene.frame_current == 5 and data_names() == names and bpy.context.window_manager.flock_preview.enabled
    assert module("blender.takes.changes").changes(scene) == ["the seed"]
    np.testing.assert_array_equal(positions(5), old)


def test_the_view_can_be_turned_meanwhile_but_nothing_can_be_edited(press):
    def use(button):
        button.run_until("flying")
        status = button.status
        assert {button.send(event) for event in ("MIDDLEMOUSE", "WHEELUPMOUSE")} == {"PASS_THROUGH"}
        assert {button.send(event) for event in ("LEFTMOUSE", "G", "Z", "DEL")} == {"RUNNING_MODAL"}
        assert button.status == status and button.run_to_the_end() == "FINISHED"

    press(use)


@pytest.mark.parametrize("when", ["at once", "on a later frame"])
def test_an_error_is_reported_and_the_old_bake_stays(press, goal, when):
    def use(button):
        assert button.run_to_the_end() == "CANCELLED"
        button.assert_cleared_away()

    bpy.ops.flock.bake()
    old, names = positions(1), data_names()
    key(goal, "location", {1 if when == "at once" else 8: (1e12, 0, 0)})
    bpy.context.scene.frame_set(1)
    with pytest.raises(RuntimeError, match="'Goal', location"):
        press(use)
    assert data_names() == names
    np.testing.assert_array_equal(positions(1), old)


def test_finishing_turns_the_preview_off(press):
    def use(button):
        button.run_until("writing")
        assert options.enabled
        assert button.run_to_the_end() == "FINISHED"

    options = bpy.context.window_manager.flock_preview
    previewed()
    press(use)
    assert not options.enabled


@pytest.mark.parametrize("stage", STAGES)
def test_an_undo_from_elsewhere_cancels_it_and_the_old_bake_stays(press, stage):
    def use(button):
        button.run_until(stage)
        for handler in bpy.app.handlers.undo_pre:  # a real undo would free the operator that this test runs in
            handler(bpy.context.scene)
        assert data_names() == names and button.send("TIMER") == "CANCELLED"
        button.assert_cleared_away()

    bpy.ops.flock.bake()
    old, names = positions(5), data_names()
    bpy.context.scene.flock.seed += 1
    press(use)
    np.testing.assert_array_equal(positions(5), old)


def test_nothing_that_steps_through_the_scene_starts_during_a_render(monkeypatch):
    bpy.ops.flock.bake()
    operators = [
        getattr(bpy.ops.flock, name) for name in ("bake", "tune", "audition", "export", "update_look", "clear_bake")
    ]
    assert all(operator.poll() for operator in operators)
    rendering = Overlay(bpy.app, is_job_running=lambda kind: kind == "RENDER")
    monkeypatch.setattr(module("blender.ui.slices"), "bpy", Overlay(bpy, app=rendering))
    assert not any(operator.poll() for operator in operators)


def test_the_clear_button_asks_before_it_deletes_locked_frames_or_edited_keys():
    def question():
        asked = []
        manager = Overlay(bpy.context.window_manager, invoke_confirm=lambda *_, message, **__: asked.append(message))
        button = SimpleNamespace(execute=lambda _: asked.append(None))
        module("blender.ui.baking").FLOCK_OT_clear_bake.invoke(
            button, Overlay(bpy.context, window_manager=manager), None
        )
        return asked[0]

    bpy.ops.flock.bake()
    assert question() is None
    bpy.ops.flock.lock(frame=5)
    assert question() == "This deletes the locked frames up to 5."
    key(bpy.data.objects["Bats 0001"], "location", {7: (9, 9, 9)})
    assert question().endswith("and your keys on Bats 0001.")


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_an_export_shows_its_progress_and_esc_keeps_the_old_file(press, is_cancelled, tmp_path, monkeypatch):
    def use(button):
        button.run_until("exporting")
        assert sidebar()["Bake"] == ["Exporting… Esc cancels"]
        assert button.send("ESC") == "CANCELLED" if is_cancelled else button.run_to_the_end() == "FINISHED"
        button.assert_cleared_away()

    module("take").finish(module("blender.takes.baking").baking_scene(bpy.context, None))
    (path := tmp_path / "a.glb").write_text("old")
    operator = module("blender.ui.look").FLOCK_OT_export
    monkeypatch.setattr(operator, "invoke", lambda self, context, _: self.start(context))  # as after the file browser
    press(use, "export", filepath=str(path))
    assert list(tmp_path.iterdir()) == [path] and (path.read_bytes() == b"old") == is_cancelled
