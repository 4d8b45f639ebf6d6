"""The lowering of each stencil: from the cache, or from a pool of workers."""

from __future__ import annotations

import asyncio
import gc
import json
import logging
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from gt_aot import manifest
from gt_aot.engine.cache import digest
from gt_aot.engine.cache.store import Cache, Entry
from gt_aot.engine.discover.found import FoundStencil
from gt_aot.engine.parallel.history import History
from gt_aot.engine.parallel.jobs import Jobs
from gt_aot.engine.parallel.workers import Worker
from gt_aot.engine.report import Report
from gt_aot.errors import BuildError, StencilError, StencilWarning
from gt_aot.settings import Settings
from gt_aot.stencil import Lowered

log = logging.getLogger(__name__)

_SLOW_SECONDS = 2
"""Stencils start in the order of their last build's time, rounded down to a multiple of this."""


class Lowerings:
    """Starts at once. Each result can be awaited alone, so compiling overlaps with the rest."""

    def __init__(
        self,
        stencils: Sequence[FoundStencil],
        settings: Settings,
        cache: Cache,
        jobs: Jobs,
        report: Report,
    ) -> None:
        self._stencils = stencils
        self._cache = cache
        self._jobs = jobs
        self._report = report
        self._history = History(settings.package, cache)
        self._time_limit = settings.time_limit
        self._results: dict[str, asyncio.Future[Lowered | StencilError]] = {
            found.name: jobs.loop.create_future() for found in stencils
        }
        missing = [index for index, found in enumerate(stencils) if not self._load_cached(found)]
        # Slow stencils first. Quick ones stay in their order, which completes batch after batch.
        missing.sort(key=lambda index: -(self._history.seconds(stencils[index]) // _SLOW_SECONDS))
        report.expect(len(missing))
        queue = iter(missing)
        self._workers = [jobs.start(self._work(queue)) for _ in missing[: jobs.count]]
        self._finished: asyncio.Future[dict[str, Lowered]] | None = None

    def is_ready(self, found: FoundStencil) -> bool:
        return self._results[found.name].done()

    async def of(self, found: FoundStencil) -> Lowered | None:
        """None for a stencil that failed; `all` reports it."""
        result = await self._results[found.name]
        return result if isinstance(result, Lowered) else None

    async def all(self) -> dict[str, Lowered]:
        """However many wait for it, each warning is shown once."""
        self._finished = self._finished or asyncio.ensure_future(self._finish())
        return await self._finished

    async def _finish(self) -> dict[str, Lowered]:
        await asyncio.gather(*self._workers)
        self._history.save()
        lowered, failures = {}, []
        for found in sorted(
            self._stencils, key=lambda each: (each.stencil.file, each.stencil.line)
        ):
            result = self._results[found.name].result()
            if isinstance(result, StencilError) and found.stencil.is_optional:
                log.warning("%s\n  So it is not built.", _describe(found, result))
            elif isinstance(result, StencilError):
                failures.append(f"  {_describe(found, result)}")
            else:
                lowered[found.name] = result
                for warning in result.warnings:
                    log.warning("%s", _describe(found, warning))
        if failures:
            count = "1 stencil" if len(failures) == 1 else f"{len(failures)} stencils"
            advice = "Change each, or leave it out with `exclude` in [tool.gt-aot]."
            raise BuildError("\n".join((f"{count} cannot be compiled:", *failures, advice)))
        return lowered

    def _load_cached(self, found: FoundStencil) -> bool:
        key = found.fingerprint.key
        entry = self._cache.get("lowerings", key) if key else None
        if entry is None:
            return False
        lowered = manifest.from_json(Lowered, json.loads(entry.content))
        if entry.metadata["warned_files"] != _warned_files(found, lowered):
            return False
        self._history.note(found, entry.metadata["seconds"])
        self._results[found.name].set_result(lowered)
        return True

    async def _work(self, queue: Iterator[int]) -> None:
        gc.freeze()  # or a worker's collections would copy every page that it shares with us
        worker = Worker(self._stencils, self._time_limit)
        try:
            for index in queue:
                found = self._stencils[index]
                async with self._jobs.slot:
                    log.debug("lowering %s: %s", found.name, self._history.reason_to_lower(found))
                    outcome = await worker.lower(index)
                if isinstance(outcome.result, Lowered):
                    self._store(found, outcome.result, outcome.seconds)
                self._results[found.name].set_result(outcome.result)
        finally:
            worker.stop()

    def _store(self, found: FoundStencil, lowered: Lowered, seconds: float) -> None:
        self._report.note_lowered(found.name, seconds)
        self._history.note(found, seconds)
        if found.fingerprint.key:
            content = json.dumps(manifest.to_json(lowered)).encode()
            metadata = {"seconds": seconds, "warned_files": _warned_files(found, lowered)}
            self._cache.put("lowerings", found.fingerprint.key, Entry(content, metadata))
        else:
            log.warning(
                "%s is lowered on every build: %s.", found.name, found.fingerprint.why_uncacheable
            )


async def trace_of(found: FoundStencil, time_limit: int) -> str:
    """What each pass does to the stencil. The cache holds no IR, and so plays no part."""
    worker = Worker([found], time_limit, traces=True)
    try:
        outcome = await worker.lower(0)
    finally:
        worker.stop()
    if isinstance(outcome.result, StencilError):
        raise BuildError(_describe(found, outcome.result))
    for warning in outcome.result.warnings:
        log.warning("%s", _describe(found, warning))
    return outcome.trace


def _warned_files(found: FoundStencil, lowered: Lowered) -> list[str | None]:
    """A key holds no line numbers, so a warning's line is true only while its file is unchanged."""
    return [digest.of_file(Path(each.file or found.stencil.file)) for each in lowered.warnings]


def _describe(found: FoundStencil, error: StencilError | StencilWarning) -> str:
    file = error.file or found.stencil.file
    line = error.line or found.stencil.line
    cause = textwrap.indent(error.cause.strip(), "    ").lstrip()
    return f"{file}:{line}: {found.name}: {cause}"
