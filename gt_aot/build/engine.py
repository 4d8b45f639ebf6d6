"""The build, from a project to installed libraries."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import platform
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gt_aot import emit
from gt_aot.build import front, kernels, resources
from gt_aot.build.batches import Shard
from gt_aot.build.cache import Cache
from gt_aot.build.compiler import Compiler
from gt_aot.build.description import describe
from gt_aot.build.discovery import Found, discover
from gt_aot.build.importing import Importer
from gt_aot.build.install import Destination, InPackage
from gt_aot.build.jobs import Jobs
from gt_aot.build.kernels import Kernels
from gt_aot.build.lowerings import Lowerings
from gt_aot.build.project import Project
from gt_aot.build.report import Report
from gt_aot.errors import BuildError
from gt_aot.manifest import Model
from gt_aot.stencil import Lowered

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Built:
    model: Model
    report: Report
    sources: tuple[Path, ...]
    """The project's files that went into it."""


def build(project: Project, destination: Destination) -> Built:
    """Imports the model's modules, so one process runs one build."""
    destination.check()
    package = project.settings.package

    async def stages(session: _Session) -> Built:
        report, jobs, compiler = session.report, session.jobs, session.compiler
        with report.phase("lower"):
            batches = kernels.split(stencils)
            lowerings = session.start_lowering([found for batch in batches for found in batch])
            # What does not need every stencil is compiled meanwhile.
            compiling = Kernels(project.settings, lowerings, compiler, report)
            libraries = {
                _file(emit.kernel_library(package, level)): jobs.start(
                    compiling.library(level, batches)
                )
                for level in kernels.levels_of(stencils, project.settings)
            }
            for unit in front.runtime_units():
                jobs.start(compiler.compile(unit))
            if isinstance(destination, InPackage) and await _runs_here(compiler):
                libraries[front.DISPATCHER_FILE] = jobs.start(front.dispatcher(compiler))
            lowered = await lowerings.all()

        with report.phase("emit"):
            model = await describe(project, stencils, lowered, destination, compiler)
            front_sources = emit.front_sources(model)
            hosts = {
                f"{emit.PRIVATE_DIR}/{name}": text for name, text in emit.host_files(model).items()
            }
            texts = {**emit.python_files(model), **hosts}

        with report.phase("compile"):
            front_library = front.library(package, front_sources, compiler)
            libraries[_file(emit.front_library(package))] = jobs.start(front_library)
            binaries = {name: await library for name, library in libraries.items()}

        with report.phase("install"):
            files = {**{name: text.encode() for name, text in texts.items()}, **binaries}
            destination.install(package, files)
        return Built(
            model, report, tuple(sorted({path for each in stencils for path in each.sources}))
        )

    with _session(project) as session:
        with session.report.phase("discover"):
            stencils = discover(project, session.importer)
        return session.jobs.run(stages(session))


def build_shard(project: Project, shard: Shard) -> Report:
    """Puts one share of the lowerings and objects in the cache, and installs nothing."""

    async def fill_cache(session: _Session) -> None:
        with session.report.phase("lower"):
            batches = shard.share(
                kernels.split(stencils), lambda each: sum(map(kernels.weight, each))
            )
            lowerings = session.start_lowering([found for batch in batches for found in batch])
            compiling = Kernels(project.settings, lowerings, session.compiler, session.report)
            levels = kernels.levels_of(stencils, project.settings)
            fixed = [
                unit for level in levels for unit in kernels.runtime_units(level, project.settings)
            ]
            fixed += front.runtime_units()
            with contextlib.suppress(BuildError):  # no Python headers: the final build will say
                fixed += front.dispatcher_units() if await _runs_here(session.compiler) else []
            # The last shards have the lightest share of stencils.
            own = fixed[shard.count - shard.number :: shard.count]
            work = [
                *(compiling.objects(level, batch) for level in levels for batch in batches),
                *map(session.compiler.compile, own),
            ]
            tasks = [session.jobs.start(each) for each in work]
            await lowerings.all()
        with session.report.phase("compile"):
            await asyncio.gather(*tasks)

    with _session(project) as session:
        session.cache.require_writable()
        with session.report.phase("discover"):
            stencils = discover(project, session.importer)
        session.jobs.run(fill_cache(session))
        session.cache.require_writable()
        return session.report


def find(project: Project) -> list[Found]:
    with _session(project) as session:
        return discover(project, session.importer)


def lower_one(project: Project, found: Found) -> Lowered:
    async def lower(session: _Session) -> Lowered:
        with session.report.phase("lower"):
            return (await session.start_lowering([found]).all())[found.name]

    with _session(project) as session:
        return session.jobs.run(lower(session))


class _Session:
    """What the stages of one build share."""

    def __init__(self, project: Project, importer: Importer, scratch: Path) -> None:
        self.package = project.settings.package
        self.importer = importer
        self.report = Report()
        self.cache = Cache.from_environment()
        self.jobs = Jobs(project.settings.jobs or resources.default_jobs())
        self.compiler = Compiler(project.settings, self.cache, self.jobs, scratch)

    def start_lowering(self, stencils: Sequence[Found]) -> Lowerings:
        self.report.stencils = len(stencils)
        return Lowerings(stencils, self.package, self.cache, self.jobs, self.report)


@contextlib.contextmanager
def _session(project: Project) -> Iterator[_Session]:
    try:
        with (
            tempfile.TemporaryDirectory(prefix="gt-aot-") as scratch,
            Importer(project).installed() as importer,
        ):
            session = _Session(project, importer, Path(scratch).resolve())
            yield session
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        raise BuildError(
            f"{error.strerror or error}{place}. A build writes to its destination and to TMPDIR."
        ) from error
    if session.cache.has_grown:
        session.cache.prune(session.cache.limit)


async def _runs_here(compiler: Compiler) -> bool:
    """This Python's headers serve no other architecture."""
    machine = (await compiler.level(None)).machine
    if machine in (None, platform.machine()):
        return True
    log.warning("building for %s: C, C++ and Fortran can call the model, Python cannot.", machine)
    return False


def _file(library: str) -> str:
    return f"{emit.LIBRARY_DIR}/lib{library}.so"
