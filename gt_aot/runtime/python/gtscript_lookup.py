"""Finds the build of a GTScript stencil by its definition and its externals."""

from __future__ import annotations

import functools
import importlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .lookup import NotBuiltError, how_to_record

Entry = dict[str, Any]
Precision = tuple[int, int]

_PACKAGE = str(__package__).removesuffix(".aot._gt_aot")


def gt4py_stencil(
    definition: Callable[..., Any] | str, externals: Mapping[str, Any] | None = None
) -> Any:
    """The shim that was built from this definition, or `"module:name"`, with these externals.

    Externals that the stencil does not read are ignored, and real numbers that it uses only as
    values may differ from the build's. Any other miss raises LookupError.
    """
    from . import gtscript_source  # not with the model, since it is slow to import

    externals = externals or {}
    if isinstance(definition, str):
        name, built = definition, [each for each in _built() if each["stencil"] == definition]
        fitting = _with_externals(name, built, externals)
    else:
        function: Any = getattr(definition, "definition_func", definition)
        name, fitting = gtscript_source.name_of(function), _of_function(function, externals, None)
    exact = [each for each in fitting if each["externals"] == _given(each, externals)]
    if len(names := sorted({each["stencil"] for each in exact})) > 1:
        raise LookupError(f"{name} was built as {' and '.join(names)}. Ask for one by that name")
    if len({json.dumps([each["dtypes"], each["precision"]]) for each in exact or fitting}) > 1:
        raise LookupError(
            f"{name} was built with several `dtypes` or precisions. Make it with `gtscript.stencil`"
            " under `activate()`, or import the shim that `gt-aot list` names"
        )
    return _shim(fitting[0], externals)


def find(
    function: Any, externals: Mapping[str, Any], dtypes: Mapping[Any, Any], precision: Precision
) -> tuple[Any, Entry]:
    """The shim, and what the build noted of it."""
    entry = _of_function(function, externals, (dtypes, precision))[0]
    return _shim(entry, externals), entry


def _of_function(
    function: Any, externals: Mapping[str, Any], types: tuple[Mapping[Any, Any], Precision] | None
) -> list[Entry]:
    """Without `types`, a build may have any `dtypes`, and a precision that its decorator set."""
    from .gtscript_source import default_precision, name_of, survey
    from .gtscript_types import read_dtypes

    _check_version()
    name = name_of(function)
    built = [each for each in _built() if each["function"] == name]
    fitting = _with_externals(name, built, externals)

    def is_current(entry: Entry) -> bool:
        own = tuple(entry["precision"])
        dtypes, precision = types or (read_dtypes(entry["dtypes"]), own)
        if not types and not entry["sets_precision"]:
            precision = default_precision()
        found = survey(function, externals, dtypes, precision)
        return (found.digest, found.dtypes, precision) == (entry["source"], entry["dtypes"], own)

    if current := list(filter(is_current, fitting)):
        return current
    raise LookupError(
        f"{name} is not what was built into {_PACKAGE}: its source, a function or constant "
        f"that it reads, a type, or the precision of literals differs. {how_to_record()}"
    )


def _with_externals(name: str, built: list[Entry], externals: Mapping[str, Any]) -> list[Entry]:
    """A build for these very values comes first."""
    if not built:
        raise NotBuiltError(
            f"{name} was not built into {_PACKAGE}. Add it to `stencils` in [tool.gt-aot], and "
            f"build again. {how_to_record()}"
        )
    from .gtscript_externals import serves

    given = [(each, _given(each, externals)) for each in built]
    pairs = [x for x in given if serves(x[0]["externals"], x[1], x[0]["varying"])]
    if not pairs:
        raise LookupError(_unbuilt_externals(name, built, externals))
    return [entry for entry, _ in sorted(pairs, key=lambda x: x[0]["externals"] != x[1])]


def _shim(entry: Entry, externals: Mapping[str, Any]) -> Any:
    from .gtscript_externals import is_far
    from .gtscript_source import follow

    module, name = entry["shim"]
    shim, given = getattr(importlib.import_module(module), name), _given(entry, externals)
    changed = {
        parameter: False if is_far(given[key]) else follow(externals, tuple(key.split(".")))
        for key, parameter in entry["parameters"].items()
        if given[key] != entry["externals"][key]
    }
    return shim._with_defaults(changed) if changed else shim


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
    from .gtscript_externals import serves

    def differing(each: dict[str, Any]) -> dict[str, str]:
        return {
            key: value
            for key, value in _given(each, externals).items()
            if not serves({key: each["externals"][key]}, {key: value}, each["varying"])
        }

    def listed(values: Mapping[str, str]) -> str:
        return ", ".join(f"{key} = {value}" for key, value in values.items())

    return (
        f"{name} was not built with {listed(min(map(differing, built), key=len))}. It was built "
        f"with: {'; '.join(listed(each['externals']) for each in built)}. Add the value to "
        f"`variants` in [tool.gt-aot], and build again. {how_to_record()}"
    )
