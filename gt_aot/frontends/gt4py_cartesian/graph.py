"""Builds the SDFG: a state with one mapped tasklet for each stage, in a loop for a serial sweep."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import dace
from dace.sdfg.state import LoopRegion
from gt4py.cartesian.gtc.common import LoopOrder

from gt_aot.frontends.gt4py_cartesian.analysis import Analysis
from gt_aot.frontends.gt4py_cartesian.stages import AXES, Stage, Sweep, Temporary
from gt_aot.frontends.gt4py_cartesian.tasklet import POINT, Storage, Tasklet, position, readable


def add_computations(
    sdfg: dace.SDFG,
    analysis: Analysis,
    arguments: Mapping[str, Storage],
    domain: Mapping[str, str],
    layout: Sequence[str],
) -> None:
    """`sdfg` holds the arguments already. `layout` has the axes, fastest first."""
    plan, definition, storage = analysis.plan, analysis.definition, dict(arguments)
    for number, (name, temporary) in enumerate(plan.temporaries.items()):
        container = f"__{readable(name)}{number}"
        storage[name] = _add_temporary(sdfg, container, temporary, domain, layout)

    blocks = [sdfg.add_state("start", is_start_block=True)]
    for number, sweep in enumerate(plan.sweeps):
        first, end = (position(each, domain["K"]) for each in (sweep.start, sweep.end))
        region = sdfg if sweep.is_parallel else _loop(sweep, f"sweep_{number}", first, end)
        if region is not sdfg:
            sdfg.add_node(region)
        line = definition.lines.start + sweep.line - 1
        place = dace.dtypes.DebugInfo(line, filename=definition.function.__code__.co_filename)
        states = []
        for index, stage in enumerate(sweep.stages):
            states.append(region.add_state(f"stage_{number}_{index}"))
            ranges = {"K": f"{first}:{end}"} if sweep.is_parallel else {}
            ranges.update(_plane(stage, domain))
            outer_first = {POINT[axis]: ranges[axis] for axis in layout[::-1] if axis in ranges}
            _add_map(sdfg, states[-1], outer_first, Tasklet(stage, storage, domain))
            for node in states[-1].nodes():
                node.debuginfo = place
        if region is sdfg:
            blocks += states
        else:
            _chain(region, states)
            blocks.append(region)
    _chain(sdfg, blocks)


def dimension_order(axes: Sequence[str], rank: int, layout: Sequence[str]) -> tuple[int, ...]:
    """Fastest first. Data dimensions are the slowest, as GT4Py's allocators have them."""
    spatial = (axes.index(axis) for axis in layout if axis in axes)
    return (*spatial, *reversed(range(len(axes), rank)))


def typeclass(dtype: object) -> Any:
    return getattr(dace, "bool_" if str(dtype) == "bool" else str(dtype))


def _add_temporary(
    sdfg: dace.SDFG,
    name: str,
    temporary: Temporary,
    domain: Mapping[str, str],
    layout: Sequence[str],
) -> Storage:
    extents = {axis: f"{domain[axis]} + {b - a}" for axis, (a, b) in temporary.reach.items()}
    shape = [dace.symbolic.pystr_to_symbolic(each) for each in extents.values()]
    shape += temporary.data_dimensions
    strides, size = [1] * len(shape), 1
    for dimension in dimension_order(list(extents), len(shape), layout):
        strides[dimension], size = size, size * shape[dimension]
    sdfg.add_transient(name, shape, typeclass(temporary.dtype), strides=strides, total_size=size)
    starts = {axis: str(-before) for axis, (before, _) in temporary.reach.items()}
    return Storage(name, starts, extents.get("K", ""))


def _plane(stage: Stage, domain: Mapping[str, str]) -> dict[str, str]:
    ends = zip(AXES, stage.extent, strict=False)
    return {axis: f"{first}:{domain[axis]} + {beyond}" for axis, (first, beyond) in ends}


def _loop(sweep: Sweep, label: str, first: str, end: str) -> LoopRegion:
    k = POINT["K"]
    if sweep.order == LoopOrder.FORWARD:
        return LoopRegion(label, f"{k} < {end}", k, f"{k} = {first}", f"{k} = {k} + 1")
    return LoopRegion(label, f"{k} >= {first}", k, f"{k} = {end} - 1", f"{k} = {k} - 1")


def _chain(region: Any, blocks: list[Any]) -> None:
    for earlier, later in itertools.pairwise(blocks):
        region.add_edge(earlier, later, dace.InterstateEdge())


def _add_map(sdfg: dace.SDFG, state: dace.SDFGState, ranges: dict[str, str], code: Tasklet) -> None:
    """Edge by edge, since `add_mapped_tasklet` spends most of its time propagating memlets."""

    def whole(container: str) -> dace.Memlet:
        subset = dace.subsets.Range.from_array(sdfg.arrays[container])
        return dace.Memlet(data=container, subset=subset, volume=0, dynamic=True)

    entry, exit_ = state.add_map(state.label, ranges)
    connectors = (dict.fromkeys(code.inputs), dict.fromkeys(code.outputs))
    tasklet = state.add_tasklet(state.label, *connectors, code.code)
    for connector, name in code.inputs.items():
        entry.add_in_connector(f"IN_{name}")
        entry.add_out_connector(f"OUT_{name}")
        state.add_edge(state.add_read(name), None, entry, f"IN_{name}", whole(name))
        state.add_edge(entry, f"OUT_{name}", tasklet, connector, whole(name))
    for connector, name in code.outputs.items():
        exit_.add_in_connector(f"IN_{name}")
        exit_.add_out_connector(f"OUT_{name}")
        state.add_edge(tasklet, connector, exit_, f"IN_{name}", whole(name))
        state.add_edge(exit_, f"OUT_{name}", state.add_write(name), None, whole(name))
    if not code.inputs:
        state.add_nedge(entry, tasklet, dace.Memlet())
    if not code.outputs:
        state.add_nedge(tasklet, exit_, dace.Memlet())
