"""Spares DaCe's parser work that changes no value."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import dace
import sympy
from dace.sdfg import propagation


@contextmanager
def taken() -> Iterator[None]:
    with (
        # Each subscript copies its array's description, and SymPy's expressions are immutable.
        mock.patch.object(sympy.Basic, "__deepcopy__", lambda self, memo: self, create=True),
        mock.patch.object(propagation, "simplify", _simplify),
    ):
        yield


def _simplify(value: Any) -> Any:
    """A memlet's volume and bounds are mostly polynomials, which serve as they are."""
    value = sympy.sympify(value)
    is_plain = isinstance(value, sympy.Expr) and value.is_polynomial()
    return value if is_plain else dace.symbolic.simplify(value)
