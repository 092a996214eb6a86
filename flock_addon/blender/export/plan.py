"""What an export will hold, and what it will lose."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Object

from .. import manifest
from ..bake import instances, keyframes, store
from ..bake.baked import read_bake
from ..bake.followers import installed
from ..bake.info import INSTANCER
from ..creatures.asset import LEVEL, levels_of
from ..creatures.built_in import vertex_count
from ..creatures.poses import Level
from . import followers
from .formats import Format
from .placing import Placed
from .span import Span

MOST_EXACT_BOIDS = 100
MOST_VERTICES = 300_000  # in all boids, at an automatic level of detail
UNEVEN = 1.01  # the longest axis of a scale over its shortest


def added_modifiers(boids: Iterable[Object]) -> set[str]:
    """The names of the artist's."""
    names = {modifier.name for boid in boids for modifier in boid.modifiers if modifier.show_viewport}
    return names - {instances.MODIFIER, keyframes.MODIFIER}


@dataclass(frozen=True)
class Plan:
    format: Format
    wings: bool
    placed: list[Placed]
    span: Span
    left_out: list[str]  # notes on the boids that are not exported

    @property
    def flocks(self) -> list[Object]:
        return [each.flock for each in self.placed]

    @property
    def count(self) -> int:
        return sum(map(self.count_of, self.placed))

    def count_of(self, placed: Placed) -> int:
        return manifest.stored(placed.flock).count + followers.exported_count(placed.flock) + placed.duplicate_count

    @property
    def is_exact(self) -> bool:
        return self.wings and self.count <= MOST_EXACT_BOIDS

    @property
    def has_subframes(self) -> bool:
        return self.wings and self.count <= self.format.subframes_up_to

    def level_of(self, flock: Object) -> Level:
        """One for all its boids: the finest that its bake shows, if so many can have it."""
        least, *finer = levels_of(flock)
        shown = max(part.get(LEVEL, 0) for part in manifest.parts_of(manifest.required_bake(flock), "look"))
        species, shares = flock.flock.settings.species, self.format.is_instancer and not self.is_exact
        bodies = min(self.count, instances.BEATING_LOOPS) if shares else self.count
        fitting = (
            level for level in finer if level <= shown and bodies * vertex_count(species, level) <= MOST_VERTICES
        )
        return max(fitting, default=least)

    def landers(self, flock: Object) -> np.ndarray:
        """Flags for the boids that get wings of their own because they land."""
        return self._landers[flock] & (self._lander_count <= self.format.most_landers)

    @cached_property
    def _landers(self) -> dict[Object, np.ndarray]:
        found = {flock: np.zeros(manifest.stored(flock).count, bool) for flock in self.flocks}
        for flock, lands in found.items() if self.format.most_landers else ():
            if not self.shares_wings(flock):
                continue
            baked = read_bake(flock)
            for key, boid in () if baked.chunks else baked.objects.items():
                lands[int(key) - baked.first_id] = keyframes.lands(boid)
            for settle in store.read(baked.chunks, len(lands), "settle") if store.has_landings(baked.chunks) else ():
                lands |= settle > 0
        return found

    @property
    def _lander_count(self) -> int:
        return sum(int(self._landers[flock].sum()) for flock in self.flocks)

    @property
    def caches_each_boid(self) -> bool:
        return self.format.is_cache and not self.format.is_instancer

    def shares_wings(self, flock: Object) -> bool:
        is_cached = self.caches_each_boid and manifest.stored(flock).method == "KEYFRAMES"
        return self.wings and not self.is_exact and not is_cached

    def losses(self) -> list[str]:
        """What the file will not carry."""
        label, losses = self.format.label, [*self.left_out]
        sharing = list(filter(self.shares_wings, self.flocks))
        sharing += filter(followers.exported_count, self.flocks if self.wings and not self.is_exact else ())
        if not self.format.is_instancer and sharing:
            losses.append(f"Over {MOST_EXACT_BOIDS} boids share looping wingbeats in {label}, and glide at other times")
        elif any(manifest.stored(flock).method == "KEYFRAMES" for flock in sharing):
            losses.append(
                f"Over {MOST_EXACT_BOIDS} boids share looping wingbeats; turn Point Instancer off to avoid it"
            )
        if self._lander_count > self.format.most_landers:
            losses.append(
                f"{self._lander_count:,} boids land, but {label} can fold the wings of only "
                f"{self.format.most_landers:,}, so all go on beating. Use USD with Point Instancer"
            )
        if self.wings and not self.has_subframes:
            losses.append(
                f"{label} gets wings on whole frames only, so fast beats strobe; lower Wing Speed to avoid it"
            )
        edits = (loss for flock in self.flocks for loss in self._lost_edits(flock))
        return list(dict.fromkeys([*losses, *self.span.losses, *edits]))

    def _lost_edits(self, flock: Object) -> Iterator[str]:
        objects, label = manifest.objects_of(manifest.required_bake(flock)), self.format.label
        added = added_modifiers(objects.values())
        if added and (INSTANCER in objects or not self.caches_each_boid):
            yield f"{label} leaves out the modifier '{min(added)}' on the bake of '{flock.name}'; add it to the model"
        if followers.exported_count(flock) and installed.dwindle(manifest.required_bake(flock)):
            yield f"In {label}, the followers of '{flock.name}' vanish before a landing instead of shrinking away"
        places = [obj.parent.matrix_world @ obj.matrix_parent_inverse for obj in objects.values() if obj.parent]
        places = [objects[INSTANCER].matrix_world] if INSTANCER in objects else places
        scales = np.linalg.svd(np.array(places, float).reshape(-1, 4, 4)[:, :3, :3], compute_uv=False)
        if (scales[:, 0] > UNEVEN * scales[:, 2]).any():
            yield f"The bake of '{flock.name}' is scaled unevenly; its boids keep their places, but not their slant"
