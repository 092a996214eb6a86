"""Whirling round a hollow funnel."""
