"""A model's project: its settings, and where its modules lie."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gt_aot import settings, step
from gt_aot.errors import BuildError
from gt_aot.settings import Settings

_LAYOUTS = (".", "src", "python", "lib")
"""Where projects keep their packages."""
_VERSION_FILE_KEYS = (
    ("setuptools_scm", "version_file"),
    ("setuptools_scm", "write_to"),
    ("hatch", "build", "hooks", "vcs", "version-file"),
)


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings
    version: str
    search_path: tuple[Path, ...]
    locations: Mapping[str, Path] = field(default_factory=dict)
    """The file of each module that `search_path` does not lead to."""
    staged: Path | None = None
    """An unpacked wheel, where the modules are taken from that and not from the sources."""
    version_files: tuple[Path, ...] = ()
    """Those that a tool writes anew for each commit."""

    @classmethod
    def load(
        cls,
        root: Path,
        *,
        name: str = "",
        version: str | None = None,
        package_dir: Mapping[str, str] | None = None,
        extensions: Mapping[str, Path] | None = None,
    ) -> Project:
        """The keywords are what setuptools knows better than pyproject.toml does."""
        root = root.resolve()
        chosen = settings.load(root / "pyproject.toml", name=name)
        pyproject = settings.read_pyproject(root / "pyproject.toml")
        folders = package_dir or entry(pyproject, "tool", "setuptools", "package-dir") or {}
        where = entry(pyproject, "tool", "setuptools", "packages", "find", "where")
        bases = [folders[""]] if "" in folders else where or ["src", "."]
        top = chosen.package.partition(".")[0]
        if not any((root / base / top).is_dir() for base in bases):
            bases = [*bases, *(base for base in _LAYOUTS if (root / base / top).is_dir())]
        packages = {name: root / folder / "__init__.py" for name, folder in folders.items() if name}
        return cls(
            root=root,
            settings=chosen,
            version=version or str(entry(pyproject, "project", "version") or "0"),
            search_path=tuple(root / base for base in bases if (root / base).is_dir()),
            locations={
                **{name: file for name, file in packages.items() if file.is_file()},
                **(extensions or {}),
            },
            version_files=tuple(
                root / file
                for keys in _VERSION_FILE_KEYS
                if (file := entry(pyproject, "tool", *keys))
            ),
        )

    def source_of(self, file: Path) -> Path:
        """The file that a staged one was copied from, or else its name in the wheel."""
        if not (self.staged and file.is_relative_to(self.staged)):
            return file
        name = file.relative_to(self.staged)
        candidates = (self.root / base / name for base in _LAYOUTS)
        return next(filter(Path.is_file, candidates), name)

    def without_steps(self) -> Project:
        return replace(self, settings=replace(self.settings, steps=()))

    def package_folder(self) -> Path:
        """Where `package` lies among the sources."""
        parts = self.settings.package.split(".")
        candidates = [base.joinpath(*parts) for base in self.search_path]
        for depth in range(1, len(parts) + 1):
            if location := self.locations.get(".".join(parts[:depth])):
                candidates.insert(0, location.parent.joinpath(*parts[depth:]))
        for folder in candidates:
            if folder.is_dir():
                return folder
        place = "the wheel" if self.staged in self.search_path else self.root
        raise BuildError(
            f"there is no package {self.settings.package} in {place} to receive the build."
            " Make that folder, or set `package` in [tool.gt-aot]."
        )


def recorded_files(root: Path) -> list[Path]:
    """What `gt-aot record` has written, and so belongs in a source distribution."""
    files = (root / settings.RECORDED_FILE, *sorted((root / step.FOLDER).glob("*.trace")))
    return [each for each in files if each.exists()]


def entry(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table
