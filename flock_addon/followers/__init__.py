"""Boids that are drawn round each simulated one, their guide, and are worked out from its flight."""
