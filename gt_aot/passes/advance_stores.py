"""Moves a conditional store up into the branch that works its value out.

On a CPU, each branch by position becomes a loop of its own, and the value would wait in an array.
An input that may be the same field is then read after that store, so a call that passes one field
for both gets a copy of it.

Before:

    a: argument(float64[N])
    b: argument(float64[N])
    c: argument(float64[N])
    for i in parallel(N):
        t: float64
        if i < M:
            t = 2.0 * a[i]
        else:
            t = 0.0
        c[i] = a[i]
        if i < M:
            b[i] = t

After:

    a: argument(float64[N])
    b: argument(float64[N])
    c: argument(float64[N])
    for i in parallel(N):
        t: float64
        if i < M:
            t = 2.0 * a[i]
            b[i] = t
        else:
            t = 0.0
        c[i] = a[i]
"""

from __future__ import annotations

from dataclasses import replace

from gt_aot.ir.nodes import Assign, Body, If, Statement, whole
from gt_aot.ir.rewriting import innermost_first
from gt_aot.passes.pipeline import Context


def advance_stores(body: Body, context: Context) -> Body:
    return innermost_first(body, _advanced)


def _advanced(body: Body) -> Body:
    result: list[Statement] = []
    for statement in body:
        place = _place_for(statement, result)
        if place is None:
            result.append(statement)
            continue
        earlier = result[place]
        assert isinstance(statement, If) and isinstance(earlier, If)
        if earlier.condition == statement.condition:
            result[place] = replace(earlier, then=(*earlier.then, *statement.then))
        else:
            result.insert(place + 1, statement)
    return tuple(result)


def _place_for(stores: Statement, before: list[Statement]) -> int | None:
    if not isinstance(stores, If) or stores.otherwise or stores.condition.loads or stores.may_fail:
        return None
    if not all(isinstance(x, Assign) and x.target.index for x in stores.then):
        return None
    inside = whole(stores.then)
    for place in reversed(range(len(before))):
        other = before[place]
        if other.written & inside.accesses.keys() or inside.written & other.accesses.keys():
            return place if isinstance(other, If) and not other.counters else None
        if other.may_fail or other.exits or other.declared & inside.accesses.keys():
            return None
    return None
