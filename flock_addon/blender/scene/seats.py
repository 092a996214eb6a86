"""The seats on a perch as the viewport shows it, found as the solver finds them but without other obstacles."""

from typing import Any, NamedTuple

from bpy.types import Context, Object, Scene

from ...shot.direction import Perch
from ...shot.flocks import Flock
from ...shot.settings import Group
from ...solver.behaviours.perch.free_air import FreeAir
from ...solver.behaviours.perch.shape import PerchShape
from ...solver.behaviours.perch.shares import Window, divided, window_of
from ...solver.behaviours.perch.spots import find_seats
from ...solver.clock import Clock
from ...solver.rng import Rng
from .. import roles
from ..declared import all_values
from ..units import metres_per_unit
from . import perches
from .shapes import Evaluated

SPARE = 1.3  # the solver stops looking at this many seats to a boid


class Seats(NamedTuple):
    number: int
    has_more: bool


def sitters_on(scene: Scene, perch: Object) -> dict[Object, int]:
    """The flocks that may land on it, with the number of each that do."""
    flocks = (flock for flock in roles.flown_flocks(scene) if roles.acts_on(perch, flock))
    counts = {flock: _landers(scene, perch, flock) for flock in flocks if flock.flock.settings.body != "walker"}
    return {flock: count for flock, count in counts.items() if count}


def _landers(scene: Scene, perch: Object, flock: Object) -> int:
    every = roles.with_role(scene, "PERCH")
    its = [each for each in every if each == perch or (roles.acts_on(each, flock) and not roles.is_muted(each))]
    count, wants = roles.boid_count(scene, flock), [_want(each.flock.perch) for each in its]
    return count if all(share == 1 for share, _ in wants) else int(divided(count, wants)[its.index(perch)].sum())


def _want(settings: Any) -> tuple[float, Window]:
    names = ("land_frame", "arrive_frame", "leave_frame")
    frames = (getattr(settings, name) if getattr(settings, f"use_{name}") else None for name in names)
    return settings.share, window_of(settings.start_perched, *frames)


def count_seats(context: Context, obj: Object) -> Seats:
    """Some flock must be able to land on it."""
    scene, depsgraph, metres = context.scene, context.evaluated_depsgraph_get(), metres_per_unit(context.scene)
    sitters, shown = sitters_on(scene, obj), Evaluated(obj.evaluated_get(depsgraph), depsgraph, metres)
    flocks = [
        Group(Flock).read(all_values(sitter.flock.settings, metres) | {"emitters": [{}]}, "") for sitter in sitters
    ]
    data = perches.shape(shown) | {"rotation": shown.obj.matrix_world.decompose()[1][:]}
    perch = Group(Perch).read(all_values(obj.flock.perch, metres) | data | perches.density(shown, data), "")
    shape, birds = PerchShape(perch, Clock(0, 1)), sum(sitters.values())
    largest = max(flocks, key=lambda flock: flock.span)
    _, elements, _ = find_seats(shape, FreeAir(shape, None, largest), birds, Rng(scene.flock.seed, -1))
    # Every seat on a wire is found, but those on faces only until there are enough.
    return Seats(len(elements), len(elements) > SPARE * birds and bool(shape.areas.any()))
