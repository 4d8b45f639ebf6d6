"""One array may be an input and an output, where no point is read once it is written."""

import numpy as np
import pytest

from tests.support import stencils

pytestmark = pytest.mark.filterwarnings("ignore:The layout of the field")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "name", ["corner", "declared_output", "both_edges", "tridiagonal", "through_a_temporary"]
)
def test_gives_the_values_of_the_numpy_backend(model, target, name, order):
    expected = np.random.default_rng(0).random((70, 40, 30))
    got, placement = expected.copy(order), {"origin": (1, 1, 0), "domain": (68, 38, 30)}
    getattr(model.load("in_place"), name)(expected, expected, **placement)
    target.call(getattr(model.shims("in_place"), name), got, got, **placement)
    np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(("name", "points"), [("smooth", 6), ("both_edges", 2)])
def test_a_call_whose_points_would_race_is_refused(model, target, name, points):
    q, stencil = np.random.default_rng(0).random((8, 3, 2)), getattr(model.shims("in_place"), name)
    before = q.copy()
    with pytest.raises(ValueError, match=f"{name}.*'target'.*'source'"):
        target.call(stencil, q, q, origin=(1, 0, 0), domain=(points, 3, 2))
    np.testing.assert_array_equal(q, before)


CALLER = """
    from .in_place import {0}

    @dace.program
    def caller(q: dace.float64[8, 3, 2]):
        {0}(q, q, origin=(1, 0, 0), domain=(6, 3, 2))
"""


def calling(model, new_model, name):
    modules = {
        "in_place.py": (model.folder / "in_place.py").read_text(),
        "ops.py": stencils(CALLER.format(name)),
    }
    made = new_model(modules)
    made.configure({"stencils": [f"{made.package}.ops:caller"]})
    return made


def test_a_dace_program_may_not_make_points_race(model, new_model):
    error = calling(model, new_model, "smooth").build_error()
    assert "gives `q` to a GTScript stencil as both `target` and `source`" in error


def test_a_dace_program_may_fill_a_corner_in_place(model, new_model):
    built = calling(model, new_model, "corner")
    built.build()
    q = np.random.default_rng(0).random((8, 3, 2))
    expected = q.copy()
    expected[1, 0] = expected[2, 0]
    built.shims("ops").caller(q)
    np.testing.assert_array_equal(q, expected)
