"""Gathers what the stages before `emit` have learnt into the manifest of the model."""

from __future__ import annotations

import dataclasses
import os
import platform
import shlex
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import gt_aot
from gt_aot import frontends
from gt_aot.engine.discover.found import FoundStencil
from gt_aot.engine.outputs import kernels
from gt_aot.engine.outputs.install import Destination, InPackage
from gt_aot.engine.project import Project
from gt_aot.engine.toolchain.compiler import Compiler
from gt_aot.engine.toolchain.detection import Language
from gt_aot.manifest import BuiltStencil, CpuLevel, Model
from gt_aot.runtime.python import freshness
from gt_aot.stencil import Lowered

_ALWAYS_INSTALLED = ("dace", "numpy")


async def describe(
    project: Project,
    stencils: Sequence[FoundStencil],
    lowered: Mapping[str, Lowered],
    destination: Destination,
    compiler: Compiler,
) -> Model:
    command = destination.rebuild_command if isinstance(destination, InPackage) else None
    levels = kernels.levels_of(stencils, project.settings)
    cpu_levels = {name: await compiler.level(name) for name in levels if name != kernels.CUDA}
    built = [
        dataclasses.replace(
            _interface(lowered[found.name]),
            doc=found.stencil.doc,
            file=_portable(Path(found.stencil.file), project),
            line=found.stencil.line,
            sources=_watched_sources(found, project, destination.folder.resolve())
            if command
            else (),
        )
        for found in stencils
    ]
    return Model(
        package=project.settings.package,
        version=project.version,
        stencils=tuple(built),
        cpu_levels=tuple(CpuLevel(name, level.features) for name, level in cpu_levels.items()),
        provenance=await _provenance(project, stencils, compiler),
        rebuild_command=command or "gt-aot build",
    )


def describe_shard(project: Project, lowered: Mapping[str, Lowered]) -> Model:
    """As much as a shard needs for the API library's units."""
    stencils = tuple(map(_interface, lowered.values()))
    return Model(project.settings.package, project.version, stencils)


def _interface(lowered: Lowered) -> BuiltStencil:
    entries = tuple((kernel.target, kernel.entry) for kernel in lowered.kernels)
    return BuiltStencil(lowered.signature, entries)


async def _provenance(
    project: Project, stencils: Sequence[FoundStencil], compiler: Compiler
) -> dict[str, Any]:
    settings = project.settings
    levels = kernels.levels_of(stencils, settings)
    libraries = {frontends.traits_of(found.stencil).library for found in stencils}
    used = dict.fromkeys((*_ALWAYS_INSTALLED, *sorted(libraries)))
    languages: list[Language] = ["CXX", "CUDA"] if kernels.CUDA in levels else ["CXX"]
    compilers = [await compiler.toolchain(language) for language in languages]
    sources = {
        path: state
        for found in stencils
        for path, state in found.sources.items()
        if freshness.is_hash(state)
    }
    return {
        "versions": {
            "gt-aot": gt_aot.__version__,
            "python": platform.python_version(),
            **{name: metadata.version(name) for name in used},
        },
        "compilers": {
            tools.language: {"version": tools.version, "flags": shlex.join(tools.command[1:])}
            for tools in compilers
        },
        "settings": {
            "levels": levels,
            "fp-mode": settings.fp_mode,
            "math": settings.math,
            "optimize": settings.optimize,
            "debug": settings.debug,
            "openmp": settings.openmp,
            "blas": settings.blas,
        },
        "sources": {_portable(path, project): sha for path, sha in sorted(sources.items())},
        "fingerprints": {found.name: found.fingerprint.key for found in stencils},
    }


def _watched_sources(
    found: FoundStencil, project: Project, folder: Path
) -> tuple[tuple[str, str], ...]:
    """The project's own files are given relative to `folder`, so that the checkout can move."""
    return tuple(
        (os.path.relpath(path, folder) if path.is_relative_to(project.root) else str(path), sha)
        for path, sha in found.sources.items()
        if not (project.staged and path.is_relative_to(project.staged))
    )


def _portable(path: Path, project: Project) -> str:
    """A path that does not depend on where the build ran."""
    path = project.source_of(path)
    if path.is_relative_to(project.root):
        return str(path.relative_to(project.root))
    return str(path).rpartition("site-packages/")[2]
