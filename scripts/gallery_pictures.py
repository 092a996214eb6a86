"""Renders the gallery's pictures: python -m scripts.gallery_pictures FOLDER [EXAMPLE ...]"""

import importlib
import sys
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from .clean_profile import install_in_clean_profile

# Frames.
STILLS = {
    "murmuration": 125,
    "million": 60,
    "night_street": 100,
    "cave": 220,
    "square": 110,
    "geese": 100,
    "title": 390,
}
ANIMATED = {"murmuration": range(41, 241, 2), "belfry": range(1, 241)}
STILL_SETS = {"belfry"}  # where only the flock moves, and nothing mirrors it
MOST_STILL_BYTES, MOST_ANIMATED_BYTES = 245_000, 2_450_000
FILM_SIZE, FILM_MARGIN = (640, 360), 12  # pixels; the margin is for wings and blur


def rendered(frame: int, width: int, samples: int, height: int = 0) -> Image.Image:
    import bpy

    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = width, height or width * 9 // 16
    scene.cycles.samples = samples
    scene.frame_set(frame)
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder, "frame.png"))
        bpy.ops.render.render(write_still=True)
        return Image.open(scene.render.filepath).convert("RGB")


def flock_box(frame: int) -> tuple[int, int, int, int]:
    """The film's pixels that baked boids cover: left, top, right and bottom."""
    import bpy
    from bpy_extras.object_utils import world_to_camera_view

    scene = bpy.context.scene
    scene.frame_set(frame)
    baked = {part for obj in scene.objects if obj.flock.role == "FLOCK" for part in obj.flock.bake.collection.objects}
    points = []
    for item in bpy.context.evaluated_depsgraph_get().object_instances:
        if (item.parent or item.object).original in baked and item.object.type == "MESH":
            vertices = item.object.data.vertices[:][::50] if item.matrix_world.median_scale else []
            points += [
                world_to_camera_view(scene, scene.camera, item.matrix_world @ vertex.co)[:2] for vertex in vertices
            ]
    pixels = (np.array(points) * (1, -1) + (0, 1)) * FILM_SIZE
    corners = np.clip([pixels.min(axis=0) - FILM_MARGIN, pixels.max(axis=0) + FILM_MARGIN], 0, FILM_SIZE)
    left, top, right, bottom = corners.astype(int).ravel().tolist()
    return left, top, right, bottom


def over_still_set(frames: range) -> Iterator[Image.Image]:
    """Renders only where the flock is or has just been, which takes a fraction of the time."""
    import bpy

    render, (width, height) = bpy.context.scene.render, FILM_SIZE
    picture = rendered(frames[0], width, 8)
    yield picture.copy()
    render.use_border = True
    for frame, boxes in zip(frames[1:], pairwise(map(flock_box, frames)), strict=True):
        (left, top, _, _), (_, _, right, bottom) = map(min, *boxes), map(max, *boxes)
        render.border_min_x, render.border_max_x = (left - 1) / width, (right + 1) / width
        render.border_min_y, render.border_max_y = 1 - (bottom + 1) / height, 1 - (top - 1) / height
        picture.paste(rendered(frame, width, 8).crop((left, top, right, bottom)), (left, top))
        yield picture.copy()


def save_within(picture: Image.Image, path: Path, most_bytes: int, **options: object) -> None:
    """At the best quality that fits."""
    for quality in range(90, 0, -6):
        picture.save(path, quality=quality, **options)
        if path.stat().st_size <= most_bytes:
            return


def save_film(name: str, path: Path) -> None:
    frames = ANIMATED[name]
    film = {"save_all": True, "duration": round(1000 * frames.step / 24)}
    if name in STILL_SETS:
        first, *rest = over_still_set(frames)
        # Only the pixels that change are stored, so it is small without loss.
        first.save(path, append_images=rest, lossless=True, kmax=0, method=4, **film)
    else:
        first, *rest = (rendered(frame, 720, 8).resize(FILM_SIZE, Image.Resampling.LANCZOS) for frame in frames)
        # Every frame is a key, since patching one from the last leaves blocks in a smooth sky.
        save_within(first, path, MOST_ANIMATED_BYTES, append_images=rest, kmax=1, method=6, **film)


def main(folder: Path, names: list[str]) -> None:
    install_in_clean_profile()
    for name in names:
        importlib.import_module(f"examples.{name}").build()
        if name in STILLS:
            still = rendered(STILLS[name], 1280, 16)
            save_within(still, folder / f"gallery_{name}.jpg", MOST_STILL_BYTES, optimize=True)
        if name in ANIMATED:
            save_film(name, folder / f"{name}.webp")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(STILLS | ANIMATED))
