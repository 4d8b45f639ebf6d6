"""Corrects the types that DaCe's parser gives to some functions of NumPy and `math`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import dace
from dace.frontend.common.op_repository import Replacements
from dace.frontend.python.replacements import pymath

_REAL_FUNCTIONS = ("exp", "sin", "cos", "sqrt", "log", "log10")
_simple_call, _empty = pymath.simple_call, Replacements._rep["numpy.empty"]


@contextmanager
def as_in_numpy() -> Iterator[None]:
    with (
        mock.patch.object(pymath, "simple_call", _call_with_real_result),
        mock.patch.dict(Replacements._rep, {"numpy.empty": _empty_of_doubles_by_default}),
    ):
        yield


def _empty_of_doubles_by_default(
    visitor: Any, sdfg: dace.SDFG, state: Any, shape: Any, dtype: Any = dace.float64
) -> Any:
    return _empty(
        visitor, sdfg, state, shape if isinstance(shape, list | tuple) else [shape], dtype
    )


def _call_with_real_result(
    visitor: Any, sdfg: dace.SDFG, state: Any, operand: Any, name: str, restype: Any = None
) -> Any:
    """DaCe gives `math.sqrt(N)` the type of `N`."""
    if name in _REAL_FUNCTIONS:
        given = operand[0] if isinstance(operand, (list, tuple)) else operand
        kind = (
            sdfg.arrays[given] if isinstance(given, str) else dace.data.create_datadescriptor(given)
        )
        if kind.dtype.as_numpy_dtype().kind in "biu":
            restype = dace.float64
    return _simple_call(visitor, sdfg, state, operand, name, restype)
