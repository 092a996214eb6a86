"""The Creature and Export panels, and their operators."""

# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Object, UILayout

from ...errors import FlockError
from ...take import Job, finish
from .. import bake, manifest, props, roles
from ..bake.dressing import MOST_KEYED_BOIDS
from ..bake.stand_ins import MOST_WITHOUT
from ..creatures import id_passes
from ..creatures.slots import slots_of, walks
from ..export import exporting
from ..export.formats import FORMATS
from ..export.placing import placed_flocks
from ..export.plan import Plan
from ..export.size import size_warnings
from ..preview.figures import FEW
from ..takes import followers, retiming
from ..takes.progress import stage
from .building import the_flock
from .layout import CLOSED, SidebarPanel, paragraph, properties, section
from .slices import ExclusiveOperator, SlicedOperator

SUFFIXES = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
OPTIONS = {"GLTF": ["start_at_zero"], "USD": ["point_instancer"]}


class FLOCK_OT_update_look(ExclusiveOperator):
    """Give the baked flocks their present models, and exact wings near the present camera, without flying again"""

    bl_idname, bl_label, bl_options = "flock.update_look", "Update Look", {"UNDO"}

    def run(self, context: Context) -> None:
        _update_look(self, context)


class FLOCK_OT_add_id_passes(ExclusiveOperator):
    """Add the render passes flock_id and flock_mask, from which a compositor can cut out any one boid"""

    bl_idname, bl_label, bl_options = "flock.add_id_passes", "Add ID Passes", {"UNDO"}

    def run(self, context: Context) -> None:
        id_passes.add_to_layers(context.scene)
        if bake.has_bake(context.scene):
            _update_look(self, context)
        self.report({"INFO"}, "Renders now have the passes flock_id and flock_mask")


def _update_look(operator: ExclusiveOperator, context: Context) -> None:
    baked = [flock for flock in roles.with_role(context.scene, "FLOCK") if manifest.bake_of(flock)]
    if not baked:
        raise FlockError("There is no bake to update; press Bake first")
    flocks = [flock for flock in baked if manifest.is_local(manifest.required_bake(flock))] or baked
    for flock in (flock for flock in baked if flock not in flocks):
        operator.report({"WARNING"}, f"The bake of '{flock.name}' is from another file, and keeps its look")
    operator.warn(finish(bake.updating_look(context.scene, flocks)))
    for flock in flocks:
        followers.update(flock, context)
        retiming.show_warnings(flock)


class FLOCK_OT_export(SlicedOperator):
    """Write the scene's baked flocks for another program"""

    bl_idname, bl_label = "flock.export", "Export Flock"

    filepath: props.text("File", "The file to write", subtype="FILE_PATH")
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in SUFFIXES), options={"HIDDEN"})
    format: props.choice(
        "Format",
        "If a script leaves this out, the file's extension decides",
        items=[(name, format.label, format.about) for name, format in FORMATS.items()],
        options={"SKIP_SAVE"},
    )
    wings: props.switch("Wings", "Export the wingbeats. Without them boids glide, and the file is small", default=True)
    start_at_zero: props.switch(
        "Start at Zero", "A glTF clip starts at 0 s, and not at its first frame's time", default=True
    )
    point_instancer: props.switch(
        "Point Instancer",
        "In USD, a large flock is a point instancer and a small one is skeletons. Off, each boid is a cached mesh",
        default=True,
    )

    def invoke(self, context: Context, event: Event) -> set[Any]:
        self.format = self.format  # from now on it counts as chosen
        self.filepath = self.filepath or str(Path(bpy.data.filepath or "flock").with_suffix(""))
        self.check(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[Any]:
        """From the file browser it works in slices, and from a script at once."""
        return self.start(context) if self.options.is_invoke and not bpy.app.background else super().execute(context)

    def check(self, context: Context) -> bool:
        """Keeps the extension in the file browser in step with the format."""
        path, suffixes = Path(self.filepath), FORMATS[self.format].suffixes
        if not path.name or path.is_dir() or path.suffix.lower() in suffixes:
            return False
        self.filepath = self.filepath.removesuffix(path.suffix if path.suffix.lower() in SUFFIXES else "") + suffixes[0]
        return True

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        properties(self.layout, self, "format", "wings", *OPTIONS.get(self.format, ()))
        try:
            notes = _plan(self, context, self.format).losses()
        except FlockError as error:
            notes = [str(error)]
        for note in notes:
            paragraph(self.layout, context, note, "ERROR")

    def working(self, context: Context) -> Job[None]:
        path = Path(bpy.path.abspath(self.filepath))
        name = self.format if self.properties.is_property_set("format") else SUFFIXES.get(path.suffix.lower())
        if not name or path.suffix.lower() not in FORMATS[name].suffixes:
            known = FORMATS[name].suffixes if name else SUFFIXES
            raise FlockError(f"cannot write {self.filepath!r}: its extension must be one of {', '.join(known)}")
        plan = _plan(self, context, name)
        self.warn(plan.losses() + size_warnings(plan, path))
        yield from stage("Exporting", exporting.writing(context, plan, path), 0, 1)
        self.report({"INFO"}, f"Exported {plan.count:,} boids to {path.name}")


def _plan(options: Any, context: Context, name: str) -> Plan:
    chosen = options.wings, options.start_at_zero, options.point_instancer
    return exporting.plan_export(context.scene, FORMATS[name], *chosen)


class FLOCK_PT_creature(SidebarPanel):
    bl_label, bl_order, bl_options = "Creature", 62, CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        flock = the_flock(context)
        look = flock.flock.look
        if look.source == "BUILT_IN":
            properties(layout, look, "source", "detail", "color_variation", "material")
        else:
            properties(layout, look, "source", look.source.lower(), "forward_axis", "up_axis", "model_color_variation")
            _clips(layout, flock)
        layout.use_property_decorate = True
        properties(layout, look, "wing_speed", "gliding")
        if manifest.bake_of(flock):
            if manifest.stored(flock).method == "INSTANCES" or manifest.stored(flock).count > MOST_KEYED_BOIDS:
                properties(layout, look, "exact_wings")
            if manifest.stored(flock).method == "KEYFRAMES" and manifest.stored(flock).count > MOST_WITHOUT:
                properties(layout, look, "exact_viewport")
            layout.use_property_decorate = False
            if manifest.stored(flock).count <= FEW:
                properties(layout, context.window_manager.flock_preview, "show_markers")
            layout.operator("flock.update_look", icon="FILE_REFRESH")


def _clips(layout: UILayout, flock: Object) -> None:
    look, slots = flock.flock.look, list(slots_of(flock))
    if not walks(flock) or look.flap_clip or any(look.flap_frames):
        slots.insert(0, "flap")
    if body := section(layout, "clips", "Clips"):
        properties(body, look, *(f"{slot}_clip" for slot in slots))
    if not (body := section(layout, "clip_frames", "Clip Frames")):
        return
    for slot in slots:
        split = body.split(factor=0.4)
        split.alignment, split.use_property_split = "RIGHT", False
        split.label(text=look.bl_rna.properties[f"{slot}_clip"].name)
        split.row(align=True).prop(look, f"{slot}_frames", text="")


class FLOCK_PT_export(SidebarPanel):
    bl_label, bl_order, bl_options = "Export", 65, CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        buttons = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        buttons.enabled = bool(placed_flocks(context.scene))
        for name, format in FORMATS.items():
            buttons.operator("flock.export", text=format.label, icon="EXPORT").format = name
        layout.operator("flock.add_id_passes", icon="RENDERLAYERS")
