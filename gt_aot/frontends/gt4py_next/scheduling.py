"""Orders the terms of one point into statements.

A choice by scalars or by position becomes an `if`, since the other side may lie outside its
arrays. A choice by data works out both sides where they are cheap, so that the loop vectorises.
A side with several gathers of its own is not cheap, nor one with a library call that nothing else
needs.
"""

from __future__ import annotations

import functools
import operator
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from gt_aot.frontends.gt4py_next import terms
from gt_aot.frontends.gt4py_next.terms import Term
from gt_aot.ir import linear, values
from gt_aot.ir.intrinsics import Work, work_of
from gt_aot.ir.nodes import Assign, Body, Buffer, Const, Declare, Expr, If, Load, Statement, Var

_LEAVES = ("constant", "input", "counter", "carried")
_LARGEST_EXPRESSION = 24
"""In operators. Larger ones are hard to read, and slow to analyse."""

_MOST_IDLE_GATHERS = 2
"""Of one side of a choice by data. With more, the choice becomes an `if`."""

Resolver = Callable[[Term, Sequence[Expr]], Expr]
"""Gives a counter, a part of a scan's state, or a load at the given indices."""


def expression(term: Term, resolve: Resolver | None = None) -> Expr:
    """As one tree. Without `resolve`, it must follow from the inputs alone."""
    return _built(term, [expression(each, resolve) for each in term.operands], resolve)


def _built(term: Term, operands: Sequence[Expr], resolve: Resolver | None) -> Expr:
    match term.operator:
        case "constant":
            return values.cast(term.dtype, values.literal(term.value))
        case "input":
            assert isinstance(term.value, Var)
            return term.value
        case "counter" | "carried" | "load":
            assert resolve
            return resolve(term, operands)
        case "shift":
            return linear.add(operands[0], term.value)
        case "doubtful":
            return operands[0]
        case "cast":
            return values.cast(term.dtype, operands[0])
    return values.apply(term.operator, *operands)


def statements(roots: Sequence[Term], resolve: Resolver, line: int) -> tuple[Body, list[Load]]:
    """Statements that work the roots out, and the scalars that then hold them."""
    results = [_scalar(each.dtype) for each in roots]
    scheduler = _Scheduler(roots, resolve, line)
    body = scheduler.block(list(zip(results, roots, strict=True)), ChainMap(), {})
    return (*(Declare(each.buffer) for each in results), *body), results


def _scalar(dtype: str) -> Load:
    return values.load(Buffer("v", dtype))


class _Scheduler:
    """Sets of terms are integers here, with a bit for each term."""

    def __init__(self, roots: Sequence[Term], resolve: Resolver, line: int) -> None:
        self._resolve, self._line = resolve, line
        self._terms = list(terms.operands_first(roots))
        self._bits = {term: 1 << number for number, term in enumerate(self._terms)}
        self._uses = Counter([*roots, *(x for term in self._terms for x in term.operands)])
        self._below: dict[Term, int] = {}
        self._surely: dict[Term, int] = {}
        self._costly: set[Term] = set()
        self._sides: set[Term] = set()
        self._gathers = sum(
            self._bits[x] for x in self._terms if x.is_gather and not x.value.is_table
        )
        self._branches: dict[Term, int] = {}
        """For each branch, the terms of its sides that are worked out ahead of it."""
        calls = sum(self._bits[x] for x in self._terms if work_of(x.operator) is Work.LIBRARY_CALL)
        only_under = self._needed_only_under(roots) if calls else {}
        for term in self._terms:
            sure = [self._surely[each] for each in term.operands]
            if term.operator == "select":
                sides, private = sure[1] | sure[2], only_under.get(term.operands[0], 0)
                if self._is_lazy(*term.operands):
                    self._branches[term] = sure[1] & sure[2]
                elif private & calls:
                    # What other choices need too stays outside, or chains of them would double it.
                    self._branches[term] = sides & ~private
            if term in self._branches:
                sure = [sure[0], self._branches[term]]
            self._surely[term] = functools.reduce(operator.or_, sure, self._bits[term])
            below = (self._below[each] | self._bits[each] for each in term.operands)
            self._below[term] = functools.reduce(operator.or_, below, 0)
            own = (each for each in term.operands if self._uses[each] == 1)
            if _is_costly(term) or not self._costly.isdisjoint(own):
                self._costly.add(term)
            if term.operator in ("select", "and", "or") and term.operands[0].reads_data:
                self._sides.update(term.operands[1:])
        self._finished_early = set(self._gathered_ahead_of_branches())

    def _gathered_ahead_of_branches(self) -> Iterator[Term]:
        """A sum over neighbours then waits for a branch as one value, and not as its parts."""
        branches = sum(self._bits[each] for each in self._branches)
        for user in self._terms:
            if self._below[user] & branches:
                for term in user.operands:
                    below = self._below[term]
                    if below & self._gathers and not below & branches and "float" in term.dtype:
                        yield term

    def _needed_only_under(self, roots: Sequence[Term]) -> dict[Term, int]:
        """For each condition, the terms whose every use lies on one side of choices by it."""
        guards: dict[Term, frozenset[tuple[Term, int]]] = dict.fromkeys(roots, frozenset())
        found: dict[Term, int] = {}
        for term in reversed(self._terms):
            for condition, _ in guards[term]:
                found[condition] = found.get(condition, 0) | self._bits[term]
            for side, operand in enumerate(term.operands):
                is_side = side and term.operator == "select"
                own = guards[term] | {(term.operands[0], side)} if is_side else guards[term]
                guards[operand] = guards.get(operand, own) & own
        return found

    def _is_lazy(self, condition: Term, then: Term, otherwise: Term) -> bool:
        tested, *sides = (self._below[x] | self._bits[x] for x in (condition, then, otherwise))
        own = self._gathers & ~tested & (sides[0] ^ sides[1])
        idle = max((own & side).bit_count() for side in sides)
        return not condition.reads_data or idle > _MOST_IDLE_GATHERS

    def _taken(self, term: Term, decided: Mapping[Term, bool]) -> Term:
        while term in self._branches and term.operands[0] in decided:
            term = term.operands[1 if decided[term.operands[0]] else 2]
        return term

    def block(
        self,
        wanted: list[tuple[Load, Term]],
        known: ChainMap[Term, Expr],
        decided: Mapping[Term, bool],
    ) -> Iterator[Statement]:
        wanted = [(scalar, self._taken(term, decided)) for scalar, term in wanted]
        results = {term: scalar for scalar, term in wanted}
        waiting = self._needed([term for _, term in wanted], known, decided)
        pending = sum(self._bits[term] for term in waiting)
        while waiting:
            left, choices = [], []
            for term in waiting:
                if self._below[term] & pending:
                    left.append(term)
                elif term in self._branches and term.operands[0] not in decided:
                    choices.append(term)
                else:
                    yield from self._plain(term, known, decided)
                    pending ^= self._bits[term]
            # A condition waits for all its choices if it can, since they share their sides' work.
            unready = {each.operands[0] for each in left if each in self._branches}
            first = min(choices, key=lambda each: each.operands[0] in unready, default=None)
            together = [x for x in choices if first and x.operands[0] is first.operands[0]]
            if together:
                yield from self._choice(together, known, decided, results)
                pending ^= sum(self._bits[term] for term in together)
            waiting = sorted({*left, *choices} - set(together), key=self._bits.__getitem__)
        yield from (
            self._assign(scalar, known[term])
            for scalar, term in wanted
            if known[term] is not scalar
        )

    def _needed(
        self, roots: list[Term], known: Mapping[Term, Expr], decided: Mapping[Term, bool]
    ) -> list[Term]:
        """What is worked out whichever way the open choices go."""
        found: set[Term] = set()
        while roots:
            if (term := roots.pop()) in found or term in known:
                continue
            found.add(term)
            if term not in self._branches:
                roots += term.operands
            elif term.operands[0] in decided:
                roots.append(self._taken(term, decided))
            else:
                roots.append(term.operands[0])
                both = self._branches[term]
                while both:
                    roots.append(shared := self._terms[both.bit_length() - 1])
                    both &= ~self._surely[shared]
        return sorted(found, key=self._bits.__getitem__)

    def _plain(
        self, term: Term, known: ChainMap[Term, Expr], decided: Mapping[Term, bool]
    ) -> Iterator[Statement]:
        if term in self._branches:
            value = known[self._taken(term, decided)]
        else:
            value = _built(term, [known[each] for each in term.operands], self._resolve)
        is_index = not term.reads_data and "float" not in term.dtype
        stands_alone = (
            (self._uses[term] > 1 and not is_index)
            or ((term in self._sides or term in self._finished_early) and term not in self._costly)
            or _size(value) > _LARGEST_EXPRESSION
        )
        if stands_alone and term.operator not in _LEAVES and not isinstance(value, Const):
            scalar = _scalar(value.dtype)
            yield from (Declare(scalar.buffer), self._assign(scalar, value))
            value = scalar
        known[term] = value

    def _choice(
        self,
        choices: list[Term],
        known: ChainMap[Term, Expr],
        decided: Mapping[Term, bool],
        results: Mapping[Term, Load],
    ) -> Iterator[Statement]:
        condition = choices[0].operands[0]
        wanted = [(results.get(each) or _scalar(each.dtype), each) for each in choices]
        then, otherwise = (
            tuple(self.block(wanted, known.new_child(), {**decided, **_implied(condition, side)}))
            for side in (True, False)
        )
        yield from (Declare(scalar.buffer) for scalar, term in wanted if term not in results)
        yield If(values.cast("bool", known[condition]), then, otherwise)
        known.update((term, scalar) for scalar, term in wanted)

    def _assign(self, scalar: Load, value: Expr) -> Assign:
        return Assign(scalar, values.cast(scalar.dtype, value), line=self._line)


def _implied(condition: Term, truth: bool) -> dict[Term, bool]:
    """The truth of the condition, and of those of its parts that it settles."""
    known = {condition: truth}
    if condition.operator == ("and" if truth else "or"):
        for part in condition.operands:
            known |= _implied(part, truth)
    return known


def _is_costly(term: Term) -> bool:
    """So it stays behind its condition, which may also be what keeps a divisor from zero."""
    work = work_of(term.operator)
    return work is Work.LIBRARY_CALL or (work is Work.DIVISION and "int" in term.dtype)


def _size(value: Expr) -> int:
    return 1 if isinstance(value, Load) else 1 + sum(map(_size, value.children))
