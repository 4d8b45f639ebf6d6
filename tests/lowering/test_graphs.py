import numpy as np
import pytest


@pytest.fixture
def graphs(model):
    return model.shims("graphs")


def test_cpp_tasklet(graphs, target):
    u, out = np.array([4.0, -1.0, 9.0]), np.zeros(3)
    target.call(graphs.in_cpp, u, out)
    assert out.tolist() == [2.0, 3.0, 5.0]


def test_cpp_exception_becomes_an_error(graphs, target):
    with pytest.raises(RuntimeError, match=r"throws.*below zero"):
        target.call(graphs.throws, np.array([-1.0]), np.zeros(1))


@pytest.mark.parametrize(("start", "steps"), [(1, 0), (6, 8), (27, 111)])
def test_states_that_jump_freely(graphs, target, start, steps):
    out = np.zeros(1)
    target.call(graphs.collatz, out, start=start)
    assert out[0] == steps


def test_fortran_order_with_a_symbolic_stride(graphs, target):
    u, out = np.asfortranarray(np.arange(35.0).reshape(7, 5))[1:5], np.zeros((4, 5))
    target.call(graphs.fortran_copy, u, out)
    np.testing.assert_array_equal(out, u)


def test_explicit_tasklet_with_its_own_reduction(graphs, target):
    u = np.random.default_rng(0).normal(size=(300, 7))
    out, largest = np.zeros(300), np.zeros(1)
    target.call(graphs.explicit, u, out, largest)
    np.testing.assert_allclose(out, u[:, ::-2].sum(axis=1), atol=1e-14)
    assert largest[0] == out[np.argmax(np.abs(out))]


def test_array_behind_the_outer_exit_of_a_tiled_map(graphs, target):
    out = np.zeros((9, 21))
    target.call(graphs.tiled, np.zeros((9, 21)), out)
    np.testing.assert_array_equal(out, np.add.outer(np.arange(9), 0.5 * np.arange(21)))
