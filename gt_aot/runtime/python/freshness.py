"""Keeps an editable or in-place build from running code older than its source."""

from __future__ import annotations

import functools
import hashlib
import os
from pathlib import Path

_AOT_FOLDER = Path(__file__).resolve().parent.parent  # a strict editable install links to it


def refuse_if_stale(module: str, sources: dict[str, str], command: str) -> None:
    for name, built_from in sources.items():
        path = Path(os.path.normpath(_AOT_FOLDER / name))
        try:
            status = path.stat()
            same = _sha256(path, (status.st_ino, status.st_size, status.st_ctime_ns)) == built_from
            change = None if same else "has changed"
        except OSError as error:
            change = f"cannot be read ({error.strerror})"
        if change:
            raise ImportError(
                f"{module} is stale: it was built from {path}, which {change}. "
                f"Build it again with: {command}",
                name=module,
            )


@functools.cache
def _sha256(path: Path, version: tuple[int, ...]) -> str:
    """Many shim modules share a file of helpers, which is read once for each `version` of it."""
    return hashlib.sha256(path.read_bytes()).hexdigest()
