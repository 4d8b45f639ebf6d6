"""The build, from a project to installed libraries, in five stages.

1. discover: import the model, and find its stencils and their cache keys.
2. lower: turn each stencil into a signature and the source of its kernels, in worker processes.
3. emit: write the interfaces for Python, C, C++ and Fortran from the signatures.
4. compile: build the libraries. Most of this overlaps with the second stage.
5. install: put all files in place at once.
"""

from __future__ import annotations

import contextlib
import logging
import platform
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gt_aot import emit
from gt_aot.engine.discover.found import FoundStencil
from gt_aot.engine.discover.stencils import discover
from gt_aot.engine.outputs import api, debugging, kernels, steps
from gt_aot.engine.outputs.description import describe, describe_shard
from gt_aot.engine.outputs.install import Destination, InPackage
from gt_aot.engine.outputs.kernels import Batch, KernelCompiler
from gt_aot.engine.parallel.batches import Shard
from gt_aot.engine.parallel.lowerings import trace_of
from gt_aot.engine.project import Project
from gt_aot.engine.report import Report
from gt_aot.engine.session import Session, open_session
from gt_aot.engine.toolchain.compiler import Compiler, TranslationUnit
from gt_aot.errors import BuildError
from gt_aot.frontends.steps.trace import Trace
from gt_aot.manifest import Model
from gt_aot.settings import Settings
from gt_aot.stencil import Lowered
from gt_aot.step import Step

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Built:
    model: Model
    report: Report
    sources: Mapping[Path, str]
    """The files and folders that it depends on, each with its state as `freshness` records it."""


def build(project: Project, destination: Destination) -> Built:
    """Imports the model's modules, so one process runs one build."""
    destination.check()
    traces, traced_files = steps.read_traces(project)
    with open_session(project) as session:
        with session.report.stage("discover"):
            stencils = discover(project, session.importer)
        model = build_found(session, project, stencils, destination, traces)
    states = {source for each in stencils for source in each.sources.items()}
    return Built(model, session.report, dict(sorted({*states, *traced_files.items()})))


def build_found(
    session: Session,
    project: Project,
    stencils: Sequence[FoundStencil],
    destination: Destination,
    traces: Mapping[str, Trace],
    for_one_run: bool = False,
) -> Model:
    """`for_one_run` is for a recording. Each stencil then gets its own object, which any later
    build can use. Its guards, which none can, are not optimised.
    """
    settings, package = project.settings, project.settings.package
    report, jobs, compiler = session.report, session.jobs, session.compiler

    with report.stage("lower"):
        batches = kernels.split(stencils)
        lowerings = session.start_lowering(batches)
        # A batch of kernels starts to compile as soon as its stencils are lowered.
        compiling = KernelCompiler(settings, lowerings, compiler, report, one_by_one=for_one_run)
        libraries = _start_libraries(session, settings, compiling, batches, destination)
        emit.load_templates()
        lowered = jobs.wait(lowerings.all())

    with report.stage("emit"):
        stencils = [each for each in stencils if each.name in lowered]
        model = jobs.wait(describe(project, stencils, lowered, destination, compiler))
        api_sources = emit.api_sources(model, _names(batches, lowered), settings.debug)
        texts = emit.python_files(model, has_steps=bool(traces))
        linked_steps = steps.link(package, traces, [each.signature for each in model.stencils])
        if linked_steps:
            on_gpu = kernels.CUDA in kernels.levels_of(stencils, settings)
            api_sources.update(emit.steps.api_sources(package, linked_steps))
            texts.update(emit.steps.python_files(package, linked_steps, on_gpu))
        for_hosts = emit.host_files(model, linked_steps)
        for name, text in (for_hosts | debugging.files(model, stencils, lowered)).items():
            texts[f"{emit.PRIVATE_DIR}/{name}"] = text
        files = {name: text.encode() for name, text in texts.items()}

    with report.stage("compile"):
        api_library = jobs.start(api.library(settings, api_sources, compiler, not for_one_run))
        libraries[emit.library_file(emit.api_library(package))] = api_library
        linked = {name: jobs.wait(library) for name, library in libraries.items()}
        files.update(emit.with_checksums(package, linked))

    with report.stage("install"):
        destination.install(package, files)
    return model


def build_runtime(session: Session) -> None:
    """Puts in the cache what a build of any stencils needs."""
    settings, jobs, compiler = session.settings, session.jobs, session.compiler
    levels = kernels.levels_for(settings.targets, settings)
    headers = (kernels.precompiled_header(each, settings, compiler) for each in levels)
    work = (*headers, *map(compiler.compile, _runtime_units(session, levels)))
    for task in [jobs.start(each) for each in work]:
        jobs.wait(task)


def build_shard(project: Project, shard: Shard) -> Report:
    """Puts one shard's part of the lowerings and objects in the cache, and installs nothing."""
    settings = project.settings
    with open_session(project) as session:
        report, jobs, compiler = session.report, session.jobs, session.compiler
        session.cache.require_writable()

        with report.stage("discover"):
            stencils = discover(project, session.importer)

        with report.stage("lower"):
            batches = shard.select(
                kernels.split(stencils), lambda each: sum(map(kernels.weight, each))
            )
            lowerings = session.start_lowering(batches)
            compiling = KernelCompiler(settings, lowerings, compiler, report)
            levels = kernels.levels_of(stencils, settings)
            runtime = _runtime_units(session, levels)
            # From the end, since the last shards have the fewest stencils.
            own = runtime[shard.count - shard.number :: shard.count]
            work = [compiling.objects(level, batch) for level in levels for batch in batches]
            tasks = [jobs.start(each) for each in (*work, *map(compiler.compile, own))]
            lowered = jobs.wait(lowerings.all())

        with report.stage("compile"):
            sources = emit.api_batches(describe_shard(project, lowered), _names(batches, lowered))
            tasks += [jobs.start(compiler.compile(each)) for each in api.generated_units(sources)]
            for task in tasks:
                jobs.wait(task)

        session.cache.require_writable()
    return report


def find_stencils(project: Project) -> list[FoundStencil]:
    with open_session(project) as session:
        return discover(project, session.importer)


def lower_one(project: Project, found: FoundStencil) -> Lowered:
    found = replace(found, stencil=replace(found.stencil, is_optional=False))
    with open_session(project) as session, session.report.stage("lower"):
        return session.jobs.wait(session.start_lowering([[found]]).all())[found.name]


def link_one(project: Project, name: str) -> Step:
    traces, _ = steps.read_traces(project)
    with open_session(project) as session, session.report.stage("lower"):
        batches = kernels.split(discover(project, session.importer))
        lowered = session.jobs.wait(session.start_lowering(batches).all())
    signatures = [each.signature for each in lowered.values()]
    return steps.link(project.settings.package, {name: traces[name]}, signatures)[0]


def trace_one(project: Project, found: FoundStencil) -> str:
    with open_session(project) as session:
        return session.jobs.wait(trace_of(found, session.settings.time_limit))


def _start_libraries(
    session: Session,
    settings: Settings,
    compiling: KernelCompiler,
    batches: Sequence[Batch],
    destination: Destination,
) -> dict[str, Awaitable[bytes]]:
    """All but the API library, by the name of their file."""
    jobs, compiler = session.jobs, session.compiler
    libraries: dict[str, Awaitable[bytes]] = {}
    for level in kernels.levels_of([batch[0] for batch in batches], settings):
        name = emit.kernel_library(settings.package, level)
        libraries[emit.library_file(name)] = jobs.start(compiling.library(level, batches))
    for unit in api.runtime_units(settings):
        jobs.start(compiler.compile(unit))
    if isinstance(destination, InPackage):
        if jobs.wait(_is_native(compiler)):
            libraries[api.DISPATCHER_FILE] = jobs.start(api.dispatcher(settings, compiler))
        else:
            log.warning("this is a cross build: C, C++ and Fortran can call it, but not Python.")
    return libraries


def _runtime_units(session: Session, levels: Sequence[str]) -> list[TranslationUnit]:
    """The translation units of every library that do not depend on the stencils."""
    units = [unit for level in levels for unit in kernels.runtime_units(level, session.settings)]
    units += api.runtime_units(session.settings)
    with contextlib.suppress(BuildError):  # the final build knows whether it needs Python
        if session.jobs.wait(_is_native(session.compiler)):
            units += api.dispatcher_units(session.settings)
    return units


async def _is_native(compiler: Compiler) -> bool:
    """False in a cross build, which cannot use this Python's headers."""
    return (await compiler.level(None)).machine in (None, platform.machine())


def _names(batches: Sequence[Batch], lowered: Mapping[str, Lowered]) -> list[list[str]]:
    return [[found.name for found in batch if found.name in lowered] for batch in batches]
