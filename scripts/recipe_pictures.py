"""Renders the templates, and the recipes with trails: python -m scripts.recipe_pictures FOLDER [RECIPE ...]"""

import sys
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


def save_picture(name: str, frame: int, folder: Path) -> None:
    import bpy

    scene = bpy.context.scene
    print(name, *(warning.text for warning in scene.flock.warnings), sep="\n  ", flush=True)
    render = scene.render
    render.resolution_x, render.resolution_y, render.filepath = WIDTH, WIDTH * 9 // 16, str(folder / f"{name}.jpg")
    render.image_settings.file_format, render.image_settings.quality = "JPEG", 82
    scene.frame_set(frame)
    bpy.ops.render.render(write_still=True)


def main(folder: Path, names: list[str]) -> None:
    install_in_clean_profile()
    import bpy

    from examples.recipes.scenes import RECIPES, TEMPLATES, template

    for kind, frame in TEMPLATES.items():
        if kind.lower() in names or not names:
            template(kind)
            bpy.ops.flock.bake()
            save_picture(kind.lower(), frame, folder)
    for recipe in RECIPES:
        if recipe.__name__ in names or not names:
            frame = recipe()
            bpy.ops.flock.bake(method="KEYFRAMES")
            add_trails(frame)
            save_picture(recipe.__name__, frame, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
