"""Linked sets and flocks, and library overrides of them."""

import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, add_flock, data_names, go_to, module, positions
from libraries import FRAMES, baked_library, drawn_on, link, load, local, override, save_library, work_in
from scenes import add_goal, exported, make_obstacles, warnings
from takes import lock, reopen, without_the_add_on

both = pytest.mark.parametrize("method", METHODS)


def test_a_mark_on_an_overridden_wall_lasts(tmp_path):
    work_in("Set")
    bpy.ops.mesh.primitive_cube_add(location=(20, 0, 0))
    override(save_library(tmp_path / "set.blend"), "Set")
    add_flock()
    make_obstacles(local("Cube"))
    reopen(tmp_path)
    assert [obstacle["name"] for obstacle in exported(tmp_path)["obstacles"]] == ["Cube"]


def test_marks_last_on_a_set_that_was_saved_without_the_add_on(tmp_path):
    work_in("Set")
    bpy.ops.mesh.primitive_cube_add()
    with without_the_add_on(tmp_path):
        path = save_library(tmp_path / "set.blend")
    override(path, "Set").flock.is_obstacle = True
    local("Cube").flock.goal.radius = 7
    for again in (lambda _: bpy.data.libraries[0].reload(), reopen, reopen):
        bpy.context.view_layer.update()
        again(tmp_path)
        assert local("Cube").flock.goal.radius == 7
    assert bpy.data.collections["Set", None].flock.is_obstacle


def settings_in(group):
    for name, about in group.bl_rna.properties.items():
        if name in ("rna_type", "name", "version") or about.type == "COLLECTION":
            continue
        if isinstance(getattr(group, name), bpy.types.PropertyGroup):
            yield from settings_in(getattr(group, name))
        else:
            yield group, name, about


def another_value(about, value):
    if about.type == "POINTER":
        kind = {"Object": "objects", "Collection": "collections", "Material": "materials", "Action": "actions"}
        return getattr(bpy.data, kind[about.fixed_type.identifier])["Other"]
    if about.type == "ENUM":
        return next(item.identifier for item in about.enum_items if item.identifier != value)
    if about.type in ("BOOLEAN", "STRING"):
        return not value if about.type == "BOOLEAN" else value + "x"
    return [part + 1 for part in value] if about.is_array else value + 1 if value < about.hard_max else value - 1


def test_every_setting_of_an_override_lasts(tmp_path):
    def values():
        groups = (local("Empty").flock, bpy.data.collections["Set", None].flock)
        found = [(name, getattr(inner, name)) for group in groups for inner, name, _ in settings_in(group)]
        return [(name, repr(value)) for name, value in found]

    work_in("Set")
    bpy.ops.object.empty_add()
    collection = override(save_library(tmp_path / "set.blend"), "Set")
    bpy.data.objects.new("Other", None), bpy.data.collections.new("Other")
    bpy.data.materials.new("Other"), bpy.data.actions.new("Other")
    before = values()
    for group, name, about in (*settings_in(local("Empty").flock), *settings_in(collection.flock)):
        setattr(group, name, another_value(about, getattr(group, name)))
    changed = values()
    reopen(tmp_path)
    assert values() == changed and sum(old != new for old, new in zip(before, changed, strict=True)) > 100


def test_acts_on_can_be_overridden(tmp_path):
    work_in("Birds")
    add_flock(), add_flock(species="pigeon"), add_goal((9, 0, 0))
    bpy.ops.flock.toggle_flock(owner="Goal", flock="Pigeons")
    override(save_library(tmp_path / "birds.blend"))
    for toggled, acted_on in (("Pigeons", ["Bats", "Pigeons"]), ("Bats", ["Pigeons"])):
        bpy.ops.flock.toggle_flock(owner="Goal", flock=toggled)
        reopen(tmp_path)
        assert exported(tmp_path)["goals"][0]["flocks"] == acted_on


@both
@pytest.mark.parametrize("as_instance", [False, True])
def test_a_linked_flocks_boids_come_and_play(method, as_instance, tmp_path):
    drawn = baked_library(path := tmp_path / "birds.blend", method)
    bpy.ops.wm.link(directory=f"{path}/Collection/", filename="Birds", instance_collections=as_instance)
    reopen(tmp_path)
    np.testing.assert_allclose(drawn_on(2, 5), drawn, atol=1e-5)


def test_a_bake_follows_its_flock_into_a_collection_unless_the_artist_has_placed_it(tmp_path):
    flock = add_flock(2, FRAMES)
    bpy.ops.flock.bake()
    bpy.context.view_layer.layer_collection.children["Bats Bake"].holdout = True
    work_in("Elsewhere"), work_in("Birds").objects.link(flock)
    bpy.context.scene.collection.objects.unlink(flock)
    reopen(tmp_path)
    assert bpy.context.view_layer.layer_collection.children["Birds"].children["Bats Bake"].holdout
    collections = bpy.data.collections
    collections["Birds"].children.unlink(collections["Bats Bake"])
    collections["Elsewhere"].children.link(collections["Bats Bake"])
    bpy.ops.flock.bake()
    reopen(tmp_path)
    assert not bpy.data.collections["Birds"].children


def test_a_flock_in_a_collection_that_does_not_render_has_its_bake_outside():
    helpers = work_in("Helpers")
    helpers.hide_render = True
    add_flock(2, FRAMES)
    bpy.ops.flock.bake()
    assert len(helpers.all_objects) == 2 and len(positions(2)) == 2


@both
def test_a_local_flock_bakes_beside_a_linked_one_of_the_same_name(method, tmp_path):
    work_in("Birds"), add_goal((9, 0, 0))
    bpy.context.scene.cursor.location = (100, 0, 0)
    add_flock(2, FRAMES)
    bpy.ops.flock.bake(method=method)
    theirs = positions(5)
    path = save_library(tmp_path / "birds.blend")
    add_flock(3, FRAMES), add_goal((0, 9, 0))
    bpy.ops.flock.bake(method=method)
    link(path)
    linked = {block for block in bpy.data.user_map() if block.library}
    lock(3)
    bpy.ops.flock.bake(method=method)
    assert len(positions(5)) == 5 and "'Bats' is linked from birds.blend" in warnings()[0] and len(warnings()) == 1
    bpy.ops.flock.update_look()
    bpy.ops.flock.clear_bake()
    np.testing.assert_array_equal(positions(5), theirs)
    assert {block for block in bpy.data.user_map() if block.library} == linked


def test_what_would_write_to_a_librarys_bake_is_refused(tmp_path):
    drawn = baked_library(path := tmp_path / "birds.blend", "KEYFRAMES")
    changes = (
        bpy.ops.flock.update_look,
        lambda: bpy.ops.flock.hide_boid(index=0),
        lambda: bpy.ops.flock.make_hero(index=0),
    )
    for bring, refused in ((link, (bpy.ops.flock.bake, *changes)), (override, changes)):
        bpy.ops.wm.read_homefile(use_empty=True)
        bring(path)
        before = data_names()
        for change in refused:
            with pytest.raises(RuntimeError, match="'Bats' is (linked|the library's)"):
                change()
        bpy.ops.flock.clear_bake()
        assert data_names() == before
        np.testing.assert_array_equal(drawn_on(2, 5), drawn)
    local("Bats").flock.look.time_scale = 0.5
    assert "keeps the library's timing" in warnings()[0]


@both
def test_an_overridden_flock_keeps_its_own_bake_and_lock_whatever_the_library_does(method, tmp_path):
    baked_library(path := tmp_path / "birds.blend", method)
    override(path)
    reopen(tmp_path)
    locked, later = drawn_on(1, 3), drawn_on(6)
    bpy.ops.flock.lock(frame=3)
    local("Bats").flock.settings.speed = 3
    bpy.ops.flock.bake(method=method)
    drawn_here = drawn_on(6)
    assert drawn_here.shape == later.shape and not np.allclose(drawn_here, later)
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=str(path))
    bpy.context.scene.frame_end = 4
    bpy.ops.flock.bake(method=METHODS[method == METHODS[0]])
    theirs = positions(3)
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "take.blend"))
    np.testing.assert_array_equal(drawn_on(6), drawn_here)
    bpy.ops.flock.lock(frame=5)
    bpy.ops.flock.bake(method=method)
    np.testing.assert_array_equal(drawn_on(1, 3), locked)
    bpy.ops.flock.clear_bake()
    np.testing.assert_allclose(positions(3), theirs, atol=1e-5)


def test_an_override_of_the_flock_alone_hides_the_linked_boids(tmp_path):
    baked_library(path := tmp_path / "birds.blend", "KEYFRAMES")
    birds, scene = load(path), bpy.context.scene
    for name in ("Bats", "Bats Emitter"):
        scene.collection.objects.link(birds.objects[name])
        birds.objects[name].override_create(remap_local_usages=True)
    flock, emitter = local("Bats"), local("Bats Emitter")
    emitter.flock.emitter.flock, emitter.flock.emitter.count = flock, 3
    scene.collection.children.link(birds.children[0])
    bpy.ops.flock.bake()
    reopen(tmp_path)
    assert len(positions(2)) == 3


def test_a_missing_library_is_named_and_costs_no_bake(tmp_path):
    baked_library(path := tmp_path / "birds.blend", "KEYFRAMES")
    override(path)
    bpy.ops.flock.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "take.blend"))
    path.unlink()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "take.blend"))
    with pytest.raises(RuntimeError, match="'Bats' is missing from its library birds.blend"):
        bpy.ops.flock.bake()
    assert len(positions(2)) == 2


def test_a_missing_set_is_warned_of(tmp_path):
    work_in("Set")
    link(path := save_library(tmp_path / "set.blend"), "Set")
    add_flock(1, FRAMES)
    path.unlink()
    reopen(tmp_path)
    bpy.ops.flock.bake()
    assert "set.blend is missing" in warnings()[0]


def test_a_bake_that_could_not_be_stored_is_refused_before_it_flies(monkeypatch):
    old, _ = add_flock(2, FRAMES), add_flock(1, FRAMES)
    bpy.ops.flock.bake()
    old.flock.bake.version += 1
    old.flock.role = "NONE"
    monkeypatch.delattr(module("blender.takes.baking"), "flying")
    with pytest.raises(RuntimeError, match="newer version"):
        bpy.ops.flock.bake()
    assert len(positions(2)) == 3


def test_an_override_that_is_made_local_keeps_its_bake(tmp_path):
    baked_library(path := tmp_path / "birds.blend", "KEYFRAMES")
    override(path)
    bpy.ops.flock.bake()
    locked = drawn_on(3)
    local("Bats").make_local()
    bpy.ops.flock.lock(frame=3)
    bpy.ops.flock.new_take()
    bpy.ops.flock.bake()
    np.testing.assert_array_equal(drawn_on(3), locked)


def test_a_linked_scene_is_not_added_to_or_baked(tmp_path):
    baked_library(path := tmp_path / "birds.blend", "KEYFRAMES")
    with bpy.data.libraries.load(str(path), link=True) as (_, wanted):
        wanted.scenes = ["Scene"]
    bpy.context.window.scene = wanted.scenes[0]
    for operator in (bpy.ops.flock.add, bpy.ops.flock.bake, bpy.ops.flock.clear_bake):
        with pytest.raises(RuntimeError, match="is (linked )?from"):
            operator()
    assert len(positions(2)) == 2


def test_no_button_changes_a_linked_object_or_its_local_namesake(tmp_path):
    work_in("Set"), add_flock(1, FRAMES), add_goal((9, 0, 0))
    bpy.ops.mesh.primitive_cube_add(location=(20, 0, 0))
    make_obstacles(bpy.context.object)
    theirs = {obj.name: obj for obj in link(save_library(tmp_path / "set.blend"), "Set").objects}
    with pytest.raises(RuntimeError, match="'Bats' is linked"):
        bpy.ops.flock.add_emitter()
    add_flock(1, FRAMES), add_goal((0, 9, 0))
    before = exported(tmp_path)
    for change in (
        lambda: bpy.ops.flock.remove(name=theirs["Goal"].name_full),
        lambda: bpy.ops.flock.remove(name="Cube", as_obstacle=True),
        lambda: bpy.ops.flock.toggle_flock(owner="Cube", flock="Bats"),
    ):
        with pytest.raises(RuntimeError, match="'(Goal|Cube)' is linked"):
            change()
    assert exported(tmp_path) == before
    bpy.ops.flock.remove(name="Goal")
    assert [goal["location"] for goal in exported(tmp_path)["goals"]] == [[9, 0, 0]]


def test_an_overridden_goal_that_is_removed_stays_removed(tmp_path):
    work_in("Set"), add_goal((9, 0, 0))
    override(save_library(tmp_path / "set.blend"), "Set"), add_flock(1, FRAMES)
    bpy.ops.flock.remove(name="Goal")
    reopen(tmp_path)
    assert exported(tmp_path)["goals"] == []


@pytest.mark.parametrize("as_instance", [False, True])
def test_a_goal_that_shows_without_being_in_the_scene_is_named(as_instance, tmp_path):
    work_in("Set"), add_goal((9, 0, 0))
    path = save_library(tmp_path / "set.blend")
    if as_instance:
        bpy.ops.wm.link(directory=f"{path}/Collection/", filename="Set", instance_collections=True)
    else:
        bpy.context.scene.background_set = bpy.data.scenes.new("Set")
        bpy.context.scene.background_set.collection.children.link(load(path, "Set"))
    add_flock(1, FRAMES)
    bpy.ops.flock.bake()
    (warning,) = warnings()
    assert "ignore 'Goal'" in warning and "'Set'" in warning


def test_an_override_follows_its_library_to_a_new_emitter(tmp_path):
    baked_library(path := tmp_path / "birds.blend", "KEYFRAMES")
    override(path)
    local("Bats").flock.settings.speed = 3
    bpy.ops.flock.bake()
    reopen(tmp_path)
    bpy.ops.wm.open_mainfile(filepath=str(path))
    bpy.ops.flock.add_emitter()
    bpy.context.object.flock.emitter.count = 3
    bpy.ops.flock.bake()
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "take.blend"))
    assert len(positions(2)) == 2 and local("Bats").flock.settings.speed == 3
    bpy.ops.flock.bake()
    assert len(positions(2)) == 5


def test_a_disabled_bake_inside_a_collection_is_not_played():
    def is_played():
        places = [bake.collection.objects[0].evaluated_get(go_to(frame)).matrix_world.copy() for frame in (2, 5)]
        return places[0] != places[1]

    work_in("Birds")
    bake = add_flock(2, 6).flock.bake
    bpy.ops.flock.bake()
    assert is_played()
    bake.collection.hide_viewport = True
    assert not is_played()
