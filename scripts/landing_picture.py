"""Renders the strip of a landing and a take-off in docs/direction.md: python -m scripts.landing_picture FOLDER"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from .clean_profile import install_in_clean_profile
from .creature_pictures import daylight, module
from .gallery_pictures import rendered, save_within

CELL, COLUMNS, SAMPLES, MOST_BYTES = 256, 6, 12, 70_000
LANDING, LEAVING = (-22, -12, -5, 0, 5, 14), (-3, -1, 1, 3, 6, 10)  # frames from the touch, and from the leap
TAKE_OFF = 170
ROOF = {"vertices": [[40, -3, 0], [46, -3, 0], [46, 3, 0], [40, 3, 0]], "faces": [[0, 1, 2, 3]]}
SHOT = {
    "version": 1, "fps": 24, "frame_start": 1, "frame_end": TAKE_OFF + 24, "seed": 1,
    "flocks": [{"species": "pigeon", "emitters": [{"count": 1, "location": [-15, 0, 9], "direction": [1, 0, 0]}]}],
    "perches": [ROOF | {"leave_frame": TAKE_OFF}],
}  # fmt: skip


def baked(shot: dict[str, Any]) -> list[Any]:
    """The shot's boids in a new scene, in their finest detail."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "shot.json")).write_text(json.dumps(shot))
        bpy.ops.flock.import_shot(filepath=str(path))
    scene = bpy.context.scene
    module("roles").with_role(scene, "FLOCK")[0].flock.look.detail = "HIGH"
    daylight()
    bpy.ops.flock.bake(method="KEYFRAMES")
    for perch in module("roles").with_role(scene, "PERCH"):
        perch.hide_render = False
    return [obj for obj in scene.objects if "flock_id" in obj]


def frames_on_its_feet(boid: Any) -> np.ndarray:
    import bpy

    frames = np.arange(1, bpy.context.scene.frame_end + 1)
    return frames[module("bake.keyframes").read(boid, frames).state >= 5]


def strip(boid: Any, frames: list[int], width: float, yaw: float = 25, pitch: float = 8) -> Image.Image:
    """A camera goes with the boid, and sees so many metres."""
    import bpy
    from mathutils import Euler, Vector

    scene, rows = bpy.context.scene, -(-len(frames) // COLUMNS)
    sheet, turn = Image.new("RGB", (CELL * COLUMNS, CELL * rows)), Euler(np.radians((90 - pitch, 0, yaw)))
    scene.camera.data.ortho_scale, scene.camera.rotation_euler = width, turn
    for at, frame in enumerate(frames):
        scene.frame_set(frame)
        scene.camera.location = boid.matrix_world.translation + turn.to_matrix() @ Vector((0, 0.1 * width, 4 * width))
        sheet.paste(rendered(frame, CELL, SAMPLES, CELL), (at % COLUMNS * CELL, at // COLUMNS * CELL))
    return sheet


def main(folder: Path) -> None:
    install_in_clean_profile()
    (pigeon,) = baked(SHOT)
    import bpy

    slate = bpy.data.materials.new("Slate")
    slate.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (0.2, 0.17, 0.14, 1)
    module("roles").with_role(bpy.context.scene, "PERCH")[0].data.materials.append(slate)
    touch, leap = frames_on_its_feet(pigeon)[[0, -1]].tolist()
    frames = [touch + frame for frame in LANDING] + [leap + frame for frame in LEAVING]
    save_within(strip(pigeon, frames, 0.62), folder / "landing.jpg", MOST_BYTES, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
