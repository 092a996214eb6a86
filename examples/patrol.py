"""Twenty drones flock among round towers on a patrol, and chase a player who walks too near."""

import bpy

from . import stage

TOWERS = [(-6, -14, 2), (7, -11, 2.5), (15, 3, 2), (2, 13, 2.5), (-14, 4, 2), (0, 0, 3)]  # x, y, radius
PLAYER_KEYS = {1: (-60, -30, 1), 120: (-32, -18, 1), 260: (-8, -7, 1), 400: (-8, -7, 1), 460: (-75, 10, 1)}


def build() -> None:
    stage.start_empty(frames=600)
    solids = [stage.blocks("Floor", [((-90, -90, -1), (90, 90, 0))], stage.paint("Floor", (0.5, 0.5, 0.45)))]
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
    player.data.materials.append(stage.paint("Player", (0.9, 0.1, 0.05)))
    for frame, player.location in PLAYER_KEYS.items():
        player.keyframe_insert("location", frame=frame)
    bpy.ops.flock.add_direction(kind="PREY")
    bpy.context.object.flock.encounter.reach = 18

    stage.sky(horizon=(1.2, 1.2, 1.2), zenith=(0.5, 0.7, 1.2))
    stage.camera((-30, -42, 34), (-5, -3, 0), 40)
    bpy.ops.flock.bake()
