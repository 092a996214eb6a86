"""Tuning a flock to the measures that its Tune panel wants."""

from bpy.types import Context, Object, PropertyGroup

from ...errors import FlockError
from ...take import Job
from ...tuning.search import Tuned, tuning
from ...tuning.text import figure
from ...tuning.variations import SETTINGS
from ...tuning.wishes import MEASURES, Measures, checked_wish
from ..declared import LENGTHS
from ..takes.progress import stage
from ..units import metres_per_unit, tidy
from .subject import READING_SHARE, apply_variation, pinned_settings, reading


def _factor(name: str, metres: float) -> float:
    return metres if MEASURES[name].kind.unit in LENGTHS else 1


def read_wish(wish: PropertyGroup, metres: float) -> Measures:
    names = (name for name in MEASURES if getattr(wish, f"use_{name}"))
    return {name: float(tidy(getattr(wish, name) * _factor(name, metres), 6)) for name in names}


def write_wish(wish: PropertyGroup, wanted: Measures, metres: float) -> None:
    for name, value in wanted.items():
        setattr(wish, name, value / _factor(name, metres))
        setattr(wish, f"use_{name}", True)


def tuning_flock(context: Context, flock: Object) -> Job[Tuned]:
    """Closed early, it changes nothing."""
    scene, wish = context.scene, flock.flock.wish
    if not (wanted := read_wish(wish, metres_per_unit(scene))):
        raise FlockError("Tick at least one measure in the Tune panel, and give the value that you want")
    wanted = checked_wish(wanted)
    subject = yield from reading(context, flock)
    tuned = yield from stage("Tuning", tuning(subject, wanted, pinned_settings(flock)), READING_SHARE, 1)
    apply_variation(scene, flock, tuned.changes)
    wish.result, wish.warnings = "\n".join(summary_of(tuned)), "\n".join(tuned.warnings)
    return tuned


def summary_of(tuned: Tuned) -> list[str]:
    lines = []
    for name, wanted in tuned.wanted.items():
        measure, reached = MEASURES[name], figure(name, tuned.reached[name])
        lines.append(f"{measure.label}: wanted {figure(name, wanted)}, reached {reached} {measure.kind.unit}".strip())
    changed = ", ".join(SETTINGS[name].label for name in tuned.changes)
    return [*lines, f"Changed {changed}" if changed else "No setting was changed"]
