"""Renders the pictures of docs/creatures.md: python -m scripts.creature_pictures FOLDER [SPECIES ...]"""

import importlib
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from .clean_profile import MODULE, install_in_clean_profile
from .gallery_pictures import rendered, save_within

WIDTH, HEIGHT, SAMPLES, MOST_BYTES = 1280, 400, 12, 70_000
STRIPS, STRIP_POSES = ("bat", "pigeon"), 8


class View(NamedTuple):
    clip: str
    pose: int
    yaw: float  # degrees round from the nose
    pitch: float  # degrees above


FLYING, GLIDING, STANDING = View("FLAP", 4, 38, 8), View("GLIDE", 0, 20, 62), View("STAND", 0, 62, 12)
VIEWS = {
    "bat": (View("FLAP", 4, 22, 24), GLIDING._replace(pitch=-50), View("STAND", 0, 35, 18)),
    "fish": (View("FLAP", 4, 40, 8), View("FLAP", 10, 80, 70), View("GLIDE", 0, 90, 0)),
}


def module(name: str) -> Any:
    return importlib.import_module(f"{MODULE}.blender.{name}")


def daylight() -> None:
    """A pale sky, the sun to one side, and a camera without perspective."""
    import bpy

    from examples.stage import added

    scene = bpy.context.scene
    scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
    scene.cycles.use_denoising, scene.cycles.max_bounces = False, 4
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.5, 0.58, 0.68, 1)
    for power, turn in ((3.2, (0.9, -0.5, 0)), (2.5, (-0.3, 0.6, 0))):
        sun = added("Sun", bpy.data.lights.new("Sun", "SUN"))
        sun.data.energy, sun.data.angle, sun.rotation_euler = power, 0.2, turn
    scene.camera = added("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 1
    scene.camera.location, scene.camera.rotation_euler = (0, -5, 0), (np.pi / 2, 0, 0)


def studio(species: str) -> Any:
    """An empty scene in daylight. Returns the creature in its finest detail."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    bpy.ops.flock.add(species=species, count=1)
    flock = module("roles").with_role(scene, "FLOCK")[0]
    flock.flock.look.color_variation = 0
    daylight()
    creature = module("creatures.asset").Creature(scene, flock, module("pending").PendingData())
    return creature.asset([module("creatures.poses").Level.HIGH], True).bodies[0]


def picture(species: str, views: list[View], columns: int, height: int, same_scale: bool = False) -> Image.Image:
    """Each view fills a cell of a grid."""
    from mathutils import Euler

    from examples.stage import added

    body, poses, rows = studio(species), module("creatures.poses"), len(views) // columns
    turns = [np.array(Euler(np.radians((view.pitch, 0, -view.yaw)), "ZYX").to_matrix()) for view in views]
    shapes = np.array([body.clips[poses.Clip[v.clip]][v.pose] @ turn.T for v, turn in zip(views, turns, strict=True)])
    axis, cell = (0, 1) if same_scale else 1, np.array([1 / columns, 1, height / WIDTH / rows])
    low, high = shapes.min(axis=axis, keepdims=True), shapes.max(axis=axis, keepdims=True)
    shapes = (shapes - (low + high) / 2) * 0.94 / ((high - low) / cell).max(axis=2, keepdims=True)
    for at, shape in enumerate(shapes):
        poses.set_positions(mesh := body.mesh.copy(), shape)
        added(species, mesh).location = cell * (at % columns - (columns - 1) / 2, 0, (rows - 1) / 2 - at // columns)
    return rendered(1, WIDTH, SAMPLES, height)


def main(folder: Path, names: list[str]) -> None:
    install_in_clean_profile()
    beat = [View("FLAP", at * module("creatures.poses").LOOP // STRIP_POSES, 28, 14) for at in range(STRIP_POSES)]
    for species in names or module("creatures.built_in").ANIMALS:
        views = picture(species, list(VIEWS.get(species, (FLYING, GLIDING, STANDING))), 3, HEIGHT)
        save_within(views, folder / f"creature_{species}.jpg", MOST_BYTES, optimize=True)
        if species in STRIPS:
            strip = picture(species, beat, 4, 560, same_scale=True)
            save_within(strip, folder / f"wingbeat_{species}.jpg", MOST_BYTES, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
