"""Prints expressions, with only the brackets that C++ or a reader needs."""

from __future__ import annotations

import math
from typing import Protocol

from gt_aot.ir import linear, values
from gt_aot.ir.nodes import Const, Expr, Load, Op, Sum, Var

_TYPES = {
    "bool": "bool",
    "float32": "float",
    "float64": "double",
    "complex64": "gt_aot::complex<float>",
    "complex128": "gt_aot::complex<double>",
}
_SYMBOLS = {"and": "&&", "or": "||", "times": "*", "not": "!", "negate": "-"}
_LOOSE, _ADDED, _MULTIPLIED, _TIGHT = range(4)
_BINDING = {"+": _ADDED, "-": _ADDED, "*": _MULTIPLIED, "/": _MULTIPLIED, "times": _MULTIPLIED}


class Leaves(Protocol):
    def variable(self, variable: Var) -> str: ...

    def read(self, place: Load) -> str: ...

    def callee(self, function: str) -> str: ...

    def bounded(self, index: Op) -> str:
        """A `checked` or a `clamped` index."""


def type_name(dtype: str) -> str:
    return _TYPES.get(dtype, f"{dtype}_t")


def text(value: Expr, leaves: Leaves) -> str:
    """An integer may stand beside a sum or a comparison as it is, as in an offset or a loop."""
    return _operand(value, leaves, _ADDED if linear.is_integer(value) else _LOOSE)


def factor(value: Expr, leaves: Leaves) -> str:
    """An index, fit to stand in a 64-bit product."""
    return _operand(values.cast("int64", value), leaves, _MULTIPLIED)


def _operand(value: Expr, leaves: Leaves, least: int) -> str:
    printed, binding = _print(value, leaves)
    return printed if binding >= least else f"({printed})"


def _print(value: Expr, leaves: Leaves) -> tuple[str, int]:
    if isinstance(value, Const):
        printed = literal(value)
        return printed, _ADDED if printed.startswith("-") else _TIGHT
    if isinstance(value, Var):
        return leaves.variable(value), _TIGHT
    if isinstance(value, Load):
        return leaves.read(value), _TIGHT
    if isinstance(value, Sum):
        return _sum(value, leaves), _ADDED
    assert isinstance(value, Op)
    return _operation(value, leaves)


def _sum(value: Sum, leaves: Leaves) -> str:
    parts = [
        (
            scale,
            factor(term, leaves) if abs(scale) == 1 else f"{abs(scale)} * {factor(term, leaves)}",
        )
        for term, scale in sorted(value.terms, key=lambda each: each[1] < 0)
    ]
    if value.constant:
        parts.append((value.constant, str(abs(value.constant))))
    joined = "".join(f" {'-' if sign < 0 else '+'} {part}" for sign, part in parts)[3:]
    return joined if parts[0][0] > 0 else f"-{joined}"


def _operation(value: Op, leaves: Leaves) -> tuple[str, int]:
    name, arguments = value.name, value.arguments
    symbol = _SYMBOLS.get(name, name)
    if name in ("checked", "clamped"):
        return leaves.bounded(value), _TIGHT
    if name == "cast":
        if value.dtype == "bool":
            return (
                f"{_operand(arguments[0], leaves, _ADDED)} != {type_name(arguments[0].dtype)}(0)",
                _LOOSE,
            )
        return f"{type_name(value.dtype)}({text(arguments[0], leaves)})", _TIGHT
    if (
        name == "select"
        and value.dtype.startswith("float")
        and all(map(_is_at_hand, arguments[1:]))
    ):
        return f"gt_aot::blend({', '.join(text(each, leaves) for each in arguments)})", _TIGHT
    if name == "select":
        choice = "{} ? {} : {}".format(*(_operand(x, leaves, _ADDED) for x in arguments))
        is_narrow = value.dtype == "int64" and all(isinstance(x, Const) for x in arguments[1:])
        return (f"int64_t({choice})", _TIGHT) if is_narrow else (choice, _LOOSE)
    if name in ("not", "negate", "~"):
        return symbol + _operand(arguments[0], leaves, _TIGHT), _ADDED
    if name == "times":
        return " * ".join(factor(each, leaves) for each in arguments), _MULTIPLIED
    if name in _BINDING and not (name == "/" and linear.is_integer(value)):
        binding = _BINDING[name]
        left, right = (
            _operand(arguments[0], leaves, binding),
            _operand(arguments[1], leaves, binding + 1),
        )
        return f"{left} {symbol} {right}", binding
    if name in ("and", "or", "&", "|", "^") or name in values.COMPARISONS:
        if name in ("and", "or") and all(map(_is_at_hand, arguments[1:])):
            return f"bool({text(Op('bool', symbol[0], arguments), leaves)})", _TIGHT  # no branch
        least = _ADDED if name in values.COMPARISONS else _TIGHT
        return f" {symbol} ".join(_operand(each, leaves, least) for each in arguments), _LOOSE
    printed = [text(each, leaves) for each in arguments]
    if name == "integer_power":
        return (
            f"gt_aot::integer_power<{printed[1]}, {type_name(value.dtype)}>({printed[0]})",
            _TIGHT,
        )
    function = {"/": "truncated_div", "<<": "shift_left", ">>": "shift_right"}.get(name, name)
    operand = values.common_dtype(*arguments) if name in ("abs", "real", "imag") else None
    is_exact = linear.is_integer(value) and name != "exponent"
    explicit = f"<{type_name(operand or value.dtype)}>" if is_exact else ""
    return f"{leaves.callee(function)}{explicit}({', '.join(printed)})", _TIGHT


def _is_at_hand(value: Expr) -> bool:
    if isinstance(value, Op) and value.name in ("cast", "negate") and "float" in value.dtype:
        return _is_at_hand(value.arguments[0])
    return isinstance(value, (Const, Var)) or (isinstance(value, Load) and value.buffer.is_scalar)


def literal(constant: Const) -> str:
    value, dtype = constant.value, constant.dtype
    if dtype == "bool":
        return "true" if value else "false"
    if dtype.startswith("complex"):
        part = "float64" if dtype == "complex128" else "float32"
        real, imaginary = (literal(Const(part, each)) for each in (value.real, value.imag))
        return f"{type_name(dtype)}({real}, {imaginary})"
    if dtype.startswith("float"):
        number = float(value.real)
        if math.isfinite(number):
            return repr(number) + "f" * (dtype == "float32")
        special = "nan" if math.isnan(number) else "infinity"
        return f"{'-' * (number < 0)}gt_aot::{special}<{type_name(dtype)}>()"
    if value == -(2**63):
        return "INT64_MIN"
    if dtype in ("int32", "int64"):
        return str(value)
    return f"{type_name(dtype)}({value}{'u' * dtype.startswith('u')})"
