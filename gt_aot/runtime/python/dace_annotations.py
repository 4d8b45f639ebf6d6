"""Reads the annotations of a `@dace.program` that DaCe cannot, as it is decorated.

A postponed one may name a factory's variable, which does not last. `Annotated` wraps a type.
"""

from __future__ import annotations

import contextlib
import functools
import sys
import traceback
import typing
from types import FunctionType
from typing import Any

_INSTALLED = "_gt_aot_reads_annotations"


def install() -> None:
    parser = sys.modules["dace.frontend.python.parser"]
    own_init = parser.DaceProgram.__init__

    @functools.wraps(own_init)
    def init(program: Any, f: Any, *arguments: Any, **keywords: Any) -> None:
        if type(f) is FunctionType and "<locals>" in f.__qualname__:
            _evaluate_in_factory(f)
        own_init(program, f, *arguments, **keywords)
        plain = (_unwrapped(each, program) for each in program.signature.parameters.values())
        program.signature = program.signature.replace(parameters=list(plain))

    if not hasattr(own_init, _INSTALLED):
        vars(init)[_INSTALLED] = True
        parser.DaceProgram.__init__ = init


def _unwrapped(parameter: Any, program: Any) -> Any:
    annotation = parameter.annotation
    if isinstance(annotation, str):
        with contextlib.suppress(Exception):
            annotation = eval(annotation, dict(program.global_vars))
    is_wrapped = typing.get_origin(annotation) is typing.Annotated
    return parameter.replace(annotation=annotation.__origin__) if is_wrapped else parameter


def _evaluate_in_factory(function: FunctionType) -> None:
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    factory = next((x for x in frames if function.__code__ in x.f_code.co_consts), None)
    for name, text in function.__annotations__.items() if factory else ():
        if factory and isinstance(text, str):
            with contextlib.suppress(Exception):  # the build says why it cannot read it
                function.__annotations__[name] = eval(text, factory.f_globals, factory.f_locals)
