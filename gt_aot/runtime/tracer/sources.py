"""The syntax tree of a function of the model's."""

from __future__ import annotations

import ast
import contextlib
import functools
import sys
from pathlib import Path
from types import FunctionType, ModuleType

from ..python import step_paths
from .state import State
from .values import Untraceable

Function = ast.FunctionDef | ast.Lambda


def definition(state: State, function: FunctionType) -> Function:
    code = function.__code__
    home = sys.modules.get(function.__globals__.get("__name__", ""))
    if home is None or getattr(home, "__file__", None) != code.co_filename:
        raise Untraceable(f"`{function.__qualname__}` has no source in an importable module")
    rely_on(state, home.__name__)
    found = _functions(code.co_filename).get((code.co_name, code.co_firstlineno), [])
    if len(found) != 1:
        raise Untraceable(
            f"`{function.__qualname__}` cannot be told in {code.co_filename}",
            "Give it a `def` on a line of its own, and restart Python after an edit",
        )
    return found[0]


def rely_on(state: State, module: str) -> None:
    """An edit of that module then makes the trace stale."""
    if file := getattr(sys.modules.get(module), "__file__", None):
        state.sources[step_paths.module_name(module)] = _digest(file)


def literals(state: State, module: ModuleType) -> dict[str, object]:
    is_relied_on = step_paths.module_name(module.__name__) in state.sources
    return _literals(str(module.__file__)) if is_relied_on else {}


@functools.cache
def _literals(file: str) -> dict[str, object]:
    found = {}
    for node in ast.parse(Path(file).read_bytes(), file).body:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if (
                value
            ):
                with contextlib.suppress(ValueError, TypeError):
                    found[name] = ast.literal_eval(value)
    return found


@functools.cache
def is_generator(node: Function) -> bool:
    pending = list(ast.iter_child_nodes(node))
    while pending:
        if isinstance(each := pending.pop(), ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(each, Function):
            pending += ast.iter_child_nodes(each)
    return False


_digest = functools.cache(step_paths.source_digest)


@functools.cache
def _functions(file: str) -> dict[tuple[str, int], list[Function]]:
    """By their name and first line, as a code object has them."""
    tree = ast.parse(Path(file).read_bytes(), file)
    found: dict[tuple[str, int], list[Function]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef):
            first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            found[node.name, first] = [node]
    _mangle(tree, "")
    return found


def _mangle(node: ast.AST, owner: str) -> None:
    """Spells a class's private names as the compiler does."""
    for slot in ("id", "attr", "arg") if not isinstance(node, ast.keyword) else ():
        name = getattr(node, slot, "")
        if owner and name.startswith("__") and not name.endswith("__"):
            setattr(node, slot, f"_{owner}{name}")
    for child in ast.iter_child_nodes(node):
        _mangle(child, node.name.lstrip("_") if isinstance(node, ast.ClassDef) else owner)
