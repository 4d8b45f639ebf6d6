"""The parameters that a DaCe program or an SDFG declares."""

from __future__ import annotations

import inspect
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import dace
import numpy as np
from dace.frontend.python.parser import DaceProgram

from gt_aot.errors import StencilError
from gt_aot.signature import Value

_EMPTY = inspect.Parameter.empty
_NUMBERS = (bool, int, float, complex, np.number, np.bool_)


@dataclass(frozen=True)
class Declared:
    name: str
    descriptor: dace.data.Data
    default: Value | None = None
    positional_only: bool = False
    keyword_only: bool = False


def of_program(program: DaceProgram, recorded: Mapping[str, Any] | None = None) -> list[Declared]:
    """Leaves out those that can only be constants: DaCe compiles their defaults in."""
    declared = []
    for name, parameter in program.signature.parameters.items():
        if name == program.objname:
            continue
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise StencilError(f"`{parameter}` has no fixed type. Name each parameter")
        annotation = (recorded or {}).get(name, parameter.annotation)
        if annotation is None:  # this build is without it
            continue
        annotation = _evaluate(name, annotation, program.global_vars)
        default = parameter.default if isinstance(parameter.default, _NUMBERS) else None
        if annotation is _EMPTY and default is not None:
            annotation = np.asarray(default).dtype.type
        if annotation is _EMPTY or annotation is dace.compiletime:
            if parameter.default is not _EMPTY:
                continue
            raise StencilError(
                f"parameter `{name}` has no type. Annotate it, as in `{name}: dace.float64[N]`, "
                "run the model under `gt-aot record`, or list the stencil under `exclude`"
            )
        declared.append(
            Declared(
                name,
                _descriptor(name, annotation),
                None if default is None else np.asarray(default).item(),
                positional_only=parameter.kind is parameter.POSITIONAL_ONLY,
                keyword_only=parameter.kind is parameter.KEYWORD_ONLY,
            )
        )
    return declared


def optional(program: object) -> list[str]:
    """The annotated parameters that are None by default."""
    declared = program.signature.parameters if isinstance(program, DaceProgram) else {}
    return [
        name
        for name, each in declared.items()
        if each.default is None
        and each.annotation not in (_EMPTY, dace.compiletime, "dace.compiletime")
        and each.kind is not each.POSITIONAL_ONLY
    ]


def of_sdfg(sdfg: dace.SDFG) -> list[Declared]:
    """Those of `arg_names` first, then the others in the order in which they were added."""
    taken = [name for name, each in sdfg.arrays.items() if not each.transient]
    return [
        Declared(name, sdfg.arrays.get(name) or dace.data.Scalar(sdfg.symbols[name]))
        for name in dict.fromkeys([*sdfg.arg_names, *taken])
        if not name.startswith("__return") and (name in taken or name in sdfg.symbols)
    ]


def _evaluate(name: str, annotation: Any, scope: dict[str, Any]) -> Any:
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, dict(scope))
        except Exception as error:
            raise StencilError(f"the annotation of `{name}` cannot be read: {error}") from error
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        choices = [each for each in typing.get_args(annotation) if each is not type(None)]
        return choices[0] if len(choices) == 1 else annotation
    return annotation


def _descriptor(name: str, annotation: Any) -> dace.data.Data:
    try:
        descriptor = dace.data.create_datadescriptor(annotation)
    except (TypeError, ValueError, KeyError):
        descriptor = None
    if descriptor is None or isinstance(descriptor.dtype, (dace.callback, dace.dtypes.pyobject)):
        raise StencilError(
            f"parameter `{name}` is annotated with {annotation!r}, which gives no dtype and "
            "shape. Use a type such as `dace.float64[N]`"
        )
    return descriptor
