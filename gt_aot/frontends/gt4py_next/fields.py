"""Fields as recipes: each kind says how to get its value at a point, and what that needs."""

from __future__ import annotations

import abc
from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from gt_aot.frontends.gt4py_next import regions, terms, upwinding
from gt_aot.frontends.gt4py_next.regions import Region, Span
from gt_aot.frontends.gt4py_next.terms import Term
from gt_aot.ir.cost import CostModel

Point = Mapping[str, Term]
Place = frozenset[tuple[str, Hashable, int]]
"""For each dimension, what a point's index is counted from, and how far."""


class Work(NamedTuple):
    operations: int
    loads: int


class Reader(Protocol):
    speculates: bool
    """It also visits points that no output needs, whose table entries may be anything."""

    def value(self, field: Field, point: Point) -> Term: ...


@dataclass(frozen=True)
class Demand:
    """Where the outputs need a field."""

    places: frozenset[Place]
    """Those read for one point of some loop. Unless the field is stored, each costs its work."""
    box: Mapping[str, Span]
    conditions: tuple[Term, ...] = ()
    """It is needed only if all these hold. They are the same at every point."""

    def moved(self, dimension: str, span: Span, *steps: Callable[[Place], Place]) -> Demand:
        places = frozenset(step(place) for place in self.places for step in steps)
        return Demand(places, {**self.box, dimension: span}, self.conditions)


Needs = Iterator[tuple["Field", Demand]]


class Field(abc.ABC):
    """Scalars are fields of no dimensions, and a local dimension is one like any other."""

    dtype: str
    dimensions: frozenset[str]
    """Those that its value depends on, which leaves out what it is only broadcast along."""
    operands: tuple[Field, ...] = ()
    label = "field"
    """An argument's name. Any other field has this one until a variable holds it."""
    is_worth_storing = False

    @abc.abstractmethod
    def at(self, point: Point, reader: Reader) -> Term: ...

    def needs(self, demand: Demand) -> Needs:
        return ((operand, demand) for operand in self.operands)

    def reach(self, dimension: str, of: Callable[[Field, str], Span]) -> Span:
        """A span around all indices at which it has a value, from those `of` its operands."""
        return regions.intersection(of(operand, dimension) for operand in self.operands)

    def work(self, costs: CostModel, of: Callable[[Field], Work]) -> Work:
        """For one value, from that `of` its operands."""
        own = [of(operand) for operand in set(self.operands)]
        return Work(sum(each.operations for each in own), sum(each.loads for each in own))

    def on(self, *operands: Field) -> Field:
        """The same recipe on fields of another type, which have no new dimensions."""
        raise NotImplementedError

    def _built_on(self, dtype: str, *operands: Field) -> None:
        self.dtype, self.operands = dtype, operands
        self.dimensions = frozenset().union(*(operand.dimensions for operand in operands))


class Uniform(Field):
    def __init__(self, term: Term) -> None:
        self.term, self.dtype, self.dimensions = term, term.dtype, frozenset()

    def at(self, point: Point, reader: Reader) -> Term:
        return self.term


class Stored(Field):
    """An argument, a table or a temporary."""

    def __init__(
        self, name: str, dtype: str, box: Mapping[str, Span], is_table: bool = False
    ) -> None:
        self.label, self.dtype, self.box, self.dimensions = name, dtype, box, frozenset(box)
        self.is_table = is_table

    def work(self, costs: CostModel, of: Callable[[Field], Work]) -> Work:
        return Work(0, 1)

    def at(self, point: Point, reader: Reader) -> Term:
        indices = []
        for dimension, span in self.box.items():
            position, (start, stop) = point[dimension], span.ends
            if _is_doubtful(position) or (reader.speculates and position.reads_data):
                indices.append(_confined(position, start, stop))
            else:
                indices.append(terms.subtract(position, start))
        return terms.make("load", self.dtype, tuple(indices), self)

    def reach(self, dimension: str, of: Callable[[Field, str], Span]) -> Span:
        return self.box[dimension]


@dataclass(frozen=True)
class Table:
    entries: Stored
    rows: str
    local: str
    neighbors: int
    skip_values: bool


class Pointwise(Field):
    is_worth_storing = True

    def __init__(self, operator: str, dtype: str, *operands: Field) -> None:
        self._built_on(dtype, *operands)
        self.operator = operator

    def expression(self, ending_at: Container[Field]) -> tuple[set[Pointwise], set[Field]]:
        """The operations that make it at one point, each once, and the fields that they read."""
        inside, leaves, waiting = {self}, set(), list(self.operands)
        while waiting:
            field = waiting.pop()
            if not isinstance(field, Pointwise) or field in ending_at:
                leaves.add(field)
            elif field not in inside:
                inside.add(field)
                waiting += field.operands
        return inside, leaves

    def at(self, point: Point, reader: Reader) -> Term:
        operands = [reader.value(operand, point) for operand in self.operands]
        return _applied(self.operator, self.dtype, operands)


def pointwise(operator: str, dtype: str, *operands: Field) -> Field:
    scalars = [each.term for each in operands if isinstance(each, Uniform)]
    if len(scalars) == len(operands):
        return Uniform(_applied(operator, dtype, scalars))
    if operator == "select" and isinstance(operands[0], Uniform):
        return Chosen(operands[0].term, *operands[1:])
    return Pointwise(operator, dtype, *operands)


def _applied(operator: str, dtype: str, operands: list[Term]) -> Term:
    if operator == "select":
        return upwinding.choice(*operands)
    return terms.cast(dtype, *operands) if operator == "cast" else terms.apply(operator, *operands)


class Chosen(Field):
    """One of two fields, by a scalar."""

    is_worth_storing = True

    def __init__(self, condition: Term, then: Field, otherwise: Field) -> None:
        self._built_on(then.dtype, then, otherwise)
        self._condition = condition

    def work(self, costs: CostModel, of: Callable[[Field], Work]) -> Work:
        return max(map(of, self.operands), key=sum)

    def on(self, *operands: Field) -> Field:
        return Chosen(self._condition, *operands)

    def at(self, point: Point, reader: Reader) -> Term:
        branches = (reader.value(operand, point) for operand in self.operands)
        return terms.apply("select", self._condition, *branches)

    def needs(self, demand: Demand) -> Needs:
        conditions = (self._condition, terms.apply("not", self._condition))
        for operand, condition in zip(self.operands, conditions, strict=True):
            yield operand, replace(demand, conditions=(*demand.conditions, condition))

    def reach(self, dimension: str, of: Callable[[Field, str], Span]) -> Span:
        def either(then: Term | None, otherwise: Term | None) -> Term | None:
            return then and otherwise and terms.apply("select", self._condition, then, otherwise)

        then, otherwise = (of(operand, dimension) for operand in self.operands)
        if not terms.is_formula(self._condition):
            return regions.hull((then, otherwise))
        return Span(either(then.start, otherwise.start), either(then.stop, otherwise.stop))


class Concatenated(Field):
    is_worth_storing = True

    def __init__(self, region: Region, inside: Field, outside: Field) -> None:
        self._built_on(inside.dtype, inside, outside)
        self.dimensions |= region.dimensions
        self._region = region
        self._parts = ((inside, region), (outside, region.opposite()))

    def work(self, costs: CostModel, of: Callable[[Field], Work]) -> Work:
        return max(map(of, self.operands), key=sum)

    def on(self, *operands: Field) -> Field:
        return Concatenated(self._region, *operands)

    def at(self, point: Point, reader: Reader) -> Term:
        branches = (reader.value(operand, point) for operand in self.operands)
        return terms.apply("select", self._region.holds(point), *branches)

    def needs(self, demand: Demand) -> Needs:
        for operand, region in self._parts:
            box = {name: region.clip(name, span) for name, span in demand.box.items()}
            yield operand, replace(demand, box=box)

    def reach(self, dimension: str, of: Callable[[Field, str], Span]) -> Span:
        return regions.hull(
            region.clip(dimension, of(operand, dimension)) for operand, region in self._parts
        )


class Shifted(Field):
    """The value at `i` along `target` is the operand's at `i + amount` along `source`."""

    def __init__(self, operand: Field, source: str, target: str, amount: int) -> None:
        self._built_on(operand.dtype, operand)
        self.dimensions = self.dimensions - {source} | {target}
        self._source, self._target, self._amount = source, target, amount

    def on(self, *operands: Field) -> Field:
        return shifted(operands[0], self._source, self._target, self._amount)

    def at(self, point: Point, reader: Reader) -> Term:
        position = terms.shift(point[self._target], self._amount)
        return reader.value(self.operands[0], {**point, self._source: position})

    def needs(self, demand: Demand) -> Needs:
        def step(place: Place) -> Place:
            return frozenset(
                (self._source, base, far + self._amount) if name == self._target else each
                for each in place
                for name, base, far in (each,)
            )

        span = demand.box[self._target].shifted(self._amount)
        yield self.operands[0], demand.moved(self._source, span, step)

    def reach(self, dimension: str, of: Callable[[Field, str], Span]) -> Span:
        if dimension == self._target:
            return of(self.operands[0], self._source).shifted(-self._amount)
        return of(self.operands[0], dimension)


def shifted(field: Field, source: str, target: str, amount: int) -> Field:
    return Shifted(field, source, target, amount) if source in field.dimensions else field


class Displaced(Field):
    """`as_offset`: a shift by the values of another field."""

    def __init__(self, operand: Field, dimension: str, amounts: Field) -> None:
        self._built_on(operand.dtype, operand, amounts)
        self.dimension = dimension

    def on(self, *operands: Field) -> Field:
        is_moved = self.dimension in operands[0].dimensions
        return Displaced(operands[0], self.dimension, self.operands[1]) if is_moved else operands[0]

    def at(self, point: Point, reader: Reader) -> Term:
        amount = terms.index(reader.value(self.operands[1], point))
        position = _doubtful(terms.add(point[self.dimension], amount))
        return reader.value(self.operands[0], {**point, self.dimension: position})

    def needs(self, demand: Demand) -> Needs:
        step = _jump(self.dimension, (self.operands[1],))
        yield self.operands[0], demand.moved(self.dimension, Span(), step)
        yield self.operands[1], demand

    def reach(self, dimension: str, of: Callable[[Field, str], Span]) -> Span:
        own = self.operands[1:] if dimension == self.dimension else self.operands
        return regions.intersection(of(operand, dimension) for operand in own)


class Gathered(Field):
    """The operand at each neighbour."""

    def __init__(self, operand: Field, source: str, table: Table) -> None:
        self._built_on(operand.dtype, operand, table.entries)
        self.dimensions = operand.dimensions - {source} | table.entries.dimensions
        self.source, self.table = source, table

    def work(self, costs: CostModel, of: Callable[[Field], Work]) -> Work:
        operations, loads = super().work(costs, of)
        return Work(operations + costs.gather - costs.load, loads)

    def on(self, *operands: Field) -> Field:
        is_moved = self.source in operands[0].dimensions
        return Gathered(operands[0], self.source, self.table) if is_moved else operands[0]

    def at(self, point: Point, reader: Reader) -> Term:
        position = terms.index(reader.value(self.table.entries, point))
        position = _doubtful(position) if self.table.skip_values else position
        return reader.value(self.operands[0], {**point, self.source: position})

    def needs(self, demand: Demand) -> Needs:
        step = _jump(self.source, (self.table,), self.table.rows, self.table.local)
        yield self.operands[0], demand.moved(self.source, Span(), step)

    def reach(self, dimension: str, of: Callable[[Field, str], Span]) -> Span:
        is_of_table = dimension in self.table.entries.dimensions
        return of(self.operands[is_of_table], dimension)


class Picked(Field):
    """The operand at one index of a local dimension."""

    def __init__(self, operand: Field, local: str, number: int) -> None:
        self._built_on(operand.dtype, operand)
        self.dimensions -= {local}
        self._local, self._number = local, number

    def on(self, *operands: Field) -> Field:
        return Picked(operands[0], self._local, self._number)

    def at(self, point: Point, reader: Reader) -> Term:
        return reader.value(self.operands[0], {**point, self._local: terms.constant(self._number)})

    def needs(self, demand: Demand) -> Needs:
        span = Span(terms.constant(self._number), terms.constant(self._number + 1))
        fixed = {(self._local, None, self._number)}
        yield self.operands[0], demand.moved(self._local, span, lambda place: place | fixed)


def reduced(operator: str, operand: Field, tables: Sequence[Table]) -> Field:
    """Joins the neighbours from first to last, as GT4Py does, save those that any table skips."""
    start = Uniform(terms.constant(_neutral(operator, operand.dtype), operand.dtype))
    for table in tables:
        if table.skip_values:
            is_there = pointwise(">=", "bool", table.entries, Uniform(terms.constant(0, "int32")))
            operand = pointwise("select", operand.dtype, is_there, operand, start)
    result: Field = start
    for number in range(tables[0].neighbors):
        neighbour = Picked(operand, tables[0].local, number)
        result = Pointwise(operator, operand.dtype, result, neighbour)
    return result


def _neutral(operator: str, dtype: str) -> int | float:
    if operator == "+":
        return 0.0 if "float" in dtype else 0
    if "float" in dtype:
        return float(np.finfo(dtype).min if operator == "max" else np.finfo(dtype).max)
    return int(np.iinfo(dtype).min if operator == "max" else np.iinfo(dtype).max)


class Scan(Field):
    """A recurrence along `axis`. It is always stored, and read through `ScanResult`."""

    limit = Span()
    """Where along its axis it starts, if it is also read at levels that only data decides."""

    def __init__(
        self,
        axis: str,
        forward: bool,
        start: list[Term],
        step: Callable[[list[Term], list[Term]], list[Term]],
        operands: list[Field],
    ) -> None:
        """`step` takes the state and the values of the operands, and gives the next state."""
        self._built_on("", *operands)
        self.dimensions |= {axis}
        self.axis, self.forward, self.start, self.step = axis, forward, start, step

    def work(self, costs: CostModel, of: Callable[[Field], Work]) -> Work:
        return Work(0, 1)

    def reach(self, dimension: str, of: Callable[[Field, str], Span]) -> Span:
        own = self.limit if dimension == self.axis else Span()
        return regions.intersection((super().reach(dimension, of), own))

    def at(self, point: Point, reader: Reader) -> Term:
        raise AssertionError("a scan has one value for each of its results")


class ScanResult(Field):
    def __init__(self, scan: Scan, number: int) -> None:
        self._built_on(scan.start[number].dtype, scan)
        self.scan, self.number = scan, number

    def at(self, point: Point, reader: Reader) -> Term:
        raise AssertionError("the results of a scan are stored")


def _jump(dimension: str, cause: Hashable, *consumed: str) -> Callable[[Place], Place]:
    def step(place: Place) -> Place:
        rest = (each for each in place if each[0] not in (dimension, *consumed))
        return frozenset({*rest, (dimension, (cause, place), 0)})

    return step


def _doubtful(position: Term) -> Term:
    """An index that may be a skip value, or masked by a `where`. It is kept inside its array."""
    return terms.make("doubtful", "int64", (position,))


def _is_doubtful(position: Term) -> bool:
    return "doubtful" in (position.operator, *(each.operator for each in position.operands))


def _confined(position: Term, start: Term, stop: Term) -> Term:
    """The position as counted from `start`, or some index in the array if it lies outside."""
    inner = position.operands[0] if position.operator == "doubtful" else position
    is_narrow = inner.operator == "cast" and inner.operands[0].dtype == "int32"
    return terms.make("confined32" if is_narrow else "confined", "int64", (position, start, stop))
