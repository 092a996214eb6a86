"""Choosing a species in the panel, and its traits."""

import bpy
import pytest

from tests.blender.drawing import sidebar, widget
from tests.blender.scenes import add_flock, exported
from tests.blender.test_changes_and_report import changes


@pytest.mark.parametrize("scale", [1, 0.01])
def test_the_panel_keeps_what_the_artist_changed_and_gives_the_rest_of_the_new_species(tmp_path, capfd, scale):
    bpy.context.scene.unit_settings.scale_length = scale
    settings = add_flock(species="pigeon")[0].flock.settings
    add_flock(species="fish")
    settings.speed, settings.neighbours = 4 / scale, 3
    bpy.context.view_layer.objects.active = settings.id_data
    assert "Fish" in widget("Flocks", "Pigeon").choices
    bpy.ops.flock.set_species(species="fish")
    changed, fish = exported(tmp_path)["flocks"]
    different = {name for name in fish if fish[name] != changed[name]} - {"name", "emitters", "roam"}
    assert different == {"speed", "neighbours"} and (changed["speed"], changed["neighbours"]) == (4, 3)
    assert "Kept your Speed, Neighbours" in capfd.readouterr().out
    bpy.ops.flock.set_species(species="fish", keep_changes=False)
    assert exported(tmp_path)["flocks"][0]["speed"] == fish["speed"]


@pytest.mark.parametrize(("species", "speed"), [("bat", 8), ("pigeon", 13)])
def test_a_speed_that_was_never_set_is_that_of_the_first_release(tmp_path, species, speed):
    add_flock(species=species)[0].flock.settings.property_unset("speed")
    bpy.context.object.flock.version = 1
    assert exported(tmp_path)["flocks"][0]["speed"] == speed


def test_the_panel_shows_the_traits_that_the_species_has():
    add_flock(species="starling")
    assert "Folds" in sidebar()["Species Traits"] and "Column Sway" not in sidebar()["Species Traits"]


def test_a_trait_reaches_the_shot_file_and_back_and_outdates_a_bake(tmp_path):
    flock, _ = add_flock(count=4, frames=6)
    bpy.ops.flock.bake()
    flock.flock.traits.levelling = 2.5
    assert changes() == ["flocks"]
    bpy.ops.flock.export_shot(filepath=str(tmp_path / "own.json"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.flock.import_shot(filepath=str(tmp_path / "own.json"))
    assert exported(tmp_path)["flocks"][0]["traits"]["levelling"] == 2.5
