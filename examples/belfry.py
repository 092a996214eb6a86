"""Pigeons wheel round a bell tower at sunset, in a loop with no seam."""

import bpy

from . import stage
from .stage import camera, land, paint
from .stage.sky import Sky
from .stage.town import Town

SKY = Sky(
    {0: "#f8b070", 0.1: "#f4b894", 0.24: "#d4b0b4", 0.42: "#8c98c4", 1: "#405088"}, sun=(-17, 5), glow="#ffc880",
    clouds=("#ffd0a0", "#a890ac"), haze="#b890a0", visibility=700, cover=0.4,
)  # fmt: skip


def build_set() -> bpy.types.Object:
    SKY.put_up()
    town = Town(SKY, ["#584040", "#604c48", "#504448"], stone="#645450", roof="#503434", lit=0.25)
    land.plane("Ground", paint.glowing(SKY, "#382c34"))
    for y in (110, 190, 300):
        town.terrace((-0.7 * y, y), (0.7 * y, y), (2, 4))
    town.dome(11, 19).placed("Dome", 62, 170)
    return town.tower(2.7, 23).placed("Bell tower", 6, 55)


def build(count: int = 110, frames: int = 240) -> None:
    scene = stage.start_empty(frames, samples=8, denoise=False)
    camera.fixed((0, 12, 18), (0, 55, 18), 25).data.shift_y = 0.17
    stage.select(build_set())
    bpy.ops.flock.add_obstacle()

    pigeons = stage.add_at((-9, 38, 26), bpy.ops.flock.add, species="pigeon", count=count)
    pigeons.flock.settings.speed, pigeons.flock.settings.spacing = 13, 3
    goal = stage.add_at((1, 55, 26), bpy.ops.flock.add_goal).flock.goal
    goal.radius, goal.on_arrival = 23, "circle"  # a lap then takes about as long as the loop

    scene.flock.loop = True
    bpy.ops.flock.bake(method="INSTANCES")
