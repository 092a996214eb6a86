"""A flock's followers: one more object in its bake, whose nodes work them out from the stored flight."""
