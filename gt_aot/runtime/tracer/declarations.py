"""What a trace says of its inputs. Only the interfaces of hosts depend on it."""

from __future__ import annotations

import ast
import contextlib
import inspect
from collections.abc import Iterator
from types import FunctionType, ModuleType

from ..python import step_stencils
from . import sources
from .operations import Printer
from .state import State
from .values import UNKNOWN, Input, is_array, is_constant, is_field, is_native, is_number


def _plain_getter(self: Input) -> str:
    return self.text


def parameters(
    node: ast.FunctionDef | ast.Lambda, function: FunctionType, instance: Input | None
) -> Iterator[str]:
    """A default serves hosts only if the source spells it out."""
    yield f"parameters({', '.join(inspect.signature(function, follow_wrapped=False).parameters)})"
    if instance:
        yield f"instance({instance.text})"
    spec = node.args
    pairs = [*zip([*spec.posonlyargs, *spec.args][::-1], spec.defaults[::-1], strict=False)]
    pairs += [(x, y) for x, y in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if y]
    for parameter, default in pairs:
        with contextlib.suppress(ValueError):
            value = ast.literal_eval(default)
            if value is None or type(value) in (bool, int, float, str):
                yield f"default({parameter.arg}, {Printer(set()).operand(value)})"


def types(inputs: list[Input], function: FunctionType, instance: Input | None) -> Iterator[str]:
    """Python's own numbers need one only as keywords."""
    for each in inputs:
        sample = each.sample.ndarray if is_field(each.sample) else each.sample
        if each.link[0] not in ("", "attribute", "item"):
            continue
        if is_array(sample):
            yield f"takes({each.text}, {sample.dtype.name!r}, {sample.ndim})"
        elif hasattr(sample, "dtype") and is_number(sample):
            yield f"takes({each.text}, {sample.dtype.name!r})"
        elif is_number(sample) and each.root is not instance:
            kind = next(x for x in (bool, int, float) if isinstance(sample, x))
            is_real = function.__annotations__.get(each.text) in (float, "float")
            yield f"takes({each.text}, {'float' if is_real else kind.__name__!r})"


def opaque(inputs: list[Input]) -> Iterator[str]:
    """A host has no use for a stencil or its offset provider."""
    for each in (x for x in inputs if not is_native(x) and x.link[1] != "offset_provider"):
        if not step_stencils.frontend_of(each.sample):
            yield f"opaque({each.text})"


def names(inputs: list[Input]) -> Iterator[str]:
    """A private attribute is known by the property that does no more than return it."""
    for each in {link for x in inputs for link in x.lineage}:
        kind, key = each.link
        if each.parent is None or kind != "attribute" or not key.startswith("_"):
            continue
        members = (x for base in type(each.parent.sample).__mro__ for x in vars(base).items())
        for name, member in members:
            code = getattr(getattr(member, "fget", None), "__code__", None)
            if code and code.co_names == (key,) and code.co_code == _plain_getter.__code__.co_code:
                yield f"named({each.text}, {name!r})"
                break


def defaults(state: State, inputs: list[Input]) -> Iterator[str]:
    """Of the globals whose values stand in sources that the trace relies on anyway."""
    for each in inputs:
        value = state.defaults.get(each, UNKNOWN)
        root, *links = each.lineage
        if links and isinstance(root.sample, ModuleType) and is_constant(each.sample):
            value = sources.literals(state, root.sample).get(links[0].link[1], UNKNOWN)
            for link in links[1:]:
                kind, key = link.link
                value = value[key] if isinstance(value, tuple) and kind == "item" else UNKNOWN
        if value is not UNKNOWN and value == each.sample:
            yield f"default({each.text}, {Printer(set()).operand(value)})"


def twins(inputs: list[Input]) -> Iterator[str]:
    """A model may keep one array under one name in many places. A host then gives it once."""
    first: dict[tuple[int, object], Input] = {}
    for each in (x for x in inputs if is_array(x.sample) or is_field(x.sample)):
        known = first.setdefault((id(each.sample), each.link[1]), each)
        if known is not each:
            yield f"twins({known.text}, {each.text})"
