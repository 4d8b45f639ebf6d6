"""Traces each step of the project as the model calls it. The call itself then runs as written."""

from __future__ import annotations

import functools
import inspect
import itertools
import json
import time
from collections.abc import Callable
from typing import Any

from ..python import step_functions
from . import facts

_CALLS_TRACED, _SECONDS_OF_TRACING = 32, 10
"""After either, only calls whose number is a power of two are traced."""


def start() -> None:
    for name, step in json.loads((facts.FOLDER / "steps.json").read_bytes()).items():
        wrap = functools.partial(_watched, name, step["host_calls"])
        step_functions.replace(step["function"], wrap, functools.partial(_note_error, name))


def _watched(
    name: str, host_calls: list[str], function: Any, has_instance: bool
) -> Callable[..., Any]:
    signature, numbers = inspect.signature(function, follow_wrapped=False), itertools.count(1)
    spent = 0.0

    def watched(*arguments: Any, **keywords: Any) -> Any:
        nonlocal spent
        number, start = next(numbers), time.monotonic()
        if number.bit_count() == 1 or (number <= _CALLS_TRACED and spent < _SECONDS_OF_TRACING):
            given = signature.bind(*arguments, **keywords)
            given.apply_defaults()
            _trace(name, function, given.arguments, has_instance, host_calls)
            spent += time.monotonic() - start
        return function(*arguments, **keywords)

    return watched


def _trace(name: str, *call: Any) -> None:
    from ..tracer.trace import trace
    from ..tracer.values import Preparatory, Untraceable

    def worded(error: Untraceable) -> str:
        assert error.place
        return f"{error.place.file}:{error.place.line}: {error.cause}. {error.cure}."

    try:
        traced = trace(*call)
    except Preparatory as error:
        facts.note(step=name, preparatory=worded(error))
    except Untraceable as error:
        _note_error(name, worded(error))
    else:
        if traced:
            facts.note(step=name, **{**vars(traced), "warnings": [*map(worded, traced.warnings)]})


def _note_error(name: str, text: str) -> None:
    facts.note(step=name, error=text)
