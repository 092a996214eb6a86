"""A murmuration gathers into a word over the lake, holds it for two seconds, and lets it go."""

import math

import bpy

from . import murmuration, stage
from .stage import camera

WORD = "FLOCK"
FORMED, DISSOLVES = 0.72, 0.82  # shares of the shot
PREROLL = 6  # seconds, for the flock to find its shape


def add_title(frames: int) -> None:
    bpy.ops.object.text_add(location=(0, 170, 33), rotation=(math.pi / 2, 0, 0))
    title = bpy.context.object
    text = title.data
    text.body, text.size, text.align_x, text.align_y = WORD, 27, "CENTER", "CENTER"
    text.space_character = 1.25  # since birds blur a letter's edge
    title.hide_render = True
    bpy.ops.flock.add_direction(kind="FORMATION")
    formation = title.flock.formation
    formation.frame_start, formation.frame_end = round(FORMED * frames), round(DISSOLVES * frames)
    formation.depth = 6  # a deep word is blurred by perspective


def build(count: int = 9000, frames: int = 504) -> None:
    scene = stage.start_empty(frames, samples=8, denoise=False)
    scene.render.use_motion_blur, scene.view_settings.gamma = False, 0.35
    camera.fixed((0, 0, 2), (0, 170, 2), 52).data.shift_y = 0.2

    starlings = stage.add_at((-20, 185, 30), bpy.ops.flock.add, species="starling", count=count)
    starlings.flock.settings.preroll = PREROLL
    bpy.ops.flock.stay_in_frame()
    murmuration.build_set()
    stage.select(bpy.data.objects["Lake"])
    bpy.ops.flock.add_obstacle()
    add_title(frames)

    bpy.ops.flock.bake(method="INSTANCES")
