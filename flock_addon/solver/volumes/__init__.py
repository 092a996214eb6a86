"""The spaces that a flock stays inside: boxes, ellipsoids, a camera's view, and its Roam Distance."""
