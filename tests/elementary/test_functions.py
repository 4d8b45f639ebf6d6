"""The portable functions beside mpmath and C's, and their bits on each machine and compiler."""

import ctypes
import platform
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from tests import targets
from tests.elementary.reference import (
    BINARY,
    DTYPES,
    NAMES,
    largest_error,
    programs,
    samples,
    special_values,
)
from tests.support import PRELUDE, REPOSITORY, run

LIBM = ctypes.CDLL("libm.so.6")
TRAPPED = {"x86_64": 0x0D, "aarch64": 0x07}[platform.machine()]
"""Invalid, zero-division and overflow."""

pytestmark = pytest.mark.slow
each_type = pytest.mark.parametrize("dtype", DTYPES)
each_function = pytest.mark.parametrize("name", NAMES)


@pytest.fixture(scope="module")
def model(new_model):
    alone = {"match": "*:scalar_*", "optimize": "none", "targets": "cpu"}
    source = PRELUDE + programs() + programs("scalar_")
    built = new_model({"ops.py": source}, targets.settings(overrides=[alone]), "elementary")
    built.build(env={"CXXFLAGS": "-Wall -Wextra -Werror"})
    return built


@pytest.fixture(scope="module")
def evaluate(model):
    def call(name, x, y, target=None, prefix=""):
        stencil, out = getattr(model.shims("ops"), f"{prefix}{x.dtype}"), np.empty_like(x)
        (target or targets.Cpu()).call(stencil, NAMES.index(name), x, y, out)
        return out

    return call


def all_arguments(name, dtype):
    pairs = zip(samples(name, dtype, 5000), special_values(dtype), strict=True)
    return [np.concatenate(each) for each in pairs]


@each_type
@each_function
def test_within_one_ulp(evaluate, name, dtype):
    x, y = samples(name, dtype, 60)
    error, *arguments = largest_error(name, x, y, evaluate(name, x, y))
    assert error < 1, arguments


@each_type
@each_function
def test_special_values_and_exceptions_are_as_in_c(evaluate, name, dtype):
    function = LIBM[name + "f" * (dtype == "float32")]
    function.restype = kind = np.ctypeslib.as_ctypes_type(dtype)
    function.argtypes = [kind] * (1 + (name in BINARY))

    def with_exceptions(call, *arguments):
        LIBM.feclearexcept(TRAPPED)
        return call(*arguments), LIBM.fetestexcept(TRAPPED)

    for x, y in zip(*special_values(dtype), strict=True):
        expected, raised = with_exceptions(function, *(x, y)[: len(function.argtypes)])
        for prefix in ("", "scalar_"):
            lanes = (np.full(11, each) for each in (x, y))
            got, flags = with_exceptions(evaluate, name, *lanes, None, prefix)
            assert flags == raised, (x, y)
            assert np.isnan(expected) or np.signbit(got[0]) == np.signbit(expected), (x, y)
            np.testing.assert_allclose(got, expected, 2 * np.finfo(dtype).eps, 0, err_msg=f"{x, y}")


@each_type
@each_function
def test_a_lane_and_a_gpu_thread_have_the_bits_of_a_scalar_call(evaluate, target, name, dtype):
    x, y = all_arguments(name, dtype)
    expected = evaluate(name, x, y, prefix="scalar_")
    for part in (slice(None), slice(1, 4), slice(3, 70)):
        got = evaluate(name, x[part], y[part], target)
        np.testing.assert_array_equal(
            got.view(f"u{x.itemsize}"), expected[part].view(f"u{x.itemsize}")
        )


def test_the_constants_are_those_that_their_script_derives():
    script = runpy.run_path(str(REPOSITORY / "tools/derive_coefficients.py"))
    assert script["header"]() == script["HEADER"].read_text("utf-8")


ARM = {"CMAKE_TOOLCHAIN_FILE": REPOSITORY / "tests/engine/aarch64.cmake"}
ON_ARM = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", "max")
SITES = {
    "v2": ("g++", "x86-64-v2", ()),
    "v3": ("g++", "x86-64-v3", ()),
    "clang v2": ("clang++", "x86-64-v2", ()),
    "clang v3": ("clang++", "x86-64-v3", ()),
    "clang native": ("clang++", "native", ()),
    "neon": ("aarch64-linux-gnu-g++", "armv8-a", ON_ARM),
    "sve": ("aarch64-linux-gnu-g++", "armv8.2-a+sve", ON_ARM),
}


@pytest.mark.full
@pytest.mark.parametrize("site", SITES)
def test_each_compiler_and_cpu_gives_the_same_bits(model, evaluate, site, tmp_path):
    compiler, level, emulator = SITES[site]
    env = {
        "GT_AOT_TARGETS": "cpu",
        "GT_AOT_CPU_ARCH": level,
        **(ARM if emulator else {"CXX": compiler}),
    }
    run(sys.executable, "-m", "gt_aot", "build", model.root, "--prefix", tmp_path, env=env)
    libraries = (f"-L{tmp_path}/lib", "-lelementary_stencils", f"-Wl,-rpath,{tmp_path}/lib")
    source = Path(__file__).with_name("host.cpp")
    run(compiler, "-std=c++17", f"-I{tmp_path}/include", source, *libraries, cwd=tmp_path)
    for dtype in DTYPES:
        arguments = np.array([all_arguments(name, dtype) for name in NAMES])
        arguments.tofile(tmp_path / "arguments")
        run(*emulator, "./a.out", dtype, len(NAMES), arguments.shape[-1], cwd=tmp_path)
        results = np.fromfile(tmp_path / "results", dtype).reshape(arguments.shape)
        for name, given, (in_lanes, alone) in zip(NAMES, arguments, results, strict=True):
            assert in_lanes.tobytes() == alone.tobytes() == evaluate(name, *given).tobytes(), name
