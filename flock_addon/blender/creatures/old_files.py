"""A flock that the first release baked keeps its look, which the defaults of today would change."""

from typing import Any

from bpy.types import Object

from .. import manifest

AS_RELEASED = {"use_classic": True, "forward_axis": "NEG_Y"}
FIRST_NEW_FORMAT = 3


def setting(flock: Object, name: str) -> Any:
    look = flock.flock.look
    is_old = 0 < manifest.stored(flock).version < FIRST_NEW_FORMAT and not look.is_property_set(name)
    return AS_RELEASED[name] if is_old else getattr(look, name)


def keep_look(flock: Object) -> None:
    """Stores those settings, so that they outlast the old bake."""
    for name in AS_RELEASED if not flock.library else ():
        if (value := setting(flock, name)) != getattr(flock.flock.look, name):
            setattr(flock.flock.look, name, value)
