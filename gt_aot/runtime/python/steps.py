"""Runs a built step in the place of its function, and saves its inputs for a host."""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import json
import os
import sys
import uuid
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from . import active, foreign, shims, step_paths, step_stencils
from .step_paths import MISSING, Link

_ERRORS = (None, TypeError, ValueError, OverflowError, MemoryError, RuntimeError)
_PACKAGE = str(__package__).removesuffix(".aot._gt_aot")


@functools.cache
def step_named(name: str) -> Step:
    files = {each.stem: each for each in Path(__file__).with_name("steps").glob("*.json")}
    if name not in files:
        raise LookupError(f"{_PACKAGE} has no step {name!r}. It has: {', '.join(sorted(files))}")
    return Step(name, json.loads(files[name].read_bytes()))


class Step:
    def __init__(self, name: str, built: dict[str, Any]) -> None:
        self._name, self._built, self._events = name, built, built["events"]
        self._function = _find_function(built["function"])
        self._signature = inspect.signature(self._function, follow_wrapped=False)
        self._kinds = [kind for _, kind, _, _ in built["paths"]]
        self._links = tuple(
            self._link(kind, _hashable(key), parent, key_path)
            for parent, kind, key, key_path in built["paths"]
        )
        self._watched = dict(built["read_after_callback"])
        self._watched_paths = tuple(self._watched)
        self._idle: dict[object, list[Any]] = {}
        self._warned: set[str] = set()
        self._staleness = _staleness(name, built["sources"])

    def __call__(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if self._staleness and not active.allows_jit():
            raise RuntimeError(self._staleness)
        if self._staleness:
            return self._as_written(self._staleness, arguments, keywords)
        if (given := self._bound(arguments, keywords)) is None:
            return self._function(*arguments, **keywords)  # which words the mistake
        with self._runner() as runner:
            call = _Call(self._events, self._kinds, self._links, runner.gather(self._links, given))
            failure = runner.run(call.values, call.on_event)
            if failure is None:
                if call.has_called_back:
                    changed = runner.changed(self._links, call.values, self._watched_paths)
                    self._refuse_changes(call, changed)
                return call.result
        status, is_assumption, raised, message = failure
        if not is_assumption:
            kind: Any = step_paths.resolve(raised) if raised else _ERRORS[status]
            raise kind.__new__(kind, message) if kind is not MISSING else RuntimeError(message)
        is_silent = raised and (__debug__ or raised != "builtins:AssertionError")
        return self._as_written("" if is_silent else message, arguments, keywords)

    def save(self, file: Path, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        if self._staleness:
            raise RuntimeError(self._staleness)
        given = self._signature.bind_partial(*arguments, **keywords)
        given.apply_defaults()
        draft = file.with_name(f".{uuid.uuid4().hex}-{file.name}")
        with self._runner() as runner:
            values = runner.gather(self._links, given.arguments)
            if given.arguments.keys() == self._signature.parameters.keys():
                _raise_if(runner.run(values, None))
            try:
                draft.touch()
                _raise_if(runner.save(values, os.fsencode(draft)))
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)

    def _bound(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        try:
            given = self._signature.bind(*arguments, **keywords)
        except TypeError:
            return None
        if len(given.arguments) < len(self._signature.parameters):
            given.apply_defaults()
        return given.arguments

    def _link(self, kind: str, key: Any, parent: int, key_path: int) -> Link:
        """The owner of a root is the arguments."""
        own: dict[str, Callable[[], Callable[..., Any]]] = {
            "module": lambda: lambda _: step_paths.module(key),
            "step": lambda: lambda _: self._function,
            "result": lambda: lambda _: MISSING,
            "build": lambda: step_stencils.build_reader(self._built["families"]),
            "external": lambda: lambda stencil: step_stencils.external(stencil, key),
        }
        if kind in own:
            return Link(own[kind](), parent, key_path)
        return step_paths.link("item" if kind == "argument" else kind, key, parent, key_path)

    @contextlib.contextmanager
    def _runner(self) -> Iterator[Any]:
        """A runner has a workspace, so it serves one thread and one stream at a time."""
        is_on_gpu = sys.modules.get("cupy") and self._built["on_gpu"]
        idle = self._idle.setdefault(is_on_gpu and foreign.current_place(), [])
        try:
            runner = idle.pop()
        except IndexError:
            runner = shims.new_step_runner(**self._built["symbols"])
        try:
            yield runner
        finally:
            idle.append(runner)

    def _as_written(self, why: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        assumption = why.rpartition(", but it is ")[0] or why
        if why and assumption not in self._warned:
            self._warned.add(assumption)
            text = f"{why}. So it runs as written, over the built stencils"
            warnings.warn(text, RuntimeWarning, stacklevel=4)
        return self._function(*arguments, **keywords)

    def _refuse_changes(self, call: _Call, changed: list[tuple[int, Any]]) -> None:
        """The step read its inputs as it started, so it has missed what a callback did to one."""
        for at, now in changed:
            known = call.stored.get(call.place(at), call.values[at])
            name = self._watched[at]
            is_value = isinstance(now, int | float | str) or inspect.ismethod(now)
            if now is not known and not (is_value and now == known):
                raise RuntimeError(
                    f"{self._name}: a function in `host-calls` has changed `{name}`, which the step"
                    " reads, so its results are wrong. Have that function return the new value, and"
                    " the step assign it"
                )


class _Call:
    def __init__(
        self, events: list[Any], kinds: list[str], links: tuple[Link, ...], values: list[Any]
    ) -> None:
        self._events, self._kinds, self._links, self.values = events, kinds, links, values
        self.result = None
        self.has_called_back = False
        self.stored: dict[tuple[Any, ...], Any] = {}

    def place(self, path: int) -> tuple[Any, ...]:
        """Two paths may lead to one attribute or item."""
        link = self._links[path]
        return id(self.values[link.parent]), self._kinds[path], link.key

    def on_event(self, number: int, leaves: tuple[Any, ...]) -> Any:
        event = self._events[number]
        value = _assembled(event["values"], iter(leaves))
        if event["kind"] == "call":
            self.has_called_back = True
            callee, arguments, keywords = value
            function = getattr(callee, event["method"]) if event["method"] else callee
            return function(*arguments, **keywords)
        if event["kind"] == "result":
            self.result = value
            return None
        path = event["place"]
        link = self._links[path]
        self.stored[self.place(path)] = value
        if self._kinds[path] == "item":
            self.values[link.parent][link.key] = value
        else:
            object.__setattr__(self.values[link.parent], link.key, value)
        return None


def _assembled(template: Any, leaves: Iterator[Any]) -> Any:
    if template is None:
        return next(leaves)
    members = [_assembled(each, leaves) for each in template[1]]
    if template[0] == "dict":
        return dict(zip(template[2], members, strict=True))
    return tuple(members) if template[0] == "tuple" else members


def _hashable(key: list[Any]) -> Any:
    """A key is a list of none or one, and JSON has made each tuple a list."""

    def restored(value: Any) -> Any:
        return tuple(map(restored, value)) if isinstance(value, list) else value

    return restored(key[0]) if key else MISSING


def _find_function(name: str) -> Any:
    importlib.import_module(name.partition(":")[0])
    found = step_paths.resolve(name)
    if found is MISSING:
        raise RuntimeError(f"the step {name} is gone. Record and build {_PACKAGE} again")
    return step_paths.as_written(getattr(found, "__func__", found))


def _staleness(step: str, sources: list[list[str]]) -> str:
    for module, digest in sources:
        file = getattr(sys.modules.get(module), "__file__", None)
        if file and not (Path(file).is_file() and step_paths.source_digest(file) == digest):
            return (
                f"{step}: the step is stale: {file} has changed since it was traced. Record it"
                f" again, with `gt-aot record -- COMMAND`, and build {_PACKAGE} again"
            )
    return ""


def _raise_if(failure: Any) -> None:
    if failure:
        raise (_ERRORS[failure[0]] or RuntimeError)(failure[-1])
