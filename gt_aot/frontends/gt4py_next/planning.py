"""Turns a statement into loop nests: which fields are stored, over what, and in which order.

A field is worked out where it is read, unless repeating that work costs more than a pass over
memory. One that is read through a table is stored wherever its own operands have values, so no
size of the mesh is needed but the shapes of the arguments.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from gt_aot.errors import StencilError
from gt_aot.frontends.gt4py_next import regions, terms
from gt_aot.frontends.gt4py_next.arguments import Arguments
from gt_aot.frontends.gt4py_next.fields import Demand, Field, Point, Scan, ScanResult, Stored
from gt_aot.frontends.gt4py_next.regions import Span
from gt_aot.frontends.gt4py_next.statements import Output, Statement
from gt_aot.frontends.gt4py_next.terms import Term
from gt_aot.stencil import Target

# In additions: about what it takes to store a value and to fetch it from memory again.
_WORTH_REPEATING = 100
_ALWAYS_REPEATED = 5 * terms.LOAD_COST
# Behind a table each repeated load is a gather. A CPU waits for those, and a GPU hides the wait.
_GATHER_WEIGHTS = {"cpu": 2, "cuda": 1}

Box = Mapping[str, Span]


@dataclass(frozen=True)
class Recurrence:
    axis: str
    forward: bool
    carried: tuple[tuple[Term, Term, Term], ...]
    """Each part of the state, its first value, and its next."""


@dataclass(frozen=True)
class Nest:
    box: Box
    stores: tuple[tuple[Term, Term], ...]
    """Places and their values. All values are worked out before the first is stored."""
    line: int
    conditions: tuple[Term, ...] = ()
    recurrence: Recurrence | None = None

    @functools.cached_property
    def loads(self) -> list[Term]:
        roots = [value for _, value in self.stores]
        roots += [value for _, _, value in self.recurrence.carried] if self.recurrence else []
        return [term for term in terms.below(roots) if term.operator == "load"]


@dataclass(frozen=True)
class Choice:
    condition: Term
    then: Sequence[Nest]
    otherwise: Sequence[Nest]


@functools.lru_cache(maxsize=1 << 16)
def reach(field: Field, dimension: str) -> Span:
    return field.reach(dimension, reach) if dimension in field.dimensions else Span()


def plan(
    statement: Statement, arguments: Arguments, targets: Sequence[Target]
) -> Sequence[Nest | Choice]:
    """Outputs with no `domain` each have their own. As a rule those agree, and share one nest."""
    outputs = statement.outputs
    gather_weight = min(_GATHER_WEIGHTS[each] for each in targets)
    nests = functools.partial(_nests, arguments=arguments, gather_weight=gather_weight)
    if any(each.box is not each.target.box for each in outputs):
        return nests(statement)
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
        return nests(statement)
    agree = functools.reduce(functools.partial(terms.apply, "and"), agreements)
    flag = terms.apply("select", agree, terms.constant(1), terms.constant(0))
    return [
        Choice(
            terms.apply(">", arguments.settled(flag, "outputs_agree"), terms.constant(0)),
            nests(replace(statement, outputs=tuple(alike))),
            nests(statement, stores_last=True),
        )
    ]


def _nests(
    statement: Statement, arguments: Arguments, gather_weight: int, stores_last: bool = False
) -> list[Nest]:
    """With `stores_last`, all inputs are read first, so that any of them may be an output too."""
    groups: dict[tuple[tuple[str, Span], ...], list[Output]] = {}
    for output in statement.outputs:
        groups.setdefault(tuple(output.box.items()), []).append(output)
    kept = _choose_stored(list(groups.values()), arguments, gather_weight)
    builder = _Builder(statement.line, stores_last)
    for field, (demand, speculates) in reversed(kept.items()):
        builder.store(field, demand, speculates)
    return builder.finish(list(groups.values()))


def _choose_stored(
    groups: list[list[Output]], arguments: Arguments, gather_weight: int
) -> dict[Field, tuple[Demand, bool]]:
    """Readers come first. Each has its box, and whether that holds points that nothing needs."""
    demands: dict[Field, list[Demand]] = {}
    speculative: set[Field] = set()
    for number, outputs in enumerate(groups):
        box = outputs[0].box
        demand = _in_own_nest(number, box, _is_not_empty(box))
        for output in outputs:
            demands.setdefault(output.value, []).append(demand)
    kept = {}
    for field in reversed(list(terms.operands_first(list(demands)))):
        if field not in demands:
            continue
        demand = _merged(demands.pop(field), field.dimensions)
        if isinstance(field, Scan) or _repeats_too_much(field, demand, arguments, gather_weight):
            box = {name: _finite(field, name, span) for name, span in demand.box.items()}
            if all(span.is_finite for span in box.values()):
                if box != demand.box:
                    speculative.add(field)
                for name, span in box.items():
                    if not any(outputs[0].box.get(name) == span for outputs in groups):
                        hints = (f"{field.label}_{name}_{end}" for end in ("start", "stop"))
                        box[name] = Span(*map(arguments.settled, span.ends, hints))
                demand = _in_own_nest(field, box, demand.conditions)
                kept[field] = (demand, field in speculative)
            elif isinstance(field, Scan):
                raise StencilError(
                    "a scan is read through a table or `as_offset`, and no field limits where it "
                    "has values. Give the scan a statement of its own in the program"
                )
        for operand, needed in field.needs(demand):
            demands.setdefault(operand, []).append(needed)
            if field in speculative:
                speculative.add(operand)
    return kept


def _in_own_nest(nest: object, box: Box, conditions: tuple[Term, ...]) -> Demand:
    return Demand(frozenset({frozenset((name, nest, 0) for name in box)}), box, conditions)


def _merged(demands: Sequence[Demand], dimensions: frozenset[str]) -> Demand:
    places = (place for demand in demands for place in demand.places)
    return Demand(
        frozenset(frozenset(each for each in place if each[0] in dimensions) for place in places),
        {
            name: regions.hull(dict.fromkeys(demand.box[name] for demand in demands))
            for name in sorted(dimensions)
        },
        tuple(x for x in demands[0].conditions if all(x in each.conditions for each in demands)),
    )


def _repeats_too_much(
    field: Field, demand: Demand, arguments: Arguments, gather_weight: int
) -> bool:
    weight = 1 if all(span.is_finite for span in demand.box.values()) else gather_weight
    return (
        field.is_worth_storing
        and bool(field.dimensions)
        and not any(map(arguments.is_local, field.dimensions))
        and field.cost > _ALWAYS_REPEATED
        and (len(demand.places) - 1) * field.cost * weight > _WORTH_REPEATING
    )


def _finite(field: Field, dimension: str, span: Span) -> Span:
    return span if span.is_finite else regions.intersection((span, reach(field, dimension)))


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
            values = field.step(state, [reader.value(each, point) for each in field.operands])
            carried = tuple(zip(state, field.start, values, strict=True))
            recurrence = Recurrence(field.axis, field.forward, carried)
        else:
            values = [reader.value(field, point)]
        stores = []
        for number, value in enumerate(values):
            self._stored[field, number] = temporary = Stored(field.label, value.dtype, demand.box)
            stores.append((temporary.at(point, reader), value))
        self._nests.append(
            Nest(demand.box, tuple(stores), self._line, demand.conditions, recurrence)
        )

    def finish(self, groups: list[list[Output]]) -> list[Nest]:
        nests = [self._writing(outputs) for outputs in groups]
        if len(nests) == 1 and self._nests and (joined := _joined(self._nests[-1], nests[0])):
            self._nests.pop()
            nests = [joined]
        return [*self._nests, *self._without_hazards(nests)]

    def _writing(self, outputs: list[Output]) -> Nest:
        reader, point = _Reader(self._stored, False), _point(outputs[0].box)
        stores = ((x.target.at(point, reader), reader.value(x.value, point)) for x in outputs)
        return Nest(outputs[0].box, tuple(stores), self._line)

    def _without_hazards(self, nests: list[Nest]) -> Iterator[Nest]:
        """A statement reads the old values. An output that would spoil some goes by a detour."""
        copies = []
        for number, nest in enumerate(nests):
            later = {load.value for each in nests[number + 1 :] for load in each.loads}
            stores = []
            for place, value in nest.stores:
                target = place.value
                elsewhere = any(x.value is target and x is not place for x in nest.loads)
                if elsewhere or target in later or (later and self._stores_last):
                    detour = Stored(f"new_{target.label}", target.dtype, nest.box)
                    waiting = detour.at(_point(nest.box), _Reader({}, False))
                    copies.append(Nest(nest.box, ((place, waiting),), nest.line))
                    place = waiting
                stores.append((place, value))
            yield replace(nest, stores=tuple(stores))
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
        return terms.make(term.operator, term.dtype, tuple(map(direct, term.operands)), term.value)

    stores = tuple((place, direct(value)) for place, value in outputs.stores)
    return replace(outputs, stores=stores, recurrence=scan.recurrence)


def _point(box: Box) -> Point:
    return {name: terms.counter(name) for name in box}


def _is_not_empty(box: Box) -> tuple[Term, ...]:
    return tuple(terms.apply("<", *span.ends) for span in box.values())
