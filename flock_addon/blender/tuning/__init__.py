"""Tuning and auditions of a scene's flock."""
