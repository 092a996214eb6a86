"""The manual's smaller recipes on plain sets. Each builds a scene and returns the frame of its picture."""
