"""What a species does by nature. Pulls are in g, times in seconds and angles in degrees."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Swerves:
    """Turns that one boid begins and the rest copy."""

    rate: float  # about how many a rested flock begins in a second
    rest: float  # after one turn, before a boid will begin another
    hold: float  # for which it keeps to the new course
    angle: float  # the sharpest change of course
    dive: float  # the steepest climb or dive
    wheel: float  # by which the course goes on turning each second
    pull: float
    ripples: float = 0  # about how many dark bands begin in a second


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
    edge_time: float = 4.0  # before the edge of its space, at which it starts to turn; late, if a swerve should have
    swerves: Swerves | None = None
    sheet_pull: float = 0  # which keeps a large flock one thin sheet
    sway: float = 0  # how far a column snakes off the straight way to its goal, in radians
    lead_time: float = 0  # for which one leads a V; 0 for those who fly in none
    dart_time: float = 0  # between darts, in a swarm that dances on the spot
    mill: str = "ring"  # the shape in which it circles a goal: ring, funnel or ball
    soars: bool = False  # its range lies above its emitter rather than round it

    def tempered(self, restlessness: float, agility: float) -> "Instincts":
        quickness, swerves = math.sqrt(agility), self.swerves
        return replace(
            self,
            alignment_time=self.alignment_time / quickness,
            goal_time=self.goal_time / agility,
            wander_pull=self.wander_pull * restlessness * quickness,
            wander_time=self.wander_time / quickness,
            sway=self.sway * math.sqrt(restlessness),
            lead_time=self.lead_time / max(restlessness, 0.01),
            dart_time=self.dart_time / max(restlessness, 0.2),
            swerves=swerves
            and replace(
                swerves,
                rate=swerves.rate * restlessness**2,
                rest=swerves.rest / max(restlessness, 0.25),
                angle=swerves.angle * min(math.sqrt(restlessness), 1.15),
                dive=swerves.dive * math.sqrt(restlessness),
                wheel=swerves.wheel * quickness,
                pull=swerves.pull * agility,
                ripples=swerves.ripples * restlessness,
            ),
        )
