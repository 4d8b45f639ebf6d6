"""A stencil that a `@dace.program` calls: an SDFG over that program's arrays."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

import dace
import sympy
from gt4py.cartesian.stencil_object import ArgsInfo, StencilObject

from gt_aot.errors import StencilError
from gt_aot.frontends.gt4py_cartesian import graph
from gt_aot.frontends.gt4py_cartesian.analysis import Analysis
from gt_aot.frontends.gt4py_cartesian.stages import AXES
from gt_aot.frontends.gt4py_cartesian.tasklet import Storage


def nested_sdfg(analysis: Analysis, given: Mapping[str, Any]) -> dace.SDFG:
    """`given` has DaCe's descriptors of the arguments, and `origin` and `domain` as values."""
    stencil = analysis.definition.function.__name__
    sdfg = dace.SDFG(stencil if stencil.isascii() else "stencil")
    fields = {name: x for name, x in analysis.arguments.field_info.items() if name in given}
    arrays = {name: _descriptor(stencil, name, given[name], analysis) for name in fields}
    described = {
        name: ArgsInfo("cpu", each, origin=getattr(given[name], "__gt_origin__", None))
        for name, each in arrays.items()
    }
    origins = StencilObject._normalize_origins(described, fields, given.get("origin"))

    storage = {}
    room: dict[str, dict[str, Any]] = {axis: {} for axis in AXES}
    for name, array in arrays.items():
        if array is None:
            continue
        sdfg.add_datadesc(name, array)
        starts = dict(zip(fields[name].axes, origins[name], strict=False))
        extents = dict(zip(fields[name].axes, array.shape, strict=False))
        texts = {axis: f"({start})" for axis, start in starts.items()}
        storage[name] = Storage(name, texts, f"({extents.get('K')})")
        for axis, start in starts.items() if analysis.is_used(name) else ():
            before, after = analysis.halo(name, axis)
            room[axis][name] = extents[axis] - start - after
            if _is_negative(start - before):
                raise StencilError(
                    f"`{stencil}` needs an origin of at least {before} along {axis} for `{name}`, "
                    f"got {start}"
                )
    for name, info in analysis.arguments.parameter_info.items():
        if given.get(name) is not None or analysis.is_used(name):
            sdfg.add_scalar(name, _scalar_type(given.get(name), info.dtype))
            storage[name] = Storage(name, {})

    sdfg.arg_names = list(sdfg.arrays)

    domain = _domain(stencil, given.get("domain"), room, analysis)
    for symbol in (each for size in domain.values() for each in size.free_symbols):
        if str(symbol) not in sdfg.symbols:
            sdfg.add_symbol(str(symbol), getattr(symbol, "dtype", dace.int64))
    sizes = {axis: f"({dace.symbolic.symstr(size)})" for axis, size in domain.items()}
    graph.add_computations(sdfg, analysis, storage, sizes, AXES[::-1])
    return sdfg


def _descriptor(stencil: str, name: str, value: Any, analysis: Analysis) -> Any:
    if value is None and not analysis.is_used(name):
        return None
    info, outer = analysis.arguments.field_info[name], dace.data.create_datadescriptor(value)
    dtype = outer.dtype.as_numpy_dtype()
    if dtype != info.dtype or len(outer.shape) != info.ndim:
        raise StencilError(
            f"`{stencil}` takes `{name}` as {info.dtype} in {info.ndim} dimensions, got {dtype} in "
            f"{len(outer.shape)}"
        )
    return dace.data.Array(outer.dtype, copy.copy(outer.shape), strides=copy.copy(outer.strides))


def _scalar_type(value: Any, declared: Any) -> Any:
    return value.dtype if isinstance(value, dace.data.Data) else graph.typeclass(declared)


def _domain(
    stencil: str, given: Any, room: Mapping[str, Mapping[str, Any]], analysis: Analysis
) -> dict[str, Any]:
    if given is None:
        given = [sympy.Min(*room[axis].values()) if room[axis] else 1 for axis in AXES]
    is_known = isinstance(given, tuple | list) and len(given) == len(AXES)
    if not is_known or any(isinstance(each, dace.data.Data) for each in given):
        raise StencilError(f"`{stencil}` needs a domain of three integers or symbols, got {given}")
    domain = {axis: sympy.sympify(size) for axis, size in zip(AXES, given, strict=True)}
    for axis, size in domain.items():
        for name, points in room[axis].items():
            if _is_negative(points - size):
                raise StencilError(
                    f"`{stencil}` is called on {size} points along {axis}, but `{name}` has room "
                    f"for {points}"
                )
    least = analysis.arguments.domain_info.min_sequential_axis_size
    if _is_negative(domain["K"] - least):
        raise StencilError(f"`{stencil}` needs {least} levels for its intervals, got {domain['K']}")
    return domain


def _is_negative(value: Any) -> bool:
    """What depends on symbols is left to the guards."""
    value = sympy.sympify(value)
    return bool(value.is_Number and value < 0)
