"""The program that a worker process runs: worker.py FOLDER PACKAGE, with the parent's import path in the folder.

It is run by its path, so that neither Blender nor the user's own script is loaded again.
"""

import importlib.util
import json
import sys
from pathlib import Path


def main(folder: Path, package: str) -> None:
    sys.path[:] = json.loads((folder / "path.json").read_bytes())
    # Pickles name the package as the parent knows it, which in Blender is bl_ext.<repository>.flock.
    spec = importlib.util.spec_from_file_location(package, Path(__file__).with_name("__init__.py"))
    assert spec and spec.loader
    for end in (at for at, letter in enumerate(package) if letter == "."):
        sys.modules[package[:end]] = type(sys)(package[:end])
    sys.modules[package] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[package])
    importlib.import_module(f"{package}.processes").serve(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
