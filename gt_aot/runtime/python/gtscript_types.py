"""The types of a GTScript stencil as text, which is the same under each version of GT4Py."""

from __future__ import annotations

import builtins
import contextlib
import re
import sys
from collections.abc import Mapping
from types import FunctionType
from typing import Any

import numpy as np

_FIELD = re.compile(r"Field\[([IJK]*), (\w+)((?:, \d+)*)\]")
_PYTHONS_OWN = (bool, int, float)
"""Their size follows the precision of literals."""


def spell_type(value: Any) -> str | None:
    """As `float32`, or as `Field[IJ, float64, 3]` with its data dimensions. None for no type."""
    if is_field(value):
        axes = "".join(each.name for each in value.axes)
        return f"Field[{', '.join(map(str, (axes, value.dtype, *(value.data_dims or ()))))}]"
    if any(value is each for each in _PYTHONS_OWN):
        return str(value.__name__)
    if isinstance(value, np.dtype | tuple) or (
        isinstance(value, type) and issubclass(value, np.generic)
    ):
        with contextlib.suppress(TypeError, ValueError):
            dtype = np.dtype(value)
            return f"{dtype.shape or ''}{dtype.base}"
    return None


def read_type(text: str) -> Any:
    """The inverse of `spell_type`. Other text raises TypeError or ValueError."""
    if found := _FIELD.fullmatch(text):
        gtscript = sys.modules["gt4py.cartesian.gtscript"]
        axes = tuple(getattr(gtscript, each) for each in found[1])
        sizes = tuple(map(int, re.findall(r"\d+", found[3])))
        return gtscript._FieldDescriptor(np.dtype(found[2]), axes, sizes)
    if text in ("bool", "int", "float"):
        return getattr(builtins, text)
    return np.dtype(text) if np.dtype(text).shape else np.dtype(text).type


def is_field(value: object) -> bool:
    return type(value).__name__ == "_FieldDescriptor"


def resolved(annotation: Any, function: FunctionType, dtypes: Mapping[Any, Any]) -> Any:
    """What `gtscript.stencil` makes of it, as far as `dtypes` and the globals tell."""
    if isinstance(annotation, str):
        if annotation in dtypes:
            return dtypes[annotation]
        with contextlib.suppress(Exception):
            return resolved(eval(annotation, function.__globals__), function, dtypes)
    elif is_field(annotation) and isinstance(annotation.dtype, str) and annotation.dtype in dtypes:
        return type(annotation)(dtypes[annotation.dtype], annotation.axes, annotation.data_dims)
    return annotation


def field_types_in_scope(function: FunctionType) -> dict[str, Any]:
    """A stencil factory passes these as `dtypes`, so that temporaries can be declared with them."""
    return {name: each for name, each in function.__globals__.items() if is_field(each)}


def spell_dtypes(
    dtypes: Mapping[Any, Any], text: str, precision: tuple[int, int]
) -> dict[str, str]:
    """Those that can matter to the functions with this text. `precision` is of ints and floats.

    A key that is a class, as in `{float: np.float32}`, types the literals and externals of it.
    """
    implied = {"class int": f"int{precision[0]}", "class float": f"float{precision[1]}"}
    spelt = {
        f"class {key.__name__}" if isinstance(key, type) else key: spell_type(each)
        for key, each in dtypes.items()
        if isinstance(key, type) or re.search(rf"""['"\[ ]{re.escape(key)}['"\],]""", text)
    }
    return {key: x for key, x in sorted(spelt.items()) if x and x != implied.get(key)}


def read_dtypes(spelt: Mapping[str, str]) -> dict[Any, Any]:
    return {
        read_type(key.removeprefix("class ")) if key.startswith("class ") else key: read_type(each)
        for key, each in spelt.items()
    }


def layout_of(storage_info: Mapping[str, Any]) -> tuple[str, ...]:
    """The axes of a backend's allocator, fastest first."""
    ranks = dict(zip("IJK", storage_info["layout_map"](("I", "J", "K")), strict=True))
    return tuple(sorted(ranks, key=lambda axis: -ranks[axis]))
