"""Species presets, as data. A .blend file stores a species' number, so new ones go at the end."""

from dataclasses import dataclass, field
from typing import Any

from .instincts import Instincts


@dataclass(frozen=True)
class Species:
    plural: str
    about: str
    usual_count: int
    roam_time: float  # the seconds of flight from the middle of its usual range to the edge
    settings: dict[str, Any]  # defaults for the flock's own settings
    instincts: Instincts
    traits: dict[str, dict[str, float]] = field(default_factory=dict)  # values for modules of solver/species


MOST = {"body": "flyer", "hunts": False, "neighbours": 7, "view_angle": 300.0}
SPECIES = {
    "bat": Species(
        plural="Bats",
        about="A darting swarm that streams to a goal in a twisting column, and circles it in a vortex",
        usual_count=200,
        roam_time=1.0,
        settings=MOST | {
            "speed": 7.2, "radius": 0.15, "spacing": 3.2, "clearance": 2.0,
            "view_distance": 20.0, "rejoin_distance": 100.0,
            "lowest_speed": 0.6, "top_speed": 1.4, "acceleration": 4.0, "turn_rate": 320.0, "climb_angle": 70.0,
        },
        instincts=Instincts(
            separation_pull=1.2, alignment_time=0.7, far_alignment_time=8.0, cohesion_pull=0.12, rejoin_pull=0.25,
            levelling=0.5, wander_pull=0.75, wander_time=0.8, goal_time=0.45, led_as="column", mill="funnel",
        ),
        traits={"column": {"sway": 0.5}},
    ),
    "starling": Species(
        plural="Starlings",
        about="A murmuration: a thin sheet that folds, splits and joins as dives and turns sweep through it",
        usual_count=2000,
        roam_time=5.5,
        settings=MOST | {
            "speed": 11.0, "radius": 0.2, "spacing": 3.6, "clearance": 2.0,
            "view_distance": 25.0, "rejoin_distance": 1000.0,
            "lowest_speed": 0.65, "top_speed": 1.45, "acceleration": 4.0, "turn_rate": 240.0, "climb_angle": 50.0,
        },
        instincts=Instincts(
            separation_pull=2.0, alignment_time=0.2, far_alignment_time=6.0, cohesion_pull=0.2, rejoin_pull=0.7,
            levelling=0.0, wander_pull=0.25, wander_time=1.0, goal_time=0.6, edge_time=2.5, soars=True,
            led_as="group", tolerance=45.0, mill="roam", sheet_pull=1.0,
        ),
        traits={
            "waves": {
                "rate": 0.35, "rest": 2.0, "hold": 4.0, "angle": 80.0, "dive": 30.0, "wheel": 24.0, "pull": 1.3,
                "ripples": 2.0,
            },
        },
    ),
    "pigeon": Species(
        plural="Pigeons",
        about="A tight group that circles in wide turns",
        usual_count=60,
        roam_time=3.8,
        settings=MOST | {
            "speed": 15.0, "radius": 0.33, "spacing": 3.7, "clearance": 1.5,
            "view_distance": 25.0, "rejoin_distance": 250.0,
            "lowest_speed": 0.6, "top_speed": 1.5, "acceleration": 3.0, "turn_rate": 220.0, "climb_angle": 45.0,
        },
        instincts=Instincts(
            separation_pull=1.0, alignment_time=0.3, far_alignment_time=2.5, cohesion_pull=0.15, rejoin_pull=0.35,
            levelling=3.5, wander_pull=0.22, wander_time=1.3, goal_time=0.6, edge_time=1.8, soars=True,
            led_as="group", mill="wheel",
        ),
        traits={
            "waves": {"rate": 0.6, "rest": 3.0, "hold": 12.0, "angle": 25.0, "dive": 14.0, "wheel": 36.0, "pull": 1.2},
        },
    ),
    "goose": Species(
        plural="Geese",
        about="A group that forms a V by itself, and changes its leader",
        usual_count=21,
        roam_time=20.0,
        settings=MOST | {
            "speed": 17.0, "radius": 0.8, "spacing": 1.6, "clearance": 2.0,
            "view_distance": 60.0, "rejoin_distance": 300.0, "neighbours": 14, "view_angle": 340.0,
            "lowest_speed": 0.7, "top_speed": 1.3, "acceleration": 1.8, "turn_rate": 50.0, "climb_angle": 25.0,
        },
        instincts=Instincts(
            separation_pull=0.6, alignment_time=1.5, far_alignment_time=6.0, cohesion_pull=0.0, rejoin_pull=0.03,
            levelling=0.0, wander_pull=0.06, wander_time=2.5, goal_time=2.8, edge_time=12.0,
            led_as="formation", mill="wheel",
        ),
        traits={"v_formation": {"lead_time": 19.0}},
    ),
    "falcon": Species(
        plural="Falcons",
        about="A lone hunter that climbs above a flock of smaller birds and dives through it",
        usual_count=1,
        roam_time=4.0,
        settings=MOST | {
            "speed": 17.0, "radius": 0.5, "spacing": 10.0, "clearance": 2.0, "hunts": True,
            "view_distance": 40.0, "rejoin_distance": 0.0, "view_angle": 360.0,
            "lowest_speed": 0.55, "top_speed": 1.8, "acceleration": 4.2, "turn_rate": 200.0, "climb_angle": 70.0,
        },
        instincts=Instincts(
            separation_pull=0.6, alignment_time=5.0, far_alignment_time=20.0, cohesion_pull=0.0, rejoin_pull=0.0,
            levelling=0.0, wander_pull=0.12, wander_time=2.5, goal_time=0.6,
        ),
    ),
    "fish": Species(
        plural="Fish",
        about="A school that turns as one, and circles a goal in a ball",
        usual_count=600,
        roam_time=7.0,
        settings=MOST | {
            "speed": 1.2, "radius": 0.1, "spacing": 2.2, "clearance": 2.0, "body": "swimmer",
            "view_distance": 20.0, "rejoin_distance": 150.0,
            "lowest_speed": 0.3, "top_speed": 2.5, "acceleration": 1.2, "turn_rate": 300.0, "climb_angle": 35.0,
        },
        instincts=Instincts(
            separation_pull=0.45, alignment_time=0.13, far_alignment_time=0.9, cohesion_pull=0.05, rejoin_pull=0.06,
            levelling=0.7, wander_pull=0.025, wander_time=1.2, goal_time=0.5, edge_time=1.8,
            led_as="group", tolerance=30.0, mill="ball",
        ),
        traits={
            "waves": {"rate": 1.0, "rest": 1.0, "hold": 3.0, "angle": 100.0, "dive": 28.0, "wheel": 12.0, "pull": 0.2},
        },
    ),
    "insect": Species(
        plural="Insects",
        about="A swarm that dances on the spot, each its own way",
        usual_count=300,
        roam_time=3.0,
        settings=MOST | {
            "speed": 1.3, "radius": 0.012, "spacing": 6.0, "clearance": 3.0, "body": "hoverer",
            "view_distance": 30.0, "rejoin_distance": 300.0, "view_angle": 360.0,
            "lowest_speed": 0.2, "top_speed": 2.0, "acceleration": 2.0, "turn_rate": 600.0, "climb_angle": 90.0,
        },
        instincts=Instincts(
            separation_pull=0.15, alignment_time=1000.0, far_alignment_time=1000.0, cohesion_pull=0.0,
            rejoin_pull=0.0, levelling=0.0, wander_pull=0.4, wander_time=0.3, goal_time=0.4,
        ),
        traits={"swarming": {"dart_time": 0.5}},
    ),
    "gull": Species(
        plural="Gulls",
        about="A loose flock that circles up and glides off. It soars in rising air, and hangs in the wind at a goal",
        usual_count=30,
        roam_time=9.0,
        settings=MOST | {
            "speed": 11.0, "radius": 0.7, "spacing": 3.5, "clearance": 1.2,
            "view_distance": 25.0, "rejoin_distance": 200.0,
            "lowest_speed": 0.45, "top_speed": 1.6, "acceleration": 2.8, "turn_rate": 190.0, "climb_angle": 40.0,
        },
        instincts=Instincts(
            separation_pull=0.5, alignment_time=6.0, far_alignment_time=20.0, cohesion_pull=0.0, rejoin_pull=0.06,
            levelling=0.5, wander_pull=0.1, wander_time=2.5, goal_time=0.7, soars=True, hangs=True,
        ),
        traits={"soaring": {"circle_time": 17.0, "glide_time": 11.0}},
    ),
    "crow": Species(
        plural="Crows",
        about="Steady flyers that string out in long, loose lines",
        usual_count=40,
        roam_time=10.0,
        settings=MOST | {
            "speed": 11.5, "radius": 0.475, "spacing": 3.2, "clearance": 1.5,
            "view_distance": 45.0, "rejoin_distance": 300.0,
            "lowest_speed": 0.55, "top_speed": 1.45, "acceleration": 3.0, "turn_rate": 210.0, "climb_angle": 45.0,
        },
        instincts=Instincts(
            separation_pull=0.7, alignment_time=1.5, far_alignment_time=15.0, cohesion_pull=0.0, rejoin_pull=0.02,
            levelling=1.0, wander_pull=0.3, wander_time=2.2, goal_time=0.6, edge_time=3.0, soars=True,
        ),
        traits={"straggling": {"pull": 1.0}},
    ),
    "sparrow": Species(
        plural="Sparrows",
        about="Small, quick birds that rise and dip as they fly, and go from perch to perch",
        usual_count=40,
        roam_time=5.0,
        settings=MOST | {
            "speed": 8.5, "radius": 0.115, "spacing": 5.0, "clearance": 2.0,
            "view_distance": 40.0, "rejoin_distance": 300.0,
            "lowest_speed": 0.5, "top_speed": 1.4, "acceleration": 4.2, "turn_rate": 360.0, "climb_angle": 60.0,
        },
        instincts=Instincts(
            separation_pull=1.0, alignment_time=0.6, far_alignment_time=2.0, cohesion_pull=0.12, rejoin_pull=0.35,
            levelling=1.5, wander_pull=0.25, wander_time=0.9, goal_time=0.45, edge_time=1.8, soars=True,
            led_as="group", mill="wheel", flitting=0.1,
        ),
        traits={
            "bounding": {"rate": 1.35, "fall": 1.0, "unevenness": 0.2, "veer": 0.1},
            "waves": {"rate": 1.0, "rest": 1.8, "hold": 3.0, "angle": 95.0, "dive": 18.0, "wheel": 5.0, "pull": 1.5},
        },
    ),
    "butterfly": Species(
        plural="Butterflies",
        about="Slow, erratic flyers that bob along, each its own way. They land on a perch and take off again",
        usual_count=40,
        roam_time=3.0,
        settings=MOST | {
            "speed": 1.6, "radius": 0.04, "spacing": 5.0, "clearance": 2.0,
            "view_distance": 25.0, "rejoin_distance": 150.0, "view_angle": 340.0,
            "lowest_speed": 0.55, "top_speed": 1.9, "acceleration": 2.2, "turn_rate": 460.0, "climb_angle": 65.0,
        },
        instincts=Instincts(
            separation_pull=0.25, alignment_time=1000.0, far_alignment_time=1000.0, cohesion_pull=0.0,
            rejoin_pull=0.04, levelling=0.0, wander_pull=0.25, wander_time=0.7, goal_time=0.45, edge_time=1.0,
            flitting=0.11,
        ),
        traits={"bounding": {"rate": 2.8, "fall": 1.1, "unevenness": 0.45, "veer": 1.1}},
    ),
}  # fmt: skip
