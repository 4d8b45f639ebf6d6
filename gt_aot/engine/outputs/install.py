"""Where a build goes, and how it is installed there atomically.

A file that has not changed keeps its timestamp, so that a host does not recompile. One that has is
replaced and never overwritten, since a running process may have it mapped.
"""

from __future__ import annotations

import contextlib
import errno
import os
import shlex
import shutil
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gt_aot import emit
from gt_aot.engine.cache.store import ABANDONED_AFTER_SECONDS
from gt_aot.engine.project import Project
from gt_aot.errors import BuildError

Files = Mapping[str, bytes]
"""Contents by their path below `<package>/aot`."""

_HOST_FOLDERS = ("include", "lib", "share")


@dataclass(frozen=True)
class InPackage:
    """As `<package>.aot`, among the sources or in the tree of a wheel."""

    package_folder: Path
    rebuild_command: str | None = None
    """Set for an in-place or editable build, whose sources may be edited later."""

    @property
    def folder(self) -> Path:
        return self.package_folder / "aot"

    def check(self) -> None:
        is_ours = (self.folder / emit.PRIVATE_DIR).is_dir() or not _contents(self.folder)
        conflicts = [self.folder.with_suffix(".py")]
        if not is_ours:
            conflicts.append(self.folder)
        for taken in conflicts:
            if taken.exists():
                raise BuildError(
                    f"{taken} is not gt-aot's, and the build needs its name. Rename it, or set"
                    " another `package` in [tool.gt-aot]."
                )

    def install(self, package: str, files: Files) -> None:
        _remove_abandoned_drafts(self.package_folder)
        if self.rebuild_command:
            files = {**files, ".gitignore": b"*\n"}
        present = _contents(self.folder)
        unchanged = {
            name for name in present & files.keys() if _has_content(self.folder / name, files[name])
        }
        if unchanged == present == files.keys():
            return
        draft = self.package_folder / f".aot-{uuid.uuid4().hex}"
        try:
            for name, content in files.items():
                if name in unchanged:
                    _link_or_copy(self.folder / name, draft / "new" / name, content)
                else:
                    _write(draft / "new" / name, content)
            _swap(draft, self.folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


@dataclass(frozen=True)
class InPrefix:
    """As `lib`, `include` and `share`, for C, C++ and Fortran hosts."""

    folder: Path

    def check(self) -> None:
        if self.folder.exists() and not self.folder.is_dir():
            raise BuildError(f"--prefix {self.folder} is a file. Name a folder.")

    def install(self, package: str, files: Files) -> None:
        private = {Path(name): content for name, content in files.items()}
        wanted = {
            self.folder.joinpath(*path.parts[1:]): content
            for path, content in private.items()
            if path.parts[0] == emit.PRIVATE_DIR and path.parts[1] in _HOST_FOLDERS
        }
        suffix = uuid.uuid4().hex
        changed = [path for path, content in wanted.items() if not _has_content(path, content)]
        drafts = {path: path.with_name(f".{suffix}-{path.name}") for path in changed}
        try:
            for path, draft in drafts.items():
                _write(draft, wanted[path])
            for path, draft in drafts.items():
                draft.replace(path)
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
        for library in (self.folder / "lib").glob(f"lib{emit.kernel_library(package, '')}*.so"):
            if library not in wanted:
                library.unlink()


Destination = InPackage | InPrefix


def editable_destination(project: Project, distribution: str) -> InPackage:
    # Not a bare `pip install -e`, which would look for gt-aot in a registry.
    command = (
        f"gt-aot build {shlex.quote(str(project.root))}  # or, with no gt-aot here, install"
        f" {distribution} again as you did; uv needs --reinstall-package"
    )
    return InPackage(project.package_folder(), rebuild_command=command)


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f".aot-{'[0-9a-f]' * 32}"):
        with contextlib.suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(draft, ignore_errors=True)


def _swap(draft: Path, folder: Path) -> None:
    """Replaces the folder by renames. Of concurrent builds, the last one wins."""
    while True:
        try:
            (draft / "new").rename(folder)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
        else:
            return
        try:
            folder.rename(draft / uuid.uuid4().hex)
        except FileNotFoundError:
            continue


def _contents(folder: Path) -> set[str]:
    return {
        os.path.relpath(Path(parent, name), folder)
        for parent, _, names in os.walk(folder)
        for name in names
        if not name.endswith(".pyc")
    }


def _has_content(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content
    except OSError:
        return False


def _link_or_copy(source: Path, target: Path, content: bytes) -> None:
    """By a link where possible: freeing a file's blocks is what makes replacing a folder slow."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(OSError):
        target.hardlink_to(source)
    if not _has_content(target, content):  # there are no links here, or another build came between
        target.unlink(missing_ok=True)
        _write(target, content)
        _copy_times(source, target)


def _copy_times(source: Path, target: Path) -> None:
    try:
        status = source.stat()
    except FileNotFoundError:  # another build has just replaced the folder
        return
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o777 if path.suffix == ".so" else 0o666)
    path.write_bytes(content)
