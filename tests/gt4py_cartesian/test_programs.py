"""A GTScript stencil that a `@dace.program` calls is compiled into it."""

import numpy as np
import pytest


@pytest.fixture(scope="module")
def programs(model):
    return model.shims("programs")


def difference(q):
    slope = np.diff(q, axis=0)
    return slope[1:] + slope[:-1]


def test_on_a_fixed_domain(programs, target):
    q, out = np.random.default_rng(0).random((2, 6, 5, 3))
    expected = out.copy()
    expected[1:5] = 3 * difference(q)
    expected[:, 1:4] = expected[:, 1:4].cumsum(axis=2)
    target.call(programs.fixed, q, out, 3.0)
    np.testing.assert_array_equal(out, expected + 1)


def test_frozen(programs, target):
    q = np.random.default_rng(1).random((6, 5, 3))
    np.testing.assert_array_equal(target.call(programs.frozen, q), 0.5 * difference(q))
    assert "frozen_difference" not in programs.__all__


@pytest.mark.parametrize("size", [3, 11])
def test_on_the_domain_that_the_arrays_leave(programs, size, target):
    q, out = np.random.default_rng(2).random((size, 5, 3)), np.zeros((size, 5, 3))
    target.call(programs.any_size, q, out)
    np.testing.assert_array_equal(out, np.pad(2 * difference(q), [(1, 1), (0, 0), (0, 0)]))
