"""Blender's application handlers, added and removed as a set."""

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
