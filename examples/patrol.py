"""Twenty drones flock among round towers on a patrol, and chase a player who walks too near."""

import bpy

from . import stage
from .stage import camera, land, paint
from .stage.sky import Sky

SKY = Sky(
    {0: "#e8e8e4", 1: "#5484c8"}, sun=(-110, 40), glow="#ffdca0", clouds=("#ffffff", "#c4c4d4"), haze="#e0e0e4",
    visibility=900,
)  # fmt: skip
TOWERS = [(-6, -14, 2), (7, -11, 2.5), (15, 3, 2), (2, 13, 2.5), (-14, 4, 2), (0, 0, 3)]  # x, y, radius
PLAYER_KEYS = {1: (-60, -30, 1), 120: (-32, -18, 1), 260: (-8, -7, 1), 400: (-8, -7, 1), 460: (-75, 10, 1)}


def build() -> None:
    stage.start_empty(frames=600)
    solids = [land.plane("Floor", paint.paving(SKY, ("#b8b8b0", "#a8a8a0"), 4, (0.7, 0.9)), 200)]
    for x, y, radius in TOWERS:
        bpy.ops.mesh.primitive_cylinder_add(location=(x, y, 4), radius=radius, depth=8)
        solids.append(bpy.context.object)
    stage.select(*solids)
    bpy.ops.flock.add_obstacle()

    bpy.context.scene.cursor.location = (-14, -8, 2)
    bpy.ops.flock.add(species="pigeon", count=20)
    settings = bpy.context.object.flock.settings
    settings.body, settings.speed = "hoverer", 6

    bpy.ops.curve.primitive_bezier_circle_add(location=(0, 0, 3), radius=14)
    bpy.ops.flock.add_direction(kind="PATH")

    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.6)
    player = bpy.context.object
    player.name = "Player"
    player.data.materials.append(paint.plaster(SKY, "#f05038"))
    for frame, player.location in PLAYER_KEYS.items():
        player.keyframe_insert("location", frame=frame)
    bpy.ops.flock.add_direction(kind="PREY")
    bpy.context.object.flock.encounter.reach = 22

    SKY.put_up()
    SKY.shine("#fff0dc", 2.5)
    camera.fixed((-30, -42, 34), (-5, -3, 0), 40)
    bpy.ops.flock.bake()
