"""What follows from a row of the role table."""

import bpy
import numpy as np
import pytest

from tests.blender.baked_scenes import module
from tests.blender.scenes import add_flock, exported, import_shot, select

DIRECTIONS = module("blender.scene.role_table").DIRECTIONS
ENTRIES = {entry.key: row for row in DIRECTIONS.values() for entry in row.menu}
NEW_OBJECT = {
    "MESH": bpy.ops.mesh.primitive_plane_add,
    "CURVE": bpy.ops.curve.primitive_bezier_curve_add,
    "FONT": bpy.ops.object.text_add,
}


def numbered(enum):
    return {item.value: item.identifier for item in enum.enum_items}


def test_stored_roles_and_kinds_keep_their_numbers():
    roles = "NONE FLOCK EMITTER GOAL VOLUME PATH PATTERN NETWORK ENCOUNTER PERCH"
    kinds = "PATH PATTERN NETWORK LEADER PREY THREAT PERCH"
    for released, enum in (
        (roles, add_flock()[0].flock.bl_rna.properties["role"]),
        (kinds, bpy.ops.flock.add_direction.get_rna_type().properties["kind"]),
    ):
        assert dict(enumerate(released.split())).items() <= numbered(enum).items()


def test_every_list_of_a_shot_is_a_row_or_has_a_panel_of_its_own():
    not_directions = {"goals", "volumes", "obstacles", "winds"}
    lists = {*module("shot.model").INFLUENCES, *module("shot.model").ADJUSTMENTS}
    assert {row.shot_list for row in DIRECTIONS.values()} == lists - not_directions


@pytest.mark.parametrize("kind", ENTRIES)
def test_each_direction_is_added_read_watched_and_imported(tmp_path, kind):
    row, _ = ENTRIES[kind], add_flock(count=3, frames=120 if kind == "PIN" else 3)  # a pin must be in reach
    if row.geometry.object_types:
        NEW_OBJECT[row.geometry.object_types[0]](location=(9, 0, 0))
    bpy.ops.flock.add_direction(kind=kind)
    obj, shot = bpy.context.object, exported(tmp_path)
    assert obj.flock.role == row.key and [item["name"] for item in shot[row.shot_list]] == [obj.name]
    bpy.ops.flock.bake(method="KEYFRAMES")
    changes = module("blender.takes.changes").changes
    assert changes(bpy.context.scene) == []
    if "weight" in row.settings_of(obj).declared:
        row.settings_of(obj).weight = 2
    else:
        obj.location.z += 1
        bpy.context.view_layer.update()
    assert changes(bpy.context.scene) == [row.plural]
    bpy.ops.wm.read_homefile(use_empty=True)
    import_shot(tmp_path, shot)
    (before,), (after,) = shot[row.shot_list], exported(tmp_path)[row.shot_list]
    assert {**after, "edges": 0} == {**before, "edges": 0}
    assert sorted(after.get("edges", ())) == sorted(before.get("edges", ()))


def test_a_surface_can_be_read_from_a_text_or_a_filled_curve():
    bpy.ops.object.text_add()
    text = bpy.context.object
    bpy.ops.curve.primitive_bezier_circle_add(radius=2)
    disc = bpy.context.object
    text.data.body, disc.data.dimensions, disc.data.fill_mode = "I", "2D", "BOTH"

    def area(obj, metres):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        evaluated = module("blender.scene.shapes").Evaluated(obj.evaluated_get(depsgraph), depsgraph, metres)
        shape = module("blender.scene.geometry").SURFACE.read(evaluated)
        a, b, c = shape["vertices"][shape["faces"]].transpose(1, 0, 2)
        return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2

    assert area(disc, 0.5) == pytest.approx(np.pi, rel=0.01)
    assert area(text, 1) == pytest.approx(text.dimensions.x * text.dimensions.y, rel=0.01)


def test_a_role_on_an_object_with_no_shape_is_named(tmp_path):
    add_flock()
    bpy.ops.object.empty_add()
    bpy.context.object.flock.role = "PERCH"
    with pytest.raises(RuntimeError, match="'Empty' has no shape"):
        exported(tmp_path)


def test_an_encounter_follows_the_active_object_or_names_another_flock(tmp_path):
    bats, _ = add_flock()
    bpy.ops.flock.add_direction(kind="LEADER")
    assert (bpy.context.object.name, bpy.context.object.parent) == ("Leader", None)
    add_flock(species="pigeon")
    select(bats)
    bpy.ops.flock.add_direction(kind="PREY")
    assert (bpy.context.object.name, bpy.context.object.parent) == ("Prey Bats", bats)
    assert [item.get("other_flock") for item in exported(tmp_path)["encounters"]] == [None, "Bats"]
