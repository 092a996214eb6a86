"""The Flock tab in the 3D view's sidebar."""

from bpy.types import Context, Menu, UILayout

from ...shot.filling import USUAL_GUIDES
from .. import bake, manifest, roles
from ..takes.progress import Progress
from .building import the_flock
from .layout import (
    CLOSED,
    SidebarPanel,
    flock_choice,
    members,
    object_list,
    properties,
    section,
    warning_boxes,
)
from .presets import FLOCK_PT_species_presets
from .species import species_choice


class FLOCK_PT_flocks(SidebarPanel):
    bl_label, bl_order = "Flocks", 10

    @classmethod
    def poll(cls, context: Context) -> bool:
        return True

    def fill(self, layout: UILayout, context: Context) -> None:
        flock, is_alone = roles.active_flock(context), len(members(context, "FLOCK")) == 1
        if not is_alone:
            object_list(layout, context, "FLOCK", "flock.add", "Add Flock", menu="species")
        if not flock:
            layout.operator_menu_enum("flock.add_template", "kind", icon="SEQUENCE")
            layout.operator("flock.import_shot", icon="IMPORT")
            return
        species_choice(layout, flock.flock.settings, offers_adding=is_alone)
        layout.use_property_decorate = True
        if len(emitters := roles.emitters_of(context.scene, flock)) == 1:
            properties(layout, emitters[0].flock.emitter, "count")
        properties(layout, flock.flock.settings, "speed", "wingspan", "spacing")


class FLOCK_PT_followers(SidebarPanel):
    bl_label, bl_parent_id, bl_options = "Followers", "FLOCK_PT_flocks", CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        flock = the_flock(context)
        settings, count = flock.flock.settings, roles.boid_count(context.scene, flock)
        properties(layout, settings, "auto_followers", *["simulated"] * settings.auto_followers, "followers")
        if settings.followers or (settings.auto_followers and count > (settings.simulated or USUAL_GUIDES)):
            properties(layout, flock.flock.look, "viewport_followers")
            layout.label(text=f"{count * (1 + settings.followers):,} boids in a render")


class FLOCK_PT_flight(SidebarPanel):
    bl_label, bl_parent_id, bl_options = "Flight", "FLOCK_PT_flocks", CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        flock = the_flock(context)
        settings, keyable = flock.flock.settings, layout.column()
        keyable.use_property_decorate = True
        properties(keyable, settings, "restlessness", "agility")
        properties(layout, settings, "body", "hunts", "roam", "auto_preroll", "preroll", "variation")
        properties(layout, settings, "lowest_speed", "top_speed", "acceleration", "turn_rate", "climb_angle", "banking")
        row = layout.row(align=True)
        row.popover(FLOCK_PT_species_presets.__name__, text="Presets", icon="PRESET")
        row.operator("flock.remove", text="Remove Flock").name = flock.name_full


class FLOCK_PT_perception(SidebarPanel):
    bl_label, bl_parent_id, bl_options = "Perception", "FLOCK_PT_flocks", CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        settings = the_flock(context).flock.settings
        properties(layout, settings, "neighbours", "view_angle", "view_distance", "rejoin_distance")


class FLOCK_PT_emitters(SidebarPanel):
    bl_label, bl_order, bl_options = "Emitters", 20, CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        obj = object_list(layout, context, "EMITTER", "flock.add_emitter", "Add Emitter", menu="shape")
        if not obj:
            return
        emitter = obj.flock.emitter
        properties(layout, emitter, "count", "timing", *roles.birth_settings(emitter))
        if body := section(layout, "emitter", "Shape and Direction"):
            properties(body, emitter, *(["shape"] if obj.type != "MESH" else []), "direction", "flock")


class FLOCK_PT_rules(SidebarPanel):
    bl_label, bl_order, bl_options = "Rule Weights", 60, CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        weights, layout.use_property_decorate = the_flock(context).flock.weights, True
        properties(layout, weights, *weights.declared)


class FLOCK_MT_add_obstacle(Menu):
    """Choose what boids fly around"""

    bl_label = "Add Obstacle"

    def draw(self, context: Context) -> None:
        self.layout.operator("flock.add_obstacle", text="Selected Objects", icon="RESTRICT_SELECT_OFF").collection = ""
        active = context.collection
        if active != context.scene.collection and not active.flock.is_obstacle:
            text = f"Collection '{active.name}'"
            button = self.layout.operator("flock.add_obstacle", text=text, icon="OUTLINER_COLLECTION", translate=False)
            button.collection = active.name


class FLOCK_PT_obstacles(SidebarPanel):
    bl_label, bl_order = "Obstacles", 50

    def fill(self, layout: UILayout, context: Context) -> None:
        if obj := object_list(layout, context, "OBSTACLE", FLOCK_MT_add_obstacle.__name__, "Add Obstacle"):
            flock_choice(layout, context, obj)
        for collection in roles.obstacle_collections(context.scene):
            layout.row().prop(collection.flock, "is_obstacle", text=collection.name, translate=False)


class FLOCK_PT_avoidance(SidebarPanel):
    bl_label, bl_parent_id, bl_options = "Avoidance", "FLOCK_PT_obstacles", CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        properties(layout, the_flock(context).flock.settings, "clearance", "find_routes", "avoids_flocks")


class FLOCK_PT_bake(SidebarPanel):
    bl_label, bl_order = "Bake", 5

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) or bake.has_bake(context.scene)

    def fill(self, layout: UILayout, context: Context) -> None:
        row = layout.row(align=True)
        row.scale_y = 1.4
        if Progress.stage:
            row.progress(factor=Progress.share, text=f"{Progress.stage}… Esc cancels")
            return
        row.operator("flock.bake", icon="PLAY")
        if manifest.bakes_in(context.scene):
            row.operator("flock.clear_bake", text="", icon="TRASH")
        if manifest.bakes_in(context.scene) or context.window_manager.flock_preview.enabled:
            layout.operator("flock.pin_boid", icon="PINNED")
        warning_boxes(layout, context, *(warning.text for warning in context.scene.flock.warnings))


class FLOCK_PT_bake_options(SidebarPanel):
    bl_label, bl_parent_id, bl_options = "Options", "FLOCK_PT_bake", CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        settings = context.scene.flock
        frames = ["frame_start", "frame_end"] if settings.use_range else []
        properties(layout, settings, "seed", "loop", "method")
        wide = layout.row()
        wide.use_property_split = False
        wide.prop(settings, "use_range")
        properties(layout, settings, *frames)
        row = layout.row(align=True)
        row.operator("flock.import_shot", icon="IMPORT")
        row.operator("flock.export_shot", icon="EXPORT")
