"""What the artist has done to a bake's objects, which a new bake keeps."""

from bpy.types import Object


def copy_parent(source: Object, target: Object) -> None:
    inverse = source.matrix_parent_inverse.copy()
    target.parent = source.parent
    if source.parent:
        target.parent_type, target.parent_bone = source.parent_type, source.parent_bone
        target.parent_vertices, target.matrix_parent_inverse = source.parent_vertices, inverse
