"""Where each take of an audition lies in a 3D view, and what it looks through."""

import math
from typing import NamedTuple

from bpy.types import Area, Context, Region
from mathutils import Matrix

from ...tuning.staging import columns_for
from ..scene.camera_view import render_aspect

GAP, CAPTION = 6, 22  # pixels, at a resolution scale of 1


class Tile(NamedTuple):
    """A picture, in its region's pixels. Its caption is under it."""

    x: int
    y: int
    width: int
    height: int

    def holds(self, x: int, y: int) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height


def uses_camera(context: Context) -> bool:
    camera = context.scene.camera
    return bool(camera and camera.type == "CAMERA" and context.window_manager.flock_auditions.use_camera)


def tiles_in(context: Context, area: Area, region: Region, count: int) -> list[Tile]:
    """In reading order, and clear of the headers and sidebars that lie over the region."""
    scale, left, right, bottom, top = context.preferences.system.ui_scale, 0, region.width, 0, region.height
    for other in (other for other in area.regions if other.width > 1 and other.height > 1 and other.type != "WINDOW"):
        x, y = other.x - region.x, other.y - region.y
        left = max(left, x + other.width) if other.alignment == "LEFT" else left
        right = min(right, x) if other.alignment == "RIGHT" else right
        bottom = max(bottom, y + other.height) if other.alignment == "BOTTOM" else bottom
        top = min(top, y) if other.alignment == "TOP" else top
    aspect = render_aspect(context.scene) if uses_camera(context) else region.width / region.height
    columns = columns_for(count, aspect, right - left, top - bottom)
    rows, gap, caption = math.ceil(count / columns), GAP * scale, CAPTION * scale
    width = min((right - left - gap) / columns - gap, ((top - bottom - gap) / rows - gap - caption) * aspect)
    if min(width, width / aspect) < 1:
        return []
    across, down = width + gap, width / aspect + gap + caption
    first = (left + right - columns * across + gap) / 2, (bottom + top + rows * down - gap) / 2 - width / aspect
    corners = ((first[0] + at % columns * across, first[1] - at // columns * down) for at in range(count))
    return [Tile(round(x), round(y), round(width), round(width / aspect)) for x, y in corners]


def view_and_projection(context: Context) -> tuple[Matrix, Matrix]:
    """Of the scene's camera, or else of the viewport."""
    if not (context.scene.camera and uses_camera(context)):
        assert context.region_data
        return context.region_data.view_matrix, context.region_data.window_matrix
    depsgraph, render = context.evaluated_depsgraph_get(), context.scene.render
    camera = context.scene.camera.evaluated_get(depsgraph)
    projection = camera.calc_matrix_camera(
        depsgraph, x=render.resolution_x, y=render.resolution_y,
        scale_x=render.pixel_aspect_x, scale_y=render.pixel_aspect_y,
    )  # fmt: skip
    return camera.matrix_world.normalized().inverted_safe(), projection
