"""The arguments of a `@dace.program` whose types its annotations leave to the call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

Places = tuple[tuple[int, str], ...]


def places(program: Any) -> Places:
    """The position and the name of each such parameter."""
    given = (x for name, x in program.signature.parameters.items() if name != program.objname)
    return tuple(
        (position, each.name)
        for position, each in enumerate(given)
        if each.default is each.empty and each.annotation in (each.empty, np.ndarray)
    )


def undeclared(
    wanted: Places, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> dict[str, Any]:
    return {
        name: arguments[position] if position < len(arguments) else keywords.get(name)
        for position, name in wanted
    }


def kind_of(value: Any) -> object:
    """Quick to take. Values of one kind have the same text in `with_rank`."""
    return (value.dtype, len(value.shape)) if hasattr(value, "shape") else type(value)


def with_shape(value: Any) -> str:
    """As `float64[10, 12]` or `int64`. For what is neither an array nor a number, its class."""
    if isinstance(value, bool | int | float | complex) and not hasattr(value, "shape"):
        return str(np.dtype(type(value)))
    if not hasattr(value, "shape") or not hasattr(value, "dtype"):
        return f"class {type(value).__name__}"
    return f"{value.dtype}{list(value.shape) or ''}"


def with_rank(text: str) -> str:
    """`float64[10, 12]` as `float64[:, :]`."""
    dtype, _, shape = text.partition("[")
    return f"{dtype}[{', '.join(':' for _ in shape.split(','))}]" if shape else dtype
