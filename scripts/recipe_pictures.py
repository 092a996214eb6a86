"""Bakes and renders the recipes, with trails: python -m scripts.recipe_pictures FOLDER [RECIPE ...]"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .clean_profile import install_in_clean_profile

WIDTH, TRAILS, TRAIL_FRAMES, TRAIL_COLOUR = 560, 6, 90, (1, 0.55, 0.2)


def add_trails(frame: int) -> None:
    import bpy

    from examples.recipes.props import lines, painted

    scene = bpy.context.scene
    bakes = [list(obj.flock.bake.collection.objects) for obj in scene.objects if obj.flock.role == "FLOCK"]
    boids = [boid for bake in bakes for boid in bake[:: max(len(bake) // TRAILS, 1)] if boid.type == "MESH"]
    trails: list[list[tuple[float, float, float]]] = [[] for _ in boids]
    for earlier in range(frame - TRAIL_FRAMES, frame + 1, 2):
        scene.frame_set(earlier)
        for boid, trail in zip(boids, trails, strict=True):
            trail[:] = [] if boid.hide_render or not boid.scale.x else [*trail, boid.matrix_world.translation[:]]
    if trails := [trail for trail in trails if len(trail) > 1]:
        distance = np.median(np.linalg.norm(np.concatenate(trails) - scene.camera.location, axis=1))
        painted(lines(*trails, thickness=0.55 * distance / WIDTH), TRAIL_COLOUR)


def save_picture(recipe: Callable[[], int], folder: Path) -> None:
    import bpy

    frame = recipe()
    bpy.ops.flock.bake(method="KEYFRAMES")
    add_trails(frame)
    scene = bpy.context.scene
    print(recipe.__name__, *(warning.text for warning in scene.flock.warnings), sep="\n  ", flush=True)
    render = scene.render
    render.resolution_x, render.resolution_y, render.filepath = (
        WIDTH,
        WIDTH * 9 // 16,
        str(folder / f"{recipe.__name__}.jpg"),
    )
    render.image_settings.file_format, render.image_settings.quality = "JPEG", 82
    scene.frame_set(frame)
    bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    install_in_clean_profile()
    from examples.recipes.scenes import RECIPES

    for recipe in RECIPES:
        if recipe.__name__ in sys.argv[2:] or not sys.argv[2:]:
            save_picture(recipe, Path(sys.argv[1]).resolve())
