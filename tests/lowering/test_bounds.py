"""The guards refuse a call exactly when Python's run of the same loops would leave an array."""

import itertools

import numpy as np
import pytest

from tests.lowering.reference import as_python

SMALL = range(7)


class Strict(np.ndarray):
    """Takes no negative index."""

    def __getitem__(self, index):
        _refuse_negative(index)
        return np.asarray(self)[index]

    def __setitem__(self, index, value):
        _refuse_negative(index)
        np.asarray(self)[index] = value


def _refuse_negative(index):
    if any(isinstance(each, int) and each < 0 for each in np.atleast_1d(np.array(index, object))):
        raise IndexError


CALLS = {
    "level": [({"N": 2, "K": k}, (2, k), (2,), [at]) for k in SMALL for at in range(-2, 8)],
    "window": [
        ({"N": n, "M": m}, (n,), (m,), [start, stop])
        for n, m, start, stop in itertools.product((0, 3, 5), (0, 2, 4), range(-1, 5), range(-1, 6))
    ],
    "every_other": [({"N": n, "M": m}, (n,), (m,), []) for n in range(18) for m in range(10)],
    "counting_down": [({"N": n, "M": m}, (n,), (m,), []) for n in range(9) for m in SMALL],
    "stepped": [
        ({"N": n, "M": m}, (n,), (m,), [step])
        for n, m, step in itertools.product(SMALL, range(4), range(-1, 4))
    ],
    "either_way": [
        ({"N": 1, "M": 5}, (1,), (5,), list(each))
        for each in itertools.product(range(-1, 7), range(-2, 7), (-3, -1, 1, 2))
    ],
    "lower_triangle": [
        ({"N": n, "M": m, "K": k}, (n, m), (k,), [])
        for n, m, k in itertools.product(range(5), range(8), range(8))
    ],
}


@pytest.mark.parametrize("name", CALLS)
def test_refuses_exactly_what_python_does(model, target, name):
    program, stencil = getattr(model.load("corners"), name), getattr(model.shims("corners"), name)
    outcomes = set()
    for sizes, shape, out_shape, scalars in CALLS[name]:
        u = np.random.default_rng(0).random(shape)
        out, expected = np.zeros(out_shape), np.zeros(out_shape)
        try:
            as_python(program, sizes)(u.view(Strict), expected.view(Strict), *scalars)
        except IndexError:
            outcomes.add("refused")
            with pytest.raises(ValueError, match=name):
                target.call(stencil, u, out, *scalars)
            assert not out.any()
        else:
            outcomes.add("run")
            target.call(stencil, u, out, *scalars)
            np.testing.assert_array_equal(out, expected)
    assert outcomes == {"refused", "run"}


def test_a_column_needs_a_level(model, target):
    solve = model.shims("constructs").solve_levels_last
    with pytest.raises(ValueError, match=r"solve_levels_last.*K >= 1"):
        target.call(solve, np.ones((3, 3, 0)), np.ones((3, 3, 0)))


@pytest.mark.parametrize("k", [-1, 1, 2, 2**30])
def test_a_sum_under_a_condition_touches_nothing_where_that_fails(model, target, k):
    memory = np.array([-0.0, 1.0, 1.0, -0.0])
    target.call(model.shims("corners").sum_if_inside, np.ones(5), memory[1:3], k)
    assert memory.tobytes() == np.array([-0.0, 1.0, 6.0 if k == 1 else 1.0, -0.0]).tobytes()


def test_a_remainder_may_not_be_negative(model, target):
    wrapped, out = model.shims("corners").wrapped, np.zeros(4)
    target.call(wrapped, np.arange(3.0), out, 3)
    assert list(out) == [0, 1, 2, 0]
    with pytest.raises(ValueError, match=r"wrapped.*'u'"):
        target.call(wrapped, np.arange(3.0), out, -3)


def test_no_index_fits_an_empty_array(model, target):
    with pytest.raises(ValueError, match=r"look_up.*'u'"):
        target.call(model.shims("corners").look_up, np.ones(0), np.zeros(1, int), np.ones(1))


def test_a_reshaped_argument_must_be_contiguous(model, target):
    with pytest.raises(ValueError, match=r"'u'.*contiguous"):
        target.call(model.shims("constructs").reshaped, np.ones((4, 6))[:, :3], np.ones(12))


def test_an_index_that_no_shape_can_hold_is_blamed_with_its_line(model, target):
    cause = "no index outside `u`, but line 4 of the stencil has one whenever N >= 1"
    with pytest.raises(ValueError, match=cause):
        target.call(model.shims("corners").off_by_one, np.ones(3))
    target.call(model.shims("corners").off_by_one, np.ones(0))
