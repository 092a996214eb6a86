"""Turning and braking in time. Walls, volumes and a camera's view all become `Edges`, and `limits.py` acts on those."""
