"""A variation of a shot: another seed, and other values for one flock's settings.

It is a dict in the shot file's terms, with a dot for a group: `{"seed": 2, "speed": 9, "weights.cohesion": 1.5}`.
"""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..errors import FlockError
from ..shot.flocks import Flock, Weights
from ..shot.kinds import Number, unknown
from ..shot.model import Shot
from ..shot.settings import Setting, settings_of
from ..shot.traits import Traits

Variation = dict[str, Any]
GROUPS = {"weights": Weights, "traits": Traits}
SETTINGS: dict[str, Setting] = {
    **{
        name: declared
        for name, declared in settings_of(Flock).items()
        if name not in ("name", "species", "emitters", *GROUPS)
    },
    **{
        f"{group}.{name}": declared
        for group, section in GROUPS.items()
        for name, declared in settings_of(section).items()
    },
}


def full_name(name: str) -> str:
    """The group may be left out."""
    names = {full.rpartition(".")[2]: full for full in SETTINGS}
    if name not in SETTINGS and name not in names:
        raise unknown(name, "setting", names)
    return names.get(name, name)


def flock_index(shot: Shot, flock: int | str) -> int:
    """From its place or its name."""
    if not isinstance(flock, str):
        return int(Number(0, len(shot.flocks) - 1, whole=True).read(flock, "flock"))
    names = [flock.name for flock in shot.flocks]
    if flock not in names:
        raise FlockError(f"flock: the shot has none named {flock!r}, but {', '.join(map(repr, names))}")
    return names.index(flock)


def value_of(flock: Flock, name: str) -> Any:
    """As in a shot file."""
    group, _, key = name.rpartition(".")
    return SETTINGS[name].kind.write((getattr(flock, group) if group else flock).stored(key))


def varied(shot: Shot, index: int, variation: Mapping[str, Any]) -> Shot:
    flock, seed = shot.flocks[index], settings_of(Shot)["seed"].kind.read(variation.get("seed", shot.seed), "seed")
    for name, given in ((full_name(name), given) for name, given in variation.items() if name != "seed"):
        group, _, key = name.rpartition(".")
        change: dict[str, Any] = {key: SETTINGS[name].kind.read(given, name)}
        if group:
            change = {group: replace(getattr(flock, group), **change)}
        flock = replace(flock, mood_keys=tuple(keys for keys in flock.mood_keys if keys[0] != name), **change)
    flock.check("")
    return replace(shot, seed=seed, flocks=(*shot.flocks[:index], flock, *shot.flocks[index + 1 :]))


def varied_data(data: dict[str, Any], index: int, variation: Variation) -> dict[str, Any]:
    """The same for a shot file's data, in which all else stays as it was written."""
    data = data | {"flocks": copy.deepcopy(data["flocks"])}
    for name, value in variation.items():
        group, _, key = name.rpartition(".")
        flock = data["flocks"][index]
        (data if name == "seed" else flock.setdefault(group, {}) if group else flock)[key] = value
    return data


def variation_between(shot: Shot, other: Shot, index: int, label: str) -> Variation:
    """What makes the one shot's flock the other's."""
    flock = shot.flocks[index]
    if index >= len(other.flocks) or other.flocks[index].species != flock.species:
        raise FlockError(f"{label} is not a take of the same shot: flocks[{index}] is no {flock.species}")
    values = {name: value_of(other.flocks[index], name) for name in SETTINGS}
    return {"seed": other.seed} | {name: value for name, value in values.items() if value != value_of(flock, name)}
