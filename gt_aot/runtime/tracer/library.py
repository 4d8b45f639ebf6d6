"""The functions of Python, NumPy and GT4Py that a step may call. CuPy's count as NumPy's."""

from __future__ import annotations

import ast
import functools
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from . import arithmetic, arrays, calls, containers, objects, stencils
from .arithmetic import apply, literal, truth
from .state import State
from .values import (
    UNKNOWN,
    Elements,
    Formatted,
    Generator,
    Intrinsic,
    Lazy,
    Library,
    Local,
    Partial,
    Raised,
    Symbol,
    Untraceable,
    Value,
    describe,
    is_array,
    sample_of,
)

Function = Callable[..., Value]

_ELEMENTARY = (
    *("sqrt", "exp", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "sinh", "cosh"),
    *("tanh", "fabs", "floor", "ceil", "trunc", "isnan", "isinf", "isfinite", "copysign"),
)
_OF_MATH = (*_ELEMENTARY, "asin", "acos", "atan", "atan2", "pow", "fmod")
_OF_NUMPY = (*_ELEMENTARY, "arcsin", "arccos", "arctan", "arctan2", "maximum", "minimum", "power")
_DTYPES = (
    "bool",
    "float32",
    "float64",
    *(f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)),
)

_FUNCTIONS: dict[str, Function] = {}


def find(state: State, function: Library) -> Intrinsic:
    if function.name not in _FUNCTIONS:
        raise Untraceable(f"it calls {describe(function)}")
    return Intrinsic(functools.partial(_FUNCTIONS[function.name], state))


def _as(*names: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        _FUNCTIONS.update(dict.fromkeys(names, function))
        return function

    return register


def _of_math(name: str) -> Function:
    return lambda state, *given: apply(state, "math", name, *given)


def _of_numpy(name: str) -> Function:
    def run(state: State, *given: Value, dtype: Value = None) -> Value:
        if dtype is not None:
            given = tuple(apply(state, "cast", x, arithmetic.dtype_of(state, dtype)) for x in given)
        return apply(state, "numpy", name, *given)

    return run


def _cast(dtype: str) -> Function:
    return lambda state, x: apply(state, "cast", float(x) if isinstance(x, str) else x, dtype)


def _reduction(name: str) -> Function:
    return lambda state, a, axis=None: arrays.reduce(state, name, a, axis)


def _ignored(state: State, *arguments: Value, **keywords: Value) -> None:
    pass


def _nothing_around(state: State, *arguments: Value, **keywords: Value) -> Generator:
    return Generator(lambda inside, _: inside(arguments[0] if arguments else None), True)


_FUNCTIONS.update(
    {f"math.{name}": _of_math(name) for name in _OF_MATH}
    | {f"numpy.{name}": _of_numpy(name) for name in _OF_NUMPY}
    | {f"numpy.{name}": _cast(name) for name in _DTYPES}
    | {f"numpy.{name}": _reduction(name.replace("am", "m")) for name in ("amax", "amin")}
    | {f"numpy.{name}": _reduction(name) for name in arrays.REDUCTIONS}
    | {f"logging.{name}": _ignored for name in ("debug", "info", "warning", "error")}
    | {
        "builtins.bool": truth,
        "builtins.int": lambda state, x: apply(state, "int", x),
        "builtins.float": lambda state, x: apply(state, "float", x),
        "builtins.round": lambda state, x: apply(state, "round", x),
        "builtins.pow": lambda state, x, y: apply(state, "pow", x, y),
        "builtins.divmod": lambda s, x, y: (apply(s, "floordiv", x, y), apply(s, "mod", x, y)),
        "builtins.len": containers.length,
        "builtins.slice": lambda state, *parts: slice(*parts),
        "builtins.str": lambda state, x: Formatted([(x, ord("s"), "")]),
        "builtins.repr": lambda state, x: Formatted([(x, ord("r"), "")]),
        "builtins.type": lambda s, x: s.each(x, functools.partial(objects.type_of, s)),
        "builtins.setattr": lambda s, x, name, value: objects.assign(s, x, literal(s, name), value),
        "builtins.tuple": lambda state, items=(): tuple(containers.items(state, items)),
        "builtins.iter": lambda state, items: Lazy(containers.lazy_items(state, items), True),
        "builtins.reversed": lambda s, items: Lazy(containers.lazy_items(s, items)[::-1], True),
        "functools.partial": lambda state, f, /, *given, **named: Partial(f, given, named),
        "typing.cast": lambda state, kind, value: value,
        "contextlib.nullcontext": _nothing_around,
        "numpy.errstate": _nothing_around,
        "numpy.array_namespace": lambda state, *given: Library("module numpy", np),
        "numpy.get_array_module": lambda state, *given: Library("module numpy", np),
        "numpy.ravel": lambda state, a, order="C": arrays.elements(state, a),
        "numpy.transpose": arrays.transpose,
        "numpy.shape": arrays.shape,
        "numpy.copy": lambda state, a, order="K": arrays.copy(state, a, None, order),
        "numpy.array": lambda state, a, dtype=None, order="K": arrays.copy(state, a, dtype, order),
        "numpy.copyto": lambda state, dst, src: arrays.assign(state, dst, ..., src),
        "dace.unroll": lambda state, items: items,
        "dace.nounroll": lambda state, items: items,
        "gt4py.next.domain": lambda state, ranges: ranges,
    }
)


@_as("builtins.abs", "numpy.absolute")
def _absolute(state: State, value: Value) -> Value:
    sample = sample_of(value)
    if isinstance(value, Elements) or (is_array(sample) and sample.ndim):
        return arrays.elements(state, value, is_absolute=True)
    return apply(state, "abs", value)


@_as("numpy.asarray")
def _as_array(state: State, array: Value) -> Value:
    if not is_array(sample_of(array)):
        raise Untraceable(f"it makes an array from {describe(array)}", "Make that before the step")
    return arrays.index(state, array, ...)


@_as("builtins.min")
def _least(state: State, first: Value, /, *others: Value) -> Value:
    candidates = [first, *others] if others else containers.items(state, first)
    return arithmetic.extreme(state, ast.Lt(), candidates)


@_as("builtins.max")
def _greatest(state: State, first: Value, /, *others: Value) -> Value:
    candidates = [first, *others] if others else containers.items(state, first)
    return arithmetic.extreme(state, ast.Gt(), candidates)


@_as("builtins.sum")
def _sum(state: State, items: Value, /, start: Value = 0) -> Value:
    terms = containers.items(state, items)
    if len(terms) > 2 and any(type(sample_of(each)) is float for each in terms):
        raise Untraceable("`sum` rounds differently in each version of Python", "Use `+`")
    return functools.reduce(functools.partial(apply, state, "add"), terms, start)


def _search(wanted: bool) -> Function:
    def run(state: State, items: Value, /) -> Value:
        key = containers.new(state, list), "found"
        state.heap[key] = False

        def look(item: Value) -> None:
            holds = truth(state, item)
            state.heap[key] = holds if wanted else arithmetic.negation(state, holds)

        containers.for_each(state, items, look, lambda: state.heap[key])
        return state.heap[key] if wanted else arithmetic.negation(state, state.heap[key])

    return run


_FUNCTIONS.update({"builtins.any": _search(True), "builtins.all": _search(False)})


@_as("builtins.range")
def _range(state: State, *given: Value) -> Lazy:
    start, stop, step = (*((0,) if len(given) == 1 else ()), *given, 1)[:3]
    stride = containers.count(state, step, "the step of a `range`")
    span = stop if start == 0 else apply(state, "sub", stop, start)
    passes = len(range(0, containers.count(state, span, "the length of a `range`"), stride))
    first = apply(state, "int", start)
    containers.count(state, passes)
    return Lazy([functools.partial(apply, state, "add", first, n * stride) for n in range(passes)])


def _together(parts: tuple[Callable[[], Value], ...]) -> Callable[[], Value]:
    return lambda: tuple(each() for each in parts)


@_as("builtins.zip")
def _zip(state: State, *iterables: Value, strict: Value = False) -> Lazy:
    columns = [containers.lazy_items(state, each) for each in iterables]
    if literal(state, strict) and len(set(map(len, columns))) > 1:
        raise Raised(ValueError, "the arguments of `zip` differ in length")
    return Lazy([_together(row) for row in zip(*columns, strict=False)], is_iterator=True)


@_as("builtins.enumerate")
def _enumerate(state: State, iterable: Value, start: Value = 0) -> Lazy:
    items = containers.lazy_items(state, iterable)
    numbers = (functools.partial(apply, state, "add", start, n) for n in range(len(items)))
    return Lazy([_together(row) for row in zip(numbers, items, strict=True)], is_iterator=True)


@_as("builtins.map")
def _map(state: State, function: Value, /, *iterables: Value) -> Lazy:
    def result(row: Callable[[], Value]) -> Value:
        return calls.call(state, function, row())

    return Lazy([functools.partial(result, row) for row in _zip(state, *iterables).items], True)


@_as("builtins.sorted")
def _sorted(state: State, items: Value, /) -> Local:
    known = sorted(literal(state, tuple(containers.items(state, items)), "what is sorted"))
    return containers.new(state, list, tuple(known))


@_as("builtins.list")
def _list(state: State, items: Value = (), /) -> Local:
    made = containers.new(state, list, ())
    containers.extend(state, made, items)
    return made


@_as("builtins.dict")
def _dict(state: State, source: Value = (), /, **more: Value) -> Local:
    made = containers.new(state, dict, {})
    calls.call(state, objects.get(state, made, "update"), [source], more)
    return made


@_as("types.SimpleNamespace")
def _namespace(state: State, /, **members: Value) -> Local:
    made = containers.new(state, types.SimpleNamespace)
    for name, value in members.items():
        objects.assign_plain(state, made, name, value)
    return made


@_as("builtins.isinstance")
def _is_instance(state: State, value: Value, kind: Value, /) -> Value:
    return state.each(value, lambda each: arithmetic.is_instance(state, each, kind))


@_as("builtins.hasattr")
def _has_attribute(state: State, owner: Value, name: Value, /) -> Value:
    def test(each: Value) -> Value:
        found = objects.has(state, each, literal(state, name))
        if found is not True and objects.has(state, each, "__getattr__"):
            raise Untraceable(f"{describe(each)} makes up its attributes")
        return found

    return state.each(owner, test)


@_as("builtins.getattr")
def _attribute(state: State, owner: Value, name: Value, default: Value = UNKNOWN, /) -> Value:
    def read(key: Value) -> Value:
        holds = default is UNKNOWN or truth(state, _has_attribute(state, owner, key))
        return state.branch(
            holds, lambda: objects.get(state, owner, literal(state, key)), lambda: default
        )

    return state.each(name, read)


def _filled(state: State, array: Symbol, value: Any) -> Symbol:
    if value is not None:
        state.effect("assign", array, value)
    return array


def _new_array(value: Any) -> Function:
    def run(state: State, shape: Value, dtype: Value = None, order: Value = "C") -> Value:
        sizes = containers.items(state, shape) if containers.kind_of(state, shape) else [shape]
        return _filled(state, arrays.allocate(state, [(0, x) for x in sizes], dtype, order), value)

    return run


def _new_like(value: Any) -> Function:
    def run(state: State, a: Value, dtype: Value = None, order: Value = "K") -> Value:
        return _filled(state, arrays.allocate_like(state, a, dtype, order), value)

    return run


def _new_field(value: Any) -> Function:
    """It lies on the step's device, whichever allocator is named."""

    def run(state: State, domain: Value, dtype: Value = None, **placement: Value) -> Value:
        if isinstance(domain, arrays.DomainOf):
            made = arrays.allocate_like(state, domain.field, dtype or "float64", "F")
        else:
            ranges = stencils.ranges(state, domain)
            made = arrays.allocate(state, [*ranges.values()], dtype, "F", tuple(ranges))
        return _filled(state, made, value)

    return run


for _name, _value in (("empty", None), ("zeros", 0), ("ones", 1)):
    _FUNCTIONS[f"numpy.{_name}"] = _new_array(_value)
    _FUNCTIONS[f"numpy.{_name}_like"] = _new_like(_value)
    _FUNCTIONS[f"gt4py.next.{_name}"] = _new_field(_value)


def _dtype_for(state: State, value: Value, dtype: Value) -> Value:
    return state.emit("dtype", value, sample=np.dtype(float)) if dtype is None else dtype


@_as("numpy.full")
def _full(
    state: State, shape: Value, fill_value: Value, dtype: Value = None, order: Value = "C"
) -> Value:
    return _new_array(fill_value)(state, shape, _dtype_for(state, fill_value, dtype), order)


@_as("numpy.full_like")
def _full_like(state: State, a: Value, fill_value: Value, dtype: Value = None) -> Value:
    return _new_like(fill_value)(state, a, dtype)


@_as("gt4py.next.full")
def _full_field(
    state: State, domain: Value, fill_value: Value, dtype: Value = None, **placement: Value
) -> Value:
    return _new_field(fill_value)(state, domain, _dtype_for(state, fill_value, dtype))
