"""What the tests of released files share."""

from pathlib import Path

RELEASES = [Path(__file__).parent / commit for commit in ("f2c5a11", "a3a8c07", "1f767a4")]
FIRST_RELEASE = RELEASES[0]


def lost(old, new, key=""):
    """The keys whose old values are missing or changed. A later version may add keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [found for name, value in old.items() for found in lost(value, new.get(name), f"{key}.{name}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [found for at, value in enumerate(old) for found in lost(value, new[at], f"{key}[{at}]")]
    return [] if old == new else [f"{key}: {old} became {new}"]
