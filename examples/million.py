"""A million starlings over the lake. One in fifty is simulated, and the rest are followers."""

import bpy

from . import stage
from .murmuration import build_set
from .stage import camera

PREROLL = 12  # seconds
FOLLOWERS = 49
WIDER = 2  # followers fill the room between the simulated birds, so those keep further apart


def build(count: int = 20_000, frames: int = 120) -> None:
    scene = stage.start_empty(frames, samples=8, denoise=False)
    scene.render.use_motion_blur, scene.view_settings.gamma = False, 0.35
    scene.flock.seed = 2

    starlings = stage.add_at((-40, 420, 85), bpy.ops.flock.add, species="starling", count=count)
    settings, emitter = starlings.flock.settings, starlings.children[0]
    settings.preroll, settings.spacing, settings.view_distance = PREROLL, WIDER * settings.spacing, 50
    emitter.flock.emitter.direction, emitter.scale = (1, 0, 0), (WIDER * 2.2, WIDER * 1.2, WIDER * 0.4)
    air = stage.add_at((10, 430, 90), bpy.ops.flock.add_volume)
    air.scale, air.flock.volume.shape = (260, 170, 80), "sphere"

    bpy.ops.flock.bake(method="INSTANCES")
    camera.follow(starlings, (0, 0, 2), lenses=(28, 60), horizon=0.16, ease=1.5)
    settings.followers = FOLLOWERS
    build_set()
