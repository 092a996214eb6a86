"""A flock's followers as a bake of their own, with every frame stored, so that they are exported like the rest."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...flight import footing
from ...flight.wings import ABSENT, Moment
from ...followers.draws import Draws
from ...memory import require_memory
from ...take import Job
from .. import manifest
from ..attributes import read_attribute
from ..bake import store
from ..bake.baked import Baked
from ..bake.followers import installed
from ..bake.followers.player import ID_STEP, FollowerPlayer, stored_draws
from ..bake.info import INSTANCER, BakeInfo
from ..bake.instances import BEATING_LOOPS, HIDDEN, MODIFIER, boids_of
from ..bake.loops import Loops
from ..creatures.asset import CreatureAsset
from ..pending import PendingData
from ..scratch_scene import at_frame, new_scratch_scene
from .left_out import is_disabled


def exported_count(flock: Object) -> int:
    obj = installed.object_of(bake := manifest.bake_of(flock))
    return installed.count_in(bake) if obj and not is_disabled(obj) else 0


def as_bake(scene: Scene, flock: Object, baked: Baked, asset: CreatureAsset, pending: PendingData) -> Job[Baked | None]:
    followers, obj = installed.followers_of(baked.collection), installed.object_of(baked.collection)
    if not followers or not obj or not (total := exported_count(flock)):
        return None
    require_memory(total * baked.info.row_count * store.BYTES_PER_BOID_FRAME, f"{total:,} followers", "Lower Followers")
    guide_columns, guide_sizes = boids_of(followers.guides)
    ranks, guides = np.divmod(np.arange(total), len(guide_columns))
    if not (shown := ~read_attribute(followers.guides, HIDDEN, bool)[guides]).any():
        return None
    table = stored_draws(baked.collection)
    player = FollowerPlayer(replace(baked.info, columns=guide_columns), *followers[2:], table, asset, pending)
    points = pending.add(bpy.data.objects.new("Followers", followers.guides))
    points.modifiers.new(MODIFIER, "NODES").node_group = player.finish_as_points(total)
    columns = guide_columns[guides] + (ranks + 1) * read_attribute(followers.guides, ID_STEP, np.int32)[guides]
    draws = table.of(guide_columns[guides[shown]], ranks[shown])
    sizes = guide_sizes[(draws.size * len(guide_columns)).astype(int)]
    info = replace(baked.info, name=f"{baked.info.name[:30]} Followers", columns=columns[shown], sizes=sizes)
    rows = _played(new_scratch_scene(scene, [points], pending), points, info, shown, draws)
    chunks = yield from store.write(info, rows, pending)
    return Baked(baked.collection, info, {INSTANCER: obj}, chunks, 0, len(sizes))


def _played(scratch_scene: Scene, points: Object, info: BakeInfo, shown: np.ndarray, draws: Draws) -> Iterator[Moment]:
    def read(name: str, *shape: int, dtype: type = np.float32) -> np.ndarray:
        return read_attribute(mesh, name, dtype, *shape)[shown]

    loops, loop = Loops.spread(BEATING_LOOPS, info.beat), (draws.loop * BEATING_LOOPS).astype(int)
    on_foot, before = [np.zeros(len(loop), np.float32)] * len(footing.FIELDS), np.zeros((len(loop), 4))
    for frame in info.frames.tolist():
        mesh: Any = points.evaluated_get(at_frame(scratch_scene, frame)).data
        rotations = read("rotation", 4)
        before = rotations = np.where((rotations * before).sum(axis=1, keepdims=True) < 0, -rotations, rotations)
        state = np.where(read("flock_size") > info.sizes / 2, read("flock_state", dtype=np.int32).clip(0), ABSENT)
        phase = loops.rates[loop] * (frame / info.fps) + loops.offsets[loop]
        yield Moment(read("position", 3), rotations, state, read("flock_speed"), phase, read("stroke"), *on_foot)
