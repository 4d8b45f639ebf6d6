import array
import copy
import enum
import inspect
import pickle
import pydoc
import sys
import types

import numpy as np
import pytest

from gt_aot.signature import DTYPES

U = np.arange(6.0).reshape(2, 3)


def test_arguments_go_by_position_keyword_or_default(ops):
    out = np.zeros((2, 3))
    ops.scale(U, out)
    assert out[1, 2] == 10
    ops.scale(factor=3, out=out, u=U)
    assert out[1, 2] == 15
    ops.scale(U, out, **{"".join(["fac", "tor"]): 4})
    assert out[1, 2] == 20


@pytest.mark.parametrize(
    ("name", "arguments", "keywords", "words"),
    [
        ("scale", (U,), {}, "missing argument 'out'"),
        ("scale", (U, U, 1, 2), {}, "takes 3 positional arguments, got 4"),
        ("scale", (U, U), {"facter": 1}, "unexpected argument 'facter'.*'factor'"),
        ("scale", (U, U), {"u": U}, "multiple values for argument 'u'"),
        ("scaled", (U, 2.0), {}, "takes 1 positional"),
        ("block", (U[0],), {}, "missing keyword argument 'K'"),
        ("paired", (U, (1, 2)), {}, "'pair' must hold a tuple of 2, got numpy.ndarray"),
        ("paired", ((U, (U, U)), (1, 2)), {}, "'pair' must hold a tuple of 1, got one of 2"),
    ],
)
def test_wrong_arguments(ops, name, arguments, keywords, words):
    with pytest.raises(TypeError, match=f"hand.ops.{name}: .*{words}"):
        getattr(ops, name)(*arguments, **keywords)


def test_tuples_are_taken_apart(ops):
    out = np.zeros((2, 3))
    ops.paired((U, (out,)), (5.0, 0))
    np.testing.assert_array_equal(out, 5 * U)


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if "int" in dtype])
def test_integers_fill_their_type_and_no_more(ops, dtype):
    echo, limits = getattr(ops, f"echo_{dtype}"), np.iinfo(dtype)
    for value in (limits.min, limits.max, True, np.True_, np.uint8(3), enum.IntEnum("E", "a").a):
        assert echo(value) == value
    assert echo(np.array(5)).dtype == dtype
    for value in (limits.min - 1, limits.max + 1, 10**5000):
        with pytest.raises(OverflowError, match=f"'x' does not fit {dtype}"):
            echo(value)
    for value in (1.0, np.float32(1), "1", None, np.ones(1, dtype)):
        with pytest.raises(TypeError, match="'x' must be an integer"):
            echo(value)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_numbers_widen_but_never_narrow(ops, dtype):
    echo = getattr(ops, f"echo_{dtype}")
    for value in (
        0.5,
        -1,
        True,
        np.float32(1.5),
        np.float16(2),
        np.int64(7),
        np.inf,
        np.array(2.5),
    ):
        assert echo(value) == value
    assert np.signbit(echo(-0.0).real)
    assert np.isnan(echo(np.nan))
    with pytest.raises(OverflowError):
        echo(1e39 if dtype in ("float32", "complex64") else 10**400)
    for value in ("1", None, np.ones(1)):
        with pytest.raises(TypeError, match="must be a number"):
            echo(value)
    for value in (1 + 2j, np.complex64(1 + 2j)):
        if "complex" in dtype:
            assert echo(value) == value
        else:
            with pytest.raises(TypeError, match="must be a real number"):
                echo(value)


def test_booleans(ops):
    assert [ops.echo_bool(x) for x in (True, np.False_, 1, 0)] == [True, False, True, False]
    for value in (2, 1.0, "yes", None):
        with pytest.raises(TypeError, match="True or False"):
            ops.echo_bool(value)


class DLPackOnly:
    def __init__(self, source):
        self.__dlpack__ = source.__dlpack__
        self.__dlpack_device__ = source.__dlpack_device__


class OldDLPack(DLPackOnly):
    def __init__(self, source):
        super().__init__(source)
        self.__dlpack__ = lambda stream=None: source.__dlpack__()


def array_interface(source):
    return types.SimpleNamespace(__array_interface__=source.__array_interface__)


@pytest.mark.parametrize("wrap", [memoryview, DLPackOnly, OldDLPack, array_interface])
def test_other_array_types_come_in_without_a_copy_or_a_leak(ops, wrap):
    whole = np.zeros((4, 5))
    out = whole[1:3, 1:4]
    arguments = wrap(U), wrap(out)
    references = sys.getrefcount(out)
    ops.scale(*arguments)
    assert sys.getrefcount(out) == references
    np.testing.assert_array_equal(whole, np.pad(2 * U, 1))
    with pytest.raises(TypeError, match="got float32"):
        ops.scale(wrap(single := U.astype("f4")), out)
    with pytest.raises((ValueError, TypeError), match=r"'out' .*read-?only"):
        ops.scale(U, wrap(np.broadcast_to(single.astype(float), U.shape)))


def test_an_array_of_the_standard_library(ops):
    u, seen = array.array("d", [1, 2]), np.zeros(6, np.int64)
    ops.probe(u, seen)
    assert seen[4] == u.buffer_info()[0]


@pytest.mark.parametrize(("status", "error"), [(4, MemoryError), (5, RuntimeError)])
def test_a_kernels_fault_names_the_stencil(ops, status, error):
    with pytest.raises(error, match=r"^hand\.ops\.fail: 100% broken$"):
        ops.fail(status)


def test_a_shim_looks_like_its_source(ops):
    assert str(inspect.signature(ops.scale)) == "(u, out, factor=2.0)"
    assert str(inspect.signature(ops.block)) == "(u, *, K)"
    assert (ops.scale.__name__, ops.scale.__doc__) == ("scale", "Scales `u`.")
    assert "scale(u, out, factor=2.0)\n    Scales" in pydoc.plain(pydoc.render_doc(ops.scale))
    assert pickle.loads(pickle.dumps(ops.scale)) is copy.deepcopy(ops.scale) is ops.scale
    assert repr(ops.scale) == "<compiled stencil hand.ops.scale>"


def test_a_call_imports_nothing_heavy(python):
    done = python("""
        import sys
        ops.scale(np.ones((1, 3)), np.ones((1, 3)))
        print(*sorted(name for name in sys.modules if name.startswith(("hand", "gt_aot", "cupy"))))
    """)
    parts = ("", "._dispatcher", ".checksum", ".lookup", ".shims")
    private = [f"hand.aot._gt_aot{each}" for each in parts]
    expected = " ".join(["hand", "hand.aot", *private, "hand.aot.ops"])
    assert (done.stdout.strip(), done.stderr) == (expected, "")
