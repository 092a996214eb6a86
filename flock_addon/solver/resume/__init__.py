"""Flying on from a locked frame."""
