"""Blender properties made from the shot's declarations, and their values to and from plain data."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from bpy import props
from bpy.types import Context, PropertyGroup

from ..shot.flocks import DEFAULT_SPECIES
from ..shot.kinds import Choice, Keyable, Moves, Number, Switch, Vector
from ..shot.settings import BY_SPECIES, REQUIRED, Setting, settings_of
from ..shot.species import SPECIES
from .units import tidy

UNITS: dict[str, dict[str, Any]] = {
    "m": {"subtype": "DISTANCE"},
    "m/s": {"unit": "VELOCITY"},
    "s": {"subtype": "TIME_ABSOLUTE"},
    "°": {"subtype": "ANGLE", "precision": 0, "step": 100},
    "°/s": {"subtype": "ANGLE", "precision": 0, "step": 100},
}
LENGTHS = ("m", "m/s")


def declares(section: type, skip: Iterable[str] = (), **updates: Callable[..., None]) -> Callable[[type], type]:
    """Gives a property group a property for each plain setting of a section, except for its location and size."""

    def decorate(group: Any) -> type:
        group.declared, group.optional = {}, []
        for name, setting in settings_of(section).items():
            if name not in (*skip, "location", "size") and (built := _property(name, setting, updates.get(name))):
                group.__annotations__[name], group.declared[name] = built, setting
                if setting.default is None:
                    group.optional.append(name)
                    group.__annotations__[f"use_{name}"] = props.BoolProperty(
                        description=setting.help, options=set(), update=counting(updates.get(f"use_{name}"))
                    )
        return group

    return decorate


def _property(name: str, setting: Setting, update: Callable[..., None] | None) -> Any:
    keyable = isinstance(setting.kind, Keyable)
    kind = setting.kind.inner if isinstance(setting.kind, Keyable) else setting.kind
    default: Any = SPECIES[DEFAULT_SPECIES].settings[name] if setting.default is BY_SPECIES else setting.default
    if default is REQUIRED and not (isinstance(kind, Number) and kind.whole):
        return None
    common: dict[str, Any] = {
        "name": setting.label,
        "description": setting.help,
        "options": {"ANIMATABLE"} if keyable else set(),
    }
    common["update"] = counting(update)
    if isinstance(kind, Switch):
        return props.BoolProperty(default=default, **common)
    if isinstance(kind, Choice):
        # Files store an option's number, so new options go at the end of their declaration.
        items = [(key, key.replace("_", " ").title(), about) for key, about in kind.options.items()]
        return props.EnumProperty(items=items, default=default, **common)
    if isinstance(kind, Moves):
        return props.StringProperty(default=default, **common)
    if isinstance(kind, Vector):
        common |= {"subtype": "XYZ_LENGTH" if kind.unit == "m" else "XYZ"} | ({"min": 0} if kind.low >= 0 else {})
        return props.FloatVectorProperty(size=kind.length, default=default, **common)
    if not isinstance(kind, Number):
        return None
    if kind.whole:
        return props.IntProperty(
            min=int(kind.low), max=int(kind.high), default=default if isinstance(default, int) else 1, **common
        )
    factor = _factor(kind.unit, 1)
    # A length's range depends on the scene's unit scale, so it is checked when the scene is read.
    limits: dict[str, Any] = (
        {"min": 0} if kind.unit in LENGTHS else {"min": kind.low / factor, "max": kind.high / factor}
    )
    limits |= {"soft_max": kind.usual} if kind.usual else {}
    return props.FloatProperty(default=default / factor, **limits, **UNITS.get(kind.unit, {}), **common)


class Edits:
    """Counts changes to declared settings, other than by animation."""

    count = 0


def counting(update: Callable[..., None] | None) -> Callable[..., None]:
    """Having an update is also what makes Blender tell the dependency graph when a script sets a property."""

    def counted(group: PropertyGroup, context: Context) -> None:
        Edits.count += 1
        if update:
            update(group, context)

    return counted


def _factor(unit: str, metres: float) -> float:
    """From a property's value to the setting's."""
    return metres if unit in LENGTHS else 180 / math.pi if unit.startswith("°") else 1


def _unit(setting: Setting) -> str:
    return getattr(getattr(setting.kind, "inner", setting.kind), "unit", "")


def limits_of(group: Any, name: str, metres: float) -> tuple[float, float]:
    """Of a number, as the property holds it."""
    setting = group.declared[name]
    kind, factor = getattr(setting.kind, "inner", setting.kind), _factor(_unit(setting), metres)
    return kind.low / factor, kind.high / factor


def read_values(group: Any, metres: float, keyable: bool) -> dict[str, Any]:
    """The settings that can be keyed, or those that cannot."""
    data = {}
    for name, setting in group.declared.items():
        unused = name in group.optional and not getattr(group, f"use_{name}")
        if isinstance(setting.kind, Keyable) != keyable or unused:
            continue
        if setting.default is not BY_SPECIES or group.is_property_set(name):
            value = getattr(group, name)
            if not isinstance(value, str | int):
                value = tidy(np.array(value) * _factor(_unit(setting), metres), 6).tolist()
            data[name] = value
        elif keyable:  # a key or a driver may set it on a later frame, and every sample needs a value
            data[name] = SPECIES[group.species].settings[name]
    return data


def all_values(group: Any, metres: float) -> dict[str, Any]:
    return read_values(group, metres, keyable=False) | read_values(group, metres, keyable=True)


def property_value(group: Any, name: str, value: Any, metres: float) -> Any:
    """A setting's value as the property holds it."""
    if isinstance(value, str) or group.bl_rna.properties[name].type != "FLOAT":
        return value
    return (np.asarray(value) / _factor(_unit(group.declared[name]), metres)).tolist()
