"""Finds `<package>.aot` in an editable install whose backend serves only files that it knows."""

import sys


class _Finder:
    def __init__(self, module: str, folder: str) -> None:
        self._module, self._file = module, f"{folder}/__init__.py"

    def find_spec(self, name: str, path: object, target: object = None) -> object:
        if name != self._module:
            return None
        from importlib.util import spec_from_file_location
        from pathlib import Path

        return spec_from_file_location(name, self._file) if Path(self._file).is_file() else None


def install(module: str, folder: str) -> None:
    sys.meta_path.append(_Finder(module, folder))  # type: ignore[arg-type]
