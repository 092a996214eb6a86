"""Tracks of real animals, from the files that trackers and GPS loggers write."""
