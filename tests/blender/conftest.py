import atexit
import os
import sys

import pytest

from scripts.clean_profile import install_in_clean_profile

# At import, because the test modules import bpy.
ADDON = install_in_clean_profile()


@pytest.fixture
def addon():
    return ADDON


@pytest.fixture(autouse=True)
def empty_scene():
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session, exitstatus):
    session.config.add_cleanup(lambda: leave(int(exitstatus)))


def leave(status):
    """With pytest's verdict, before the 4.x wheels can crash or hang while they shut down."""
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(status)
