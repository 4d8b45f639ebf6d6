"""Unroll-and-jam: works on a few neighbouring rows at once, so that they share loads and indices.

A GPU gains wherever rows share anything. A CPU gains where a loop gathers, and they share the
entries of a table. The innermost loop stays as it is, since it has unit stride.

Before:

    cells: argument(float64[K, N])
    table: argument(int32[M])
    edges: argument(float64[K, M])
    for i in parallel(K):
        for j in parallel(M):
            edges[i, j] = cells[i, table[j]]

After:

    cells: argument(float64[K, N])
    table: argument(int32[M])
    edges: argument(float64[K, M])
    for i in parallel((K + 3) // 4):
        for j in parallel(M):
            if K - 4 * i >= 4:
                edges[4 * i, j] = cells[4 * i, table[j]]
                edges[4 * i + 1, j] = cells[4 * i + 1, table[j]]
                edges[4 * i + 2, j] = cells[4 * i + 2, table[j]]
                edges[4 * i + 3, j] = cells[4 * i + 3, table[j]]
            else:
                for k in parallel(K - 4 * i):
                    edges[4 * i + k, j] = cells[4 * i + k, table[j]]
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gt_aot.ir import dependence, linear, values
from gt_aot.ir.cost import CostModel
from gt_aot.ir.nodes import (
    Assign,
    Body,
    Buffer,
    Expr,
    If,
    Load,
    Loop,
    Statement,
    Var,
    define,
    walk,
    whole,
)
from gt_aot.ir.rewriting import instantiate, substitute, with_bodies
from gt_aot.passes.pipeline import Context

_MOST_LOADS = 64
"""Of a group of rows. More would spill from the registers."""
_LEAST_GAIN = 7 / 8
"""Where fewer threads would fit, twice the rows must cut the loads of each to this share."""
_MOST_LOADS_IN_SIMD = 28
"""Of one row. A longer SIMD loop has too few registers left for the addresses of a second."""
_MOST_STATEMENTS = 120
"""The body is printed once for each row and once for the rest, and all that must be compiled."""


def unroll_and_jam(body: Body, context: Context) -> Body:
    def jam(statements: Body) -> Iterator[Statement]:
        for each in statements:
            if not isinstance(each, Loop) or each.kind == "serial":
                yield with_bodies(each, jam)
            elif len(nest := dependence.parallel_nest(each)) < 2:
                yield each
            elif reason := _why_illegal(nest) or _why_unprofitable(nest, context.costs):
                context.decline(reason, each)
                yield each
            else:
                yield from _jammed(nest, context.costs)

    return tuple(jam(body))


def _why_illegal(nest: list[Loop]) -> str | None:
    """The rows of a parallel nest are independent, so only what cannot be copied stands against."""
    return "it holds C++ code" if dependence.has_native_code(nest[-1]) else None


def _why_unprofitable(nest: list[Loop], costs: CostModel) -> str | None:
    inner = nest[-1]
    if len(inner.counters) > 1 or not all(each.is_scalar for each in inner.declared):
        return "each point has loops or arrays of its own"
    if len(list(walk(inner.body))) > _MOST_STATEMENTS:
        return "its body is too long to compile for several rows"
    if not costs.needs_whole_nests and not dependence.mostly_gathers(inner):
        if not dependence.gathers(inner):
            return "it reads through no table, and the cache serves neighbouring rows as well"
        if len(_places(inner)) > _MOST_LOADS_IN_SIMD:
            return "several rows in SIMD lanes would need too many registers"
    if _best_loop(nest, costs.jammed_rows)[0] >= costs.jammed_rows * len(_places(inner)):
        return "neighbouring rows share no element"
    return "several rows would need too many registers" if _rows(nest, costs) == 1 else None


def _rows(nest: list[Loop], costs: CostModel) -> int:
    def pays(rows: int) -> bool:
        loads, of_half = (_best_loop(nest, each)[0] for each in (rows, rows // 2))
        is_cheap = rows == 2 or loads <= _MOST_LOADS // 2
        return loads <= _MOST_LOADS and (is_cheap or loads <= 2 * of_half * _LEAST_GAIN)

    rows = costs.jammed_rows
    while rows > 1 and not pays(rows):
        rows //= 2
    return rows


def _places(inner: Loop) -> set[Load]:
    accesses = whole(inner.body).accesses
    return {each.place for buffer, own in accesses.items() for each in own if buffer.shape}


def _best_loop(nest: list[Loop], rows: int) -> tuple[int, Loop]:
    """The one along which a group of rows reaches the fewest places, and how many those are."""
    places = _places(nest[-1])
    return min(((_count(places, x.counter, rows), x) for x in nest[:-1]), key=lambda x: x[0])


def _jammed(nest: list[Loop], costs: CostModel) -> Body:
    inside, points = nest[-1].body, _rows(nest, costs)
    _, loop = _best_loop(nest, points)
    group, rest = Var("int64", loop.counter.name), Var("int64", "rest")

    def at(*parts: Expr | int) -> Body:
        return instantiate(inside, {loop.counter: linear.add(*parts)})

    def with_loop(counter: Var, count: Expr, body: Body) -> Body:
        own = replace(loop, counter=counter, count=count)
        return instantiate(dependence.renest([own if x is loop else x for x in nest], body), {})

    first = linear.mul(group, points)
    together = _stores_last([at(first, n) for n in range(points)])
    if not costs.needs_whole_nests:
        left = linear.extreme("min", linear.mod(loop.count, linear.integer(points)), loop.count)
        full = with_loop(group, linear.floor_div(loop.count, points), together)
        # Counted from the end, since a `mod` in an index keeps GCC from vectorising the loop.
        return (*full, *with_loop(rest, left, at(linear.sub(loop.count, rest), -1)))
    # One kernel, since a second launch would cost more than a small domain's work.
    left = linear.sub(loop.count, first)
    last = replace(loop, counter=rest, count=left, body=at(first, rest))
    choice = If(values.apply(">=", left, linear.integer(points)), together, (last,))
    return with_loop(group, linear.ceil_div(loop.count, points), (choice,))


def _stores_last(rows: list[Body]) -> Body:
    """A compiler cannot move a row's loads past the stores of another, where arrays may alias."""
    work: list[Statement] = []
    stores: list[Statement] = []
    for row in rows:
        end = len(row)
        while end and _may_wait(row[end - 1], whole(row[end:])):
            end -= 1
        work += row[:end]
        for store in row[end:]:
            assert isinstance(store, Assign)
            held = values.load(Buffer("new", store.value.dtype))
            work += define(held, store.value)
            stores.append(replace(store, value=held))
    return (*work, *stores)


def _may_wait(store: Statement, rest_of_row: Statement) -> bool:
    if not isinstance(store, Assign) or store.combine or store.may_fail:
        return False
    target = store.target
    is_direct = target.loads == (target,)
    return target.buffer.may_alias and is_direct and target.buffer not in rest_of_row.accesses


def _count(places: set[Load], counter: Var, points: int) -> int:
    """How many different places a group of points along the counter reaches."""
    shifts = ({counter: linear.add(counter, n)} for n in range(points))
    return len({substitute(place, shift) for shift in shifts for place in places})
