"""A skein of geese flies up a misty valley at sunrise, and the camera flies with it."""

import bpy
import numpy as np

from . import stage
from .stage import camera, land, paint
from .stage.sky import Sky

SKY = Sky(
    {0: "#f6dcc0", 0.08: "#f8d8b8", 0.2: "#e0ccc8", 0.36: "#8ca8cc", 1: "#4068a8"}, sun=(-30, 9), glow="#ffd090",
    clouds=("#ffe4c4", "#a8a0b8"), haze="#6888b4", visibility=9000, mist=(9, 60), cover=0.42,
)  # fmt: skip
PREROLL = 25  # seconds, for the V to form


def valley(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    from_river = np.abs(x + 0.1 * y - (90 + y / 22) * np.sin(y**0.5 / 3.6))
    banks = 9 * land.rise(from_river + 35 * land.noise(x, y, 160), 25, 110) - 3
    slopes = land.rise(from_river, 100, 1500) ** 0.8 + 0.9 * land.rise(y, 6000, 11_000)
    return banks + slopes * (520 + 380 * land.noise(x, y, 1500, 7, ridged=True))


def build_set() -> None:
    SKY.put_up()
    SKY.shine("#ffd0a0", 4)
    land.plane("River", paint.water(SKY, "#f0f0f0", ripple=0.01))
    land.hills(valley, 300, 15_000, paint.rock(SKY, "#16262c", "#7c6c44", grain=90, snow_line=480), degrees=65)
    forest = land.scattered(90_000, (-1900, 1100), (500, 3600), valley)
    x, y, z = forest.T
    land.conifers(forest[(z > 3) & (land.noise(x, y, 220) > z / 400 - 0.25)], 24, paint.glowing(SKY, "#0c1c1c"))


def build(count: int = 17, frames: int = 288) -> None:
    stage.start_empty(frames, samples=8, denoise=False).view_settings.look = "Medium High Contrast"

    geese = stage.add_at((0, 0, 230), bpy.ops.flock.add, species="goose", count=count)
    geese.flock.settings.preroll = PREROLL
    geese.children[0].flock.emitter.direction = (0, 1, 0)
    stage.add_at((-400, 4000, 230), bpy.ops.flock.add_goal)

    bpy.ops.flock.bake(method="KEYFRAMES")
    camera.follow(geese, (8, -35, -9), lenses=(22, 36), horizon=0.33, ease=2, travel=True)
    build_set()
