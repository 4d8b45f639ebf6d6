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
from gt_aot.engine.recording import steps
from gt_aot.engine.recording.record import Fact, Record
from gt_aot.errors import BuildError
from gt_aot.frontends.steps import trace

log = logging.getLogger(__name__)

_STARTUP = Path(gt_aot.__file__).parent / "runtime" / "recorder" / "startup"
_POLL_SECONDS = 0.005


def record(root: Path, command: Sequence[str], compiles: bool = False) -> int:
    """Gives the command's exit status. What it used before it failed is kept."""
    path = root / settings.RECORDED_FILE
    has_settings = settings.tables_in(settings.read_pyproject(root / "pyproject.toml"))
    own_steps = dict(settings.load_own(root / "pyproject.toml").steps) if has_settings else {}
    settings.read_recorded(path)
    try:
        # Beside the record, since ranks on other nodes do not share a TMPDIR.
        with tempfile.TemporaryDirectory(prefix=".gt-aot-recording-", dir=root) as scratch:
            inbox = _Inbox(Path(scratch).resolve())
            if own_steps:
                text = json.dumps({name: vars(each) for name, each in own_steps.items()})
                (inbox.folder / "steps.json").write_text(text, encoding="utf-8")
            status = (_run_and_build if compiles else _run)(command, inbox)
            inbox.read()
            if not any("stencil" in each or "step" in each for each in inbox.facts):
                log.warning("the run used nothing of DaCe or GT4Py, so %s is as it was.", path)
                return status
            with _locked(root):
                merged = Record(settings.read_recorded(path))
                merged.add(inbox.facts)
                texts = {path: merged.as_toml()} if merged.stencils else {}
                for name, each in own_steps.items():
                    file = trace.file_of(root, name)
                    if traced := steps.merged_text(name, each, file, inbox.facts):
                        texts[file] = traced
                for file, text in texts.items():
                    file.parent.mkdir(exist_ok=True)
                    Path(scratch, "draft").write_text(text, encoding="utf-8")
                    Path(scratch, "draft").replace(file)
    except OSError as error:
        raise BuildError(f"cannot write {path}: {error.strerror}.") from None
    for warning in merged.warnings:
        log.warning("%s", warning)
    if texts.pop(path, None):
        counts = len(merged.stencils), len(merged.tables)
        log.info("%s holds %d stencils and %d tables", path, *counts)
    for file in texts:
        log.info("%s holds the step's trace", file)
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
        steps.refuse_untraceable(new)
        self.facts += new
        return new


def _run(command: Sequence[str], inbox: _Inbox) -> int:
    with _started(command, inbox.folder) as process:
        while process.poll() is None:  # a step that cannot be traced ends the run at once
            inbox.read()
            time.sleep(20 * _POLL_SECONDS)
        return process.returncode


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
