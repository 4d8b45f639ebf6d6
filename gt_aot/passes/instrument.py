"""For `debug = true`: checks every index, and fills each new temporary of reals with NaN.

Before:

    a: argument(float64[N])
    t: float64[N]
    for i in parallel(N):
        a[i] = t[i]

After:

    a: argument(float64[N])
    t: float64[N]
    for i in parallel(N):
        t[i] = nan
    for i in parallel(N):
        a[checked(i)] = t[checked(i)]
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from gt_aot.ir import values
from gt_aot.ir.nodes import Assign, Body, Declare, Expr, Load, Loop, Native, Statement, Var
from gt_aot.ir.rewriting import with_bodies, with_expressions
from gt_aot.passes.pipeline import Context


def instrument(body: Body, context: Context) -> Body:
    return tuple(_instrumented(body))


def _instrumented(body: Body) -> Iterator[Statement]:
    for statement in body:
        if not isinstance(statement, Native):  # which may point at the end of an array
            statement = with_expressions(statement, _checked, _checked)
        yield with_bodies(statement, _instrumented)
        if isinstance(statement, Declare) and statement.buffer.dtype.startswith("float"):
            yield _fill(statement)


def _checked(value: Expr) -> Expr:
    if not (isinstance(value, Load) and value.index):
        return value
    value.buffer.has_checks = True
    parts = (d for d in range(len(value.index)) if d in value.checked or d not in value.masked)
    return replace(value, checked=tuple(parts))


def _fill(declaration: Declare) -> Statement:
    buffer = declaration.buffer
    shape = declaration.shape or buffer.shape
    counters = [Var("int64", "i") for _ in shape]
    nan = values.cast(buffer.dtype, values.literal(math.nan))
    fill: Statement = Assign(values.load(buffer, counters), nan)
    for d in buffer.order:
        fill = Loop(counters[d], shape[d], (fill,), "parallel")
    return fill
