"""Builds the IR of a plan: a parallel nest for each of its nests, with any scan inside."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from gt_aot.frontends.gt4py_next import commoning, masks, scheduling, terms, unchanged
from gt_aot.frontends.gt4py_next.arguments import Arguments
from gt_aot.frontends.gt4py_next.fields import Stored
from gt_aot.frontends.gt4py_next.nests import Box, Choice, Nest
from gt_aot.frontends.gt4py_next.terms import Term
from gt_aot.ir import builder, linear, values
from gt_aot.ir.nodes import (
    Assign,
    Body,
    Buffer,
    Declare,
    Expr,
    Fail,
    If,
    Load,
    Loop,
    Statement,
    define,
)


def of_plan(
    steps: Iterable[Nest | Choice], arguments: Arguments, given: Mapping[Stored, Buffer]
) -> Body:
    """`given` holds the fields and the tables of the signature."""
    loops = _Builder(arguments, given)
    body = tuple(loops.steps(steps))
    return (*(Declare(x) for x in loops.buffers.values() if x.role == "temporary"), *body)


class _Builder:
    def __init__(self, arguments: Arguments, given: Mapping[Stored, Buffer]) -> None:
        self._arguments = arguments
        self.buffers = dict(given)

    def steps(self, steps: Iterable[Nest | Choice]) -> Iterator[Statement]:
        for conditions, run in itertools.groupby(steps, lambda x: getattr(x, "conditions", ())):
            body = tuple(each for step in run for each in self._step(step))
            if conditions:
                yield If(values.apply("and", *map(scheduling.expression, conditions)), body)
            else:
                yield from body

    def _step(self, step: Nest | Choice) -> Body:
        if isinstance(step, Nest):
            return self._nest(commoning.with_values_carried(step))
        then, otherwise = (tuple(self.steps(each)) for each in (step.then, step.otherwise))
        return (If(scheduling.expression(step.condition), then, otherwise),)

    def _nest(self, nest: Nest) -> Body:
        limits = {
            name: (_index(span.ends[0]), _index(span.ends[1])) for name, span in nest.box.items()
        }
        scan = nest.recurrence
        across = [x for x in self._arguments.fastest_first(limits) if not scan or x != scan.axis]
        across.reverse()

        def column(position: list[Expr]) -> Body:
            point = dict(zip(across, position, strict=True))
            if scan is None:
                return self._versioned(nest, point)
            return self._scan(nest, point, *limits[scan.axis])

        body = builder.parallel_loops([limits[name] for name in across], column, nest.line)
        hulls = {name for guard in nest.guards.values() for name in guard}
        return _marked(body, [name in hulls for name in across])

    def _scan(self, nest: Nest, point: Mapping[str, Expr], start: Expr, stop: Expr) -> Body:
        scan = nest.recurrence
        assert scan
        state = [values.load(Buffer("state", part.dtype)) for part, _, _ in scan.carried]
        levels = builder.serial_loop(
            start,
            stop,
            scan.forward,
            lambda level: self._point(nest, {**point, scan.axis: level}, state),
            nest.line,
        )
        has_levels = terms.apply("<", *nest.box[scan.axis].ends)
        firsts = [_under(has_levels if x.reads_data else None, x) for _, x, _ in scan.carried]
        first_point = {**point, scan.axis: start if scan.forward else linear.sub(stop, 1)}
        body, results = scheduling.statements(
            firsts, self._resolver(nest, first_point, []), nest.line
        )
        return (*body, *itertools.chain(*map(define, state, results)), levels)

    def _versioned(self, nest: Nest, point: Mapping[str, Expr]) -> Body:
        """Where all horizontal domains meet, the outputs share their work."""
        is_vertical = self._arguments.is_vertical
        shared = [
            _is_inside({name: span})
            for guard in nest.guards.values()
            for name, span in guard.items()
            if not is_vertical(name)
        ]
        anywhere = self._point(nest, point, [])
        if not shared:
            return anywhere
        levels = {
            place: own
            for place, guard in nest.guards.items()
            if (own := {name: span for name, span in guard.items() if is_vertical(name)})
        }
        inside = _at(terms.apply("and", *dict.fromkeys(shared)), point)
        together = self._point(replace(nest, guards=levels), point, [])
        return (If(inside, together, anywhere, is_variant=True),)

    def _resolver(
        self, nest: Nest, point: Mapping[str, Expr], state: list[Load]
    ) -> scheduling.Resolver:
        def resolve(term: Term, index: Sequence[Expr]) -> Expr:
            if term.operator == "load":
                place = values.load(self._buffer(term.value), index)
                return replace(place, masked=nest.masked.get(term, ()))
            return point[term.value] if term.operator == "counter" else state[term.value]

        return resolve

    def _point(self, nest: Nest, point: Mapping[str, Expr], state: list[Load]) -> Body:
        resolve = self._resolver(nest, point, state)
        carried = nest.recurrence.carried if nest.recurrence else ()
        guards = {place: _is_inside(guard) for place, guard in nest.guards.items()}
        roots = []
        for place, value in nest.stores:
            changes, value = unchanged.partial_update(place, value)
            roots.append(_under(guards.get(place), value))
            if changes:
                guards[place] = (
                    terms.apply("and", guards[place], changes) if place in guards else changes
                )
        roots += [value for _, _, value in carried]
        body, results = scheduling.statements(roots, resolve, nest.line)
        places: list[Term | Load] = [*(place for place, _ in nest.stores), *state]
        guarded: dict[Term, list[Statement]] = {}
        for target, result in zip(places, results, strict=True):
            if isinstance(target, Term) and isinstance(target.value, masks.Verdict):
                body += tuple(self._failures(target.value, result, nest.line))
                continue
            guard = guards.get(target) if isinstance(target, Term) else None
            if isinstance(target, Term):
                index = (scheduling.expression(each, resolve) for each in target.operands)
                target = values.load(self._buffer(target.value), index)
            store = Assign(target, values.cast(target.dtype, result), line=nest.line)
            if guard:
                guarded.setdefault(guard, []).append(store)
            else:
                body += (store,)
        return (*body, *(If(_at(guard, point), tuple(own)) for guard, own in guarded.items()))

    def _failures(self, verdict: masks.Verdict, culprit: Load, line: int) -> Iterator[Statement]:
        for number, field in enumerate(verdict.suspects, 1):
            is_culprit = values.apply("==", culprit, values.literal(number))
            yield If(is_culprit, (Fail(self.buffers[field], line),))

    def _buffer(self, stored: Stored) -> Buffer:
        if stored not in self.buffers:
            counts = (linear.sub(_index(x.ends[1]), _index(x.ends[0])) for x in stored.box.values())
            shape = tuple(linear.extreme("max", count, 0) for count in counts)
            order = self._arguments.order_of(stored)
            self.buffers[stored] = Buffer(stored.label, stored.dtype, shape, order)
        return self.buffers[stored]


def _index(term: Term) -> Expr:
    return linear.index(scheduling.expression(term))


def _is_inside(box: Box) -> Term:
    tests = (
        terms.apply(test, terms.counter(name), end)
        for name, span in box.items()
        for test, end in zip((">=", "<"), span.ends, strict=True)
    )
    return terms.apply("and", *tests)


def _under(guard: Term | None, value: Term) -> Term:
    if guard is None:
        return value
    return terms.apply("select", guard, value, terms.cast(value.dtype, terms.constant(0)))


def _at(condition: Term, point: Mapping[str, Expr]) -> Expr:
    return scheduling.expression(condition, lambda counter, _: point[counter.value])


def _marked(nest: Body, are_hulls: Sequence[bool]) -> Body:
    if not any(are_hulls):
        return nest
    (loop,) = nest
    assert isinstance(loop, Loop)
    return (replace(loop, body=_marked(loop.body, are_hulls[1:]), is_hull=are_hulls[0]),)
