"""Where a stencil's function was written."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any


def home_of(function: Callable[..., Any], decorated: object) -> tuple[str, str] | None:
    """The module and name of its `def`, if that name still means the decorated function."""
    module, name = function.__module__, function.__name__
    is_bound = getattr(sys.modules.get(module), "__dict__", {}).get(name) is decorated
    return (module, name) if is_bound else None


def lines_of(function: Callable[..., Any]) -> range:
    """Of its file, with those of its decorators."""
    text, first = inspect.getsourcelines(function)
    return range(first, first + len(text))
