"""A flock's wanted measures and pinned settings, and the options of auditions, which are never saved."""

# mypy: disable-error-code="valid-type"

from collections.abc import Callable
from typing import Any, cast

from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup

from ...tuning.auditions import TAKES, USUAL_TAKES, USUAL_VARIETY
from ...tuning.genes import TUNABLE
from ...tuning.variations import SETTINGS
from ...tuning.wishes import MEASURES
from .. import props
from ..declared import LENGTHS, UNITS
from ..handlers import redraw_views
from ..roles import boid_count

FIRST_WISH = {"polarisation": 0.9, "shape": 4, "shape_width": 2, "levelness": 0.9, "extent": 20}


def _starting_near_the_flock(name: str) -> Callable[[PropertyGroup, Context], None]:
    def update(wish: PropertyGroup, context: Context) -> None:
        flock = cast(Object, wish.id_data)
        settings, count = flock.flock.settings, boid_count(context.scene, flock)
        gap = 2 * settings.radius * settings.spacing
        usual = {"speed": settings.speed, "spacing": gap, "extent": 2 * gap * count ** (1 / 3), "arrivals": count}
        if name in usual and not wish.is_property_set(name):
            setattr(wish, name, usual[name])

    return update


def _measure(name: str) -> Any:
    kind = (measure := MEASURES[name]).kind
    common: dict[str, Any] = {"name": measure.label, "description": measure.about, "options": set()}
    if kind.whole:
        return IntProperty(min=0, max=int(kind.high), **common)
    limits: dict[str, Any] = {"min": 0} if kind.unit in LENGTHS else {"min": kind.low, "max": kind.high}
    return FloatProperty(default=FIRST_WISH.get(name, 1), **limits, **UNITS.get(kind.unit, {}), **common)


class FlockWish(PropertyGroup):
    result: StringProperty(description="What the last tuning reached", options={"HIDDEN"})
    warnings: StringProperty(description="What the last tuning warned of", options={"HIDDEN"})


class FlockPins(PropertyGroup):
    pass


for _name in MEASURES:
    FlockWish.__annotations__[_name] = _measure(_name)
    FlockWish.__annotations__[f"use_{_name}"] = BoolProperty(
        description="Tune the flock to this measure", options=set(), update=_starting_near_the_flock(_name)
    )
FlockPins.__annotations__ = {
    name.rpartition(".")[2]: props.switch(SETTINGS[name].label, "Tune and Audition leave this setting as it is")
    for name in TUNABLE
}


class FlockAuditions(PropertyGroup):
    takes: props.integer(
        "Takes", "How many takes to show side by side", default=USUAL_TAKES, min=int(TAKES.low), max=int(TAKES.high)
    )
    variety: props.share(
        "Variety",
        "How much the takes differ. 0 changes only the seed, and 1 changes the settings boldly",
        default=USUAL_VARIETY,
    )
    use_camera: props.switch(
        "From Camera",
        "Show the takes from the scene's camera. When off, they follow the viewport, which you can orbit",
        default=True,
        update=lambda _, context: redraw_views(),
    )
