"""Flies a shot. numpy alone, on whole arrays whose last axis is the boid."""
