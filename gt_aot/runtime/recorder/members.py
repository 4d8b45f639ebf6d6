"""What can be named in a module: `name`, `Class.member` and `instance.method`."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any


def members(module: ModuleType) -> Iterator[tuple[str, Any]]:
    """With those of the classes that it defines."""
    for name, value in list(vars(module).items()):
        yield name, unwrapped(value)
        if issubclass(type(value), type) and value.__module__ == module.__name__:
            for inner, member in list(vars(value).items()):
                yield f"{name}.{inner}", _of_class(value, member)


def member(module: ModuleType, name: str) -> Any:
    """Raises AttributeError."""
    found: Any = module
    for part in name.split("."):
        if isinstance(found, type):
            found = _of_class(found, inspect.getattr_static(found, part))
        else:
            found = getattr(found, part)
    return unwrapped(found)


def unwrapped(value: Any) -> Any:
    """A stencil behind `functools.wraps`. A plain function stays as its decorators made it."""
    inner = value
    with contextlib.suppress(ValueError):  # a cycle
        if type(value) is FunctionType:
            inner = inspect.unwrap(value, stop=lambda each: type(each) is not FunctionType)
    return value if type(inner) is FunctionType else inner


def _of_class(owner: type, value: Any) -> Any:
    """A `@dace.method` is bound to an instance that has only the attributes of its class."""
    if type(value) is staticmethod:
        return unwrapped(value.__func__)
    if type(value).__name__ == "MethodWrapper" and type(value).__module__.startswith("dace."):
        with contextlib.suppress(TypeError):  # abstract, or compiled code
            return value.__get__(_bare.setdefault(owner, object.__new__(owner)))
        return value.__get__(None)
    return unwrapped(value)


_bare: dict[type, object] = {}
"""DaCe knows an instance by its `id`, so these must live on."""
