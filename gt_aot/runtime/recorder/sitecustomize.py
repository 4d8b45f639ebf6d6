"""Notes what a process uses of GT4Py. `gt-aot record` puts this folder on PYTHONPATH.

Each fact is one line of JSON, written at once, so a run that is killed still counts.
"""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import json
import os
import sys
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

_RUNTIME = "_gt_aot_runtime"

_noted: set[str] = set()


def _runtime(module: str) -> Any:
    """One of the modules that models ship with. The model's Python need not have gt-aot."""
    if _RUNTIME not in sys.modules:
        package = sys.modules[_RUNTIME] = ModuleType(_RUNTIME)
        package.__path__ = [str(Path(__file__).parent.parent / "python")]
    return importlib.import_module(f"{_RUNTIME}.{module}")


def _note(**fact: object) -> None:
    line = json.dumps(fact) + "\n"
    if line not in _noted:
        _noted.add(line)
        name = f"{os.uname().nodename}-{os.getpid()}"
        with Path(os.environ["GT_AOT_RECORDING"], name).open("a") as file:
            file.write(line)


def _name_of(function: Any) -> str | None:
    """As a build can import it."""
    names = vars(sys.modules[function.__module__]) if function.__module__ in sys.modules else {}
    for name in (function.__name__, *names):
        stage = getattr(names.get(name), "__dict__", {}).get("definition_stage")
        if getattr(stage, "definition", None) is function and function.__module__ != "__main__":
            return f"{function.__module__}:{name}"
    _note(unreachable=f"{function.__module__}:{function.__qualname__}")
    return None


def _note_use(entry: Any, keywords: Mapping[str, Any]) -> str | None:
    if entry.definition_stage.definition.__module__.endswith("._gt_aot.gt4py_samples"):
        return None  # a built model probes its GT4Py
    providers = keywords.get("offset_provider") or {}
    for provider in providers if isinstance(providers, list) else [providers]:
        for key, table in provider.items():
            kind = table.__gt_type__() if hasattr(table, "__gt_type__") else table
            if hasattr(kind, "max_neighbors"):
                skips = kind.skip_value is not None
                _note(table=key, neighbors=int(kind.max_neighbors), skip_values=skips)
    if name := _name_of(entry.definition_stage.definition):
        _note(stencil=name)
    return name


def _note_switches(name: str | None, choices: Mapping[str, Any]) -> None:
    """Only truth values become variants. Grid bounds and other numbers stay run-time values."""
    for parameter, values in choices.items():
        for value in values if name and isinstance(values, list) else ():
            if type(value).__name__ in ("bool", "bool_"):
                _note(variant=name, parameter=parameter, value=bool(value))


def _watch(decorator: ModuleType) -> None:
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
        name = _note_use(entry, keywords)
        names = entry.definition_stage.definition.__code__.co_varnames
        given = {**dict(zip(names, arguments, strict=False)), **keywords}
        static = entry.compilation_options.static_params or ()
        _note_switches(name, {each: [given.get(each)] for each in static})
        if name and getattr(entry.definition_stage, "attributes", None):
            out = keywords["out"]
            while isinstance(out, tuple):
                out = out[0]
            _note(scan=name, layout=[each.value for each in out.domain.dims])

    def compiled(entry: Any, /, offset_provider: Any = None, **static: Any) -> None:
        provider = offset_provider or entry.compilation_options.connectivities
        _note_switches(_note_use(entry, {"offset_provider": provider}), static)

    def set_up(program: Any, /, *arguments: Any, **keywords: Any) -> None:
        # Run in Python, a model compiles nothing. With a backend it will ask for all it sets up.
        _note_use(program, {})

    for kind in (decorator.Program, decorator.FieldOperator):
        before(kind, "__call__", called)
        before(kind, "compile", compiled)
    before(decorator.Program, "with_backend", set_up)


def _watch_gtscript(stencil_builder: ModuleType) -> None:
    """Both of GT4Py's decorators, and so every stencil factory, pass through `with_externals`."""
    source = _runtime("gtscript_source")
    original = stencil_builder.StencilBuilder.with_externals

    def with_externals(builder: Any, externals: Mapping[str, Any]) -> Any:
        function = builder._definition
        name = f"{function.__module__}:{function.__qualname__}"
        if function.__module__ == "__main__" or not function.__qualname__.isidentifier():
            _note(unreachable=name)
        elif source.MISSING not in (used := source.survey(function, externals).externals).values():
            _note(stencil=name, externals={key: _as_setting(text) for key, text in used.items()})
        return original(builder, externals)

    stencil_builder.StencilBuilder.with_externals = with_externals


def _as_setting(text: str) -> object:
    """Numbers and truth values as themselves, where TOML and JSON spell them alike."""
    try:
        value = json.loads(text.lower())
    except ValueError:
        return text
    return value if isinstance(value, int | float) else text


def _probe_calls(gtx: ModuleType) -> None:
    """A record that missed programs would go unnoticed until the built model runs."""
    versions = _runtime("versions")
    if not _is_newer(versions.Installed.of("gt4py")):
        return
    from unittest import mock

    samples, facts = _runtime("gt4py_samples"), []
    given, tables = samples.arguments()
    listening = mock.patch.dict(globals(), _note=lambda **fact: facts.append(fact))
    with listening, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it runs in Python
        samples.program_adding(1.0)(*given, offset_provider=tables)
    versions.expect([next(iter(each)) for each in facts], ["table", "unreachable"])


def _is_newer(installed: Any) -> bool:
    return not installed.is_tested and not installed.is_older


@functools.cache
def _warn_once(text: str) -> None:
    print(f"gt-aot: warning: {text}", file=sys.stderr)


def _start_watching(name: str) -> None:
    module = sys.modules[name]
    installed = _runtime("versions").Installed.of("gt4py")
    with installed.relying_on(f"what a model uses can be noted in {module.__name__}"):
        _WATCHERS[module.__name__](module)
    if _is_newer(installed) and module.__name__ != "gt4py.next.ffront.decorator":
        _warn_once(installed.warning)


_WATCHERS: dict[str, Callable[[ModuleType], None]] = {
    "gt4py.next": _probe_calls,
    "gt4py.next.ffront.decorator": _watch,
    "gt4py.cartesian.stencil_builder": _watch_gtscript,
}


def _run_the_hidden_sitecustomize() -> None:
    own = max(n for n, each in enumerate(sys.path) if Path(each) == Path(__file__).parent)
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", sys.path[own + 1 :])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if "GT_AOT_RECORDING" in os.environ:
    for _name in _WATCHERS:
        _runtime("after_import").after_import(_name, functools.partial(_start_watching, _name))
_run_the_hidden_sitecustomize()
