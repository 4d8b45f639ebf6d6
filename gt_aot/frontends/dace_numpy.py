"""Corrects the NumPy and `math` functions that DaCe's parser gets wrong, or makes of structs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import dace
from dace.frontend.python.nested_call import NestedCall
from dace.frontend.python.replacements import array_manipulation, pymath, reduction

_REAL_FUNCTIONS = ("exp", "sin", "cos", "sqrt", "log", "log10")
_reduce, _simple_call = reduction.reduce, pymath.simple_call


@contextmanager
def as_in_numpy() -> Iterator[None]:
    with (
        mock.patch.object(reduction, "reduce", _reduce_from_identity),
        mock.patch.object(reduction, "_argminmax", _position_of_extreme),
        mock.patch.object(pymath, "simple_call", _call_with_real_result),
    ):
        yield


def _reduce_from_identity(
    visitor: Any, sdfg: dace.SDFG, state: Any, join: Any, array: Any, *more: Any, **options: Any
) -> Any:
    """DaCe starts `all` from false, and `min` and `max` from the largest finite number."""
    dtype = getattr(sdfg.arrays.get(str(array)), "dtype", None)
    start = options.get("identity")
    if join == "lambda x, y: x and y":
        options["identity"] = 1
    elif dtype in (dace.float32, dace.float64) and abs(start or 0) == dace.dtypes.max_value(dtype):
        options["identity"] = math.copysign(math.inf, start or 0)
    return _reduce(visitor, sdfg, state, join, array, *more, **options)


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


def _position_of_extreme(
    visitor: Any,
    sdfg: dace.SDFG,
    state: Any,
    array: str,
    axis: int | None,
    func: str,
    result_type: dace.typeclass = dace.int32,
    return_both: bool = False,
) -> tuple[Callable[..., Any], Any]:
    """The first place that holds the extreme value or a NaN, by two plain reductions."""
    steps = NestedCall(visitor, sdfg, state)
    if axis is None:
        axis, array = 0, array_manipulation.flat(visitor, sdfg, state, array)
    shape = sdfg.arrays[array].shape
    axis %= len(shape)
    extreme = steps(getattr(reduction, f"_{func}"))(array, axis=axis)
    places, _ = sdfg.add_temp_transient(shape, result_type)
    index = [f"__i{dimension}" for dimension in range(len(shape))]
    others = ", ".join(each for each in index if each != index[axis]) or "0"
    steps.add_state().add_mapped_tasklet(
        "candidates",
        {each: f"0:{extent}" for each, extent in zip(index, shape, strict=True)},
        {
            "__value": dace.Memlet(f"{array}[{', '.join(index)}]"),
            "__best": dace.Memlet(f"{extreme}[{others}]"),
        },
        f"__out = {index[axis]} if __value == __best or __value != __value else {shape[axis]}",
        {"__out": dace.Memlet(f"{places}[{', '.join(index)}]")},
        external_edges=True,
    )
    first = steps(reduction._min)(places, axis=axis)
    return steps, (extreme, first) if return_both else first
