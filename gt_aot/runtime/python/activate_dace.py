"""Makes a `@dace.program` call its shim."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from . import active
from .gtscript_source import follow

_FOUND = "_gt_aot_found"


def install(dace: ModuleType) -> None:
    program_type = dace.frontend.python.parser.DaceProgram
    jit_call, jit_compile, compile_sdfg = (
        program_type.__call__,
        program_type.compile,
        dace.SDFG.compile,
    )

    @functools.wraps(jit_call)
    def call(program: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if shim := _shim_of(program):
            return shim(*arguments, **keywords)
        return jit_call(program, *arguments, **keywords)

    @functools.wraps(jit_compile)
    def compile_program(program: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return _shim_of(program) or jit_compile(program, *arguments, **keywords)

    @functools.wraps(compile_sdfg)
    def compile_graph(sdfg: Any, /, *arguments: Any, **keywords: Any) -> Any:
        miss = LookupError(
            f"the SDFG {sdfg.name} would be compiled: it is orchestrated, or called by itself. "
            "Call the @dace.program or its shim, or choose a backend that does not orchestrate"
        )
        if not active.allows_jit():
            active.refuse(miss)
        return compile_sdfg(sdfg, *arguments, **keywords)

    program_type.__call__, program_type.compile = call, compile_program
    dace.SDFG.compile = compile_graph


def _shim_of(program: Any) -> Callable[..., Any] | None:
    """DaCe's JIT follows a global that changes between calls, so each call looks at those again."""
    shim, constants = program.__dict__.get(_FOUND, (None, None))
    if constants is not None and all(_holds(*each) for each in constants):
        return shim  # type: ignore[no-any-return]
    try:
        shim, survey = active.find("by_definition", program, program.f)
        constants = [(*each, _contents(each[-1])) for each in survey.constants]
    except LookupError as miss:
        active.warn_or_refuse(miss)
        shim, constants = None, []
    program.__dict__[_FOUND] = (shim, constants)
    return shim  # type: ignore[no-any-return]


def _contents(value: object) -> object:
    """Of what can change in place."""
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return repr(value) if isinstance(value, list | dict) else None


def _holds(scope: Any, chain: tuple[str, ...], value: object, contents: object) -> bool:
    return follow(scope, chain) is value and (contents is None or _contents(value) == contents)
