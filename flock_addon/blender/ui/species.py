"""Choosing a flock's species in the panel, and the species' own traits."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
import numpy as np
from bpy.types import Context, UILayout

from ...shot.species import SPECIES
from ...shot.traits import own_traits
from .. import props
from ..declared import property_value
from ..units import metres_per_unit
from .building import SPECIES_ITEMS, editable, the_flock
from .layout import CLOSED, SidebarPanel, properties
from .reporting import ReportingOperator


def changed_by_the_artist(settings: "bpy.types.FlockSettings", metres: float) -> dict[str, Any]:
    """The settings that a species gives, and that are no longer as it gave them."""
    species = SPECIES[settings.species]

    def is_as_given(name: str, given: Any) -> bool:
        value, given = getattr(settings, name), property_value(settings, name, given, metres)
        return value == given if isinstance(value, str) else bool(np.isclose(value, given, rtol=1e-5))

    return {
        name: getattr(settings, name)
        for name, given in species.settings.items()
        if settings.is_property_set(name) and not is_as_given(name, given)
    }


class FLOCK_OT_set_species(ReportingOperator):
    """The animal. Settings that you have changed are kept, and the rest become the new species' own"""

    bl_idname, bl_label, bl_options = "flock.set_species", "Set Species", {"REGISTER", "UNDO"}

    species: props.choice("Species", "The animal", items=SPECIES_ITEMS, default="bat")
    keep_changes: props.switch(
        "Keep My Changes",
        "Keep the settings that differ from the old species' own",
        default=True,
        options={"SKIP_SAVE"},
    )

    def run(self, context: Context) -> None:
        settings = editable(the_flock(context)).flock.settings
        kept = changed_by_the_artist(settings, metres_per_unit(context.scene)) if self.keep_changes else {}
        settings.species = self.species
        for name, value in kept.items():
            setattr(settings, name, value)
        if kept:
            shown = ("wingspan" if name == "radius" else name for name in settings.declared if name in kept)
            labels = ", ".join(settings.bl_rna.properties[name].name for name in shown)
            self.report({"INFO"}, f"Kept your {labels}. To reset, turn off Keep My Changes in the Set Species panel")


def species_choice(layout: UILayout, settings: "bpy.types.FlockSettings", offers_adding: bool) -> None:
    """Laid out like the properties under it. Setting the property itself, as scripts do, resets all the rest."""
    row = layout.row(align=True)
    split = row.split(factor=0.4, align=True)
    label = split.row()
    label.alignment = "RIGHT"
    label.label(text="Species")
    value = split.row(align=True)
    value.operator_menu_enum("flock.set_species", "species", text=settings.species.replace("_", " ").title())
    if offers_adding:
        value.operator_menu_enum("flock.add", "species", text="", icon="ADD")
    else:
        value.label(icon="BLANK1")


class FLOCK_PT_traits(SidebarPanel):
    bl_label, bl_parent_id, bl_options = "Species Traits", "FLOCK_PT_flocks", CLOSED

    def fill(self, layout: UILayout, context: Context) -> None:
        flock = the_flock(context).flock
        properties(layout, flock.traits, *own_traits(SPECIES[flock.settings.species]))
