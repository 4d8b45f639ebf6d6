"""Builds the loops: a parallel nest for each stage, inside a loop over levels in a serial sweep."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from gt4py.cartesian.gtc.common import LoopOrder

from gt_aot.frontends.gt4py_cartesian import statements
from gt_aot.frontends.gt4py_cartesian.stages import AXES, Plan, Stage, Sweep, Temporary, readable
from gt_aot.frontends.gt4py_cartesian.statements import Point, Scope, Storage
from gt_aot.ir import builder, linear
from gt_aot.ir.nodes import Body, Buffer, Declare, Expr


def of_plan(plan: Plan, arguments: Scope, layout: Sequence[str]) -> Body:
    """`layout` has the axes, fastest first."""
    temporaries = {
        name: _temporary(name, each, arguments.domain, layout)
        for name, each in plan.temporaries.items()
    }
    scope = replace(arguments, fields={**arguments.fields, **temporaries})
    return (
        *(Declare(each.buffer) for each in temporaries.values()),
        *(each for sweep in plan.sweeps for each in _sweep(sweep, plan, scope, layout)),
    )


def dimension_order(axes: Sequence[str], rank: int, layout: Sequence[str]) -> tuple[int, ...]:
    """Fastest first. Data dimensions are the slowest, as GT4Py's allocators have them."""
    spatial = (axes.index(axis) for axis in layout if axis in axes)
    return (*spatial, *reversed(range(len(axes), rank)))


def _temporary(name: str, temporary: Temporary, domain: Point, layout: Sequence[str]) -> Storage:
    reach = temporary.reach
    shape = (
        *(linear.add(domain[axis], after - before) for axis, (before, after) in reach.items()),
        *map(linear.integer, temporary.data_dimensions),
    )
    order = dimension_order(list(reach), len(shape), layout)
    starts = {axis: linear.integer(-before) for axis, (before, _) in reach.items()}
    return Storage(Buffer(readable(name), temporary.dtype, shape, order), starts)


def _sweep(sweep: Sweep, plan: Plan, scope: Scope, layout: Sequence[str]) -> Body:
    start, end = (
        linear.index(scope.scalars[limit]) if limit else scope.position(bound, "K")
        for bound, limit in zip((sweep.start, sweep.end), sweep.limits, strict=True)
    )
    levels = (start, end)

    def nest(stage: Stage, level: Expr | None) -> Body:
        ranges = {
            axis: (linear.integer(first), linear.add(scope.domain[axis], beyond))
            for axis, (first, beyond) in zip(AXES, stage.extent, strict=False)
        }
        fixed = {} if level is None else {"K": level}
        axes = [axis for axis in layout[::-1] if axis not in fixed]

        def inside(position: list[Expr]) -> Body:
            point = {**fixed, **dict(zip(axes, position, strict=True))}
            return statements.of_stage(stage, scope, point, lambda x: plan.line_of(x, sweep))

        return builder.parallel_loops([ranges.get(x, levels) for x in axes], inside, sweep.line)

    def nests(level: Expr | None) -> Body:
        return tuple(each for stage in sweep.stages for each in nest(stage, level))

    if sweep.is_parallel:
        return nests(None)
    return (builder.serial_loop(*levels, sweep.order == LoopOrder.FORWARD, nests, sweep.line),)
