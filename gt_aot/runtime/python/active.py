"""The packages that are active in this process, and the hooks that wait for each frontend.

This module and the hooks may be loaded apart from their package, before the model is imported.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import sys
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

_HOOKS = {
    "dace": "activate_dace",
    "gt4py.next.ffront.decorator": "activate_gt4py_next",
    "gt4py.cartesian.stencil_builder": "activate_gtscript",
    "gt4py.cartesian.utils.compiler": "without_compiler",
}

# Each package has its own copy of this module, and all share one state.
_shared: Any = sys.modules.setdefault("_gt_aot_active", ModuleType("_gt_aot_active"))
_packages: dict[str, str] = vars(_shared).setdefault("packages", {})
"""Each one's value of `missing`."""
_warned: set[str] = set()


def add(package: str, missing: str) -> None:
    if missing not in ("error", "jit"):
        raise ValueError(f'activate: missing must be "error" or "jit", got {missing!r}')
    is_first = not _packages
    _packages[package] = missing
    if is_first:
        sys.meta_path.insert(0, _Finder())
        for name in _HOOKS.keys() & sys.modules.keys():
            _install(sys.modules[name])


def find(function: str, *arguments: Any) -> Any:
    """The first result of that function of a package's `lookup`. Each miss is a LookupError."""
    misses = []
    for package in _packages:
        lookup = importlib.import_module(f"{package}.aot._gt_aot.lookup")
        try:
            return getattr(lookup, function)(*arguments)
        except LookupError as miss:
            misses.append(miss)
    # A package that has a stencil of that name knows best why it does not fit.
    raise next((each for each in misses if not getattr(each, "is_unknown", False)), misses[0])


def allows_jit() -> bool:
    return "jit" in _packages.values()


def warn_of_jit(miss: LookupError) -> None:
    if str(miss) not in _warned:
        _warned.add(str(miss))
        warnings.warn(f"{miss}. It goes to its own JIT", RuntimeWarning, stacklevel=4)


def refuse(miss: LookupError) -> NoReturn:
    cure = 'Or let it compile, with `--missing jit` or `activate(missing="jit")`'
    raise RuntimeError(f"{miss}. {cure}") from None


def _install(module: ModuleType) -> None:
    importlib.import_module(f".{_HOOKS[module.__name__]}", __package__).install(module)


class _Finder:
    """Waits for the model to import a frontend, which reads its configuration then."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name not in _HOOKS:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (each.find_spec(name, path, target) for each in later)), None)
        if spec is not None:
            loader: Any = spec.loader
            execute: Callable[[ModuleType], None] = loader.exec_module

            def execute_and_install(module: ModuleType) -> None:
                execute(module)
                _install(module)

            loader.exec_module = execute_and_install
        return spec
