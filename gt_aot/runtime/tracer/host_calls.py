"""The functions in `host-calls`, which the step calls back."""

from __future__ import annotations

import functools

from ..python import step_paths
from . import operands
from .operations import symbols_in
from .state import State
from .values import UNKNOWN, FieldSample, Input, Intrinsic, Library, Symbol, Untraceable, Value


def method(state: State, owner: Value, name: str) -> Intrinsic | None:
    for entry in state.host_calls:
        if not entry.partition(":")[2].endswith(f".{name}"):
            continue
        is_handle = isinstance(owner, Symbol) and owner.is_from_callback
        if is_handle or _is_listed(state, owner, entry):
            return Intrinsic(functools.partial(_call, state, "call_method", entry, owner))
    return None


def function(state: State, callee: Value) -> Intrinsic | None:
    for entry in state.host_calls:
        listed = step_paths.as_written(step_paths.resolve(entry))
        if (
            listed is UNKNOWN
            or step_paths.as_written(getattr(callee, "sample", None)) is not listed
        ):
            continue
        if isinstance(callee, Library):
            home, _, inner = entry.partition(":")
            callee = state.module(home)
            for part in inner.split("."):
                callee = state.follow(callee, "attribute", part)
        state.fact(callee, "is_host_call", entry)
        return Intrinsic(functools.partial(_call, state, "call_function", entry, callee))
    return None


def _is_listed(state: State, owner: Value, entry: str) -> bool:
    if not isinstance(owner, Input) or not step_paths.is_host_call(owner.sample, entry):
        return False
    return owner.sample is not UNKNOWN and bool(state.fact(owner, "is_host_call", entry))


def _call(
    state: State, form: str, entry: str, callee: Value, /, *arguments: Value, **keywords: Value
) -> Symbol:
    if state.handlers:
        raise Untraceable(
            f"an exception of {entry} may be caught", "Move the `try` into that function"
        )
    given = [operands.to_pass(state, each) for each in arguments]
    named = {key: operands.to_pass(state, each) for key, each in keywords.items()}
    if any(type(each.sample) is FieldSample for each in symbols_in((given, named))):
        raise Untraceable(f"{entry} gets a field that the step allocates", "Pass its `.ndarray`")
    result = state.effect(form, entry, str(state.place), callee, *given, keywords=named)
    result.is_late = result.is_from_callback = True
    return result
