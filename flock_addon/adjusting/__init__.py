"""Changing a finished take by its pins and nudges. Only the boids concerned are flown again."""
