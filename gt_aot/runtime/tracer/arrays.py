"""Views, fills, copies, whole reductions and temporaries. All else belongs in a stencil."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import arithmetic, containers, objects
from .state import State
from .values import (
    UNKNOWN,
    Choice,
    Elements,
    FieldSample,
    Input,
    Intrinsic,
    Library,
    Raised,
    Symbol,
    Untraceable,
    Value,
    describe,
    is_array,
    is_field,
    is_native,
    is_number,
    sample_of,
)

REDUCTIONS = ("max", "min", "sum", "mean", "any", "all")
_IN_A_STENCIL = "Move that into a stencil"


@dataclass(eq=False)
class DomainOf:
    field: Symbol


def is_result(value: Value) -> bool:
    """Whether it is what a DaCe program returns. Only the build knows what that is."""
    return type(value) is Symbol and value.sample is UNKNOWN and value.is_temporary


def _blank(array: Value) -> Any:
    """An array of its shape that takes no memory."""
    sample = sample_of(array)
    sample = sample.ndarray if is_field(sample) else sample
    return (
        np.broadcast_to(np.zeros((), sample.dtype), sample.shape) if is_array(sample) else UNKNOWN
    )


def _derived(state: State, name: str, array: Symbol, *more: Value, sample: Any) -> Symbol:
    result = state.emit(name, array, *more, sample=sample)
    result.is_temporary = array.is_temporary
    return result


def _attempt(work: Callable[[], Any]) -> Any:
    with contextlib.suppress(Exception):
        return work()
    return UNKNOWN


def rank(state: State, array: Symbol) -> int:
    found = state.emit("rank", array, sample=_attempt(lambda: _blank(array).ndim))
    found.is_late = found.is_late and not isinstance(array, Input)
    if found.is_late and found.sample is not UNKNOWN:
        return int(found.sample)  # of one of two arrays, whose extents are checked as they are read
    return int(state.assume(found, f"the rank of {describe(array)}"))


def extent(state: State, array: Symbol, axis: int) -> Symbol:
    return state.emit("extent", array, axis, sample=_attempt(lambda: _blank(array).shape[axis]))


def shape(state: State, array: Symbol) -> tuple[Value, ...]:
    return tuple(extent(state, array, axis) for axis in range(rank(state, array)))


def attribute(state: State, array: Value, name: str) -> Value:
    if name in REDUCTIONS and not is_field(sample_of(array)):
        return Intrinsic(functools.partial(reduce, state, name, array))
    if name in ("ravel", "flatten"):
        return Intrinsic(lambda order="C": elements(state, array))
    if name == "reshape":
        return Intrinsic(functools.partial(_reshape, state, array))
    sample = sample_of(array)
    table = _of_field if is_field(sample) else _of_array
    if isinstance(sample, np.dtype):
        is_type = name == "type"
        found = {name: lambda: Intrinsic(lambda x: arithmetic.apply(state, "cast", x, array))}
        found = found if is_type else {}
    else:
        found = table(state, array) if isinstance(array, Symbol) else {}
    if name in found:
        return found[name]()
    if sample is not UNKNOWN and not hasattr(sample, name) and not isinstance(sample, FieldSample):
        if isinstance(array, Input):
            state.fact(array, "has", name)
        raise Raised(AttributeError, f"{describe(array)} has no attribute `{name}`")
    raise Untraceable(f"`.{name}` of {describe(array)} is not traced", _IN_A_STENCIL)


def _of_field(state: State, field: Symbol) -> dict[str, Callable[[], Value]]:
    return {
        "ndarray": lambda: _derived(state, "ndarray", field, sample=_blank(field)),
        "array_ns": lambda: Library("module numpy", np),
        "shape": lambda: shape(state, field),
        "dtype": lambda: dtype(state, field),
        "domain": lambda: DomainOf(field),
    }


def _of_array(state: State, array: Symbol) -> dict[str, Callable[[], Value]]:
    def size() -> Value:
        multiply = functools.partial(arithmetic.apply, state, "mul")
        return functools.reduce(multiply, shape(state, array), 1)

    def method(run: Callable[..., Value]) -> Callable[[], Intrinsic]:
        return lambda: Intrinsic(run)

    return {
        "shape": lambda: shape(state, array),
        "ndim": lambda: rank(state, array),
        "size": size,
        "dtype": lambda: dtype(state, array),
        "T": lambda: transpose(state, array),
        "transpose": method(
            lambda *axes: transpose(state, array, axes if axes[1:] else None, axes)
        ),
        "item": method(lambda: arithmetic.apply(state, "item", array)),
        "fill": method(lambda value: assign(state, array, ..., value)),
        "copy": method(lambda order="C": copy(state, array, None, order)),
        "astype": method(lambda dtype, order="K": copy(state, array, dtype, order)),
        "view": method(lambda: index(state, array, ...)),
        "__array_namespace__": method(lambda: Library("module numpy", np)),
    }


def dtype(state: State, array: Symbol) -> Symbol:
    sample = _attempt(lambda: np.dtype(getattr(array.sample, "ndarray", array.sample).dtype))
    return state.emit("dtype", array, sample=np.dtype(float) if sample is UNKNOWN else sample)


def transpose(
    state: State, array: Symbol, axes: Value = None, given: tuple[Value, ...] = ()
) -> Symbol:
    """A method may be `given` the axes as one tuple."""
    axes = given[0] if len(given) == 1 else axes
    order = range(rank(state, array))[::-1] if axes is None else containers.items(state, axes)
    fixed = tuple(containers.count(state, each, "an axis") for each in order)
    sample = _attempt(lambda: _blank(array).transpose(fixed))
    return _derived(state, "transpose", array, *fixed, sample=sample)


def _indices(state: State, key: Value) -> tuple[list[Value], tuple[Any, ...]]:
    """As operands, and as samples."""
    operands, samples = [], []
    for each in (
        containers.items(state, key) if containers.kind_of(state, key) == "tuple" else [key]
    ):
        if isinstance(each, Input) and isinstance(each.sample, slice):
            each = slice(*(objects.get(state, each, x) for x in ("start", "stop", "step")))
        parts = (each.start, each.stop, each.step) if isinstance(each, slice) else (each,)
        for part in (x for x in parts if x is not ...):
            sample = sample_of(part)
            is_index = sample is None or sample is UNKNOWN or is_number(sample)
            if not is_native(part) or not is_index or (isinstance(sample, bool) and not parts[1:]):
                raise Untraceable("it picks elements by an array or a list", _IN_A_STENCIL)
        operands.append(parts if parts[1:] else "..." if each is ... else each)
        samples.append(slice(*map(sample_of, parts)) if parts[1:] else sample_of(each))
    return operands, tuple(samples)


def index(state: State, array: Symbol, key: Value) -> Value:
    if is_field(array.sample):
        raise Untraceable("it takes a part of a field", "Take it of the field's `.ndarray`")
    operands, samples = _indices(state, key)
    has_unknown = any(x is ... and y != "..." for x, y in zip(samples, operands, strict=True))
    known = tuple(0 if x is ... and y != "..." else x for x, y in zip(samples, operands))  # noqa: B905
    sample = _attempt(lambda: _blank(array)[known if has_unknown else samples])
    result = _derived(state, "index", array, *operands, sample=sample)
    if sample is not UNKNOWN and not is_array(sample):
        result.is_late, result.is_temporary = True, False
    return result


def assign(state: State, array: Symbol, key: Value, value: Value) -> None:
    if isinstance(value, Choice):
        state.each(value, lambda each: assign(state, array, key, each))
        return
    if not is_native(value):
        raise Untraceable(f"it puts {describe(value)} into an array", _IN_A_STENCIL)
    operands, _ = _indices(state, key)
    target = array
    if any(each != "..." and each != (None, None, None) for each in operands):
        if is_field(array.sample):
            raise Untraceable("it assigns to a part of a field", "Assign to its `.ndarray`")
        target = state.emit("index", array, *operands, *["..."] * ("..." not in operands))
    state.effect("assign", target, value)


def updated(state: State, old: Symbol, new: Value) -> Value:
    """What `+=` and its kin leave in the variable."""
    if is_array(old.sample):
        state.effect("assign", old, new)
        return old
    if not old.is_computed:
        reason = f"{state.place}: that it updates a number, and not an array"
        state.emit("assume", state.emit("is_array", old), False, reason, is_needed=True)
    return new


def elements(state: State, array: Value, is_absolute: bool = False) -> Elements:
    if isinstance(array, Elements):
        return Elements(array.array, array.is_absolute or is_absolute, array.effects)
    if not isinstance(array, Symbol) or is_field(array.sample) or not is_native(array):
        raise Untraceable(f"{describe(array)} is no array of NumPy's or CuPy's", _IN_A_STENCIL)
    return Elements(array, is_absolute, state.effects)


def _reshape(state: State, array: Value, shape: Value, order: Value = "C") -> Elements:
    if shape not in (-1, (-1,)):
        raise Untraceable("it reshapes an array", "Keep the reshaped view in an attribute")
    return elements(state, array)


def reduce(state: State, name: str, array: Value, axis: Value = None) -> Symbol:
    if axis is not None:
        raise Untraceable("it reduces along an axis", _IN_A_STENCIL)
    whole = elements(state, array)
    if whole.effects != state.effects:
        raise Untraceable("an array is worked out long before its reduction", "Join the two lines")
    blank = _blank(whole.array)
    sample = _attempt(lambda: getattr(np, name)(np.ones(1, blank.dtype)))
    result = state.emit("reduce", name, whole.array, whole.is_absolute, sample=sample)
    result.is_late = result.is_computed = True
    return result


def allocate(
    state: State, ends: list[tuple[Value, Value]], kind: Value, order: Value, names: Value = ()
) -> Symbol:
    """With the `names` of its dimensions, it is a field."""
    named = arithmetic.dtype_of(state, kind)

    def blank() -> Any:
        sizes = [sample_of(stop) - sample_of(start) for start, stop in ends]
        return np.broadcast_to(np.zeros((), sample_of(named)), sizes)

    sample = _attempt(blank)
    order = arithmetic.literal(state, order, "an order")
    result = state.emit("allocate", named, order, tuple(names), *ends, sample=sample)
    result.is_temporary, result.sample = True, FieldSample(sample) if names else sample
    return result


def allocate_like(state: State, array: Value, kind: Value, order: Value) -> Symbol:
    if not isinstance(array, Symbol) or not is_native(array):
        raise Untraceable(f"it makes an array from {describe(array)}", "Make that before the step")
    named = dtype(state, array) if kind is None else arithmetic.dtype_of(state, kind)
    sample = _attempt(lambda: np.broadcast_to(np.zeros((), sample_of(named)), _blank(array).shape))
    order = arithmetic.literal(state, order, "an order")
    result = state.emit("allocate_like", named, order, array, sample=sample)
    result.is_temporary = True
    result.sample = FieldSample(sample) if is_field(array.sample) else sample
    return result


def copy(state: State, array: Value, kind: Value, order: Value) -> Symbol:
    result = allocate_like(state, array, kind, order)
    state.effect("assign", result, array)
    return result
