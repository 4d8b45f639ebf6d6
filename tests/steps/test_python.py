"""Built steps beside their functions as written, which run over NumPy stencils."""

import concurrent.futures
import itertools
import sys
import warnings

import numpy as np
import pytest

from tests.support import run

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def examples(stepped):
    return stepped.load("examples")


@pytest.fixture
def cores(stepped, examples, in_numpy):
    def make(xp=np, **more):
        return examples.Core(stepped.shims("stencils"), xp, **more), examples.Core(in_numpy, **more)

    return make


def contents(core, to_host=lambda each: each):
    now, new = core.levels
    arrays = (now.u, new.u, core.forcing, core.left, core.right, *core.pair, core.peak)
    numbers = (now.time, new.time, core.steps, core.factor, core.latest_dt)
    return [to_host(each).tolist() for each in arrays], numbers


@pytest.mark.parametrize(("scheme", "exchanger"), [("EULER", "Halo"), ("HEUN", "Mirror")])
def test_sides_and_meshes_that_the_record_never_saw(
    stepped, examples, native, cores, scheme, exchanger, target
):
    exchanger = getattr(stepped.load("halo"), exchanger)
    options = {"shape": (9, 4), "scheme": examples.Scheme[scheme], "exchanger": exchanger}
    ours, theirs = cores(target.xp, **options)
    tracer = -np.arange(36.0).reshape(9, 4)
    own = target.xp.array(tracer)
    for dt, is_first in ((0.5, True), (0.5, False), (np.float32(0.1), False), (3, True)):
        native("advance")(ours, own, dt, is_first=is_first)
        theirs.advance(tracer, dt, is_first)
        assert contents(ours, target.to_host) == contents(theirs)
        assert type(ours.factor) is type(theirs.factor)
    np.testing.assert_array_equal(target.to_host(own), tracer)
    assert isinstance(ours.peak, np.float64 if target.name == "cpu" else target.xp.ndarray)


def test_a_global_is_an_input(examples, native, cores, monkeypatch):
    monkeypatch.setattr(examples, "GRAVITY", 1.0)
    ours, _ = cores()
    native("advance")(ours, np.ones((6, 5)), 3.0)
    assert ours.factor == 0.25


@pytest.mark.parametrize("limit", [0.1, 10.0])
def test_contents_and_callbacks_decide(native, cores, limit, target):
    ours, theirs = cores(target.xp)
    for _ in range(3):
        (peak, array), expected = native("adapt")(ours, limit), theirs.adapt(limit)
        assert array is ours.pair[1] and peak == pytest.approx(expected[0], rel=1e-14)
        np.testing.assert_allclose(target.to_host(ours.left), theirs.left, rtol=1e-14)
        np.testing.assert_allclose(target.to_host(ours.right), theirs.right, rtol=1e-14)


def test_what_a_callback_or_the_source_raises_comes_out(native, cores):
    ours, _ = cores()
    ours.rate = -1.0
    with pytest.raises(OSError, match="the network is down"):
        native("adapt")(ours, 1.0)
    ours.rate = np.inf
    with pytest.raises(FloatingPointError, match=r"adapt: examples.py:\d+: .*has blown up"):
        native("adapt")(ours, 1.0)


def test_a_callback_that_changes_an_input_is_found_out(native, cores):
    with pytest.raises(RuntimeError, match=r"meddled: .* has changed `self.rate`"):
        native("meddled")(cores()[0])


def test_each_recorded_count_is_a_variant_and_another_runs_as_written(native, cores, target):
    ours, theirs = cores(target.xp)
    extra = np.full((6, 5), 0.5)
    for passes, given in ((3, None), (2, extra), (3, extra)):
        native("repeat")(ours, passes, None if given is None else target.xp.array(given))
        theirs.repeat(passes, given)
    assert contents(ours, target.to_host) == contents(theirs)
    if target.name == "cpu":
        pattern = r"repeat: examples.py:\d+: the length of a `range`: .*`passes` is 3, but it is 4"
        with pytest.warns(RuntimeWarning, match=pattern) as caught:
            for passes in (4, 5):
                native("repeat")(ours, passes)
                theirs.repeat(passes)
        assert len(caught) == 1 and contents(ours) == contents(theirs)


def test_what_cannot_be_traced_on_an_untaken_side_is_assumed_away(stepped, native, cores):
    assert "some calls of the step prepare will run as written" in stepped.log
    assert "the step prepare assumes that it never comes to" in stepped.log
    ours, _ = cores()
    with pytest.warns(RuntimeWarning, match="an array that the step allocates would outlast it"):
        native("prepare")(ours, False)
    native("prepare")(ours, False)
    with pytest.warns(RuntimeWarning, match=r"examples.py:\d+: `.sort` of"):
        native("prepare")(ours, True)
    np.testing.assert_array_equal(ours.spare, np.sort(ours.left))


def test_another_method_or_an_alias_runs_as_written(examples, native, cores):
    ours, theirs = cores()
    for core in (ours, theirs):
        core.damp = lambda a, dt: a.fill(7)
    with pytest.warns(RuntimeWarning, match=r"`self.member\('damp'\)"):
        native("advance")(ours, np.ones((6, 5)), 1.0)
    theirs.advance(np.ones((6, 5)), 1.0)
    assert contents(ours) == contents(theirs)

    first, second = examples.State("a"), examples.State("b")
    assert (native("moved")(first, second), second.u) == (0.0, "a")
    with pytest.warns(RuntimeWarning, match="`source` and `target` are two objects"):
        assert native("moved")(first, first) == 1.0


def spoilt_tracers():
    frozen = np.ones((6, 5))
    frozen.flags.writeable = False
    yield np.ones((6, 5), np.float32), TypeError, "must have dtype float64, got float32"
    yield np.ones((7, 5)), ValueError, r"has shape \(5, 5\), but dimension 0 must have 4"
    yield frozen, ValueError, "is read-only"


@pytest.mark.parametrize(("tracer", "error", "text"), list(spoilt_tracers()))
def test_a_refused_call_changes_nothing(stepped, native, cores, tracer, error, text):
    """The tracer is first used after two stencils, a copy and a callback."""
    ours, untouched = cores()
    calls = len(stepped.load("halo").calls)
    with pytest.raises(error, match=rf"advance: examples.py:\d+: .*{text}.*'target' is `tracer`"):
        native("advance")(ours, tracer, 1.0)
    assert contents(ours) == contents(untouched) and len(stepped.load("halo").calls) == calls


def test_threads_do_not_share_a_workspace(native, cores):
    def result(rows):
        ours, theirs = cores(shape=(rows, 50))
        for _ in range(50):
            native("repeat")(ours, 2)
            theirs.repeat(2)
            for core in (ours, theirs):
                core.left[...] = core.right[...] = core.right % 1
        return contents(ours) == contents(theirs)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert all(pool.map(result, range(100, 108)))


NUMBERS = [
    *(True, False, 0, 3, -7, 2**40, 2**63 - 1, 0.0, -0.0, 2.5, -0.1, 1e308, np.inf, np.nan),
    *(np.bool_(True), np.int8(-5), np.uint8(200), np.int32(6), np.uint32(9), np.int64(-2)),
    *(np.uint64(4), np.float32(0.1), np.float64(-3.5), np.array(1.5)),
]


def test_arithmetic_has_pythons_values_and_types(examples, native):
    """Where it gives up, Python runs the function. That must stay rare where Python is at ease."""

    def outcome(function, *arguments):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                result = function(*arguments)
            except (ArithmeticError, TypeError, ValueError, MemoryError):
                return "raises", True
        return result[()] if isinstance(result, np.ndarray) else result, bool(caught)

    def are_same(found, expected, name):
        """With AVX-512, NumPy's powers do not come from the C library."""
        if name == "**" and isinstance(expected, np.floating) and np.isfinite(expected):
            is_alike = type(found) is type(expected) and np.signbit(found) == np.signbit(expected)
            return is_alike and abs(found - expected) <= np.spacing(abs(expected))
        return repr(found) == repr(expected)

    step, counts = native("calculate"), {True: 0, False: 0}
    for name, a, b in itertools.product(examples.calculate("", 0, 0), NUMBERS, NUMBERS):
        if name in ("**", "<<") and not abs(b) < 100:
            continue
        sys.modules["stepped.aot._gt_aot.steps"].step_named("calculate")._warned.clear()
        (found, gave_up), (expected, is_uneasy) = (
            outcome(each, name, a, b) for each in (step, examples.calculate)
        )
        is_refused = found == "raises" and "array" in repr((a, b))
        assert are_same(found, expected, name) or is_refused, (name, a, b)
        counts[gave_up] += not is_uneasy
    assert counts[True] < 0.05 * counts[False]


@pytest.mark.parametrize("dtypes", ["dd", "ff", "fd", "di", "i?", "BB"])
def test_views_copies_and_reductions_are_numpys(examples, native, dtypes, target):
    generator = np.random.default_rng(0)
    for size, order in itertools.product((2, 7, 40, 150), "CF"):
        source, start = (
            np.array(generator.random((size, size)) * 90, dtype, order=order) for dtype in dtypes
        )
        for first, stop, stride in ((0, None, 1), (1, -1, 2), (-1, 0, -3), (-2, 1000, 1)):
            own, expected = target.xp.array(start), start.copy()
            found = native("shuffle")(target.xp.array(source), own, first, stop, stride)
            wanted = examples.shuffle(source, expected, first, stop, stride)
            np.testing.assert_array_equal(target.to_host(own), expected)
            found = [np.asarray(target.to_host(each)) for each in found]
            assert [each.dtype for each in found] == [np.asarray(each).dtype for each in wanted]
            rounding = 8 * np.finfo(np.result_type(source.dtype, "f")).eps
            is_one_sum = (
                size**2 <= np.getbufsize() or np.lib.NumpyVersion(np.__version__) >= "2.3.0"
            )
            is_exact = target.name == "cpu" and (first, stride) == (0, 1) and is_one_sum
            np.testing.assert_allclose(np.hstack(found), wanted, rtol=0 if is_exact else rounding)


ACTIVATED = """
import numpy as np
from stepped import examples, stencils
core = examples.Core(stencils)
core.advance(np.ones((6, 5)), 0.5)
print("_gt_aot_step" in vars(core.advance), core.levels.now.u.sum())
"""


def test_an_unchanged_model_runs_its_steps(stepped, cores):
    command = (sys.executable, "-m", "stepped.aot", "--run", "--", sys.executable)
    is_native, total = run(
        *command, "-Werror::RuntimeWarning", "-c", ACTIVATED, cwd=stepped.root
    ).stdout.split()
    _, theirs = cores()
    theirs.advance(np.ones((6, 5)), 0.5)
    assert (is_native, float(total)) == ("True", theirs.levels.now.u.sum())


def test_show_prints_calls_inputs_and_assumptions(stepped):
    shown = " ".join(stepped.command("show", "advance").stdout.split())
    for text in (
        "keywords: tracer: float64[:, :], written dt: float is_first: bool",
        "is self.levels.now.u",
        "latest_dt",
        "if is_first: stepped.stencils:blend (examples.py:",
        "calls back to exchange",
        "self.relax.identity() == 'a partial'",
    ):
        assert text in shown
    assert "passes == 3 (examples.py:" in " ".join(stepped.command("show", "repeat").stdout.split())


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("size", "stride"), [(256, 1), (1500, 1), (1500, 3)])
def test_reductions_of_long_rows(stepped, native, target, dtype, size, stride):
    source = np.random.default_rng(size).integers(-3, 4, (size, size)).astype(dtype)  # sums exactly
    arrays = (target.xp.array(source), target.xp.array(source))
    expected = stepped.load("examples").shuffle(source, source.copy(), 1, 9, stride)
    assert [float(x) for x in native("shuffle")(*arrays, 1, 9, stride)] == list(
        map(float, expected)
    )
