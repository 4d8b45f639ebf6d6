"""What `[build-system]` means for the stencils: whether they are built, and as what version."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import pyproject_hooks
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from gt_aot import settings
from gt_aot.engine.project import Project, entry

log = logging.getLogger(__name__)

_OURS = "gt_aot.backend"
_SETUPTOOLS = "setuptools.build_meta"


def faults(project: Project) -> Iterator[str]:
    """Why installing it would build no stencils. One with no `[build-system]` is not for that."""
    system = entry(settings.read_pyproject(project.root / "pyproject.toml"), "build-system")
    if not isinstance(system, dict):
        return
    backend, inner = system.get("build-backend", _SETUPTOOLS), project.settings.build_backend
    if backend == _OURS and inner in (None, _OURS):
        yield (
            "[tool.gt-aot] does not name the backend that makes the wheel. Add, for one,"
            ' `build-backend = "hatchling.build"` there.'
        )
    # One in the project's own tree usually wraps setuptools.
    if (
        backend != _OURS
        and not str(backend).startswith(_SETUPTOOLS)
        and "backend-path" not in system
    ):
        yield (
            f"{backend} ignores [tool.gt-aot], so its wheel lacks the stencils, or holds an"
            f' in-place build under a wrong tag. Move `build-backend = "{backend}"` to'
            f' [tool.gt-aot], and set `build-backend = "{_OURS}"` in [build-system].'
        )
    if "gt-aot" not in map(_distribution_in, system.get("requires", ())):
        yield "[build-system].requires lacks gt-aot, so an isolated install builds no stencils."


def warn_of_faults(project: Project) -> None:
    for fault in faults(project):
        log.warning("%s", fault)


def with_dynamic_version(project: Project) -> Project:
    """Asks the backend, which may also write a file such as `_version.py`."""
    pyproject = settings.read_pyproject(project.root / "pyproject.toml")
    if "version" not in (entry(pyproject, "project", "dynamic") or ()):
        return project
    backend = entry(pyproject, "build-system", "build-backend") or _SETUPTOOLS
    hooks = pyproject_hooks.BuildBackendHookCaller(
        str(project.root),
        backend,
        entry(pyproject, "build-system", "backend-path"),
        runner=pyproject_hooks.quiet_subprocess_runner,
    )
    with tempfile.TemporaryDirectory(prefix="gt-aot-") as scratch:
        try:
            folder = hooks.prepare_metadata_for_build_wheel(scratch, _allow_fallback=False)
        except Exception as error:  # a backend may raise anything
            log.warning(
                "%s does not give the project's version (%s), so CMake will see 0. Install what"
                " [build-system].requires lists.",
                backend,
                type(error).__name__,
            )
            return project
        return replace(project, version=metadata.Distribution.at(Path(scratch, folder)).version)


def _distribution_in(requirement: object) -> str:
    try:
        return canonicalize_name(Requirement(str(requirement)).name)
    except InvalidRequirement:
        return ""
