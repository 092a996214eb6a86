"""Keeping a take up to date in another version of Blender, whose properties and defaults give other digests."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Object, Scene

from .. import manifest, roles, versions
from ..handlers import Handlers
from ..manifest import MANIFEST
from . import record
from .changes import scene_digests
from .digests import Digests

UNCHANGED = "unchanged"  # the kinds of thing that were as baked when the file was saved
CURVES_IN_4_2 = {
    (kind, "use_deform_bounds"): True for kind in ("Curve", "TextCurve", "SurfaceCurve")
}  # for files from before that note


def _takes() -> Iterator[tuple[Scene, dict[Object, record.Record]]]:
    seen: set[Object] = set()
    for scene in filter(manifest.is_local, bpy.data.scenes):
        flocks = [flock for flock in roles.flown_flocks(scene) if flock not in seen]
        seen.update(flocks)
        records = {
            f: taken for f in flocks if (taken := record.read(f)) and manifest.is_local(manifest.required_bake(f))
        }
        if records:
            yield scene, records


def _matching(taken: record.Record, digests: dict[str, str]) -> list[str]:
    return [kind for kind, digest in taken.digests.items() if digests.get(kind) == digest]


@persistent
def _saving(*_: Any) -> None:
    for scene, records in _takes():
        digests = scene_digests(scene)
        for flock, taken in records.items():
            manifest.required_bake(flock)[MANIFEST][UNCHANGED] = "\n".join(_matching(taken, digests))


@persistent
def _saved(*_: Any) -> None:
    """An autosave must not carry an old note."""
    for collection in filter(manifest.is_local, bpy.data.collections):
        collection.get(MANIFEST, {}).pop(UNCHANGED, None)


@persistent
def _opened(*_: Any) -> None:
    for scene, records in _takes() if versions.file_is_from_another_version() else ():
        digests = scene_digests(scene)
        for flock, taken in records.items():
            note = manifest.required_bake(flock)[MANIFEST].get(UNCHANGED)
            if note is None or bpy.data.libraries:
                # A library may have changed since.
                same = _matching(taken, scene_digests(scene, Digests(CURVES_IN_4_2)))
            else:
                same = note.splitlines()
            renewed = {kind: digests[kind] for kind in same if kind in digests}
            record.store(flock, replace(taken, digests=taken.digests | renewed))
    _saved()


HANDLERS = Handlers(save_pre=_saving, save_post=_saved, save_post_fail=_saved, load_post=_opened)
register, unregister = HANDLERS.add, HANDLERS.remove
