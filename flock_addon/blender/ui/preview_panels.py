"""The preview's panels."""

from bpy.types import Context, UILayout

from ..preview import live, status
from .layout import CLOSED, SidebarPanel, paragraph, properties, warning_boxes


class FLOCK_PT_preview(SidebarPanel):
    bl_label, bl_order = "Preview", 4

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) or live.scheduler_in(context) is not None

    def fill(self, layout: UILayout, context: Context) -> None:
        scheduler, row = live.scheduler_in(context), layout.row()
        row.use_property_split, row.scale_y = False, 1.4
        row.prop(context.window_manager.flock_preview, "enabled", toggle=True, icon="HIDE_OFF")
        if not scheduler:
            return
        if scheduler.error:
            box = layout.box()
            box.alert = True
            paragraph(box, context, scheduler.error, "ERROR")
            return
        layout.label(text=status.state(scheduler), translate=False)
        if share := status.share(scheduler):
            paragraph(layout, context, share, "INFO")
        warning_boxes(layout, context, *status.warnings(scheduler))


class FLOCK_PT_preview_options(SidebarPanel):
    bl_label, bl_parent_id, bl_options = "Display", "FLOCK_PT_preview", CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        options = context.window_manager.flock_preview
        boid = ["boid"] if options.show_view_cone else []
        properties(
            layout, options, "most_boids", "trail", "show_paths", "show_guides", "show_cues", "show_view_cone", *boid
        )
