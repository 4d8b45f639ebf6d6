"""Loops that call elementary functions: they vectorise, and their results stay the same."""

import ctypes
import math

import numpy as np
import pytest

from tests import targets
from tests.elementary import random_physics
from tests.elementary.test_functions import LIBM, TRAPPED
from tests.lowering.reference import as_python
from tests.support import seeds, stencils

SEEDS = seeds("0:3")
EXPONENTS = (0.25, 0.125, -0.5, 1.5, 0.5)
CONSTANTS = np.random.default_rng(0).uniform((0.01, -3), (90, 3), (40, 2)).tolist()
CONSTANTS += [[1.7, each] for each in EXPONENTS]
FOLDED = "; ".join(f"out[{n}] = {x} ** {y}" for n, (x, y) in enumerate(CONSTANTS))
ROOTS = "; ".join(f"out[{n}] = x ** {y}" for n, y in enumerate(EXPONENTS))
SOURCE = stencils(f"""
    @dace.program
    def guarded(x: dace.float64[N], out: dace.float64[N]):
        for i in range(N):
            if x[i] > 0.0:
                if x[i] < 700.0:
                    out[i] = np.exp(x[i]) * np.log(x[i])
            else:
                out[i] = (1.0 - x[i]) ** 0.3 + (1.0 - x[i]) ** 0.6

    @dace.program
    def chosen(x: dace.float64[N], out: dace.float64[N]):
        out[:] = np.exp(np.where(x > 0.5, np.log(x), np.sin(x) * x))

    @dace.program
    def total(x: dace.float64[N], out: dace.float64[1]):
        out[0] = np.sum(np.exp(x))

    @dace.program
    def roots(x: dace.float64[N], out: dace.float64[{len(EXPONENTS)}, N]):
        {ROOTS}

    @dace.program
    def folded(out: dace.float64[N]):
        {FOLDED}; out[N - 1] = np.exp(1.5)

    @dace.program
    def powers(x: dace.float64[N], y: dace.float64[N], out: dace.float64[2, N]):
        out[0] = x ** y
        out[1] = np.exp(x)

    @dace.program
    def platforms(x: dace.float64[N], out: dace.float64[N]):
        out[:] = np.exp(x) + x ** 0.25 + 1.7 ** 0.3
""")


@pytest.fixture(scope="module")
def model(new_model):
    physics = (random_physics.program(x, f"{kind}_{x}") for x in SEEDS for kind in ("auto", "none"))
    overrides = [
        {"match": "*:none_*", "optimize": "none", "targets": "cpu"},
        {"match": "*:platforms", "math": "system"},
    ]
    built = new_model({"ops.py": SOURCE + "".join(physics)}, targets.settings(overrides=overrides))
    built.build(env={"CXXFLAGS": "-Wall -Wextra -Werror"})
    return built


@pytest.fixture
def ops(model):
    return model.shims("ops")


@pytest.mark.parametrize("seed", SEEDS)
def test_random_physics_has_the_bits_of_scalar_code(model, ops, target, seed):
    for columns, switch in ((3, 0.4), (70, -0.4), (601, 0.4)):
        ours, scalar, python = (
            np.random.default_rng(seed).uniform(-1, 1, (3, 3, columns)) for _ in range(3)
        )
        target.call(getattr(ops, f"auto_{seed}"), *ours, switch)
        getattr(ops, f"none_{seed}")(*scalar, switch)
        program = getattr(model.load("ops"), f"auto_{seed}")
        as_python(program, {"K": 3, "N": columns})(*python, switch)
        assert ours.tobytes() == scalar.tobytes()
        np.testing.assert_allclose(ours, python, rtol=0, atol=1e-12)


def test_calls_under_a_branch_run_in_lanes_and_share_a_base(model):
    code = model.command("show", "guarded", env={"GT_AOT_TARGETS": "cpu"}).stdout
    assert [code.count(f"gt_aot::strip::portable_{x}") for x in ("exp", "log", "pow")] == [1, 1, 1]
    assert "gt_aot::portable_" not in code


def test_a_point_that_skips_a_call_raises_nothing(ops):
    x, out = np.array([-2.0, 0.0, 1e300, 3.0] * 9), np.zeros(36)
    LIBM.feclearexcept(TRAPPED)
    ops.guarded(x, out)
    assert not LIBM.fetestexcept(TRAPPED)
    np.testing.assert_allclose(out[:4], [3**0.3 + 3**0.6, 2, 0, math.exp(3) * math.log(3)], 1e-15)


def test_a_choice_between_calls(ops, target):
    x, out = np.random.default_rng(0).random((2, 1000))
    target.call(ops.chosen, x, out)
    np.testing.assert_allclose(out, np.where(x > 0.5, x, np.exp(np.sin(x) * x)), 1e-15)


@pytest.mark.parametrize("size", [0, 5, 100_003])
def test_a_sum_of_calls(ops, target, size):
    x, out = np.random.default_rng(size).random(size), np.ones(1)
    target.call(ops.total, x, out)
    np.testing.assert_allclose(out[0], np.exp(x).sum(), 1e-13)


def test_roots_stand_for_powers(model, ops, target):
    x = np.array([0.0, -0.0, np.inf, -np.inf, -1, np.nan, *np.geomspace(1e-200, 1e200, 99)])
    out = np.zeros((len(EXPONENTS), x.size))
    target.call(ops.roots, x, out)
    with np.errstate(all="ignore"):
        expected = np.array([np.power(x, np.full_like(x, each)) for each in EXPONENTS[:-1]])
    np.testing.assert_allclose(out[:-1], expected, 2 * np.finfo(float).eps)
    assert not np.signbit(out[:-1, :4]).any()
    assert "portable_pow" not in model.command("show", "roots").stdout


def test_constants_have_the_bits_of_run_time_values(ops, target):
    count = len(CONSTANTS) - len(EXPONENTS)
    folded, x, y = np.zeros(len(CONSTANTS) + 1), *np.array([*CONSTANTS, [1.5, 1]]).T.copy()
    at_run_time, roots = np.zeros((2, x.size)), np.zeros((len(EXPONENTS), 1))
    target.call(ops.folded, folded)
    ops.powers(x, y, at_run_time)
    ops.roots(np.array([1.7]), roots)
    assert folded.tolist() == [*at_run_time[0, :count], *roots[:, 0], at_run_time[1, -1]]


def test_a_power_is_folded_as_the_kernels_work_it_out(ops):
    from gt_aot.frontends.dace.patches.constant_powers import power

    generator = np.random.default_rng(0)
    x = np.exp(generator.normal(0, 1, 2000) ** 3)
    y, out = generator.uniform(-600, 600, x.size) / np.log(x), np.zeros((2, x.size))
    ops.powers(x, y, out)
    assert list(map(power, x.tolist(), y.tolist())) == out[0].tolist()


def test_system_math_is_the_platforms(ops):
    exp, power = LIBM["exp"], LIBM["pow"]
    exp.restype = power.restype = double = ctypes.c_double
    x, out = np.random.default_rng(0).random(2000), np.zeros(2000)
    ops.platforms(x, out)
    assert out.tolist() == [
        exp(each) + power(each, double(0.25)) + 1.7**0.3 for each in map(double, x)
    ]
