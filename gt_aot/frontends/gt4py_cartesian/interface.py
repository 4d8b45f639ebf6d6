"""A stencil that is called from outside: its signature, and its loops for any origin and domain."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gt4py.storage.cartesian import layout_registry

from gt_aot.errors import StencilError
from gt_aot.frontends.gt4py_cartesian import in_place, loops
from gt_aot.frontends.gt4py_cartesian.analysis import Analysis
from gt_aot.frontends.gt4py_cartesian.stages import AXES
from gt_aot.frontends.gt4py_cartesian.statements import Scope, Storage
from gt_aot.frontends.gt4py_cartesian.varying_externals import Varying
from gt_aot.frontends.program import Program
from gt_aot.ir import builder, formulas, linear, values
from gt_aot.ir.nodes import Expr, Function
from gt_aot.runtime.python.gtscript_source import name_of
from gt_aot.runtime.python.gtscript_types import layout_of
from gt_aot.signature import (
    MAX_RANK,
    Array,
    Dimension,
    Gtscript,
    ParameterUse,
    Requirement,
    Scalar,
    Signature,
    Size,
)
from gt_aot.stencil import Options, Stencil

_CALL_KEYWORDS = ("domain", "origin", "validate_args", "exec_info")


def program(
    stencil: Stencil, analysis: Analysis, varying: Sequence[Varying], options: Options
) -> Program:
    signature, inputs = _signature(stencil, analysis, varying), builder.Inputs()
    layout = _layout(analysis, options)
    domain = dict(zip(AXES, map(inputs.size, signature.sizes), strict=True))
    scalars = {each.name: inputs.scalar(each) for each in signature.scalars}
    fields = {}
    for array in signature.arrays:
        axes = analysis.arguments.field_info[array.name].axes
        order = loops.dimension_order(axes, len(array.dimensions), layout)
        origins = {axis: inputs.of_view(array.name, "origin", d) for d, axis in enumerate(axes)}
        starts = {axis: linear.mul(origin, -1) for axis, origin in origins.items()}
        fields[array.name] = Storage(builder.argument(array, inputs, order), starts)
    built = {each.parameter.name: each.parameter.default for each in varying}
    scope = Scope(fields, scalars, domain, built)
    required = dict(_requirements(analysis, scope))
    function = Function(
        loops.of_plan(analysis.plan, scope, layout),
        {name: each.buffer for name, each in fields.items()},
        inputs,
        assured=tuple(values.apply(">=", each, linear.ZERO) for each in required.values()),
        first_line=analysis.definition.lines.start,
    )
    return Program(
        replace(signature, requirements=tuple(required)),
        dict.fromkeys(options.targets, function),
        tuple(in_place.aliases(analysis, domain)),
    )


def _signature(stencil: Stencil, analysis: Analysis, varying: Sequence[Varying]) -> Signature:
    definition, fields = analysis.definition, analysis.arguments.field_info
    function = definition.function
    declared = inspect.signature(function).parameters
    for name in (name for name in _CALL_KEYWORDS if name in declared):
        raise StencilError(f"its parameter `{name}` is a keyword of every call. Rename it")
    sizes = {axis: _unused_name(f"n{axis.lower()}", declared) for axis in AXES}
    parameters = tuple(_parameter(each, analysis) for each in declared.values())
    halos = (
        (name, tuple(analysis.halo(name, axis)[1] for axis in info.axes))
        for name, info in fields.items()
    )
    keywords = [name for name, x in declared.items() if x.kind == x.KEYWORD_ONLY]
    return Signature(
        stencil.module,
        stencil.name,
        (*parameters, *(each.parameter for each in varying)),
        keyword_only=(*keywords, *(each.parameter.name for each in varying)),
        sizes=tuple(Size(name, None) for name in sizes.values()),
        convention="gt4py.cartesian",
        gtscript=Gtscript(
            stencil=f"{stencil.module}:{definition.variant_of or stencil.name}",
            function=name_of(function),
            source=definition.survey.digest,
            externals=tuple(definition.survey.externals.items()),
            halos=tuple(halos),
            unused=tuple(name for name in declared if not analysis.is_used(name)),
            none_by_default=tuple(name for name, x in declared.items() if x.default is None),
            dtypes=tuple(definition.survey.dtypes.items()),
            precision=definition.precision,
            sets_precision=definition.sets_precision,
            varying=tuple(sorted(definition.survey.varying)),
            external_parameters=tuple((each.key, each.parameter.name) for each in varying),
            uses=tuple(_use_of(name, analysis) for name in declared),
            least_levels=int(analysis.arguments.domain_info.min_sequential_axis_size),
        ),
    )


def _use_of(name: str, analysis: Analysis) -> ParameterUse:
    info = analysis.arguments.field_info.get(name)
    if info is None:
        return ParameterUse(name, int(analysis.arguments.parameter_info[name].access))
    boundary = tuple(analysis.halo(name, axis) for axis in AXES)
    return ParameterUse(name, int(info.access), boundary, tuple(map(int, info.data_dims)))


def _unused_name(name: str, taken: Mapping[str, object]) -> str:
    return _unused_name(f"{name}_", taken) if name in taken else name


def _parameter(declared: inspect.Parameter, analysis: Analysis) -> Array | Scalar:
    name = declared.name
    info = analysis.arguments.field_info.get(name)
    if info is None:
        dtype = analysis.arguments.parameter_info[name].dtype
        has_default = declared.default is not None and declared.default is not declared.empty
        return Scalar(
            name, str(dtype), dtype.type(declared.default).item() if has_default else None
        )
    if info.ndim > MAX_RANK:
        raise StencilError(f"`{name}` has {info.ndim} dimensions. At most {MAX_RANK} are supported")
    extents = (str(each) if analysis.is_used(name) else None for each in info.data_dims)
    dimensions = (*(Dimension(name=axis) for axis in info.axes), *map(Dimension, extents))
    return Array(name, str(info.dtype), dimensions, kind="field")


def _requirements(analysis: Analysis, scope: Scope) -> Iterator[tuple[Requirement, Expr]]:
    """GT4Py's own, each with what must be at least 0. Lowering adds any that the loops need too."""

    def required(
        margin: Expr, wording: str, argument: str | None = None, dimension: int | None = None
    ) -> tuple[Requirement, Expr]:
        return Requirement(formulas.at_least_zero(margin), (), argument, dimension, wording), margin

    if least := analysis.arguments.domain_info.min_sequential_axis_size:
        margin = linear.sub(scope.domain["K"], least)
        wording = f"{formulas.at_least_zero(margin)} levels in the domain, for its intervals"
        yield required(margin, wording)
    for name in dict.fromkeys(x for sweep in analysis.plan.sweeps for x in sweep.limits if x):
        level, wording = linear.index(scope.scalars[name]), f"`{name}`, which ends an interval,"
        yield required(level, f"{wording} to be at least 0")
        margin = linear.sub(scope.domain["K"], level)
        yield required(margin, f"{wording} to be at most {formulas.text(scope.domain['K'])}")
    for cause in analysis.reads_past_temporaries:
        yield required(linear.integer(-1), cause)
    for name, storage in scope.fields.items():
        for d, (axis, start) in enumerate(storage.starts.items() if analysis.is_used(name) else ()):
            before, after = analysis.halo(name, axis)
            wording = f"the domain to start at index {before} or later, for its halo"
            yield required(linear.sub(start, before), wording, name, d)
            halo = f", and {after} of halo after them" if after > 0 else ""
            points = formulas.text(linear.add(scope.domain[axis], min(after, 0)))
            room = linear.sub(storage.buffer.shape[d], linear.add(start, scope.domain[axis], after))
            yield required(room, f"{points} points from the start of the domain{halo}", name, d)


def _layout(analysis: Analysis, options: Options) -> tuple[str, ...]:
    """The axes, fastest first: the setting's, or those of the allocator of the named backend."""
    named = [axis for axis in options.layout or () if axis in AXES]
    if named:
        return (*named, *(axis for axis in AXES if axis not in named))
    if "cuda" in options.targets:
        return AXES
    backend = layout_registry.REGISTRY.get(analysis.definition.backend)
    return analysis.definition.layout or (layout_of(backend) if backend else AXES)
