"""Bounds checking: before the call where a formula can say it, else in the kernel.

Each index of each access is one of these:

- proved to lie inside its array;
- covered by a requirement on the call's sizes and scalars;
- read from an array, and so trusted;
- marked as `checked`, for the kernel to test.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gt_aot.errors import warn
from gt_aot.ir import dependence, inequalities, linear, values
from gt_aot.ir.inequalities import Cases, System
from gt_aot.ir.nodes import (
    Assign,
    Body,
    Buffer,
    Declare,
    Exit,
    Expr,
    Function,
    If,
    Load,
    Loop,
    Op,
    Repeat,
    Statement,
    Var,
    whole,
)
from gt_aot.ir.rewriting import (
    replace_bodies,
    rewrite_body,
    rewrite_children,
    substitute,
    substitution,
    with_expressions,
)
from gt_aot.lowering import violations
from gt_aot.lowering.provenance import Provenance
from gt_aot.lowering.violations import Violation
from gt_aot.passes.eliminate_dead_code import without_dead_code
from gt_aot.passes.propagate_scalars import with_scalars_propagated
from gt_aot.signature import Requirement

_Blame = tuple[str | None, int | None]
"""The argument and the dimension that a message names."""

_NO_INDEX = linear.integer(-(2**62))
"""Stands for an index that has left its slice. `launch.cpp` words the error by it."""


@dataclass(frozen=True)
class Guarded:
    function: Function
    """With its checks marked."""
    requirements: tuple[Requirement, ...]
    masked_reads_fit: Expr
    """The condition on which no masked read lies outside."""
    trusted: tuple[str, ...]
    """The arrays with an index that is read from an array."""


def guard(function: Function, file: str) -> Guarded:
    analysis = _Analysis(function, file)
    body = analysis.body(function.body, inequalities.ALWAYS)
    required = violations.weakest(analysis.required)
    masked = [
        each
        for each in violations.weakest(analysis.masked)
        if not any(each.implies(other) for other in required)
    ]
    flag = function.masked_reads_fit
    if flag is not None and not masked:
        if analysis.has_masks:
            body = rewrite_body(rewrite_body(body, substitution({flag: linear.ONE})), _unmasked)
            body = without_dead_code(with_scalars_propagated(body))
        flag = None
    return Guarded(
        replace(function, body=body, masked_reads_fit=flag),
        tuple(each.requirement for each in required),
        values.apply("and", values.TRUE, *(each.is_avoided for each in masked)),
        tuple(analysis.trusted),
    )


def _unmasked(value: Expr) -> Expr:
    return replace(value, masked=()) if isinstance(value, Load) and value.masked else value


class _Analysis:
    def __init__(self, function: Function, file: str) -> None:
        self._function, self._file = function, file
        self._provenance = Provenance(function.body)
        self._solved: dict[tuple[System, Expr], tuple[list[Violation], bool]] = {}
        self._counts: dict[Var, Expr] = {}
        self._dynamic_shapes: dict[Buffer, tuple[Expr, ...]] = {}
        self._line: int | None = None
        cases = (inequalities.assuming(inequalities.ALWAYS, each) for each in function.assured)
        self._assured = [fact for each in cases if len(each) == 1 for fact in each[0].facts]
        self.required: list[Violation] = []
        self.masked: list[Violation] = []
        self.has_masks = False
        self.trusted: dict[str, None] = {}

    def body(self, body: Body, cases: Cases) -> Body:
        result: list[Statement] = []
        for position, statement in enumerate(body):
            if isinstance(statement, Assign | Loop):
                self._line = statement.line or self._line
            if isinstance(statement, If) and statement.is_variant:
                # The variant reaches no other elements, but it would lack any check.
                generic = self.body(statement.otherwise, cases)
                result += (statement,) if generic == statement.otherwise else generic
                continue
            statement = self._without_margins(statement, cases)
            marked = self._with_checks(statement, cases)
            if isinstance(statement, Loop):
                self._counts[statement.counter] = statement.count
                self._require_slice(statement, cases)
                self._require_stops(statement, cases)
            if isinstance(statement, Declare) and statement.shape:
                lifetime = whole(body[position:])
                if all(dependence.is_invariant(extent, lifetime) for extent in statement.shape):
                    self._dynamic_shapes[statement.buffer] = statement.shape
            inner = [self.body(each, known) for each, known in _bodies(statement, cases)]
            result.append(replace_bodies(marked, inner))
            if statement.exits:
                cases = _after_exit(statement, cases)
        return tuple(result)

    def _without_margins(self, statement: Statement, cases: Cases) -> Statement:
        """Where no guard keeps an index within its slice, one that leaves it is made to fail."""
        own = (*statement.expressions, *(each.place for each in statement.stores))
        if not any(place.margins for value in own for place in value.loads):
            return statement
        doubted = {
            margin
            for value in own
            for place, known in _places(value, cases)
            for margin in place.margins
            if not self._covers(margin, place, known)
        }

        def settled(value: Expr) -> Expr:
            if not isinstance(value, Load) or not value.margins:
                return value
            tests = [values.apply(">=", x, linear.ZERO) for x in value.margins if x in doubted]
            if not tests:
                return replace(value, margins=())
            first, *rest = value.index
            first = values.apply("select", values.apply("and", *tests), first, _NO_INDEX)
            value.buffer.has_checks = True
            return replace(value, index=(first, *rest), margins=(), checked=(0,))

        return with_expressions(statement, settled, settled)

    def _covers(self, margin: Expr, place: Load, cases: Cases) -> bool:
        breach = linear.sub(-1, margin)
        if self._provenance.is_data(margin):
            return True
        if margin.loads:
            return all(violations.is_refuted(case, breach, self._assured) for case in cases)
        blame = (place.buffer.name if place.buffer.role == "argument" else None, None)
        covered = [self._require(case, breach, blame) for case in cases]
        return all(covered)

    def _with_checks(self, statement: Statement, cases: Cases) -> Statement:
        doubts: dict[Load, set[int]] = {}
        for value in (*statement.expressions, *(each.place for each in statement.stores)):
            for place, known in _places(value, cases):
                if doubted := set(self._doubted(place, known)):
                    doubts.setdefault(place, set()).update(doubted)
        if not doubts:
            return statement
        marks: dict[Expr, tuple[int, ...]] = {}

        def mark(value: Expr) -> Expr:
            if not isinstance(value, Load) or value not in marks:
                return value
            value.buffer.has_checks = True
            return replace(value, checked=tuple(sorted({*value.checked, *marks[value]})))

        # A place is met with the places in its index marked already.
        for place in sorted(doubts, key=lambda each: len(each.loads)):
            marks[rewrite_children(place, mark)] = tuple(sorted(doubts[place]))
        return with_expressions(statement, mark, mark)

    def _doubted(self, place: Load, cases: Cases) -> Iterator[int]:
        """The parts of the index that only the kernel can check."""
        buffer = place.buffer
        self.has_masks |= bool(place.masked)
        for dimension, (position, extent) in enumerate(
            zip(place.index, linear.extents(place), strict=True)
        ):
            if dimension in place.checked:
                continue
            blame: _Blame = (None, None)
            if buffer.role == "argument":
                blame = (buffer.name, None if place.flat else dimension)
            breaches = list(
                itertools.product(cases, (linear.sub(-1, position), linear.sub(position, extent)))
            )
            if self._provenance.is_data(position):
                if not _is_clamped(position, extent):
                    self.trusted[buffer.name] = None
                if self._function.refuses_empty and not buffer.dynamic:
                    self._require_an_element(extent, cases, blame)
            elif buffer.dynamic:
                if not self._spans_its_dimension(place, dimension):
                    yield dimension
            elif position.loads:
                if not all(violations.is_refuted(*each, self._assured) for each in breaches):
                    yield dimension
            elif dimension in place.masked:
                self._require_an_element(extent, cases, blame)
                self._note_masked(breaches)
            else:
                covered = [self._require(*each, blame, buffer.name) for each in breaches]
                if not all(covered):
                    yield dimension
            if cases and not buffer.dynamic:
                self._warn_if_outside(buffer, position, extent)

    def _spans_its_dimension(self, place: Load, dimension: int) -> bool:
        """Whether a loop that is no longer than the dynamic array walks along it."""
        shape = self._dynamic_shapes.get(place.buffer)
        terms, offset = linear.split(place.index[dimension])
        counter = next(iter(terms), None)
        if shape is None or place.flat or counter not in self._counts or terms != {counter: 1}:
            return False
        assert isinstance(counter, Var)
        room = linear.constant(linear.sub(shape[dimension], self._counts[counter]))
        return room is not None and 0 <= offset <= room

    def _require_slice(self, loop: Loop, cases: Cases) -> None:
        of_sizes = all(each.is_size for each in loop.count.variables) and not loop.count.loads
        if self._function.refuses_empty and loop.kind != "serial" and of_sizes:
            for case in (each for each in cases if each.exact):
                self._require(case, linear.sub(-1, loop.count), (None, None))

    def _require_stops(self, loop: Loop, cases: Cases) -> None:
        """A slice whose stop is negative would be empty here, where Python counts from the end."""
        if not self._function.refuses_empty or not loop.counter.is_elementwise:
            return
        arguments = (x for x in loop.accesses.items() if x[0].role == "argument")
        for place in dict.fromkeys(each.place for _, accesses in arguments for each in accesses):
            for dimension, position in enumerate(() if place.flat else place.index):
                if linear.factor_of(loop.counter, position) != 1:
                    continue
                stop = linear.index(substitute(position, {loop.counter: loop.count}))
                is_settled = all(x.is_size for x in stop.variables)  # by `_require_slice`
                if not (is_settled or stop.loads or stop.variables & loop.counters):
                    for case in (each for each in cases if each.exact):
                        self._require(case, linear.sub(-1, stop), (place.buffer.name, dimension))

    def _require_an_element(self, extent: Expr, cases: Cases, blame: _Blame) -> None:
        """No index fits an empty array."""
        for case in cases:
            if case.exact or not self._function.refuses_empty:
                self._require(case, linear.mul(extent, -1), blame)

    def _require(self, case: System, breach: Expr, blame: _Blame, array: str = "") -> bool:
        """Whether the guards now cover the breach, which may be that of an index into `array`."""
        found, is_complete = self._solve(case, breach)
        for each in found:
            argument, dimension = blame if blame[0] else self._sized_by(each.breach)
            if array and each.is_inevitable:
                each, (argument, dimension) = each.worded(array, self._line), blame
            self.required.append(replace(each, argument=argument, dimension=dimension))
        return is_complete

    def _note_masked(self, breaches: list[tuple[System, Expr]]) -> None:
        flag = self._function.masked_reads_fit
        for case, breach in breaches:
            if not any(flag in fact.variables for fact in case.facts):  # not the check's own read
                found, is_complete = self._solve(case, breach)
                self.masked += found if is_complete else [violations.ALWAYS]

    def _solve(self, case: System, breach: Expr) -> tuple[list[Violation], bool]:
        if (case, breach) not in self._solved:
            is_refuted = violations.is_refuted(case, breach, self._assured)
            found = ([], True) if is_refuted else violations.of_breach(case, breach, self._counts)
            self._solved[case, breach] = found
        return self._solved[case, breach]

    def _sized_by(self, breach: Expr) -> _Blame:
        for name, buffer in self._function.arguments.items():
            for dimension, extent in enumerate(buffer.shape):
                if extent.variables & breach.variables:
                    return name, dimension
        return None, None

    def _warn_if_outside(self, buffer: Buffer, position: Expr, extent: Expr) -> None:
        index, size = linear.constant(position), linear.constant(extent)
        if index is not None and size is not None and not 0 <= index < size:
            warn(
                f"index {index} lies outside a dimension of `{buffer.name}` that has size {size}. "
                "A call that reaches it raises ValueError",
                self._file,
                self._line and self._function.first_line + self._line - 1,
            )


def _bodies(statement: Statement, cases: Cases) -> list[tuple[Body, Cases]]:
    """What is known in each, less what would only make the guards longer."""
    match statement:
        case Repeat(body):
            return [(body, _loosened(cases))]
        case Loop(body=body, is_hull=True):
            return [(body, cases)]
    return dependence.bodies_with_cases(statement, cases)


def _is_clamped(position: Expr, extent: Expr) -> bool:
    """Whether it is `max(min(…, extent - 1), 0)`."""
    if not (isinstance(position, Op) and position.name == "max"):
        return False
    below = (x for x in position.arguments if isinstance(x, Op) and x.name == "min")
    last = linear.sub(extent, 1)
    return linear.ZERO in position.arguments and any(last in each.arguments for each in below)


def _places(value: Expr, cases: Cases) -> Iterator[tuple[Load, Cases]]:
    if not value.loads:
        return
    if isinstance(value, Load):
        yield value, cases
    if isinstance(value, Op) and value.name == "select":
        condition, then, otherwise = value.arguments
        yield from _places(condition, cases)
        yield from _places(then, inequalities.assuming(cases, condition))
        yield from _places(otherwise, inequalities.assuming(cases, condition, False))
        return
    for child in value.children:
        yield from _places(child, cases)
        if isinstance(value, Op) and value.name in ("and", "or"):
            cases = inequalities.assuming(cases, child, value.name == "and")


def _loosened(cases: Cases) -> Cases:
    return tuple(case.loosened() for case in cases)


def _after_exit(statement: object, cases: Cases) -> Cases:
    match statement:
        case Exit():
            return ()
        case If(condition, (*_, Exit()), otherwise) if not any(each.exits for each in otherwise):
            return inequalities.assuming(cases, condition, False)
    return _loosened(cases)
