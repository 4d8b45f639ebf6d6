"""Finds the build of a GTScript stencil by its definition and its externals."""

from __future__ import annotations

import functools
import importlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .lookup import NotBuiltError

_PACKAGE = str(__package__).removesuffix(".aot._gt_aot")


def gt4py_stencil(
    definition: Callable[..., Any] | str, externals: Mapping[str, Any] | None = None
) -> Any:
    """The shim that was built from this definition, or `"module:name"`, with these externals.

    Externals that the stencil does not read are ignored. Any other miss raises LookupError.
    """
    return find(definition, externals or {}, None)


def find(definition: Any, externals: Mapping[str, Any], types: str | None) -> Any:
    """With `types`, the build must also have those `dtypes` and that precision of literals."""
    from . import gtscript_source  # not with the model, since it is slow to import

    if isinstance(definition, str):
        name, source = definition, None
        built = [each for each in _built() if each["stencil"] == name]
    else:
        _check_version()
        function: Any = getattr(definition, "definition_func", definition)
        name = f"{function.__module__}:{function.__qualname__}"
        built = [each for each in _built() if each["function"] == name]
        source = gtscript_source.survey(function, externals).digest if built else None
    if not built:
        raise NotBuiltError(
            f"{name} was not built into {_PACKAGE}. Add it to `stencils` in [tool.gt-aot], or "
            "run the model on a backend of GT4Py's under `gt-aot record`, and build again"
        )
    fitting = [each for each in built if _given(each, externals) == each["externals"]]
    if not fitting:
        raise LookupError(_unbuilt_externals(name, built, externals))
    current = [each for each in fitting if source in (None, each["source"])]
    current = [each for each in current if types in (None, each["types"])]
    if not current:
        raise LookupError(
            f"{name} is not what was built into {_PACKAGE}: its source, a function or constant "
            "that it reads, a type, or the precision of literals differs. Build the model again"
        )
    if len(names := sorted({each["stencil"] for each in current})) > 1 and types is None:
        raise LookupError(f"{name} was built as {' and '.join(names)}. Ask for one by that name")
    module, shim = current[0]["shim"]
    return getattr(importlib.import_module(module), shim)


@functools.cache
def _check_version() -> None:
    from . import versions

    # A look-up needs so little that it serves the older GT4Py that NDSL pins.
    if not versions.Installed.of("gt4py").is_older:
        versions.check_in_model("gtscript_probes")


@functools.cache
def _built() -> Any:
    return json.loads(Path(__file__).with_name("gtscript.json").read_text(encoding="utf-8"))


def _given(built: dict[str, Any], externals: Mapping[str, Any]) -> dict[str, str]:
    from .gtscript_source import follow, spell

    chains = {key: tuple(key.split(".")) for key in built["externals"]}
    return {key: spell(follow(externals, chain)) for key, chain in chains.items()}


def _unbuilt_externals(name: str, built: list[Any], externals: Mapping[str, Any]) -> str:
    def differing(each: dict[str, Any]) -> dict[str, str]:
        given = _given(each, externals)
        return {key: value for key, value in given.items() if value != each["externals"][key]}

    def listed(values: Mapping[str, str]) -> str:
        return ", ".join(f"{key} = {value}" for key, value in values.items())

    return (
        f"{name} was not built with {listed(min(map(differing, built), key=len))}. It was built "
        f"with: {'; '.join(listed(each['externals']) for each in built)}. Add the value to "
        "`variants` in [tool.gt-aot], or run the model on a backend of GT4Py's under "
        "`gt-aot record`, and build again"
    )
