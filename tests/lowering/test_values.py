"""Special values, fixed values, and sizes at the limits."""

import ctypes
import platform

import numpy as np
import pytest


@pytest.fixture
def corners(model):
    return model.shims("corners")


def test_nan_passes_through_extremes_as_in_numpy(corners, target):
    u, v = np.array([1.0, np.nan, 3.0, np.nan]), np.array([2.0, 1.0, np.nan, np.nan])
    expected = (np.maximum(u, v), np.minimum(u, v), np.fmax(u, v), np.max(u))
    for got, wanted in zip(target.call(corners.extremes, u, v), expected, strict=True):
        np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("place", [0, 9, 49_999, 100_002])
def test_a_nan_in_any_lane_or_thread_is_the_maximum(corners, target, place):
    u = np.random.default_rng(place).uniform(-2, -1, 100_003)
    assert target.call(corners.extremes, u, u)[3] == u.max()
    u[place] = np.nan
    assert np.isnan(target.call(corners.extremes, u, u)[3])


def test_strict_mode_does_not_contract(corners, target):
    a, b, c = (np.full(100, each) for each in (1 + 2.0**-27, 1 - 2.0**-27, -1.0))
    assert not target.call(corners.fused_multiply, a, b, c).any()


def test_integer_division_never_traps(corners, target):
    a, b = np.array([7, -7, 5, -(2**31)], np.int32), np.array([-2, 2, 0, -1], np.int32)
    quotient, remainder = target.call(corners.divide, a, b)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal([quotient, remainder], [a // b, a % b])


@pytest.mark.parametrize("clip", [True, False])
@pytest.mark.parametrize("passes", [0, 1, 2, 3])
def test_variants_and_the_generic_body_agree_with_numpy(corners, target, clip, passes):
    u = np.array([0.25, 1.0, 2.0])
    expected = np.minimum(u * 2**passes, 3.0) if clip else u * 2**passes
    target.call(corners.limited, u, clip, passes)
    np.testing.assert_array_equal(u, expected)


@pytest.mark.parametrize("size", [2**45, 2**62])
def test_no_memory_changes_nothing(corners, target, size):
    u = np.ones(4)
    with pytest.raises(MemoryError, match="hungry"):
        target.call(corners.hungry, u, M=size)
    assert u.tolist() == [1.0] * 4
    target.call(corners.hungry, u, M=6)
    assert u.tolist() == [1.0, 1.0, 0.0, 0.0]


@pytest.mark.parametrize("size", [0, 1, 255, 257, 3_000_001])
def test_sum_of_any_length(corners, target, size):
    out = np.ones(1)
    target.call(corners.total, np.arange(size, dtype=float), out)
    assert out[0] == size * (size - 1) // 2


@pytest.mark.parametrize("shape", [(4_300_000, 1, 1), (1, 1_100_000, 17), (3, 0, 5), (0, 0, 0)])
def test_long_and_empty_domains(corners, target, shape):
    u = np.random.default_rng(0).random(shape)
    out = np.zeros(shape)
    target.call(corners.scale, u, out)
    np.testing.assert_array_equal(out, 2.0 * u)


def test_a_branch_that_is_not_taken_raises_no_floating_point_exception(model):
    libm, inexact = ctypes.CDLL("libm.so.6"), {"x86_64": 0x20, "aarch64": 0x10}[platform.machine()]
    u, v, out = np.array([[0.0, -1.0, 1.0] * 8]), np.zeros((1, 24)), np.zeros((1, 24))
    stencil = model.shims("constructs").short_branches
    libm.feclearexcept(0x3F)
    stencil(u, v, out)
    assert libm.fetestexcept(0x3D) & ~inexact == 0
    assert out[0, :3].tolist() == [-1, -1, 0]


def test_an_outer_of_columns_that_only_dace_takes_for_a_matrix(corners, target):
    places, masses = np.arange(10.0).reshape(5, 2) ** 2, np.arange(5.0)
    expected = np.subtract.outer(places[:, 0], places[:, 0]) @ masses
    np.testing.assert_array_equal(target.call(corners.pulled, places, masses), expected)
