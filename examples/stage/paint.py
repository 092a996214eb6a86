"""Materials. All but `halo` fade into the sky's haze."""

import bpy
from bpy.types import Material

from .nodes import Shader, linear
from .sky import Sky


def _new(name: str, colour: str) -> Shader:
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*linear(colour), 1)
    return Shader(material)


def glowing(sky: Sky, colour: str, strength: float = 1) -> Material:
    """One flat colour: a silhouette or a lamp."""
    shader = _new("Flat", colour)
    return sky.hazed(shader, shader.add("Emission", {0: colour, 1: strength}))


def lit_window(sky: Sky) -> Material:
    shader = _new("Lit window", "#ffb050")
    unevenness = shader.noise(shader.geometry("Position"), (0.5, 0.5, 0.6), 1)
    colour = shader.gradient(unevenness, {0: "#601800", 0.35: "#c85a18", 0.5: "#ffae48", 0.7: "#ffe0a0"})
    return sky.hazed(shader, shader.add("Emission", {0: colour, 1: 1.3}))


def rock(sky: Sky, shade: str, lit: str, grain: float, snow_line: float = 0, depth: float = 0) -> Material:
    """Painted brighter where it faces the sun, which costs no rays. Its bumps are `grain` metres across.

    In a cave, the light dies away over `depth` metres along −Y.
    """
    shader = _new("Rock", lit)
    place = shader.geometry("Position")
    bumps = shader.noise(place, (1 / grain, 1 / grain, 0.6 / grain), 4, 0.55)
    normal = shader.add("Bump", {"Height": bumps, "Distance": 0.45 * grain})
    if snow_line:
        lying = shader.math("MULTIPLY_ADD", shader.height(normal), snow_line, shader.height(place))
        snow = shader.step(lying, 1.62 * snow_line, 1.72 * snow_line)
        shade, lit = shader.mix(snow, shade, "#7f8fb8"), shader.mix(snow, lit, "#ffd9b8")
    facing = shader.step(shader.vector("DOT_PRODUCT", normal, sky.to_sun), -0.1, 0.7)
    if depth:
        inside = shader.math("MULTIPLY", shader.node("SeparateXYZ", {0: place}).outputs["Y"], -1)
        facing = shader.math("MULTIPLY", facing, shader.fade(inside, depth))
    return sky.hazed(shader, shader.add("Emission", {0: shader.mix(facing, shade, lit)}))


def water(sky: Sky, tint: str, ripple: float = 0.03) -> Material:
    shader = _new("Water", tint)
    place = shader.geometry("Position")
    waves = shader.math("SUBTRACT", shader.noise(place, (0.35, 1.6, 0), 2), 0.5)
    breeze = shader.step(shader.noise(place, (0.008, 0.05, 0), 2), 0.35, 0.7, 0.3 * ripple, 2 * ripple)
    normal = shader.vector("NORMALIZE", shader.add("CombineXYZ", {1: shader.math("MULTIPLY", waves, breeze), 2: 1}))
    return sky.hazed(shader, shader.add("BsdfAnisotropic", {"Color": tint, "Roughness": 0, "Normal": normal}))


def plaster(sky: Sky, colour: str, roughness: float = 0.9) -> Material:
    shader = _new("Plaster", colour)
    stains = shader.step(shader.noise(shader.geometry("Position"), (0.7, 0.7, 0.25), 4, 0.7), 0.4, 0.75, 0, 0.5)
    stained = shader.mix(stains, colour, "#8a7a6c", "MULTIPLY")
    return sky.hazed(shader, shader.add("BsdfPrincipled", {"Base Color": stained, "Roughness": roughness}))


def paving(sky: Sky, colours: tuple[str, str], stone: float, roughness: tuple[float, float]) -> Material:
    """Stones `stone` metres long, with patches from the one roughness to the other."""
    shader = _new("Paving", colours[0])
    place = shader.geometry("Position")
    turned = shader.add("Mapping", {0: place, "Rotation": (0, 0, 0.8)})
    pattern = {"Color1": colours[0], "Color2": colours[1], "Mortar": "#26221f", "Scale": 0.5 / stone}
    stones = shader.node("TexBrick", {"Vector": turned, "Mortar Size": 0.01, "Mortar Smooth": 1, **pattern})
    wear = shader.noise(place, (0.4, 0.4, 0), 4, 0.65)
    relief = shader.math("SUBTRACT", shader.noise(place, (2 / stone, 2 / stone, 0), 1), stones.outputs[1])
    surface = {
        "Base Color": shader.mix(shader.step(wear, 0.3, 0.7, 0.5, 0), stones.outputs[0], "#807870", "MULTIPLY"),
        "Roughness": shader.step(wear, 0.4, 0.6, *roughness),
        "Normal": shader.add("Bump", {"Height": relief, "Distance": 0.008}),
    }
    return sky.hazed(shader, shader.add("BsdfPrincipled", surface))


def halo(colour: str) -> Material:
    """For a ball round a lamp: damp air that is brightest towards the middle."""
    shader = _new("Halo", colour)
    facing = shader.math("ABSOLUTE", shader.vector("DOT_PRODUCT", *map(shader.geometry, ("Normal", "Incoming"))))
    off_centre = shader.math("SQRT", shader.math("SUBTRACT", 1, shader.math("MULTIPLY", facing, facing)))
    strength = shader.math("MULTIPLY", shader.fade(off_centre, 0.2), shader.math("MULTIPLY", facing, 0.5))
    both = {0: shader.add("BsdfTransparent"), 1: shader.add("Emission", {0: colour, 1: strength})}
    shader.node("OutputMaterial", {0: shader.add("AddShader", both)})
    shader.owner.cycles.emission_sampling = "NONE"
    return shader.owner
