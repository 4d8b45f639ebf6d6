"""Numbers stay formulas. Their types are known only as the step runs, as in Python."""

from __future__ import annotations

import ast
import contextlib
import enum
import functools
import math
import operator
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..python import step_paths
from . import calls, containers, objects
from .state import State
from .values import (
    UNKNOWN,
    Elements,
    Formatted,
    Input,
    Lazy,
    Library,
    Local,
    Raised,
    Symbol,
    Untraceable,
    Value,
    describe,
    is_array,
    is_constant,
    is_field,
    is_native,
    sample_of,
)

_OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_MEANINGS: dict[str, Callable[..., Any]] = {
    **{x: getattr(operator, x) for x in (*_OPERATORS.values(), "neg", "pos", "invert", "abs")},
    "truth": bool,
    "not_": operator.not_,
    "int": int,
    "float": float,
    "round": round,
    "item": lambda x: x.item(),
    "is_none": lambda x: x is None,
    "is_": operator.is_,
    "cast": lambda x, dtype: np.dtype(dtype).type(x),
    "math": lambda name, *given: getattr(math, name)(*given),
    "numpy": lambda name, *given: getattr(np, name)(*given),
}
_MAY_RAISE = ("truediv", "floordiv", "mod", "pow", "math", "int", "round")
_TRUTHS = ("truth", "not_", "is_none", "is_")


def apply(state: State, name: str, *operands: Value) -> Value:
    return state.spread(functools.partial(_apply, state, name), *operands)


def _apply(state: State, name: str, *operands: Value) -> Value:
    for each in operands if name not in ("is_none", "is_") else ():
        sample = sample_of(each)
        if isinstance(each, Elements) or is_field(sample) or (is_array(sample) and sample.ndim):
            raise Untraceable(
                f"it computes on {describe(each)} outside a stencil", "Move that into a stencil"
            )
        if not is_native(each):
            raise Untraceable(f"it computes on {describe(each)}, which is no real number")
    if all(map(is_constant, operands)) and name not in ("cast", "numpy"):
        try:
            return _constant(_MEANINGS[name](*operands))
        except (ArithmeticError, TypeError, ValueError) as error:
            raise Raised(type(error), str(error)) from None
    result = state.emit(name, *operands, sample=_sample(name, operands))
    result.is_truth, result.is_computed = name in _TRUTHS, True
    if name == "is_none":
        result.is_late = not isinstance(operands[0], Input) and result.is_late
    if name in _MAY_RAISE and not result.is_late:
        state.block[-1].is_needed = True  # type: ignore[union-attr]
    return result


def _constant(value: Any) -> Value:
    if not is_constant(value):
        raise Untraceable(f"a step has no {type(value).__name__} values")
    return value


def _sample(name: str, operands: tuple[Value, ...]) -> Any:
    samples = [sample_of(each) for each in operands]
    if name != "is_none":
        samples = [each.dtype.type(0) if is_array(each) else each for each in samples]
    if not any(each is UNKNOWN for each in samples):
        with contextlib.suppress(Exception), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _MEANINGS[name](*samples)
    return UNKNOWN


def binary(state: State, node: ast.operator, a: Value, b: Value) -> Value:
    if type(node) not in _OPERATORS:
        raise Untraceable("it multiplies matrices outside a stencil", "Move that into a stencil")
    name = _OPERATORS[type(node)]
    if isinstance(a, Formatted) or isinstance(sample_of(a), str):
        if name == "add":
            return Formatted([(a, -1, ""), (b, -1, "")])
        return _apply(state, name, literal(state, a), literal(state, b))
    for sequence, other in ((a, b), (b, a)):
        kind = containers.kind_of(state, sequence)
        if kind in ("tuple", "list") and name in ("add", "mul"):
            if name == "add":
                items = containers.items(state, a) + containers.items(state, b)
            else:
                items = containers.items(state, sequence) * containers.count(state, other)
            return tuple(items) if kind == "tuple" else containers.new(state, list, tuple(items))
        if kind == "dict" and name == "or_":
            return containers.new(
                state, dict, containers.pairs(state, a) | containers.pairs(state, b)
            )
    if isinstance(a, Library) and name == "or_":  # a union of types
        return (a, b)
    return _apply(state, name, a, b)


def truth(state: State, value: Value) -> Value:
    """A `bool`, or a symbol of one."""
    if isinstance(value, Symbol) and value.is_truth:
        return value
    return state.each(value, functools.partial(_truth, state))


def _truth(state: State, value: Value) -> Value:
    if is_native(value):
        return _apply(state, "truth", value)
    if isinstance(value, Formatted):
        return bool(literal(state, value))
    if containers.kind_of(state, value) or (isinstance(value, Lazy) and not value.is_iterator):
        return truth(state, containers.length(state, value))
    for name in ("__bool__", "__len__") if isinstance(value, Input | Local) else ():
        if objects.has(state, value, name):
            return truth(state, calls.call(state, objects.get(state, value, name), []))
    return negation(state, _is(state, value, None))


def negation(state: State, holds: Value) -> Value:
    return _apply(state, "not_", holds)


def any_of(state: State, tests: Iterable[Callable[[], Value]]) -> Value:
    """Each gives a truth value, and is made only if none before it has held."""
    holds: Value = False
    for each in tests:
        holds = state.branch(holds, lambda: True, each)
    return holds


def compare(state: State, node: ast.cmpop, a: Value, b: Value) -> Value:
    if isinstance(node, ast.IsNot | ast.NotIn):
        opposite = ast.Is() if isinstance(node, ast.IsNot) else ast.In()
        return negation(state, compare(state, opposite, a, b))
    if isinstance(node, ast.Is):
        return state.spread(functools.partial(_is, state), a, b)
    if isinstance(node, ast.In):
        return state.spread(functools.partial(containers.contains, state), b, a)
    if isinstance(node, ast.Eq | ast.NotEq):
        return state.spread(functools.partial(_equality, state, _OPERATORS[type(node)]), a, b)
    return apply(state, _OPERATORS[type(node)], a, b)


def equals(state: State, a: Value, b: Value) -> Value:
    return truth(state, compare(state, ast.Eq(), a, b))


def _is(state: State, a: Value, b: Value) -> Value:
    if a is b:
        return True
    if isinstance(a, Library) or isinstance(b, Library):
        a, b = (objects.pinned(state, each) for each in (a, b))
        return bool(a == b)
    if not any(isinstance(each, Symbol) for each in (a, b)):
        return is_constant(a) and type(a) is type(b) and a == b
    if not all(isinstance(each, Symbol) or is_constant(each) for each in (a, b)):
        return False
    if a is None or b is None:
        return _apply(state, "is_none", b if a is None else a)
    return _apply(state, "is_", a, b)


def _equality(state: State, name: str, a: Value, b: Value) -> Value:
    if any(isinstance(sample_of(each), np.dtype) for each in (a, b)):
        a, b = dtype_of(state, a), dtype_of(state, b)
    a, b = (literal(state, x) if isinstance(x, Formatted) else x for x in (a, b))
    if is_native(a) and is_native(b):
        return _apply(state, name, a, b)
    holds = _are_equal(state, a, b)
    return holds if name == "eq" else negation(state, holds)


def _are_equal(state: State, a: Value, b: Value) -> Value:
    kinds = containers.kind_of(state, a), containers.kind_of(state, b)
    if kinds[0] == kinds[1] and kinds[0] in ("tuple", "list"):
        first, second = containers.items(state, a), containers.items(state, b)
        differences = (
            lambda x=x, y=y: negation(state, equals(state, x, y))
            for x, y in zip(first, second, strict=False)
        )
        return len(first) == len(second) and negation(state, any_of(state, differences))
    if a is None or b is None or isinstance(a, Library) or isinstance(b, Library):
        return _is(state, a, b)
    for each in (x for x in (a, b) if isinstance(x, Input) and x.sample is None):
        return not state.assume(_is(state, each, None), f"that `{each.text}` is None")
    if isinstance(a, Input) and isinstance(b, Input):
        return truth(state, state.follow(a, "equals", b))
    if any(kinds) and (is_constant(a) or is_constant(b)):
        return False
    raise Untraceable(f"it compares {describe(a)} with {describe(b)}")


def dtype_of(state: State, value: Value) -> Value:
    """Its name, or a symbol of that."""
    if isinstance(value, Symbol) and isinstance(value.sample, np.dtype):
        return value
    known = literal(state, value) if is_native(value) else objects.pinned(state, value)
    if known is not None and not isinstance(known, Library | str):
        raise Untraceable(f"{describe(value)} is no dtype of NumPy's")
    return np.dtype(sample_of(known)).name


def literal(state: State, value: Value, what: str = "") -> Any:
    """A constant, by an assumption where need be."""
    if isinstance(value, Formatted):
        return "".join(x if isinstance(x, str) else _formatted(state, *x) for x in value.parts)
    if isinstance(value, tuple):
        return tuple(literal(state, each, what) for each in value)
    if not isinstance(value, Symbol) and not is_constant(value):
        raise Untraceable(f"{what or describe(value)} has to be a number or a text")
    return state.assume(value, what or ("" if isinstance(value, Input) else "a value"))


def _formatted(state: State, value: Value, conversion: int, form: Value) -> str:
    sample = sample_of(value)
    if isinstance(sample, enum.Enum) or (isinstance(value, Symbol) and isinstance(sample, float)):
        raise Untraceable(f"it needs the text of {describe(value)}")
    convert: Any = {ord("r"): repr, ord("s"): str, ord("a"): ascii}.get(conversion, lambda x: x)
    return format(convert(literal(state, value)), literal(state, form))


def extreme(state: State, operation: ast.cmpop, candidates: list[Value]) -> Value:
    """As `min` and `max`, which keep the first of equals."""
    if not candidates:
        raise Raised(ValueError, "an empty sequence has no least or greatest item")
    best = candidates[0]
    for each in candidates[1:]:
        is_better = truth(state, compare(state, operation, each, best))
        best = state.branch(is_better, lambda x=each: x, lambda x=best: x)  # type: ignore[misc]
    return best


def is_instance(state: State, value: Value, kind: Value) -> bool:
    if containers.kind_of(state, kind) == "tuple":
        return any(is_instance(state, value, each) for each in containers.items(state, kind))
    if isinstance(value, Input):
        named = objects.as_input(state, kind)
        return bool(state.fact(value, "is_instance", named))
    wanted = sample_of(kind)
    if isinstance(kind, Input):
        state.fact(kind, "identity")
    if isinstance(value, Symbol):
        if is_array(value.sample) and value.sample.ndim:
            return issubclass(np.ndarray, wanted)
        is_of_model = step_paths.identity(wanted).startswith("class ")
        if is_of_model and not issubclass(wanted, int | float | enum.Enum):
            return False
        raise Untraceable("it asks for the type of a value that the step has worked out")
    own = sample_of(value.kind) if isinstance(getattr(value, "kind", None), Input) else None
    return issubclass(own or getattr(value, "kind", type(value)), wanted)
