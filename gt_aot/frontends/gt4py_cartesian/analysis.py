"""Has GT4Py parse and type a definition, and work out the halos that it needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gt4py.cartesian import definitions, gtscript
from gt4py.cartesian.backend.module_generator import ModuleData
from gt4py.cartesian.gtc import gtir
from gt4py.cartesian.gtc.definitions import Boundary
from gt4py.cartesian.gtc.gtir_to_oir import GTIRToOIR
from gt4py.cartesian.gtc.passes.gtir_k_boundary import compute_k_boundary, compute_min_k_size
from gt4py.cartesian.gtc.passes.gtir_pipeline import GtirPipeline
from gt4py.cartesian.gtc.passes.oir_access_kinds import compute_access_kinds
from gt4py.cartesian.gtc.passes.oir_optimizations.utils import compute_extents
from gt4py.cartesian.stencil_builder import StencilBuilder

from gt_aot.errors import StencilError, warn
from gt_aot.frontends.gt4py_cartesian import stages, unwritten
from gt_aot.frontends.gt4py_cartesian.definition import Definition
from gt_aot.frontends.gt4py_cartesian.renaming import rename_temporaries
from gt_aot.frontends.gt4py_cartesian.stages import AXES, Plan, axes_of, dtype_of, readable
from gt_aot.runtime.python.gtscript_source import copy_of
from gt_aot.runtime.python.gtscript_types import field_types_in_scope


@dataclass(frozen=True)
class Analysis:
    definition: Definition
    arguments: ModuleData
    """As a `StencilObject` describes its fields, its scalars and its domain."""
    plan: Plan

    def is_used(self, name: str) -> bool:
        info = self.arguments.field_info.get(name) or self.arguments.parameter_info[name]
        return bool(info.access)

    def halo(self, field: str, axis: str) -> tuple[int, int]:
        """The points before and after the domain that GT4Py asks for. They may be negative."""
        before, after = self.arguments.field_info[field].boundary[AXES.index(axis)]
        return int(before), int(after)

    def warn_of_unwritten_reads(self) -> None:
        file = self.definition.function.__code__.co_filename
        for read in self._unwritten_reads:
            name, offset = readable(read.access.name), list(read.access.offset)
            if read.leaves_the_domain:
                cause = (
                    f"`{name}{offset}` reads a level outside the domain, where nothing wrote it. A "
                    "call raises ValueError, as in the `numpy` backend. Narrow the interval"
                )
            else:
                cause = (
                    f"`{name}{offset}` is read where nothing wrote it, and that value can reach "
                    f"`{read.output}`. Give the temporary a value there first"
                )
            line = self.plan.line_of(read.access.node, read.sweep)
            warn(cause, file, self.definition.lines.start + line - 1)

    @property
    def reads_past_temporaries(self) -> Iterator[str]:
        """For each read that no call can serve, what was expected."""
        for read in self._unwritten_reads:
            if read.leaves_the_domain:
                name, offset = readable(read.access.name), list(read.access.offset)
                yield f"`{name}{offset}` to read only levels of the domain. Narrow its interval"

    @cached_property
    def _unwritten_reads(self) -> list[unwritten.UnwrittenRead]:
        return unwritten.reads_of(self.plan, self.arguments.field_info)


def analyse(definition: Definition, markers: Mapping[str, Any] | None = None) -> Analysis:
    """`markers` stand in for the externals that vary at run time."""
    if missing := definition.missing_externals:
        raise StencilError(
            f"it has no value for the externals {', '.join(missing)}. List them under `variants` "
            "in [tool.gt-aot], or run the model under `gt-aot record`"
        )
    try:
        builder = builder_of(definition.with_externals(markers or {}))
        function, externals = builder._definition, builder.externals
        builder.frontend.prepare_stencil_definition(function, externals, builder.options)
        parsed = builder.frontend.generate(
            function, externals, builder.dtypes, builder.options, "numpy"
        )
        # Not `full()`, whose cache goes by an identity that leaves the dtypes out.
        pipeline = GtirPipeline(parsed, None)
        typed = pipeline.apply(pipeline.steps())
        stencil = GTIRToOIR().visit(typed)
        fields, blocks = compute_extents(stencil)
        levels = compute_k_boundary(typed)
    except Exception as error:
        cause = f"GT4Py cannot parse it: {type(error).__name__}: {error}"
        raise StencilError(cause, line=_line_of(error, definition)) from error

    least_levels = compute_min_k_size(typed)
    arguments = ModuleData(definitions.DomainInfo(("I", "J"), "K", least_levels, len(AXES)))
    accesses = compute_access_kinds(stencil)
    for parameter in parsed.params:
        name, dtype = str(parameter.name), np.dtype(dtype_of(parameter))
        if not isinstance(parameter, gtir.FieldDecl):
            arguments.parameter_info[name] = definitions.ParameterInfo(accesses[name], dtype)
            continue
        halo = (*fields[name].to_boundary()[:2], levels[name]) if accesses[name] else [(0, 0)] * 3
        arguments.field_info[name] = definitions.FieldInfo(
            accesses[name], Boundary(*halo), axes_of(parameter), tuple(parameter.data_dims), dtype
        )
    if rename_temporaries(stencil):
        blocks = compute_extents(stencil)[1]
    return Analysis(definition, arguments, stages.plan(stencil, blocks, levels, definition.text))


def builder_of(definition: Definition) -> Any:
    """For a copy of the function, since GT4Py writes to the one that it parses."""
    function = copy_of(definition.function, dict(definition.function.__globals__))
    dtypes = {**field_types_in_scope(function), **definition.dtypes}
    gtscript._set_arg_dtypes(function, dtypes)
    options = definitions.BuildOptions(
        name=function.__name__,
        module=function.__module__,
        literal_int_precision=definition.precision[0],
        literal_float_precision=definition.precision[1],
    )
    builder = StencilBuilder(function, backend="numpy", options=options)
    externals = {**dict.fromkeys(definition.survey.imported), **definition.externals}
    return builder.with_externals(externals).with_dtypes(dtypes)


def _line_of(error: Exception, definition: Definition) -> int | None:
    """GT4Py does not say in which function the fault lies."""
    place = getattr(error, "loc", None)
    if place is None or not place.line or definition.survey.function_count > 1:
        return None
    return int(definition.lines.start + place.line - 1)
