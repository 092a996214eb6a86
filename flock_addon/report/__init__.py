"""A flight's measures, as text and as a picture."""
