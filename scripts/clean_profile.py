"""Blender as a new user has it: a clean profile with the zip installed."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from .build_zip import build_zip

MODULE = "bl_ext.user_default.flock"


def install_in_clean_profile() -> ModuleType:
    """Call before anything imports bpy, which reads the profile's place once."""
    profile = Path(tempfile.mkdtemp(prefix="flock-profile-"))
    atexit.register(shutil.rmtree, profile, ignore_errors=True)
    os.environ["BLENDER_USER_RESOURCES"] = str(profile)
    package = build_zip(profile)
    import bpy

    bpy.ops.extensions.package_install_files(filepath=str(package), repo="user_default", enable_on_install=True)
    return sys.modules[MODULE]
