"""The packages that are active in this process, and the hooks that wait for each frontend.

This module and the hooks may be loaded apart from their package, before the model is imported.
"""

from __future__ import annotations

import functools
import importlib
import sys
import warnings
from types import ModuleType
from typing import Any, NoReturn

from .after_import import after_import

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
        for name in _HOOKS:
            after_import(name, functools.partial(_install, name))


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


def warn_or_refuse(miss: LookupError) -> None:
    """Returns only if the stencil may go to its JIT."""
    if not allows_jit():
        refuse(miss)
    if str(miss) not in _warned:
        _warned.add(str(miss))
        warnings.warn(f"{miss}. It goes to its own JIT", RuntimeWarning, stacklevel=4)


def refuse(miss: LookupError) -> NoReturn:
    cure = 'Or let it compile, with `--missing jit` or `activate(missing="jit")`'
    raise RuntimeError(f"{miss}. {cure}") from None


def _install(name: str) -> None:
    importlib.import_module(f".{_HOOKS[name]}", __package__).install(sys.modules[name])
