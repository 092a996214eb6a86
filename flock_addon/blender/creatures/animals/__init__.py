"""The built-in creatures, as arrays. Lengths are in radii; the nose points to −Y and the back faces +Z."""
