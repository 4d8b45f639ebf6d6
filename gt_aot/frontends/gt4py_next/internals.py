"""All that this frontend takes from GT4Py's modules. GT4Py makes no promise about most of it."""

from __future__ import annotations

from typing import Any

import gt4py
import gt4py.next as gtx
from gt4py.next import common
from gt4py.next.ffront import decorator
from gt4py.next.ffront import field_operator_ast as foast
from gt4py.next.ffront import program_ast as past
from gt4py.next.type_system import type_specifications as types

from gt_aot.errors import StencilError
from gt_aot.signature import DTYPES

__all__ = ["Operator", "Program", "foast", "gtx", "past", "types"]

Operator = decorator.FieldOperator
Program = decorator.Program

_OLDEST, _NEWEST = (1, 2, 1), (1, 2, 3)


def check_version() -> None:
    if not _OLDEST <= tuple(gt4py.__version_info__.release[:3]) <= _NEWEST:
        oldest, newest = (".".join(map(str, each)) for each in (_OLDEST, _NEWEST))
        raise StencilError(
            f"gt-aot reads the programs of GT4Py {oldest} to {newest}, and {gt4py.__version__} is "
            f'installed. Put "gt4py>={oldest},<={newest}" in [build-system].requires'
        )


def syntax_of(definition: Any) -> tuple[Any, dict[str, Any]]:
    """The typed tree of a program or an operator, and what its names meant when it was defined."""
    if isinstance(definition, Program):
        return definition.past_stage.past_node, definition.past_stage.closure_vars
    return definition.foast_stage.foast_node, definition.foast_stage.closure_vars


def shift_along(dimension: Any, amount: float) -> tuple[str, str, int]:
    """The source, target and whole amount of `field(dimension + amount)`, which may stagger."""
    shift = common.connectivity_for_cartesian_shift(dimension, amount)
    return shift.codomain.value, shift.domain_dim.value, shift.offset


def dtype_of(declared: Any) -> str:
    """Of a scalar type or a field type."""
    element = getattr(declared, "dtype", declared)
    dtype = element.kind.name.lower() if isinstance(element, types.ScalarType) else None
    if dtype not in DTYPES:
        raise StencilError(f"it uses the type {declared}. Use fields and scalars of numbers")
    return str(dtype)
