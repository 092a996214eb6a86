"""A million starlings rise from their roost. One in fifty is simulated, and the rest are followers."""

import bpy

from . import stage
from .murmuration import build_set
from .recipes.props import direction, lines
from .stage import camera

PREROLL = 72  # seconds, for the first birds to pass overhead
FOLLOWERS = 49
WIDER = 2.2  # followers fill the room between the simulated birds, so those keep further apart
# The path's points, each with the stream's half width there.
RIVER = [
    ((305, 540, 8), 7),
    ((250, 540, 34), 11),
    ((150, 525, 76), 20),
    ((20, 495, 66), 12),
    ((-100, 450, 64), 22),
    ((-180, 390, 90), 40),
    ((-150, 330, 118), 28),
    ((-60, 300, 107), 11),
    ((15, 275, 90), 20),
    ((78, 235, 98), 38),
    ((86, 190, 112), 40),
    ((45, 140, 132), 26),
]


def build(count: int = 20_000, frames: int = 120) -> None:
    scene = stage.start_empty(frames, samples=16, denoise=False)
    scene.render.use_motion_blur, scene.view_settings.gamma = False, 0.35
    places, widths = zip(*RIVER, strict=True)

    starlings = stage.add_at(places[0], bpy.ops.flock.add, species="starling", count=count)
    settings, emitter = starlings.flock.settings, starlings.children[0]
    settings.spacing, settings.view_distance = WIDER * settings.spacing, WIDER * settings.view_distance
    settings.preroll, settings.speed = PREROLL, 14
    settings.followers, starlings.flock.look.viewport_followers = FOLLOWERS, 5000
    births, emitter.scale = emitter.flock.emitter, (8, 8, 4)
    births.direction, births.timing, births.frame_start, births.frame_end = (-1, 0, 0), "STREAM", 1, frames

    river = lines(list(places))
    for point, width in zip(river.data.splines[0].points, widths, strict=True):
        point.radius = width
    direction("PATH", river, "path", radius=1, smooth=True)

    camera.fixed((0, 0, 2), (0, 400, 2), lens=26).data.shift_y = 0.2
    bpy.ops.flock.bake(method="INSTANCES")
    build_set()
