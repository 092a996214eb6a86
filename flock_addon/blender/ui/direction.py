"""The Direction panel, with one list of all that directs the active flock, and the operator that adds to it."""

# mypy: disable-error-code="valid-type"

from collections.abc import Sequence
from typing import Any

from bpy.props import EnumProperty
from bpy.types import Context, Menu, Object, UILayout

from ...errors import FlockError
from .. import manifest, roles
from ..scene.role import Direction, MenuEntry
from ..scene.role_table import DIRECTIONS
from . import cue_markers
from .building import DirectingOperator, at_cursor, builder, editable_selection, the_flock
from .layout import (
    ICONS,
    SidebarPanel,
    flock_choice,
    info_lines,
    is_idle,
    object_list,
    optional_frames,
    properties,
    section,
)
from .seats import draw_seats

ENTRIES = {entry.key: (row, entry) for row in DIRECTIONS.values() for entry in row.menu}
KINDS = [(entry.key, entry.label, entry.about) for _, entry in ENTRIES.values()]
TRIGGERS = ("reach", "chance", "quit_chance", "delay", "blend")
IDLE = "It led no boid in the last bake. Check its frames, its Trigger Distance, and what is above it in the list."


class FLOCK_OT_add_direction(DirectingOperator):
    """Give the flocks something to follow, chase, flee, land on or form"""

    bl_idname, bl_label = "flock.add_direction", "Add Direction"

    kind: EnumProperty(items=KINDS, name="Kind")

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return ENTRIES[properties.kind][1].about if properties.is_property_set("kind") else cls.__doc__ or ""

    def run(self, context: Context) -> None:
        the_flock(context)
        row, entry = ENTRIES[self.kind]
        selected = editable_selection(context) if row.geometry.object_types else []
        if fit := [obj for obj in selected if obj.type in row.geometry.object_types and obj.flock.role == "NONE"]:
            _give_role(context, row, fit)
        elif entry.new is None:
            raise FlockError(f"Select {entry.needs}. It must not be an emitter, a goal or the like already")
        else:
            fit = [_add_object(context, row, entry)]
            roles.select_only(context, fit[0])
        for obj in fit:
            self.choose_arrival(context.scene, obj)
        if row.set_frames:
            row.set_frames(context.scene, fit)


def _give_role(context: Context, row: Direction, objects: list[Object]) -> None:
    for obj in objects:
        obj.flock.role, obj.flock.is_muted = row.key, False
        if row.adopt:
            row.adopt(obj)
        builder(context).default_lengths(row.settings_of(obj))
    roles.put_last(context.scene, objects)


def _add_object(context: Context, row: Direction, entry: MenuEntry) -> Object:
    """A new child empty follows a character, so that the character can be prey to one flock and threaten another."""
    subject = _subject(context) if row.follows_active else None
    name = f"{entry.label} {subject.name}" if subject else entry.label
    obj = builder(context).direction(row, at_cursor(context, row.section, name=name, **(entry.new or {})))
    if subject:
        obj.parent, obj.location = subject, (0, 0, 0)
        if row.flock_link and subject.flock.role == "FLOCK":
            setattr(row.settings_of(obj), row.flock_link, subject)
        elif entry.fit:
            entry.fit(context, obj)
    return obj


def _subject(context: Context) -> Object | None:
    """The active object, unless it is the only flock."""
    subject = context.active_object if context.active_object in context.selected_objects else None
    if subject and manifest.is_keyed_boid(subject):
        raise FlockError(f"'{subject.name}' is a baked boid, and each bake changes its flight. Make it a hero first")
    is_only_flock = subject and roles.with_role(context.scene, "FLOCK") == [subject]
    return None if is_only_flock else subject


def _main_settings(row: Direction, obj: Object) -> list[str]:
    if row.main_settings:
        return row.main_settings(obj)
    settings = row.settings_of(obj)
    elsewhere = ("weight", *TRIGGERS, *settings.optional)
    return [name for name in (*settings.declared, *row.properties) if name not in elsewhere]


def _weight(layout: UILayout, settings: Any) -> None:
    if "weight" in settings.declared:
        keyable = layout.column()
        keyable.use_property_decorate = True
        keyable.prop(settings, "weight")


def _fold(layout: UILayout, obj: Object, settings: Any, title: str, names: Sequence[str]) -> None:
    if body := section(layout, title.lower(), title):
        properties(body, settings, *(name for name in names if name != "vertex_group"))
        if "vertex_group" in names and obj.type == "MESH":
            body.prop_search(settings, "vertex_group", obj, "vertex_groups")


def _direction(layout: UILayout, context: Context, obj: Object) -> None:
    row = DIRECTIONS[obj.flock.role]
    settings, main = row.settings_of(obj), _main_settings(row, obj)
    if row.key == "PERCH":
        draw_seats(layout, context, obj)
    properties(layout, settings, *main)
    optional_frames(layout, settings)
    _weight(layout, settings)
    if row.offers_hiding:
        layout.prop(obj, "hide_render", text="Hide in Renders", toggle=0)
    flock_choice(layout, context, obj)
    if row.folded:
        _fold(layout, obj, settings, *row.folded)
    if triggers := [name for name in TRIGGERS if name in settings.declared and name not in main]:
        _fold(layout, obj, settings, "Triggers", triggers)


def _goal(layout: UILayout, context: Context, obj: Object) -> None:
    goal = obj.flock.goal
    properties(layout, goal, "radius", "reach", "on_arrival", *(["next"] if goal.on_arrival == "next" else []))
    optional_frames(layout, goal)
    flock_choice(layout, context, obj)


def _volume(layout: UILayout, context: Context, obj: Object) -> None:
    volume = obj.flock.volume
    layout.prop(volume, "shape")
    if volume.shape == "camera":
        layout.prop(volume, "camera", placeholder="Scene's")
        properties(layout, volume, "near", "far", "margin", *(["own_aspect"] if volume.own_aspect else []))
    optional_frames(layout, volume)
    flock_choice(layout, context, obj)


def _wind(layout: UILayout, context: Context, obj: Object) -> None:
    layout.prop(obj.field, "strength", text="Strength (m/s)")
    _weight(layout, obj.flock.wind)
    flock_choice(layout, context, obj)


SETTINGS = dict.fromkeys(DIRECTIONS, _direction) | {"GOAL": _goal, "VOLUME": _volume}


class FLOCK_MT_add_direction(Menu):
    """Give the flock somewhere to go or stay, or something to follow, chase, flee, land on or form"""

    bl_label = "Add Direction"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        layout.operator("flock.add_goal", text="Goal", icon=ICONS["GOAL"])
        layout.operator("flock.draw_path", icon="GREASEPENCIL")
        for row, entry in ENTRIES.values():
            layout.operator("flock.add_direction", text=entry.label, icon=row.icon).kind = entry.key
        layout.separator()
        layout.operator("flock.add_volume", text="Volume", icon=ICONS["VOLUME"])
        if not any(obj.flock.volume.shape == "camera" for obj in roles.with_role(context.scene, "VOLUME")):
            layout.operator("flock.stay_in_frame", icon="VIEW_CAMERA")


class FLOCK_PT_direction(SidebarPanel):
    bl_label, bl_order = "Direction", 8

    def fill(self, layout: UILayout, context: Context) -> None:
        cue_markers.wake()  # Blender reports no change of the active object during playback
        if obj := object_list(layout, context, "DIRECTION", FLOCK_MT_add_direction.__name__, "Add Direction"):
            SETTINGS.get(obj.flock.role, _wind)(layout, context, obj)
            if is_idle(obj, roles.active_flock(context)):
                info_lines(layout, context, [IDLE])
