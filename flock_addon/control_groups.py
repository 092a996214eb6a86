"""The limits that Linux sets on a container, a service or a farm's job, in control groups of version 2 or 1."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MEMBERSHIP, MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# The limit, its use, and the file cache within that use, for each version.
MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
# These hold the time allowed in a period, and then that period.
CPU_FILES = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))


def memory_left() -> Iterator[int]:
    """The bytes that each limit leaves."""
    for group in _groups("memory"):
        for most, use, cache in MEMORY_FILES:
            with suppress(OSError, ValueError):  # with no limit, the file says "max"
                left = int((group / most).read_text()) - int((group / use).read_text())
                yield left + figures(group / "memory.stat").get(cache, 0)


def cores_allowed() -> Iterator[int]:
    for group in _groups("cpu"):
        for names in CPU_FILES:
            with suppress(OSError, ValueError):
                quota, period = (int(word) for name in names for word in (group / name).read_text().split())
                if quota > 0:
                    yield math.ceil(quota / period)


def figures(path: Path) -> dict[str, int]:
    """Of a kernel's file with a name and a number on each line. None if there is no such file."""
    with suppress(OSError):
        text = path.read_text(errors="replace")
        return {name: int(value) for name, value in re.findall(r"^(\w+):?\s+(\d+)", text, re.MULTILINE)}
    return {}


def _groups(controller: str) -> Iterator[Path]:
    """This process's group, and those above it, whose limits apply too. A container may see only the top one."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text(errors="replace").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(path.lstrip("/"))
                yield from (MOUNT / (controllers and controller) / above for above in (group, *group.parents))
