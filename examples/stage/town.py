"""Houses, towers, arches and lamps. A building's front faces −Y, and its origin is at the front's left foot."""

import math
import random
from collections.abc import Sequence
from itertools import accumulate, pairwise

import bpy
from bpy.types import Material, Object

from . import added, paint
from .model import Model, arch
from .nodes import linear
from .sky import Sky

STOREY, BAY, DEPTH = 3.1, 2.1, 10


class Town:
    def __init__(self, sky: Sky, walls: list[str], stone: str, roof: str, lit: float = 0) -> None:
        """`lit` is the share of windows with a light behind them."""
        self.sky, self.lit, self.chance = sky, lit, random.Random(7)
        self.walls = [paint.plaster(sky, colour) for colour in walls]
        self.stone, self.roof, self.iron = (paint.plaster(sky, colour) for colour in (stone, roof, "#1c1c20"))
        self.shutters = [paint.plaster(sky, colour) for colour in ("#3f5c52", "#5a4030", "#55707c")]
        self.glass, self.light = paint.plaster(sky, "#141a22", 0.15), paint.lit_window(sky)

    def terrace(self, start: tuple, end: tuple, floors: tuple[int, int], gables: bool = False) -> list[Object]:
        """Houses from left to right as you face them. Returns their plain bodies, which make cheap obstacles."""
        length, turn = math.dist(start, end), math.atan2(end[1] - start[1], end[0] - start[0])
        count = max(round(length / 7), 1)
        cuts = [0, *((at + self.chance.uniform(-0.17, 0.17)) * length / count for at in range(1, count)), length]
        body, trim = Model(), Model()
        for left, right in pairwise(cuts):
            self._house(body, trim, left, right, self.chance.randint(*floors), gables)
        trim.placed("Windows and trim", *start, math.degrees(turn))
        return [body.placed("Houses", *start, math.degrees(turn))]

    def _house(self, body: Model, trim: Model, left: float, right: float, floors: int, gable: bool) -> None:
        chance, middle, top = self.chance, (left + right) / 2, STOREY * floors + self.chance.uniform(0.6, 1.6)
        wall, shutter, peak = chance.choice(self.walls), chance.choice(self.shutters), top + (4.2 if gable else 1.9)
        body.box((left, right), (0, DEPTH), (0, top), wall)
        if gable:
            body.prism([(left, top), (right, top), (middle, peak)], 0, DEPTH, wall)
            eaves = [(left - 0.2, top - 0.2), (middle, peak), (right + 0.2, top - 0.2)]
            trim.prism([*eaves, *((x, z + 0.3) for x, z in reversed(eaves))], -0.45, DEPTH + 0.3, self.roof)
            self._window(trim, middle, top + 0.5, 1.2, None)
        else:
            trim.pyramid((left - 0.3, right + 0.3), (-0.7, DEPTH), (top, peak + 0.6), self.roof)
            trim.box((left, right), (-0.35, 0), (top - 0.4, top), self.stone)
        x, y = chance.uniform(left + 0.6, right - 1.4), chance.uniform(1, 4)
        trim.box((x, x + 0.7), (y, y + 0.9), (top, peak + 0.6), wall)
        trim.box((x - 0.1, x + 0.8), (y - 0.1, y + 1), (peak + 0.6, peak + 0.8), self.roof)
        trim.box((left, right), (-0.15, 0), (STOREY + 0.35, STOREY + 0.55), self.stone)
        trim.box((left - 0.06, left + 0.06), (-0.14, 0), (0, top), self.iron)
        bays = max(int((right - left) / BAY), 1)
        for x in (left + (right - left) * (bay + 0.5) / bays for bay in range(bays)):
            trim.prism([(x + 0.85, 0), *arch(x, 2.2, 0.85), (x - 0.85, 0)], -0.06, 0, self.stone)
            trim.prism([(x + 0.65, 0), *arch(x, 2.2, 0.65), (x - 0.65, 0)], -0.07, 0, shutter)
            self._window(trim, x, 1, 1.3, None, -0.07)
            for floor in range(1, floors):
                self._window(trim, x, STOREY * floor + 1.2, 1.65, shutter)

    def _window(self, trim: Model, x: float, z: float, height: float, shutter: Material | None, y: float = 0) -> None:
        top, is_lit = z + height, self.chance.random() < self.lit
        trim.box((x - 0.42, x + 0.42), (y - 0.02, y), (z, top), self.light if is_lit else self.glass)
        trim.box((x - 0.03, x + 0.03), (y - 0.04, y), (z, top), self.stone)
        for level, half, thick, out in (
            (z - 0.1, 0.55, 0.1, 0.16),
            (top, 0.55, 0.14, 0.12),
            (top - 0.55, 0.42, 0.05, 0.04),
        ):
            trim.box((x - half, x + half), (y - out, y), (level, level + thick), self.stone)
        if shutter:
            inner = 0.43 if is_lit or self.chance.random() < 0.75 else 0.01
            for side in ((x - inner - 0.4, x - inner), (x + inner, x + inner + 0.4)):
                trim.box(side, (-0.06, 0), (z, top), shutter)

    def arcade(self, widths: Sequence[float], spring: float) -> Model:
        """Arches on slender columns, under a balustrade."""
        model, top, posts = Model(), spring + max(widths) / 2 + 0.2, [0, *accumulate(widths)]
        for left, right in pairwise(posts):
            hollow = reversed(arch((left + right) / 2, spring, (right - left) / 2 - 0.25))
            model.prism([(left, spring), *hollow, (right, spring), (right, top), (left, top)], -0.3, 0.3, self.stone)
        column = [(0.42, 0), (0.42, 0.9), (0.24, 1.1), (0.19, spring - 0.5), (0.42, spring - 0.1), (0.42, spring)]
        for x in posts:
            model.lathe(column, x, 0, self.stone, 12)
        for z in (top, top + 0.9):
            model.box((0, posts[-1]), (-0.35, 0.35), (z, z + 0.14), self.stone)
        for at in range(round(posts[-1] / 0.4)):
            model.lathe([(0.05, top), (0.11, top + 0.35), (0.04, top + 0.9)], 0.2 + 0.4 * at, 0, self.stone, 4)
        return model

    def tower(self, half: float, height: float) -> Model:
        """With a clock, an open belfry and a spire. Its origin is under its middle."""
        model, corner, eaves = Model(), half * 2**0.5, height + 2 * half
        model.lathe([(corner, 0), (corner, height)], 0, 0, self.walls[0], 4)
        for z in (0.45 * height, height - 2.2 * half, height, eaves):
            model.lathe(
                [(corner, z - 0.5), (1.12 * corner, z), (1.12 * corner, z + 0.3), (0, z + 0.3)], 0, 0, self.stone, 4
            )
        for y in (-half, 0.8 * half):
            for x in (-half, -half / 3, half / 3):
                hollow, right = reversed(arch(x + half / 3, eaves - 0.75 * half, 0.22 * half)), x + 2 * half / 3
                feet = (x, height), (x + 0.113 * half, height), (right - 0.113 * half, height), (right, height)
                model.prism([*feet[:2], *hollow, *feet[2:], (right, eaves), (x, eaves)], y, y + 0.2 * half, self.stone)
        model.lathe(
            [(corner, eaves), (0.55 * corner, eaves + half), (0, eaves + 4.5 * half)], 0, 0, self.shutters[0], 4
        )
        hub = height - 1.1 * half
        dial = arch(0, hub, 0.62 * half, steps=24)
        model.prism(dial, -half - 0.1, -half, paint.glowing(self.sky, "#ffd890", 1.5) if self.lit else self.stone)
        model.box((-0.09, 0.09), (-half - 0.15, -half), (hub, hub + 0.52 * half), self.iron)
        model.box((-0.36 * half, 0), (-half - 0.15, -half), (hub - 0.1, hub + 0.1), self.iron)
        return model

    def dome(self, radius: float, height: float) -> Model:
        model, crown = Model(), height + 1.15 * radius
        model.lathe([(radius, 0), (radius, height - 0.8), (1.07 * radius, height), (0, height)], 0, 0, self.stone, 16)
        curve = [(radius * math.cos(at * 0.14), height + 1.17 * radius * math.sin(at * 0.14)) for at in range(11)]
        model.lathe(curve, 0, 0, self.roof, 16)
        lantern = [(0.17, 0), (0.15, 0.35), (0.2, 0.37), (0.03, 0.58), (0, 0.85)]
        model.lathe([(r * radius, crown + z * radius) for r, z in lantern], 0, 0, self.stone, 8)
        return model

    def fountain(self) -> Model:
        model = Model()
        basin = [
            (3.3, 0),
            (3.3, 0.15),
            (2.9, 0.15),
            (2.8, 0.6),
            (3, 0.7),
            (3, 0.8),
            (2.6, 0.8),
            (2.6, 0.55),
            (0.6, 0.55),
        ]
        bowls = [(0.3, 1.2), (0.42, 1.5), (0.25, 1.9), (1.2, 2.2), (1.5, 2.55), (0.25, 2.5), (0.14, 3.3), (0.6, 3.5)]
        model.lathe([*basin, *bowls, (0.75, 3.75), (0.12, 3.7), (0.2, 4.1), (0, 4.6)], 0, 0, self.stone, 32)
        return model

    def lamp(self, x: float, y: float, watts: float = 0) -> None:
        model = Model()
        model.lathe([(0.16, 0), (0.12, 0.8), (0.05, 1), (0.04, 3.3), (0.13, 3.5)], 0, 0, self.iron, 8)
        model.lathe([(0.13, 3.5), (0.24, 4)], 0, 0, paint.glowing(self.sky, "#ffc070", 5) if watts else self.glass, 6)
        model.lathe([(0.3, 4), (0.07, 4.2), (0, 4.45)], 0, 0, self.iron, 6)
        post = model.placed("Lamp post", x, y)
        if watts:
            light = bpy.data.lights.new("Lamp", "POINT")
            light.energy, light.color, light.shadow_soft_size = watts, linear("#ffb868"), 0.1
            added("Lamp", light).location, post.visible_shadow = (x, y, 3.75), False
            bpy.ops.mesh.primitive_uv_sphere_add(location=(x, y, 3.75), radius=1.1)
            halo = bpy.context.object
            halo.name, halo.visible_shadow, halo.visible_diffuse, halo.visible_glossy = "Halo", False, False, False
            halo.data.materials.append(paint.halo("#ffb060"))
            halo.data.shade_smooth()
