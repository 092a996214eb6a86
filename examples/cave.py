"""Bats stream out of a cave at sunset, and wind away over the jungle."""

import bpy
import numpy as np

from . import stage
from .stage import camera, land, paint
from .stage.sky import Sky

SKY = Sky(
    {0: "#f8b068", 0.07: "#fbc884", 0.18: "#f4e0b8", 0.33: "#b4d4cc", 0.55: "#689cb0", 1: "#385c80"}, sun=(-13, 6),
    glow="#e0a860", clouds=("#ffd8ac", "#b8a4a8"), haze="#508c9c", visibility=2600, mist=(1.2, 35), cover=0.4,
)  # fmt: skip
PREROLL = 18  # seconds, for the head of the column to get far away
MOUTH = 90  # metres above the plain


def karst(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    towers = np.maximum(land.noise(x, y, 190, 3) - 0.1, 0) ** 0.75 * land.rise(y, 450, 1300)
    return towers * (170 + y / 40) + 5 * land.noise(x, y, 25, 3)


def build_set() -> bpy.types.Object:
    SKY.put_up()
    leaves = paint.glowing(SKY, "#1c302c")
    land.hills(karst, 150, 9000, leaves, degrees=45)
    land.broadleaves(land.scattered(1300, (-450, 450), (300, 950), karst) - (0, 0, 6), 22, leaves, leaves=6)
    land.broadleaves(land.scattered(16, (-22, 22), (8, 20), lambda x, y: MOUTH - 16 + x**2 / 45), 10, leaves, 200)
    cave = land.cave(34, 21, 12.5, paint.rock(SKY, "#1c181c", "#d08c54", grain=1.6, depth=1.9))
    cave.location.z = MOUTH
    return cave


def build(count: int = 12_000, frames: int = 240) -> None:
    stage.start_empty(frames, samples=8, denoise=False).view_settings.gamma = 0.7  # so that far bats stay dark
    stage.select(build_set())
    bpy.ops.flock.add_obstacle()

    bats = stage.add_at((5, -22, MOUTH), bpy.ops.flock.add, species="bat", count=count)
    bats.flock.settings.speed = 8
    source = bats.children[0]
    source.location, source.scale = (0, 0, 0), (2, 1, 2)
    emitter = source.flock.emitter
    emitter.direction, emitter.timing, emitter.frame_start, emitter.frame_end = (0, 1, 0), "STREAM", 1, frames
    bats.flock.settings.preroll = PREROLL

    for x, y, up, radius in ((2, 6, 0, 3), (-15, 28, 7, 3), (24, 58, 20, 4), (-8, 100, 45, 5), (-60, 220, 90, 8)):
        goal = stage.add_at((x, y, MOUTH + up), bpy.ops.flock.add_goal).flock.goal
        goal.radius, goal.on_arrival = radius, "next"

    camera.fixed((-1, -15.5, MOUTH - 2), (0, 0, MOUTH + 0.4), 24)
    bpy.ops.flock.bake(method="INSTANCES")
