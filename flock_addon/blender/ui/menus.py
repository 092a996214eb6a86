"""Entries in Blender's own menus."""

import bpy
from bpy.types import Context, Menu

from .building import SPECIES_ITEMS
from .layout import ICONS


class FLOCK_MT_add(Menu):
    bl_label = "Flock"

    def draw(self, context: Context) -> None:
        self.layout.operator_menu_enum("flock.add_template", "kind", text="Shot", icon="SEQUENCE")
        self.layout.separator()
        for name, label, _ in SPECIES_ITEMS:
            self.layout.operator("flock.add", text=label).species = name
        self.layout.separator()
        self.layout.operator_menu_enum("flock.add_emitter", "shape", text="Emitter", icon=ICONS["EMITTER"])
        self.layout.operator("flock.add_goal", text="Goal", icon=ICONS["GOAL"])
        self.layout.operator("flock.draw_path", icon="GREASEPENCIL")
        self.layout.operator("flock.add_volume", text="Volume", icon=ICONS["VOLUME"])
        self.layout.operator("flock.stay_in_frame", icon="VIEW_CAMERA")
        self.layout.operator_menu_enum("flock.add_direction", "kind", text="Direction", icon="CURVE_PATH")


def _add_entry(menu: Menu, _: Context) -> None:
    menu.layout.menu("FLOCK_MT_add", icon=ICONS["FLOCK"])


def _import_entry(menu: Menu, _: Context) -> None:
    menu.layout.operator("flock.import_shot", text="Flock Shot (.json)")


def _export_entry(menu: Menu, _: Context) -> None:
    menu.layout.operator("flock.export", text="Baked Flock (.glb/.fbx/.abc/.usd)")
    menu.layout.operator("flock.export_shot", text="Flock Shot (.json)")


ENTRIES = {"VIEW3D_MT_add": _add_entry, "TOPBAR_MT_file_import": _import_entry, "TOPBAR_MT_file_export": _export_entry}


def register() -> None:
    for menu, entry in ENTRIES.items():
        getattr(bpy.types, menu).append(entry)


def unregister() -> None:
    for menu, entry in ENTRIES.items():
        getattr(bpy.types, menu).remove(entry)
