"""What the dispatcher asks of Python as it turns objects into a step's values, and back."""

from __future__ import annotations

import enum
import sys
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import foreign

# As in dispatcher/step_values.hpp
_OPAQUE, _NAMED, _FIELD, _FOREIGN, _UNSUITED = 0, -1, -2, -3, -4
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_DTYPES = ("bool", *_INTEGERS, "float32", "float64")
_PROTOCOLS = ("__array_interface__", "__cuda_array_interface__", "__dlpack__", "__buffer__")


def role(value: Any) -> int:
    """The same for all of its type. An unsuited one makes the step run as written."""
    kind = type(value)
    if isinstance(value, np.generic) and value.dtype.name in _DTYPES:
        return _DTYPES.index(value.dtype.name) + 1
    if isinstance(value, enum.Enum | np.dtype):
        return _NAMED
    if kind.__module__.startswith("gt4py.next") and hasattr(value, "_ndarray"):
        return _FIELD
    if isinstance(value, float | complex | np.generic) or foreign.is_labelled(value):
        return _UNSUITED
    if hasattr(kind, "__gt_origin__") or hasattr(kind, "__gt_dims__"):
        return _OPAQUE
    return _FOREIGN if any(hasattr(kind, each) for each in _PROTOCOLS) else _OPAQUE


def name(value: Any) -> str:
    if isinstance(value, np.dtype):
        return value.name
    return f"{type(value).__qualname__}.{value._name_}"


def view(
    dtype: Any,
    address: int,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    is_read_only: int,
    is_on_gpu: int,
    owner: object,
) -> Any:
    if is_on_gpu:
        cupy = sys.modules["cupy"]
        memory = cupy.cuda.UnownedMemory(address, 0, owner)
        return cupy.ndarray(shape, dtype, cupy.cuda.MemoryPointer(memory, 0), strides)
    if not address:
        return np.empty(shape, dtype)
    layout = {"shape": shape, "strides": strides, "typestr": dtype.str, "version": 3}
    interface = {**layout, "data": (address, bool(is_read_only))}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))


def copy_of_cell(dtype: Any, address: int, gpu: int, stream: int) -> Any:
    """A number on the GPU stays there, as an array with no dimensions."""
    copy = foreign.empty_on_gpu("a step", (), dtype, "C", gpu, stream)
    runtime = sys.modules["cupy"].cuda.runtime
    runtime.memcpyAsync(
        copy.data.ptr, address, dtype.itemsize, runtime.memcpyDeviceToDevice, stream
    )
    return copy
