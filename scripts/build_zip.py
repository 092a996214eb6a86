"""Builds the extension with Blender's own builder, and validates it: python -m scripts.build_zip FOLDER"""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def build_zip(folder: Path) -> Path:
    wheel = Path(importlib.util.find_spec("bpy").origin).parent
    builder = [sys.executable, next(wheel.rglob("bl_pkg/cli/blender_ext.py"))]
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    package = folder / f"{manifest['id']}-{manifest['version']}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    # The builder wants the manifest beside __init__.py, and cannot move files itself.
    with tempfile.TemporaryDirectory() as stage:
        shutil.copytree(ROOT / "flock_addon", stage, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("blender_manifest.toml", "LICENSE"):
            shutil.copy(ROOT / name, stage)
        subprocess.run([*builder, "build", "--source-dir", stage, "--output-filepath", package], check=True)
    subprocess.run([*builder, "validate", package], check=True)
    return package


if __name__ == "__main__":
    build_zip(Path(sys.argv[1]))
