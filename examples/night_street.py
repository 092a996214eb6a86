"""Bats pour down a street at dusk, through pillars, past a wall and round a corner, led by one fixed goal."""

import random

import bpy

from . import stage

PLOTS = [  # west, south, east, north
    *((x, 6, x + 11.6, 18) for x in (-12, 0, 12, 24)),
    *((x, -18, x + 11.6, -6) for x in (-12, 0, 12, 24, 36)),
    *((48, y, 60, y + 11.6) for y in (-18, -6, 6, 18, 30)),
    *((23.6, y, 35.6, y + 11.6) for y in (18.4, 30.4)),
]
STILLS = {  # frame, camera, what it looks at, lens
    "pillars": (84, (29, -1, 1.6), (10, 0.5, 6), 24),
    "corner": (172, (41, 17, 2.2), (38, 0, 7), 24),
}


def build_set() -> list[bpy.types.Object]:
    chance, stone = random.Random(4), stage.paint("Stone", (0.45, 0.4, 0.34))
    solids = [stage.blocks("Road", [((-200, -200, -1), (200, 200, 0))], stage.paint("Road", (0.1, 0.1, 0.11), 0, 0.35))]
    lit, dark = [], []
    for west, south, east, north in PLOTS:
        floors, shade = chance.randint(3, 5), chance.uniform(0.25, 0.5)
        top = 3.2 * floors + 0.8
        ledges = [((west - 0.2, south - 0.2, z - 0.25), (east + 0.2, north + 0.2, z)) for z in (3.4, top)]
        plaster = stage.paint("Plaster", (shade, shade * chance.uniform(0.7, 0.95), shade * 0.65))
        solids.append(stage.blocks("House", [((west, south, 0), (east, north, top - 0.1)), *ledges], plaster))
        for z in (1 + 3.2 * floor for floor in range(floors)):
            for along in (1.4, 4, 6.6, 9.2):
                for pane in (
                    ((west + along, south - 0.03, z), (west + along + 1, north + 0.03, z + 1.7)),
                    ((west - 0.03, south + along, z), (east + 0.03, south + along + 1, z + 1.7)),
                ):
                    (lit if chance.random() < 0.35 else dark).append(pane)
    stage.blocks("Lit windows", lit, stage.paint("Lit", (1, 0.55, 0.2), glow=2.5))
    stage.blocks("Dark windows", dark, stage.paint("Glass", (0.02, 0.03, 0.05), roughness=0.1))
    pillars = [((15.6, y - 0.35, 0), (16.4, y + 0.35, 10)) for y in (-3, 0, 3)]
    solids.append(stage.blocks("Colonnade", [*pillars, ((15.3, -6, 10), (16.7, 6, 10.9))], stone))
    solids.append(stage.blocks("Wall", [((31, -2, 0), (31.4, 6, 4.5))], stone))
    for place in ((4, -5, 4), (20, 5, 4), (27, -5, 4), (46, -4, 4), (37, 14, 4)):
        stage.lamp(place, 350)
    stage.sky(horizon=(1.5, 0.75, 0.45), zenith=(0.2, 0.32, 0.75))
    return solids


def build() -> None:
    scene = stage.start_empty(frames=300)
    stage.select(*build_set())
    bpy.ops.flock.add_obstacle()

    bpy.ops.flock.add(species="bat", count=1000)
    source = bpy.context.object.children[0]
    source.location, source.scale = (-4, 0, 5.5), (1, 3.5, 2.5)
    emitter = source.flock.emitter
    emitter.direction, emitter.timing, emitter.frame_start, emitter.frame_end = (1, 0, 0), "STREAM", 1, 90

    scene.cursor.location = (42, 36, 6)
    bpy.ops.flock.add_goal()
    bpy.context.object.flock.goal.radius = 3.5

    stage.camera(*STILLS["pillars"][1:])
    bpy.ops.flock.bake(method="KEYFRAMES")
