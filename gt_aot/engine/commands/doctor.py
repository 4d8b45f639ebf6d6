"""Checks what a build needs, one thing at a time, without building."""

from __future__ import annotations

import importlib.util
import platform
import shutil
import sys
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import gt_aot
from gt_aot import frontends
from gt_aot.engine import packaging
from gt_aot.engine.build import find_stencils
from gt_aot.engine.cache.store import Cache
from gt_aot.engine.outputs import api, steps
from gt_aot.engine.outputs.install import InPackage
from gt_aot.engine.parallel import resources
from gt_aot.engine.parallel.jobs import Jobs, execute
from gt_aot.engine.project import Project
from gt_aot.engine.toolchain import cmake
from gt_aot.engine.toolchain.compiler import Compiler
from gt_aot.engine.toolchain.detection import Language
from gt_aot.errors import BuildError, VersionError
from gt_aot.runtime.python.versions import TITLES
from gt_aot.settings import Settings


@dataclass(frozen=True)
class Finding:
    subject: str
    is_fine: bool
    text: str


def examine(folder: Path) -> list[Finding]:
    """With no project in the folder, it checks for the default settings."""
    findings = [Finding("versions", True, _versions())]
    settings, has_stencils = Settings("model"), False
    if (folder / "pyproject.toml").exists():
        try:
            project = Project.load(folder)
            settings = project.settings
            findings += [Finding("packaging", False, each) for each in packaging.faults(project)]
            text = f"{settings.package}: {len(find_stencils(project))} stencil(s)"
            findings.append(Finding("project", True, text))
            has_stencils = True
            traces, _ = steps.read_traces(project)
            findings += [Finding("steps", True, ", ".join(traces))] * bool(traces)
            InPackage(project.package_folder()).check()
        except BuildError as error:
            findings.append(Finding("project", False, str(error)))
    # After the project, which may have to configure GT4Py before it is imported.
    for library in filter(importlib.util.find_spec, TITLES):
        finding = _examine_library(library, has_stencils)
        if all(each.text != finding.text for each in findings):
            findings.append(finding)
    count = settings.jobs or resources.default_jobs()
    findings.append(Finding("jobs", True, str(count)))
    with tempfile.TemporaryDirectory(prefix="gt-aot-") as scratch, Jobs(count) as jobs:
        return findings + jobs.wait(_examine_tools(settings, jobs, Path(scratch).resolve()))


def _examine_library(library: str, has_stencils: bool) -> Finding:
    """Finding a project's stencils checks all that the project uses."""
    title = TITLES[library]
    try:
        installed = frontends.check_library(library)
    except VersionError as error:
        problem = str(error)
    except Exception as error:
        problem = f"cannot import {library}: {type(error).__name__}: {error}. Install it again."
    else:
        text = f"{installed.version}, a tested version"
        return Finding(title, True, text if installed.is_tested else installed.warning)
    remark = " This project does not need what fails." if has_stencils else ""
    return Finding(title, has_stencils, problem + remark)


async def _examine_tools(settings: Settings, jobs: Jobs, scratch: Path) -> list[Finding]:
    cache = Cache.from_environment()
    compiler = Compiler(settings, cache, jobs, scratch)

    async def cache_folder() -> str:
        cache.require_writable()
        assert cache.folder
        return f"{cache.folder}, {shutil.disk_usage(cache.folder).free / 2**30:.1f} GiB free"

    async def tool(name: str) -> str:
        version = (await execute([cmake.program(name), "--version"])).checked(f"{name} fails:")
        return f"{version.splitlines()[0].split()[-1]} ({cmake.program(name)})"

    async def toolchain(language: Language) -> str:
        tools = await compiler.toolchain(language)
        release = [line for line in tools.version.splitlines() if "release" in line]
        return f"{(release or tools.version.splitlines())[0]} ({tools.command[0]})"

    async def cpu_levels() -> str:
        levels = {name: await compiler.level(name) for name in settings.cpu_arch}
        return ", ".join(f"{name} ({len(each.features)} features)" for name, each in levels.items())

    async def python_headers() -> str:
        return str(api.dispatcher_units(settings)[0].flags.headers.folders[0])

    checks: dict[str, Callable[[], Awaitable[str]]] = {
        "cache": cache_folder,
        "CMake": lambda: tool("cmake"),
        "Ninja": lambda: tool("ninja"),
        "Python.h": python_headers,
        "C++": lambda: toolchain("CXX"),
        "CPU levels": cpu_levels,
    }
    if (
        any("cuda" in (each.targets or ()) for each in settings.overrides)
        or "cuda" in settings.targets
    ):
        checks["CUDA"] = lambda: toolchain("CUDA")
    findings: list[Finding] = []
    for subject, check in checks.items():
        try:
            findings.append(Finding(subject, True, await check()))
        except BuildError as error:
            if all(finding.text != str(error) for finding in findings):
                findings.append(Finding(subject, False, str(error)))
    return findings


def _versions() -> str:
    known = [
        f"gt-aot {gt_aot.__version__}",
        f"Python {platform.python_version()} ({sys.executable})",
    ]
    for name in ("dace", "gt4py", "numpy", "setuptools"):
        known += [f"{name} {each.version}" for each in metadata.distributions(name=name)][:1]
    return ", ".join(known)
