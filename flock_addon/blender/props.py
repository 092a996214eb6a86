"""Blender's property declarations, with the label and tooltip first. Unless `options` say so, none can be keyed."""

from typing import Any

from bpy import props

KEYABLE = {"ANIMATABLE"}


def _declaring(kind: Any) -> Any:
    def declare(label: str, tooltip: str, **more: Any) -> Any:
        return kind(name=label, description=tooltip, **{"options": set()} | more)

    return declare


switch, integer, number = map(_declaring, (props.BoolProperty, props.IntProperty, props.FloatProperty))
choice, text, pointer = map(_declaring, (props.EnumProperty, props.StringProperty, props.PointerProperty))


def share(label: str, tooltip: str, **more: Any) -> Any:
    return number(label, tooltip, min=0, max=1, subtype="FACTOR", **more)
