"""Landing, sitting and taking off. `perching.py` is the behaviour, and the other modules are its parts."""
