"""python -m examples.demo FOLDER installs the zip, bakes the street, saves it and renders stills."""

import sys
from pathlib import Path

from scripts.clean_profile import install_in_clean_profile

STILLS = {  # camera, what it looks at, lens
    "moon": ((-0.5, 6, 1.3), (0, 60, 13), 26),
    "pillars": ((3, 20, 1.6), (-1, 36, 6), 28),
}
CLOSE, FRAME = 0.36, 48  # metres from the lens, on that frame
LIT = (2.5, 23, 4)  # where a lamp shines in a bat's face


def follow_one_past_the_lens() -> None:
    """A camera stands beside the way of a bat, and pans with it."""
    import bpy
    from mathutils import Vector

    from .stage import camera

    scene = bpy.context.scene
    (flock,) = (obj for obj in scene.objects if obj.flock.role == "FLOCK")
    flying = (obj for obj in flock.flock.bake.collection.objects if not obj.hide_render)
    bat = min(flying, key=lambda obj: (obj.location - Vector(LIT)).length)
    lens = camera.fixed(bat.location + CLOSE * Vector((0.3, -0.95, -0.1)), bat.location, 35)
    lens.data.clip_start, lens.constraints.new("TRACK_TO").target = 0.02, bat
    scene.render.motion_blur_shutter = 0.04
    bpy.ops.flock.update_look()  # detail goes by size on screen


def main(folder: Path) -> None:
    install_in_clean_profile()
    import bpy

    from . import night_street
    from .stage import camera

    def render(name: str) -> None:
        scene.render.filepath = str(folder / f"demo_{name}.png")
        bpy.ops.render.render(write_still=True)

    folder.mkdir(parents=True, exist_ok=True)
    night_street.build(count=1000, frames=96, method="KEYFRAMES")
    scene = bpy.context.scene
    scene.render.resolution_percentage, scene.cycles.samples = 75, 8
    scene.frame_set(FRAME)
    for name, view in STILLS.items():
        camera.fixed(*view)
        render(name)
    follow_one_past_the_lens()
    render("close")
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "demo.blend"), compress=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
