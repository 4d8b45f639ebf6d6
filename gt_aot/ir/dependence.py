"""Dependence analysis: which statements and iterations may touch one element. In doubt, they do."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from gt_aot.ir import inequalities, linear
from gt_aot.ir.inequalities import Cases
from gt_aot.ir.nodes import (
    Access,
    Assign,
    Body,
    Buffer,
    Declare,
    Expr,
    If,
    Load,
    Loop,
    Native,
    Op,
    Statement,
    Var,
    walk,
    whole,
)

_MOSTLY_GATHERED = 0.6
"""The share of a loop's accesses from which its gathers cost more than SIMD gains on the rest."""


def commute(first: Statement, second: Statement) -> bool:
    """Whether the two give the same in either order."""
    if first.exits or second.exits:
        return False
    for one, other in ((first, second), (second, first)):
        if any(x.may_alias for x in one.written) and any(x.may_alias for x in other.accesses):
            return False
    return not (
        changed_by(first) & second.accesses.keys() or changed_by(second) & first.accesses.keys()
    )


def changed_by(statement: Statement) -> frozenset[Buffer]:
    return statement.declared if isinstance(statement, Declare) else statement.written


def is_invariant(value: Expr, statement: Statement) -> bool:
    """Whether the value is the same all through the statement: of a loop, loop-invariant."""
    return value.variables.isdisjoint(statement.counters) and not any(
        load.buffer in statement.written for load in value.loads
    )


def gathers(loop: Loop) -> bool:
    """Whether an index comes from data that changes from one step to the next."""
    return _gathered_share(loop) > 0


def mostly_gathers(loop: Loop) -> bool:
    """Whether it runs faster without SIMD. One that must deal with skip values never does."""
    values = (value for statement in walk(loop.body) for value in statement.expressions)
    return _gathered_share(loop) > _MOSTLY_GATHERED and not any(map(_confines, values))


def _confines(value: Expr) -> bool:
    is_own = isinstance(value, Op) and value.name.startswith("confined")
    return is_own or any(map(_confines, value.children))


def _gathered_share(loop: Loop) -> float:
    places = {x.place for buffer, own in loop.accesses.items() for x in own if buffer.shape}
    moving = [each for each in places if not all(is_invariant(x, loop) for x in each.index)]
    return sum(is_gathered(each, loop) for each in moving) / max(len(moving), 1)


def is_gathered(place: Load, loop: Loop) -> bool:
    return any(not is_invariant(entry, loop) for index in place.index for entry in index.loads)


def invariant_and_varying(index: Expr, loop: Loop) -> tuple[Expr, Expr]:
    """Two parts whose sum is the index."""
    terms, offset = linear.split(index)
    varying = {term: factor for term, factor in terms.items() if not is_invariant(term, loop)}
    invariant = {term: factor for term, factor in terms.items() if term not in varying}
    return linear.join(invariant, offset), linear.join(varying, 0)


def always_read(value: Expr) -> Iterator[Load]:
    """Its loads, less those that a condition may skip."""
    if isinstance(value, Load):
        yield value
    is_lazy = isinstance(value, Op) and value.name in ("select", "and", "or")
    for child in value.children[: 1 if is_lazy else None]:
        yield from always_read(child)


def has_native_code(statement: Statement) -> bool:
    return any(isinstance(each, Native) for each in walk((statement,)))


def conflicts(counter: Var, body: Body) -> Iterator[tuple[Access, Access]]:
    """The pairs of accesses that may carry a dependence from one iteration to another."""
    inside = whole(body)
    for first, second in pairs_with_a_write(inside):
        if not separates(counter, first.place, second.place, inside):
            yield first, second


def pairs_with_a_write(statement: Statement) -> Iterator[tuple[Access, Access]]:
    for buffer, accesses in statement.accesses.items():
        if buffer in statement.written and buffer not in statement.declared:
            pairs = itertools.combinations_with_replacement(accesses, 2)
            yield from ((a, b) for a, b in pairs if a.writes or b.writes)


def separates(counter: Var, first: Load, second: Load, inside: Statement) -> bool:
    """Whether the two places differ whenever they are reached with different counts."""
    if first.flat != second.flat or (first.buffer.pinned and has_native_code(inside)):
        return False
    for a, b in zip(first.index, second.index, strict=True):
        step, gap = linear.factor_of(counter, a), linear.constant(linear.sub(a, b))
        if step is None or gap is None:
            continue
        if is_invariant(linear.sub(a, linear.mul(counter, step)), inside) and (
            gap % step != 0 or gap == 0 if step else gap != 0
        ):
            return True
    return False


def nest(loop: Loop) -> list[Loop]:
    """The loop, and each loop that is all of the body of the one before."""
    loops = [loop]
    while len(loops[-1].body) == 1 and isinstance(inner := loops[-1].body[0], Loop):
        loops.append(inner)
    return loops


def uniform_nest(loop: Loop) -> list[Loop]:
    """The start of the nest, as far as it is of one kind and rectangular."""
    loops = itertools.takewhile(
        lambda each: each.kind == loop.kind and (each is loop or is_invariant(each.count, loop)),
        nest(loop),
    )
    return list(loops)


def parallel_nest(loop: Loop) -> list[Loop]:
    return uniform_nest(loop) if loop.kind == "parallel" else []


def renest(loops: list[Loop], body: Body) -> Body:
    for loop in reversed(loops):
        body = (Loop(loop.counter, loop.count, body, loop.kind, loop.line),)
    return body


@dataclass(frozen=True)
class Region:
    """The box of a buffer that a nest writes, each element exactly once and always."""

    loops: tuple[Loop, ...]
    place: Load

    @classmethod
    def written_by(cls, statement: Statement, buffer: Buffer) -> Region | None:
        accesses = statement.accesses[buffer]
        if not isinstance(statement, Loop) or statement.exits or len(accesses) != 1:
            return None
        loops, place = parallel_nest(statement), accesses[0].place
        if not accesses[0].overwrites or not loops or place.flat:
            return None
        counters = [[v for v in each.variables if v in statement.counters] for each in place.index]
        one_each = sorted(v.serial for found in counters for v in found) == sorted(
            loop.counter.serial for loop in loops
        )
        steps = (
            len(found) == 1 and linear.factor_of(found[0], each) in (1, -1)
            for found, each in zip(counters, place.index, strict=True)
            if found
        )
        known = not any(each.loads for each in (*place.index, *(loop.count for loop in loops)))
        if one_each and all(steps) and known and always_assigns(loops[-1].body, buffer):
            return cls(tuple(loops), place)
        return None

    def counts_for(self, place: Load, cases: Cases) -> dict[Var, Expr] | None:
        """The iteration that wrote the place, if one surely did."""
        counts: dict[Var, Expr] = {}
        for written, wanted in zip(self.place.index, place.index, strict=True):
            loop = next((each for each in self.loops if each.counter in written.variables), None)
            if loop is None:
                facts = (linear.sub(written, wanted), linear.sub(wanted, written))
            else:
                step = linear.split(written)[0][loop.counter]
                start = linear.sub(written, linear.mul(loop.counter, step))
                counts[loop.counter] = count = linear.mul(linear.sub(wanted, start), step)
                facts = (count, linear.sub(linear.sub(loop.count, 1), count))
            if not all(inequalities.proves(cases, fact) for fact in facts):
                return None
        return counts


def always_assigns(body: Body, buffer: Buffer) -> bool:
    for statement in body:
        if statement.exits:
            return False
        if isinstance(statement, Assign) and statement.target.buffer is buffer:
            return statement.combine is None
        if isinstance(statement, If) and all(always_assigns(b, buffer) for b in statement.bodies):
            return True
    return False


def bodies_with_cases(statement: Statement, cases: Cases) -> list[tuple[Body, Cases]]:
    """Each body of the statement, with what is known inside it."""
    if isinstance(statement, Loop):
        return [(statement.body, inequalities.within(cases, statement))]
    if isinstance(statement, If):
        return [
            (statement.then, inequalities.assuming(cases, statement.condition)),
            (statement.otherwise, inequalities.assuming(cases, statement.condition, False)),
        ]
    return [(body, cases) for body in statement.bodies]


def reads_of(buffer: Buffer, body: Body, cases: Cases) -> Iterator[tuple[Load, Cases]]:
    for statement in body:
        if buffer in statement.accesses:
            places = [load for each in statement.expressions for load in each.loads]
            places += [store.place for store in statement.stores if store.updates]
            yield from ((place, cases) for place in places if place.buffer is buffer)
            for inner, known in bodies_with_cases(statement, cases):
                yield from reads_of(buffer, inner, known)
