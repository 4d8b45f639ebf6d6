"""If-conversion: works out both sides of a short `if` and selects, so that its loop vectorises.

A compiler may not do that, since the side that is not taken could raise a floating-point exception.
Here that side works on zeros, and divides by one.

Before:

    a: argument(float64[N])
    b: argument(float64[N])
    for i in parallel(N):
        if a[i] > 0.0:
            b[i] = 2.0 * a[i]
        else:
            b[i] = 0.0

After:

    a: argument(float64[N])
    b: argument(float64[N])
    for i in parallel(N):
        taken: bool
        taken = a[i] > 0.0
        part: float64
        part = a[i]
        part_2: float64
        part_2 = part if taken else 0.0
        b_2: float64
        b_2 = 2.0 * part_2
        b[i] = b_2 if taken else 0.0
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gt_aot.ir import dependence, values
from gt_aot.ir.nodes import (
    Assign,
    Body,
    Buffer,
    Const,
    Declare,
    Expr,
    If,
    Load,
    Loop,
    Op,
    Statement,
    define,
    walk,
)
from gt_aot.ir.rewriting import innermost_first, replace_bodies, with_bodies
from gt_aot.passes.pipeline import Context

_MOST_STATEMENTS = 60
"""Of both sides together. Beyond that, the idle side costs more than SIMD lanes gain."""
_LOGICAL = ("select", "and", "or")
_CHEAP = frozenset(
    {"+", "-", "*", "/", "negate", "sqrt", "abs", "min", "max", "not", "cast", *_LOGICAL}
) | frozenset(values.COMPARISONS)


class _Certain(NamedTuple):
    """The places that every iteration that gets here accesses, whichever branches it takes."""

    touched: set[Load]
    written: set[Load]


def if_convert(body: Body, context: Context) -> Body:
    def convert(statements: Body) -> Iterator[Statement]:
        for each in statements:
            if isinstance(each, Loop) and each.kind == "parallel" and len(each.counters) == 1:
                yield replace_bodies(
                    each, [_converted(each.body, each, _certain(each.body), context)]
                )
            else:
                yield each

    return innermost_first(body, convert)


def _certain(body: Body) -> _Certain:
    touched: set[Load] = set()
    written: set[Load] = set()
    for statement in body:
        if statement.exits:
            break
        if isinstance(statement, Assign):
            written.add(statement.target)
            touched.update(dependence.always_read(statement.value))
        elif isinstance(statement, If):
            then, otherwise = map(_certain, statement.bodies)
            touched.update(
                dependence.always_read(statement.condition), then.touched & otherwise.touched
            )
            written |= then.written & otherwise.written
    return _Certain(touched | written, written)


def _converted(body: Body, loop: Loop, certain: _Certain, context: Context) -> Body:
    def converted_side(side: Body) -> Body:
        own = _certain(side)
        on_side = _Certain(certain.touched | own.touched, certain.written | own.written)
        return _converted(side, loop, on_side, context)

    result: list[Statement] = []
    for statement in body:
        if isinstance(statement, If):
            inner = with_bodies(statement, converted_side)
            assert isinstance(inner, If)
            reason = _why_unprofitable(inner, loop) or _why_illegal(inner, loop, certain)
            if not reason:
                result += _blended(inner)
                continue
            context.decline(reason, statement)
        result.append(statement)
    return tuple(result)


def _why_unprofitable(branch: If, loop: Loop) -> str | None:
    varying = (x for x in branch.condition.loads if not dependence.is_invariant(x, loop))
    if not any(map(_is_real, varying)):
        return "its condition tests no real number that changes from point to point"
    if len(list(walk((branch,)))) > _MOST_STATEMENTS:
        return "its two sides are too long to work out both"
    return None


def _why_illegal(branch: If, loop: Loop, certain: _Certain) -> str | None:
    """The side that is not taken must raise no exception, and reach no element of its own."""
    for each in (*branch.then, *branch.otherwise):
        if isinstance(each, Assign):
            is_kept = each.target.buffer not in branch.declared
            if each.combine or not _is_cheap(each.value) or (is_kept and not _is_real(each.target)):
                return "a side does more than plain arithmetic on real numbers"
        elif not (isinstance(each, Declare) and each.buffer.is_scalar):
            return "a side holds more than assignments"
    for buffer, accesses in branch.accesses.items():
        if buffer.is_scalar:
            continue
        places, is_written = {each.place for each in accesses}, buffer in branch.written
        if not places <= (certain.written if is_written else certain.touched):
            return f"only one side {'writes' if is_written else 'reads'} `{buffer.name}`"
        if is_written and len(places) > 1:
            return f"it writes one element of `{buffer.name}`, and accesses another"
        if any(x.buffer in loop.written for at in places for i in at.index for x in i.loads):
            return f"the loop assigns to an index of `{buffer.name}`"
    return None


def _is_real(value: Expr) -> bool:
    return value.dtype.startswith("float")


def _is_cheap(value: Expr) -> bool:
    if not _is_real(value) and value.dtype != "bool":
        return False
    if isinstance(value, Op):
        return value.name in _CHEAP and all(map(_is_cheap, value.arguments))
    return not isinstance(value, Const) or math.isfinite(value.value.real)


def _blended(branch: If) -> Body:
    steps: list[Statement] = []

    def held(value: Expr, name: str = "part") -> Expr:
        if isinstance(value, Const) or (isinstance(value, Load) and value.buffer in own):
            return value
        place = values.load(Buffer(name, value.dtype))
        own.add(place.buffer)
        steps.extend(define(place, value))
        return place

    def side(body: Body, is_then: bool) -> dict[Load, Expr]:
        latest: dict[Load, Expr] = {}

        def masked(value: Expr, otherwise: float) -> Expr:
            active, idle = held(value), Const(value.dtype, otherwise)
            choices = (active, idle) if is_then else (idle, active)
            return held(values.apply("select", taken, *choices))

        def harmless(value: Expr) -> Expr:
            if isinstance(value, Load) and value in latest:
                return latest[value]
            if not isinstance(value, Op):
                return masked(value, 0.0) if _is_real(value) and not _is_fixed(value) else value
            arguments = list(map(harmless, value.arguments))
            if value.name in ("/", "sqrt") and not (_is_fixed(arguments[-1], above=0)):
                arguments[-1] = masked(arguments[-1], 1.0)
            return replace(value, arguments=tuple(arguments))

        for each in body:
            if isinstance(each, Assign):
                latest[each.target] = held(harmless(each.value), each.target.buffer.name)
        return {at: value for at, value in latest.items() if at.buffer not in branch.declared}

    own: set[Buffer] = set()
    taken = held(values.cast("bool", branch.condition), "taken")
    then, otherwise = side(branch.then, True), side(branch.otherwise, False)
    stores = [
        Assign(at, values.apply("select", taken, *(held(x.get(at, at)) for x in (then, otherwise))))
        for at in {**then, **otherwise}
    ]
    return (*steps, *stores)


def _is_fixed(value: Expr, above: float = -math.inf) -> bool:
    return isinstance(value, Const) and value.value.real > above
