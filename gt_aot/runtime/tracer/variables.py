"""Names: a frame's own, those of enclosing functions, globals and built-ins."""

from __future__ import annotations

import ast
import builtins
import importlib.util
import sys

from ..python import step_paths
from . import objects
from .state import State
from .values import UNDEFINED, Choice, Frame, Library, Raised, Untraceable, Value


def new_frame(state: State, frame: Frame) -> Frame:
    state.heap[frame, "made"] = True
    return frame


def read(state: State, frame: Frame, name: str) -> Value:
    def defined(value: Value) -> Value:
        if value is UNDEFINED:
            raise Raised(UnboundLocalError, f"`{name}` has no value")
        return value

    if home := _home(state, frame, name):
        value = state.heap[home, _key(name)]
        others = value.alternatives if isinstance(value, Choice) else [(True, value)]
        return state.each(value, defined) if any(x is UNDEFINED for _, x in others) else value
    while frame.outer:
        frame = frame.outer
    assert frame.function
    free = step_paths.as_written(frame.function.sample).__code__.co_freevars
    if name in free:
        return state.follow(frame.function, "cell", free.index(name))
    if name in vars(frame.module.sample) or not hasattr(builtins, name):
        return objects.get_plain(state, frame.module, name)
    return Library(f"builtins.{name}", getattr(builtins, name))


def write(state: State, frame: Frame, name: str, value: Value) -> None:
    if frame.declared.get(name) == "global":
        objects.assign_plain(state, frame.module, name, value)
        return
    home = _home(state, frame, name) if name in frame.declared else frame
    if home is None:
        raise Untraceable(
            f"`nonlocal {name}` assigns to a variable outside the step", "Keep it in an attribute"
        )
    state.heap[home, _key(name)] = value


def bind_imports(state: State, frame: Frame, node: ast.Import | ast.ImportFrom) -> None:
    for alias in node.names:
        if isinstance(node, ast.Import):
            name = alias.name if alias.asname else alias.name.partition(".")[0]
        else:
            relative = "." * node.level + (node.module or "")
            name = importlib.util.resolve_name(relative, frame.module.sample.__package__)
        if name not in sys.modules:
            raise Untraceable(f"the step imports {name}", "Import it at the top of the module")
        value: Value = state.module(name)
        if isinstance(node, ast.ImportFrom):
            value = objects.get(state, value, alias.name)
        write(state, frame, alias.asname or alias.name.partition(".")[0], value)


def _key(name: str) -> tuple[str, str]:
    return "variable", name


def _home(state: State, frame: Frame | None, name: str) -> Frame | None:
    if frame and frame.declared.get(name) == "global":
        return None
    while frame and (frame, _key(name)) not in state.heap:
        frame = frame.outer
    return frame
