"""Pigeons walk and peck in a square until a passer-by puts them up. They wheel over the roofs."""

import bpy

from . import stage
from .stage import camera, figure, land, paint
from .stage.sky import Sky
from .stage.town import Town

SKY = Sky(
    {0: "#fbdcb0", 0.16: "#ecdccc", 0.36: "#a0bcd8", 0.6: "#5480b8", 1: "#30508c"}, sun=(-104, 17), glow="#ffdca0",
    clouds=("#fff0d8", "#b4b0c4"), haze="#f0dcc4", visibility=480, cover=0.55,
)  # fmt: skip


def build_set() -> list[bpy.types.Object]:
    SKY.put_up()
    SKY.shine("#ffcc90", 6.5)
    town = Town(SKY, ["#c47c58", "#e0b068", "#e4cca4", "#d89478", "#d8c0a8"], stone="#dcd0bc", roof="#b06040")
    solids = [land.plane("Paving", paint.paving(SKY, ("#d0c8bc", "#aca8a4"), 0.9, (0.3, 0.8)), 600)]
    solids += town.terrace((-50, 58), (42, 58), (2, 3))
    solids += town.terrace((42, 58), (42, -24), (2, 3))
    solids += town.terrace((-46, -24), (-46, 58), (2, 4))
    solids.append(town.tower(2.7, 23).placed("Bell tower", 17, 62))
    solids.append(town.fountain().placed("Fountain", -12, 21))
    town.dome(10, 21).placed("Dome", -24, 104)
    for x, y in ((17, 16), (3, 34), (-20, 28)):
        town.lamp(x, y)
    return solids


def build(count: int = 200, frames: int = 288) -> None:
    stage.start_empty(frames).view_settings.look = "Medium High Contrast"
    stage.select(*build_set())
    bpy.ops.flock.add_obstacle()

    pigeons = stage.add_at((0, 3, 0), bpy.ops.flock.add, species="pigeon", count=count)
    pigeons.flock.settings.speed, pigeons.flock.settings.spacing = 9, 3
    bpy.ops.mesh.primitive_circle_add(location=(0, -2, 0), radius=5, fill_type="NGON")
    crumbs = bpy.context.object
    crumbs.name, crumbs.hide_render = "Crumbs", True
    bpy.ops.flock.add_direction(kind="PERCH")
    perch = crumbs.flock.perch
    perch.start_perched, perch.use_leave_frame, perch.leave_frame = True, True, 116
    perch.spacing = 0.65

    stage.select(figure.passer_by(SKY, (11.4, -0.6), (-1.45, 0.1)))
    bpy.ops.flock.add_direction(kind="THREAT")
    bpy.context.object.flock.encounter.reach = 2

    goal = stage.add_at((4, 44, 14), bpy.ops.flock.add_goal).flock.goal
    goal.radius, goal.on_arrival = 12, "circle"

    bpy.ops.flock.bake(method="INSTANCES")
    # They leap the way they face, so the camera stands well back.
    camera.follow(pigeons, (0, -17, 0.7), lenses=(22, 54), horizon=0.26, ease=0.8)
