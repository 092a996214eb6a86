"""Bats pour down a moonlit street, through an arcade and over the camera, led by one fixed goal."""

import bpy

from . import stage
from .stage import camera, land, paint
from .stage.sky import Sky
from .stage.town import Town

SKY = Sky(
    {0: "#6f9cba", 0.12: "#4a7aa6", 0.3: "#27497c", 0.6: "#111f45"}, sun=(2, 20), glow="#a8cfe0",
    clouds=("#7ea2c4", "#22385e"), haze="#3d6598", visibility=105, disc=6, is_moon=True, cover=0.5, mist=(1, 5),
)  # fmt: skip
PREROLL = 6  # seconds, for the first bats to reach the camera


def build_set() -> list[bpy.types.Object]:
    SKY.put_up()
    SKY.shine("#a8c8ff", 0.25)
    town = Town(SKY, ["#a08c78", "#8c7468", "#b0a48c", "#78808c"], stone="#8c8880", roof="#383438", lit=0.45)
    solids = [land.plane("Road", paint.paving(SKY, ("#34363c", "#24262c"), 0.35, (0.12, 0.35)), 600)]
    solids += town.terrace((-6, -12), (-6, 64), (2, 2), gables=True)
    solids += town.terrace((6, 64), (6, -12), (2, 2), gables=True)
    solids.append(town.arcade((4, 4, 4), 6.2).placed("Arcade", -6, 36))
    town.terrace((-30, 130), (30, 130), (2, 3), gables=True)
    town.terrace((30, -40), (-30, -40), (3, 4), gables=True)
    town.tower(2.3, 27).placed("Clock tower", -14, 92)
    for x, y in ((4.6, 4), (-4.6, 16), (4.6, 21), (-4.6, 30), (4.6, 45), (-4.6, 58)):
        town.lamp(x, y, watts=260)
    return solids


def build(count: int = 3000, frames: int = 192, method: str = "AUTO") -> None:
    stage.start_empty(frames)
    stage.select(*build_set())
    bpy.ops.flock.add_obstacle()

    bats = stage.add_at((0, 52, 7), bpy.ops.flock.add, species="bat", count=count)
    bats.flock.settings.speed = 8
    source = bats.children[0]
    source.location, source.scale = (0, 0, 0), (3.5, 1, 3)
    emitter = source.flock.emitter
    emitter.direction, emitter.timing, emitter.frame_start, emitter.frame_end = (0, -1, 0), "STREAM", 1, frames
    bats.flock.settings.preroll = PREROLL

    stage.add_at((0, -8, 5), bpy.ops.flock.add_goal).flock.goal.radius = 4

    camera.fixed((-0.5, 6, 1.3), (0, 60, 1.3), 26).data.shift_y = 0.19
    bpy.ops.flock.bake(method=method)
