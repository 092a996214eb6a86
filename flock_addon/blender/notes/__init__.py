"""Notes on a take: staleness, the report, locks, heroes and the lens."""

CLASSES: list[type] = []
