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
