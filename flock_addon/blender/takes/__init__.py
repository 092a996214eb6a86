"""A take: baking it, whether it still matches the scene, its report, its lock, hidden boids and heroes."""
