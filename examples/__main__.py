"""python -m examples FOLDER installs the zip, and builds and bakes each example to a .blend."""

import importlib
import sys
from pathlib import Path

from scripts.clean_profile import install_in_clean_profile

from . import NAMES


def main(folder: Path) -> None:
    install_in_clean_profile()
    import bpy

    folder.mkdir(parents=True, exist_ok=True)
    for name in NAMES:
        importlib.import_module(f"examples.{name}").build()
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{name}.blend"), compress=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
