"""Starlings wheel over a lake at dusk, and a falcon stoops through them."""

import bpy
import numpy as np

from . import stage
from .stage import camera, land, paint
from .stage.sky import Sky

SKY = Sky(
    {0: "#f8bfa1", 0.06: "#fdd9bf", 0.16: "#fde9d9", 0.28: "#ede3ea", 0.44: "#c8cde5", 1: "#8596bd"}, sun=(4, 2.8),
    glow="#988860", clouds=("#ffeada", "#e3d1dc"), haze="#bdadcd", visibility=2800, mist=(2.5, 14), cover=0.36,
    disc=0.55,
)  # fmt: skip


def shore(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    distance = np.hypot(x, y)
    ranges = land.rise(distance, 900, 3000) * distance * (0.024 + 0.032 * land.noise(x, 2 * y, 1500, 6))
    return np.maximum(ranges, 0) + 2 * land.rise(distance + 150 * land.noise(x, y, 300), 480, 600) - 1


def build_set() -> None:
    SKY.put_up()
    dark = paint.glowing(SKY, "#585060")
    land.plane("Lake", paint.water(SKY, "#eeeaf2"))
    land.hills(shore, 300, 9000, dark)
    woods = land.scattered(1500, (-900, 900), (450, 800), shore)
    land.broadleaves(
        woods[(woods[:, 2] > 0) & (land.noise(*woods.T[:2], 160) > -0.15)] - (0, 0, 3), 17, dark, leaves=12
    )
    for x, y, width in ((-95, 250, 45), (165, 290, 50)):
        island = land.scattered(width // 4, (x - width, x + width), (y, y + 15), lambda x, y: 0 * x - 1.5)
        land.broadleaves(island, 15, dark, leaves=120)
        bank = land.scattered(3000, (x - 1.4 * width, x + 1.4 * width), (y - 5, y + 15), lambda x, y: 0 * x)
        land.reeds(bank, 3.2 * land.rise(np.abs(bank[:, 0] - x), 1.5 * width, width), dark)
    bed = land.scattered(16_000, (-40, 40), (14, 36), lambda x, y: 0 * x)
    bed = bed[land.noise(*bed.T[:2], 5) + np.abs(bed[:, 0]) / bed[:, 1] > 0.66]
    land.reeds(bed, np.random.default_rng(1).uniform(0.7, 1.7, len(bed)), dark)


def build(count: int = 20_000, frames: int = 240) -> None:
    scene = stage.start_empty(frames, samples=8, denoise=False)
    # Each bird is a speck. That needs no blur, but a film's contrast, for which the colours above are pale.
    scene.render.use_motion_blur, scene.view_settings.gamma = False, 0.35
    scene.flock.seed = 4

    camera.fixed((0, 0, 2), (0, 200, 2), 35).data.shift_y = 0.175
    bpy.ops.flock.add_template(kind="FALCON_ATTACK", count=count)

    bpy.ops.flock.bake(method="INSTANCES")
    build_set()
