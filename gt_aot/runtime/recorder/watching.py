"""Starts to watch each frontend as the model imports it."""

from __future__ import annotations

import functools
import importlib
import sys

from ..python.after_import import after_import
from . import facts

_WATCHERS = {
    "dace": ("watch_dace", "watch"),
    "gt4py.next": ("watch_gt4py_next", "probe"),
    "gt4py.next.ffront.decorator": ("watch_gt4py_next", "watch"),
    "gt4py.cartesian.stencil_builder": ("watch_gtscript", "watch"),
}


def start() -> None:
    # First, so that the watchers wrap its hooks, and note a stencil before it is looked up.
    if (facts.FOLDER / "builder.json").exists():
        importlib.import_module(f"{__package__}.on_demand").start()
    for module in _WATCHERS:
        after_import(module, functools.partial(_watch, module))
    if (facts.FOLDER / "steps.json").exists():
        importlib.import_module(f"{__package__}.watch_steps").start()


def _watch(module: str) -> None:
    from ..python.versions import Installed

    watcher, function = _WATCHERS[module]
    installed = Installed.of(module.partition(".")[0])
    with installed.relying_on(f"what a model uses can be noted in {module}"):
        getattr(importlib.import_module(f"{__package__}.{watcher}"), function)(sys.modules[module])
    is_newer = not installed.is_tested and not installed.is_older
    if is_newer and module in ("gt4py.next", "gt4py.cartesian.stencil_builder"):
        _warn_once(installed.warning)


@functools.cache
def _warn_once(text: str) -> None:
    print(f"gt-aot: warning: {text}", file=sys.stderr)
