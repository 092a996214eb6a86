"""The Auditions panel and its operators."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.types import Context, Event, Operator, UILayout

from ...errors import FlockError
from ...take import Job
from .. import props
from ..handlers import redraw_views
from ..tuning import auditions
from ..tuning.tiles import tiles_in
from .building import SetUpOperator, editable, the_flock
from .layout import CLOSED, SidebarPanel, paragraph, properties
from .reporting import ReportingOperator
from .slices import SlicedOperator
from .tuning import button_or_progress


class RoundOperator(SlicedOperator):
    def tell(self, shown: auditions.Round) -> None:
        takes = zip(shown.sheet.titles, shown.sheet.takes, strict=True)
        for title, take in takes if bpy.app.background else ():
            self.report({"INFO"}, f"{title}: {take.caption}")

    def show_result(self, context: Context) -> None:
        bpy.ops.flock.watch_takes("INVOKE_DEFAULT")
        if not context.screen.is_animation_playing:
            bpy.ops.screen.animation_play()


class FLOCK_OT_audition(RoundOperator):
    """Fly several takes and play them side by side. Nothing in the scene changes until you choose one"""

    bl_idname, bl_label = "flock.audition", "Audition"

    def working(self, context: Context) -> Job[None]:
        self.tell((yield from auditions.auditioning_flock(context, editable(the_flock(context)))))


class FLOCK_OT_more_like_these(RoundOperator):
    """Keep your favourite takes, and fly new ones that are like them"""

    bl_idname, bl_label = "flock.more_like_these", "More Like These"

    def working(self, context: Context) -> Job[None]:
        if not (last := auditions.the_round(context)).favourites:
            raise FlockError("Click one or more takes first, to make them your favourites")
        self.tell((yield from auditions.auditioning_flock(context, last.flock_in(context), last)))


class FLOCK_OT_favour_take(ReportingOperator):
    """Make this take a favourite for More Like These, or no longer one"""

    bl_idname, bl_label, bl_options = "flock.favour_take", "Favourite", {"INTERNAL"}

    number: props.integer("Take", "The take's number", default=1)

    def run(self, context: Context) -> None:
        shown = auditions.the_round(context)
        shown.favourites ^= {shown.index_of(self.number)}
        redraw_views()


class FLOCK_OT_choose_take(SetUpOperator):
    """Give the scene this take's seed and settings. The button bakes it too"""

    bl_idname, bl_label, bl_options = "flock.choose_take", "Choose Take", {"UNDO", "INTERNAL"}

    number: props.integer("Take", "The take's number", default=1)

    def run(self, context: Context) -> None:
        flock = editable(auditions.the_round(context).flock_in(context))
        if changed := auditions.choose(context, flock, self.number):
            self.report({"WARNING"}, f"The bake will differ from that take. Changed since: {', '.join(changed)}")

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if "FINISHED" in (result := self.execute(context)):
            bpy.ops.flock.bake("INVOKE_DEFAULT")
        return result


class FLOCK_OT_close_auditions(ReportingOperator):
    """Put the takes away, and leave the scene as it is"""

    bl_idname, bl_label, bl_options = "flock.close_auditions", "Close Auditions", {"INTERNAL"}

    def run(self, context: Context) -> None:
        auditions.close()
        if context.screen and context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=True)


class FLOCK_OT_watch_takes(Operator):
    """While a round is on show, a click picks a favourite, and Esc closes it"""

    bl_idname, bl_label, bl_options = "flock.watch_takes", "Watch Takes", {"INTERNAL"}

    def invoke(self, context: Context, event: Event) -> set[Any]:
        self._watched = auditions.Shown.flown
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        if not auditions.Shown.round or auditions.Shown.flown != self._watched:
            return {"CANCELLED", "PASS_THROUGH"}
        if not (shown := auditions.round_in(context)) or event.value != "PRESS":
            return {"PASS_THROUGH"}
        if event.type == "ESC":
            bpy.ops.flock.close_auditions()
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and not event.alt and (number := _take_under(context, event, shown)):
            bpy.ops.flock.favour_take(number=number)
            return {"RUNNING_MODAL"}
        return {"PASS_THROUGH"}


def _take_under(context: Context, event: Event, shown: auditions.Round) -> int | None:
    for area in (other for other in context.screen.areas if other.type == "VIEW_3D"):
        for region in (other for other in area.regions if other.type == "WINDOW"):
            for at, tile in enumerate(tiles_in(context, area, region, len(shown.sheet.takes))):
                if tile.holds(event.mouse_x - region.x, event.mouse_y - region.y):
                    return at + 1
    return None


class FLOCK_PT_auditions(SidebarPanel):
    bl_label, bl_order, bl_options = "Auditions", 63, CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        options = context.window_manager.flock_auditions
        properties(layout, options, "takes", "variety")
        button_or_progress(layout, "flock.audition", "Flying takes", "IMGDISPLAY")
        if not (shown := auditions.round_in(context)):
            return
        row = layout.row(align=True)
        row.label(text=f"Round {shown.number}")
        row.operator("flock.close_auditions", text="", icon="X")
        column = layout.column(align=True)
        for at, title in enumerate(shown.sheet.titles):
            split, is_favourite = column.split(factor=0.7, align=True), at in shown.favourites
            icon: Any = "SOLO_ON" if is_favourite else "SOLO_OFF"
            split.operator("flock.favour_take", text=title, icon=icon, depress=is_favourite).number = at + 1
            split.operator("flock.choose_take", text="Bake").number = at + 1
        row = layout.row()
        row.enabled, row.scale_y = bool(shown.favourites), 1.4
        row.operator("flock.more_like_these", icon="DUPLICATE")
        if context.scene.camera:
            layout.prop(options, "use_camera")
        paragraph(layout, context, "Click the takes that you like, or bake one. Space plays, and Esc closes.", "INFO")
