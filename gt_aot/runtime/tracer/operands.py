"""Values as a trace can spell them, for callbacks, assignments and results."""

from __future__ import annotations

from . import arithmetic, containers, objects
from .operations import symbols_in
from .state import State
from .values import (
    Choice,
    Formatted,
    Library,
    Local,
    Preparatory,
    Symbol,
    Untraceable,
    Value,
    describe,
    is_constant,
)


def to_pass(state: State, value: Value) -> Value:
    """A symbol, a constant, or a tuple, list or dictionary of those."""
    if isinstance(value, Symbol) or is_constant(value):
        return value
    if isinstance(value, Formatted):
        return arithmetic.literal(state, value)
    if isinstance(value, Library):
        return objects.as_input(state, value)
    if isinstance(value, Choice):
        *others, (_, result) = [(guard, to_pass(state, x)) for guard, x in value.alternatives]
        for guard, each in reversed(others):
            if isinstance(each, tuple | list | dict) or isinstance(result, tuple | list | dict):
                raise Untraceable("a branch decides the length or the kind of a container")
            result = state.select(guard, each, result)
        return result
    if isinstance(value, tuple):
        return tuple(to_pass(state, each) for each in value)
    if isinstance(value, Local) and value.kind is list:
        return [to_pass(state, each) for each in containers.items(state, value)]
    if isinstance(value, Local) and value.kind is dict:
        pairs = containers.pairs(state, value)
        if all(map(is_constant, pairs)):
            return {key: to_pass(state, each) for key, each in pairs.items()}
    raise Preparatory(
        f"{describe(value)} leaves the step", "Make it before the step, such as in the constructor"
    )


def keep(state: State, value: Value, operation: str, *place: Value) -> None:
    """For what outlasts the step."""
    if isinstance(value, Choice) and any(
        isinstance(x, tuple | Local) for _, x in value.alternatives
    ):
        state.each(value, lambda each: keep(state, each, operation, *place))
        return
    operand = to_pass(state, value)
    if any(each.is_temporary for each in symbols_in(operand)):
        raise Preparatory(
            "an array that the step allocates would outlast it",
            "Allocate it before the step, and have the step fill it",
        )
    containers.freeze(state, value)
    state.effect(operation, *place, operand)
