"""Closing a loop: steering back to the lap before, and joining the two laps. `solver/loop.py` flies the laps."""
