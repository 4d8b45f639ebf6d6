"""The name under which a build can import a stencil that the model has used."""

from __future__ import annotations

import ast
import functools
import sys
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

from ..python.gtscript_source import name_of
from . import facts
from .members import members


def find(function: FunctionType, is_it: Callable[[Any], bool], owner: object = None) -> str | None:
    """`owner` is the instance of a method. Where there is no name, `gt-aot record` warns."""
    home = sys.modules.get(function.__module__)
    module, _, own = name_of(function).partition(":")
    found = [name for name, value in members(home) if is_it(value)] if home else []
    if home and owner is not None and not found:
        found = [f"{x}.{function.__name__}" for x, value in vars(home).items() if value is owner]
    cure = "Define it at the top of an importable module"
    if owner is not None:
        cure = "It reads attributes of its instance, so give that a name in its class's module"
    if not found:
        return _left_out(function, cure)
    return of_definition(function) and f"{module}:{own if own in found else found[0]}"


def of_definition(function: FunctionType) -> str | None:
    cure = _why_not_importable(function.__module__)
    return _left_out(function, cure) if cure else name_of(function)


def _left_out(function: FunctionType, cure: str) -> str | None:
    facts.note(unreachable=f"{function.__module__}:{function.__qualname__}", cure=cure)
    return None


@functools.cache
def _why_not_importable(module: str) -> str:
    if module not in ("__main__", "__mp_main__"):
        return ""
    script, root = sys.modules[module], facts.FOLDER.parent
    file = Path(getattr(script, "__file__", "")).resolve()
    is_in_project = file.parent in (root, root / "src") and file.stem.isidentifier()
    if file.suffix != ".py" or not (script.__spec__ or is_in_project):
        return "Define it at the top of an importable module, or of a script beside pyproject.toml"
    tests = (x.test for x in ast.parse(file.read_bytes()).body if isinstance(x, ast.If))
    if not any("__main__" in ast.unparse(each) for each in tests):
        return 'A build imports its script, so put the run under `if __name__ == "__main__":`'
    return ""
