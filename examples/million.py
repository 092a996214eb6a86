"""A million starlings over the lake. One in fifty is simulated, and the rest are followers."""

import bpy

from . import stage
from .murmuration import build_set
from .stage import camera

PREROLL = 16  # seconds
FOLLOWERS = 49
WIDER = 3.5  # followers fill the room between the simulated birds, so those keep further apart
# Each flock's share of the birds, its place and its heading.
FLOCKS = [
    (0.35, (-80, 350, 70), (1, 0, 0)),
    (0.3, (110, 400, 70), (-1, 0, 0)),
    (0.2, (-170, 480, 45), (1, 0.5, 0)),
    (0.15, (170, 430, 40), (-1, -0.5, 0)),
]


def build(count: int = 20_000, frames: int = 120) -> None:
    scene = stage.start_empty(frames, samples=16, denoise=False)
    scene.render.use_motion_blur, scene.view_settings.gamma = False, 0.35
    scene.flock.seed = 2

    for share, place, heading in FLOCKS:
        starlings = stage.add_at(place, bpy.ops.flock.add, species="starling", count=round(share * count))
        settings, emitter = starlings.flock.settings, starlings.children[0]
        settings.spacing, settings.view_distance = WIDER * settings.spacing, WIDER * settings.view_distance
        settings.preroll, settings.roam, settings.restlessness, settings.avoids_flocks = PREROLL, 150, 2, False
        settings.followers, starlings.flock.look.viewport_followers = FOLLOWERS, 5000
        emitter.flock.emitter.direction = heading
        emitter.scale = [WIDER * size * stretch for size, stretch in zip(emitter.scale, (2, 0.8, 0.5), strict=True)]

    camera.fixed((0, 0, 2), (0, 400, 2), lens=26).data.shift_y = 0.2
    bpy.ops.flock.bake(method="INSTANCES")
    build_set()
