"""The Direction panel, folded away for those who need none of it, and the operator that adds to it."""

from typing import Any

from bpy.props import EnumProperty
from bpy.types import Context, Object, Operator, Panel, UILayout

from ...errors import FlockError
from ...shot.direction import Encounter, Path, Pattern
from .. import roles
from .building import SetUpOperator, at_cursor, builder, editable_selection, the_flock
from .layout import SidebarPanel, flock_choice, object_list, properties

KINDS = [
    ("PATH", "Path", "Follow the selected curves, or a new one"),
    ("PATTERN", "Pattern", "Fly a figure from wherever each boid is"),
    ("NETWORK", "Waypoints", "Patrol the edges of the selected meshes at random"),
    ("LEADER", "Leader", "Follow the active object or flock"),
    ("PREY", "Prey", "Chase the active object or flock when it comes near"),
    ("THREAT", "Threat", "Flee the active object or flock when it comes near"),
    ("PERCH", "Perch", "Land on the selected meshes or curves"),
]
ENCOUNTERS: dict[str, Any] = {
    "LEADER": {"action": "follow", "reach": 0},
    "PREY": {"action": "pursue"},
    "THREAT": {"action": "evade"},
}
FIT_FOR = {"PATH": ("CURVE",), "PATTERN": ("CURVE",), "NETWORK": ("MESH",), "PERCH": ("MESH", "CURVE")}
NEW_PATH = {"points": [[0, 0, 3], [12, 6, 5], [24, -6, 5], [36, 0, 3]], "smooth": True}


class FLOCK_OT_add_direction(SetUpOperator, Operator):
    """Give the flocks something to follow, chase, flee or land on"""

    bl_idname, bl_label = "flock.add_direction", "Add Direction"

    kind: EnumProperty(items=KINDS, name="Kind")

    def run(self, context: Context) -> None:
        the_flock(context)
        if self.kind in ENCOUNTERS:
            roles.select_only(context, self._encounter(context))
        elif fit := [o for o in editable_selection(context) if o.type in FIT_FOR[self.kind] and o.flock.role == "NONE"]:
            for obj in fit:
                obj.flock.role = self.kind
                if self.kind == "PATTERN":
                    obj.flock.pattern.shape = "offsets"
                if self.kind == "PATH" and any(spline.use_cyclic_u for spline in obj.data.splines):
                    obj.flock.path.on_arrival = "loop"
                builder(context).default_lengths(getattr(obj.flock, self.kind.lower()))
            roles.put_last(context.scene, fit)
        elif self.kind == "PATH":
            roles.select_only(context, builder(context).path(at_cursor(context, Path, **NEW_PATH)))
        elif self.kind == "PATTERN":
            roles.select_only(context, builder(context).pattern(at_cursor(context, Pattern)))
        else:
            wanted = "land on" if self.kind == "PERCH" else "patrol the edges of"
            raise FlockError(f"Select a mesh for boids to {wanted}, and one that has no other part in the shot")

    def _encounter(self, context: Context) -> Object:
        """An empty of its own, so that one character can be prey to one flock and a threat to another."""
        subject = context.active_object if context.active_object in context.selected_objects else None
        if subject and subject.flock.role == "FLOCK" and len(roles.with_role(context.scene, "FLOCK")) < 2:
            subject = None
        name = self.kind.title() + (f" {subject.name}" if subject else "")
        obj = builder(context).encounter(at_cursor(context, Encounter, name=name, **ENCOUNTERS[self.kind]))
        if subject:
            obj.parent, obj.location = subject, (0, 0, 0)
            obj.flock.encounter.other_flock = subject if subject.flock.role == "FLOCK" else None
        return obj


def _main_settings(role: str, settings: Any, obj: Object) -> list[str]:
    if role == "PATH":
        return ["radius", "on_arrival", "smooth"]
    if role == "PATTERN":
        return ["shape", *{"moves": ["moves"], "offsets": []}.get(settings.shape, ["length"])]
    if role == "ENCOUNTER":
        chasing = ["catch_radius", *(["prey_vanishes"] if settings.other_flock else [])]
        own = {"follow": [], "seek": chasing, "pursue": chasing}.get(settings.action, ["alarm"])
        return ["action", "other_flock", "reach", *own]
    if role == "PERCH":
        return ["start_perched", "hang", *(["on_edges"] if obj.type == "MESH" else [])]
    return ["radius"]


def _optional_frames(layout: UILayout, settings: Any) -> None:
    for name in settings.optional:
        row = layout.row(heading=settings.declared[name].label)
        row.prop(settings, f"use_{name}", text="")
        value = row.row()
        value.active = getattr(settings, f"use_{name}")
        value.prop(settings, name, text="")


class FLOCK_PT_direction(SidebarPanel, Panel):
    bl_label, bl_order = "Direction", 58
    bl_options: set[Any] = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, context: Context) -> None:
        obj = object_list(layout, context, "DIRECTION", "flock.add_direction", "Add Direction", menu="kind")
        if not obj:
            return
        role = "WIND" if obj.flock.role not in roles.DIRECTIONS else obj.flock.role
        settings = getattr(obj.flock, role.lower())
        if role == "WIND":
            layout.prop(obj.field, "strength", text="Strength (m/s)")
        else:
            properties(layout, settings, *_main_settings(role, settings, obj))
            _optional_frames(layout, settings)
        keyable = layout.column()
        keyable.use_property_decorate = True
        keyable.prop(settings, "weight")
        flock_choice(layout, context, obj)
        if role != "WIND":
            header, body = layout.panel("flock_triggers", default_closed=True)
            header.label(text="Triggers")
            if body:
                reach = [] if role == "ENCOUNTER" else ["reach"]
                properties(body, settings, *reach, "chance", "quit_chance", "delay", "blend")


CLASSES = [FLOCK_OT_add_direction, FLOCK_PT_direction]
