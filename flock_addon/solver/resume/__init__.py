"""Flying on from a kept state: under a lock (`locked.py`), or where a shot has changed (`retake/`)."""
