"""A DaCe program is built with and without each optional array. Its shim picks the build."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any


def taking_none(whole: Any, without: Mapping[tuple[str, ...], Any]) -> Callable[..., Any]:
    code = whole.__wrapped__.__code__
    positional = code.co_varnames[: code.co_argcount]
    optional = [x for x in code.co_varnames if any(x in names for names in without)]

    @functools.wraps(whole.__wrapped__)
    def call(*arguments: Any, **keywords: Any) -> Any:
        given = dict(zip(positional, arguments, strict=False), **keywords)
        absent = tuple(name for name in optional if given.get(name) is None)
        if absent not in without or len(given) != len(arguments) + len(keywords):
            return whole(*arguments, **keywords)  # which also words each mistake
        return without[absent](**{name: x for name, x in given.items() if name not in absent})

    return call
