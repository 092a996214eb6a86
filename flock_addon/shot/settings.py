"""A setting is declared once; checking, the shot file, the Blender property and the reference all read that."""

from dataclasses import dataclass, field, fields
from typing import Any

from ..errors import FlockError
from .kinds import Kind, refuse, unknown

REQUIRED: Any = object()
BY_SPECIES: Any = object()


@dataclass(frozen=True)
class Setting:
    kind: Kind
    default: Any  # plain data, None for "not given", REQUIRED or BY_SPECIES
    label: str
    help: str
    since: str = ""  # the release that added it, if that came after 0.2


def setting(kind: Kind, default: Any, label: str, help: str, shapes_take: bool = True, since: str = "") -> Any:
    return field(compare=shapes_take, metadata={"setting": Setting(kind, default, label, help, since)})


def settings_of(section: Any) -> dict[str, Setting]:
    return {item.name: item.metadata["setting"] for item in fields(section) if "setting" in item.metadata}


class Section:
    """A frozen dataclass of settings."""

    @classmethod
    def defaults(cls, data: dict[str, Any], prefix: str) -> dict[str, Any]:
        """Defaults that depend on other values in the data."""
        return {}

    def stored(self, name: str) -> Any:
        """A setting's value with its keys."""
        return getattr(self, name)

    def check(self, prefix: str) -> None:
        """Refuses values that are fine apart but not together."""


@dataclass(frozen=True)
class Group(Kind):
    section: type[Section]

    def read(self, value: Any, key: str) -> Any:
        if not isinstance(value, dict):
            raise refuse(key or "the shot", "an object with keys", value)
        prefix, declared = f"{key}." if key else "", settings_of(self.section)
        for name in value:
            if name not in declared:
                raise unknown(name, "key", declared, prefix)
        given = self.section.defaults(value, prefix) | value
        values = {}
        for name, declaration in declared.items():
            item = given.get(name, declaration.default)
            if item is REQUIRED:
                raise FlockError(f"{prefix}{name}: missing; it must be {declaration.kind.describe()}")
            left_out = item is None and declaration.default is None
            values[name] = None if left_out else declaration.kind.read(item, prefix + name)
        section = self.section(**values)
        section.check(prefix)
        return section

    def write(self, value: Any) -> dict[str, Any]:
        items = ((name, declared.kind, value.stored(name)) for name, declared in settings_of(value).items())
        return {name: kind.write(item) for name, kind, item in items if item is not None}

    def describe(self) -> str:
        return f"{self.section.__name__} settings"
