"""An audition's takes side by side, over a 3D view. The only part of it that needs a GPU."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import blf
import gpu
import numpy as np
from bpy.types import Context
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...shot.model import Shot
from ...tuning import staging
from ...tuning.auditions import Take
from ..stretching import playhead
from ..units import metres_per_unit
from .tiles import CAPTION, Tile, tiles_in, view_and_projection

STILL_TRIANGLES, MOVING_TRIANGLES = 200_000, 20_000
BACKDROP, TEXT, FAVOURITE = (0.11, 0.11, 0.12), (0.9, 0.9, 0.9), (1.0, 0.72, 0.15)
BORDER = 3
LEAST_WIDTH = 500  # in a narrower tile, birds shrink with the picture, or the flock would be one blot


class Sheet:
    def __init__(self, shot: Shot, takes: list[Take], notes: list[str]) -> None:
        """The first takes may each have a note."""
        self.shot, self.takes = shot, takes
        noted = {at: f" ({note})" for at, note in enumerate(notes) if note}
        self.titles = [f"Take {at + 1}{noted.get(at, '')}" for at in range(len(takes))]

    @cached_property
    def _still_set(self) -> Any:
        return _triangles(*staging.scenery(self.shot, self.shot.frame_start, STILL_TRIANGLES, moving=False))

    def draw(self, context: Context, favourites: Collection[int]) -> None:
        region, scale = context.region, context.preferences.system.ui_scale
        if not (tiles := tiles_in(context, context.area, region, len(self.takes))):
            return
        _rectangle(Tile(0, 0, region.width, region.height), BACKDROP)
        for at, tile in enumerate(tiles):
            if at in favourites:
                _rectangle(tile, FAVOURITE, BORDER * scale)
            _rectangle(tile, staging.SKY)
            text = f"{'★ ' * (at in favourites)}{self.titles[at]}: {self.takes[at].caption}"
            _caption(tile, text, FAVOURITE if at in favourites else TEXT, scale)
        viewport = gpu.state.viewport_get()
        try:
            with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
                self._draw_takes(context, tiles, scale)
        finally:
            gpu.state.viewport_set(*viewport)
            gpu.state.depth_mask_set(False)
            gpu.state.depth_test_set("NONE")
            gpu.state.blend_set("NONE")

    def _draw_takes(self, context: Context, tiles: list[Tile], scale: float) -> None:
        metres, (view, projection) = metres_per_unit(context.scene), view_and_projection(context)
        view = view @ Matrix.Scale(1 / metres, 4)
        gpu.matrix.load_matrix(view)
        gpu.matrix.load_projection_matrix(projection)
        pixel = np.array(projection @ view, float)[3] * 2 * metres / projection[0][0]
        pixel /= max(tiles[0].width / scale, LEAST_WIDTH)
        row = self.takes[0].row(playhead(context.scene))
        frame = self.takes[0].frames[row]
        moving_set = _triangles(*staging.scenery(self.shot, frame, MOVING_TRIANGLES, moving=True))
        goals = staging.goals(self.shot, frame)
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(True)
        gpu.state.active_framebuffer_get().clear(depth=1.0)
        gpu.state.blend_set("ALPHA")
        for tile, take in zip(tiles, self.takes, strict=True):
            gpu.state.viewport_set(*tile)
            gpu.state.depth_mask_set(True)
            for batch in filter(None, (self._still_set, moving_set, _triangles(*staging.birds(take, row, pixel)))):
                batch.draw(gpu.shader.from_builtin("SMOOTH_COLOR"))
            gpu.state.depth_mask_set(False)
            _lines(staging.trails(take, row, self.shot.fps), (*staging.INK, 0.15), tile, scale)
            _lines(goals, (*staging.GOAL, 0.8), tile, scale)


def _triangles(triangles: np.ndarray, colours: np.ndarray) -> Any:
    if not len(triangles):
        return None
    opaque = np.column_stack([colours, np.ones(len(colours))]).astype(np.float32).repeat(3, axis=0)
    content: Any = {"pos": np.ascontiguousarray(triangles.reshape(-1, 3), np.float32), "color": opaque}
    return batch_for_shader(gpu.shader.from_builtin("SMOOTH_COLOR"), "TRIS", content)


def _lines(segments: np.ndarray, colour: tuple[float, ...], tile: Tile, width: float) -> None:
    if not len(segments):
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    content: Any = {"pos": np.ascontiguousarray(segments.reshape(-1, 3), np.float32)}
    shader.bind()
    shader.uniform_float("viewportSize", (tile.width, tile.height))
    shader.uniform_float("lineWidth", width)
    shader.uniform_float("color", colour)
    batch_for_shader(shader, "LINES", content).draw(shader)


def _rectangle(tile: Tile, colour: tuple[float, ...], margin: float = 0) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    xs, ys = (tile.x - margin, tile.x + tile.width + margin), (tile.y - margin, tile.y + tile.height + margin)
    shader.bind()
    shader.uniform_float("color", (*colour, 1))
    batch_for_shader(shader, "TRI_STRIP", {"pos": [(x, y) for x in xs for y in ys]}).draw(shader)


def _caption(tile: Tile, text: str, colour: tuple[float, float, float], scale: float) -> None:
    """Smaller, if it would be wider than the tile."""
    blf.size(0, 11 * scale)
    blf.size(0, max(11 * scale * min(tile.width / blf.dimensions(0, text)[0], 1), 1))
    blf.color(0, *colour, 1)
    blf.position(0, tile.x, tile.y - 0.75 * CAPTION * scale, 0)
    blf.draw(0, text)
