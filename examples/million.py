"""A million starlings fold over a lake. Flock simulates one in fifty, and draws the rest as followers."""

import bpy

from . import stage
from .murmuration import build_set
from .stage import camera


def build(count: int = 1_000_000, frames: int = 240) -> None:
    scene = stage.start_empty(frames, samples=16, denoise=False)
    scene.render.use_motion_blur, scene.view_settings.gamma = False, 0.35
    scene.flock.seed = 4

    starlings = stage.add_at((0, 620, 170), bpy.ops.flock.add, species="starling", count=count)
    starlings.flock.look.viewport_followers = 5000

    bpy.ops.flock.bake(method="INSTANCES")
    camera.follow(starlings, (0, 0, 2), lenses=(20, 50), horizon=0.14, ease=3)
    build_set()
