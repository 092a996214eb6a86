"""What opening or saving a file must put right in its bakes and overrides."""

from collections.abc import Iterator

import bpy
from bpy.app.handlers import persistent
from bpy.types import Collection, Depsgraph, Object, Scene

from . import manifest, migration, versions
from .bake import homes, keyframes, shared_wings
from .handlers import Handlers
from .overridable import match_groups
from .takes.baking import LAST_TAKE


def _local_bakes() -> Iterator[tuple[Object, Collection]]:
    for collection in filter(manifest.is_local, manifest.all_bakes()):
        flock = manifest.owner_of(collection)
        if flock and manifest.bake_of(flock) == collection:
            yield flock, collection


def _upgrade() -> None:
    for scene in bpy.data.scenes:
        migration.upgrade(scene)


def _match_all_groups() -> None:
    if bpy.data.libraries:
        match_groups((*bpy.data.objects, *bpy.data.collections, *bpy.data.scenes))


@persistent
def _edited(_: Scene, depsgraph: Depsgraph) -> None:
    """No handler runs before an autosave or a reload of a library, so groups are matched after each edit."""
    if bpy.data.libraries:
        match_groups([update.id.original for update in depsgraph.updates])
    if depsgraph.id_type_updated("MESH"):
        shared_wings.share_materials([update.id.original for update in depsgraph.updates])


@persistent
def _opened(*_: object) -> None:
    LAST_TAKE.forget()
    _match_all_groups()
    _upgrade()
    for flock, _collection in _local_bakes():
        homes.show_library_bake(flock, False)  # the library may have been baked since
    if versions.file_has_newer_input_paths():
        for obj in filter(manifest.is_local, bpy.data.objects):
            keyframes.reconnect_wings(obj)


@persistent
def _saving(*_: object) -> None:
    _match_all_groups()
    _upgrade()  # an older bake may have been appended
    for flock, collection in _local_bakes():
        homes.follow_flock(flock, collection)
        homes.show_library_bake(flock, False)  # there may be a new view layer


HANDLERS = Handlers(load_post=_opened, save_pre=_saving, depsgraph_update_post=_edited)
register, unregister = HANDLERS.add, HANDLERS.remove
