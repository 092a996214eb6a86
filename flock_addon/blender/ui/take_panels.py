"""The Take and Keep Off the Lens panels."""

from bpy.types import Context, Object, UILayout

from .. import bake, manifest, roles
from ..bake.lock import locking_scene
from ..stretching import playhead
from ..takes import record, watch
from ..takes.hero_keys import artists_parts
from ..takes.heroes import encounter_of
from ..takes.progress import Progress
from .building import the_flock
from .layout import CLOSED, SidebarPanel, info_lines, properties, warning_boxes


class FLOCK_PT_take(SidebarPanel):
    bl_label, bl_parent_id = "Take", "FLOCK_PT_bake"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not Progress.stage and bake.has_bake(context.scene)

    def draw_header_preset(self, context: Context) -> None:
        if watch.changed(context.scene):
            self.layout.alert = True
            self.layout.label(text="Out of date  ", icon="ERROR")

    def fill(self, layout: UILayout, context: Context) -> None:
        scene, flock = context.scene, roles.active_flock(context)
        layout.use_property_split = False
        row = layout.row(align=True)
        row.operator("flock.new_take", icon="FILE_REFRESH")
        row.prop(scene.flock, "seed")
        row = layout.row(align=True)
        if scene.flock.use_lock:
            row.prop(scene.flock, "use_lock", text="", icon="LOCKED")
            row.prop(scene.flock, "lock_frame", text="Locked Up To")
            row.operator("flock.lock", text="", icon="TIME")
        else:
            row.operator("flock.lock", text=f"Lock Up to Frame {playhead(scene)}", icon="UNLOCKED")
        if (holder := locking_scene(scene)) and holder != scene:
            layout.label(text=f"Locked up to {holder.flock.lock_frame} in {holder.name}", icon="LOCKED")
        row = layout.row(align=True)
        row.operator("flock.hide_boid", icon="HIDE_ON")
        row.operator("flock.make_hero", icon="SOLO_ON")
        if flock and (hidden := len(manifest.hidden_in(manifest.bake_of(flock)))):
            layout.operator("flock.show_boids", text=f"Show {hidden:,} Hidden", icon="HIDE_OFF")
        if (hero := context.active_object) and hero.flock.hero.flock:
            _hero_buttons(layout, hero)
        # Text comes last, so that no button moves from under the mouse as it comes and goes.
        if hero and (parts := " and ".join(sorted(artists_parts(hero) - {"speed"}))):
            info_lines(layout, context, [f"You have keyed this hero's {parts}. Those keys do not follow its path."])
        if what := ", ".join(watch.changed(scene)):
            warning_boxes(layout, context, f"The bake no longer matches the scene. Changed: {what}.")
        if flock and manifest.bake_of(flock):
            _report(layout, context, flock)


def _report(layout: UILayout, context: Context, flock: Object) -> None:
    layout.separator(factor=0.3)
    taken = record.read(flock)
    lines = taken.report if taken else ["This bake has no report, and changes since it go unnoticed."]
    name = f"{flock.name}: " * (len(roles.with_role(context.scene, "FLOCK")) > 1)
    info_lines(layout, context, [name + line for line in lines[:1]] + lines[1:])


def _hero_buttons(layout: UILayout, hero: Object) -> None:
    encounter = encounter_of(hero)
    now = encounter.flock.encounter.action if encounter else ""
    row = layout.row(align=True)
    row.operator("flock.heed_hero", text="Follow Hero", depress=now == "follow").action = "FOLLOW"
    row.operator("flock.heed_hero", text="Avoid Hero", depress=now == "evade").action = "AVOID"


class FLOCK_PT_retime(SidebarPanel):
    bl_label, bl_parent_id, bl_options = "Retime", "FLOCK_PT_bake", CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        layout.use_property_decorate = True
        properties(layout, the_flock(context).flock.look, "time_scale", "time_offset")


class FLOCK_PT_lens(SidebarPanel):
    bl_label, bl_parent_id, bl_options = "Keep Off the Lens", "FLOCK_PT_obstacles", CLOSED

    def draw_header(self, context: Context) -> None:
        self.layout.prop(context.scene.flock, "use_lens", text="")

    def fill(self, layout: UILayout, context: Context) -> None:
        layout.active = context.scene.flock.use_lens
        layout.prop(context.scene.flock, "lens_clearance")
