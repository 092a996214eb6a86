"""What a flock looks like, and what its bake made."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, PropertyGroup

from ..takes import followers, retiming

AXES = [(sign + axis, f"{mark}{axis}", "") for axis in "XYZ" for sign, mark in (("POS_", "+"), ("NEG_", "-"))]


def _show_in_bake(look: Any, context: Context) -> None:
    retiming.show(look.id_data)


def show_followers(group: Any, context: Context) -> None:
    followers.show(group.id_data, context)


def _clip(name: str, use: str, named_for: str) -> Any:
    description = f"{use}. If empty, the model's clip named for {named_for}"
    return PointerProperty(type=bpy.types.Action, name=name, description=description)


def _frames(name: str) -> Any:
    description = f"The first and last frame of the {name} clip, for a model with one long take. 0 and 0 is automatic"
    return IntVectorProperty(name=f"{name} Frames", description=description, size=2, options=set())


class FlockLook(PropertyGroup):
    source: EnumProperty(
        name="Model",
        description="What each boid is drawn as",
        items=[
            ("BUILT_IN", "Built-in", "The species' own creature"),
            ("OBJECT", "Object", "Your object with its children, still or animated"),
            ("COLLECTION", "Collection", "Each hierarchy or child collection in your collection is one variant"),
        ],
        options=set(),
    )
    object: PointerProperty(
        type=bpy.types.Object, name="Object", description="The model, or the top of its hierarchy. It is not changed"
    )
    collection: PointerProperty(
        type=bpy.types.Collection, name="Collection", description="The variants, which boids pick among at random"
    )
    material: PointerProperty(
        type=bpy.types.Material,
        name="Material",
        description="The built-in creature's material. The first bake makes one, and your edits to it are kept",
    )
    detail: EnumProperty(
        name="Detail",
        description="How finely the built-in creature is modelled",
        items=[
            ("AUTO", "Automatic", "For each boid, by how large the scene's camera ever sees it"),
            ("LOW", "Low", "About 250 vertices, for wide shots"),
            ("MEDIUM", "Medium", "About 2,000 vertices, with separate feathers"),
            ("HIGH", "High", "About 26,000 vertices, for close-ups of a few boids"),
        ],
        options=set(),
    )
    color_variation: FloatProperty(
        name="Color Variation",
        description="How much built-in creatures differ from each other in brightness and hue",
        default=0.25,
        min=0,
        max=1,
        subtype="FACTOR",
        options=set(),
    )
    model_color_variation: FloatProperty(
        name="Color Variation",
        description="How much boids differ from each other in brightness and hue. "
        "Above 0, the bake uses copies of your model's materials",
        min=0,
        max=1,
        subtype="FACTOR",
        options=set(),
    )
    forward_axis: EnumProperty(
        name="Forward",
        description="The world axis along which the model's nose points, as it stands in the scene",
        items=[
            ("AUTO", "Automatic", "Found from the model's symmetry, shape, wingbeat and bone names", len(AXES)),
            *((*item, number) for number, item in enumerate(AXES)),
        ],
        default="AUTO",
        options=set(),
    )
    up_axis: EnumProperty(
        name="Up",
        description="The world axis that the model's back faces, as it stands in the scene",
        items=[
            (
                "AUTO",
                "Automatic",
                "Found with Forward. If that is set: +Z, or +Y if the nose is up and -Y if it is down",
            ),
            *AXES,
        ],
        options=set(),
    )
    flap_clip: PointerProperty(
        type=bpy.types.Action,
        name="Flap",
        description="A looping wingbeat. If empty, the clip named for flying or swimming, or else the liveliest",
    )
    glide_clip: PointerProperty(
        type=bpy.types.Action,
        name="Glide",
        description="Its middle pose is held in a glide. If empty, the clip named for gliding, or the widest pose",
    )
    sit_clip: PointerProperty(
        type=bpy.types.Action,
        name="Stand",
        description="The clip looped on a perch. If empty, the model's clip named for idling, or the narrowest pose",
    )
    bank_left_clip: _clip("Bank Left", "Its middle pose is added in a turn to the left", "banking left")
    bank_right_clip: _clip("Bank Right", "Its middle pose is added in a turn to the right", "banking right")
    flare_clip: _clip("Flare", "Its middle pose is added while braking for a perch", "flaring")
    land_clip: _clip("Land", "Played from where the feet touch down", "landing")
    take_off_clip: _clip("Take Off", "Played until the feet leave", "taking off")
    walk_clip: _clip(
        "Walk", "A loop of steps or a hop, played at the pace that keeps the feet still", "walking or hopping"
    )
    run_clip: _clip("Run", "A loop of steps, for a walker that goes fast", "running")
    peck_clip: _clip("Peck", "Played down to where the head is lowest, and back", "pecking")
    hang_clip: _clip("Hang", "Looped while it hangs from a perch", "hanging")
    flap_frames: _frames("Flap")
    glide_frames: _frames("Glide")
    sit_frames: _frames("Stand")
    bank_left_frames: _frames("Bank Left")
    bank_right_frames: _frames("Bank Right")
    flare_frames: _frames("Flare")
    land_frames: _frames("Land")
    take_off_frames: _frames("Take Off")
    walk_frames: _frames("Walk")
    run_frames: _frames("Run")
    peck_frames: _frames("Peck")
    hang_frames: _frames("Hang")
    wing_speed: FloatProperty(
        name="Wing Speed",
        description="Multiplies the species' beats a second. Slower wings read more clearly and look larger",
        default=1,
        min=0,
        max=100,
        soft_max=2,
        options=set(),
        update=_show_in_bake,
    )
    gliding: FloatProperty(
        name="Gliding",
        description="At 1 boids glide as their species does, and at 0 they never stop beating",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
        update=_show_in_bake,
    )
    time_scale: FloatProperty(
        name="Time Scale",
        description="How fast the bake plays, wings included: 0.5 is slow motion and 0 a freeze. "
        "Key it for a speed ramp. The take stays the same",
        default=1,
        min=0,
        max=100,
        soft_max=2,
        update=_show_in_bake,
    )
    time_offset: FloatProperty(
        name="Time Offset",
        description="Delays the bake by so many of its frames; below 0, it plays earlier. The take stays the same",
        min=-1e6,
        max=1e6,
        step=100,
        update=_show_in_bake,
    )
    exact_wings: IntProperty(
        name="Exact Wings",
        description="The most boids near the camera that get wings of their own, in an instance bake or a keyframe "
        "bake of over 500. The rest share looping wingbeats",
        default=300,
        min=0,
        soft_max=5000,
        options=set(),
    )
    viewport_followers: IntProperty(
        name="In Viewport",
        description="About the most followers that the viewport draws. A render has them all",
        default=20_000,
        min=0,
        soft_max=200_000,
        options=set(),
        update=show_followers,
    )


class FlockBake(PropertyGroup):
    """Written by the bake. A duplicate of a flock copies this, but the collection knows its one owner."""

    version: IntProperty(name="Format Version", description="The layout of the stored bake", options=set())
    collection: PointerProperty(type=bpy.types.Collection, name="Collection", description="Holds the baked boids")
    method: StringProperty(name="Method", description="KEYFRAMES or INSTANCES")
    species: StringProperty(name="Species", description="The species whose wingbeat was baked")
    count: IntProperty(name="Boids", description="How many boids were baked", options=set())
    frame_start: IntProperty(name="Start", description="The first baked frame", options=set())
    frame_end: IntProperty(name="End", description="The last baked frame", options=set())
    fps: FloatProperty(name="Frame Rate", description="The frame rate of the bake", options=set())
    loop: BoolProperty(name="Loop", description="Whether the bake repeats", options=set())
    first_id: IntProperty(name="First Id", description="The flock_id of its first boid", options=set())


CLASSES = (FlockLook, FlockBake)
