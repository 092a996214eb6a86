"""python -m examples.demo FOLDER installs the zip, bakes the street, saves it and renders stills."""

import sys
from pathlib import Path

from scripts.clean_profile import install_in_clean_profile

STILLS = {  # camera, what it looks at, lens
    "moon": ((-0.5, 6, 1.3), (0, 60, 13), 26),
    "pillars": ((3, 20, 1.6), (-1, 36, 6), 28),
}


def main(folder: Path) -> None:
    install_in_clean_profile()
    import bpy

    from . import night_street
    from .stage import camera

    folder.mkdir(parents=True, exist_ok=True)
    night_street.build(count=1000, frames=96, method="KEYFRAMES")
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "demo.blend"), compress=True)
    scene = bpy.context.scene
    scene.render.resolution_percentage, scene.cycles.samples = 75, 8
    scene.frame_set(48)
    for name, view in STILLS.items():
        camera.fixed(*view)
        scene.render.filepath = str(folder / f"demo_{name}.png")
        bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
