import numpy as np
import pytest

from flock_addon import parse_shot
from flock_addon.solver.settling import rehearsal
from flock_addon.solver.simulation import Simulation
from tests.sets import box, emitter, flock, fly, ground, same_take, shot, velocities

PLACE = np.array([30, -20, 50])


def starlings(count=300, born=None, **more):
    births = emitter(count, PLACE.tolist(), size=[8, 8, 8]) | (born or {})
    return flock(births, species="starling", auto_preroll=True) | more


def widths(points):
    """Along its own axes, from the thinnest."""
    return np.sqrt(np.linalg.eigvalsh(np.cov(points.T)))


def nearest(points):
    return np.sort(np.linalg.norm(points[:, None] - points, axis=2), axis=1)[:, 1]


@pytest.mark.parametrize("direction", [(1, 0, 0), (-1, -1, 0), (0, 1, 0.3)])
def test_it_starts_as_a_sheet_at_the_emitter_and_flies_the_way_that_it_points(direction):
    flight = fly(shot(starlings(born={"direction": direction}), frames=12))
    thin, _, long = widths(flight.positions[0])
    assert long > 1.5 * thin and 0.7 < nearest(flight.positions[0]).mean() < 1.5
    np.testing.assert_allclose(flight.positions[0].mean(axis=0), PLACE, atol=0.01)
    flown = velocities(flight).mean(axis=(0, 1))
    assert flown @ direction > 0.95 * np.linalg.norm(flown) * np.linalg.norm(direction)
    assert np.linalg.norm(np.diff(velocities(flight), axis=0), axis=2).max() * 24 < 4.5 * 9.81


@pytest.mark.parametrize(
    "change",
    [{"born": {"frame_start": 1}}, {"born": {"frame_end": 6}}, {"preroll": 0.2}, {"species": "bat"}],
    ids=["burst", "stream", "pre-roll", "bat"],
)
def test_other_births_are_as_they_are_without_it(change):
    assert same_take(*(fly(shot(starlings(30, **change, auto_preroll=on), frames=8)) for on in (True, False)))


def test_geese_start_in_their_v():
    geese = starlings(11, species="goose")
    x, y, z = (fly(shot(geese, frames=2, goals=[{"location": [3000, 0, 50]}])).positions[0] - PLACE).T
    leader = x.argmax()
    assert np.corrcoef(x[leader] - x, np.abs(y - y[leader]))[0, 1] > 0.8 and np.ptp(z) < 0.3 * np.ptp(y)


def test_it_starts_inside_its_volume():
    volume = {"location": (PLACE + (12, 0, 0)).tolist(), "size": [30, 30, 16]}
    flight = fly(shot(starlings(), frames=24, volumes=[volume]))
    assert (np.abs(flight.positions - volume["location"]) < np.array(volume["size"]) / 2).all()
    assert widths(flight.positions[0])[2] > 1.5 * widths(flight.positions[0])[0]


def test_it_starts_in_the_picture():
    view = {"shape": "camera", "location": (PLACE + (-11, 0, 40)).tolist(), "fov": 40, "aspect": 1, "far": 80}
    x, y, z = (fly(shot(starlings(), frames=2, volumes=[view])).positions[0] - view["location"]).T
    assert (np.maximum(np.abs(x), np.abs(y)) < -z * np.tan(np.radians(20))).all()


def test_it_starts_above_the_ground_and_outside_the_set():
    low, high = np.array([3, -3, 0]), np.array([9, 3, 30])
    birds = starlings(born={"location": [0, 0, 1], "size": [4, 4, 1]})
    first = fly(shot(birds, frames=2, obstacles=[ground(), box(low.tolist(), high.tolist())])).positions[0]
    assert first[:, 2].min() > 0.2 and not ((low < first) & (first < high)).all(axis=1).any()
    assert nearest(first).min() > 0.2 and np.linalg.norm(first.mean(axis=0)) < 15


def test_an_emitter_outside_the_volume_stays_where_it_is():
    flight = fly(shot(starlings(), frames=2, volumes=[{"location": (PLACE + (30, 0, 0)).tolist(), "size": [40] * 3}]))
    np.testing.assert_allclose(flight.positions[0].mean(axis=0), PLACE, atol=0.01)


def test_a_paused_rehearsal_ends_in_the_same_take(monkeypatch):
    monkeypatch.setattr(rehearsal, "FOLDING_RANGE", (0.25, 0.25))
    emitters = [emitter(7, (40 * at, 0, 5)) for at in range(rehearsal.REMEMBERED + 2)]
    data, frames = shot(starlings(emitters=emitters), frames=2), []
    for patience in (0, np.inf):
        rehearsal._rehearsal.cache_clear()
        simulation = Simulation(parse_shot(data))
        simulation.patience = patience
        frames.append([frame.positions for frame in simulation.frames() if frame])
    np.testing.assert_array_equal(*frames)


def test_a_loop_closes():
    flight = fly(shot(starlings(40, roam=50), frames=240, loop=True))
    assert np.linalg.norm(flight.positions[0] - flight.positions[-1], axis=1).max() < 1.5 * 11 / 24
