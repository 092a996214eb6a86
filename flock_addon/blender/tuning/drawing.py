"""An audition's takes side by side, over a 3D view. The only part of it that needs a GPU."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy.types import Context
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...shot.model import Shot
from ...tuning import staging
from ...tuning.auditions import Take
from ..preview.drawing import drawer_of
from ..preview.figures import Figure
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
    def _draw_still_set(self) -> Callable[[], None]:
        return _drawer(*staging.scenery(self.shot, self.shot.frame_start, STILL_TRIANGLES, moving=False))

    def draw(self, context: Context, favourites: Collection[int]) -> None:
        region, scale = context.region, context.preferences.system.ui_scale
        if not context.area or not (tiles := tiles_in(context, context.area, region, len(self.takes))):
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
            with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():  # type: ignore[attr-defined]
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
        draw_moving_set = _drawer(*staging.scenery(self.shot, frame, MOVING_TRIANGLES, moving=True))
        draw_goals = _drawer(staging.goals(self.shot, frame), staging.GOAL, 0.8)
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(True)
        gpu.state.active_framebuffer_get().clear(depth=1.0)
        gpu.state.blend_set("ALPHA")
        for tile, take in zip(tiles, self.takes, strict=True):
            gpu.state.viewport_set(*tile)
            gpu.state.depth_mask_set(True)
            for draw in (self._draw_still_set, draw_moving_set, _drawer(*staging.birds(take, row, pixel))):
                draw()
            gpu.state.depth_mask_set(False)
            _drawer(staging.trails(take, row, self.shot.fps), staging.INK, 0.15)()
            draw_goals()


def _drawer(pieces: np.ndarray, colours: Any, opacity: float = 1) -> Callable[[], None]:
    """Of triangles or segments, with one colour or one for each."""
    rgba = np.full((*pieces.shape[:2], 4), opacity)
    rgba[..., :3] = np.reshape(colours, (-1, 1, 3))
    corners = np.arange(rgba.size // 4).reshape(pieces.shape[:2])
    return drawer_of(bpy.context, Figure(pieces.reshape(-1, 3), rgba.reshape(-1, 4), corners))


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
