"""The Creature and Export panels, and their operators."""

CLASSES = ()
