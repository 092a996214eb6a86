"""Searches over a shot: many takes at once, tuning to wanted measures, and auditions."""
