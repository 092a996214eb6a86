"""A tuning's result as text."""

import json

from ..shot.flocks import Flock
from .search import Tuned
from .variations import value_of
from .wishes import MEASURES


def figure(name: str, value: float) -> str:
    if value != value:
        return "-"
    scale = MEASURES[name].scale
    return (
        f"{value:,.0f}" if scale == "count" or value >= 100 else f"{value:.2f}" if scale == "share" else f"{value:#.3g}"
    )


def tuned_text(tuned: Tuned, before: Flock) -> str:
    lines = [f"{'':<18}{'before':>9}{'wanted':>9}{'reached':>9}   on {len(tuned.other_seeds)} other seeds"]
    for name, wanted in tuned.wanted.items():
        label = ", ".join(filter(None, (name, MEASURES[name].kind.unit)))
        cells = "".join(f"{figure(name, value):>9}" for value in (tuned.before[name], wanted, tuned.reached[name]))
        values = [take[name] for take in tuned.other_seeds]
        spread = f"{figure(name, min(values))} to {figure(name, max(values))}"
        lines.append(f"{label:<18}{cells}   {spread}" + "   out of reach" * (name in tuned.missed))
    lines += ["", "Changed" if tuned.changes else "No setting was changed"]
    for name, value in tuned.changes.items():
        old, new = (json.dumps(shown).removesuffix(".0") for shown in (value_of(before, name), value))
        lines.append(f"  {name:<30}{old} -> {new}")
    return "\n".join([*lines, *(["", *tuned.warnings] if tuned.warnings else [])])
