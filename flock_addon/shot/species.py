"""Species presets, as data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Instincts:
    """What each rule does at weight 1. Pulls are in g and times in seconds."""

    separation_pull: float
    alignment_time: float  # to match the neighbours' velocity
    far_alignment_time: float  # to match that of the far body of the flock
    cohesion_pull: float  # on a boid at the edge
    rejoin_pull: float  # towards the far body of the flock
    levelling: float  # how much more that pull acts up and down, which flattens the flock
    wander_pull: float
    wander_time: float  # between changes of mind
    goal_time: float  # to come round to the goal's direction


@dataclass(frozen=True)
class Species:
    plural: str
    about: str
    settings: dict[str, float]  # defaults for the flock's own settings
    instincts: Instincts


SPECIES = {
    "bat": Species(
        plural="Bats",
        about="A loose, darting swarm that turns on the spot",
        settings={
            "speed": 8.0, "radius": 0.15, "spacing": 3.2, "clearance": 2.0,
            "view_distance": 20.0, "rejoin_distance": 100.0,
            "lowest_speed": 0.6, "top_speed": 1.4, "acceleration": 4.0, "turn_rate": 320.0, "climb_angle": 70.0,
        },
        instincts=Instincts(
            separation_pull=1.2, alignment_time=0.7, far_alignment_time=8.0, cohesion_pull=0.12, rejoin_pull=0.25,
            levelling=0.5, wander_pull=0.75, wander_time=0.8, goal_time=0.45,
        ),
    ),
    "starling": Species(
        plural="Starlings",
        about="A tight, fast sheet that turns as one",
        settings={
            "speed": 11.0, "radius": 0.2, "spacing": 3.0, "clearance": 2.0,
            "view_distance": 25.0, "rejoin_distance": 300.0,
            "lowest_speed": 0.65, "top_speed": 1.45, "acceleration": 3.5, "turn_rate": 240.0, "climb_angle": 50.0,
        },
        instincts=Instincts(
            separation_pull=1.2, alignment_time=0.2, far_alignment_time=3.0, cohesion_pull=0.2, rejoin_pull=0.4,
            levelling=2.0, wander_pull=0.25, wander_time=1.0, goal_time=0.6,
        ),
    ),
    "pigeon": Species(
        plural="Pigeons",
        about="A compact group that wheels in wide, banked turns",
        settings={
            "speed": 13.0, "radius": 0.33, "spacing": 3.0, "clearance": 1.5,
            "view_distance": 25.0, "rejoin_distance": 250.0,
            "lowest_speed": 0.6, "top_speed": 1.5, "acceleration": 3.0, "turn_rate": 220.0, "climb_angle": 45.0,
        },
        instincts=Instincts(
            separation_pull=1.0, alignment_time=0.3, far_alignment_time=2.5, cohesion_pull=0.15, rejoin_pull=0.35,
            levelling=1.0, wander_pull=0.22, wander_time=1.3, goal_time=0.6,
        ),
    ),
}  # fmt: skip
