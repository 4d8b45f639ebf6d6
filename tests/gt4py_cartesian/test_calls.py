"""`origin=` and `domain=` mean what they do in GT4Py, and a call that does not fit is refused."""

import inspect
import pickle

import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:The layout of the field")


def random(*shape):
    return np.random.default_rng(shape).random(shape)


class Described:
    """An array that carries its origin and the names of its dimensions."""

    def __init__(self, array, origin=None, dims=None):
        self.__array_interface__ = array.__array_interface__
        self.array, self.__gt_origin__, self.__gt_dims__ = array, origin, dims


@pytest.mark.parametrize(
    "placement",
    [
        {"origin": (1, 0, 0)},
        {"origin": (2, 1, 1), "domain": (3, 2, 2)},
        {"origin": [np.int32(2), 1, 0], "domain": np.array([3, 2, 1])},
        {"origin": {"q": (1, 0, 2)}},
        {"origin": {"_all_": (2, 1, 0), "out": (0, 3, 1), "other": (9, 9, 9)}},
        {"origin": {"q": (1, 0, 0), "out": (0, 0, 0)}, "validate_args": False, "exec_info": None},
    ],
    ids=str,
)
def test_origin_and_domain(shims, sources, placement, target):
    q, got, expected = random(7, 8, 4), np.zeros((8, 7, 5)), np.zeros((8, 7, 5))
    sources.smooth(q, expected, **placement)
    plain = {key: x.tolist() if isinstance(x, np.ndarray) else x for key, x in placement.items()}
    target.call(shims.smooth, q, got, **(placement if target.name == "cpu" else plain))
    assert expected.any()
    np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(
    "origin", [None, 1, (1, 2, 1), {"_all_": (1, 0, 0), "surface": (0, 1), "weight": (2,)}], ids=str
)
def test_fields_with_fewer_axes_take_their_part_of_the_origin(shims, sources, origin, target):
    got, surface, weight = random(4, 5, 7), random(5, 5), random(6)
    expected = got.copy()
    sources.column(expected, surface, weight, origin=origin)
    target.call(shims.column, got, surface, weight, origin=origin)
    np.testing.assert_array_equal(got, expected)


def test_an_array_may_carry_its_origin_and_dimensions(shims, sources):
    q, got, expected = random(4, 7, 8), np.zeros((6, 6, 4)), np.zeros((6, 6, 4))
    described = Described(q, (1, 0, 0), ("K", "I", "J"))
    sources.smooth(described, Described(expected, (0, 1, 0)))
    shims.smooth(described, Described(got, (0, 1, 0)))
    assert expected.any()
    np.testing.assert_array_equal(got, expected)
    with pytest.raises(
        TypeError, match=r"'q' must have the dimensions I J K, got \('K', 'I', 'X'\)"
    ):
        shims.smooth(Described(q, dims="KIX"), got)


def test_a_frozen_stencil_keeps_its_origin_and_domain(shims):
    q, got, expected = random(6, 6, 2), np.zeros((6, 6, 2)), np.zeros((6, 6, 2))
    shims.smooth.freeze(origin=(2, 1, 0), domain=(2, 2, 1))(q=q, out=got, rate=0.5)
    expected[2:4, 1:3, 0] = (q + 0.5 * (np.roll(q, 1, 0) + np.roll(q, -2, 1) - 2 * q))[2:4, 1:3, 0]
    np.testing.assert_array_equal(got, expected)


def test_unused_parameters_may_be_none_or_any_size(shims, target):
    q, out = random(3, 3, 3), np.zeros((3, 3, 3))
    target.call(shims.copy, None, q, out)
    np.testing.assert_array_equal(out, q)
    target.call(shims.copy, out[:1], 2 * q, out, extra=out, ni=1.0)
    np.testing.assert_array_equal(out, 2 * q)
    with pytest.raises(TypeError, match="'q' must be an array"):
        shims.copy(None, None, out)


def test_an_empty_domain_does_nothing(shims, target):
    out = np.zeros((4, 4, 2))
    target.call(shims.smooth, random(4, 4, 2), out, origin=(1, 0, 0), domain=(0, 2, 2))
    assert not out.any()


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        (
            {},
            ValueError,
            r"'q' has shape \(6, 6, 2\) and origin \(0, 0, 0\).*\(I\).*index 1 or later",
        ),
        (
            {"origin": (1, 1, 0), "domain": (2, 4, 2)},
            ValueError,
            r"'q' .* origin \(1, 1, 0\).*\(J\).*nj points .* 2 of halo after them, where nj = 4",
        ),
        ({"origin": (1, 0, 0), "domain": (5, 1, 1)}, ValueError, r"'out' has shape \(5, 6, 2\)"),
        ({"origin": (1, 5, 0)}, ValueError, r"'q' has .*\(J\)"),
        ({"origin": (1, 0, 0), "domain": (1, 1)}, ValueError, "'domain' must hold the sizes along"),
        ({"origin": (1, 0, 0), "domain": (1, -1, 1)}, ValueError, "none negative"),
        ({"origin": (1, 0, 0), "domain": (1.0, 1, 1)}, TypeError, "'domain' must hold one integer"),
        ({"origin": (1, 0, 0), "domain": 3}, TypeError, "'domain' must hold one integer"),
        ({"origin": (1, 0)}, ValueError, "'origin' must hold an index along K for 'q'"),
        ({"origin": {"q": (1, 0)}}, ValueError, "the origin of 'q' must hold 3 indices"),
        ({"origin": "abc"}, TypeError, "'origin' must hold one integer"),
        ({"origin": (2**63, 0, 0)}, OverflowError, "'origin' holds an integer that no array"),
        ({"origin": (-(2**63), 0, 0)}, OverflowError, "'origin' holds an integer that no array"),
        ({"ni": 1}, TypeError, "unexpected argument 'ni'"),
    ],
)
def test_a_call_that_does_not_fit(shims, keywords, error, message):
    out = np.zeros((5, 6, 2))
    with pytest.raises(error, match=f"cartesian.calls.smooth: .*{message}"):
        shims.smooth(random(6, 6, 2), out, **keywords)
    assert not out.any()


def test_too_few_levels(shims):
    with pytest.raises(ValueError, match=r"nk >= 3 levels .* intervals, where nk = 2"):
        shims.column(random(2, 2, 2), random(2, 2), random(2))


def test_fields_are_guarded_as_any_array_is(shims):
    q = random(6, 6, 2)
    with pytest.raises(TypeError, match="'out' must have dtype float64, got float32"):
        shims.smooth(q, q.astype("f"), origin=(1, 0, 0))
    with pytest.raises(ValueError, match="'out' must have 3 dimensions, got 2"):
        shims.smooth(q, q[0].copy(), origin=(1, 0, 0))
    with pytest.raises(ValueError, match="'out' is written, but shares memory with argument 'q'"):
        shims.smooth(q, q, origin=(1, 0, 0))


def test_an_output_may_be_an_input_that_is_read_only_where_it_is_written(model, target):
    q = random(4, 4, 3)
    expected = np.minimum(2 * q, 1)
    target.call(model.shims("calls").flux_limited_true_order_1, q, q, 1.0)
    np.testing.assert_array_equal(q, expected)
    with pytest.raises(ValueError, match="unless they are one and the same view"):
        model.shims("calls").flux_limited_true_order_1(q, q, 1.0, origin={"q": (1, 0, 0)})


def test_data_dimensions_are_checked(model):
    matrix, vector, out = random(3, 2, 2, 2, 3), random(3, 2, 2, 3), random(2, 2, 2, 2)
    stencil = model.shims("language").data_dimensions
    with pytest.raises(ValueError, match=r"'table' has shape \(3,\).* must have 4 elements"):
        stencil(matrix, vector, out, random(3), 0)
    with pytest.raises(ValueError, match="pick = 3"):
        stencil(matrix, vector, out, random(4), 3)


def test_a_shim_looks_like_its_source(shims):
    assert shims.smooth.__doc__ == "Mixes each cell with two of its neighbours."
    assert str(inspect.signature(shims.smooth)) == (
        "(q, out, *, rate=0.25, domain=None, origin=None, validate_args=True, exec_info=None)"
    )
    assert pickle.loads(pickle.dumps(shims.smooth)) is shims.smooth


def test_it_runs_beside_numpy_alone(model):
    code = """
        import sys
        import numpy as np
        sys.modules.update(dict.fromkeys(["gt4py", "dace", "gt_aot"]))
        from cartesian.aot import gt4py_stencil
        q = np.ones((2, 2, 2), order="F")
        gt4py_stencil("cartesian.calls:shifted", {"by": 2.5})(q)
        print(q.sum())
    """
    assert model.python(code).stdout == "28.0\n"
