"""Collects the stencils that `stencils` and `exclude` in the settings select."""

from __future__ import annotations

import contextlib
import pkgutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from gt_aot import forms, frontends
from gt_aot.engine.discover.importing import Importer
from gt_aot.errors import BuildError, StencilError
from gt_aot.runtime.recorder import members
from gt_aot.settings import RECORDED_FILE, Settings, matches
from gt_aot.stencil import Stencil


class Found(NamedTuple):
    stencils: list[Stencil]
    """Sorted by name."""
    named: dict[str, str]
    """The `module:name` entry of each that is listed by name."""
    unnamed: dict[str, Stencil]
    """Those that lie in a dict, a list or a tuple, by their places."""


def search(settings: Settings, importer: Importer) -> Found:
    stencils: dict[str, Stencil] = {}
    named = {}
    unnamed: dict[str, Stencil] = {}
    for entry in settings.stencils or (settings.package,):
        if ":" in entry:
            if entry in settings.recorded:
                _refuse_if_gone(entry, importer)
            stencil = named_stencil(entry, importer)
            stencils[stencil.qualified_name] = stencil
            named[stencil.qualified_name] = entry
        else:
            for module in _modules(entry, settings, importer):
                for stencil in _stencils_in(module):
                    stencils.setdefault(stencil.qualified_name, stencil)
                unnamed.update(_in_containers(module, settings))
    return Found(_without_duplicates(stencils, set(named), settings), named, unnamed)


def _refuse_if_gone(entry: str, importer: Importer) -> None:
    module, _, name = entry.partition(":")
    parts = module.split(".")
    for depth in range(1, len(parts) + 1):
        if importer.is_missing(own := ".".join(parts[:depth])):
            cause = f"there is no module {own}. If that is another project's, add it to"
            cause += " [build-system].requires. Otherwise delete"
            break
        loaded = importer.load(own)
    else:
        with contextlib.suppress(AttributeError):
            members.member(loaded, name)
            return
        cause = "it does not exist. Delete"
    raise BuildError(f"{RECORDED_FILE} names {entry}, but {cause} that file, and record again.")


def _modules(name: str, settings: Settings, importer: Importer) -> Iterator[ModuleType]:
    """A package's modules at any depth. Unlike pkgutil, this enters namespace packages."""
    if name == f"{settings.package}.aot" or _is_excluded(name, settings):
        return
    module = importer.load(name)
    yield module
    children = set()
    for folder in getattr(module, "__path__", ()):
        if not Path(folder).is_dir():  # as in an editable install by meson-python
            children |= {each.name for each in pkgutil.iter_modules([folder])}
        for path in Path(folder).glob("*"):
            if path.suffix == ".py" or (not path.suffix and any(path.rglob("*.py"))):
                children.add(path.stem)
    for child in sorted(children - {"__init__", "__main__"}):
        if child.isidentifier():
            yield from _modules(f"{name}.{child}", settings, importer)


def _is_excluded(module: str, settings: Settings) -> bool:
    # No stencil has this name, so only a pattern that takes every name of the module matches it.
    any_stencil = f"{module}:{'/' * 64}"
    return any(matches(pattern, any_stencil) for pattern in settings.exclude)


def _stencils_in(module: ModuleType) -> Iterator[Stencil]:
    for name, value in members.members(module):
        stencil = frontends.recognise(module.__name__, name, value, False)
        if stencil and stencil.module == module.__name__:
            yield replace(stencil, is_optional=vars(module).get(stencil.name) is not value)


def _in_containers(module: ModuleType, settings: Settings) -> Iterator[tuple[str, Stencil]]:
    for name, value in list(vars(module).items()):
        if type(value) not in (dict, list, tuple) or name.startswith("__"):
            continue
        place = f"{module.__name__}:{name}"
        if not any(matches(pattern, place) for pattern in settings.exclude):
            for key, each in value.items() if type(value) is dict else enumerate(value):
                found = callable(each) and frontends.recognise(module.__name__, name, each, False)
                if found and found.name == name:  # or it has a name of its own
                    yield f"{place}[{key!r}]", found


def named_stencil(entry: str, importer: Importer) -> Stencil:
    module_name, _, name = entry.partition(":")
    try:
        stencil = frontends.recognise(
            module_name, name, load_member(entry, "stencils", importer), True
        )
    except StencilError as error:
        raise BuildError(f"`stencils` in [tool.gt-aot] names {entry}: {error}") from None
    if stencil is None:
        raise BuildError(
            f"`stencils` in [tool.gt-aot] names {entry}, which is not a DaCe or GT4Py stencil."
            " Decorate it, or take it off the list."
        )
    return stencil


def load_member(entry: str, key: str, importer: Importer) -> Any:
    """The object that `module:name` stands for. `key` is the setting that holds the entry."""
    module_name, _, name = entry.partition(":")
    module = importer.load(module_name)
    try:
        return members.member(module, name) if key == "stencils" else getattr(module, name)
    except AttributeError:
        cure = forms.suggestion(name, dict(members.members(module)))
        raise BuildError(
            f"`{key}` in [tool.gt-aot] names {entry}, which does not exist.{cure}"
        ) from None


def _without_duplicates(
    stencils: dict[str, Stencil], named: set[str], settings: Settings
) -> list[Stencil]:
    """A stencil with several names is built under one, unless the settings list others too."""
    # A module takes its place here as its import ends, so one that defines precedes its importers.
    order = {module: place for place, module in enumerate(sys.modules)}
    first: dict[int, str] = {}
    for name in sorted(
        stencils,
        key=lambda x: (x not in named, stencils[x].is_optional, order[stencils[x].module]),
    ):
        if name in named or not any(matches(pattern, name) for pattern in settings.exclude):
            first.setdefault(id(stencils[name].definition), name)
    return [stencils[name] for name in sorted({*first.values(), *named})]
