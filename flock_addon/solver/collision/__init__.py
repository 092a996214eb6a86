"""Obstacles: sensing them, steering round them, and never crossing them."""
