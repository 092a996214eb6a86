import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from flock_addon.followers.draws import Draws
from flock_addon.followers.edge import edge_of, mirrored

OFFSETS = Draws.made().offset.T


@given(st.integers(0, 2**32 - 1), st.integers(1, 60), st.floats(0.1, 20), st.sampled_from([0, 1]))
def test_no_follower_is_mirrored_beyond_the_room_that_it_had(seed, count, size, height):
    points = np.random.default_rng(seed).normal(size=(3, count)) * size * [[1], [1], [height]]
    for edge in edge_of(points, np.full(count, 3.0)).T[:5]:
        distances = np.linalg.norm(mirrored(OFFSETS, edge[:, None]), axis=0)
        assert (distances <= np.linalg.norm(OFFSETS, axis=0) + 1e-6).all()


def test_a_lone_guide_has_followers_on_every_side():
    np.testing.assert_array_equal(mirrored(OFFSETS, edge_of(np.ones((3, 1)), np.ones(1))), OFFSETS)
