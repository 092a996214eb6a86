"""Auto Pre-roll: a flock finds its shape unseen, in open air, and is born in that shape at its emitter."""
