"""What boids are drawn as: a mesh with its poses, built in or taken from the artist's model."""
