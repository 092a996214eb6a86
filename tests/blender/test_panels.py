"""What the artist sees in the sidebar and the menus, and what the buttons there do."""

from pathlib import Path

import bpy
import pytest

from tests.blender.baked_scenes import METHODS, module
from tests.blender.drawing import (
    Instance,
    Overlay,
    classes_of,
    drawn,
    in_the_sidebar,
    menu_entry,
    sidebar,
    widget,
    widgets_of,
)
from tests.blender.previews import previewed, settled
from tests.blender.scenes import add_flock, add_goal, delete, make_obstacles, select

FRAMES = ["Start", "[use_frame_start]", "[Start]", "End", "[use_frame_end]", "[End]"]
TRIGGERS = ["Triggers", "Trigger Distance", "Join per Second", "Quit per Second", "Delay", "Blend"]


@pytest.fixture
def flock():
    return add_flock(count=4, frames=6)[0]


def below_the_list(panel):
    widgets = sidebar()[panel]
    return widgets[widgets.index("[Remove]") + 1 :]


def listed(panel):
    return [text.removeprefix("• ") for text in sidebar()[panel] if text.startswith("• ")]


def test_with_no_flock_there_are_only_three_ways_to_start():
    assert sidebar() == {"Flocks": ["Add Flock", "Add Shot", "Import Shot"]}
    assert {"Bat", "Starling"} < set(widget("Flocks", "Add Flock").choices)


def test_a_flock_brings_every_panel_and_a_bake_the_last_one(flock):
    titles = {panel.bl_label for panel in classes_of(bpy.types.Panel) if panel.bl_region_type == "UI"}
    shown = sidebar()
    assert titles - set(shown) == {"Take"} and all(shown.values())
    assert (listed("Emitters"), shown["Bake"]) == (["Bats Emitter"], ["Bake"])
    assert shown["Direction"] == ["Add Direction"]
    assert not widget("Export", "glTF").is_usable
    widget("Bake", "Bake").press()
    assert set(sidebar()) == titles and widget("Export", "glTF").is_usable
    assert widget("Export", "Alembic").arguments.format == "ALEMBIC"
    widget("Bake", "[Clear Bake]").press()
    assert sidebar() == shown


def test_a_new_flock_shows_at_most_ten_controls(flock):
    def is_open(panel):
        parent = getattr(bpy.types, getattr(panel, "bl_parent_id", ""), None)
        return "DEFAULT_CLOSED" not in getattr(panel, "bl_options", ()) and (not parent or is_open(parent))

    shown = sidebar()
    titles = [panel.bl_label for panel in classes_of(bpy.types.Panel) if panel.bl_label in shown and is_open(panel)]
    controls = {each for title in titles for each in shown[title]} - {"Species"}  # the label of "Bat"
    assert len(controls) <= 10 and {"Preview", "Bake", "Bat", "Count", "Add Direction", "Add Obstacle"} < controls


def test_wingspan_is_the_full_width_and_a_lone_flock_can_be_removed(flock):
    assert flock.flock.settings.wingspan == pytest.approx(0.3)
    flock.flock.settings.wingspan = 1
    assert flock.flock.settings.radius == 0.5
    widget("Flight", "Remove Flock").press()
    assert sidebar() == {"Flocks": ["Add Flock", "Add Shot", "Import Shot"]}


def test_every_setting_of_a_flock_is_in_a_panel_and_weights_can_be_keyed_there(flock):
    widgets = [each for panel in sidebar().values() for each in panel]
    for group in (flock.flock.settings, flock.flock.weights):
        shown = {each.name.replace("wingspan", "radius") for each in widgets if getattr(each, "owner", None) == group}
        assert shown == set(group.declared) - {"species"}
    assert widget("Rule Weights", "Cohesion").layout.use_property_decorate
    assert widget("Flocks", "Speed").layout.use_property_decorate
    assert not widget("Flight", "Roam Distance").layout.use_property_decorate


def test_the_panels_show_the_flock_of_the_active_object(flock):
    pigeons, emitter = add_flock(species="pigeon")
    assert listed("Flocks") == ["Bats", "Pigeons"]
    for active, shown in ((flock, flock), (emitter, pigeons)):
        select(active)
        assert widget("Flocks", "Speed").owner == shown.flock.settings
        assert listed("Emitters") == [f"{shown.name} Emitter"]


@pytest.mark.parametrize(("timing", "frames"), [("START", []), ("BURST", ["Start"]), ("STREAM", ["Start", "End"])])
def test_an_emitter_shows_the_frames_that_its_timing_uses(flock, timing, frames):
    flock.children[0].flock.emitter.timing = timing
    assert below_the_list("Emitters")[: 3 + len(frames)] == ["Count", "Timing", *frames, "Shape and Direction"]


def test_a_mesh_emitter_has_no_shape_to_choose(flock):
    assert "Shape" in sidebar()["Emitters"]
    bpy.ops.mesh.primitive_plane_add()
    bpy.ops.flock.add_emitter(shape="mesh")
    assert listed("Emitters") == ["Bats Emitter", "Plane"] and "Shape" not in sidebar()["Emitters"]


def test_goals_are_listed_in_their_order_and_the_active_one_is_shown_and_removed(flock):
    first, second = add_goal((9, 0, 0), on_arrival="next"), add_goal((0, 9, 0))
    first.name, second.name = "Z", "A"
    assert listed("Direction") == ["Z", "A"] and "Next Goal" not in sidebar()["Direction"]
    select(flock)
    assert below_the_list("Direction") == [] and not widget("Direction", "[Remove]").is_usable
    select(first)
    assert widget("Direction", "Next Goal").owner == first.flock.goal
    widget("Direction", "[Remove]").press()
    assert listed("Direction") == ["A"]


def test_with_two_flocks_a_volume_can_act_on_one(flock):
    menu_entry("Direction", "Add Direction", "Volume").press()
    assert "Shape" in below_the_list("Direction") and "Acts On" not in sidebar()["Direction"]
    add_flock(species="pigeon")
    widget("Direction", "Bats").press()
    assert [widget("Direction", name).depress for name in ("Bats", "Pigeons")] == [False, True]


def obstacle_menu():
    with in_the_sidebar() as context:
        return {entry: entry for entry in widgets_of(bpy.types.FLOCK_MT_add_obstacle, context)}


def test_obstacles_are_objects_or_collections(flock):
    bpy.ops.mesh.primitive_cube_add()
    obstacle_menu()["Selected Objects"].press()
    assert listed("Obstacles") == ["Cube"]
    widget("Obstacles", "[Remove]").press()
    assert listed("Obstacles") == [] and "Cube" in bpy.data.objects
    layer = bpy.context.view_layer
    bpy.context.scene.collection.children.link(street := bpy.data.collections.new("Street"))
    layer.active_layer_collection = layer.layer_collection.children["Street"]
    obstacle_menu()["Collection 'Street'"].press()
    assert sidebar()["Obstacles"] == ["Add Obstacle", "Street"] and street.flock.is_obstacle


def test_options_show_or_wake_with_their_switches(flock):
    assert not widget("Keep Off the Lens", "Clearance").is_usable
    assert "Start" not in sidebar()["Options"] and "Boid" not in sidebar()["Display"]
    settings = bpy.context.scene.flock
    settings.use_lens = settings.use_range = bpy.context.window_manager.flock_preview.show_view_cone = True
    assert widget("Keep Off the Lens", "Clearance").is_usable
    assert {"Start", "End"} < set(sidebar()["Options"]) and "Boid" in sidebar()["Display"]
    bpy.context.window_manager.flock_preview.show_view_cone = False


ENCOUNTER, ENCOUNTER_END = ["Action", "Other Flock", "Trigger Distance"], [*FRAMES, "Weight", "Triggers", *TRIGGERS[2:]]
ARRIVE, LANDED = ([label, "[use_arrive_frame]", f"[{label}]"] for label in ("Arrive Frame", "Landed By"))
PERCH = ["Count Seats", "Share", "Restlessness", "Start Perched", "Hang", "Water", "On Edges"]
SEATS = ["Seats", "Spacing", "Time to Stay", "Vertex Group"]
PERCH_FRAMES = [
    "Start Descent",
    "[use_land_frame]",
    "[Start Descent]",
    *LANDED,
    "Take Off",
    "[use_leave_frame]",
    "[Take Off]",
]
FORMED = ["Formed", "[use_frame_start]", "[Formed]", "Dissolve", "[use_frame_end]", "[Dissolve]"]


@pytest.mark.parametrize(
    ("kind", "icon", "settings"),
    [
        ("PATH", "CURVE_PATH", ["Radius", "At the End", "Smooth", *FRAMES, *ARRIVE, "Weight", *TRIGGERS]),
        ("PATTERN", "MOD_SCREW", ["Shape", "Size", *FRAMES, "Weight", *TRIGGERS]),
        ("NETWORK", "MOD_WIREFRAME", ["Radius", *FRAMES, "Weight", *TRIGGERS]),
        ("LEADER", "HIDE_OFF", [*ENCOUNTER, *ENCOUNTER_END]),
        ("PREY", "HIDE_OFF", [*ENCOUNTER, "Catch Radius", *ENCOUNTER_END]),
        ("THREAT", "HIDE_OFF", [*ENCOUNTER, "Panic Spread", "Body Size", *ENCOUNTER_END]),
        ("PERCH", "IMPORT", [*PERCH, *PERCH_FRAMES, "Weight", *SEATS, *TRIGGERS]),
        ("FORMATION", "OUTLINER_OB_FONT", ["Depth", *FORMED, "Weight", "Hide in Renders", *TRIGGERS]),
        ("STRIKE", "TRACKER", ["Strike Frame", "Weight", *TRIGGERS]),
    ],
)
def test_each_direction_shows_its_own_settings(flock, kind, icon, settings):
    bpy.ops.mesh.primitive_plane_add()
    bpy.ops.flock.add_direction(kind=kind)
    assert widget("Direction", f"• {bpy.context.object.name}").icon == icon
    assert below_the_list("Direction") == settings


@pytest.mark.parametrize("key", module("blender.scene.role_table").DIRECTIONS)
def test_every_row_of_the_role_table_draws(flock, key):
    bpy.ops.mesh.primitive_plane_add()
    bpy.context.object.flock.role = key
    assert listed("Direction") == ["Plane"]
    label = {"PIN": "Frame", "NUDGE": "Spread"}.get(key, "Weight")
    assert widget("Direction", label).owner == getattr(bpy.context.object.flock, key.lower())


def test_a_direction_shows_only_what_is_in_use(flock):
    bpy.ops.flock.add_direction(kind="PATTERN")
    pattern = bpy.context.object.flock.pattern
    pattern.shape, pattern.use_frame_end = "moves", True
    assert below_the_list("Direction")[:3] == ["Shape", "Moves", "Start"]
    assert [widget("Direction", name).is_usable for name in ("[Start]", "[End]")] == [False, True]


def test_a_force_field_is_listed_as_wind(flock):
    bpy.ops.object.effector_add(type="WIND")
    assert widget("Direction", "• Wind").icon == "FORCE_WIND"
    assert below_the_list("Direction") == ["Strength (m/s)", "Weight"]
    assert not widget("Direction", "[Remove]").is_usable


@pytest.mark.parametrize("source", ["OBJECT", "COLLECTION"])
def test_a_model_of_your_own_has_axes_and_clips(flock, source):
    assert sidebar()["Creature"] == ["Model", "Detail", "Color Variation", "Material", "Wing Speed", "Gliding"]
    flock.flock.look.source = source
    assert sidebar()["Creature"][:7] == ["Model", source.title(), "Forward", "Up", "Color Variation", "Clips", "Flap"]


@pytest.mark.parametrize("method", METHODS)
def test_a_bake_shows_its_report_and_its_warnings(flock, method):
    bpy.ops.object.empty_add()
    make_obstacles(bpy.context.object)
    bpy.ops.flock.bake(method=method)
    shown, warning = sidebar(), "Obstacle 'Empty' has no faces, so boids fly through it. Use a mesh with faces"
    assert shown["Bake"] == ["Bake", "[Clear Bake]", "Drag Boid", warning]
    assert "4 flew, with no goal to arrive at." in shown["Take"]
    assert "Update Look" in shown["Creature"] and ("Exact Wings" in shown["Creature"]) == (method == "INSTANCES")
    lines = sidebar(width=250)["Bake"][3:]
    assert len(lines) > 1 and " ".join(lines) == warning


def test_the_take_says_what_has_changed_once_its_timer_has_run(flock):
    def take():
        sidebar()
        module("blender.takes.watch")._look()
        return sidebar()["Take"]

    goal = add_goal((9, 0, 0))
    bpy.ops.flock.bake()
    fresh, module("blender.takes.watch").Watch.cost = take(), 0
    goal.location.x = 8
    assert [text.strip() for text in take() if text not in fresh] == [
        "Out of date",
        "The bake no longer matches the scene. Changed: goals.",
    ]
    goal.location.x, module("blender.takes.watch").Watch.cost = 9, 0
    assert take() == fresh


def test_the_lock_button_locks_the_current_frame(flock):
    bpy.ops.flock.bake()
    bpy.context.scene.frame_set(3)
    widget("Take", "Lock Up to Frame 3").press()
    shown = widget("Take", "Locked Up To")
    assert getattr(shown.owner, shown.name) == 3 and "Lock Up to Frame 3" not in sidebar()["Take"]


def test_hidden_boids_are_counted_until_they_are_shown(flock):
    bpy.ops.flock.bake()
    before = sidebar()["Take"]
    for index in (0, 2):
        bpy.ops.flock.hide_boid(index=index)
    widget("Take", "Show 2 Hidden").press()
    assert sidebar()["Take"] == before


def test_a_hero_can_be_followed_or_avoided(flock):
    def pressed():
        return [widget("Take", text).depress for text in ("Follow Hero", "Avoid Hero")]

    bpy.ops.flock.bake()
    assert "Follow Hero" not in sidebar()["Take"]
    bpy.ops.flock.make_hero(index=1)
    assert pressed() == [False, False]
    widget("Take", "Follow Hero").press()
    assert pressed() == [True, False]
    widget("Take", "Avoid Hero").press()
    assert pressed() == [False, True] and listed("Direction") == ["React to Bats Hero 1"]


def test_a_bake_whose_flock_is_deleted_can_still_be_cleared(flock):
    bpy.ops.flock.bake()
    delete(flock)
    widget("Bake", "[Clear Bake]").press()
    assert list(sidebar()) == ["Flocks"]


def test_the_preview_says_how_far_it_is_or_what_is_wrong(flock):
    assert sidebar()["Preview"] == ["Preview"]
    bpy.context.window_manager.flock_preview.enabled = True
    assert sidebar()["Preview"] == ["Preview", "Starting…"]
    bpy.ops.object.empty_add()
    make_obstacles(bpy.context.object)
    previewed()
    assert sidebar()["Preview"][1:] == [
        "4 boids, 6 frames",
        "Obstacle 'Empty' has no faces, so boids fly through it. Use a mesh with faces",
    ]
    delete(flock)
    settled()
    assert sidebar()["Preview"] == ["Preview", "The scene has no flock; press Add Flock"]


def test_the_add_menu_has_every_species_and_every_part():
    with in_the_sidebar() as context:
        entries = {entry: entry for entry in widgets_of(bpy.types.FLOCK_MT_add, context)}
    species = [name.title() for name in module("shot.species").SPECIES]
    assert list(entries) == ["Shot", *species, "Emitter", "Goal", "Draw Path", "Volume", "Stay in Frame", "Direction"]
    assert entries["Direction"].choices[:7] == ["Path", "Pattern", "Waypoints", "Leader", "Prey", "Threat", "Perch"]
    for name in ("Pigeon", "Goal"):
        entries[name].press()
    assert "Pigeon" in sidebar()["Flocks"] and listed("Direction") == ["Goal"]


@pytest.mark.parametrize(
    ("menu", "expected"),
    [
        ("VIEW3D_MT_add", {"Flock"}),
        ("TOPBAR_MT_file_import", {"Flock Shot (.json)"}),
        ("TOPBAR_MT_file_export", {"Flock Shot (.json)", "Baked Flock (.glb/.fbx/.abc/.usd)"}),
    ],
)
def test_blenders_own_menus_have_entries(addon, menu, expected):
    menu = getattr(bpy.types, menu)
    ours = [draw for draw in menu.draw._draw_funcs if draw.__module__.startswith(addon.__name__)]
    with in_the_sidebar() as context:
        entries = drawn(lambda layout: [draw(Instance(menu, layout=layout), context) for draw in ours], context)
    assert sorted(entries) == sorted(expected)


def test_a_saved_preset_is_listed_and_applies(flock):
    flock.flock.settings.speed = 5
    bpy.ops.flock.save_preset(name="Slow")
    flock.flock.settings.speed = 9
    with in_the_sidebar() as context:
        (entry,) = (each for each in widgets_of(bpy.types.FLOCK_PT_species_presets, context) if each == "Slow")
    entry.press()
    Path(entry.arguments.filepath).unlink()
    assert flock.flock.settings.speed == 5


def test_the_export_options_say_what_the_file_will_lose(flock):
    def options(format, point_instancer=True):
        def draw(layout):
            chosen = layout.real.operator("flock.export")
            chosen.format, chosen.point_instancer = format, point_instancer
            bpy.types.FLOCK_OT_export.draw(Overlay(chosen, layout=layout), context)

        with in_the_sidebar() as context:
            return drawn(draw, context)

    assert options("GLTF") == ["Format", "Wings", "Start at Zero", "There is no bake to export; press Bake first"]
    bpy.ops.flock.bake()
    assert options("GLTF") == ["Format", "Wings", "Start at Zero"]
    assert options("USD")[2] == "Point Instancer"
    assert options("USD", point_instancer=False)[3].startswith("USD gets wings on whole frames only")


def test_subpanels_keep_their_order():
    def under(parent):
        classes = module("blender.registration").CLASSES
        return [cls.bl_label for cls in classes if getattr(cls, "bl_parent_id", "") == f"FLOCK_PT_{parent}"]

    assert under("bake") == ["Options", "Take", "Retime"]
    assert under("flocks") == ["Followers", "Flight", "Perception", "Species Traits"]
    assert under("obstacles") == ["Avoidance", "Keep Off the Lens"]
