"""Where Blender 4.2, 4.5 and 5.2 differ."""

from typing import Any

import bpy
from bpy.types import ID, Action, FCurve, Material, Modifier

HAS_SLOTS = bpy.app.version >= (4, 4)
TYPED_INPUTS = (5, 2)
HAS_TYPED_INPUTS = bpy.app.version >= TYPED_INPUTS


def animate(owner: ID, action: Action) -> Any:
    """Gives `owner` an empty action, and returns the collection in which to make its F-curves."""
    animation = owner.animation_data_create()
    animation.action = action
    if not HAS_SLOTS:
        return action.fcurves
    animation.action_slot = slot = action.slots.new(owner.id_type, "Boid")
    return action.layers.new("Layer").strips.new(type="KEYFRAME").channelbags.new(slot).fcurves


def curves_by_slot(action: Action) -> list[tuple[Any, Any]]:
    """Each slot with its F-curves. Before there were slots, the one slot is None."""
    if not HAS_SLOTS:
        return [(None, action.fcurves)]
    return [(bag.slot, bag.fcurves) for layer in action.layers for strip in layer.strips for bag in strip.channelbags]


def slot_of(player: Any) -> Any:
    """The slot that animation data or an NLA strip plays."""
    return player.action_slot if HAS_SLOTS else None


def action_of(owner: ID) -> Action:
    """Of one that is known to have keys."""
    assert owner.animation_data and owner.animation_data.action
    return owner.animation_data.action


def play(owner: ID, action: Action, slot: Any) -> None:
    animation = owner.animation_data_create()
    animation.action = action
    if HAS_SLOTS:
        animation.action_slot = slot


def curves_of(owner: ID) -> list[FCurve]:
    return list(collection_of_curves(owner) or ())


def find_curve(owner: ID, *paths: str) -> FCurve | None:
    """The first curve that it has of these paths, with index 0."""
    curves = collection_of_curves(owner)
    return next(filter(None, map(curves.find, paths)), None) if curves else None


def collection_of_curves(owner: ID) -> Any:
    """In which to make and remove its F-curves; None if it plays no action."""
    animation = owner.animation_data
    if not animation or not (action := animation.action):
        return None
    played = slot_of(animation)
    return next((curves for slot, curves in curves_by_slot(action) if slot == played), None)


def input_path(modifier: str, identifier: str) -> str:
    """The data path, from its object, of a node modifier's input."""
    return input_paths(modifier, identifier)[HAS_TYPED_INPUTS]


def input_paths(modifier: str, identifier: str) -> tuple[str, str]:
    """Before 5.2, and since. An older Blender opens a newer file, but leaves its paths as they are."""
    return f'modifiers["{modifier}"]["{identifier}"]', f'modifiers["{modifier}"].properties.inputs.{identifier}.value'


def file_is_from_another_version() -> bool:
    saved_by: Any = bpy.data.version
    return bool(saved_by[:2] != bpy.app.version[:2])


def file_has_newer_input_paths() -> bool:
    saved_by: Any = bpy.data.version
    return not HAS_TYPED_INPUTS and saved_by[:] >= TYPED_INPUTS


def set_input(modifier: Modifier, identifier: str, value: float) -> None:
    if HAS_TYPED_INPUTS:
        getattr(modifier.properties.inputs, identifier).value = value
    else:
        modifier[identifier] = value


def inputs_of(modifier: Modifier) -> list[Any]:
    """The values of a node modifier's inputs."""
    if not HAS_TYPED_INPUTS:
        return list(modifier.values())
    inputs = getattr(modifier.properties, "inputs", None)
    return [getattr(getattr(inputs, name), "value", None) for name in inputs.bl_rna.properties.keys()] if inputs else []  # noqa: SIM118


def new_node_material(name: str) -> Material:
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    return material
