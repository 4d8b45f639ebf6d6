"""What the stages of one build share: the importer, the jobs, the cache and the compiler."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gt_aot.engine.cache.store import Cache
from gt_aot.engine.discover.importing import Importer
from gt_aot.engine.outputs.kernels import Batch
from gt_aot.engine.parallel import resources
from gt_aot.engine.parallel.jobs import Jobs
from gt_aot.engine.parallel.lowerings import Lowerings
from gt_aot.engine.project import Project
from gt_aot.engine.report import Report
from gt_aot.engine.toolchain.compiler import Compiler
from gt_aot.errors import BuildError
from gt_aot.settings import Settings


@dataclass(frozen=True)
class Session:
    settings: Settings
    importer: Importer
    jobs: Jobs
    cache: Cache
    compiler: Compiler
    report: Report

    def start_lowering(self, batches: Sequence[Batch]) -> Lowerings:
        stencils = [found for batch in batches for found in batch]
        self.report.stencils = len(stencils)
        return Lowerings(stencils, self.settings, self.cache, self.jobs, self.report)


@contextlib.contextmanager
def open_session(project: Project, installed: Importer | None = None) -> Iterator[Session]:
    """Leaving it ends every job and removes the scratch folder. Sessions may share an importer."""
    settings = project.settings
    try:
        with (
            tempfile.TemporaryDirectory(prefix="gt-aot-") as scratch,
            contextlib.nullcontext(installed)
            if installed
            else Importer(project).installed() as importer,
            Jobs(settings.jobs or resources.default_jobs()) as jobs,
        ):
            cache = Cache.from_environment()
            compiler = Compiler(settings, cache, jobs, Path(scratch).resolve())
            yield Session(settings, importer, jobs, cache, compiler, Report())
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        raise BuildError(
            f"{error.strerror or error}{place}. A build writes to its destination and to TMPDIR."
        ) from error
    cache.keep_to_limit()
