"""Traces one call of a step, and gives the lines that it adds to the step's file."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from . import calls, declarations, operands
from .operations import Printer, without_dead_code
from .state import State
from .values import (
    Input,
    Place,
    Raised,
    Symbol,
    Unreachable,
    Untraceable,
    is_native,
)

_PYTHON_FRAMES = 6000
"""Each call and each branch of the step takes some twenty."""


@dataclass(frozen=True)
class Traced:
    body: str
    declarations: list[str]
    sources: dict[str, str]
    warnings: list[Untraceable]
    notes: list[str]


def trace(
    function: FunctionType, arguments: Mapping[str, Any], has_instance: bool, host_calls: list[str]
) -> Traced | None:
    """None for a call that raises."""
    code = function.__code__
    state = State(host_calls, Place(code.co_filename, code.co_firstlineno))
    try:
        with _deep_recursion():
            given = {name: _argument(state, name, each) for name, each in arguments.items()}
            own = state.root("step()", function)
            state.fact(own, "identity")
            frame, node = calls.enter(state, own)
            result = calls.interpret(state, frame, node, given)
            if result is not None:
                operands.keep(state, result, "result")
    except (Raised, Unreachable):
        return None
    except Untraceable as error:
        error.place = error.place or state.place
        raise
    used: set[Symbol] = set()
    block = [*state.aliases.assumptions(), *state.block]
    body = "\n".join(Printer(used).lines(without_dead_code(block, used)))
    used.update(each for each in given.values() if is_native(each))
    inputs = sorted((x for x in used if isinstance(x, Input)), key=lambda each: each.text)
    instance = next(iter(given.values())) if has_instance else None
    said = [
        *declarations.parameters(node, function, instance),
        *declarations.types([x for x in inputs if x.root in given.values()], function, instance),
        *declarations.opaque(inputs),
        *declarations.names(inputs),
        *declarations.twins([x for x in inputs if x.root is instance]),
        *declarations.defaults(state, inputs),
    ]
    return Traced(body, said, state.sources, state.warnings, sorted(state.notes))


@contextlib.contextmanager
def _deep_recursion() -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(before + _PYTHON_FRAMES)
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


def _argument(state: State, name: str, sample: Any) -> Input:
    if re.fullmatch(r"_\d+", name):
        raise Untraceable(f"a parameter is named `{name}`", "Rename it")
    return state.root(name, sample)
