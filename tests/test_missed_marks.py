"""A mark that nobody tries for is named, and one that is made is not."""

import pytest

from flock_addon import parse_shot, simulate
from flock_addon.analysis.marks import missed_marks
from tests.sets import emitter, flock, quad, shot

BATS = flock(emitter(6))
FALCON = flock(emitter(1, (0, 0, 25)), species="falcon")
GOAL = {"name": "X", "location": [16, 0, 5], "arrive_frame": 48}
PATH = {"name": "X", "points": [[2, 0, 5], [18, 0, 5]], "arrive_frame": 48}
PERCH = quad((-4, -4, 0), (4, -4, 0), (4, 4, 0), (-4, 4, 0), name="X", arrive_frame=48)
FIRST = {"location": [16, 0, 5], "on_arrival": "next"}


def missed(*flocks, **more):
    parsed = parse_shot(shot(*flocks, frames=54, **more))
    flight = simulate(parsed)
    return [*flight.warnings, *missed_marks(parsed, flight)]


@pytest.mark.parametrize(
    ("kind", "settings", "more"),
    [
        ("goal", BATS, {"goals": [GOAL | {"location": [0, 40, 5], "reach": 1}]}),
        ("goal", BATS, {"goals": [FIRST | {"arrive_frame": 52}, GOAL | {"location": [16, 30, 5]}]}),
        ("path", BATS, {"paths": [PATH | {"points": [[0, 40, 5], [0, 50, 5]], "frame_start": 60}]}),
        ("perch", BATS, {"perches": [PERCH | {"land_frame": 52}]}),
        ("strike", FALCON, {"strikes": [{"name": "X", "location": [25, 0, 10], "arrive_frame": 48}]}),
    ],
)
def test_a_mark_that_nobody_tries_for_is_named_once(kind, settings, more):
    assert sum(f"{kind} 'X' on frame 48" in warning for warning in missed(settings, **more)) == 1


@pytest.mark.parametrize("more", [{"goals": [GOAL]}, {"paths": [PATH]}, {"perches": [PERCH | {"start_perched": True}]}])
def test_a_mark_that_is_made_gets_no_warning(more):
    assert missed(BATS, **more) == []
