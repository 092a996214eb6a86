import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from flock_addon.solver.locomotion.body import FASTEST_ROLL, oriented
from flock_addon.solver.state import Boids
from flock_addon.spatial.quaternions import matrix_of, normalised
from flock_addon.spatial.vectors import UP
from tests import measures

AHEAD = np.array([[0], [-1], [0]], np.float32)
turns = st.lists(st.floats(-1, 1), min_size=4, max_size=4).filter(lambda parts: np.linalg.norm(parts) > 0.1)


def rotation_of(parts):
    return normalised(np.array(parts, np.float32)[:, None])


@given(turns)
def test_a_rotations_matrix_holds_its_turned_axes(parts):
    rotation = rotation_of(parts)
    axes = [measures.turned(rotation.T, axis)[0] for axis in np.eye(3)]
    assert np.allclose(matrix_of(rotation)[..., 0].T, axes, atol=1e-5)


@given(turns, st.sampled_from([0.25, 1]))
@example([0, 0, 0, 1], 1)  # dead astern
@example([0, 0, 1, 0], 1)  # on its back
def test_a_body_comes_round_from_any_pose_no_faster_than_it_may(parts, ease):
    boids, most = Boids.blank(1, rotation=rotation_of(parts)), np.radians(240 / 24) + FASTEST_ROLL
    for _ in range(96):
        rotation, roll = oriented(boids, AHEAD, UP, 240, ease)
        assert np.abs((rotation * boids.rotation).sum()) > np.cos(most / 2) - 1e-4
        boids = boids.but(rotation=rotation, roll=roll)
    assert np.allclose(matrix_of(boids.rotation)[..., 0], np.eye(3), atol=0.01)
