"""The operators that act on a take: New Take, Lock, hiding boids and heroes."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Event, Object

from ...errors import FlockError
from ...shot.direction import Encounter
from ...shot.settings import Group
from .. import props, roles
from ..scene.role_table import DIRECTIONS
from ..stretching import playhead
from ..takes import heroes, locking, retiming
from ..units import metres_per_unit
from .building import SetUpOperator, builder
from .picking import BoidOperator, named_flock

SEEDS = 2**31
AVOIDED_SPANS = 8


class FLOCK_OT_new_take(SetUpOperator):
    """Change the seed, for another flight of the same shot. The button bakes it too"""

    bl_idname, bl_label, bl_options = "flock.new_take", "New Take", {"UNDO"}

    def run(self, context: Context) -> None:
        context.scene.flock.seed = (context.scene.flock.seed + 1) % SEEDS

    def invoke(self, context: Context, event: Event) -> set[Any]:
        self.run(context)
        bpy.ops.flock.bake("INVOKE_DEFAULT")
        return {"FINISHED"}


class FLOCK_OT_lock(SetUpOperator):
    """Keep the bake as it is up to the current frame; from now on a bake flies only the rest"""

    bl_idname, bl_label, bl_options = "flock.lock", "Lock Up to Here", {"UNDO"}

    frame: props.integer("Frame", "The last frame to keep; by default the current", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        scene = context.scene
        frame = self.frame if self.properties.is_property_set("frame") else playhead(scene)
        locking.lock_up_to(context, frame)


class FLOCK_OT_hide_boid(BoidOperator):
    """Click a boid to leave it out of renders and exports. The others do not change"""

    bl_idname, bl_label = "flock.hide_boid", "Hide Boid"

    def act(self, context: Context, flock: Object, index: int) -> None:
        heroes.hide(context.scene, flock, index)
        self.report({"INFO"}, f"Hid boid {index} of {flock.name}")


class FLOCK_OT_show_boids(SetUpOperator):
    """Show the flock's hidden boids again"""

    bl_idname, bl_label, bl_options = "flock.show_boids", "Show Hidden Boids", {"UNDO"}

    index: props.integer("Boid", "The one to show; by default all", options={"SKIP_SAVE"})
    flock: props.text("Flock", "By default the one that the panel shows", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        index = self.index if self.properties.is_property_set("index") else None
        heroes.show(context.scene, named_flock(context, self.flock), index)


class FLOCK_OT_make_hero(BoidOperator):
    """Click a boid to make it an object of your own, with ordinary keys that no bake overwrites"""

    bl_idname, bl_label = "flock.make_hero", "Make Hero"

    def act(self, context: Context, flock: Object, index: int) -> None:
        context.scene.flock.active_flock = flock
        roles.select_only(context, heroes.promote(context.scene, flock, index))


class FLOCK_OT_heed_hero(SetUpOperator):
    """Have the hero's flock follow or avoid it from the next bake on. Its settings are under Direction"""

    bl_idname, bl_label, bl_options = "flock.heed_hero", "Follow or Avoid Hero", {"UNDO"}

    action: EnumProperty(
        name="Action",
        items=[("FOLLOW", "Follow", "Fly behind the hero"), ("AVOID", "Avoid", "Make room for the hero")],
    )

    def run(self, context: Context) -> None:
        hero = context.active_object
        if not hero or (flock := hero.flock.hero.flock) not in roles.with_role(context.scene, "FLOCK"):
            raise FlockError("Select a hero of one of the scene's flocks")
        metres = metres_per_unit(context.scene)
        avoided = AVOIDED_SPANS * 2 * flock.flock.settings.radius * metres
        action, reach = ("follow", 0) if self.action == "FOLLOW" else ("evade", avoided)
        data = {"name": f"React to {hero.name}", "alarm": 0, "action": action, "reach": reach, **heroes.life_of(hero)}
        if obj := heroes.encounter_of(hero):  # it cannot do both
            obj.flock.encounter.action, obj.flock.encounter.reach = action, reach / metres
            return
        obj = builder(context).direction(DIRECTIONS["ENCOUNTER"], Group(Encounter).read(data, ""))
        obj.parent, obj.empty_display_size = hero, flock.flock.settings.radius
        obj.flock.flocks.add().flock = flock
        retiming.show(flock)
