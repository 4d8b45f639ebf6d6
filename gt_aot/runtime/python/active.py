"""The packages that are active in this process, and the hooks that wait for each frontend.

This module and the hooks may be loaded apart from their package, before the model is imported.
"""

from __future__ import annotations

import functools
import importlib
import os
import sys
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

from .after_import import after_import

_HOOKS = {
    "dace": "activate_dace",
    "gt4py.next.ffront.decorator": "activate_gt4py_next",
    "gt4py.cartesian.stencil_builder": "activate_gtscript",
    "gt4py.cartesian.utils.compiler": "without_compiler",
}

_LET_IT_COMPILE = 'Or let it compile, with `--missing jit` or `activate(missing="jit")`'

# Each package has its own copy of this module, and all share one state.
_shared: Any = sys.modules.setdefault("_gt_aot_active", ModuleType("_gt_aot_active"))
_packages: dict[str, str] = vars(_shared).setdefault("packages", {})
"""Each one's value of `missing`."""
_warned: set[str] = set()


def add(package: str, missing: str) -> None:
    if missing not in ("error", "jit"):
        raise ValueError(f'activate: missing must be "error" or "jit", got {missing!r}')
    _hook()
    # A recording needs the steps as they are written.
    has_steps = os.path.exists(f"{os.path.dirname(__file__)}/steps.json")  # noqa: PTH110, PTH120
    if has_steps and package not in _packages and "GT_AOT_RECORDING" not in os.environ:
        importlib.import_module(".activate_steps", __package__).install(package)
    _packages[package] = missing


def build_on_demand(build: Callable[[str, Any], list[str]]) -> None:
    """`build` takes a frontend and a definition, and gives the packages that it has put it in."""
    _hook()
    _shared.build = build


def builds_on_demand() -> bool:
    return hasattr(_shared, "build")


def find(frontend: str, function: str, definition: Any, *more: Any) -> Any:
    """The first result of that function of a package's `lookup`. Each miss is a LookupError."""
    misses = []
    for package in _shared.build(frontend, definition) if builds_on_demand() else _packages:
        lookup = importlib.import_module(f"{package}.aot._gt_aot.lookup")
        try:
            return getattr(lookup, function)(definition, *more)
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
    if builds_on_demand():
        cause = "The model may change what it reads after its module is imported"
        raise RuntimeError(f"{str(miss).partition('. ')[0]}. {cause}") from None
    raise RuntimeError(f"{miss}. {_LET_IT_COMPILE}") from None


def refuse_to_orchestrate(what: str) -> None:
    """Returns only if DaCe may compile what the model has put together itself."""
    if not allows_jit():
        cure = "Call the @dace.program or its shim, or choose a backend that does not orchestrate"
        examples = "in NDSL, `st:dace:cpu:KIJ` for `orch:dace:cpu:KIJ`"
        other = "" if builds_on_demand() else f". {_LET_IT_COMPILE}"
        raise RuntimeError(f"{what} would be compiled by DaCe. {cure}: {examples}{other}")


def _hook() -> None:
    if not _packages and not builds_on_demand():
        for name in _HOOKS:
            after_import(name, functools.partial(_install, name))


def _install(name: str) -> None:
    importlib.import_module(f".{_HOOKS[name]}", __package__).install(sys.modules[name])
