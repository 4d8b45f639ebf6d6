"""Decides which loops are parallel, which are reductions, and which must run in order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gt_aot.lowering.ir import dependence, values
from gt_aot.lowering.ir.nodes import (
    IN_TURN,
    Access,
    Assign,
    Body,
    Buffer,
    Loop,
    LoopKind,
    Statement,
    whole,
)
from gt_aot.lowering.ir.rewriting import innermost_first, with_bodies


def check_maps(body: Body) -> Body:
    """A map is taken at its word, unless its iterations combine values or surely meet."""

    def check(inner: Body) -> Iterator[Statement]:
        for each in inner:
            is_map = isinstance(each, Loop) and each.kind == "parallel"
            yield (
                replace(each, kind=_kind_of_map(each))
                if isinstance(each, Loop) and is_map
                else each
            )

    return settle_combines(innermost_first(body, check))


def _kind_of_map(loop: Loop) -> LoopKind:
    if loop.exits or any(buffer.dynamic for buffer in loop.declared):
        return "serial"
    kind: LoopKind = "parallel"
    for first, second in dependence.conflicts(loop.counter, loop.body):
        if first.kind == second.kind and first.kind not in ("write", IN_TURN):
            kind = "reduction"
        elif {first.kind, second.kind} - {"read", "write"} or _is_same_for_all(first, second, loop):
            return "serial"
    return kind


def _is_same_for_all(first: Access, second: Access, loop: Loop) -> bool:
    written = first if first.writes else second
    return all(dependence.is_steady(each, loop) for each in written.place.index)


def settle_combines(body: Body, shared: frozenset[Buffer] = frozenset()) -> Body:
    """Outside a reduction that needs it, combining is a plain assignment."""
    result: list[Statement] = []
    for statement in body:
        if isinstance(statement, Assign) and (combine := statement.combine):
            target, value = statement.target, statement.value
            if combine != IN_TURN:
                value = values.cast(target.dtype, values.apply(combine, target, value))
            keep = target.buffer in shared and combine != IN_TURN
            result.append(statement if keep else Assign(target, value, line=statement.line))
        else:
            inside = shared | reduced_buffers(statement)
            result.append(with_bodies(statement, lambda b, s=inside: settle_combines(b, s)))  # type: ignore[misc]
    return tuple(result)


def reduced_buffers(statement: Statement) -> frozenset[Buffer]:
    """Those in which the iterations of a reduction meet."""
    if not isinstance(statement, Loop) or statement.kind != "reduction":
        return frozenset()
    pairs = dependence.conflicts(statement.counter, statement.body)
    return frozenset(a.place.buffer for a, _ in pairs if a.kind not in ("read", "write"))


def totals(loop: Loop) -> dict[Buffer, str] | None:
    """The scalars that the loop reduces into, with their operators. None if it scatters."""
    reduced = reduced_buffers(loop)
    if not all(buffer.is_scalar for buffer in reduced):
        return None
    return {buffer: each[0].kind for buffer, each in loop.accesses.items() if buffer in reduced}


def find_parallel_loops(body: Body) -> Body:
    def find(inner: Body) -> Iterator[Statement]:
        for each in inner:
            if isinstance(each, Loop) and each.kind == "serial" and not why_serial(each):
                yield replace(each, kind="parallel")
            else:
                yield each

    return innermost_first(body, find)


def why_serial(loop: Loop) -> str | None:
    if whole(loop.body).exits:
        return "it may be left early"
    if dependence.has_native_code(loop):
        return "it holds C++ code"
    for buffer in sorted(loop.declared, key=lambda each: each.serial):
        if buffer.dynamic:
            return f"the size of `{buffer.name}` depends on data"
    for access, _ in dependence.conflicts(loop.counter, loop.body):
        return f"its iterations may meet in `{access.place.buffer.name}`"
    return None
