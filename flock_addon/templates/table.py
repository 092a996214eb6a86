"""The templates, in the order of their menu."""

from . import bats, fish, geese, perched, starlings
from .template import Template

_ALL = (
    Template(
        "MURMURATION", "Murmuration", "Starlings fold and turn, and stay in the picture",
        starlings.murmuration, starlings.reach, count=8000, carried=("Middle",),
    ),
    Template(
        "FALCON_ATTACK", "Falcon Attack", "A falcon dives through starlings",
        starlings.falcon_attack, starlings.reach, count=1400, carried=("Middle",),
    ),
    Template(
        "BATS_PAST_LENS", "Bats Past the Lens", "A stream of bats winds towards the camera and passes it",
        bats.past_the_lens, bats.lens_reach, count=45, lens=28, tilt=12, carried=("Bats",),
    ),
    Template(
        "BATS_FROM_CAVE", "Bats out of a Cave", "A column of bats leaves a stand-in rock and winds away",
        bats.out_of_a_cave, bats.cave_reach, count=200, hidden=0.1,
    ),
    Template(
        "BAT_VORTEX", "Bat Vortex", "Bats whirl in a funnel",
        bats.vortex, bats.vortex_reach, count=1000, hidden=0.1,
    ),
    Template(
        "PIGEONS_STARTLED", "Pigeons Startled", "Pigeons feed until something runs through them",
        perched.startled, perched.pigeon_reach, count=70, lens=28, tilt=6, hidden=1, in_sky=False,
    ),
    Template(
        "BIRDS_ON_WIRE", "Birds on a Wire", "Starlings sit on wires, others land, and all go up at the end",
        perched.on_a_wire, perched.wire_reach, count=44, lens=60, tilt=18, hidden=0.02,
    ),
    Template(
        "GEESE_OVERHEAD", "Geese Overhead", "A V of geese comes over",
        geese.overhead, geese.reach, count=17, lens=40, tilt=17,
    ),
    Template(
        "BAIT_BALL", "Bait Ball", "Fish circle in a ball, and a big one cuts through it",
        fish.bait_ball, fish.reach, count=1200, tilt=10, hidden=0.02, in_sky=False,
    ),
)  # fmt: skip
TEMPLATES = {template.key: template for template in _ALL}
