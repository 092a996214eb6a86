"""The parts that an object can play. A new kind of direction is one `Direction` at the end of `ROLES`."""

from bpy.props import PointerProperty
from bpy.types import Object, Scene

from ...shot.adjustments import Nudge, Pin
from ...shot.direction import Encounter, Formation, Network, Path, Pattern, Perch, Roost, Strike, Vortex
from .. import props
from ..roles import has_role, with_role
from ..stretching import playhead
from . import geometry
from .extent import fit_body
from .role import Direction, MenuEntry, Role
from .timeline import frame_range


def _loop_if_closed(obj: Object) -> None:
    if any(spline.use_cyclic_u for spline in obj.data.splines):
        obj.flock.path.on_arrival = "loop"


def _fly_its_curve(obj: Object) -> None:
    obj.flock.pattern.shape = "offsets"


def _pattern_settings(obj: Object) -> list[str]:
    return ["shape", *{"moves": ["moves"], "offsets": []}.get(obj.flock.pattern.shape, ["length"])]


def _encounter_settings(obj: Object) -> list[str]:
    settings = obj.flock.encounter
    chasing = ["catch_radius", *(["prey_vanishes"] if settings.other_flock else [])]
    fleeing = ["alarm", *([] if settings.other_flock else ["body"])]
    of_action = {"follow": [], "seek": chasing, "pursue": chasing}.get(settings.action, fleeing)
    return ["action", "other_flock", "reach", *of_action]


def _set_perch_defaults(obj: Object) -> None:
    """Livelier than those of a shot file. An object that was a perch before keeps its settings."""
    settings = obj.flock.perch
    for name, value in {"restlessness": 1, **({"spacing": CURVE_SPACING} if obj.type == "CURVE" else {})}.items():
        if not settings.is_property_set(name):
            setattr(settings, name, value)


def _perch_settings(obj: Object) -> list[str]:
    return ["share", "restlessness", "start_perched", "hang", "water", *(["on_edges"] if obj.type == "MESH" else [])]


def _share_formation_frames(scene: Scene, objects: list[Object]) -> None:
    """Shares out the frames after the last shape. Most of each one's share is for gathering."""
    first, last = frame_range(scene)
    others = (obj.flock.formation for obj in with_role(scene, "FORMATION") if obj not in objects)
    begin = max([first, *(other.frame_end for other in others if other.use_frame_end and other.frame_end < last)])
    share = (last - begin) / len(objects)
    for at, obj in enumerate(objects):
        settings = obj.flock.formation
        settings.frame_start, settings.frame_end = (round(begin + share * (at + part)) for part in (0.6, 0.8))
        settings.use_frame_start = settings.use_frame_end = True


def _strike_midway(scene: Scene, objects: list[Object]) -> None:
    for obj in objects:
        obj.flock.strike.arrive_frame = sum(frame_range(scene)) // 2


def _pin_now(scene: Scene, objects: list[Object]) -> None:
    """On the first frame no boid has had time to get anywhere, so the pin then gets the middle one."""
    (first, last), now = frame_range(scene), playhead(scene)
    for obj in objects:
        obj.flock.pin.frame = now if first < now <= last else (first + last) // 2


CURVE_SPACING = 0.6  # wingspans: shoulder to shoulder
NEW_PATH = {"points": [[0, 0, 3], [12, 6, 5], [24, -6, 5], [36, 0, 3]], "smooth": True}

# Files store a role's place in this list.
ROLES = (
    Role("NONE", "None", "An ordinary object", "NONE"),
    Role("FLOCK", "Flock", "Holds a flock's settings", "BOIDS"),
    Role("EMITTER", "Emitter", "Makes boids", "PARTICLES", plural="emitters"),
    Role("GOAL", "Goal", "Boids fly to it", "PIVOT_CURSOR", plural="goals"),
    Role("VOLUME", "Volume", "Keeps boids inside it", "CUBE", plural="volumes"),
    Direction(
        "PATH", "Path", "A curve that boids follow", "CURVE_PATH",
        plural="paths", section=Path, shot_list="paths", geometry=geometry.LINE,
        menu=(MenuEntry("PATH", "Path", "Follow the selected curves, or a new one", NEW_PATH),),
        main_settings=lambda _: ["radius", "on_arrival", "smooth"],
        adopt=_loop_if_closed,
    ),
    Direction(
        "PATTERN", "Pattern", "A shape, such as a zigzag, that boids fly", "MOD_SCREW",
        plural="patterns", section=Pattern, shot_list="patterns", geometry=geometry.OFFSETS,
        menu=(MenuEntry("PATTERN", "Pattern", "Each boid flies a shape, such as a zigzag, from where it is", {}),),
        main_settings=_pattern_settings,
        adopt=_fly_its_curve,
    ),
    Direction(
        "NETWORK", "Network", "A mesh whose edges boids patrol", "MOD_WIREFRAME",
        plural="waypoints", section=Network, shot_list="networks", geometry=geometry.WIRES,
        menu=(
            MenuEntry(
                "NETWORK", "Waypoints", "Patrol the edges of the selected meshes at random",
                needs="a mesh for boids to patrol the edges of",
            ),
        ),
    ),
    Direction(
        "ENCOUNTER", "Encounter", "A leader, prey or threat", "HIDE_OFF",
        plural="encounters", section=Encounter, shot_list="encounters",
        menu=(
            MenuEntry("LEADER", "Leader", "Follow the active object or flock", {"action": "follow", "reach": 0}),
            MenuEntry("PREY", "Prey", "Chase the active object or flock when it comes near", {"action": "pursue"}),
            MenuEntry(
                "THREAT", "Threat", "Flee the active object or flock when it comes near", {"action": "evade"},
                fit=fit_body,
            ),
        ),
        properties={
            "other_flock": PointerProperty(
                type=Object, name="Other Flock", description="React to this flock's boids, not to this object",
                poll=has_role("FLOCK"),
            ),
        },
        flock_link="other_flock",
        follows_active=True,
        main_settings=_encounter_settings,
        default_name=lambda encounter: encounter.action.title(),
    ),
    Direction(
        "PERCH", "Perch", "Boids land on it", "IMPORT",
        plural="perches", section=Perch, shot_list="perches", geometry=geometry.SURFACE_AND_WIRES,
        menu=(
            MenuEntry("PERCH", "Perch", "Land on the selected meshes or curves", needs="a mesh for boids to land on"),
        ),
        properties={
            "on_edges": props.switch("On Edges", "Land along the mesh's edges, not on its faces"),
            "vertex_group": props.text(
                "Vertex Group", "Boids sit where its weight is high, and never where it is 0",
                update=lambda settings, _: settings.id_data.update_tag(),
            ),
        },
        main_settings=_perch_settings,
        folded=("Seats", ("spacing", "stay", "vertex_group")),
        adopt=_set_perch_defaults,
    ),
    Direction(
        "FORMATION", "Formation", "Boids gather into its shape", "OUTLINER_OB_FONT",
        plural="formations", section=Formation, shot_list="formations", geometry=geometry.FILLED,
        menu=(
            MenuEntry(
                "FORMATION", "Formation", "Gather into the shape of the selected meshes, curves or texts",
                needs="a mesh, a curve or a text for boids to form",
            ),
        ),
        set_frames=_share_formation_frames,
        offers_hiding=True,
    ),
    Direction(
        "STRIKE", "Strike", "A hunter dives through its prey here", "TRACKER",
        plural="strikes", section=Strike, shot_list="strikes",
        menu=(MenuEntry("STRIKE", "Strike", "A hunter dives through its prey at the 3D cursor, on a set frame", {}),),
        set_frames=_strike_midway,
    ),
    Direction(
        "VORTEX", "Vortex", "A hollow funnel that boids fly round", "FORCE_VORTEX",
        plural="vortices", section=Vortex, shot_list="vortices",
        menu=(MenuEntry("VORTEX", "Vortex", "Fly round a hollow funnel that stands at the 3D cursor", {}),),
    ),
    Direction(
        "ROOST", "Roost", "Reeds or trees that a flock pours down into", "TRIA_DOWN_BAR",
        plural="roosts", section=Roost, shot_list="roosts",
        menu=(MenuEntry("ROOST", "Roost", "Pour down into reeds or trees at the 3D cursor, and vanish there", {}),),
    ),
    Direction(
        "PIN", "Pin", "One boid passes here on a frame, and the others do not change", "PINNED",
        plural="pins", section=Pin, shot_list="pins",
        menu=(MenuEntry("PIN", "Pin", "One boid passes the 3D cursor on the current frame", {"frame": 1}),),
        set_frames=_pin_now,
    ),
    Direction(
        "NUDGE", "Nudge", "Moves the same take, or makes it wider or tighter", "ORIENTATION_VIEW",
        plural="nudges", section=Nudge, shot_list="nudges",
        menu=(MenuEntry("NUDGE", "Nudge", "Move the same take, or make it wider or tighter", {}),),
    ),
)  # fmt: skip
DIRECTIONS = {role.key: role for role in ROLES if isinstance(role, Direction)}
