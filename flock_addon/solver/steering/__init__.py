"""Deciding: what behaviours propose, the arbiter that blends that, and the rules that make a steering force of it."""
