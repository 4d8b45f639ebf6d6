"""What a variable can hold while a step is traced, beside Python's own constants and tuples."""

from __future__ import annotations

import ast
import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..python.step_paths import MISSING

Value = Any
UNKNOWN: Any = MISSING
"""The sample of what the recorded call does not tell."""


class Untraceable(Exception):
    """A step cannot hold this. Where the recorded call does not come, it is assumed away."""

    def __init__(self, cause: str, cure: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.cure = cure or "Move it into a stencil or out of the step, or list it in `host-calls`"
        self.place: Place | None = None


class PastLimit(Untraceable):
    """It fails the record on any side."""


class Preparatory(Untraceable):
    """A call that still sets the model up. Later ones may well be traced."""


class Raised(Exception):
    """The traced code raises this, whatever its inputs."""

    def __init__(self, kind: type[BaseException], text: str) -> None:
        super().__init__(text)
        self.kind = kind


class Unreachable(Exception):
    """Each side of a branch has ended in a failure."""


@dataclass(frozen=True)
class Place:
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file.rpartition('/')[2]}:{self.line}"


@dataclass(eq=False)
class Symbol:
    """A value of the native step: a number, a text, None, an array or an opaque object."""

    sample: Any = UNKNOWN
    is_late: bool = False
    """It depends on an array's contents or on a callback, so the check before a call lacks it."""
    is_temporary: bool = False
    is_truth: bool = False
    is_from_callback: bool = False
    is_computed: bool = False
    """It is a new number for certain, and not an array with no dimensions."""


@dataclass(eq=False)
class Input(Symbol):
    """What a path leads to as the step starts."""

    text: str = ""
    parent: Input | None = None
    link: tuple[str, Any] = ("", MISSING)

    @property
    def root(self) -> Input:
        return self.lineage[0]

    @property
    def lineage(self) -> list[Input]:
        return [*(self.parent.lineage if self.parent else ()), self]


@dataclass(eq=False)
class Choice:
    """One of several values that no one symbol can stand for. Exactly one guard holds."""

    alternatives: list[tuple[Value, Value]]


@dataclass(eq=False)
class Local:
    """A list, a dictionary or an instance that the step has made. Its contents are in the heap."""

    kind: type | Input


@dataclass(eq=False)
class Frame:
    module: Input
    file: str
    function: Input | None = None
    outer: Frame | None = None
    first_argument: Value = None
    declared: dict[str, str] = field(default_factory=dict)
    """The names that are `global` or `nonlocal`."""
    on_yield: Callable[[Value], None] | None = None


@dataclass(eq=False)
class Closure:
    node: ast.FunctionDef | ast.Lambda
    frame: Frame
    defaults: dict[str, Value]


@dataclass(eq=False)
class Partial:
    """Also a bound method."""

    function: Value
    arguments: tuple[Value, ...]
    keywords: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class Library:
    """A module, class or function of a library, by its `identity`."""

    name: str
    sample: Any = field(compare=False)


@dataclass(eq=False)
class Intrinsic:
    """A function that the tracer carries out itself, such as a method of an array."""

    run: Callable[..., Value]


@dataclass(eq=False)
class Lazy:
    """Items that are read as they are reached, like those of `zip` or of a dictionary's view."""

    items: list[Callable[[], Value]]
    is_iterator: bool = False


@dataclass(eq=False)
class Generator:
    run: Callable[[Callable[[Value], None], Callable[[], Value]], None]
    """It takes what to do with each item, and a test of whether to stop."""
    is_context: bool = False


@dataclass(eq=False)
class Formatted:
    """Text with symbols in it, as `(value, conversion, format)`. Mostly it goes to a logger."""

    parts: list[str | tuple[Value, int, Value]]


@dataclass(eq=False)
class Elements:
    """An array that is only good for a reduction: flattened, or as its absolute values."""

    array: Symbol
    is_absolute: bool
    effects: int
    """The count of effects as it was made. After another, it would be out of date."""


@dataclass(eq=False)
class Inherited:
    """What `super()` gives."""

    instance: Value
    bound: Input


@dataclass(frozen=True)
class FieldSample:
    ndarray: Any
    domain: Any = None


class _Undefined:
    pass


UNDEFINED = _Undefined()


def sample_of(value: Value) -> Any:
    if isinstance(value, Symbol | Library):
        return value.sample
    return value if is_constant(value) else UNKNOWN


def is_constant(value: Value) -> bool:
    return value is None or type(value) in (bool, int, float, str)


def is_field(sample: Any) -> bool:
    kind = type(sample)
    is_of_gt4py = kind.__module__.startswith("gt4py.next") and hasattr(kind, "ndarray")
    return is_of_gt4py or kind is FieldSample


def is_array(sample: Any) -> bool:
    kind = type(sample)
    return kind.__name__ == "ndarray" and kind.__module__.partition(".")[0] in ("numpy", "cupy")


def is_number(sample: Any) -> bool:
    is_scalar = isinstance(sample, int | float | np.integer | np.floating | np.bool_)
    return is_scalar or (is_array(sample) and sample.ndim == 0)


def is_native(value: Value) -> bool:
    """Whether the native step can work on it, and not just pass it on."""
    if not isinstance(value, Input):
        return is_constant(value) or isinstance(value, Symbol)
    sample = value.sample
    is_text = isinstance(sample, str | enum.Enum | np.dtype)
    is_data = is_number(sample) or is_array(sample) or is_field(sample)
    return sample is None or sample is UNKNOWN or is_text or is_data


def describe(value: Value) -> str:
    if isinstance(value, Input):
        return f"`{value.text}`"
    if isinstance(value, Library):
        return f"`{value.name.removeprefix('builtins.').removeprefix('module ')}`"
    if isinstance(value, Symbol):
        return "an array" if is_array(value.sample) or is_field(value.sample) else "a value"
    return repr(value) if is_constant(value) else "an object that the step has made"
