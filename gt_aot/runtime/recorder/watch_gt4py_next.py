"""Notes the programs, operators, tables and switches of `gt4py.next` that a process uses."""

from __future__ import annotations

import functools
import sys
import warnings
from collections.abc import Callable, Mapping
from types import FunctionType, ModuleType
from typing import Any

from ..python import versions
from ..python.activate_gt4py_next import is_reference
from . import facts, naming


def watch(decorator: ModuleType) -> None:
    def before(kind: type, method: str, observe: Callable[..., object]) -> None:
        original = getattr(kind, method)

        @functools.wraps(original)
        def watched(self: Any, *arguments: Any, **keywords: Any) -> Any:
            observe(self, *arguments, **keywords)
            return original(self, *arguments, **keywords)

        setattr(kind, method, watched)

    def called(entry: Any, /, *arguments: Any, **keywords: Any) -> None:
        if "out" not in keywords and isinstance(entry, decorator.FieldOperator):
            return
        if sys.modules["gt4py.next.embedded.context"].within_valid_context():
            return  # by a program that runs in Python
        names = entry.definition_stage.definition.__code__.co_varnames
        given = {**dict(zip(names, arguments, strict=False)), **keywords}
        static = {x: [given.get(x)] for x in entry.compilation_options.static_params or ()}
        note(entry, keywords.get("offset_provider"), static, keywords.get("out"), is_needed=True)

    def compiled(entry: Any, /, offset_provider: Any = None, **static: Any) -> None:
        note(entry, offset_provider, static, is_needed=True)

    def set_up(program: Any, /, *arguments: Any, **keywords: Any) -> None:
        # Run in Python, a model compiles nothing. With a backend it will ask for all it sets up.
        note(program, None, {}, is_needed=False)

    for kind in (decorator.Program, decorator.FieldOperator):
        before(kind, "__call__", called)
        before(kind, "compile", compiled)
    before(decorator.Program, "with_backend", set_up)


def name_of(entry: Any) -> str | None:
    return _name_of(entry.definition_stage.definition)


@functools.cache
def _name_of(function: FunctionType) -> str | None:
    def is_it(value: object) -> bool:
        stage = getattr(value, "__dict__", {}).get("definition_stage")
        return getattr(stage, "definition", None) is function

    return naming.find(function, is_it)


def note(
    entry: Any, providers: Any, static: Mapping[str, Any], out: Any = None, *, is_needed: bool
) -> None:
    if entry.definition_stage.definition.__module__.endswith("._gt_aot.gt4py_samples"):
        return  # a built model probes its GT4Py
    providers = providers or entry.compilation_options.connectivities or {}
    for provider in providers if isinstance(providers, list) else [providers]:
        for key, table in provider.items():
            kind = table.__gt_type__() if hasattr(table, "__gt_type__") else table
            if hasattr(kind, "max_neighbors"):
                facts.note(table=key, neighbors=int(kind.max_neighbors))
    if (name := name_of(entry)) is None:
        return
    # Only truth values become variants. Grid bounds and other numbers stay run-time values.
    for parameter, values in static.items():
        for value in values if isinstance(values, list) else ():
            if type(value).__name__ in ("bool", "bool_"):
                facts.note(variant=name, parameter=parameter, value=bool(value))
    if getattr(entry.definition_stage, "attributes", None):
        while isinstance(out, tuple):
            out = out[0]
        if out is None:
            is_needed = False  # only a call tells its dimensions
        else:
            facts.note(scan=name, layout=[each.value for each in out.domain.dims])
    facts.note_stencil(name, is_needed=is_needed and not is_reference(entry.backend))


def probe(gtx: ModuleType) -> None:
    """A record that missed programs would go unnoticed until the built model runs."""
    installed = versions.Installed.of("gt4py")
    if installed.is_tested or installed.is_older:
        return
    from unittest import mock

    from ..python import gt4py_samples

    given, tables = gt4py_samples.arguments()
    with mock.patch.object(facts, "note") as note, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it runs in Python
        gt4py_samples.program_adding(1.0).with_backend(None)(*given, offset_provider=tables)
    noted = {next(iter(each.kwargs)) for each in note.call_args_list}
    versions.expect(sorted(noted), ["table", "unreachable"])
