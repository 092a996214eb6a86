"""A flock's followers as a bake of their own, with every frame stored, so that they are exported like the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...flight import footing
from ...flight.wings import ABSENT, Moment
from ...followers import motion
from ...followers.draws import TAPS, rest_rows
from ...memory import require_memory
from ...take import finish
from .. import manifest
from ..attributes import read_attribute
from ..bake import store
from ..bake.baked import Baked
from ..bake.followers import installed
from ..bake.followers.player import ID_STEP, draws_of, sampling_of
from ..bake.info import INSTANCER, BakeInfo
from ..bake.instances import BEATING_LOOPS, HIDDEN, boids_of
from ..bake.loops import Loops
from ..pending import PendingData
from .left_out import is_disabled


def exported_count(flock: Object) -> int:
    obj = installed.object_of(bake := manifest.bake_of(flock))
    return installed.count_in(bake) if obj and not is_disabled(obj) else 0


def as_bake(flock: Object, baked: Baked, radius: float, pending: PendingData) -> Baked | None:
    own, obj = installed.followers_of(baked.collection), installed.object_of(baked.collection)
    if not own or not obj or not (total := exported_count(flock)):
        return None
    require_memory(total * baked.info.row_count * store.BYTES_PER_BOID_FRAME, f"{total:,} followers", "Lower Followers")
    ids, sizes = boids_of(obj)
    ranks, guides = np.divmod(np.arange(total), len(ids))
    if not (shown := ~read_attribute(own.guides, HIDDEN, bool)[guides]).any():
        return None
    playing = _Playing(replace(baked.info, columns=ids), own, guides[shown], ranks[shown], radius)
    columns = ids[guides] + (ranks + 1) * read_attribute(own.guides, ID_STEP, np.int32)[guides]
    sizes = sizes[(playing.draws.size * len(ids)).astype(int)]
    info = replace(baked.info, name=f"{baked.info.name[:30]} Followers", columns=columns[shown], sizes=sizes)
    return Baked(baked.collection, info, {INSTANCER: obj}, finish(store.write(info, playing.moments(), pending)), 0)


class _Playing:
    def __init__(
        self, info: BakeInfo, own: installed.Followers, guides: np.ndarray, ranks: np.ndarray, radius: float
    ) -> None:
        self.info, self.guides, self.radius, count = info, guides, radius, len(info.columns)
        self.draws, self.sampling = draws_of(info).of(info.columns[guides], ranks), sampling_of(info)
        fields = ("positions", "rotations", "speed", "state", "stroke")
        self.rows = {field: list(store.read(own.chunks, count, field)) for field in fields}
        self.reach = list(own.samples())

    def moments(self) -> Iterator[Moment]:
        info, draws, guides, loops = self.info, self.draws, self.guides, Loops.spread(BEATING_LOOPS, self.info.beat)
        loop, turns = (draws.loop * BEATING_LOOPS).astype(int), np.zeros((len(guides), 4), np.float32)
        on_foot = [np.zeros(len(guides), np.float32)] * len(footing.FIELDS)
        for row, frame in enumerate(info.frames.tolist()):
            lagging = motion.tap_rows(row, info.fps, info.loops)
            own = motion.placed(list(map(self._tap, lagging)), guides, draws, row / info.fps, self.radius)
            turns = np.where((own.rotations * turns).sum(axis=1, keepdims=True) < 0, -own.rotations, own.rotations)
            state = np.maximum(self._of_tap("state", np.floor(lagging), draws.lag.astype(int)), 0)
            resting = np.round(row - rest_rows(info.beat, info.fps) * np.arange(TAPS))
            stroke = self._of_tap("stroke", resting, np.round(draws.lag).astype(int))
            speed = self._of_tap("speed", np.round(lagging), np.round(draws.lag).astype(int))
            phase = loops.rates[loop] * (frame / info.fps) + loops.offsets[loop]
            yield Moment(own.positions, turns, np.where(own.scale > 0.5, state, ABSENT), speed, phase, stroke, *on_foot)

    def _of_tap(self, field: str, rows: np.ndarray, taps: np.ndarray) -> np.ndarray:
        return np.array([self.rows[field][int(self._in_range(row))] for row in rows])[taps, self.guides]

    def _in_range(self, row: float) -> float:
        return row % self.info.frame_count if self.info.loops else max(row, 0)

    def _tap(self, row: float) -> motion.Tap:
        rows, info, row = self.rows, self.info, self._in_range(row)
        first, second = int(row), min(int(row) + 1, info.row_count - 1)
        share = (row - first) * ((rows["state"][second] != ABSENT) | (not info.loops))
        positions, rotations = (
            (rows[field][first].T * (1 - share) + rows[field][second].T * share).T
            for field in ("positions", "rotations")
        )
        reach = motion.between(self.reach.__getitem__, row / self.sampling.rows, self.sampling.rows / info.fps)
        return motion.Tap(positions, rotations, rows["state"][first] != ABSENT, *reach)
