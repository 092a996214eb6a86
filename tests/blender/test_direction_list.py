"""The one list of all that directs a flock: its order, muting, and what led no boid."""

import bpy
import numpy as np
import pytest

from flock_addon import load_shot
from flock_addon.solver.model import Model
from tests.blender.baked_scenes import module, positions
from tests.blender.drawing import menu_entry, sidebar, widget
from tests.blender.previews import assert_same_take, previewed, settled
from tests.blender.scenes import add_flock, add_goal, exported, exported_flight, select
from tests.blender.takes import lock, reopen
from tests.blender.test_changes_and_report import changes
from tests.blender.test_panels import listed
from tests.blender.test_role_table import ENTRIES, NEW_OBJECT
from tests.released import FIRST_RELEASE


@pytest.fixture
def flock():
    return add_flock(count=4, frames=12)[0]


def add(kind, **settings):
    bpy.ops.object.select_all(action="DESELECT")
    if kind in ("GOAL", "VOLUME"):
        getattr(bpy.ops.flock, f"add_{kind.lower()}")()
    elif kind == "WIND":
        bpy.ops.object.effector_add(type="WIND")
    else:
        if types := ENTRIES[kind].geometry.object_types:
            NEW_OBJECT[types[0]](location=(9, 0, -3))
        bpy.ops.flock.add_direction(kind=kind)
    obj = bpy.context.object
    obj.name = kind.title()
    group = getattr(obj.flock, "wind" if kind == "WIND" else obj.flock.role.lower())
    for name, value in settings.items():
        setattr(group, name, value)
        if name in group.optional:
            setattr(group, f"use_{name}", True)
    return obj


def idle():
    return [row[2:] for row in sidebar()["Direction"] if "Led no boid" in getattr(row, "beside", ())]


@pytest.mark.parametrize("species", ["pigeon", "falcon"])
def test_the_list_is_in_the_order_of_the_solvers_own_behaviours(tmp_path, species):
    add_flock(count=2, frames=200, species=species)
    for kind in ("WIND", "GOAL", "PATTERN", "VOLUME", *(2 * [kind for kind in ENTRIES if kind != "PATTERN"])):
        add(kind)
    bpy.data.objects["Strike.001"].flock.strike.arrive_frame = 50
    bpy.data.objects["Formation"].flock.formation.frame_end = 200
    bpy.data.objects["Formation"].flock.formation.frame_start = 199
    data = exported(tmp_path)
    names = {
        f"{key}[{at}]": item["name"] for key in data if isinstance(data[key], list) for at, item in enumerate(data[key])
    }
    behaviours = Model(load_shot(tmp_path / "out.json")).flocks[0].arbiter.behaviours
    steering = [(names | {"goals": "Goal"})[behaviour.key] for behaviour in reversed(behaviours)]
    adjusting = [item["name"] for key in ("pins", "nudges") for item in data.get(key, ())]
    assert listed("Direction") == [*adjusting, "Volume", *steering, "Wind"]


def test_a_row_selects_its_object_and_other_flocks_directions_are_left_out(flock):
    goal, path = add("GOAL"), add("PATH")
    pigeons, _ = add_flock(species="pigeon")
    path.flock.flocks.add().flock = flock
    assert listed("Direction") == ["Goal"]
    select(path)
    assert widget("Direction", "• Path").beside[0] == "Other flocks" and "Acts On" in sidebar()["Direction"]
    scene = bpy.context.scene
    scene.flock.active_index = scene.objects.find("Goal")
    assert bpy.context.selected_objects == [goal] and widget("Direction", "Radius").owner == goal.flock.goal
    assert widget("Flocks", "Speed").owner == pigeons.flock.settings


def test_every_kind_is_in_the_menu(flock):
    for name in ("Goal", "Vortex", "Volume"):
        menu_entry("Direction", "Add Direction" if name == "Goal" else "[Add Direction]", name).press()
    assert listed("Direction") == ["Volume", "Vortex", "Goal"]


@pytest.mark.parametrize("kind", ["GOAL", "VOLUME", "WIND", *ENTRIES])
def test_what_is_muted_is_left_out_of_the_shot_and_the_bake_is_out_of_date(flock, tmp_path, kind):
    plain = exported(tmp_path)
    bpy.ops.flock.bake()
    obj = add(kind)
    (switch,) = widget("Direction", f"• {obj.name}").beside
    assert len(changes()) == 1 and exported(tmp_path) != plain
    setattr(switch.owner, switch.name, True)
    obj.location.x += 1
    assert changes() == [] and exported(tmp_path) == plain and listed("Direction") == [obj.name]


def test_the_bake_and_the_preview_honour_a_mute(flock, tmp_path):
    bpy.ops.flock.bake()
    free, flight, goal = positions(12), exported_flight(tmp_path), add_goal((30, 30, 9))
    bpy.ops.flock.bake()
    assert not np.array_equal(positions(12), free)
    previewed()
    goal.flock.is_muted = True
    assert_same_take(settled(), flight)
    assert changes() == ["goals"]
    bpy.ops.flock.bake()
    np.testing.assert_array_equal(positions(12), free)


def test_a_chain_of_goals_passes_over_a_muted_one(flock, tmp_path):
    first, other, middle, last = (add_goal((9, at, 0), on_arrival="next") for at in range(4))
    first.flock.goal.next, middle.flock.goal.next, middle.flock.is_muted = middle, last, True
    assert exported(tmp_path)["goals"][0]["next"] == last.name
    bpy.ops.flock.bake()
    middle.flock.goal.next = other
    assert changes() == ["goals"]
    middle.flock.goal.next = middle
    assert exported(tmp_path)["goals"][0].get("next") is None


def test_what_led_no_boid_says_so_also_in_a_retake_renamed_and_reopened(flock, tmp_path):
    add("VOLUME"), add("WIND"), add("PATH", frame_start=500), add("PATTERN", frame_end=3), add("PATTERN", weight=0)
    near, far = add_goal((20, 0, 0)), add_goal((900, 0, 0))
    near.name, far.name, bpy.context.scene.frame_end = "Near", "Far", 30
    assert idle() == []
    for bpy.context.scene.frame_end in (30, 30, 40):
        bpy.ops.flock.bake()
        assert idle() == ["Path", "Pattern.001", "Far"]
    assert "It led no boid in the last bake" in sidebar()["Direction"][-1]
    bpy.ops.object.duplicate()
    bpy.data.objects["Path"].name = "Late"
    reopen(tmp_path)
    assert idle() == ["Late", "Pattern.001", "Far"]


def test_what_led_only_on_locked_frames_has_led(flock):
    bpy.context.scene.frame_end = 40
    add("PATH", frame_end=5, blend=0.01)
    bpy.ops.flock.bake()
    lock(25)
    add("VORTEX", frame_end=10)
    bpy.ops.flock.bake()
    assert idle() == ["Vortex"]


def test_a_perch_that_boids_sit_on_has_led_them_and_each_flock_has_its_own_answer():
    pigeons, _ = add_flock(count=2, frames=6, species="pigeon")
    add("PERCH", start_perched=True).flock.flocks.add().flock = pigeons
    add_goal((50, 0, 0))
    add_flock(count=2, frames=6)
    bpy.ops.flock.bake()
    assert idle() == []
    select(pigeons)
    assert idle() == ["Goal"]


@pytest.mark.long
def test_a_loop_tells_what_led_no_boid(flock):
    bpy.context.scene.frame_end, bpy.context.scene.flock.loop = 100, True
    add("GOAL", on_arrival="circle"), add("PATH", weight=0)
    bpy.ops.flock.bake()
    assert idle() == ["Path"]


def test_nothing_is_said_of_frames_that_an_earlier_release_baked():
    bpy.ops.wm.open_mainfile(filepath=str(FIRST_RELEASE / "keyframes.blend"))
    assert listed("Direction") and idle() == []
    bpy.ops.flock.bake()
    assert idle() == [] and module("blender.takes.winners").read(bpy.data.objects["Crows"]) is None
