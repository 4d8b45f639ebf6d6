"""Runs a model, and adds what it used to the project's record."""

from __future__ import annotations

import contextlib
import fcntl
import json
import logging
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import gt_aot
from gt_aot import settings
from gt_aot.engine.recording.record import Fact, Record
from gt_aot.errors import BuildError

log = logging.getLogger(__name__)

_STARTUP = Path(gt_aot.__file__).parent / "runtime" / "recorder" / "startup"
_POLL_SECONDS = 0.005


def record(root: Path, command: Sequence[str], compiles: bool = False) -> int:
    """Gives the command's exit status. What it used before it failed is kept."""
    path = root / settings.RECORDED_FILE
    settings.read_pyproject(root / "pyproject.toml")
    settings.read_recorded(path)
    try:
        # Beside the record, since ranks on other nodes do not share a TMPDIR.
        with tempfile.TemporaryDirectory(prefix=".gt-aot-recording-", dir=root) as scratch:
            inbox = _Inbox(Path(scratch).resolve())
            status = (_run_and_build if compiles else _run)(command, inbox)
            inbox.read()
            if not any("stencil" in each for each in inbox.facts):
                log.warning("the run used nothing of DaCe or GT4Py, so %s is as it was.", path)
                return status
            with _locked(root):
                merged = Record(settings.read_recorded(path))
                merged.add(inbox.facts)
                Path(scratch, path.name).write_text(merged.as_toml(), encoding="utf-8")
                Path(scratch, path.name).replace(path)
    except OSError as error:
        raise BuildError(f"cannot write {path}: {error.strerror}.") from None
    for warning in merged.warnings:
        log.warning("%s", warning)
    log.info("%s holds %d stencils and %d tables", path, len(merged.stencils), len(merged.tables))
    return status if status >= 0 else 128 - status  # as a shell reports a signal


class _Inbox:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts: list[Fact] = []
        self._bytes_read = defaultdict[Path, int](int)
        self._warned: set[str] = set()

    def read(self) -> list[Fact]:
        """Those that are new, in whole lines."""
        new: list[Fact] = []
        for path in sorted(self.folder.glob("*.facts")):
            with path.open("rb") as file:
                file.seek(self._bytes_read[path])
                lines = file.read().split(b"\n")[:-1]
            self._bytes_read[path] += sum(len(each) + 1 for each in lines)
            new += map(json.loads, lines)
        for fact in new:
            if (name := fact.get("unreachable")) and name not in self._warned:
                self._warned.add(name)
                log.warning("%s is left out. %s.", name, fact["cure"])
        self.facts += new
        return new


def _run(command: Sequence[str], inbox: _Inbox) -> int:
    with _started(command, inbox.folder) as process:
        return process.wait()


def _run_and_build(command: Sequence[str], inbox: _Inbox) -> int:
    from gt_aot.engine.recording.builder import Builder  # it imports the whole engine

    builder = Builder(inbox.folder)
    with _started(command, inbox.folder) as process, builder.ready():
        while process.poll() is None:
            if facts := inbox.read():
                builder.serve(facts)
            else:
                time.sleep(_POLL_SECONDS)
        return process.returncode


@contextlib.contextmanager
def _started(command: Sequence[str], scratch: Path) -> Iterator[subprocess.Popen[bytes]]:
    search = os.pathsep.join(filter(None, (str(_STARTUP), os.environ.get("PYTHONPATH"))))
    environment = {**os.environ, "PYTHONPATH": search, "GT_AOT_RECORDING": str(scratch)}
    try:
        process = subprocess.Popen(command, env=environment)
    except OSError as error:
        raise BuildError(f"cannot run {command[0]}: {error.strerror}.") from None
    with process:
        try:
            yield process
        finally:
            process.terminate()  # which a launcher passes on to its ranks


@contextlib.contextmanager
def _locked(root: Path) -> Iterator[None]:
    """Each rank may run under a `gt-aot record` of its own."""
    with (root / "pyproject.toml").open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
