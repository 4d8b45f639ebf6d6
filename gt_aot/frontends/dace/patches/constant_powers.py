"""DaCe's parser works out a power of two constants with Python's `**`, which is the platform's.

With `math = "portable"` it gets the bits that a kernel would. This follows `elementary/power.hpp`
step by step, with that header's constants.
"""

from __future__ import annotations

import functools
import math
import re
from contextlib import AbstractContextManager
from fractions import Fraction
from pathlib import Path
from typing import Any
from unittest import mock

from dace.frontend.python.replacements import operators

import gt_aot

_HEADER = Path(gt_aot.__file__).parent / "runtime/native/include/gt_aot/elementary/constants.hpp"
_fold = operators._const_const_binop


def portable() -> AbstractContextManager[object]:
    return mock.patch.object(operators, "_const_const_binop", _fold_portably)


def _fold_portably(
    visitor: Any, sdfg: Any, state: Any, x: Any, y: Any, name: str, sign: str
) -> Any:
    """A whole exponent is left alone, and so is a result at the ends of the range."""
    result = _fold(visitor, sdfg, state, x, y, name, sign)
    if name == "Pow" and isinstance(result, float) and y % 1 and 1e-300 < result < 1e300:
        return type(result)(power(float(x), float(y)))
    return result


def power(x: float, y: float) -> float:
    """Of a positive base, to an exponent that is not whole."""
    root = math.sqrt(x)
    roots = {0.5: root, 0.25: math.sqrt(root), 0.125: math.sqrt(math.sqrt(root))}
    roots |= {-0.5: 1 / root, 1.5: x * root}
    return roots[y] if y in roots else _exp(*_times(*_log(x), y))


def _log(x: float) -> tuple[float, float]:
    fraction, e = math.frexp(x)
    f, e = (2 * fraction - 1, e - 1) if fraction < _number("sqrt_half") else (fraction - 1, e)
    factor = 1 / (f / 2 + 1)
    u = f * factor
    u_low = _fma(-u, f / 2, f - u) * factor
    square, square_low = _times(u, 0, u)
    series = _series("long_log", square)
    high = _fma(square, series, _number("twelfth_high"))
    low = _fma(square, series, _number("twelfth_high") - high) + _number("twelfth_low")
    cube, cube_low = _times(square, square_low, u)
    tail, tail_low = _times(cube, cube_low, high)
    tail_low = _fma(cube, _fma(square_low, series, low), tail_low)
    slope = _fma(_fma(square, 1 / 15.5, 0.25), square, 1)
    log, log_low = _fast_two_sum(u, tail)
    total, total_low = _fast_two_sum(e * _number("short_ln2_high"), log)
    log_low += u_low * slope + tail_low
    return total, total_low + _fma(e, _number("short_ln2_low"), log_low)


def _exp(high: float, low: float) -> float:
    k = round(Fraction(high) * Fraction(_number("log2_of_e_high")))
    high, low = _fma(-k, _number("ln2_high"), high), _fma(-k, _number("ln2_low"), low)
    r = high + low
    start, start_low = _fast_two_sum(1, high)
    return math.ldexp(start + _fma(r * r, _series("exp", r), start_low + low), k)


def _fma(a: float, b: float, c: float) -> float:
    return float(Fraction(a) * Fraction(b) + Fraction(c))


def _times(high: float, low: float, factor: float) -> tuple[float, float]:
    return high * factor, _fma(low, factor, _fma(high, factor, -high * factor))


def _fast_two_sum(larger: float, smaller: float) -> tuple[float, float]:
    return larger + smaller, (larger - (larger + smaller)) + smaller


def _series(name: str, x: float) -> float:
    constant, *rest = _numbers_after(f"double {name}_series")
    odd, even = (
        functools.reduce(lambda sum_, term: _fma(sum_, x * x, term), reversed(rest[first::2]))
        for first in (0, 1)
    )
    return _fma(_fma(even, x, odd), x, constant)


def _number(name: str) -> float:
    return _numbers_after(f"T {name} =")[0]


@functools.cache
def _numbers_after(text: str) -> list[float]:
    statement = _HEADER.read_text("utf-8").partition(text)[2].partition(";")[0]
    return list(map(float.fromhex, re.findall(r"-?0x[0-9a-f.]+p[+-]\d+", statement)))
