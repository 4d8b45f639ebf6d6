"""Makes the programs and operators of `gt4py.next` call their shims, and puts off their parsing."""

from __future__ import annotations

import functools
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

from . import active, definitions

_SHIM = "_gt_aot_shim"
_JIT = object()


def install(decorator: ModuleType) -> None:
    config = sys.modules["gt4py.next.config"]
    in_python = sys.modules["gt4py.next.embedded.context"].within_valid_context

    def replace_call(kind: Any) -> None:
        own_call, is_operator = kind.__call__, kind is decorator.FieldOperator

        @functools.wraps(own_call)
        def call(entry: Any, /, *arguments: Any, **keywords: Any) -> Any:
            if is_operator and in_python():  # called by a program that runs embedded
                return own_call(entry, *arguments, **keywords)
            shim = entry.__dict__.get(_SHIM) or _shim_of(entry)
            if shim is _JIT:
                return own_call(entry, *arguments, **keywords)
            keywords.pop("enable_jit", None)
            if config.COLLECT_METRICS_LEVEL:
                return _measured(decorator.metrics, entry, lambda: shim(*arguments, **keywords))
            return shim(*arguments, **keywords)

        kind.__call__ = call

    def replace_compile(kind: Any) -> None:
        own_compile = kind.compile

        @functools.wraps(own_compile)
        def compile_if_jit(entry: Any, /, *arguments: Any, **keywords: Any) -> Any:
            """A model may compile what it never calls, so only a call is refused."""
            if is_reference(entry.backend) or (active.allows_jit() and _shim_of(entry) is _JIT):
                return own_compile(entry, *arguments, **keywords)
            return entry

        kind.compile = compile_if_jit

    # `Program` may be a subclass that the DaCe backend has put in its place.
    program = next(x for x in decorator.Program.__mro__ if x.__module__ == decorator.__name__)
    for kind in (program, decorator.FieldOperator):
        kind.__post_init__ = definitions.capture
        replace_call(kind)
        replace_compile(kind)


def is_reference(backend: Any) -> bool:
    return backend is None or str(backend.name).startswith("roundtrip")


def _shim_of(entry: Any) -> Any:
    shim = _JIT
    if not is_reference(entry.backend):
        try:
            function = entry.definition_stage.definition
            shim, _ = active.find("gt4py_next", "by_definition", entry, function, {})
        except LookupError as miss:
            active.warn_or_refuse(miss)
    entry.__dict__[_SHIM] = shim
    return shim


def _measured(metrics: Any, entry: Any, call: Callable[[], None]) -> None:
    """As GT4Py's own backends do, `compute` waits for the device, and `total` alone does not."""
    is_detailed = metrics.is_level_enabled(metrics.PERFORMANCE)
    on_gpu = entry.backend.allocator.__gt_device_type__.name != "CPU"

    def now() -> float:
        if is_detailed and on_gpu:
            sys.modules["cupy"].cuda.runtime.deviceSynchronize()
        return time.perf_counter()

    start = now()
    call()
    seconds = now() - start
    source = metrics.sources[f"{entry.__name__}<{entry.backend.name}>"]
    source.metadata.update(name=entry.__name__, backend=entry.backend.name)
    for name in (metrics.TOTAL_METRIC, *[metrics.COMPUTE_METRIC] * is_detailed):
        source.metrics[name].add_sample(seconds)
