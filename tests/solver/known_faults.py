import pytest

from tests.sets import SEED


def solver_fails_on(seed, fault):
    """Marks a test that the solver fails on one seed. docs/code.md lists each."""
    return pytest.mark.xfail(seed == SEED, reason=f"A fault of the solver: {fault}", raises=AssertionError)
