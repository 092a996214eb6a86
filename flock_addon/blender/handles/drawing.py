"""Knobs, outlines and labels, in pixels."""

import blf
import gpu
import numpy as np
from bpy.types import Context
from bpy.utils import units

from ..preview.drawing import drawer_of
from ..preview.figures import Figure
from ..sight import Sight
from .handle import Handle
from .table import CIRCLE

KNOB_PIXELS = 5.5
LABEL_PIXELS = 30  # a knob nearer to its origin has a label only under the mouse, since labels would overlap
LABEL_SIZE = np.array([70, 13])  # and so has one that is this near to a labelled knob
COLOUR, HELD_COLOUR, RIM_COLOUR = (1.0, 0.8, 0.25), (1.0, 1.0, 1.0), (0.08, 0.08, 0.08)


def draw_handles(context: Context, handles: list[Handle], sight: Sight, held: str) -> None:
    """`held` is the label of the one under the mouse."""
    scale, labelled = context.preferences.system.ui_scale, list[np.ndarray]()
    for handle in handles:
        is_held, (origin, knob) = handle.label == held, sight.pixels(np.array([handle.origin, handle.knob]))
        colour, size = (HELD_COLOUR, 1.25 * KNOB_PIXELS * scale) if is_held else (COLOUR, KNOB_PIXELS * scale)
        draw_line(context, np.array([origin, knob]), (*colour, 0.25 if handle.is_off else 0.6))
        if len(handle.outline) and not handle.is_off:
            draw_line(context, sight.pixels(handle.origin + handle.outline * handle.value), (*colour, 0.6))
        _draw_disc(context, knob, size + scale, RIM_COLOUR)
        _draw_disc(context, knob, size, colour)
        if handle.is_off:
            _draw_disc(context, knob, size - 1.5 * scale, RIM_COLOUR)
        is_clear = handle.step.ndim > 1 or not np.linalg.norm(knob - origin) < LABEL_PIXELS * scale
        is_clear = is_clear and not any((np.abs(knob - other) < LABEL_SIZE * scale).all() for other in labelled)
        if is_held or (is_clear and not handle.is_off):
            labelled.append(knob)
            _draw_label(caption(context, handle) if is_held else handle.label, knob, colour, scale)


def caption(context: Context, handle: Handle) -> str:
    if handle.is_off:
        return f"{handle.label}: {'random' if handle.is_direction else 'no limit'}"
    settings, is_size = context.scene.unit_settings, handle.index >= 0
    values = 2 * np.linalg.norm(handle.knob - handle.origin) if is_size else handle.value
    is_length = is_size or handle.owner.bl_rna.properties[handle.name].unit == "LENGTH"
    texts = (
        units.to_string(settings.system, "LENGTH", value * settings.scale_length, precision=3)
        if is_length and settings.system != "NONE"
        else f"{value:.2f}"
        for value in np.ravel(values).tolist()
    )
    return f"{handle.label}: {', '.join(texts)}"


def draw_line(context: Context, pixels: np.ndarray, colour: tuple[float, ...]) -> None:
    """Without the parts that are behind the viewer."""
    is_seen = np.isfinite(pixels).all(axis=1)
    _draw(context, np.nan_to_num(pixels), colour, np.flatnonzero(is_seen[:-1] & is_seen[1:])[:, None] + (0, 1))


def _draw_disc(context: Context, middle: np.ndarray, radius: float, colour: tuple[float, ...]) -> None:
    rim = middle + radius * CIRCLE[:-1:4]
    _draw(context, rim, (*colour, 1), np.array([(0, at, at + 1) for at in range(1, len(rim) - 1)]))


def _draw(context: Context, pixels: np.ndarray, colour: tuple[float, ...], corners: np.ndarray) -> None:
    gpu.state.blend_set("ALPHA")
    drawer_of(context, Figure(np.pad(pixels, ((0, 0), (0, 1))), np.tile(colour, (len(pixels), 1)), corners))()
    gpu.state.blend_set("NONE")


def _draw_label(text: str, knob: np.ndarray, colour: tuple[float, float, float], scale: float) -> None:
    blf.size(0, 11 * scale)
    for shift, shade in ((1, RIM_COLOUR), (0, colour)):
        blf.color(0, *shade, 1)
        blf.position(0, knob[0] + 11 * scale + shift, knob[1] + 5 * scale - shift, 0)
        blf.draw(0, text)
