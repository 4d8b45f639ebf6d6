"""Builds the SDFG: a state for each nest, with one map around one tasklet."""

from __future__ import annotations

import copy
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import dace
from dace.sdfg.state import ConditionalBlock, ControlFlowRegion

from gt_aot.frontends.gt4py_next import tasklets, terms
from gt_aot.frontends.gt4py_next.arguments import Arguments
from gt_aot.frontends.gt4py_next.fields import Stored
from gt_aot.frontends.gt4py_next.planning import Choice, Nest
from gt_aot.frontends.gt4py_next.terms import Term
from gt_aot.signature import Formula


class Graph:
    def __init__(self, name: str, file: str, arguments: Arguments, given: Iterable[Stored]) -> None:
        """`given` holds the fields and the tables of the signature."""
        self.sdfg = dace.SDFG(_identifier(name, 0))
        self.arrays: dict[str, str] = {}
        self.values: dict[str, Formula] = {}
        self._file, self._arguments, self._given = file, arguments, set(given)
        self._names: dict[Stored, str] = {}
        self._symbols: dict[Formula, str] = {}
        self._numbers = itertools.count(1)

    def add(self, steps: Iterable[Nest | Choice]) -> None:
        self._chain(self.sdfg, steps)

    def _chain(self, region: ControlFlowRegion, steps: Iterable[Nest | Choice]) -> None:
        last = region.add_state("start", is_start_block=True)
        for block in self._blocks(region, steps):
            region.add_edge(last, block, dace.InterstateEdge())
            last = block

    def _blocks(self, region: ControlFlowRegion, steps: Iterable[Nest | Choice]) -> Iterator[Any]:
        for conditions, run in itertools.groupby(steps, lambda x: getattr(x, "conditions", ())):
            if conditions:
                nests = [replace(each, conditions=()) for each in run if isinstance(each, Nest)]
                yield self._branch(region, conditions, nests)
                continue
            for step in run:
                if isinstance(step, Choice):
                    yield self._branch(region, [step.condition], step.then, step.otherwise)
                else:
                    state = region.add_state(self._fresh("nest"))
                    self._fill(state, step)
                    yield state

    def _branch(
        self, region: ControlFlowRegion, conditions: Sequence[Term], *sides: Sequence[Nest]
    ) -> ConditionalBlock:
        block = ConditionalBlock(self._fresh("choice"))
        region.add_node(block)
        test = " and ".join(tasklets.expression(each, self._symbol) for each in conditions)
        for code, nests in zip((dace.properties.CodeBlock(test), None), sides, strict=False):
            side = ControlFlowRegion(self._fresh("side"), sdfg=self.sdfg)
            block.add_branch(code, side)
            self._chain(side, nests)
        return block

    def _fill(self, state: dace.SDFGState, nest: Nest) -> None:
        dimensions = self._arguments.fastest_first(nest.box)[::-1]
        counters = {name: f"i{number}" for number, name in enumerate(dimensions)}
        limits = {name: [self._symbol(end) for end in nest.box[name].ends] for name in dimensions}

        def name_of(term: Term) -> str:
            if term.operator == "load":
                return f"read_{self._array(term.value)}"
            if term.operator == "carried":
                return f"state{term.value}"
            return counters[term.value] if term.operator == "counter" else self._symbol(term)

        carried = nest.recurrence.carried if nest.recurrence else ()
        wanted = [*(value for _, value in nest.stores), *(value for _, _, value in carried)]
        lines, results = tasklets.assignments(wanted, name_of)
        places = [
            *(
                "write" + tasklets.expression(x, name_of).removeprefix("read")
                for x, _ in nest.stores
            ),
            *(name_of(part) for part, _, _ in carried),
        ]
        lines += [f"{place} = {result}" for place, result in zip(places, results, strict=True)]
        if nest.recurrence:
            start, stop = limits.pop(nest.recurrence.axis)
            position = f"{start} + step" if nest.recurrence.forward else f"{stop} - 1 - step"
            lines = [
                *(
                    f"{name_of(x)} = {tasklets.expression(first, name_of)}"
                    for x, first, _ in carried
                ),
                f"for step in range({stop} - {start}):",
                f"    {counters[nest.recurrence.axis]} = {position}",
                *(f"    {line}" for line in lines),
            ]
        ranges = {counters[name]: f"{start}:{stop}" for name, (start, stop) in limits.items()}
        state.add_mapped_tasklet(
            state.label,
            ranges or {"once": "0:1"},
            self._memlets("read", nest.loads),
            "\n".join(lines),
            self._memlets("write", (place for place, _ in nest.stores)),
            external_edges=True,
            propagate=False,
            debuginfo=dace.dtypes.DebugInfo(nest.line, filename=self._file),
        )
        for edge in state.edges():  # some versions give both sides of a map the same memlet
            edge.data = copy.deepcopy(edge.data)

    def _memlets(self, prefix: str, places: Iterable[Term]) -> dict[str, dace.Memlet]:
        memlets = {}
        for name in sorted({self._array(place.value) for place in places}):
            memlet = dace.Memlet.from_array(name, self.sdfg.arrays[name])
            memlet.dynamic = True
            memlets[f"{prefix}_{name}"] = memlet
        return memlets

    def _array(self, stored: Stored) -> str:
        if stored in self._names:
            return self._names[stored]
        name = self._names[stored] = self._fresh(stored.label)
        dtype = getattr(dace, stored.dtype)
        if stored in self._given:
            self.arrays[name] = stored.label
            shape, strides = (
                [
                    self._symbol(terms.given(f"{stored.label}.{part}[{n}]"))
                    for n in range(len(stored.box))
                ]
                for part in ("shape", "stride")
            )
        else:
            extents = {
                dimension: self._symbol(_extent(*span.ends))
                for dimension, span in stored.box.items()
            }
            order = self._arguments.fastest_first(extents)
            shape = list(extents.values())
            strides = [
                "*".join(extents[each] for each in order[: order.index(dimension)]) or "1"
                for dimension in extents
            ]
        self.sdfg.add_array(
            name,
            shape or ["1"],
            dtype,
            strides=[dace.symbolic.pystr_to_symbolic(each) for each in strides or ["1"]],
            transient=stored not in self._given,
            total_size="*".join(shape) or 1,
        )
        return name

    def _symbol(self, term: Term) -> str:
        text = tasklets.expression(term, lambda given: str(given.value))
        if text not in self._symbols:
            name = self._symbols[text] = self._fresh(text if term.operator == "input" else "limit")
            self.sdfg.add_symbol(name, getattr(dace, term.dtype))
            self.values[name] = text
        return self._symbols[text]

    def _fresh(self, hint: str) -> str:
        return _identifier(hint, next(self._numbers))


def _extent(start: Term, stop: Term) -> Term:
    return terms.extreme("maximum", (terms.subtract(stop, start), terms.constant(0)))


def _identifier(hint: str, number: int) -> str:
    """The number keeps it apart from other names, and from those of SymPy and of tasklets."""
    stem = re.sub(r"[^A-Za-z0-9]+", "_", hint).strip("_")
    return f"{stem if stem[:1].isalpha() else 'field'}_{number}"
