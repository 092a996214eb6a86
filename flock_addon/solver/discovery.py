"""Finding the classes of a package, so that a new behaviour or trait is one module and nothing else."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any


@cache
def classes_with(attribute: str, package: str) -> list[Any]:
    """Those that set this class attribute themselves."""
    found = []
    for about in pkgutil.iter_modules(import_module(package).__path__):
        module = import_module(f"{package}.{about.name}")
        classes = (item for item in vars(module).values() if isinstance(item, type))
        found += [kind for kind in classes if kind.__module__ == module.__name__ and attribute in vars(kind)]
    return found
