"""What a row of the role table can say."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bpy.types import Context, Object, Scene

from ...shot.placed import Influence
from .geometry import NO_GEOMETRY, Geometry


@dataclass(frozen=True)
class Role:
    """A value of `Object.flock.role`."""

    key: str
    label: str
    about: str
    icon: Any
    plural: str = field(default="", kw_only=True)  # in "Changed: …", and the key of its digest in stored bakes

    @property
    def group_name(self) -> str:
        """Of its settings under `Object.flock`."""
        return self.key.lower()

    def settings_of(self, obj: Object) -> Any:
        return getattr(obj.flock, self.group_name)


@dataclass(frozen=True)
class MenuEntry:
    """A value of Add Direction's `kind`. It gives the role to the selected objects, or failing that adds one."""

    key: str
    label: str
    about: str
    new: dict[str, Any] | None = None  # the added one's settings, as in a shot file; None if it needs a selection
    needs: str = "a mesh"  # in "Select …", where it does
    fit: Callable[[Context, Object], None] | None = None  # fits an added one to the object that it follows


@dataclass(frozen=True, kw_only=True)
class Direction(Role):
    """A role from which its properties, menu entries, panel, reading, building and digest all follow."""

    section: type[Influence]  # its declaration, whose plain settings become properties
    shot_list: str  # its key in a shot
    menu: tuple[MenuEntry, ...]
    geometry: Geometry = NO_GEOMETRY
    properties: dict[str, Any] = field(default_factory=dict)  # Blender properties besides the declared ones
    flock_link: str = ""  # the one of those that points at a flock, which the shot names
    follows_active: bool = False  # an added one is a child of the active object
    offers_hiding: bool = False  # its panel can hide the object from renders, since boids stand in for it
    main_settings: Callable[[Object], list[str]] | None = None  # atop its panel; by default all that are its own
    folded: tuple[str, tuple[str, ...]] | None = None  # the title and settings of a closed section of its panel
    adopt: Callable[[Object], None] | None = None  # fits the settings to an artist's object that takes the role
    set_frames: Callable[[Scene, list[Object]], None] | None = None  # gives new ones frames within the bake's range
    default_name: Callable[[Any], str] | None = None  # for an unnamed item of a shot; by default its menu entry's
