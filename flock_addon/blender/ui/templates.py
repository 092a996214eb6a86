"""Add ▸ Flock ▸ Shot."""

# mypy: disable-error-code="valid-type"

from typing import Any

from bpy.types import Context, Event

from ...shot.flocks import MAX_BOIDS
from ...templates.table import TEMPLATES
from ...templates.template import LEAST_SCALE
from .. import props, roles
from ..preview import live
from ..scene.template_building import add_template
from .building import SetUpOperator, builder


class FLOCK_OT_add_template(SetUpOperator):
    """Add a whole shot that is fitted to the scene's camera and frame range, ready to bake"""

    bl_idname, bl_label = "flock.add_template", "Add Shot"

    kind: props.choice("Shot", "The shot", items=[(each.key, each.label, each.about) for each in TEMPLATES.values()])
    count: props.integer(
        "Count", "How many boids, or for a stream how many in a second. 0 is the shot's own number",
        min=0, max=MAX_BOIDS, soft_max=20_000, options={"SKIP_SAVE"},
    )  # fmt: skip

    def invoke(self, context: Context, event: Event) -> set[Any]:
        result = self.execute(context)
        if "FINISHED" in result and (view := getattr(context.space_data, "region_3d", None)):
            view.view_perspective = "CAMERA"
            live.start(context)
        return result

    def run(self, context: Context) -> None:
        builder(context)  # refuses a linked scene
        template = TEMPLATES[self.kind]
        flock, room = add_template(context, template, self.count or template.count)
        roles.select_only(context, flock)
        if room < LEAST_SCALE:
            self.warn([
                "The camera's Clip End or the set leaves too little room for this shot, so part of it is hidden."
                " Raise Clip End or aim at open space, and add the shot again"
            ])  # fmt: skip
        elif room < 0.95:
            self.report({"INFO"}, f"The shot is at {room:.0%} of life size, to fit before the set and Clip End")
