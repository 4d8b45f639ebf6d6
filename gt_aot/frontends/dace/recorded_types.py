"""Types for the parameters that have no annotation, from the shapes that a recorded run passed.

DaCe's JIT compiles those very shapes. A build wants symbols, but DaCe can parse `a + b` only if it
knows which sizes agree. So the guesses go from the one that serves the most calls to the narrowest.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import dace
import numpy as np

from gt_aot.errors import StencilError

_TYPE = re.compile(r"(\w+)(?:\[(\d+(?:, \d+)*)\])?")
_WIDEST_HALO = 8
"""Sizes that differ by more are taken to be unrelated."""

_Size = Callable[[str, int, int], tuple[object, int]]
"""From a parameter, an axis counted from the last and an extent, to a symbol and an offset."""


def guesses(types: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    parsed = {name: _parse(name, text) for name, text in types.items()}
    extents = sorted({each for _, shape in parsed.values() for each in shape if each > 1})
    least: dict[int, int] = {}
    for each in extents:
        least[each] = next((x for x in least.values() if each - x <= _WIDEST_HALO), each)
    on_axis = {(len(s) - d, x) for _, s in parsed.values() for d, x in enumerate(s) if x > 1}

    def near(axis: int, extent: int) -> int:
        return min(x for own, x in on_axis if own == axis and least[x] == least[extent])

    rules: list[_Size] = [
        lambda name, axis, extent: ((name, axis), 0),
        lambda name, axis, extent: ((axis, extent), 0),
        lambda name, axis, extent: (extent, 0),
        lambda name, axis, extent: ((axis, near(axis, extent)), extent - near(axis, extent)),
        lambda name, axis, extent: (least[extent], extent - least[extent]),
        lambda name, axis, extent: (None, extent),
    ]
    tried = set()
    for rule in rules:
        guess = _annotations(parsed, rule)
        if (spelt := repr(guess)) not in tried:
            tried.add(spelt)
            yield guess


def _annotations(parsed: Mapping[str, tuple[Any, list[int]]], rule: _Size) -> dict[str, Any]:
    """An extent of 1 broadcasts, so it stays."""
    symbols: dict[object, Any] = {None: 0}

    def size(name: str, axis: int, extent: int) -> Any:
        key, offset = rule(name, axis, extent) if extent > 1 else (None, extent)
        symbol = dace.symbol(f"{name}_size_{len(parsed[name][1]) - axis}", dace.int64)
        return symbols.setdefault(key, symbol) + offset

    return {
        name: dtype[tuple(size(name, len(shape) - d, x) for d, x in enumerate(shape))]
        if shape
        else dtype
        for name, (dtype, shape) in parsed.items()
    }


def _parse(name: str, text: str) -> tuple[Any, list[int]]:
    found = _TYPE.fullmatch(text)
    if not found or not isinstance(getattr(dace, found[1], None), dace.typeclass):
        raise StencilError(
            f"the recorded run passed `{name}` a {text}, which is neither an array nor a number. "
            "Make that a global, or give the parameter a default"
        )
    return dace.typeclass(np.dtype(found[1]).type), [*map(int, re.findall(r"\d+", found[2] or ""))]
