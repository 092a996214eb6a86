"""Forming shapes."""
