"""The generated sources of the API library: a table, a binding and a C function per stencil."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gt_aot.emit import gtscript
from gt_aot.emit.c_types import c_type
from gt_aot.emit.checksums import BLANK
from gt_aot.emit.formulas import Translator
from gt_aot.emit.interface import (
    Function,
    api_symbol,
    functions_by_module,
    keyword_sizes,
    result_names,
    table_symbol,
)
from gt_aot.emit.layout import EXPORTS_FILE, abi_version, kernel_library, source_lines_file
from gt_aot.emit.names import c_prefix, digest
from gt_aot.emit.rendering import c_string, render
from gt_aot.manifest import Model
from gt_aot.signature import Array, Group, Parameter, Signature

_NAN = '__builtin_nan("")'
_STEPS_PER_FUNCTION = 64
"""A C++ optimiser's time grows faster than the length of a function."""


def api_sources(
    model: Model, batches: Iterable[Iterable[str]] | None = None, is_debug: bool = False
) -> dict[str, str]:
    """The model's own unit, the linker's list of exports, and the units of `api_batches`."""
    package, prefix = model.package, c_prefix(model.package)
    if batches is None:
        batches = [[stencil.signature.qualified_name for stencil in model.stencils]]
    return {
        "model.cpp": render(
            "model.cpp",
            model=model,
            prefix=prefix,
            source_lines=source_lines_file(package),
            is_debug=is_debug,
            api_symbol=api_symbol(package),
            library=lambda level: f"lib{kernel_library(package, level)}.so\0{BLANK}",
        ),
        EXPORTS_FILE: render("exports.map", prefix=prefix, abi_version=abi_version()),
        **api_batches(model, batches),
    }


def api_batches(model: Model, batches: Iterable[Iterable[str]]) -> dict[str, str]:
    """A unit for each batch of qualified names.

    The model's other stencils change it only where their C names clash with one of the batch.
    """
    functions = {
        function.signature.qualified_name: function
        for module in functions_by_module(model).values()
        for function in module
    }
    return {
        f"api_{digest(names[0], 16)}.cpp": render(
            "api.cpp",
            stencils=[_describe(model.package, functions[name]) for name in names],
            c_type=c_type,
        )
        for names in map(sorted, batches)
        if names
    }


def _describe(package: str, function: Function) -> dict[str, object]:
    signature = function.signature
    translate = Translator(signature)
    step_groups, steps = _grouped(list(_binding_steps(signature, translate)))
    index = {array.name: position for position, array in enumerate(signature.arrays)}
    given = signature.arrays[: len(signature.arrays) - len(signature.results)]
    unused = set(signature.gtscript.unused if signature.gtscript else ())
    conditions = {(output, other): text for output, other, text in signature.alias_conditions}
    return {
        "function": function,
        "name": f"{signature.module}.{signature.name}",
        "table_symbol": table_symbol(package, signature),
        "parameters": gtscript.letters(signature)
        if signature.gtscript
        else _letters(signature.parameters)
        + "s" * len(keyword_sizes(signature))
        + "t" * signature.takes_offset_provider,
        "arrays": [(array, array.name, _traits(array, array.name in unused)) for array in given]
        + [
            (result.array, name, "WRITTEN | RESULT | CONTIGUOUS" + " | SCALAR" * result.scalar)
            for name, result in zip(result_names(signature), signature.results, strict=True)
        ],
        "scalars": (*signature.scalars, *keyword_sizes(signature)),
        "scalar_values": list(_scalar_values(function)),
        "sizes": [
            (size, translate.first_array(size.formula) if size.formula else -1)
            for size in signature.sizes
        ],
        "may_alias": [
            (index[output], index[other], conditions.get((output, other)))
            for output, other in signature.may_alias
        ],
        "alias_conditions": {text: translate(text) for text in conditions.values()},
        "alias_numbers": {text: n for n, text in enumerate(dict.fromkeys(conditions.values()))},
        "step_groups": step_groups,
        "steps": steps,
        "entry_ranges": [
            (index[table.name], *map(translate, table.entry_range))
            for table in signature.tables
            if table.entry_range
        ],
        "entries": dict(function.stencil.entries),
    }


def _scalar_values(function: Function) -> Iterator[str]:
    """In the C function. An external has the value that it was built with."""
    given = {each.parameter.name: each.c_name for each in function.arguments}
    for scalar in (*function.signature.scalars, *keyword_sizes(function.signature)):
        if scalar.name in given:
            yield given[scalar.name]
        else:
            assert isinstance(scalar.default, int | float)
            text = float(scalar.default).hex().replace("inf", "__builtin_inf()")
            yield f"{c_type(scalar.dtype)}({text.replace('nan', _NAN)})"


def _grouped(steps: list[str]) -> tuple[list[list[str]], list[str]]:
    """The steps of each `bind_part` function, and those of `bind`, which calls them."""
    if len(steps) <= _STEPS_PER_FUNCTION:
        return [], steps
    starts = range(0, len(steps), _STEPS_PER_FUNCTION)
    groups = [steps[start : start + _STEPS_PER_FUNCTION] for start in starts]
    return groups, [f"bind_part{number}(b)" for number in range(len(groups))]


def _letters(parameters: tuple[Parameter, ...]) -> str:
    return "".join(
        f"({_letters(p.members)})" if isinstance(p, Group) else "a" if isinstance(p, Array) else "s"
        for p in parameters
    )


def _traits(array: Array, is_unused: bool) -> str:
    traits = {
        "WRITTEN": array.written,
        "CONTIGUOUS": array.contiguous,
        "FIELD": array.kind == "field",
        "TABLE": array.kind == "table",
        "SKIP_VALUES": array.skip_values,
        "UNUSED": is_unused,
    }
    return " | ".join(name for name, held in traits.items() if held) or "0"


def _binding_steps(signature: Signature, translate: Translator) -> Iterator[str]:
    """In the order that makes the first failure the most telling one."""
    keyword = len(signature.scalars)
    for index, size in enumerate(signature.sizes):
        if size.formula is None:
            yield f"b.define({index}, b.scalar<int64_t>({keyword}))"
            keyword += 1
        else:
            yield f"b.define({index}, {translate(size.formula)}{', true' * size.signed})"
        translate.define_size(size.name, index)

    arrays = list(enumerate(signature.arrays))
    first_result = len(arrays) - len(signature.results)
    definitions = {(size.name, size.formula) for size in signature.sizes}
    for index, array in arrays:
        step = "extent" if index < first_result else "result_extent"
        for axis, dimension in enumerate(array.dimensions):
            extent = dimension.extent
            if extent is not None and (extent, f"{array.name}.shape[{axis}]") not in definitions:
                yield f"b.{step}({index}, {axis}, {translate(extent)}, {c_string(extent)})"

    positions = {array.name: index for index, array in arrays}
    for requirement in signature.requirements:
        tests = [*(f"!{translate(w)}" for w in requirement.when), translate(requirement.expected)]
        blamed = -1 if requirement.argument is None else positions[requirement.argument]
        axis = -1 if requirement.dimension is None else requirement.dimension
        expected = c_string(requirement.wording or requirement.expected)
        yield f"b.require({' || '.join(tests)}, {expected}, {blamed}, {axis})"
