"""Properties that a library override may change. Blender saves no other change to one, and says nothing."""

from collections.abc import Iterable
from typing import Any

from bpy import props
from bpy.types import ID, PropertyGroup


def allow_overrides(group: type) -> None:
    """For every property of a group, before it is registered."""
    for name, declared in group.__annotations__.items():
        if "get" not in declared.keywords:
            group.__annotations__[name] = overridable(declared.function, **declared.keywords)


def overridable(kind: Any, **keywords: Any) -> Any:
    flags = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"} if kind is props.CollectionProperty else {"LIBRARY_OVERRIDABLE"}
    return kind(**keywords | {"override": flags})


def groups_in(group: type) -> dict[str, type]:
    """The property groups that its pointers and collections hold, by the property's name."""
    types = {name: declared.keywords.get("type", object) for name, declared in group.__annotations__.items()}
    return {name: held for name, held in types.items() if issubclass(held, PropertyGroup)}


def match_groups(blocks: Iterable[ID]) -> None:
    """A group exists only once it has been read, and Blender 5 forgets the changes in one that the library lacks."""
    for block in blocks:
        override = block.override_library
        is_ours = not block.library and hasattr(type(block), "flock")
        if override and is_ours and _made_in_both(block, override.reference, "flock"):
            override.operations_update()


def _made_in_both(ours: Any, theirs: Any, name: str) -> bool:
    """Returns whether either lacked something."""
    present = [block.is_property_set(name, ghost=False) for block in (ours, theirs)]
    if not any(present):
        return False
    ours, theirs = getattr(ours, name), getattr(theirs, name)
    declared = type(ours).__annotations__
    groups = [inner for inner in groups_in(type(ours)) if declared[inner].function is props.PointerProperty]
    return sum(_made_in_both(ours, theirs, inner) for inner in groups) > 0 or not all(present)
