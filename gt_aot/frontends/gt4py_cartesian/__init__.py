"""The frontend for `gt4py.cartesian`.

GT4Py parses a `definition` and works out its extents (`analysis`). Its statements are grouped into
`stages`, and each stage becomes one parallel nest (`loops`, `statements`).
"""

from __future__ import annotations

import dataclasses
import inspect
import itertools
from types import FunctionType

from gt4py.cartesian import gtscript

from gt_aot.frontends import environment
from gt_aot.frontends.gt4py_cartesian import externals, interface, varying_externals
from gt_aot.frontends.gt4py_cartesian.analysis import analyse
from gt_aot.frontends.gt4py_cartesian.deferred import Deferred, suspend_jit
from gt_aot.frontends.gt4py_cartesian.definition import Definition
from gt_aot.frontends.program import Costs, Program
from gt_aot.frontends.source import home_of
from gt_aot.stencil import Options, Stencil

__all__ = ["configuration", "is_helper", "parse", "parts", "recognise", "specialise", "suspend_jit"]


def recognise(module: str, name: str, value: object, named: bool) -> Stencil | None:
    if isinstance(value, Deferred) and not value.placement:
        definition = value.definition
        if not named and (home := home_of(definition.function, value)):
            module, name = home
    elif named and isinstance(value, FunctionType) and "computation" in value.__code__.co_names:
        definition = Definition.of(value)
    else:
        return None
    code, doc = definition.function.__code__, inspect.getdoc(definition.function)
    return Stencil(
        module, name, "gt4py_cartesian", definition, code.co_filename, code.co_firstlineno, doc
    )


def is_helper(stencil: Stencil) -> bool:
    return False


def configuration() -> tuple[object, ...]:
    return tuple(environment.gt4py_variables())


def parts(value: object) -> tuple[object, ...] | None:
    if isinstance(value, Deferred):
        # The module stands for GT4Py's version, in the key of a DaCe program that calls it.
        return (value.definition, value.placement, gtscript)
    return value.parts() if isinstance(value, Definition) else None


def specialise(stencil: Stencil, options: Options) -> list[tuple[Stencil, Options]]:
    """One stencil for each set of externals. Variants of scalars stay within the kernel."""
    definition: Definition = stencil.definition
    scalars = inspect.signature(definition.function).parameters
    own = tuple(each for each in options.variants if each[0] in scalars)
    choices = {name: values for name, values in options.variants if name not in scalars}
    combinations = itertools.product(*choices.values()) if choices else ()
    sets = [
        *(dict(zip(choices, x, strict=True)) for x in combinations),
        *map(dict, options.externals),
    ]
    builds = externals.builds(stencil, sets, options.uses)
    options = dataclasses.replace(options, variants=own, externals=(), uses=())
    return [
        (dataclasses.replace(stencil, name=name, definition=each), options)
        for name, each in builds.items()
    ]


def parse(stencil: Stencil, options: Options, costs: Costs) -> Program:
    varying = varying_externals.of(stencil.definition)
    analysis = analyse(stencil.definition, {each.key: each.marker for each in varying})
    analysis.warn_of_unwritten_reads()
    program = interface.program(stencil, analysis, varying, options)
    if not callable(options.optimize):
        return program
    from gt_aot.frontends.dace import exporter

    return exporter.through_sdfg(program, stencil.file, stencil.definition.lines, options)
