"""How often the solver had to override a flock's moves, as a last resort."""

from ..flight.arrays import Constraint, Flight
from .over_time import hardest_pulled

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
            frame = int(frames[counts.argmax()])
            phrases.append(f"{total:,} {words}, most on frame {frame}")
            row = min(frame - flight.frame_start, len(flight.alive) - 2)
            if constraint == Constraint.OBSTACLE and (place := hardest_pulled(flight, flock, row)) is not None:
                phrases[-1] += ", where the set is too tight near ({:.1f}, {:.1f}, {:.1f}) m".format(*place)
    return phrases
