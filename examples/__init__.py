"""Example shots. Each module's `build()` makes its set, flock and camera in an empty file, and bakes."""

GALLERY = ["murmuration", "million", "night_street", "cave", "square", "geese", "title", "belfry"]
NAMES = [*GALLERY, "patrol"]
