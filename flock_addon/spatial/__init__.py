"""Geometry that knows nothing of boids."""
