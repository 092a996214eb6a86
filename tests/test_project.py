import tomllib
from pathlib import Path

from scripts.settings_page import page

ROOT = Path(__file__).parent.parent


def test_the_settings_page_is_current():
    assert (ROOT / "docs" / "settings.md").read_text(encoding="utf-8") == page() + "\n", "run make docs"


def test_the_extension_and_the_package_have_one_version():
    manifest, project = (
        tomllib.loads((ROOT / name).read_text()) for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]
