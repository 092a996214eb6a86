"""The frames on which a flock is told to do something, each with its name and its place on the timeline."""

from dataclasses import dataclass
from typing import Any

from bpy.types import Object, Scene

from ...flight.timing import Timing
from ...shot.placed import FRAME
from .. import roles
from ..timing import timing_of
from .directors import SHOT_LISTS, directors_of, settings_of
from .timeline import frame_range

FAR_BEFORE = 10_000  # frames before the take's first, from which a retimed cue is looked for


@dataclass(frozen=True)
class Cue:
    name: str
    settings: Any  # a property group
    setting: str
    timing: Timing | None = None  # if the setting is a frame of a retimed take

    @property
    def key(self) -> str:
        return f"{self.settings.id_data.name_full} {self.settings.path_from_id(self.setting)}"

    @property
    def value(self) -> int:
        return getattr(self.settings, self.setting)

    @property
    def frame(self) -> int:
        return self.frame_of(self.value)

    def frame_of(self, value: int) -> int:
        """The frame of the timeline that shows this one."""
        if not self.timing:
            return value
        reached = self.timing.frame_reaching(value, int(self.timing.frames[0]) - FAR_BEFORE)
        return value if reached is None else round(reached)

    def value_on(self, frame: int) -> int:
        return round(float(self.timing.take_at(frame))) if self.timing else frame

    def set(self, value: int) -> None:
        if value != self.value and not self.settings.id_data.library:
            setattr(self.settings, self.setting, value)


def cues_of(scene: Scene, flock: Object, active: Object | None) -> list[Cue]:
    """Those of its emitters, of all that directs it, of the active object, and the lock."""
    timing = timing_of(flock, frame_range(scene)[0])
    directing = (obj for obj in directors_of(scene, flock, besides=active) if obj.flock.role in SHOT_LISTS)
    cues = [
        Cue(
            obj.name if label in obj.name else f"{obj.name} {label}",
            settings_of(obj),
            name,
            timing if timing.is_retimed else None,
        )
        for obj in (*roles.emitters_of(scene, flock), *directing)
        if not roles.is_muted(obj)
        for name, label in _frames_in_use(obj).items()
    ]
    return cues + [Cue("Lock", scene.flock, "lock_frame")] * scene.flock.use_lock


def _frames_in_use(obj: Object) -> dict[str, str]:
    """With their labels."""
    settings = settings_of(obj)
    if obj.flock.role == "EMITTER":
        names = roles.birth_settings(settings)
    else:
        frames = (name for name, declared in settings.declared.items() if declared.kind is FRAME)
        names = [name for name in frames if name not in settings.optional or getattr(settings, f"use_{name}")]
    return {name: settings.bl_rna.properties[name].name.removesuffix("Frame").strip() for name in names}
