"""Running the preview by hand, since no timer fires without a window."""

import importlib

import bpy
import numpy as np

from scripts.clean_profile import MODULE


def part(name):
    return importlib.import_module(f"{MODULE}.blender.preview.{name}")


def settled():
    """Ticks for as long as Blender's timer would."""
    live = part("live")
    bpy.context.view_layer.update()
    while bpy.app.timers.is_registered(live.tick):
        if live.tick() is None:
            bpy.app.timers.unregister(live.tick)
    return live.current.scheduler


def previewed():
    bpy.context.window_manager.flock_preview.enabled = True
    return settled()


def positions(scheduler):
    cache = scheduler.cache
    assert all(snapshot.take is cache.take for snapshot in cache.snapshots.values())
    return np.array([cache.snapshots[frame].positions for frame in cache.take.frames])


def assert_same_take(scheduler, flight):
    assert not scheduler.error and flight.alive.any()
    np.testing.assert_array_equal(positions(scheduler), np.where(flight.alive[..., None], flight.positions, np.nan))
