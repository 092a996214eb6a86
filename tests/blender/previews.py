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
    return live.current.rehearsal


def previewed():
    bpy.context.window_manager.flock_preview.enabled = True
    return settled()


def positions(rehearsal):
    reel = rehearsal.reel
    assert all(snapshot.take is reel.take for snapshot in reel.snapshots.values())
    return np.array([reel.snapshots[frame].positions for frame in reel.take.frames])


def assert_same_take(rehearsal, flight):
    assert not rehearsal.error and flight.alive.any()
    np.testing.assert_array_equal(positions(rehearsal), np.where(flight.alive[..., None], flight.positions, np.nan))
