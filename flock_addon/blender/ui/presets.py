"""The artist's own species, kept by Blender's preset system."""

# mypy: disable-error-code="valid-type"

import ast
from pathlib import Path
from pprint import pformat
from typing import Any

from bl_operators.presets import AddPresetBase
from bl_ui.utils import PresetPanel
from bpy.types import Context, Object, Operator, Panel

from ...errors import FlockError
from ...files import replacing
from ...shot.flocks import Flock
from ...shot.settings import Group
from .. import props
from ..declared import all_values, property_value, read_values
from ..units import metres_per_unit
from .building import editable, the_flock
from .reporting import ReportingOperator, refuse

PRESET_VERSION = 1
FOLDER = "flock/species"
OF_THE_SHOT = ("followers", "auto_followers", "simulated", "auto_preroll")  # a preset leaves these as they are


def preset_of(flock: Object, metres: float) -> dict[str, Any]:
    """A flock as in a shot file, less its name, emitters and followers. Every setting is spelled out."""
    settings = flock.flock.settings
    data = all_values(settings, metres)
    data["weights"] = read_values(flock.flock.weights, metres, keyable=True)
    data["traits"] = read_values(flock.flock.traits, metres, keyable=False)
    data = {name: value for name, value in data.items() if name not in OF_THE_SHOT}
    checked = _checked(data)
    return {
        "version": PRESET_VERSION,
        **{name: getattr(checked, name) for name in settings.declared if name not in OF_THE_SHOT},
        **data,
    }


def _checked(data: dict[str, Any]) -> Flock:
    return Group(Flock).read(data | {"emitters": [{}]}, "")


def load_preset(path: Path) -> Flock:
    """Blender's presets end in .py, but ours hold one literal, which is read and never run."""
    try:
        data = ast.literal_eval(path.read_text(encoding="utf-8"))
    except OSError as error:
        raise FlockError(f"Cannot read {path}: {error.strerror}") from None
    except (SyntaxError, ValueError, TypeError):
        data = None
    if not isinstance(data, dict) or not isinstance(version := data.pop("version", None), int):
        raise FlockError(f"{path} is not a species preset")
    if version > PRESET_VERSION:
        raise FlockError(f"Preset '{path.stem}' was saved by a newer version of Flock; update the extension")
    try:
        return _checked(data)
    except FlockError as error:
        raise FlockError(f"Preset '{path.stem}', {error}") from None


def apply_preset(preset: Flock, flock: Object, metres: float) -> None:
    settings, weights = flock.flock.settings, flock.flock.weights
    is_automatic = settings.auto_preroll  # setting Pre-roll turns it off
    settings.species = preset.species  # first, because it resets the others
    for name in settings.declared.keys() - {"species", *OF_THE_SHOT}:
        setattr(settings, name, property_value(settings, name, getattr(preset, name), metres))
    settings.auto_preroll = is_automatic and not preset.preroll
    for name in weights.declared:
        setattr(weights, name, float(getattr(preset.weights, name).values[0]))
    for name in flock.flock.traits.declared:
        setattr(flock.flock.traits, name, getattr(preset.traits, name))


class FLOCK_PT_species_presets(PresetPanel, Panel):
    bl_label = "Species Presets"
    preset_subdir, preset_extensions = FOLDER, {".py"}
    preset_operator, preset_add_operator = "flock.apply_preset", "flock.save_preset"


class FLOCK_OT_save_preset(AddPresetBase, Operator):  # type: ignore[misc]
    """Save the flock's settings, traits and rule weights as a species of your own, or remove one"""

    bl_idname, bl_label = "flock.save_preset", "Save Species Preset"
    preset_menu, preset_subdir = "FLOCK_PT_species_presets", FOLDER

    def add(self, context: Context, filepath: str) -> None:
        preset = preset_of(the_flock(context), metres_per_unit(context.scene))
        with replacing(filepath) as draft:
            text = pformat(preset, sort_dicts=False)
            draft.write_text(f"# A species for Flock, in metres, seconds and degrees.\n{text}\n", encoding="utf-8")

    def execute(self, context: Context) -> Any:
        try:
            return super().execute(context)
        except FlockError as error:
            return refuse(self, error)


class FLOCK_OT_apply_preset(ReportingOperator):
    """Give the flock this species' settings, traits and rule weights"""

    bl_idname, bl_label, bl_options = "flock.apply_preset", "Apply Species Preset", {"UNDO", "INTERNAL"}

    filepath: props.text("File", "The preset", subtype="FILE_PATH", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        flock = editable(the_flock(context))
        apply_preset(load_preset(Path(self.filepath)), flock, metres_per_unit(context.scene))
