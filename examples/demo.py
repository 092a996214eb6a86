"""python -m examples.demo FOLDER installs the zip, bakes the street, saves it and renders stills."""

import sys
from pathlib import Path

from scripts.clean_profile import install_in_clean_profile


def main(folder: Path) -> None:
    install_in_clean_profile()
    import bpy

    from . import night_street, stage

    folder.mkdir(parents=True, exist_ok=True)
    night_street.build()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "demo.blend"), compress=True)
    scene = bpy.context.scene
    for name, (frame, *view) in night_street.STILLS.items():
        stage.camera(*view)
        scene.frame_set(frame)
        scene.render.filepath = str(folder / f"demo_{name}.png")
        bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
