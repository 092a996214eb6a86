"""All that one flock's own flight depends on, and until when two versions of that agree."""

import math
from dataclasses import dataclass

import numpy as np

from ....shot.direction import Pattern
from ....shot.fingerprint import fingerprint
from ....shot.keyed import Keyed
from ....shot.model import INFLUENCES, Shot
from ....shot.placed import Volume
from ...collision.colliders import FORESEEN_STEPS, SPELL_STEPS
from ...collision.threat_bodies import threat_bodies
from ...model import FlockModel
from ...state import State
from ..checkpoint import arrays_of


@dataclass(frozen=True, eq=False)
class Inputs:
    """It holds no mesh, so it is cheap to keep. Times are on the solver's clock."""

    fixed: bytes  # a fingerprint of all but the keys below
    keys: list[Keyed]
    still_until: list[float]  # for each obstacle
    end: float

    @classmethod
    def of(cls, shot: Shot, model: FlockModel, start: State) -> "Inputs":
        flock, clock, keys = model.flock, model.clock, []
        every = ((at, name, item) for name in INFLUENCES for at, item in enumerate(getattr(shot, name)))
        items = [item for item in every if item[2].acts_on(flock.name)]

        def is_set_aside(value: object) -> bool:
            if is_keys := isinstance(value, Keyed) and len(value.values.shape) < 3:
                keys.append(Keyed(clock.times(value.frames), value.values))
            return is_keys

        whole = [item for item in items if _is_read_whole(item[2])]
        company = model.index, len(shot.flocks) > 1, bool(model.giving_way.others)
        timing = shot.seed, shot.fps, shot.frame_start, clock.origin_frame, start.step, start.frame
        state = list(arrays_of(start.flocks[model.index]).values())
        fixed = fingerprint((company, timing, state, fingerprint(whole), flock, items), is_set_aside)
        obstacles = [obstacle for obstacle in (*shot.obstacles, *threat_bodies(shot)) if obstacle.acts_on(flock.name)]
        return cls(
            fixed, keys, [clock.time(obstacle.still_until) for obstacle in obstacles], clock.time(shot.frame_end)
        )

    def agree_until(self, other: "Inputs") -> float:
        if self.fixed != other.fixed:
            return -math.inf
        times = list(map(_agree_until, self.keys, other.keys))
        # An obstacle counts as moving some seconds before it does.
        stills = zip(self.still_until, other.still_until, strict=True)
        times += [min(a, b) - SPELL_STEPS - FORESEEN_STEPS for a, b in stills if a != b]
        return min([*times, math.inf if self.end == other.end else min(self.end, other.end)])


def _is_read_whole(item: object) -> bool:
    """A camera's keys are searched for cuts before the flight, and those of patterns are merged."""
    return isinstance(item, Pattern) or (isinstance(item, Volume) and item.shape == "camera")


def _agree_until(a: Keyed, b: Keyed) -> float:
    """To the last key that they share, and on for as long as both hold still."""
    if not np.array_equal(a.values[0], b.values[0]):
        return -math.inf
    count = min(len(a.frames), len(b.frames))
    is_same = (a.frames[:count] == b.frames[:count]) & (a.values[:count] == b.values[:count]).reshape(count, -1).all(1)
    if len(a.frames) == len(b.frames) and is_same.all():
        return math.inf
    last = max(int(np.cumprod(is_same).sum()) - 1, 0)
    return min(Keyed(keyed.frames[last:], keyed.values[last:]).still_until for keyed in (a, b))
