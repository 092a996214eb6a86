"""The Tune panel and its operators."""

# mypy: disable-error-code="valid-type"

from pathlib import Path

import bpy
from bpy.props import CollectionProperty, StringProperty
from bpy.types import Context, OperatorFileListElement, UILayout
from bpy_extras.io_utils import ImportHelper

from ...analysis.findings import one_line
from ...analysis.reference import reference_of
from ...shot.species import SPECIES
from ...shot.traits import own_traits
from ...take import Job
from ...tuning.genes import GENES
from ...tuning.like import USUAL, wish_from
from ...tuning.wishes import MEASURES
from .. import props
from ..takes.progress import Progress
from ..tuning.subject import keyed_settings
from ..tuning.wishing import summary_of, tuning_flock, write_wish
from ..units import metres_per_unit
from .building import editable, the_flock
from .layout import CLOSED, SidebarPanel, info_lines, optional_property, warning_boxes
from .reporting import ReportingOperator
from .slices import SlicedOperator


class FLOCK_OT_tune(SlicedOperator):
    """Fly many takes, and change the flock's settings so that its flight has the ticked measures"""

    bl_idname, bl_label, bl_options = "flock.tune", "Tune", {"UNDO"}

    def working(self, context: Context) -> Job[None]:
        tuned = yield from tuning_flock(context, editable(the_flock(context)))
        self.report({"INFO"}, ". ".join(summary_of(tuned)))
        self.warn(tuned.warnings)


class FLOCK_OT_measure_file(ReportingOperator, ImportHelper):  # type: ignore[misc]
    """Take speed, spacing and polarisation from tracking files, their folder or a flight file"""

    bl_idname, bl_label, bl_options = "flock.measure_file", "Measure File", {"UNDO"}

    filter_glob: StringProperty(default="*.csv;*.tsv;*.txt;*.dat;*.npz;*.h5;*.slp;*.npy", options={"HIDDEN"})
    files: CollectionProperty(type=OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE"})
    fps: props.number(
        "Frame Rate",
        "The frame rate of tracks that count frames. 0 uses the file's times",
        min=0,
        options={"SKIP_SAVE"},
    )
    scale: props.number(
        "Scale",
        "The metres in one pixel or other unit. 0 uses the unit in the file's header, or else metres",
        min=0,
        precision=6,
        options={"SKIP_SAVE"},
    )

    def run(self, context: Context) -> None:
        wish = editable(the_flock(context)).flock.wish
        reference = reference_of(self._chosen(), self.fps or None, self.scale or None)
        write_wish(wish, wish_from(reference), metres_per_unit(context.scene))
        wish.result, wish.warnings = "", "\n".join(map(one_line, reference.notes[1:]))
        self.report({"INFO"}, one_line(reference.notes[0]))

    def _chosen(self) -> list[Path]:
        """With no file selected, the browser gives its folder."""
        chosen_in = bpy.path.abspath(self.directory or self.filepath)
        folder = Path(chosen_in) if self.directory else Path(chosen_in).parent
        path = self.filepath if self.properties.is_property_set("filepath", ghost=False) else ""
        selected = [folder / file.name for file in self.files if file.name]
        return selected or [Path(bpy.path.abspath(name)) for name in [path or self.directory] if name]


def _measures(layout: UILayout, context: Context, names: list[str]) -> None:
    wish, column = the_flock(context).flock.wish, layout.column()
    for name in names:
        optional_property(column, wish, name, MEASURES[name].label)


def button_or_progress(layout: UILayout, operator: str, stage: str, icon: str) -> None:
    row = layout.row()
    row.scale_y = 1.4
    if Progress.stage == stage:
        row.progress(factor=Progress.share, text=f"{stage}… Esc cancels")
    else:
        row.operator(operator, icon=icon)  # type: ignore[arg-type]


class FLOCK_PT_tune(SidebarPanel):
    bl_label, bl_order, bl_options = "Tune", 64, CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        wish = the_flock(context).flock.wish
        # A measure that is in use is never folded away.
        _measures(layout, context, [name for name in MEASURES if name in USUAL or getattr(wish, f"use_{name}")])
        layout.operator("flock.measure_file", text="From Tracks or a Flight…", icon="FILEBROWSER")
        button_or_progress(layout, "flock.tune", "Tuning", "MODIFIER")
        if wish.result:
            layout.operator("flock.save_preset", text="Save as Species Preset…", icon="PRESET")
        info_lines(layout, context, wish.result.splitlines())
        warning_boxes(layout, context, *wish.warnings.splitlines())


class FLOCK_PT_more_measures(SidebarPanel):
    bl_label, bl_parent_id, bl_options = "More Measures", "FLOCK_PT_tune", CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        _measures(layout, context, [name for name in MEASURES if name not in USUAL])


class FLOCK_PT_pins(SidebarPanel):
    bl_label, bl_parent_id, bl_options = "Pinned Settings", "FLOCK_PT_tune", CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        flock, column = the_flock(context), layout.column(align=True)
        traits, keyed = own_traits(SPECIES[flock.flock.settings.species]), keyed_settings(flock)
        column.use_property_split = False
        for name in (*GENES, *(f"traits.{trait}" for trait in traits)):
            pin = name.rpartition(".")[2]
            if name in keyed:
                column.label(text=f"{flock.flock.pins.bl_rna.properties[pin].name} is keyed", icon="KEYFRAME_HLT")
            else:
                column.prop(flock.flock.pins, pin)
