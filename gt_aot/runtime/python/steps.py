"""Runs a built step in the place of its function, and saves its inputs for a host."""

from __future__ import annotations

import functools
import importlib
import inspect
import json
import os
import sys
import uuid
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from . import active, foreign, shims, step_paths, step_stencils
from .step_paths import BROKEN, MISSING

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
        self._links = [(link, _hashable(key)) for _, link, key, _ in built["paths"]]
        self._reads = [
            (self._reader(*link), parent, key_path)
            for link, (parent, _, _, key_path) in zip(self._links, built["paths"], strict=True)
        ]
        self._idle: dict[object, list[Any]] = {}
        self._warned: set[str] = set()
        self._staleness = _staleness(name, built["sources"])

    def __call__(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if self._staleness and not active.allows_jit():
            raise RuntimeError(self._staleness)
        if self._staleness:
            return self._as_written(self._staleness, arguments, keywords)
        try:
            given = self._signature.bind(*arguments, **keywords)
        except TypeError:
            return self._function(*arguments, **keywords)  # which words the mistake
        given.apply_defaults()
        call = _Call(self._events, self._links, self._reads, self._gather(given.arguments))
        failure = self._with_runner(lambda runner: runner.run(call.values, call.on_event))
        if failure is None:
            if call.has_called_back:
                self._refuse_changes(call)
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
        values = self._gather(given.arguments)
        if given.arguments.keys() == self._signature.parameters.keys():
            _raise_if(self._with_runner(lambda runner: runner.run(values, None)))
        draft = file.with_name(f".{uuid.uuid4().hex}-{file.name}")
        try:
            draft.touch()
            _raise_if(self._with_runner(lambda runner: runner.save(values, os.fsencode(draft))))
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)

    def _reader(self, link: str, key: Any) -> Callable[..., Any]:
        """That of a root takes the arguments."""
        own: dict[str, Callable[[], Callable[..., Any]]] = {
            "argument": lambda: lambda arguments: arguments[key],
            "module": lambda: lambda _: step_paths.module(key),
            "step": lambda: lambda _: self._function,
            "result": lambda: lambda _: MISSING,
            "build": lambda: step_stencils.build_reader(self._built["families"]),
            "external": lambda: lambda stencil: step_stencils.external(stencil, key),
        }
        return own[link]() if link in own else step_paths.reader(link, key)

    def _gather(self, arguments: Mapping[str, Any]) -> list[Any]:
        values: list[Any] = []
        add = values.append
        for read, parent, key_path in self._reads:
            owner = values[parent] if parent >= 0 else arguments
            try:
                if owner is MISSING:
                    add(MISSING)
                else:
                    add(read(owner) if key_path < 0 else read(owner, values[key_path]))
            except BROKEN:
                add(MISSING)
        return values

    def _with_runner(self, work: Callable[[Any], Any]) -> Any:
        """A runner has a workspace, so it serves one thread and one stream at a time."""
        cupy = sys.modules.get("cupy")
        is_on_gpu = cupy and self._built["on_gpu"]
        idle = self._idle.setdefault(is_on_gpu and foreign.current_place(), [])
        try:
            runner = idle.pop()
        except IndexError:
            runner = shims.new_step_runner(**self._built["symbols"])
        try:
            return work(runner)
        finally:
            idle.append(runner)

    def _as_written(self, why: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        assumption = why.rpartition(", but it is ")[0] or why
        if why and assumption not in self._warned:
            self._warned.add(assumption)
            text = f"{why}. So it runs as written, over the built stencils"
            warnings.warn(text, RuntimeWarning, stacklevel=4)
        return self._function(*arguments, **keywords)

    def _refuse_changes(self, call: _Call) -> None:
        """The step read its inputs as it started, so it has missed what a callback did to one."""
        values, stored = call.values, call.stored
        for at, name in self._built["read_after_callback"]:
            read, parent, _ = self._reads[at]
            owner, known = values[parent], values[at]
            if known is MISSING or (now := read(owner)) is known:
                continue
            known = stored.get((id(owner), *self._links[at]), known)
            is_value = isinstance(now, int | float | str) or inspect.ismethod(now)
            if now is not known and not (is_value and now == known):
                raise RuntimeError(
                    f"{self._name}: a function in `host-calls` has changed `{name}`, which the step"
                    " reads, so its results are wrong. Have that function return the new value, and"
                    " the step assign it"
                )


class _Call:
    def __init__(
        self, events: list[Any], links: list[tuple[str, Any]], reads: list[Any], values: list[Any]
    ) -> None:
        self._events, self._links, self._reads, self.values = events, links, reads, values
        self.result = None
        self.has_called_back = False
        self.stored: dict[tuple[Any, ...], Any] = {}
        """By the `id` of an object, and the link to one of its attributes or items."""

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
        owner, (link, key) = (
            self.values[self._reads[event["place"]][1]],
            self._links[event["place"]],
        )
        self.stored[id(owner), link, key] = value
        if link == "item":
            owner[key] = value
        else:
            object.__setattr__(owner, key, value)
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
