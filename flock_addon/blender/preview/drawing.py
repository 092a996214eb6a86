"""The only part of the preview that needs a GPU."""

from collections.abc import Callable, Iterator
from typing import Any

import blf
import gpu
import numpy as np
from bpy.types import Context
from gpu_extras.batch import batch_for_shader

from ..takes.retiming import take_frame
from ..units import metres_per_unit
from . import figures, guides
from .figures import Figure
from .scheduler import PreviewScheduler

LINE_PIXELS = 1.2
MARKER_PIXELS, MARKER_COLOUR = 13, (1.0, 0.85, 0.3, 0.9)


def draw_flock(context: Context, scheduler: PreviewScheduler) -> None:
    cache, metres, view = scheduler.cache, metres_per_unit(context.scene), context.region_data
    shot = scheduler.reading.shot if scheduler.reading else None
    assert view
    depth = np.array(view.perspective_matrix, float)[3] * [1, 1, 1, metres]
    pixel = depth * 2 * context.preferences.system.ui_scale / (context.region.width * view.window_matrix[0][0])
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    try:
        for frame in figures.frames_to_show(cache, take_frame(context)):
            gpu.state.depth_mask_set(cache.snapshots[frame].take is cache.take)
            drawer_of(context, figures.birds(cache, frame, pixel, shot), metres)()
        gpu.state.depth_mask_set(False)
        for figure in _see_through(context, scheduler, metres):
            drawer_of(context, figure, metres)()
    finally:
        gpu.state.depth_mask_set(False)
        gpu.state.depth_test_set("NONE")
        gpu.state.blend_set("NONE")


def _see_through(context: Context, scheduler: PreviewScheduler, metres: float) -> Iterator[Figure]:
    options, cache, frame = context.window_manager.flock_preview, scheduler.cache, take_frame(context)
    shown = figures.frames_to_show(cache, frame)
    if options.show_paths:
        yield from figures.paths(cache, frame)
    yield from figures.pinned_trails(cache)
    for at in shown:
        yield figures.trails(cache, at, options.trail)
    if context.space_data.overlay.show_overlays:
        if options.show_guides and scheduler.reading:
            yield from guides.guides(context.scene, scheduler.reading.shot, metres)
        if options.show_view_cone and shown:
            yield from guides.view_cone(cache.snapshots[shown[0]], options.boid)


def drawer_of(context: Context, figure: Figure, metres: float = 1) -> Callable[[], None]:
    """It may be kept, and called for each redraw."""
    if not len(figure.corners):
        return lambda: None
    is_lines, width = figure.corners.shape[1] == 2, LINE_PIXELS * context.preferences.system.ui_scale
    shader = gpu.shader.from_builtin("POLYLINE_SMOOTH_COLOR" if is_lines else "SMOOTH_COLOR")
    points, colours = (np.ascontiguousarray(array, np.float32) for array in (figure.points / metres, figure.colours))
    content: Any = {"pos": points, "color": colours}
    corners: Any = np.ascontiguousarray(figure.corners, np.int32)
    batch = batch_for_shader(shader, "LINES" if is_lines else "TRIS", content, indices=corners)

    def draw() -> None:
        shader.bind()
        if is_lines:
            shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", width)
        batch.draw(shader)

    return draw


def draw_rings(context: Context, middles: np.ndarray, radius: float) -> None:
    """All is in pixels."""
    angles, middles = np.linspace(0, 2 * np.pi, 4 + round(2 * radius)), middles[np.isfinite(middles[:, 0])]
    ring = radius * context.preferences.system.ui_scale * np.column_stack([np.cos(angles), np.sin(angles)])
    gpu.state.blend_set("ALPHA")
    points = np.pad(ring[:, None] + middles, [(0, 0), (0, 0), (0, 1)])
    drawer_of(context, figures.lines(points, np.array(MARKER_COLOUR)))()
    gpu.state.blend_set("NONE")


def draw_marker(context: Context, middle: Any, name: str) -> None:
    """The middle is in pixels."""
    scale = context.preferences.system.ui_scale
    draw_rings(context, np.array([middle]), MARKER_PIXELS)
    blf.size(0, 11 * scale)
    blf.color(0, *MARKER_COLOUR)
    blf.position(0, middle.x + (MARKER_PIXELS + 4) * scale, middle.y - 4 * scale, 0)
    blf.draw(0, name)


def draw_caption(context: Context, text: str) -> None:
    """At the top of the view, since the sidebar may be shut."""
    scale = context.preferences.system.ui_scale
    blf.size(0, 11 * scale)
    covered = sum(region.width for region in (context.area.regions if context.area else ()) if region.type == "UI")
    for at, line in enumerate(text.replace(". ", ".\n").splitlines()):
        left = max((context.region.width - covered - blf.dimensions(0, line)[0]) / 2, 60 * scale)
        for shift, shade in ((1, 0), (0, 1)):
            blf.color(0, shade, shade, shade, 0.9)
            blf.position(0, left + shift, context.region.height - (72 + 16 * at) * scale - shift, 0)
            blf.draw(0, line)
