"""The shot file: JSON in metres and seconds."""

import json
import math
from pathlib import Path
from typing import Any

from ..errors import FlockError
from ..files import AnyPath, replacing
from ..memory import require_memory
from .filling import filled_in
from .model import SHOT_VERSION, Shot
from .settings import Group

BYTES_PER_WRITTEN_NUMBER = 100


def parse_shot(data: dict[str, Any]) -> Shot:
    """Checks data in the shot file's form and fills in the defaults."""
    # First, because a newer file's unknown keys are not its real trouble.
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int | float) and version > SHOT_VERSION:
        raise FlockError(f"version: {version} is from a newer Flock; this one reads up to version {SHOT_VERSION}")
    return filled_in(Group(Shot).read(data, ""))


def load_shot(path: AnyPath) -> Shot:
    """Reads a shot file."""
    return parse_shot(load_data(path))


def load_data(path: AnyPath) -> Any:
    """A shot file as it is written, unchecked."""
    try:
        return json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise FlockError(f"cannot read {path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise FlockError(f"{path}: broken JSON on line {error.lineno}, column {error.colno}: {error.msg}") from error
    except UnicodeDecodeError as error:
        raise FlockError(f"{path} is not Unicode text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise FlockError(f"{path}: broken JSON: {error}") from error


def save_shot(shot: Shot, path: AnyPath) -> None:
    """Writes a shot file with every default spelled out, so later presets cannot change it."""
    numbers = sum(
        math.prod(obstacle.vertices.values.shape) + len(obstacle.faces.corners) for obstacle in shot.obstacles
    )
    numbers += sum(obstacle.instances.size for obstacle in shot.obstacles if obstacle.instances is not None)
    subject = f"As text, the obstacles' {numbers:,} numbers"
    require_memory(numbers * BYTES_PER_WRITTEN_NUMBER, subject, "Use lighter obstacles, or fewer frames if they deform")
    with replacing(path) as draft:
        write_data(Group(Shot).write(shot), draft)


def write_data(data: dict[str, Any], path: Path) -> None:
    path.write_text(_layout(data) + "\n", encoding="utf-8")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise FlockError(f"{key}: this key is given twice in one object")
        data[key] = value
    return data


def _layout(value: Any, indent: str = "") -> str:
    """A line for each key, with lists of numbers kept on one."""
    inner = indent + "  "
    if isinstance(value, dict):
        lines = (f"{inner}{json.dumps(key)}: {_layout(item, inner)}" for key, item in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[" + ", ".join(_layout(item, indent) for item in value) + "]"
    return json.dumps(value, ensure_ascii=False)
