"""Species of the artist's own."""

from pathlib import Path

import bpy
import pytest

from tests.blender.scenes import add_flock, exported


@pytest.fixture
def save():
    folder = Path(bpy.utils.user_resource("SCRIPTS", path="presets/flock/species", create=True))

    def saved(name):
        bpy.ops.flock.save_preset(name=name)
        return next(folder.glob("*.py"))

    yield saved
    for path in folder.glob("*.py"):
        path.unlink()


def species(folder, at=0):
    return {name: value for name, value in exported(folder)["flocks"][at].items() if name not in ("name", "emitters")}


@pytest.mark.parametrize("scale", [1, 0.01])
def test_a_preset_gives_the_active_flock_the_same_real_animal(tmp_path, save, scale):
    flock, _ = add_flock(species="pigeon")
    settings = flock.flock.settings
    settings.speed, settings.radius, settings.view_angle, settings.body = 5, 0.6, 2, "hoverer"
    settings.restlessness, settings.hunts = 0.5, True
    settings.find_routes, settings.neighbours, flock.flock.weights.leader = False, 3, 2.5
    flock.flock.traits.waves_angle = 1.5
    wanted, path = species(tmp_path), save('Émile\'s "crow"')
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.unit_settings.scale_length = scale
    add_flock()
    flock, _ = add_flock(species="starling")
    other = species(tmp_path)
    bpy.ops.flock.apply_preset(filepath=str(path))
    assert (species(tmp_path), species(tmp_path, 1)) == (other, wanted)
    assert flock.flock.settings.radius == pytest.approx(0.6 / scale)


def test_applying_is_one_undo_step_and_a_preset_can_be_removed(tmp_path, save):
    add_flock(species="pigeon")
    path = save("Big Crow")
    add_flock()
    before = species(tmp_path, 1)
    bpy.ops.ed.undo_push()
    bpy.ops.flock.apply_preset("EXEC_DEFAULT", True, filepath=str(path))
    assert species(tmp_path, 1) != before
    bpy.ops.ed.undo()
    assert species(tmp_path, 1) == before
    bpy.ops.flock.save_preset(name="Big Crow", remove_name=True)
    assert not path.exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import bpy", "is not a species preset"),
        ("{'version': 2, 'feathers': 9}", "newer version"),
        ("{'version': 1, 'species': 'pigeon', 'speed': -1}", "Preset 'crow', speed: must be"),
    ],
)
def test_a_bad_preset_is_named_and_changes_nothing(tmp_path, text, message):
    add_flock()
    before = species(tmp_path)
    (tmp_path / "crow.py").write_text(text)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.flock.apply_preset(filepath=str(tmp_path / "crow.py"))
    assert species(tmp_path) == before


def test_settings_that_cannot_fly_are_not_saved(save):
    add_flock()[0].flock.settings.speed = 0
    with pytest.raises(RuntimeError, match="speed: must be"):
        save("Stone")
    assert not bpy.utils.preset_find("Stone", "flock/species")
