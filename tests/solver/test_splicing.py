import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from flock_addon.followers.splicing import spliced


@given(st.integers(0, 99), st.integers(1, 20), st.integers(0, 20), st.integers(0, 30))
def test_kept_rows_are_exact_and_a_difference_fades_without_a_step(seed, head, tail, free):
    new = np.random.default_rng(seed).normal(size=(head + free + tail, 2)).astype(np.float32)
    assert np.array_equal(spliced(new, new[:head], new[head + free :], 5), new)
    joined = spliced(new, new[:head] + 1, new[head + free :] + 1, 5)
    assert np.array_equal(joined[:head], new[:head] + 1) and np.array_equal(
        joined[head + free :], new[head + free :] + 1
    )
    assert np.abs(np.diff(joined - new, axis=0)).max(initial=0) < 1 / 5 + 1 / (free + 1)
