"""How often the solver had to override a flock's moves, as a last resort."""

from ..flight.arrays import Constraint, Flight

WORDS = {
    Constraint.GROUND: "lifted onto the ground",
    Constraint.PERCH: "jolted by a perch",
    Constraint.LOOP: "forced to close the loop",
    Constraint.OBSTACLE: "stopped by an obstacle",
}


def overrides_in_words(flight: Flight, flock: int) -> list[str]:
    """A phrase for each constraint whose count is not 0."""
    phrases = []
    for constraint, words in WORDS.items():
        frames, _, _, counts = flight.overrides[(flight.overrides[:, 1:3] == (flock, constraint)).all(axis=1)].T
        if total := int(counts.sum()):
            phrases.append(f"{total:,} {words}, most on frame {frames[counts.argmax()]}")
    return phrases
