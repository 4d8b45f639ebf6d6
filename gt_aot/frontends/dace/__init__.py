"""The frontend for `@dace.program` functions and SDFG objects."""

from __future__ import annotations

import ast
import contextlib
import copy
import dataclasses
import inspect
import json
import linecache
import re
import sys
import traceback
from collections.abc import Mapping
from typing import Any, cast

import dace
import numpy as np
import sympy
from dace.frontend.python.common import DaceSyntaxError
from dace.frontend.python.parser import DaceProgram

from gt_aot.errors import StencilError
from gt_aot.frontends.dace import (
    parameters,
    patches,
    python_rules,
    recorded_types,
    signature,
    variants,
)
from gt_aot.frontends.dace.ambient import captured_scope, configuration
from gt_aot.frontends.dace.patches import constant_powers, declared_types
from gt_aot.frontends.dace.sdfg_program import SdfgProgram
from gt_aot.frontends.dace.user_optimiser import read_for_targets
from gt_aot.frontends.dace.variants import specialise
from gt_aot.frontends.program import Costs, Program
from gt_aot.frontends.source import home_of, lines_of
from gt_aot.runtime.python import definitions, gtscript_source
from gt_aot.runtime.python.dace_arguments import with_rank
from gt_aot.stencil import Options, Stencil

__all__ = [
    "captured_scope",
    "configuration",
    "is_helper",
    "parse",
    "parts",
    "recognise",
    "specialise",
]

_NOT_MEANING = frozenset(
    {"debuginfo", "guid", "hash", "orig_sdfg", "transformation_hist", "source_files"}
)


def recognise(module: str, name: str, value: object, named: bool) -> Stencil | None:
    if isinstance(value, dace.SDFG):
        return Stencil(module, name, "dace", value, sys.modules[module].__file__ or module, 1)
    if not isinstance(value, DaceProgram):
        return None
    function = value.f
    if not named and (home := home_of(function, value)):
        module, name = home
    code = inspect.unwrap(function).__code__
    doc = function.__doc__
    return Stencil(module, name, "dace", value, code.co_filename, code.co_firstlineno, doc)


def is_helper(stencil: Stencil) -> bool:
    if not isinstance(stencil.definition, DaceProgram):
        return False
    try:
        parameters.of_program(stencil.definition)
    except StencilError:
        return True
    return False


def parts(value: object) -> tuple[object, ...] | None:
    if isinstance(value, DaceProgram):
        flags = (value.resolve_functions, value.use_explicit_cf, value.ignore_type_hints)
        return (value.f, value.dec_args, value.dec_kwargs, value.methodobj, flags)
    if type(value).__name__ == "MethodWrapper":  # it holds a program for the `id` of each instance
        return (cast(Any, value).__get__(None),)
    if isinstance(value, dace.SDFG):
        return (_text(value.to_json()), value.constants)
    if isinstance(value, dace.data.Data):
        return (_text(value.to_json()), tuple(value.shape))
    if isinstance(value, dace.typeclass):
        return (_text(value.to_json()),)
    if isinstance(value, sympy.Basic):
        types = sorted((str(s), str(getattr(s, "dtype", ""))) for s in value.free_symbols)
        return (str(value), types, [sympy.srepr(x) for x in sorted(value.atoms(sympy.Float))])
    return None


def parse(stencil: Stencil, options: Options, costs: Costs) -> Program:
    given = dict(options.uses[0].types) if options.uses else {}
    absent = dict.fromkeys(name for name, each in given.items() if each == variants.ABSENT)
    types = {name: each for name, each in given.items() if name not in absent}
    is_whole = isinstance(stencil.definition, DaceProgram) and not absent
    digest = definitions.Survey(stencil.definition).digest if is_whole else None
    with constant_powers.portable() if options.math == "portable" else contextlib.nullcontext():
        parsed = _first_that_parses(stencil, [x | absent for x in recorded_types.guesses(types)])
    program = read_for_targets(parsed, stencil.file, options)
    known = dataclasses.replace(
        program.signature,
        definition_digest=digest,
        recorded_types=tuple((name, with_rank(each)) for name, each in types.items()),
        optional=tuple(x for x in parameters.optional(stencil.definition) if x not in absent),
        absent=tuple(absent),
    )
    return dataclasses.replace(program, signature=known)


def _first_that_parses(stencil: Stencil, guesses: list[dict[str, Any]]) -> SdfgProgram:
    for guess in guesses[:-1]:
        with contextlib.suppress(StencilError):
            return parse_to_sdfg(stencil, guess)
    return parse_to_sdfg(stencil, guesses[-1])


def parse_to_sdfg(stencil: Stencil, types: Mapping[str, Any] | None = None) -> SdfgProgram:
    if isinstance(stencil.definition, dace.SDFG):
        sdfg = copy.deepcopy(stencil.definition)
        declared, constants = parameters.of_sdfg(sdfg), {}
    else:
        _refuse_instance_state(stencil)
        declared = parameters.of_program(stencil.definition, types)
        sdfg = python_rules.parse_as_python(
            lambda: patches.with_either_outer(lambda: _to_sdfg(stencil, declared))
        )
        _settle_unsolved_symbols(sdfg)
        closure = stencil.definition.resolver.closure_arrays
        constants = {name: np.array(entry[2]()) for name, entry in closure.items()}
    _refuse_callbacks(sdfg, stencil)
    program = signature.describe(stencil, sdfg, declared, constants)
    if isinstance(stencil.definition, dace.SDFG):
        return program
    return dataclasses.replace(program, lines=lines_of(stencil.definition.f), is_python=True)


def _to_sdfg(stencil: Stencil, declared: list[parameters.Declared]) -> dace.SDFG:
    # Every parameter is given, or DaCe would compile its default in as a constant.
    positional = [each.descriptor for each in declared if each.positional_only]
    keywords = dict.fromkeys(parameters.optional(stencil.definition))
    keywords |= {each.name: each.descriptor for each in declared if not each.positional_only}
    try:
        with (
            dace.config.set_temporary("progress", value=False),
            patches.applied(),
            declared_types.standing_in(stencil.definition, keywords),
            contextlib.redirect_stdout(None),  # DaCe prints each error before it raises it
        ):
            return stencil.definition.to_sdfg(*positional, simplify=False, **keywords)
    except DaceSyntaxError as error:
        file = getattr(error.visitor, "filename", None)
        cause = _in_users_terms(error.message)
        if "callback return value" in cause:
            cause = _calls_back(ast.unparse(error.node) if error.node else "a function")
        raise StencilError(cause, file, getattr(error.node, "lineno", None)) from error
    except Exception as error:
        detail = str(error) or "it does not support a call or a construct on this line"
        cause = f"DaCe cannot parse it: {type(error).__name__}: {detail}"
        if isinstance(error, KeyError) and error.args and isinstance(error.args[0], dace.symbol):
            cause = _has_no_value(detail)
        raise StencilError(cause, *_place_being_parsed(error)) from error


def _in_users_terms(message: str) -> str:
    if missing := re.search(r"Missing arguments: \{'(\w+)'", message):
        return _has_no_value(missing[1])
    if message.startswith("Cannot infer values for symbols"):
        return "the shapes of this call's arguments do not fit those that the helper declares"
    return message


def _has_no_value(name: str) -> str:
    return (
        f"nothing gives `{name}` a value here. Pass it as an argument, or make it the extent of one"
    )


def _place_being_parsed(error: Exception) -> tuple[str | None, int | None]:
    place: tuple[str | None, int | None] = (None, None)
    for frame, _ in traceback.walk_tb(error.__traceback__):
        file = getattr(frame.f_locals.get("self"), "filename", None)
        line = getattr(frame.f_locals.get("node"), "lineno", None)
        if isinstance(file, str) and isinstance(line, int):
            place = (file, line)
    return place


def _settle_unsolved_symbols(sdfg: dace.SDFG) -> None:
    """Given `a[:, j, k]`, DaCe leaves `__SOLVE_M` where the helper's `M` goes."""
    for nested in sdfg.all_sdfgs_recursive():
        mapping = getattr(nested.parent_nsdfg_node, "symbol_mapping", {})
        for name, value in list(mapping.items()):
            for symbol in getattr(value, "free_symbols", ()):
                meant = str(symbol).removeprefix("__SOLVE_")
                if meant != str(symbol) and meant in mapping:
                    mapping[name] = mapping[name].subs(symbol, mapping[meant])


def _refuse_instance_state(stencil: Stencil) -> None:
    program = stencil.definition
    chains = gtscript_source.read(program.f.__code__).inside if program.objname else ()
    for owner, attribute, *_ in (
        each for each in chains if each[0] == program.objname and each[1:]
    ):
        if not hasattr(program.methodobj, attribute):
            method = f"{stencil.module}:instance.{program.f.__name__}"
            raise StencilError(
                f"it reads `{owner}.{attribute}`, which only an instance has. Pass that as an "
                f'argument, or make an instance in the module and add "{method}" to `stencils`'
            )


def _refuse_callbacks(sdfg: dace.SDFG, stencil: Stencil) -> None:
    for nested in sdfg.all_sdfgs_recursive():
        types = {**nested.symbols, **{name: each.dtype for name, each in nested.arrays.items()}}
        for name, dtype in types.items():
            if isinstance(dtype, dace.callback):
                function = nested.callback_mapping.get(name, name)
                raise StencilError(_calls_back(function), None, _line_of_call(function, stencil))


def _line_of_call(function: str, stencil: Stencil) -> int | None:
    if isinstance(stencil.definition, dace.SDFG):
        return None
    call = re.compile(rf"\b{function.replace('_', '[_.]')}\s*\(")
    lines = lines_of(stencil.definition.f)
    return next((x for x in lines if call.search(linecache.getline(stencil.file, x))), None)


def _calls_back(function: str) -> str:
    spelt = function.replace("numpy_", "numpy.", 1)
    return (
        f"it calls `{spelt}`, which DaCe cannot translate and would call back into Python for. "
        "Write that function as a @dace.program, or call it outside the stencil"
    )


def _text(tree: Any) -> str:
    return json.dumps(_meaning(tree), sort_keys=True, default=str)


def _meaning(tree: Any) -> Any:
    if isinstance(tree, list):
        return [_meaning(each) for each in tree]
    if not isinstance(tree, dict):
        return tree
    # Only a node's own attributes are dropped: an array may well be called `hash`.
    return {
        key: _meaning(
            {name: each for name, each in value.items() if name not in _NOT_MEANING}
            if key == "attributes" and isinstance(value, dict)
            else value
        )
        for key, value in tree.items()
        if key not in _NOT_MEANING or tree.get("type") != "SDFG"
    }
