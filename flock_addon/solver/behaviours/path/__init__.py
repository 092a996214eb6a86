"""Following paths, patterns and networks of waypoints."""
