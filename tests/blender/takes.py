"""What the tests of takes share."""

from contextlib import contextmanager

import bpy

from scripts.clean_profile import MODULE


def lock(frame):
    bpy.context.scene.flock.use_lock, bpy.context.scene.flock.lock_frame = True, frame


def reopen(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "take.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "take.blend"))


@contextmanager
def without_the_add_on(folder):
    """The file as a render farm has it."""
    import addon_utils  # it exists only once bpy is loaded

    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "take.blend"))
    addon_utils.disable(MODULE)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(folder / "take.blend"))
        yield
    finally:
        addon_utils.enable(MODULE)
