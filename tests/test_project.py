import re
import subprocess
import sys
import tomllib
from pathlib import Path

from scripts.settings_page import page

ROOT = Path(__file__).parent.parent


def test_the_settings_page_is_current():
    assert (ROOT / "docs" / "settings.md").read_text(encoding="utf-8") == page() + "\n", "run make docs"


def test_the_command_line_gives_the_extensions_version():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    command = [sys.executable, "-m", "flock_addon", "--version"]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert said == f"flock {manifest['version']}\n"


def test_the_readme_installs_what_ci_installs():
    (packages,) = re.findall(r"^packages=\((.*)\)", (ROOT / ".ci" / "run").read_text(encoding="utf-8"), re.MULTILINE)
    assert f"apt-get install -y {packages}\n" in (ROOT / "README.md").read_text(encoding="utf-8")
