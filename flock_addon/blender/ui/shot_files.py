"""Import and export of shot files."""

# mypy: disable-error-code="valid-type"

from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ...shot.file import load_shot, save_shot
from ...take import finish
from ..scene.building import SceneBuilder, set_timing
from ..scene.reading import SceneReader
from ..takes.locking import lock_of
from .building import SetUpOperator


class FLOCK_OT_import_shot(SetUpOperator, ImportHelper):  # type: ignore[misc]
    """Build editable objects from a shot file, and take its frame range and rate"""

    bl_idname, bl_label, bl_options = "flock.import_shot", "Import Shot", {"UNDO"}

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def run(self, context: Context) -> None:
        shot = load_shot(bpy.path.abspath(self.filepath))
        set_timing(context.scene, shot)
        collection = bpy.data.collections.new(Path(self.filepath).stem)
        context.scene.collection.children.link(collection)
        SceneBuilder(context.scene, collection).shot(shot)


class FLOCK_OT_export_shot(SetUpOperator, ExportHelper):  # type: ignore[misc]
    """Write the scene as a shot file, which the command line flies exactly as Bake does"""

    bl_idname, bl_label, bl_options = "flock.export_shot", "Export Shot", set()
    filename_ext = ".json"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def run(self, context: Context) -> None:
        reader = SceneReader(context)
        save_shot(finish(reader.reading(context)), bpy.path.abspath(self.filepath))
        if (lock := lock_of(context.scene)) is not None:
            reader.warnings.append(f"A shot file does not hold the lock on frame {lock}, so it flies another take")
        self.warn(reader.warnings)
