"""A painted sky with a glow, a sun or moon, and clouds; and the haze that it lends to all that is far away."""

import math
from dataclasses import dataclass

import bpy
from bpy.types import NodeSocket
from mathutils import Vector

from . import added
from .nodes import Shader, Value, linear


@dataclass(frozen=True)
class Sky:
    colours: dict[float, str]  # by height, from 0 at the horizon to 1 overhead
    sun: tuple[float, float]  # degrees to the right of +Y, and above the horizon
    glow: str
    clouds: tuple[str, str]  # lit, and in shade
    haze: str  # near by; far off it is the sky's own colour
    visibility: float  # metres
    cover: float = 0.45
    disc: float = 0.7  # the radius of the sun or moon, in degrees
    is_moon: bool = False
    mist: tuple[float, float] = (0, 1)  # how many times thicker the haze is on the ground, and its depth in metres

    @property
    def to_sun(self) -> Vector:
        turn, rise = map(math.radians, self.sun)
        return Vector((math.sin(turn) * math.cos(rise), math.cos(turn) * math.cos(rise), math.sin(rise)))

    def put_up(self) -> None:
        world = bpy.context.scene.world = bpy.data.worlds.new("Sky")
        world.cycles.sampling_method, world.cycles.sample_map_resolution = "MANUAL", 64
        shader = Shader(world)
        view = shader.add("TexCoord")
        colour = self._clouded(shader, view, self._with_disc(shader, view, self._clear(shader, view)))
        shader.node("OutputWorld", {0: shader.add("Background", {0: colour})})

    def shine(self, colour: str, strength: float) -> None:
        """Real light from the sun or moon, for a set that needs shadows."""
        light = bpy.data.lights.new("Sun", "SUN")
        light.color, light.energy, light.angle = linear(colour), strength, 0.02
        added("Sun", light).rotation_euler = self.to_sun.to_track_quat("Z", "Y").to_euler()

    def hazed(self, shader: Shader, surface: NodeSocket) -> bpy.types.Material:
        """Finishes a material."""
        low = shader.fade(shader.math("MAXIMUM", shader.height(shader.geometry("Position")), 0), self.mist[1])
        distance = shader.node("CameraData").outputs["View Distance"]
        depth = shader.math("MULTIPLY", distance, shader.math("MULTIPLY_ADD", low, self.mist[0], 1))
        share = shader.math("SUBTRACT", 1, shader.fade(depth, self.visibility))
        view = shader.vector("MULTIPLY", shader.geometry("Incoming"), (-1, -1, -1))
        veil = shader.mix(shader.math("MULTIPLY", share, share), self.haze, self._clear(shader, view))
        veiled = shader.add("MixShader", {0: share, 1: surface, 2: shader.add("Emission", {0: veil})})
        shader.node("OutputMaterial", {0: veiled})
        shader.owner.cycles.emission_sampling = "NONE"
        return shader.owner

    def _from_sun(self, shader: Shader, view: Value, squash: float) -> NodeSocket:
        offset = shader.vector("SUBTRACT", view, self.to_sun)
        return shader.vector("LENGTH", shader.vector("MULTIPLY", offset, (1, 1, squash)))

    def _clear(self, shader: Shader, view: Value) -> NodeSocket:
        away = self._from_sun(shader, view, 1 if self.is_moon else 2.2)
        glow = shader.math("MULTIPLY_ADD", shader.fade(away, 0.3), 0.45, shader.fade(away, 0.07))
        return shader.mix(glow, shader.gradient(shader.height(view), self.colours), self.glow, "ADD")

    def _with_disc(self, shader: Shader, view: Value, colour: Value) -> NodeSocket:
        radius, face = math.radians(self.disc), (2.5, 2, 1.2)
        if self.is_moon:
            seas = shader.step(shader.noise(view, (1.6 / radius,) * 3, 5, 0.62), 0.42, 0.62)
            face = shader.mix(seas, "#fffdf0", "#d3dde2")
        return shader.mix(shader.step(self._from_sun(shader, view, 1), radius - 0.001, radius + 0.001), face, colour)

    def _clouded(self, shader: Shader, view: Value, colour: Value) -> NodeSocket:
        """A layer overhead, seen in perspective. A cloud is lit where it thins towards the sun."""
        height = shader.math("ABSOLUTE", shader.height(view))
        place = shader.vector("DIVIDE", view, shader.math("ADD", height, 0.09))
        place = shader.add("Mapping", {0: place, "Location": (3.1, 7.7, 0), "Rotation": (0, 0, 0.35)})
        here, sunward = (
            shader.noise(shader.vector("ADD", place, self.to_sun * shift), (0.55, 1.1, 0), detail, 0.63)
            for shift, detail in ((0, 7), (0.13, 3))
        )
        lit = shader.step(shader.math("SUBTRACT", here, sunward), -0.07, 0.09)
        cloud = shader.mix(lit, self.clouds[1], self.clouds[0])
        cloud = shader.mix(shader.fade(self._from_sun(shader, view, 1.5), 0.2), cloud, self.glow, "ADD")
        thickness = shader.step(here, 0.72 - 0.5 * self.cover, 0.95 - 0.5 * self.cover, 0, 0.9)
        return shader.mix(shader.math("MULTIPLY", thickness, shader.step(height, 0, 0.1)), colour, cloud)
