"""A perch's Share: only so many land, and the rest stay up."""

import pytest

from flock_addon import FlockError, parse_shot
from flock_addon.flight.arrays import has_landed
from tests.measures import direction, norm
from tests.sets import fly, ground, shot, velocities
from tests.solver.test_landings import birds, roof


def sitters_by_roof(flight, row=-1):
    """The numbers on the roofs at x = 30 and at x = 60."""
    x = flight.positions[row, has_landed(flight.state[row]), 0]
    return [int((x < 45).sum()), int((x > 45).sum())]


@pytest.mark.long
@pytest.mark.parametrize("species", ["pigeon", "sparrow"])
def test_a_third_are_down_just_before_the_frame_and_the_rest_circle_above_them_as_a_flock(species):
    flight = fly(
        shot(birds(30, species), frames=500, perches=[roof(share=1 / 3, arrive_frame=400)], obstacles=[ground()])
    )
    landed = has_landed(flight.state)
    assert landed[399:].sum(axis=1).tolist() == [10] * 101 and landed[399 - 48].sum() < 10 and not flight.warnings
    rest = ~landed.any(axis=0)
    places, flown = flight.positions[400:, rest], velocities(flight)[400:, rest]
    assert rest.sum() == 20 and places[..., 2].mean() > 6 and norm(places[..., :2] - [45, 0]).max() < 50
    assert norm(direction(flown).mean(axis=1)).mean() > 0.7


@pytest.mark.long
def test_the_rest_fly_on_to_their_goal():
    flight = fly(
        shot(birds(12), frames=340, perches=[roof(share=0.5)], goals=[{"location": [150, 0, 12], "radius": 8}])
    )
    assert flight.alive[-1].sum() == has_landed(flight.state[-1]).sum() == 6


@pytest.mark.parametrize(
    ("shares", "expected"),
    [
        ((0.25, 0.5), [5, 10]),
        ((1, 0.3), [14, 6]),
        ((1 / 3, 2 / 3), [7, 13]),
        ((0, 0.01), [0, 1]),
        ((0.7, 0.7), [14, 6]),
    ],
)
def test_two_perches_split_a_flock(shares, expected):
    perches = [roof(x=x, share=share, start_perched=True) for x, share in zip((30, 60), shares, strict=True)]
    flight = fly(shot(birds(20), frames=3, perches=perches))
    assert sitters_by_roof(flight) == expected
    assert ["gets 6 of the 20 boids" in text for text in flight.warnings] == [True] * (shares == (0.7, 0.7))


@pytest.mark.long
def test_perches_that_follow_one_another_each_have_their_whole_share():
    first, second = roof(x=30, share=0.75, start_perched=True, leave_frame=10), roof(x=60, share=0.75, land_frame=60)
    flight = fly(shot(birds(12), frames=520, perches=[first, second]))
    assert sitters_by_roof(flight, 0) == [9, 0] and sitters_by_roof(flight) == [0, 9] and not flight.warnings


def test_seats_are_needed_only_for_those_who_land():
    def warnings(share):
        return fly(shot(birds(60), frames=2, perches=[roof(1.5, share=share)])).warnings

    assert not warnings(0.1) and "has 54 boids to land but only" in warnings(0.9)[0]


def test_a_share_above_one_is_refused():
    with pytest.raises(FlockError, match=r"perches\[0\].share"):
        parse_shot(shot(perches=[roof(share=30)]))
