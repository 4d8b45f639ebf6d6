"""Puts another function in the place of a step's own, as soon as its module is imported."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

from .after_import import after_import


def replace(
    name: str,
    wrap: Callable[[Any, bool], Callable[..., Any]],
    on_absence: Callable[[str], None],
) -> None:
    """`wrap` takes the function, and whether its first parameter is an instance or a class."""
    module, _, inner = name.partition(":")
    *classes, own = inner.split(".")

    def act() -> None:
        owner: Any = sys.modules[module]
        for each in classes:
            owner = getattr(owner, each, None)
        found = inspect.getattr_static(owner, own, None)
        binding = type(found) if isinstance(found, staticmethod | classmethod) else None
        function = getattr(found, "__func__", found)
        if not isinstance(function, FunctionType):
            on_absence(f"{name} is no function or method. Check its name in [tool.gt-aot].")
            return
        while "_gt_aot_step" in vars(function):  # of a base class, or of another package
            function = function.__wrapped__  # type: ignore[attr-defined]
        new = functools.wraps(function)(
            wrap(function, bool(classes) and binding is not staticmethod)
        )
        vars(new)["_gt_aot_step"] = name
        setattr(owner, own, binding(new) if binding else new)

    after_import(module, act)
