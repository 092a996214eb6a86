"""The measurements of each built-in creature.

Lengths are in radii, half a wingspan. The right wing lies along +X, the nose points to −Y and the back faces +Z.
"""
# ruff: noqa: E501

from dataclasses import dataclass

Colour = tuple[float, float, float]
Point = tuple[float, float, float]


@dataclass(frozen=True)
class Fan:
    """A wing, tail or fin: a sheet stretched over ribs."""

    ribs: tuple[tuple[float, float, float, float], ...]  # x and y of the root, then of the tip
    colours: tuple[Colour, Colour, Colour, Colour]  # from the roots to the tips
    feathers: int = 2  # from one rib to the next
    notch: float = 0.05  # how much shorter the sheet is between feathers
    scalloped: bool = False  # a membrane that sags from rib to rib
    end_colour: Colour | None = None  # towards the last rib
    camber: float = 0.1
    translucency: float = 0.15


@dataclass(frozen=True)
class Stroke:
    """Angles are in degrees."""

    wrist: tuple[float, float]
    middle: float  # the arm's mean lift above level
    swing: float  # to each side of that
    droop: float  # of the hand, on the upstroke
    sweep: float  # of the hand backwards, on the upstroke
    tuck: float  # the share by which the arm shortens, on the upstroke
    glide: tuple[float, float, float]  # the arm's lift, the hand's droop and the hand's sweep
    bob: float = 0.02


@dataclass(frozen=True)
class Limb:
    """A tapering rod, on both sides: a bone, leg, ear or eye."""

    points: tuple[Point, ...]
    radii: tuple[float, ...]
    colour: Colour


@dataclass(frozen=True)
class Anatomy:
    body: tuple[tuple[float, float, float, float, Colour], ...]  # y, z, half width, half height, the back's colour
    belly: Colour
    wing: Fan
    stroke: Stroke
    tail: Fan | None = None
    fins: tuple[Fan, ...] = ()  # upright: their x is height
    limbs: tuple[Limb, ...] = ()
    wing_bones: tuple[Limb, ...] = ()
    shoulder_height: float = 0.04
    sitting_pitch: float = 30.0
    sitting_neck: float = 0.0  # how much further a long neck is raised
    has_legs: bool = True
    swims: bool = False
    roughness: float = 0.6


def _eye(x: float, y: float, z: float, size: float, colour: Colour = (0.004, 0.003, 0.003)) -> Limb:
    return Limb(((x, y - size, z), (x, y - size / 2, z), (x, y + size / 2, z), (x, y + size, z)), (0, size, size, 0), colour)  # fmt: skip


# fmt: off
FUR, SKIN, BONE = (0.06, 0.036, 0.022), (0.04, 0.024, 0.018), (0.03, 0.018, 0.013)
WRIST = (0.43, -0.25, 0.0)
BAT = Anatomy(
    body=(
        (-0.335, -0.005, 0.012, 0.01, BONE), (-0.31, -0.003, 0.028, 0.023, SKIN), (-0.275, 0.006, 0.052, 0.046, FUR),
        (-0.225, 0.012, 0.066, 0.06, FUR), (-0.175, 0.006, 0.064, 0.058, FUR), (-0.11, 0.0, 0.092, 0.08, FUR),
        (-0.02, -0.004, 0.096, 0.086, FUR), (0.08, 0.0, 0.078, 0.068, FUR), (0.16, 0.008, 0.052, 0.042, FUR),
        (0.22, 0.018, 0.018, 0.014, SKIN), (0.3, 0.024, 0.007, 0.007, BONE), (0.44, 0.024, 0.003, 0.003, BONE),
    ),
    belly=(0.11, 0.075, 0.05),
    wing=Fan(
        ribs=(
            (0.05, -0.16, 0.05, 0.2), (0.13, -0.165, 0.135, 0.29), (0.42, -0.25, 0.49, 0.2),
            (0.44, -0.255, 0.77, 0.115), (0.67, -0.262, 1.0, -0.1),
        ),
        colours=(SKIN, SKIN, SKIN, SKIN), feathers=3, notch=0.27, scalloped=True, camber=0.09, translucency=0.3,
    ),
    wing_bones=(
        Limb(((0.06, -0.11, 0), (0.13, -0.09, 0.008), (0.2, -0.08, 0.025), (0.31, -0.16, 0.02), WRIST),
             (0.028, 0.022, 0.014, 0.011, 0.012), BONE),
        Limb((WRIST, (0.55, -0.258, 0), (0.67, -0.262, 0), (0.78, -0.208, 0), (0.89, -0.154, 0), (1.0, -0.1, 0)),
             (0.009, 0.007, 0.007, 0.005, 0.004, 0.002), BONE),
        Limb((WRIST, (0.55, -0.132, 0.032), (0.66, -0.008, 0.026), (0.77, 0.115, 0)), (0.008, 0.007, 0.006, 0.002), BONE),
        Limb((WRIST, (0.443, -0.1, 0.038), (0.467, 0.05, 0.03), (0.49, 0.2, 0)), (0.008, 0.007, 0.006, 0.002), BONE),
        Limb((WRIST, (0.425, -0.29, 0), (0.405, -0.315, -0.006)), (0.009, 0.006, 0), BONE),
        Limb(((0.04, 0.14, 0), (0.11, 0.2, 0.012), (0.135, 0.29, 0), (0.135, 0.33, -0.008)),
             (0.02, 0.011, 0.008, 0.006), BONE),
    ),
    tail=Fan(((0.0, 0.16, 0.0, 0.38), (0.06, 0.16, 0.135, 0.29)), (SKIN, SKIN, SKIN, SKIN), notch=0.15, scalloped=True,
             camber=0.0, translucency=0.3),
    limbs=(
        Limb(((0.036, -0.23, 0.04), (0.056, -0.25, 0.08), (0.068, -0.272, 0.115), (0.074, -0.292, 0.145)),
             (0.02, 0.029, 0.019, 0), SKIN),
        _eye(0.036, -0.288, 0.022, 0.008),
    ),
    stroke=Stroke((0.43, -0.25), middle=8, swing=46, droop=62, sweep=34, tuck=0.3, glide=(12, 20, 4), bob=0.03),
    shoulder_height=0.024, sitting_pitch=0, has_legs=False, roughness=0.7,
)

GLOSS, SOOT, QUILL = (0.012, 0.02, 0.018), (0.016, 0.014, 0.02), (0.05, 0.038, 0.028)
YELLOW = (0.6, 0.42, 0.05)
STARLING = Anatomy(
    body=(
        (-0.53, 0.008, 0.002, 0.002, YELLOW), (-0.415, 0.016, 0.018, 0.02, YELLOW), (-0.4, 0.018, 0.026, 0.028, SOOT),
        (-0.36, 0.026, 0.052, 0.054, SOOT), (-0.3, 0.026, 0.066, 0.068, SOOT), (-0.23, 0.01, 0.078, 0.08, GLOSS),
        (-0.12, -0.012, 0.108, 0.108, GLOSS), (0.0, -0.018, 0.114, 0.114, GLOSS), (0.13, -0.008, 0.094, 0.09, SOOT),
        (0.26, 0.01, 0.06, 0.048, SOOT), (0.4, 0.026, 0.03, 0.01, SOOT),
    ),
    belly=(0.035, 0.032, 0.03),
    wing=Fan(
        ribs=(
            (0.06, -0.17, 0.06, 0.2), (0.2, -0.195, 0.23, 0.21), (0.33, -0.225, 0.42, 0.2), (0.42, -0.23, 0.62, 0.165),
            (0.52, -0.21, 0.83, 0.115), (0.62, -0.175, 1.0, 0.04),
        ),
        colours=(GLOSS, SOOT, QUILL, QUILL), feathers=3, notch=0.03, translucency=0.22,
    ),
    tail=Fan(((0.0, 0.25, 0.0, 0.56), (0.025, 0.25, 0.07, 0.565), (0.05, 0.24, 0.135, 0.55)), (SOOT, SOOT, QUILL, QUILL)),
    limbs=(_eye(0.045, -0.36, 0.042, 0.01),),
    stroke=Stroke((0.37, -0.22), middle=8, swing=50, droop=42, sweep=52, tuck=0.4, glide=(5, 9, 5)),
    roughness=0.45,
)

SLATE, DOVE, BAR = (0.09, 0.105, 0.14), (0.3, 0.33, 0.39), (0.025, 0.026, 0.032)
PIGEON = Anatomy(
    body=(
        (-0.45, 0.03, 0.002, 0.002, BAR), (-0.405, 0.044, 0.012, 0.013, (0.4, 0.38, 0.36)),
        (-0.385, 0.052, 0.03, 0.034, SLATE), (-0.345, 0.056, 0.046, 0.05, SLATE), (-0.29, 0.04, 0.053, 0.058, (0.04, 0.11, 0.09)),
        (-0.22, 0.01, 0.08, 0.086, (0.1, 0.06, 0.11)), (-0.12, -0.018, 0.113, 0.118, DOVE), (0.0, -0.024, 0.118, 0.12, DOVE),
        (0.13, -0.01, 0.096, 0.092, (0.55, 0.56, 0.58)), (0.25, 0.01, 0.064, 0.052, DOVE), (0.4, 0.026, 0.034, 0.01, SLATE),
    ),
    belly=(0.2, 0.22, 0.27),
    wing=Fan(
        ribs=(
            (0.06, -0.16, 0.06, 0.18), (0.19, -0.175, 0.22, 0.19), (0.32, -0.215, 0.41, 0.18), (0.41, -0.23, 0.62, 0.165),
            (0.5, -0.22, 0.84, 0.115), (0.58, -0.2, 0.97, 0.04), (0.64, -0.18, 1.0, -0.03),
        ),
        colours=(DOVE, (0.38, 0.41, 0.47), SLATE, BAR), feathers=3, notch=0.04, end_colour=(0.06, 0.065, 0.08),
    ),
    tail=Fan(((0.0, 0.24, 0.0, 0.62), (0.028, 0.24, 0.085, 0.61), (0.055, 0.23, 0.16, 0.57)), (DOVE, SLATE, SLATE, BAR)),
    sitting_pitch=30, sitting_neck=22,
    limbs=(_eye(0.038, -0.355, 0.07, 0.009, (0.5, 0.12, 0.01)),),
    stroke=Stroke((0.36, -0.21), middle=15, swing=54, droop=48, sweep=50, tuck=0.36, glide=(24, 8, 8)),
)

BLACK, WHITE, BROWN = (0.008, 0.008, 0.008), (0.72, 0.7, 0.65), (0.13, 0.095, 0.062)
GOOSE = Anatomy(
    body=(
        (-0.72, 0.012, 0.009, 0.004, BLACK), (-0.665, 0.022, 0.016, 0.018, BLACK), (-0.63, 0.028, 0.028, 0.034, BLACK),
        (-0.615, 0.028, 0.03, 0.036, WHITE), (-0.59, 0.027, 0.029, 0.034, WHITE), (-0.575, 0.026, 0.026, 0.03, BLACK),
        (-0.45, 0.016, 0.024, 0.026, BLACK), (-0.31, 0.002, 0.038, 0.04, BLACK), (-0.29, 0.0, 0.044, 0.046, (0.4, 0.35, 0.28)),
        (-0.18, -0.014, 0.088, 0.086, BROWN), (-0.03, -0.022, 0.108, 0.104, BROWN), (0.13, -0.012, 0.094, 0.088, BROWN),
        (0.25, 0.004, 0.066, 0.056, BLACK), (0.28, 0.008, 0.058, 0.046, WHITE), (0.37, 0.024, 0.03, 0.01, WHITE),
    ),
    belly=(0.45, 0.41, 0.34),
    wing=Fan(
        ribs=(
            (0.06, -0.14, 0.06, 0.16), (0.2, -0.135, 0.21, 0.16), (0.34, -0.16, 0.38, 0.145), (0.46, -0.185, 0.56, 0.125),
            (0.55, -0.18, 0.76, 0.1), (0.63, -0.165, 0.93, 0.04), (0.7, -0.145, 1.0, -0.04),
        ),
        colours=(BROWN, (0.19, 0.145, 0.1), (0.07, 0.052, 0.038), (0.03, 0.024, 0.02)), feathers=3, notch=0.055,
        end_colour=(0.025, 0.02, 0.017), translucency=0.08,
    ),
    tail=Fan(((0.0, 0.27, 0.0, 0.46), (0.025, 0.27, 0.055, 0.45), (0.05, 0.26, 0.095, 0.41)), (WHITE, BLACK, BLACK, BLACK)),
    stroke=Stroke((0.46, -0.18), middle=6, swing=36, droop=36, sweep=22, tuck=0.14, glide=(6, 20, 4), bob=0.016),
    sitting_pitch=14, sitting_neck=66,
)

STEEL, CREAM = (0.05, 0.06, 0.08), (0.55, 0.5, 0.42)
FALCON = Anatomy(
    body=(
        (-0.345, -0.004, 0.002, 0.002, BAR), (-0.33, 0.012, 0.013, 0.018, YELLOW), (-0.305, 0.02, 0.036, 0.04, BAR),
        (-0.255, 0.022, 0.054, 0.056, BAR), (-0.19, 0.008, 0.07, 0.07, STEEL), (-0.1, -0.01, 0.096, 0.094, STEEL),
        (0.02, -0.012, 0.096, 0.092, STEEL), (0.15, 0.0, 0.072, 0.066, STEEL), (0.27, 0.014, 0.05, 0.036, SLATE),
        (0.38, 0.026, 0.03, 0.01, SLATE),
    ),
    belly=CREAM,
    wing=Fan(
        ribs=(
            (0.05, -0.14, 0.05, 0.17), (0.19, -0.16, 0.21, 0.16), (0.32, -0.205, 0.39, 0.13), (0.42, -0.22, 0.59, 0.1),
            (0.53, -0.2, 0.81, 0.075), (0.63, -0.16, 1.0, 0.05),
        ),
        colours=(STEEL, SLATE, STEEL, BAR), feathers=3, notch=0.04, end_colour=BAR,
    ),
    tail=Fan(((0.0, 0.24, 0.0, 0.57), (0.022, 0.24, 0.05, 0.565), (0.045, 0.23, 0.095, 0.545)), (SLATE, STEEL, SLATE, BAR)),
    limbs=(_eye(0.036, -0.29, 0.036, 0.01),),
    stroke=Stroke((0.38, -0.21), middle=5, swing=36, droop=30, sweep=32, tuck=0.22, glide=(5, 10, 26), bob=0.012),
    sitting_pitch=50,
)

SEA, FIN = (0.03, 0.09, 0.14), (0.16, 0.21, 0.25)
FINS = (SEA, FIN, FIN, FIN)
FISH = Anatomy(
    body=(
        (-1.0, -0.01, 0.006, 0.008, FIN), (-0.93, 0.0, 0.04, 0.06, SEA), (-0.8, 0.005, 0.072, 0.12, SEA),
        (-0.6, 0.005, 0.098, 0.175, SEA), (-0.35, 0.0, 0.108, 0.205, SEA), (-0.1, 0.0, 0.102, 0.2, SEA),
        (0.15, 0.0, 0.08, 0.16, SEA), (0.38, 0.0, 0.052, 0.105, SEA), (0.56, 0.0, 0.026, 0.056, SEA),
        (0.7, 0.0, 0.008, 0.042, SEA),
    ),
    belly=(0.75, 0.78, 0.8),
    wing=Fan(((0.08, -0.52, 0.14, -0.38), (0.09, -0.58, 0.27, -0.34)), (FIN, FIN, FIN, FIN), translucency=0.5),
    fins=(
        Fan(((-0.045, 0.62, -0.27, 1.0), (0.0, 0.62, 0.0, 0.79), (0.045, 0.62, 0.27, 1.0)), FINS, camber=0, translucency=0.4),
        Fan(((0.15, 0.1, 0.2, 0.18), (0.18, -0.1, 0.26, 0.02), (0.18, -0.28, 0.37, -0.1)), FINS, camber=0, translucency=0.4),
        Fan(((-0.06, 0.47, -0.1, 0.52), (-0.12, 0.22, -0.23, 0.36)), FINS, camber=0, translucency=0.4),
    ),
    limbs=(_eye(0.046, -0.84, 0.03, 0.026),),
    stroke=Stroke((0.2, -0.5), middle=-25, swing=10, droop=0, sweep=0, tuck=0, glide=(-25, 0, 0), bob=0),
    shoulder_height=-0.06, sitting_pitch=0, has_legs=False, swims=True, roughness=0.3,
)

CHITIN, AMBER, GLASS = (0.02, 0.014, 0.008), (0.35, 0.18, 0.02), (0.5, 0.48, 0.42)
INSECT = Anatomy(
    body=(
        (-0.52, -0.02, 0.03, 0.03, CHITIN), (-0.46, 0.0, 0.11, 0.1, CHITIN), (-0.37, 0.0, 0.11, 0.1, CHITIN),
        (-0.33, 0.0, 0.06, 0.06, CHITIN), (-0.24, 0.0, 0.15, 0.15, BROWN), (-0.08, 0.0, 0.15, 0.15, BROWN),
        (0.02, -0.02, 0.06, 0.06, CHITIN), (0.12, -0.04, 0.14, 0.13, AMBER), (0.22, -0.06, 0.16, 0.15, CHITIN),
        (0.32, -0.08, 0.15, 0.14, AMBER), (0.44, -0.11, 0.11, 0.1, CHITIN), (0.58, -0.16, 0.01, 0.01, CHITIN),
    ),
    belly=CHITIN,
    wing=Fan(
        ribs=((0.1, -0.2, 0.1, -0.13), (0.3, -0.23, 0.35, 0.06), (0.55, -0.25, 0.65, 0.1), (0.75, -0.24, 0.9, 0.03),
              (0.88, -0.21, 1.0, -0.1)),
        colours=(BROWN, GLASS, GLASS, GLASS), feathers=1, notch=0, camber=0.02, translucency=0.7,
    ),
    limbs=(
        _eye(0.08, -0.44, 0.03, 0.06, (0.08, 0.012, 0.006)),
        Limb(((0.03, -0.5, 0.05), (0.08, -0.6, 0.13), (0.14, -0.72, 0.08)), (0.009, 0.008, 0.005), CHITIN),
        *(Limb(((0.08, y, -0.1), (0.24, y + back, -0.16), (0.26, y + 2 * back, -0.35)), (0.02, 0.015, 0.007), CHITIN)
          for y, back in ((-0.26, -0.06), (-0.17, 0.04), (-0.08, 0.14))),
    ),
    stroke=Stroke((0.5, -0.2), middle=18, swing=48, droop=0, sweep=0, tuck=0, glide=(15, 0, 0), bob=0),
    shoulder_height=0.1, sitting_pitch=0, has_legs=False, roughness=0.35,
)
# fmt: on

ANATOMIES = {
    "bat": BAT,
    "starling": STARLING,
    "pigeon": PIGEON,
    "goose": GOOSE,
    "falcon": FALCON,
    "fish": FISH,
    "insect": INSECT,
}


def anatomy_of(species: str) -> Anatomy:
    return ANATOMIES.get(species, STARLING)
