"""Turns a statement into loop nests: which fields are stored, over what, and in which order.

A field is worked out where it is read, unless the target's cost model would rather store it.
One that is read through a table is stored wherever its own operands have values, so no
size of the mesh is needed but the shapes of the arguments.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace

from gt_aot.errors import StencilError
from gt_aot.frontends.gt4py_next import demands, grouping, masks, regions, siblings, terms
from gt_aot.frontends.gt4py_next.arguments import Arguments
from gt_aot.frontends.gt4py_next.fields import (
    Demand,
    Field,
    Needs,
    Point,
    Pointwise,
    Scan,
    ScanResult,
    Stored,
    Work,
)
from gt_aot.frontends.gt4py_next.grouping import Group
from gt_aot.frontends.gt4py_next.nests import Box, Choice, Nest, Recurrence
from gt_aot.frontends.gt4py_next.regions import Span
from gt_aot.frontends.gt4py_next.statements import Statement
from gt_aot.frontends.gt4py_next.terms import Term
from gt_aot.ir.cost import CostModel


class Planner:
    def __init__(self, arguments: Arguments, costs: CostModel, masked_reads_fit: Term | None):
        """Without `masked_reads_fit`, the plan is for export: every read must lie inside its field,
        and each domain has a nest of its own."""
        self._arguments, self._costs, self._masked_reads_fit = arguments, costs, masked_reads_fit
        self.stored: list[tuple[int, Field]] = []
        """Planners that agree in this, the line and the field of each temporary, have one plan."""

    def plan(self, statement: Statement) -> Sequence[Nest | Choice]:
        """Outputs with no `domain` each have their own. As a rule those agree, and share a nest."""
        outputs = statement.outputs
        if any(each.box is not each.target.box for each in outputs):
            return self._checked(statement)
        first: dict[frozenset[str], Box] = {}
        alike = [replace(x, box=first.setdefault(x.target.dimensions, x.box)) for x in outputs]
        agreements = [
            terms.apply("==", *ends)
            for own, shared in zip(outputs, alike, strict=True)
            for name in own.box
            for ends in zip(own.box[name].ends, shared.box[name].ends, strict=True)
            if ends[0] is not ends[1]
        ]
        if not agreements:
            return self._checked(statement)
        one, zero = terms.constant(1), terms.constant(0)
        flag = terms.apply("select", terms.apply("and", *agreements), one, zero)
        return [
            Choice(
                terms.apply(">", self._arguments.settled(flag, "outputs_agree"), zero),
                self._checked(replace(statement, outputs=tuple(alike))),
                self._checked(statement, stores_last=True),
            )
        ]

    def _checked(self, statement: Statement, stores_last: bool = False) -> list[Nest | Choice]:
        """With a check in front, if a `where` masks any read."""
        groups = grouping.by_domain(statement.outputs)
        if self._masked_reads_fit is None:
            return [*self._nests(groups, statement.line, stores_last)]
        groups = groups if stores_last else grouping.fused(groups, self._arguments)
        nests = self._nests(groups, statement.line, stores_last)
        nests, suspects = masks.marked(nests, self._arguments)
        nests = siblings.fused(nests, self._arguments)
        if not suspects:
            return [*nests]
        verdicts = grouping.by_domain(masks.check_of(statement, suspects).outputs)
        check = self._nests(verdicts, statement.line, stores_last=False)
        checking = [masks.marked_for_check(nest, suspects) for nest in check]
        may_leave = terms.apply("==", self._masked_reads_fit, terms.constant(0))
        return [Choice(may_leave, checking, ()), *nests]

    def _nests(self, groups: list[Group], line: int, stores_last: bool) -> list[Nest]:
        """With `stores_last`, all inputs are read first, so that any may be an output too."""
        kept = self._choose_stored(groups, ())
        if len(kept) > 1:  # what is cheap to get from a temporary needs none of its own
            kept = self._choose_stored(groups, kept)
        self.stored += [(line, field) for field in kept]
        builder = _Builder(line, stores_last)
        for field, (demand, speculates) in reversed(kept.items()):
            builder.store(field, demand, speculates)
        return builder.finish(groups)

    def _choose_stored(
        self, groups: list[Group], expected: Container[Field]
    ) -> dict[Field, tuple[Demand, bool]]:
        """Readers come first. Each has its box, and whether that holds unneeded points.

        A reader is decided before its operands, and counts those of `expected` as stored.
        """
        kept: dict[Field, tuple[Demand, bool]] = {}
        speculative: set[Field] = set()

        def of_operand(field: Field) -> Work:
            return Work(0, 1) if field in expected else work_of(field)

        @functools.cache
        def work_of(field: Field) -> Work:
            if not isinstance(field, Pointwise):
                return field.work(self._costs, of_operand)
            inside, leaves = field.expression(ending_at=expected)
            own = sum(self._costs.of_operator(each.operator) for each in inside)
            operations, loads = zip(*map(of_operand, leaves), strict=True)
            return Work(own + sum(operations), sum(loads))

        def needs(field: Field, demand: Demand) -> Needs:
            if isinstance(field, Scan) or self._is_better_stored(field, demand, work_of):
                box = {name: _finite(field, name, span) for name, span in demand.box.items()}
                if all(span.is_finite for span in box.values()):
                    if box != demand.box:
                        speculative.add(field)
                    demand = demands.in_own_nest(field, settled(field, box), demand.conditions)
                    kept[field] = (demand, field in speculative)
                elif isinstance(field, Scan):
                    raise StencilError(
                        "a scan is read through a table or `as_offset`, and no field limits where "
                        "it has values. Give the scan a statement of its own in the program"
                    )
            if field in speculative:
                speculative.update(field.operands)
            return field.needs(demand)

        def settled(field: Field, box: dict[str, Span]) -> Box:
            for name, span in box.items():
                if not any(x.box.get(name) == span for each in groups for x in each.outputs):
                    hints = (f"{field.label}_{name}_{end}" for end in ("start", "stop"))
                    box[name] = Span(*map(self._arguments.settled, span.ends, hints))
            return box

        for _ in demands.propagate(_roots(groups), needs):
            pass
        return kept

    def _is_better_stored(
        self, field: Field, demand: Demand, work_of: Callable[[Field], Work]
    ) -> bool:
        if not field.is_worth_storing or not field.dimensions or len(demand.places) < 2:
            return False
        if any(map(self._arguments.is_local, field.dimensions)):
            return False
        is_gathered = not all(span.is_finite for span in demand.box.values())
        operations, loads = work_of(field)
        work = operations + loads * (self._costs.gather if is_gathered else self._costs.load)
        return self._costs.stores(work, repeats=len(demand.places) - 1)


def _roots(groups: Sequence[Group]) -> Needs:
    for number, group in enumerate(groups):
        for output in group.outputs:
            yield output.value, demands.in_own_nest(number, output.box, _is_not_empty(output.box))


def _finite(field: Field, dimension: str, span: Span) -> Span:
    return span if span.is_finite else regions.intersection((span, demands.reach(field, dimension)))


class _Reader:
    def __init__(self, stored: Mapping[tuple[Field, int], Stored], speculates: bool) -> None:
        self.speculates = speculates
        self._stored = stored
        self._known: dict[tuple[Field, tuple[Term, ...]], Term] = {}

    def value(self, field: Field, point: Point) -> Term:
        key = (field, tuple(point[name] for name in field.dimensions))
        if key not in self._known:
            name = (field.scan, field.number) if isinstance(field, ScanResult) else (field, 0)
            self._known[key] = self._stored.get(name, field).at(point, self)
        return self._known[key]


class _Builder:
    def __init__(self, line: int, stores_last: bool) -> None:
        self._line, self._stores_last = line, stores_last
        self._stored: dict[tuple[Field, int], Stored] = {}
        self._nests: list[Nest] = []

    def store(self, field: Field, demand: Demand, speculates: bool) -> None:
        reader, point = _Reader(self._stored, speculates), _point(demand.box)
        recurrence = None
        if isinstance(field, Scan):
            state = [terms.make("carried", x.dtype, value=n) for n, x in enumerate(field.start)]
            operands = [reader.value(each, point) for each in field.operands]
            values = field.step(state, operands)
            carried = tuple(zip(state, field.start, values, strict=True))
            recurrence = Recurrence(field.axis, field.forward, carried, tuple(operands))
        else:
            values = [reader.value(field, point)]
        stores = []
        for number, value in enumerate(values):
            self._stored[field, number] = temporary = Stored(field.label, value.dtype, demand.box)
            stores.append((temporary.at(point, reader), value))
        self._nests.append(
            Nest(demand.box, tuple(stores), self._line, demand.conditions, recurrence)
        )

    def finish(self, groups: list[Group]) -> list[Nest]:
        nests = [self._writing(group) for group in groups]
        undisturbed = self._read_only_outside_their_domains(groups)
        if len(nests) == 1 and self._nests and (joined := _joined(self._nests[-1], nests[0])):
            self._nests.pop()
            nests, undisturbed = [joined], set()  # it now reads the scan's operands too
        return [*self._nests, *self._without_hazards(nests, undisturbed)]

    def _writing(self, group: Group) -> Nest:
        reader, point = _Reader(self._stored, False), _point(group.box)
        stores, guards = [], {}
        for output in group.outputs:
            place = output.target.at(point, reader)
            stores.append((place, reader.value(output.value, point)))
            if own := grouping.narrower_spans(output.box, group.box):
                guards[place] = own
        return Nest(group.box, tuple(stores), self._line, guards=guards)

    def _read_only_outside_their_domains(self, groups: list[Group]) -> set[Field]:
        """The outputs that are inputs too, but only as boundary values."""

        def needs(field: Field, demand: Demand) -> Needs:
            return iter(()) if (field, 0) in self._stored else field.needs(demand)

        outputs = [output for group in groups for output in group.outputs]
        targets = {output.target for output in outputs}
        return {
            field
            for field, demand in demands.propagate(_roots(groups), needs)
            if field in targets
            and all(grouping.are_disjoint(x.box, demand.box) for x in outputs if x.target is field)
        }

    def _without_hazards(self, nests: list[Nest], undisturbed: set[Field]) -> Iterator[Nest]:
        """A statement reads the old values. A write-after-read hazard needs a temporary."""
        copies = []
        last_reader = {load.value: n for n, nest in enumerate(nests) for load in nest.loads}
        last_read = max(last_reader.values(), default=0)
        for number, nest in enumerate(nests):
            stores, guards = [], dict(nest.guards)
            for place, value in nest.stores:
                target = place.value
                elsewhere = any(x.value is target and x is not place for x in nest.loads)
                is_needed = elsewhere or last_reader.get(target, 0) > number
                if (is_needed and target not in undisturbed) or (
                    self._stores_last and last_read > number
                ):
                    box = {**nest.box, **guards.get(place, {})}
                    temporary = Stored(f"new_{target.label}", target.dtype, box)
                    waiting = temporary.at(_point(box), _Reader({}, False))
                    copies.append(Nest(box, ((place, waiting),), nest.line))
                    if place in guards:
                        guards[waiting] = guards.pop(place)
                    place = waiting
                stores.append((place, value))
            yield replace(nest, stores=tuple(stores), guards=guards)
        yield from copies


def _joined(scan: Nest, outputs: Nest) -> Nest | None:
    """Outputs that need a scan's results only at their own points are written by the scan."""
    if scan.recurrence is None or dict(scan.box) != dict(outputs.box):
        return None
    results = dict(scan.stores)
    temporaries = {place.value for place in results}
    if any(load.value in temporaries and load not in results for load in outputs.loads):
        return None
    if not set(scan.conditions) <= set(_is_not_empty(scan.box)):
        return None

    @functools.cache
    def direct(term: Term) -> Term:
        if term in results:
            return results[term]
        return term.on(map(direct, term.operands))

    stores = tuple((place, direct(value)) for place, value in outputs.stores)
    return replace(outputs, stores=stores, recurrence=scan.recurrence)


def _point(box: Box) -> Point:
    return {name: terms.counter(name) for name in box}


def _is_not_empty(box: Box) -> tuple[Term, ...]:
    return tuple(terms.apply("<", *span.ends) for span in box.values())
