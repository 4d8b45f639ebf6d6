"""Gives a GPU's thread a few neighbouring points at once, so that they share loads and work."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gt_aot.lowering.ir import dependence, linear, values
from gt_aot.lowering.ir.nodes import Body, If, Load, Loop, Statement, Var, walk, whole
from gt_aot.lowering.ir.rewriting import instantiate, substitute, with_bodies

_POINTS = 4
_MOST_LOADS = 64
_MOST_STATEMENTS = 120


def share_neighbours(body: Body) -> Body:
    return tuple(_share(body))


def _share(body: Body) -> Iterator[Statement]:
    for statement in body:
        if isinstance(statement, Loop) and statement.kind != "serial":
            yield _in_groups(dependence.parallel_nest(statement)) or statement
        else:
            yield with_bodies(statement, _share)


def _in_groups(nest: list[Loop]) -> Statement | None:
    """The innermost loop stays as it is: neighbouring threads take neighbouring elements."""
    if len(nest) < 2 or not _is_short_and_straight(nest[-1].body):
        return None
    inside = nest[-1].body
    places = {each.place for b, own in whole(inside).accesses.items() for each in own if b.shape}
    loads, loop = min(((_count(places, x.counter), x) for x in nest[:-1]), key=lambda x: x[0])
    if loads >= _POINTS * len(places) or loads > _MOST_LOADS:
        return None
    group, rest = Var("int64", loop.counter.name), Var("int64", "rest")
    first = linear.mul(group, _POINTS)
    left = linear.sub(loop.count, first)
    together = (instantiate(inside, {loop.counter: linear.add(first, n)}) for n in range(_POINTS))
    one = instantiate(inside, {loop.counter: linear.add(first, rest)})
    last = replace(loop, counter=rest, count=left, body=one)
    choice = If(values.apply(">=", left, linear.integer(_POINTS)), sum(together, ()), (last,))
    groups = replace(loop, counter=group, count=linear.ceil_div(loop.count, _POINTS))
    return dependence.renest([groups if x is loop else x for x in nest], (choice,))[0]


def _is_short_and_straight(body: Body) -> bool:
    inside = whole(body)
    return (
        not inside.counters
        and all(each.is_scalar for each in inside.declared)
        and not dependence.has_native_code(inside)
        and len(list(walk(body))) <= _MOST_STATEMENTS
    )


def _count(places: set[Load], counter: Var) -> int:
    """How many different places a group of points along the counter reaches."""
    shifts = ({counter: linear.add(counter, n)} for n in range(_POINTS))
    return len({substitute(place, shift) for shift in shifts for place in places})
