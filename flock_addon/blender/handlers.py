"""Blender's application handlers and timers, and asking it to redraw."""

from collections.abc import Callable

import bpy


class Handlers:
    def __init__(self, **by_event: Callable[..., None]) -> None:
        self._by_event = by_event

    def add(self) -> None:
        for event, handler in self._by_event.items():
            getattr(bpy.app.handlers, event).append(handler)

    def remove(self) -> None:
        for event, handler in self._by_event.items():
            getattr(bpy.app.handlers, event).remove(handler)


def start_timer(timer: Callable[[], float | None], seconds: float = 0) -> None:
    """Does nothing if it is already running."""
    if not bpy.app.timers.is_registered(timer):
        bpy.app.timers.register(timer, first_interval=seconds)


def stop_timer(timer: Callable[[], float | None]) -> None:
    if bpy.app.timers.is_registered(timer):
        bpy.app.timers.unregister(timer)


def is_running(operators: tuple[str, ...]) -> bool:
    """Whether a modal operator is at work whose name starts with one of these."""
    windows = bpy.context.window_manager.windows
    return any(operator.bl_idname.startswith(operators) for window in windows for operator in window.modal_operators)


def redraw_views() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
