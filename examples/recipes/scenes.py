"""Each does what its recipe in docs/recipes.md says."""

import math

import bpy

from .. import stage
from .props import bare_tree, begin, block, direction, emitter_of, flock, goal, ground, lines, obstacle, painted, set_on


def reed_bed() -> int:
    begin(330, (0, -85, 4), (0, 0, 20))
    flock("starling", 3000, (0, 0, 36))
    set_on(stage.add_at((0, 0, 0), bpy.ops.flock.add_direction, kind="ROOST").flock.roost, frame_start=150)
    block((0, 0, 1.5), (60, 24, 3))
    ground()
    return 330


def called_away() -> int:
    begin(200, (8, -44, 8), (8, 0, 9))
    flock("bat", 150, (-18, 0, 8))
    goal((-8, 0, 8), radius=3, on_arrival="circle", frame_end=150)
    goal((40, 0, 14))
    ground()
    return 200


def exit_frame() -> int:
    begin(200, (0, -50, 20), (0, 0, 24))
    flock("starling", 500, (0, 0, 24))
    bpy.ops.flock.stay_in_frame()
    set_on(bpy.context.object.flock.volume, exit_frame=200)
    return 165


def roofs() -> int:
    begin(170, (10, -80, 20), (10, 0, 20))
    flock("pigeon", 60, (0, 0, 13))
    obstacle(*(block((x, 0, 5 - x % 3), (9, 12, 10)) for x in range(-30, 31, 10)), ground())
    return 170


def midges() -> int:
    begin(48, (0, -2.6, 1.6), (0, 0, 1.6))
    flock("insect", 300, (0, 0, 1.5))
    return 48


def soaring() -> int:
    begin(260, (0, -70, 30), (0, 0, 40))
    flock("gull", 30, (-15, 0, 12))
    bpy.ops.object.effector_add(type="WIND", location=(0, 0, 30))
    set_on(bpy.context.object.field, strength=3, use_max_distance=True, distance_max=45)
    return 260


def feeding() -> int:
    begin(60, (0, -4.2, 1.1), (0, 0, 0))
    flock("pigeon", 40, (0, 0, 2))
    bpy.ops.mesh.primitive_plane_add(size=4.5, location=(0, 0, 0))
    direction("PERCH", bpy.context.object, "perch", start_perched=True, spacing=0.65)
    ground().location.z -= 0.01
    return 60


def roost() -> int:
    begin(380, (0, -17, 4), (0, 0, 4.2))
    flock("starling", 60, (-14, 0, 10))
    direction("PERCH", obstacle(bare_tree()), "perch", land_frame=20)
    ground()
    return 380


def ceiling() -> int:
    begin(150, (0, -3.2, 2.4), (0, 0, 3.6))
    flock("bat", 50, (-6, 0, 1))
    direction("PERCH", obstacle(block((0, 0, 4.2), (3, 3, 0.4))), "perch", hang=True)
    return 150


def wire() -> int:
    begin(200, (0, -9, 4.6), (0, 0, 5.4))
    flock("starling", 24, (-15, 5, 9))
    sag = [(x / 2, 0, 5 + x * x / 200) for x in range(-9, 10)]
    direction("PERCH", lines(sag, thickness=0.015), "perch", arrive_frame=200)
    return 200


def some_land() -> int:
    begin(420, (0, -15, 2.9), (0, 0, 9), lens=18)
    flock("crow", 24, (-20, 0, 12))
    roof = obstacle(painted(block((0, -6, 1), (7, 4, 2)), (0.85, 0.8, 0.72)))
    direction("PERCH", roof, "perch", share=1 / 3, arrive_frame=320)
    ground()
    return 350


def flitting() -> int:
    begin(260, (1.5, -11, 2), (1.5, 0, 1.2))
    flock("sparrow", 25, (0, 0, 3))
    direction("PERCH", obstacle(block((-2, 0, 0.7), (1.6, 1.6, 1.4))), "perch", start_perched=True)
    bpy.ops.mesh.primitive_plane_add(size=3, location=(4, 0, 0.01))
    direction("PERCH", bpy.context.object, "perch")
    ground()
    return 260


def path() -> int:
    begin(130, (0, -30, 14), (0, 0, 6))
    set_on(emitter_of(flock("bat", 300, (-18, 0, 4))), timing="STREAM", frame_end=130)
    bends = [(x, 5 * math.sin(x / 4), 6 + 3 * math.cos(x / 5)) for x in range(-16, 19, 2)]
    direction("PATH", lines(bends), "path", radius=1)
    return 130


def arrive() -> int:
    begin(190, (6, -32, 13), (6, 0, 9))
    flock("bat", 120, (-22, 0, 8))
    goal((-2, 8, 14), on_arrival="next", arrive_frame=90)
    goal((19, 0, 9), on_arrival="circle", arrive_frame=190)
    obstacle(block((-2, 8, 5), (3, 3, 10)), block((19, 0, 2.5), (3, 3, 5)), ground())
    return 190


def in_frame() -> int:
    begin(200, (0, -50, 20), (0, 0, 24))
    flock("starling", 500, (0, 0, 24))
    bpy.ops.flock.stay_in_frame()
    return 200


def ring() -> int:
    begin(170, (0, -24, 12), (0, 0, 12))
    flock("bat", 250, (-6, 5, 12))
    bpy.ops.mesh.primitive_torus_add(
        location=(0, 0, 12), rotation=(math.pi / 2, 0, 0), major_radius=5, minor_radius=0.7
    )
    bpy.context.object.hide_render = True
    direction("FORMATION", bpy.context.object, "formation", frame_start=160, frame_end=170)
    return 165


def endless() -> int:
    begin(240, (0, -18, 5), (0, 0, 5))
    set_on(emitter_of(flock("bat", 400, (-12, 0, 4))), timing="STREAM", frame_end=240)
    goal((13, 0, 7))
    bpy.context.scene.flock.loop = True
    return 1


def slow_motion() -> int:
    begin(90, (5, -7, 4), (5, 0, 4))
    look = flock("bat", 60, (-6, 0, 4)).flock.look
    goal((40, 0, 4))
    for frame, speed in ((35, 1), (45, 0.1)):
        look.time_scale = speed
        look.keyframe_insert("time_scale", frame=frame)
    return 90


def panic() -> int:
    begin(110, (0, -32, 8), (0, 0, 8))
    settings = flock("bat", 250, (0, 0, 8), roam=14).flock.settings
    speed, spacing = settings.speed, settings.spacing
    for frame, pace, room, restlessness in ((50, 0.8, 1, 0.2), (74, 1.3, 2, 2)):
        set_on(settings, speed=speed * pace, spacing=spacing * room, restlessness=restlessness)
        for name in ("speed", "spacing", "restlessness"):
            settings.keyframe_insert(name, frame=frame)
    return 110


def pinned() -> int:
    begin(200, (8, -16, 5), (8, 0, 6), lens=24)
    flock("bat", 60, (-25, 0, 7))
    goal((60, 0, 7))
    bpy.ops.flock.pin_boid(index=1, frame=120, location=(8.15, -15.42, 5.09))
    ground()
    return 120


def nudged() -> int:
    begin(260, (8, -34, 8), (8, 0, 9))
    flock("bat", 120, (-35, 0, 6))
    goal((70, 0, 6))
    nudge = stage.add_at((8, 0, 6), bpy.ops.flock.add_direction, kind="NUDGE").flock.nudge
    set_on(nudge, offset=(0, 0, 6), spread=1.6, frame_start=160, frame_end=190)
    obstacle(block((18, 5, 4), (4, 4, 8)), ground())
    return 180


def template(kind: str) -> None:
    begin(250)
    bpy.ops.flock.add_template(kind=kind)


# With the frame of each one's picture.
TEMPLATES = {
    "MURMURATION": 200, "FALCON_ATTACK": 130, "BATS_PAST_LENS": 60, "BATS_FROM_CAVE": 60, "BAT_VORTEX": 60,
    "PIGEONS_STARTLED": 212, "BIRDS_ON_WIRE": 150, "GEESE_OVERHEAD": 245, "BAIT_BALL": 90,
}  # fmt: skip
RECIPES = [
    roofs, midges, soaring, feeding, roost, ceiling, wire, flitting, path, arrive, in_frame,
    ring, endless, slow_motion, panic, called_away, exit_frame, reed_bed, some_land, pinned, nudged,
]  # fmt: skip
