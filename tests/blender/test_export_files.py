"""What an export does to the folder that it writes in."""

import os
import re
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from baked_scenes import add_flock, data_names, level_flight, module, write
from surfaces import ball_flock, feed, plain_image, shading, texture
from test_export import IMPORTERS

RED, GREEN, BLUE = np.eye(3).tolist()


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def export(path):
    bpy.ops.flock.export(filepath=str(path), point_instancer=path.suffix != ".usd")


def colour_in(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    IMPORTERS[path.suffix[1:]](str(path))
    return shading(bpy.data.materials[0])("Base Color")


def paint(graph, colour, path=None):
    feed(graph, "Base Color", texture(graph, image := plain_image(colour, path)))
    return image


@pytest.mark.parametrize("kind", ["file", "packed", "unsaved"])
@pytest.mark.parametrize("suffix", ["usdc", "usd", "fbx", "glb"])
def test_exports_side_by_side_keep_their_textures_and_the_artists(suffix, kind, tmp_path):
    (graph,), first, second = ball_flock(), tmp_path / f"first.{suffix}", tmp_path / f"second.{suffix}"
    plain_image(RED, artists := tmp_path / "textures" / "diffuse.png")
    before = artists.read_bytes()
    for at, (path, colour) in enumerate([(first, RED), (second, GREEN), (first, BLUE)]):
        image = paint(graph, colour, None if kind == "unsaved" else tmp_path / str(at) / "diffuse.png")
        if kind == "packed":
            image.pack()
            Path(image.filepath).unlink()
        export(path)
    files, images = contents(tmp_path).keys(), bpy.data.images.keys()
    export(first)
    assert (contents(tmp_path).keys(), bpy.data.images.keys()) == (files, images)
    assert artists.read_bytes() == before and image.is_dirty == (kind == "unsaved")
    np.testing.assert_allclose([colour_in(first), colour_in(second)], [BLUE, GREEN], atol=0.01)


def test_every_tile_of_an_image_goes_beside_usd(tmp_path):
    (graph,) = ball_flock()
    plain_image(RED, tmp_path / "textures" / "skin.1002.png")
    plain_image(GREEN, tmp_path / "model" / "skin.1002.png")
    image = paint(graph, BLUE, tmp_path / "model" / "skin.1001.png")
    image.source = "TILED"
    image.reload()
    export(path := tmp_path / "a.usda")
    (name,) = re.findall(r"inputs:file = @(.*)@", path.read_text(encoding="utf-8"))
    for tile in ("1001", "1002"):
        written = tmp_path / name.replace("<UDIM>", tile)
        assert written.read_bytes() == (tmp_path / "model" / f"skin.{tile}.png").read_bytes()


@pytest.mark.parametrize("fault", ["exporter", "last step", "textures is a file"])
def test_a_failed_export_leaves_everything_as_it_was(fault, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("it broke")

    paint(ball_flock()[0], BLUE)
    (path := tmp_path / "a.usd").write_text("old")
    if fault == "textures is a file":
        (tmp_path / "textures").write_text("notes")
    elif fault == "exporter":
        monkeypatch.setattr(module("blender.export.exporting"), "_working_in", fail)
    else:
        monkeypatch.setattr(module("files"), "_replace", fail)
    before = contents(tmp_path), data_names(), bpy.data.images.keys()
    with pytest.raises(RuntimeError, match="cannot write .*(it broke|textures: it is not a folder)"):
        export(path)
    assert (contents(tmp_path), data_names(), bpy.data.images.keys()) == before


@pytest.mark.parametrize("suffix", IMPORTERS)
def test_a_japanese_folder_takes_an_export_twice_and_holds_nothing_else(suffix, tmp_path):
    paint(ball_flock()[0], BLUE)
    (folder := tmp_path / "鳥 é").mkdir()
    export(path := folder / f"群れ.{suffix}")
    path.chmod(0o664)
    mode = path.stat().st_mode
    export(path)
    expected = {path.name, "textures", "diffuse.png"} if "usd" in suffix else {path.name}
    assert {file.name for file in contents(folder)} == expected and path.stat().st_mode == mode
    assert path.read_bytes().startswith(b"PXR-USDC") == ("usd" in suffix)


@pytest.mark.skipif(sys.platform == "win32", reason="few users may make links")
def test_usd_that_is_written_through_a_link_opens_from_both_folders(tmp_path):
    paint(ball_flock()[0], BLUE)
    (tmp_path / "store").mkdir()
    os.symlink(tmp_path / "store" / "v1.usdc", link := tmp_path / "latest.usdc")
    export(link)
    np.testing.assert_allclose([colour_in(link), colour_in(link.readlink())], [BLUE] * 2, atol=0.01)


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere an open file can be replaced")
def test_a_file_that_is_open_is_refused_in_words(tmp_path):
    paint(ball_flock()[0], BLUE)
    (path := tmp_path / "a.usdc").write_text("old")
    with path.open(), pytest.raises(RuntimeError, match="another program has it open"):
        export(path)
    assert contents(tmp_path) == {path: b"old"}


@pytest.mark.parametrize("instancer", [True, False])
def test_a_japanese_name_is_kept_in_usd(instancer, tmp_path):
    add_flock().name = "椋鳥の群れ"
    write(level_flight(2, 2), "KEYFRAMES")
    bpy.ops.flock.export(filepath=str(path := tmp_path / "a.usda"), point_instancer=instancer)
    assert re.search(r'def (PointInstancer|Xform) "椋鳥の群れ', path.read_text(encoding="utf-8"))
