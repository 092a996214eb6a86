import re
from pathlib import Path

from flock_addon.shot.species import SPECIES
from flock_addon.solver.species import TRAITS
from flock_addon.solver.steering.priorities import PRIORITIES

MANUAL = Path(__file__).parents[2] / "docs" / "direction.md"


def test_the_manual_lists_the_priorities_in_order_each_with_its_state():
    table = MANUAL.read_text(encoding="utf-8").split("| Thing | The boid's state |\n|---|---|\n")[1].split("\n\n")[0]
    rows = re.findall(r"^\| (.+?) \| (\w+)", re.sub(r"\[(.*?)\]\(.*?\)", r"\1", table), re.MULTILINE)
    assert rows == [(label, kind.activity.name.lower()) for kind, label in PRIORITIES.items()]


def test_the_listed_traits_are_those_that_species_have():
    assert {kind.slot.name for kind in TRAITS} == {name for species in SPECIES.values() for name in species.traits}
