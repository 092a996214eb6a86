"""A species' own traits as settings. Like a weight, each is a factor on what the species does by nature.

A setting is named after one of the `Instincts`, or after a trait and its parameter: `waves_rate`.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any

from .instincts import Instincts
from .kinds import Number
from .settings import Section, setting, settings_of
from .species import Species

STRENGTH, TIME, ANGLE = Number(0, 4), Number(0.25, 4), Number(0, 2)


def factor(kind: Number, label: str, help: str) -> Any:
    return setting(kind, 1, label, f"{help}. 1 is the species' default")


@dataclass(frozen=True, eq=False)
class Traits(Section):
    rejoin_pull: float = factor(STRENGTH, "Rejoining", "How strongly boids fly back to the main group")
    levelling: float = factor(STRENGTH, "Levelling", "How much the flock flattens")
    far_alignment_time: float = factor(TIME, "Align Time", "How long boids take to match the direction of far boids")
    wander_time: float = factor(TIME, "Drift Time", "How long each sideways drift lasts")
    waves_rate: float = factor(STRENGTH, "Turn Frequency", "How often a turn starts and sweeps through the flock")
    waves_rest: float = factor(TIME, "Turn Rest", "How long boids wait between such turns")
    waves_hold: float = factor(TIME, "Turn Hold", "How long boids keep to the new course")
    waves_angle: float = factor(ANGLE, "Turn Angle", "How far the flock changes course in one turn")
    waves_dive: float = factor(ANGLE, "Turn Dive", "How steeply the flock climbs or dives in a turn")
    waves_wheel: float = factor(STRENGTH, "Circling", "How fast the flock goes on circling after a turn")
    waves_pull: float = factor(STRENGTH, "Turn Strength", "How strongly boids pull into a turn")
    waves_ripples: float = factor(STRENGTH, "Folds", "How often a dive spreads through the flock, with a dark band")
    sheet_pull: float = factor(STRENGTH, "Flatness", "How strongly the flock keeps to a thin sheet")
    column_sway: float = factor(STRENGTH, "Column Sway", "How far the column snakes on its way to a goal")
    v_formation_lead_time: float = factor(TIME, "Lead Time", "How long one bird leads the V")
    swarming_dart_time: float = factor(TIME, "Dart Time", "How long each dart lasts")
    soaring_circle_time: float = factor(STRENGTH, "Circling Time", "How long the flock circles in still air")
    soaring_glide_time: float = factor(TIME, "Glide Time", "How long the flock glides straight between its circles")
    straggling_pull: float = factor(STRENGTH, "Lines", "How strongly boids form long lines")
    bounding_rate: float = factor(Number(0.5, 2), "Bob Frequency", "How often boids rise and fall as they fly")
    bounding_fall: float = factor(ANGLE, "Bob Strength", "How strongly boids rise and fall as they fly")
    bounding_unevenness: float = factor(ANGLE, "Bob Variation", "How much one rise and fall differs from the next")
    bounding_veer: float = factor(STRENGTH, "Zigzag", "How strongly boids dart from side to side")
    flitting: float = factor(STRENGTH, "Flitting", "How often landed boids fly up, to another perch or back again")

    def applied_to_instincts(self, instincts: Instincts) -> Instincts:
        names = settings_of(self).keys() & vars(instincts).keys()
        return replace(instincts, **{name: getattr(instincts, name) * getattr(self, name) for name in names})

    def applied_to_parameters(self, traits: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
        return {
            trait: {name: value * getattr(self, f"{trait}_{name}", 1) for name, value in values.items()}
            for trait, values in traits.items()
        }


def own_traits(species: Species) -> dict[str, float]:
    """The settings that mean something to this species, each with the value that it multiplies."""
    values = asdict(species.instincts)
    values |= {
        f"{trait}_{name}": value for trait, parameters in species.traits.items() for name, value in parameters.items()
    }
    return {name: values[name] for name in settings_of(Traits) if values.get(name)}
