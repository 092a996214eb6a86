"""A mesh's point attributes as arrays."""

from typing import Any

import numpy as np
from bpy.types import Mesh

ATTRIBUTE_FIELDS = {"FLOAT_VECTOR": "vector"}


def write_attribute(mesh: Mesh, name: str, kind: str, values: np.ndarray) -> None:
    attribute: Any = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")  # type: ignore[arg-type]
    attribute.data.foreach_set(ATTRIBUTE_FIELDS.get(kind, "value"), values.ravel())


def read_attribute(mesh: Mesh, name: str, dtype: type, *shape: int) -> np.ndarray:
    """Like the nodes, reads a missing attribute as zeros."""
    values: np.ndarray = np.zeros((len(mesh.vertices), *shape), dtype)
    if name in mesh.attributes:
        attribute = mesh.attributes[name]
        attribute.data.foreach_get(ATTRIBUTE_FIELDS.get(attribute.data_type, "value"), values.ravel())
    return values
