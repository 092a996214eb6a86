"""python -m examples.video NAME FOLDER installs the zip, builds an example and renders it to NAME.mp4."""

import argparse
import importlib
from pathlib import Path

from scripts.clean_profile import install_in_clean_profile

from . import NAMES


def render_video(path: Path, width: int) -> None:
    """Of the open scene, by Blender's own FFmpeg."""
    import bpy

    render = bpy.context.scene.render
    # H.264 takes only even sizes.
    render.resolution_x, render.resolution_y = width // 2 * 2, width * 9 // 32 * 2
    if bpy.app.version >= (5, 0):
        render.image_settings.media_type = "VIDEO"
    render.image_settings.file_format, render.filepath = "FFMPEG", str(path)
    render.ffmpeg.format, render.ffmpeg.codec, render.ffmpeg.constant_rate_factor = "MPEG4", "H264", "PERC_LOSSLESS"
    bpy.ops.render.render(animation=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.video", description="Renders an example to a video.")
    parser.add_argument("example", choices=NAMES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--width", type=int, default=1280, help="in pixels, from 16 to 8192")
    arguments = parser.parse_args()
    if not 16 <= arguments.width <= 8192:
        parser.error(f"--width: {arguments.width} is not from 16 to 8192")
    path = arguments.folder.resolve() / f"{arguments.example}.mp4"
    install_in_clean_profile()
    importlib.import_module(f"examples.{arguments.example}").build()
    print(f"Rendering {path}", flush=True)
    render_video(path, arguments.width)


if __name__ == "__main__":
    main()
