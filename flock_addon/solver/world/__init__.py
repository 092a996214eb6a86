"""Obstacles: feeling them, never crossing them, and finding the way round them."""
