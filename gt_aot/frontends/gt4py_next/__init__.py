"""The frontend for `gt4py.next`: programs, and the operators that a model calls directly.

GT4Py parses and types the source. Its trees are run on recipes for fields (`operators`,
`statements`, `fields`), the recipes are laid out as loop nests (`planning`), and each nest becomes
parallel loops of the IR (`loops`, `scheduling`).
"""

from __future__ import annotations

import inspect
from dataclasses import replace
from types import ModuleType
from typing import Any

from gt_aot.errors import StencilError
from gt_aot.frontends import environment
from gt_aot.frontends.gt4py_next import assembly, in_place, internals, scans, statements
from gt_aot.frontends.gt4py_next.arguments import Arguments
from gt_aot.frontends.gt4py_next.internals import foast, gtx, types
from gt_aot.frontends.gt4py_next.operators import Interpreter, literal
from gt_aot.frontends.gt4py_next.tables import Tables
from gt_aot.frontends.program import Costs, Program
from gt_aot.frontends.source import home_of, lines_of
from gt_aot.runtime.python import definitions
from gt_aot.runtime.python.gt4py_source import digest
from gt_aot.signature import Signature
from gt_aot.stencil import Options, Stencil


def recognise(module: str, name: str, value: object, named: bool) -> Stencil | None:
    definition: Any = value
    if not isinstance(
        value, (internals.Program, internals.Operator) if named else internals.Program
    ):
        return None
    function = definition.definition_stage.definition
    if not named and (home := home_of(function, value)):
        module, name = home
    code, doc = function.__code__, inspect.getdoc(function)
    return Stencil(module, name, "gt4py_next", value, code.co_filename, code.co_firstlineno, doc)


def is_helper(stencil: Stencil) -> bool:
    return False


def configuration() -> tuple[object, ...]:
    return tuple(environment.gt4py_variables())


def parts(value: object) -> tuple[object, ...] | None:
    definition: Any = value
    if isinstance(value, gtx.Dimension):
        return (definition.value, definition.kind.value)
    if isinstance(value, gtx.FieldOffset):
        return (definition.value, definition.source, definition.target)
    if not isinstance(value, (internals.Program, internals.Operator)):
        return None
    stage, (node, closure) = definition.definition_stage, internals.syntax_of(value)
    captured = [each for each in sorted(closure.items()) if not isinstance(each[1], ModuleType)]
    extras = (getattr(stage, "attributes", None), getattr(definition, "bound_args", None))
    return (stage.definition, repr(node.type), captured, extras)


def parse(stencil: Stencil, options: Options, costs: Costs) -> Program:
    node, closure = internals.syntax_of(stencil.definition)
    is_program = isinstance(stencil.definition, internals.Program)
    declared = _program_types(node) if is_program else _operator_types(node, options)
    bound = getattr(stencil.definition, "bound_args", {})
    arguments = Arguments(
        [each for each in declared.items() if each[0] not in bound], options.layout
    )
    tables = Tables(dict(options.connectivities), arguments)
    interpreter = Interpreter(tables)
    given = {**arguments.values, **{name: literal(bound[name], declared[name]) for name in bound}}
    if is_program:
        body = list(statements.of_program(node, {**closure, **given}, interpreter))
    else:
        out = given.pop("out")
        result = interpreter.call(stencil.definition, (), given)
        body = [statements.assigning(result, out, None, node.location.line)]
    signature = Signature(
        stencil.module,
        stencil.name,
        arguments.parameters,
        keyword_only=() if is_program else ("out",),
        convention="gt4py.next",
        source_digest=None if bound else digest(node, closure),
        definition_digest=None if bound else definitions.Survey(stencil.definition).digest,
    )
    lines = lines_of(stencil.definition.definition_stage.definition)
    if is_program and options.gt4py_options:
        from gt_aot.frontends.gt4py_next import optimiser

        tuned = optimiser.program(stencil, signature, given, arguments, tables, lines, options)
        if tuned:
            return replace(tuned, aliases=tuple(in_place.aliases(body, arguments.fields)))
    for statement in body:
        scans.settle_starts(statement, stencil.file, stencil.definition.backend is not None)
    is_exported = callable(options.optimize)
    program = assembly.program(signature, body, arguments, tables, lines, costs, not is_exported)
    if is_exported:
        from gt_aot.frontends.dace import exporter

        return exporter.through_sdfg(program, stencil.file, lines, options)
    return program


def _program_types(node: Any) -> dict[str, Any]:
    return {str(parameter.id): parameter.type for parameter in node.params}


def _operator_types(node: Any, options: Options) -> dict[str, Any]:
    declared = _program_types(node.definition)
    for name in declared.keys() & {"out", "domain"}:
        raise StencilError(f"its parameter `{name}` has the name of a call's keyword. Rename it")
    declared["out"] = node.definition.type.returns
    if not isinstance(node, foast.ScanOperator):
        return declared
    axis = node.axis.value
    if not options.layout or axis.value not in options.layout:
        raise StencilError(
            "a scan operator does not say which dimensions its fields have. List them, with "
            f"{axis.value}, as `layout` in an entry of `overrides` in [tool.gt-aot], or call it "
            "from a program"
        )
    across = sorted(set(options.layout) - {axis.value})
    dimensions = [*map(gtx.Dimension, across), axis]

    def as_field(element: Any) -> Any:
        if isinstance(element, types.ScalarType):
            return types.FieldType(dims=dimensions, dtype=element)
        return types.TupleType(types=[as_field(each) for each in element.types])

    return {name: as_field(element) for name, element in list(declared.items())[1:]}
