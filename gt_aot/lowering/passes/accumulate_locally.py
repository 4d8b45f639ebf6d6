"""Lets a reduction into one element gather its value in a local scalar."""

from __future__ import annotations

from collections.abc import Iterator

from gt_aot.lowering.ir import dependence, linear, values
from gt_aot.lowering.ir.nodes import Assign, Body, Buffer, If, Loop, Statement, define
from gt_aot.lowering.ir.reductions import reduced_buffers, settle_combines
from gt_aot.lowering.ir.rewriting import relocate, with_bodies


def accumulate_locally(body: Body) -> Body:
    return settle_combines(tuple(_accumulate(body, frozenset())))


def _accumulate(body: Body, local: frozenset[Buffer]) -> Iterator[Statement]:
    for original in body:
        statement, own = original, set(local)
        start: list[Statement] = []
        end: list[Statement] = []
        for buffer in sorted(reduced_buffers(statement) - local, key=lambda each: each.serial):
            access, *others = statement.accesses[buffer]
            if others or not all(dependence.is_steady(x, statement) for x in access.place.index):
                continue
            total = values.load(Buffer("total", buffer.dtype))
            own.add(total.buffer)
            start += define(total, values.identity(access.kind, total.dtype))
            end.append(Assign(access.place, total, access.kind))
            (statement,) = relocate((statement,), buffer, lambda _, total=total: total)  # type: ignore[misc]
        inside = with_bodies(statement, lambda b, own=own: _accumulate(b, frozenset(own)))  # type: ignore[misc]
        yield from (*start, inside, *_unless_empty(statement, end))


def _unless_empty(statement: Statement, end: list[Statement]) -> list[Statement]:
    """The guards cover the element only where the loops reach it."""
    if not end or not isinstance(statement, Loop):
        return end
    counts = [each.count for each in dependence.nest(statement)]
    known = (each for each in counts if dependence.is_steady(each, statement))
    return [
        If(values.apply("and", *(values.apply(">", x, linear.ZERO) for x in known)), tuple(end))
    ]
