"""A model's project: its settings, and where its modules lie."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gt_aot import settings
from gt_aot.errors import BuildError
from gt_aot.settings import Settings


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings
    version: str
    search_path: tuple[Path, ...]
    locations: Mapping[str, Path] = field(default_factory=dict)
    """The file of each module that `search_path` does not lead to."""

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
        folders = package_dir or _entry(pyproject, "tool", "setuptools", "package-dir") or {}
        where = _entry(pyproject, "tool", "setuptools", "packages", "find", "where")
        bases = [folders[""]] if "" in folders else where or ["src", "."]
        packages = {name: root / folder / "__init__.py" for name, folder in folders.items() if name}
        return cls(
            root=root,
            settings=chosen,
            version=version or str(_entry(pyproject, "project", "version") or "0"),
            search_path=tuple(root / base for base in bases if (root / base).is_dir()),
            locations={
                **{name: file for name, file in packages.items() if file.is_file()},
                **(extensions or {}),
            },
        )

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
        raise BuildError(
            f"there is no package {self.settings.package} in {self.root} to receive the build."
            " Make that folder, or set `package` in [tool.gt-aot]."
        )


def _entry(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table
