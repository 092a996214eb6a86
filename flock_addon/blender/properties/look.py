"""What a flock looks like, and what its bake made."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import IntVectorProperty
from bpy.types import Context, PropertyGroup

from .. import manifest, props
from ..bake import stand_ins
from ..takes import followers, retiming

AXES = [(sign + axis, f"{mark}{axis}", "") for axis in "XYZ" for sign, mark in (("POS_", "+"), ("NEG_", "-"))]


def _show_in_bake(look: Any, context: Context) -> None:
    retiming.show(look.id_data)


def _show_exact(look: Any, context: Context) -> None:
    if (bake := manifest.bake_of(look.id_data)) and manifest.is_local(bake):
        stand_ins.show_exact(manifest.objects_of(bake).values(), look.exact_viewport)


def show_followers(group: Any, context: Context) -> None:
    followers.show(group.id_data, context)


def _clip(name: str, use: str, named_for: str) -> Any:
    return props.pointer(name, f"{use}. If empty, the model's clip named for {named_for}", type=bpy.types.Action)


class FlockLook(PropertyGroup):
    source: props.choice(
        "Model",
        "What each boid is drawn as",
        items=[
            ("BUILT_IN", "Built-in", "The species' own creature"),
            ("OBJECT", "Object", "Your object with its children, still or animated"),
            ("COLLECTION", "Collection", "Each hierarchy or child collection in your collection is one variant"),
        ],
    )
    object: props.pointer("Object", "The model, or the top of its hierarchy. It is not changed", type=bpy.types.Object)
    collection: props.pointer("Collection", "The variants, which boids pick among at random", type=bpy.types.Collection)
    material: props.pointer(
        "Material",
        "The built-in creature's material. The first bake makes one, and your edits to it are kept",
        type=bpy.types.Material,
    )
    detail: props.choice(
        "Detail",
        "How finely the built-in creature is modelled",
        items=[
            ("AUTO", "Automatic", "For each boid, by how large the scene's camera ever sees it"),
            ("LOW", "Low", "About 250 vertices, for wide shots"),
            ("MEDIUM", "Medium", "About 2,000 vertices, with separate feathers"),
            ("HIGH", "High", "About 26,000 vertices, for close-ups of a few boids"),
        ],
    )
    color_variation: props.share(
        "Color Variation", "How much built-in creatures differ from each other in brightness and hue", default=0.25
    )
    model_color_variation: props.share(
        "Color Variation",
        "How much boids differ from each other in brightness and hue. "
        "Above 0, the bake uses copies of your model's materials",
    )
    forward_axis: props.choice(
        "Forward",
        "The world axis along which the model's nose points, as it stands in the scene",
        items=[
            ("AUTO", "Automatic", "Found from the model's symmetry, shape, wingbeat and bone names", len(AXES)),
            *((*item, number) for number, item in enumerate(AXES)),
        ],
        default="AUTO",
    )
    up_axis: props.choice(
        "Up",
        "The world axis that the model's back faces, as it stands in the scene",
        items=[
            (
                "AUTO",
                "Automatic",
                "Found with Forward. If that is set: +Z, or +Y if the nose is up and -Y if it is down",
            ),
            *AXES,
        ],
    )
    flap_clip: props.pointer(
        "Flap",
        "A looping wingbeat. If empty, the clip named for flying or swimming, or else the liveliest",
        type=bpy.types.Action,
    )
    glide_clip: props.pointer(
        "Glide",
        "Its middle pose is held in a glide. If empty, the clip named for gliding, or the widest pose",
        type=bpy.types.Action,
    )
    sit_clip: _clip("Stand", "The clip looped on a perch", "idling, or the narrowest pose")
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
    wing_speed: props.number(
        "Wing Speed",
        "Multiplies the species' beats a second. Slower wings read more clearly and look larger",
        default=1,
        min=0,
        max=100,
        soft_max=2,
        update=_show_in_bake,
    )
    gliding: props.share(
        "Gliding",
        "At 1 boids glide as their species does, and at 0 they never stop beating",
        default=1,
        update=_show_in_bake,
        options=props.KEYABLE,
    )
    time_scale: props.number(
        "Time Scale",
        "How fast the bake plays, wings included: 0.5 is slow motion and 0 a freeze. "
        "Key it for a speed ramp. The take stays the same",
        default=1,
        min=0,
        max=100,
        soft_max=2,
        update=_show_in_bake,
        options=props.KEYABLE,
    )
    time_offset: props.number(
        "Time Offset",
        "Delays the bake by so many of its frames; below 0, it plays earlier. The take stays the same",
        min=-1e6,
        max=1e6,
        step=100,
        update=_show_in_bake,
        options=props.KEYABLE,
    )
    exact_wings: props.integer(
        "Exact Wings",
        "The most boids near the camera that get wings of their own, in an instance bake or a keyframe "
        "bake of over 500. The rest share looping wingbeats",
        default=300,
        min=0,
        soft_max=5000,
    )
    exact_viewport: props.switch(
        "Exact in Viewport",
        "Show each keyframed boid as it renders, with its own wings and detail. "
        "Without this, the viewport shows shared wingbeats and plays up to ten times as fast",
        update=_show_exact,
    )
    viewport_followers: props.integer(
        "In Viewport",
        "About the most followers that the viewport draws. A render has them all",
        default=20_000,
        min=0,
        soft_max=200_000,
        update=show_followers,
    )


# Each `<slot>_clip` gets a `<slot>_frames`.
for _name, _clip_property in list(FlockLook.__annotations__.items()):
    if _name.endswith("_clip"):
        _label = _clip_property.keywords["name"]
        _about = f"The first and last frame of the {_label} clip, for a model with one long take. 0 and 0 is automatic"
        _frames = IntVectorProperty(name=f"{_label} Frames", description=_about, size=2, options=set())
        FlockLook.__annotations__[_name.removesuffix("clip") + "frames"] = _frames


class FlockBake(PropertyGroup):
    """Written by the bake. A duplicate of a flock copies this, but the collection knows its one owner."""

    version: props.integer("Format Version", "The layout of the stored bake")
    collection: props.pointer("Collection", "Holds the baked boids", type=bpy.types.Collection)
    method: props.text("Method", "KEYFRAMES or INSTANCES")
    species: props.text("Species", "The species whose wingbeat was baked")
    count: props.integer("Boids", "How many boids were baked")
    filled_in: props.integer("Filled In", "How many more of the Count are drawn as followers")
    frame_start: props.integer("Start", "The first baked frame")
    frame_end: props.integer("End", "The last baked frame")
    fps: props.number("Frame Rate", "The frame rate of the bake")
    loop: props.switch("Loop", "Whether the bake repeats")
    first_id: props.integer("First Id", "The flock_id of its first boid")
