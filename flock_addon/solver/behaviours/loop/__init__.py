"""Flying back onto the first pass's trail, which closes a loop. `solver/loop.py` runs the two passes."""
