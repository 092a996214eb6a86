"""Flying out of a volume or a camera's view by a frame."""
