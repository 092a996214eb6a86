"""A perch's seats in the panel. Drawing only reads the count; a timer makes it once edits pause, or else a button."""

from typing import Any

import bpy
from bpy.types import Context, Object, Scene, UILayout

from ...errors import FlockError
from .. import roles
from ..handlers import redraw_views, start_timer, stop_timer
from ..meshes import mesh_instances, triangle_count
from ..revisions import revision_of, seconds_since_edit
from ..scene.seats import Seats, count_seats, sitters_on
from ..takes.progress import Progress
from .layout import warning_boxes
from .reporting import ReportingOperator

QUIET_SECONDS = 0.4
# An automatic count takes a few tenths of a second at most.
MOST_TRIANGLES, TRIANGLES_PER_BOID = 40_000, 15


class Counts:
    """By the perch's session_uid."""

    known: dict[int, tuple[Any, Seats | str]] = {}  # what it was counted for, and the seats or why there are none
    heavy: dict[int, int] = {}  # the revision at which it was too heavy to count automatically


def _seat_inputs(scene: Scene, perch: Object) -> Any:
    """What its seats depend on."""
    sizes = [(flock.flock.settings.radius, count) for flock, count in sitters_on(scene, perch).items()]
    settings = perch.flock.perch
    seating = settings.spacing, settings.hang, settings.on_edges, settings.vertex_group
    return revision_of([perch.session_uid]), sizes, seating, scene.flock.seed, scene.unit_settings.scale_length


def _known(scene: Scene, perch: Object) -> Seats | str | None:
    inputs, seats = Counts.known.get(perch.session_uid, (None, None))
    return seats if inputs == _seat_inputs(scene, perch) else None


def _uncounted(scene: Scene) -> list[Object]:
    return [
        perch for perch in roles.with_role(scene, "PERCH") if sitters_on(scene, perch) and _known(scene, perch) is None
    ]


def _count(context: Context, perch: Object) -> None:
    try:
        seats: Seats | str = count_seats(context, perch)
    except FlockError as error:
        seats = str(error)
    Counts.known[perch.session_uid] = _seat_inputs(context.scene, perch), seats
    redraw_views()


def _is_light(context: Context, perch: Object) -> bool:
    triangles = TRIANGLES_PER_BOID * sum(sitters_on(context.scene, perch).values())
    depsgraph = context.evaluated_depsgraph_get()
    if perch.type == "MESH":
        triangles += triangle_count(perch.evaluated_get(depsgraph).data)
    if triangles <= MOST_TRIANGLES and (perch.type != "MESH" or perch.is_instancer or perch.modifiers):
        for instance in mesh_instances(depsgraph, perch):
            triangles += triangle_count(instance.object.data)
            if triangles > MOST_TRIANGLES:
                break
    return triangles <= MOST_TRIANGLES


def count_next() -> float | None:
    """One perch at a time."""
    context = bpy.context
    if Progress.stage or seconds_since_edit() < QUIET_SECONDS:
        return QUIET_SECONDS
    for perch in _uncounted(context.scene):
        if _is_light(context, perch):
            _count(context, perch)
            return QUIET_SECONDS
        Counts.heavy[perch.session_uid] = revision_of([perch.session_uid])
    return None


def draw_seats(layout: UILayout, context: Context, perch: Object) -> None:
    scene = context.scene
    if not (sitters := sitters_on(scene, perch)):
        return
    is_due = any(Counts.heavy.get(other.session_uid) != revision_of([other.session_uid]) for other in _uncounted(scene))
    if is_due:
        start_timer(count_next, QUIET_SECONDS)
    if (seats := _known(scene, perch)) is None:
        layout.operator("flock.count_seats")
    elif isinstance(seats, str):
        warning_boxes(layout, context, seats)
    else:
        text = f"{'Over ' * seats.has_more}{seats.number:,} seat{'s' * (seats.number != 1)}"
        layout.label(text=text, icon="INFO", translate=False)
        if shortage := _shortage(scene, perch, seats, sitters):
            warning_boxes(layout, context, shortage)


def _shortage(scene: Scene, perch: Object, seats: Seats, sitters: dict[Object, int]) -> str:
    """The flocks may have other perches too, or take turns."""
    if not seats.number:
        return "It has no level face or edge with room for a boid"
    perches = [other for other in roles.with_role(scene, "PERCH") if sitters.keys() & sitters_on(scene, other).keys()]
    perches = [other for other in perches if other == perch or other.flock.perch.share == perch.flock.perch.share == 1]
    counts = [seats_there.number for perch in perches if isinstance(seats_there := _known(scene, perch), Seats)]
    boids = sum(sitters.values())
    if len(counts) < len(perches) or sum(counts) >= boids or any(other.flock.perch.stay for other in perches):
        return ""
    together = f", with {sum(counts):,} on all their perches" * (len(perches) > 1)
    return f"Too few for {boids:,} boids{together}. Make the perch larger, or lower its Spacing"


class FLOCK_OT_count_seats(ReportingOperator):
    """Count the seats on the perches. It may take some seconds for a heavy mesh or a large flock"""

    bl_idname, bl_label, bl_options = "flock.count_seats", "Count Seats", {"INTERNAL"}

    def run(self, context: Context) -> None:
        context.view_layer.update()
        for perch in _uncounted(context.scene):
            _count(context, perch)


def unregister() -> None:
    stop_timer(count_next)
