"""Renders the gallery's pictures: python -m scripts.gallery_pictures FOLDER [EXAMPLE ...]"""

import importlib
import sys
import tempfile
from pathlib import Path

from PIL import Image

from .clean_profile import install_in_clean_profile

STILLS = {"murmuration": 45, "night_street": 100, "cave": 220, "square": 89, "geese": 100}  # frames
ANIMATED, ANIMATED_FRAMES = "murmuration", range(11, 251, 2)
MOST_STILL_BYTES, MOST_ANIMATED_BYTES = 245_000, 2_450_000


def rendered(frame: int, width: int, samples: int) -> Image.Image:
    import bpy

    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y, scene.cycles.samples = width, width * 9 // 16, samples
    scene.frame_set(frame)
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder, "frame.png"))
        bpy.ops.render.render(write_still=True)
        return Image.open(scene.render.filepath).convert("RGB")


def save_within(picture: Image.Image, path: Path, most_bytes: int, **options: object) -> None:
    """At the best quality that fits."""
    for quality in range(90, 0, -6):
        picture.save(path, quality=quality, **options)
        if path.stat().st_size <= most_bytes:
            return


def main(folder: Path, names: list[str]) -> None:
    install_in_clean_profile()
    for name in names:
        frame = STILLS[name]
        importlib.import_module(f"examples.{name}").build()
        save_within(rendered(frame, 1280, 16), folder / f"gallery_{name}.jpg", MOST_STILL_BYTES, optimize=True)
        if name == ANIMATED:
            first, *rest = (
                rendered(frame, 720, 8).resize((640, 360), Image.Resampling.LANCZOS) for frame in ANIMATED_FRAMES
            )
            duration = round(1000 * ANIMATED_FRAMES.step / 24)
            # Every frame is a key, since patching one from the last leaves blocks in a smooth sky.
            film = {"save_all": True, "append_images": rest, "duration": duration, "kmax": 1, "method": 6}
            save_within(first, folder / f"{name}.webp", MOST_ANIMATED_BYTES, **film)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(STILLS))
