"""What a species does by nature. Pulls are in g, times in seconds and angles in degrees."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Instincts:
    """What each rule does at weight 1."""

    separation_pull: float
    alignment_time: float  # to match the neighbours' velocity
    far_alignment_time: float  # to match that of the far body of the flock
    cohesion_pull: float  # on a boid at the edge
    rejoin_pull: float  # towards the far body of the flock
    levelling: float  # how much more that pull acts up and down, which flattens the flock
    wander_pull: float
    wander_time: float  # between changes of mind
    goal_time: float  # to come round to the goal's direction
    sheet_pull: float = 0  # inward at the edge of a large flock, most of all up and down, which makes it a sheet
    edge_time: float = 4.0  # before the edge of its space, at which it starts to turn; late, if a swerve should have
    led_as: str = "stream"  # the form that it keeps on its way: stream, column, group or formation
    tolerance: float = 0  # by which a led group's own turns may take it off its way
    mill: str = "ring"  # how it circles a goal: in a ring, funnel or ball, as one wheel, or roaming over it
    hangs: bool = False  # it keeps its place at a goal, facing the wind, if that is as fast as it can fly slowly
    flitting: float = 0  # how many times a second it goes up from a perch of its own accord
    soars: bool = False  # its range lies above its emitter rather than round it

    def tempered(self, restlessness: float, agility: float) -> "Instincts":
        quickness = math.sqrt(agility)
        return replace(
            self,
            alignment_time=self.alignment_time / quickness,
            goal_time=self.goal_time / agility,
            wander_pull=self.wander_pull * restlessness * quickness,
            wander_time=self.wander_time / quickness,
            tolerance=self.tolerance * min(math.sqrt(restlessness), 1),
        )
