"""What an export will hold, and what it will lose."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from .. import manifest
from ..bake import instances, keyframes
from ..bake.info import INSTANCER
from ..creatures.asset import LEVEL, levels_of
from ..creatures.built_in import vertex_count
from ..creatures.poses import Level
from .formats import Format
from .span import Span

MOST_EXACT_BOIDS = 100
MOST_VERTICES = 300_000  # in all boids, at an automatic level of detail
UNEVEN = 1.01  # the longest axis of a scale over its shortest


@dataclass(frozen=True)
class Plan:
    format: Format
    wings: bool
    flocks: list[Object]
    span: Span
    left_out: list[str]  # notes on the boids that are not exported

    @property
    def count(self) -> int:
        return sum(manifest.stored(flock).count for flock in self.flocks)

    @property
    def is_exact(self) -> bool:
        return self.wings and self.count <= MOST_EXACT_BOIDS

    @property
    def has_subframes(self) -> bool:
        return self.wings and self.count <= self.format.subframes_up_to

    def level_of(self, flock: Object) -> Level:
        """One for all its boids: the finest that its bake shows, if so many can have it."""
        least, *finer = levels_of(flock)
        shown = max(part.get(LEVEL, 0) for part in manifest.parts_of(manifest.bake_of(flock), "look"))
        species = flock.flock.settings.species
        fitting = (own for own in finer if own <= shown and self.count * vertex_count(species, own) <= MOST_VERTICES)
        return max(fitting, default=least)

    def losses(self) -> list[str]:
        """What the file will not carry."""
        label, losses = self.format.label, [*self.left_out]
        if self.wings and not self.is_exact and not (self.format.is_cache and self._all_keyed()):
            losses.append(f"Over {MOST_EXACT_BOIDS} boids share looping wingbeats in {label}: none glides or folds")
        if self.wings and not self.has_subframes:
            losses.append(
                f"{label} gets wings on whole frames only, so fast beats strobe; lower Wing Speed to avoid it"
            )
        return [*losses, *self.span.losses, *(loss for flock in self.flocks for loss in self._lost_edits(flock))]

    def _lost_edits(self, flock: Object) -> Iterator[str]:
        objects, label = manifest.objects_of(manifest.bake_of(flock)), self.format.label
        added = {modifier.name for obj in objects.values() for modifier in obj.modifiers if modifier.show_viewport}
        added -= {instances.MODIFIER, keyframes.MODIFIER}
        if added and (INSTANCER in objects or not self.format.is_cache):
            yield f"{label} leaves out the modifier '{min(added)}' on the bake of '{flock.name}'; add it to the model"
        places = [obj.parent.matrix_world @ obj.matrix_parent_inverse for obj in objects.values() if obj.parent]
        places = [objects[INSTANCER].matrix_world] if INSTANCER in objects else places
        scales = np.linalg.svd(np.array(places, float).reshape(-1, 4, 4)[:, :3, :3], compute_uv=False)
        if (scales[:, 0] > UNEVEN * scales[:, 2]).any():
            yield f"The bake of '{flock.name}' is scaled unevenly; its boids keep their places, but not their slant"

    def _all_keyed(self) -> bool:
        return all(manifest.stored(flock).method == "KEYFRAMES" for flock in self.flocks)
