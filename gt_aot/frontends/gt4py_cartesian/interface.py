"""A stencil that is called from outside: its signature, and an SDFG for any origin and domain."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import dace
from gt4py.storage.cartesian import layout_registry

from gt_aot.errors import StencilError
from gt_aot.frontends.gt4py_cartesian import graph
from gt_aot.frontends.gt4py_cartesian.analysis import Analysis
from gt_aot.frontends.gt4py_cartesian.stages import AXES
from gt_aot.frontends.gt4py_cartesian.tasklet import Storage
from gt_aot.frontends.program import Program
from gt_aot.signature import (
    MAX_RANK,
    Array,
    Dimension,
    Formula,
    Gtscript,
    Requirement,
    Scalar,
    Signature,
    Size,
)
from gt_aot.stencil import Options, Stencil

_CALL_KEYWORDS = ("domain", "origin", "validate_args", "exec_info")


def program(stencil: Stencil, analysis: Analysis, options: Options) -> Program:
    signature = _signature(stencil, analysis)
    layout = _layout(analysis, options)
    sdfg = dace.SDFG("stencil")
    values: dict[str, Formula] = {}

    def symbol(name: str, formula: Formula) -> Any:
        values[name] = formula
        sdfg.add_symbol(name, dace.int64)
        return dace.symbol(name, dace.int64)

    sizes = zip(AXES, signature.sizes, strict=True)
    domain = {axis: str(symbol(f"__n{axis.lower()}", size.name)) for axis, size in sizes}
    storage, arrays, layouts = {}, {}, {}
    for number, parameter in enumerate(signature.parameters):
        assert isinstance(parameter, Array | Scalar)
        name, dtype = parameter.name, graph.typeclass(parameter.dtype)
        if not analysis.is_used(name):
            continue
        container = f"{name}_{number}" if name.isascii() else f"argument_{number}"
        if isinstance(parameter, Scalar):
            sdfg.add_scalar(container, dtype)
            values[container], storage[name] = name, Storage(container, {})
            continue
        info, dimensions = analysis.arguments.field_info[name], range(len(parameter.dimensions))
        spatial = dimensions[: len(info.axes)]
        shape = [symbol(f"__shape{number}_{d}", f"{name}.shape[{d}]") for d in spatial]
        strides = [symbol(f"__stride{number}_{d}", f"{name}.stride[{d}]") for d in dimensions]
        starts = [str(symbol(f"__start{number}_{d}", f"-{name}.origin[{d}]")) for d in spatial]
        levels = str(shape[-1]) if "K" in info.axes else ""
        sdfg.add_array(container, [*shape, *map(int, info.data_dims)], dtype, strides=strides)
        storage[name] = Storage(container, dict(zip(info.axes, starts, strict=True)), levels)
        arrays[container] = name
        layouts[name] = graph.dimension_order(info.axes, len(dimensions), layout)
    graph.add_computations(sdfg, analysis, storage, domain, layout)
    return Program(
        sdfg, signature, arrays, values, layouts=layouts, lines=analysis.definition.lines
    )


def _signature(stencil: Stencil, analysis: Analysis) -> Signature:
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
    return Signature(
        stencil.module,
        stencil.name,
        parameters,
        keyword_only=tuple(name for name, x in declared.items() if x.kind == x.KEYWORD_ONLY),
        sizes=tuple(Size(name, None) for name in sizes.values()),
        requirements=tuple(_requirements(analysis, sizes)),
        convention="gt4py.cartesian",
        gtscript=Gtscript(
            stencil=f"{stencil.module}:{definition.variant_of or stencil.name}",
            function=f"{function.__module__}:{function.__qualname__}",
            source=definition.survey.digest,
            externals=tuple(definition.survey.externals.items()),
            halos=tuple(halos),
            unused=tuple(name for name in declared if not analysis.is_used(name)),
            none_by_default=tuple(name for name, x in declared.items() if x.default is None),
        ),
    )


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


def _requirements(analysis: Analysis, sizes: Mapping[str, str]) -> Iterator[Requirement]:
    """GT4Py's own. Lowering adds any that the loops need beyond them."""
    if least := analysis.arguments.domain_info.min_sequential_axis_size:
        levels = f"{sizes['K']} >= {least}"
        yield Requirement(levels, wording=f"{levels} levels in the domain, for its intervals")
    for name, info in analysis.arguments.field_info.items():
        for d, axis in enumerate(info.axes if analysis.is_used(name) else ()):
            before, after = analysis.halo(name, axis)
            halo = f", and {after} of halo after them" if after > 0 else ""
            points = sizes[axis] + (f" - {-after}" if after < 0 else "")
            end = f"{points} + {after}" if after > 0 else points
            yield Requirement(
                f"{name}.origin[{d}] <= {-before}",
                argument=name,
                dimension=d,
                wording=f"the domain to start at index {before} or later, for its halo",
            )
            yield Requirement(
                f"{name}.shape[{d}] + {name}.origin[{d}] >= {end}",
                argument=name,
                dimension=d,
                wording=f"{points} points from the start of the domain{halo}",
            )


def _layout(analysis: Analysis, options: Options) -> tuple[str, ...]:
    """The axes, fastest first: the setting's, or those of the allocator of the named backend."""
    named = [axis for axis in options.layout or () if axis in AXES]
    if named:
        return (*named, *(axis for axis in AXES if axis not in named))
    backend = layout_registry.REGISTRY.get(analysis.definition.backend)
    if backend is None or "cuda" in options.targets:
        return AXES
    ranks = dict(zip(AXES, backend["layout_map"](AXES), strict=True))
    return tuple(sorted(AXES, key=lambda axis: -ranks[axis]))
