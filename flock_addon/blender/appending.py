"""Appending a flock brings its emitters and heroes, because a saved file has it point at them.

It does so only in the file: in an open one the pointers would keep deleted objects alive.
"""

import bpy
from bpy.app.handlers import persistent
from bpy.types import Object

from .handlers import Handlers
from .manifest import is_local


def _flocks() -> list[Object]:
    return [obj for obj in bpy.data.objects if obj.flock.role == "FLOCK" and is_local(obj)]


@persistent
def _unpack(*_: object) -> None:
    for flock in _flocks():
        flock.flock.belongings.clear()


@persistent
def _pack(*_: object) -> None:
    _unpack()
    flocks = set(_flocks())
    for obj in bpy.data.objects:
        owner = obj.flock.emitter.flock if obj.flock.role == "EMITTER" else obj.flock.hero.flock
        if owner in flocks and obj.users_collection and owner.users_collection:
            owner.flock.belongings.add().object = obj


HANDLERS = Handlers(save_pre=_pack, save_post=_unpack, save_post_fail=_unpack, load_post=_unpack)
register, unregister = HANDLERS.add, HANDLERS.remove
