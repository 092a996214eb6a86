"""Flying to goals, one after another."""
