"""Ties a build's libraries together, once they are linked, so that an edit compiles no more."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import PurePosixPath

from gt_aot.emit.layout import LIBRARY_DIR, PRIVATE_DIR, front_library, library_file
from gt_aot.runtime.python.checksum import checksum

BLANK = "--------"
"""In the front library, it follows the name of each kernel library's file."""


def with_checksums(package: str, libraries: Mapping[str, bytes]) -> dict[str, bytes]:
    """The front library gets the kernels' checksums, and a file gets those of the rest."""
    files = dict(libraries)
    front = library_file(front_library(package))
    listed = []
    for path in sorted(files.keys() - {front}):
        if path.startswith(f"{LIBRARY_DIR}/"):
            name = f"{PurePosixPath(path).name}\0"
            blank, filled = (f"{name}{each}".encode() for each in (BLANK, checksum(files[path])))
            files[front] = files[front].replace(blank, filled)
        else:
            listed.append(path)
    lines = (
        f"{checksum(files[x])} {x.removeprefix(f'{PRIVATE_DIR}/')}\n" for x in (*listed, front)
    )
    return {**files, f"{PRIVATE_DIR}/checksums": "".join(lines).encode()}
