"""Reacting to another animal or object: following, chasing, fleeing, and a hunter's dives."""
