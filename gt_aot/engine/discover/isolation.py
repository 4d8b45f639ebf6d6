"""Checks that no stencil's code depends on which other modules the build has imported.

A build imports many modules into one process, and one may change another's globals. Most such
changes are harmless, such as an entry in a registry. So after a change, a child process imports
the stencil's module alone, and the build fails only if that gives other code. A check that passes
is cached.
"""

from __future__ import annotations

import dataclasses
import logging
import multiprocessing
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import TypeVar

from gt_aot.engine.cache import digest, fingerprint
from gt_aot.engine.cache.store import Cache, Entry
from gt_aot.engine.discover.importing import Importer
from gt_aot.engine.discover.mutations import Mutation
from gt_aot.errors import BuildError, StencilError
from gt_aot.stencil import Lowered, Options, Stencil

log = logging.getLogger(__name__)

T = TypeVar("T")

_MAX_CHANGES_SHOWN = 10


@dataclass(frozen=True)
class Candidate:
    stencil: Stencil
    options: Options
    key: str | None
    home: str
    """The module that it was found in."""
    modules: frozenset[str]
    """Those that it is made from."""
    find_again: Callable[[], tuple[Stencil, Options]]


def check(
    candidates: Sequence[Candidate], importer: Importer, time_limit: int
) -> dict[str, set[str]]:
    """Returns, for each stencil that could not be checked, the modules that may have changed it."""
    unchecked: dict[str, set[str]] = {}
    if not importer.mutations.found:
        return unchecked
    cache = Cache.from_environment()
    by_home = defaultdict(list)
    for candidate in candidates:
        by_home[candidate.home].append(candidate)
    for home, group in by_home.items():
        modules = {name for each in group for name in each.modules}
        reached = importer.imported_by(*modules)
        suspects = [each for each in importer.mutations.found if each.owner in reached]
        if not suspects:
            continue
        keys = [each.key for each in group]
        sources = sorted(importer.files_behind(modules).values())
        passed_key = digest.of_values("imported alone", keys, sources) if all(keys) else None
        if passed_key and cache.get("lowerings", passed_key):
            continue
        suspects.sort(key=lambda each: each.by in reached)
        try:
            changed = _first_changed(group, importer, time_limit)
        except ChildProcessError as error:
            log.warning(
                "%s, and %s cannot be imported by itself to see whether that matters: %s",
                _describe(suspects[0]),
                home,
                error,
            )
            for candidate in group:
                unchecked[candidate.stencil.qualified_name] = {each.by for each in suspects}
            continue
        if changed:
            raise BuildError(_refusal(changed, suspects))
        if passed_key:
            cache.put("lowerings", passed_key, Entry(b""))
    return unchecked


def _first_changed(
    group: Sequence[Candidate], importer: Importer, time_limit: int
) -> Candidate | None:
    def alone() -> Iterator[tuple[int, Lowered | None]]:
        importer.forget_mutations()
        for index, (stencil, options) in enumerate([each.find_again() for each in group]):
            key = fingerprint.take(stencil, options).key
            if key is None or key != group[index].key:
                yield index, _lowered(stencil, options)

    def together() -> Iterator[Lowered | None]:
        return (_lowered(group[index].stencil, group[index].options) for index in rekeyed)

    rekeyed = dict(_in_child(alone, time_limit))
    if not rekeyed:
        return None
    pairs = zip(rekeyed.items(), _in_child(together, time_limit), strict=True)
    # One that cannot be lowered as it is will be reported with its cause.
    return next((group[index] for (index, own), built in pairs if built and built != own), None)


def _lowered(stencil: Stencil, options: Options) -> Lowered | None:
    from gt_aot.lowering import lower

    try:
        lowered = lower(stencil, options)
    except StencilError:
        return None
    # That digest also covers the parts of a container that the stencil does not read.
    signature = dataclasses.replace(lowered.signature, definition_digest=None)
    return dataclasses.replace(lowered, signature=signature, warnings=())


def _in_child(work: Callable[[], Iterable[T]], time_limit: int) -> list[T]:
    """`time_limit` is for each result."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_send_results, args=(work, theirs))
    process.start()
    theirs.close()
    results: list[T] = []
    try:
        while ours.poll(time_limit):
            message = ours.recv()
            if message is None:
                return results
            if isinstance(message, ChildProcessError):
                raise message
            results += message
        raise ChildProcessError(f"it took more than {time_limit} s.")
    except EOFError:
        raise ChildProcessError("the process ended.") from None
    finally:
        process.kill()
        process.join()
        ours.close()


def _send_results(work: Callable[[], Iterable[object]], connection: Connection) -> None:
    silence = os.open(os.devnull, os.O_WRONLY)  # the first import has shown the modules' output
    for stream in (1, 2):
        os.dup2(silence, stream)
    try:
        for result in work():
            connection.send([result])
    except Exception as error:
        connection.send(ChildProcessError(str(error).partition("\n")[0]))
    else:
        connection.send(None)


def _describe(mutation: Mutation) -> str:
    return f"importing {mutation.by} changes `{mutation.what}`"


def _refusal(candidate: Candidate, suspects: Sequence[Mutation]) -> str:
    stencil, home = candidate.stencil, candidate.home
    changes = list(dict.fromkeys(map(_describe, suspects)))[:_MAX_CHANGES_SHOWN]
    return "\n".join(
        (
            f"{stencil.file}:{stencil.line}: {stencil.qualified_name} is not what importing {home}"
            " alone makes it, since the build imports other modules too:",
            *(f"  {change}" for change in changes),
            f"If the change is meant for this stencil, make it where the value is defined, or"
            f" import its module first in {home}. If not, move it into a function, or add its"
            " module to `exclude` in [tool.gt-aot].",
        )
    )
