"""Finds a project's stencils, and works out the options and the fingerprint of each."""

from __future__ import annotations

import functools
import logging
import math
import os
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gt_aot import forms, frontends
from gt_aot.engine.cache import digest, fingerprint
from gt_aot.engine.discover import isolation
from gt_aot.engine.discover.found import FoundStencil
from gt_aot.engine.discover.importing import Importer
from gt_aot.engine.discover.options import options_for
from gt_aot.engine.discover.search import named_stencil, search
from gt_aot.engine.project import Project
from gt_aot.errors import BuildError
from gt_aot.frontends.traits import LIBRARIES
from gt_aot.settings import RECORDED_FILE, Settings, matches
from gt_aot.stencil import Options, Stencil

log = logging.getLogger(__name__)

MAX_STENCILS = 20_000
"""Variants count too. They multiply, so a typo there could start a build that takes days."""


def discover(project: Project, importer: Importer) -> list[FoundStencil]:
    """In the order of their names."""
    settings = project.settings
    settings_files = _settings_files(project)
    _check_count(sum(_count_variants(values) for _, values in settings.variants))
    prepare(settings, importer)

    stencils, named, unnamed = search(settings, importer)
    variants = dict(settings.variants)
    _check_count(sum(_count_variants(variants.get(each.qualified_name, ())) for each in stencils))
    _check_references(settings, [stencil.qualified_name for stencil in stencils])

    found, candidates = _with_fingerprints(stencils, named, settings, importer)
    _check_names_differ(found)
    _warn_of_unnamed(unnamed, found)
    found = [each for each in found if each.name in named or not _is_inlined(each, found)]
    if not found:
        searched = ", ".join(settings.stencils or (settings.package,))
        raise BuildError(
            f"found no stencils in {searched}. Check `stencils` and `exclude` in [tool.gt-aot]."
        )

    unchecked = isolation.check(candidates, importer, settings.time_limit)
    for index, each in enumerate(found):
        suspects = importer.files_behind(unchecked[each.name]) if each.name in unchecked else {}
        found[index] = replace(each, sources={**suspects, **each.sources, **settings_files})
    return found


def prepare(settings: Settings, importer: Importer) -> None:
    """Before the first module with stencils is imported."""
    for name, value in settings.environment:
        os.environ.setdefault(name, value)
    frontends.suspend_jit()
    _import_package(settings.package, importer)


def find_named(entry: str, settings: Settings, importer: Importer) -> list[FoundStencil]:
    """Each variant of `module:name`, with the key that `discover` would give it."""
    stencil = named_stencil(entry, importer)
    return _with_fingerprints([stencil], {stencil.qualified_name: entry}, settings, importer)[0]


def _warn_of_unnamed(unnamed: Mapping[str, Stencil], found: list[FoundStencil]) -> None:
    for place, stencil in unnamed.items():
        if not any(id(stencil.definition) in each.fingerprint.reached for each in found):
            log.warning(
                "%s:%d: %s is not built, since it has no name. Bind it to one at the top of its"
                " module.",
                stencil.file,
                stencil.line,
                place,
            )


def _settings_files(project: Project) -> dict[Path, str]:
    pyproject = project.root / "pyproject.toml"
    files = {pyproject: digest.of_file(pyproject) or ""}
    if recorded := digest.of_file(project.root / RECORDED_FILE):
        files[project.root / RECORDED_FILE] = recorded
    return files


def _with_fingerprints(
    stencils: list[Stencil], named: Mapping[str, str], settings: Settings, importer: Importer
) -> tuple[list[FoundStencil], list[isolation.Candidate]]:
    """Each variant that is parsed apart becomes a stencil of its own."""
    # Options may import modules, and an import may change what a stencil reads, so they come first.
    all_options = [options_for(stencil, settings, importer) for stencil in stencils]
    configuration = functools.cache(frontends.configuration)
    package = {settings.package} & sys.modules.keys()
    found, candidates = [], []
    for general, general_options in zip(stencils, all_options, strict=True):
        fp_mode = settings.for_stencil(general.qualified_name).fp_mode
        entry = named.get(general.qualified_name, general.qualified_name)
        home = entry.partition(":")[0]
        for stencil, options in frontends.specialise(general, general_options):
            taken = fingerprint.take(stencil, options, configuration)
            modules = frozenset({*package, home, stencil.module, *taken.modules})
            found.append(
                FoundStencil(stencil, options, fp_mode, taken, importer.files_behind(modules))
            )
            again = functools.partial(_find_again, entry, found[-1].name, settings, importer)
            candidates.append(
                isolation.Candidate(stencil, options, taken.key, home, modules, again)
            )
    return found, candidates


def _find_again(
    entry: str, name: str, settings: Settings, importer: Importer
) -> tuple[Stencil, Options]:
    if not importer.is_missing(settings.package):
        importer.load(settings.package)
    general = named_stencil(entry, importer)
    variants = frontends.specialise(general, options_for(general, settings, importer))
    return next(each for each in variants if each[0].qualified_name == name)


def _import_package(name: str, importer: Importer) -> None:
    """Its `__init__.py` runs before every shim, so what it imports is needed at run time."""
    try:
        importer.load(name)
    except BuildError:
        if not importer.is_missing(name):  # a build into a prefix needs no such package
            raise
    for library in importer.imported_by(name).intersection(LIBRARIES):
        log.warning(
            "importing %s imports %s, so the installed model needs it. To run with NumPy alone,"
            " name a separate, empty `package` in [tool.gt-aot].",
            name,
            library,
        )


def _is_inlined(candidate: FoundStencil, found: list[FoundStencil]) -> bool:
    """Whether it is a helper that another stencil calls, and so is compiled as part of that."""
    if candidate.options.uses and not candidate.stencil.is_optional:
        return False  # a recorded run has called it
    identity = id(candidate.stencil.definition)
    callers = (other for other in found if identity in other.fingerprint.reached)
    return frontends.is_helper(candidate.stencil) and any(each is not candidate for each in callers)


def _count_variants(values: tuple[tuple[str, tuple[object, ...]], ...]) -> int:
    return math.prod(len(choices) for _, choices in values)


def _check_count(count: int) -> None:
    if count > MAX_STENCILS:
        raise BuildError(
            f"{count:,} stencils and variants are more than the {MAX_STENCILS:,} that one package"
            " can hold. Narrow `stencils` or `variants` in [tool.gt-aot], or split the package."
        )


def _check_names_differ(found: list[FoundStencil]) -> None:
    names = (f"{each.stencil.module}:{each.stencil.name.replace('.', '_')}" for each in found)
    for name, count in Counter(names).items():
        if count > 1:
            raise BuildError(f"{name} names both a stencil and another's variant. Rename either.")


def _check_references(settings: Settings, names: list[str]) -> None:
    listed = {"variants": settings.variants, "externals": settings.externals}
    for key, name in ((key, entry[0]) for key, entries in listed.items() for entry in entries):
        if name not in names:
            cure = forms.suggestion(name, names) or " Write it as module:name."
            raise BuildError(f"`{key}` in [tool.gt-aot] names {name}, which is not built.{cure}")
    for override in settings.overrides:
        if not any(matches(override.match, name) for name in names):
            log.warning("the override %r in [tool.gt-aot] matches no stencil.", override.match)
