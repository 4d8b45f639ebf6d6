"""Makes a `@dace.program` call its shim."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

from . import active, dace_annotations, dace_arguments
from .constants import Constants
from .dace_arguments import kind_of

_FOUND = "_gt_aot_found"


def install(dace: ModuleType) -> None:
    dace_annotations.install()
    program_type = dace.frontend.python.parser.DaceProgram
    jit_call, jit_compile = program_type.__call__, program_type.compile
    compile_sdfg = dace.SDFG.compile

    @functools.wraps(jit_call)
    def call(program: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if shim := _shim_of(program, arguments, keywords):
            return shim(*arguments, **keywords)
        return jit_call(program, *arguments, **keywords)

    @functools.wraps(jit_compile)
    def compile_program(program: Any, /, *arguments: Any, **keywords: Any) -> Any:
        shim = _shim_of(program, arguments, keywords)
        return shim or jit_compile(program, *arguments, **keywords)

    @functools.wraps(compile_sdfg)
    def compile_graph(sdfg: Any, /, *arguments: Any, **keywords: Any) -> Any:
        active.refuse_to_orchestrate(f"the SDFG {sdfg.name}")
        return compile_sdfg(sdfg, *arguments, **keywords)

    program_type.__call__, program_type.compile = call, compile_program
    dace.SDFG.compile = compile_graph


def _shim_of(
    program: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> Callable[..., Any] | None:
    """DaCe's JIT follows a global that changes between calls, so each call looks at those again."""
    own = program.__dict__
    places, found = own.get(_FOUND) or own.setdefault(_FOUND, (dace_arguments.places(program), {}))
    given = dace_arguments.undeclared(places, arguments, keywords) if places else {}
    kinds = tuple(map(kind_of, given.values())) if places else ()
    if (known := found.get(kinds)) and known[1].are_unchanged():
        return known[0]  # type: ignore[no-any-return]
    spelt = {name: dace_arguments.with_shape(each) for name, each in given.items()}
    types = {name: dace_arguments.with_rank(each) for name, each in spelt.items()}
    try:
        shim, survey = active.find("dace", "by_definition", program, program.f, types)
        found[kinds] = (shim, survey.constants)
    except LookupError as miss:
        active.warn_or_refuse(miss)
        found[kinds] = (None, Constants())
    return found[kinds][0]  # type: ignore[no-any-return]
