"""The result of a take: plain arrays, and the flight file."""
