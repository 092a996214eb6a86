"""Prints docs/settings.md from the declarations: make docs"""

import json

from flock_addon.shot.flocks import Flock
from flock_addon.shot.kinds import Choice
from flock_addon.shot.model import Shot
from flock_addon.shot.settings import BY_SPECIES, REQUIRED, Group, Setting, settings_of
from flock_addon.shot.species import SPECIES
from flock_addon.shot.traits import Traits, own_traits

INTRODUCTION = """# Settings

Every key of the [shot file](scripting.md#the-shot-file). The panel's settings are the same ones. `make docs` writes
this page from the declarations. A "span" is the flock's wingspan, twice its `radius`.
"""


def default_of(setting: Setting) -> str:
    if setting.default is BY_SPECIES:
        return "[by species](#by-species)"
    if setting.default is REQUIRED:
        return "required"
    return "" if setting.default is None else f"`{json.dumps(setting.default)}`"


def tables(section: type, title: str) -> str:
    rows, nested = [], []
    for name, setting in settings_of(section).items():
        inner = getattr(setting.kind, "inner", setting.kind)
        value, meaning = setting.kind.describe(), setting.help
        if isinstance(inner, Group):
            nested.append(tables(inner.section, f"`{name}`"))
            value = f"see [`{name}`](#{name})"
        if isinstance(inner, Choice):
            value = "<br>".join(f"`{option}`: {about}" for option, about in inner.options.items())
        rows.append(f"| `{name}` | {meaning} | {value} | {default_of(setting)} |")
    return "\n".join([f"\n## {title}\n", "| Key | Meaning | Value | Default |", "|---|---|---|---|", *rows, *nested])


def species_table() -> str:
    rows = [f"| Key | {' | '.join(SPECIES)} |", "|---" * (len(SPECIES) + 1) + "|"]
    for name, setting in settings_of(Flock).items():
        if setting.default is BY_SPECIES:
            values = (json.dumps(species.settings[name]).removesuffix(".0") for species in SPECIES.values())
            rows.append(f"| `{name}` | {' | '.join(values)} |")
    return "\n".join(["## By species", "", *rows])


def traits_table() -> str:
    rows = [f"| Key | {' | '.join(SPECIES)} |", "|---" * (len(SPECIES) + 1) + "|"]
    for name in settings_of(Traits):
        values = (str(own_traits(species).get(name, "")).removesuffix(".0") for species in SPECIES.values())
        rows.append(f"| `{name}` | {' | '.join(values)} |")
    about = "What each of the [`traits`](#traits) multiplies. Pulls are in g, times in seconds and angles in degrees."
    return "\n".join(["## Traits by species", "", about, "", *rows])


def page() -> str:
    return INTRODUCTION + tables(Shot, "The shot") + "\n\n" + species_table() + "\n\n" + traits_table()


if __name__ == "__main__":
    print(page())
