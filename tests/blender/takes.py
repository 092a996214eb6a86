"""What the tests of takes share."""

import bpy


def lock(frame):
    bpy.context.scene.flock.use_lock, bpy.context.scene.flock.lock_frame = True, frame


def reopen(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "take.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "take.blend"))
