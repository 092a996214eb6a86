"""Pouring down into reeds or trees that hide the flock."""
