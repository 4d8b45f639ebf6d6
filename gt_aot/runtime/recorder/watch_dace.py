"""Notes each `@dace.program` that a process calls, with the types that it does not declare."""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any

from ..python import dace_arguments
from ..python.definitions import Survey
from . import facts, naming

_NAME = "_gt_aot_name"


def watch(dace: ModuleType) -> None:
    program_type = dace.frontend.python.parser.DaceProgram
    for method in ("__call__", "compile"):
        setattr(program_type, method, _watched(getattr(program_type, method)))


def name_of(program: Any) -> str | None:
    def is_it(value: Any) -> bool:
        if type(value) is not type(program) or value.f is not program.f:
            return False
        return value is program or Survey(value).digest == Survey(program).digest

    if _NAME not in vars(program):
        vars(program)[_NAME] = naming.find(program.f, is_it, program.methodobj)
    name: str | None = vars(program)[_NAME]
    return name


def _watched(original: Any) -> Any:
    @functools.wraps(original)
    def watched(program: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if name := name_of(program):
            given = dace_arguments.undeclared(dace_arguments.places(program), arguments, keywords)
            if types := {key: dace_arguments.with_shape(each) for key, each in given.items()}:
                facts.note_stencil(name, is_needed=True, use={"types": types})
            else:
                facts.note_stencil(name, is_needed=True)
        return original(program, *arguments, **keywords)

    return watched
