"""Makes the loops over one strip of points from the phases of a loop's body."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gt_aot.ir import dependence, linear, values
from gt_aot.ir.nodes import (
    Assign,
    Block,
    Body,
    Buffer,
    Declare,
    Exit,
    Expr,
    If,
    Label,
    Launch,
    Load,
    Loop,
    Repeat,
    Statement,
    Var,
    define,
    whole,
)
from gt_aot.ir.rewriting import instantiate, on_copies, substitute, with_bodies, with_expressions
from gt_aot.passes.phases import Branch, Compressed, Partition, Phase, Step, phases_in

_PADDING_BYTES = 64
"""It keeps a strip's arrays from meeting in the same sets of the cache. `portable_math.hpp` counts
on it too."""


def _slots_of(loop: Loop, parts: Partition) -> dict[Buffer, Buffer]:
    """For each scalar that needs an array, the first scalar to use that array.

    One that no later phase reads hands its array on, so that a strip stays in the cache.
    """
    phases = list(phases_in(parts.steps))
    lives: dict[Buffer, list[int]] = {}
    for number, phase in enumerate(phases):
        for each in whole(tuple(phase.statements)).accesses:
            if each in loop.declared and each not in parts.repeated:
                lives.setdefault(each, []).append(number)
    slots: dict[Buffer, Buffer] = {}
    busy_until: dict[Buffer, int] = {}
    for scalar, (first, *later) in lives.items():
        if later or phases[first].kind == "call":
            free = (x for x, last in busy_until.items() if last < first and x.dtype == scalar.dtype)
            slots[scalar] = next(free, scalar)
            busy_until[slots[scalar]] = max((first, *later))
    return slots


@dataclass(frozen=True)
class _Lanes:
    """The points of a strip, or those of them that take some branches."""

    first: Expr
    count: Expr
    lists: tuple[Buffer, ...] = ()
    """For each of those branches, from the outermost: its lanes, numbered as those around it."""

    def outer(self, lane: Expr, depth: int) -> Expr:
        """The lane's number among those that take only the first `depth` branches."""
        for numbers in reversed(self.lists[depth:]):
            lane = linear.index(values.load(numbers, [lane]))
        return lane


class Strip:
    def __init__(self, loop: Loop, parts: Partition, most: int) -> None:
        self._loop, self._parts = loop, parts
        self._most = most
        slots = _slots_of(loop, parts)
        # An array of bytes would make a compiler take 32 points at a time.
        arrays = {
            x: self._array(x.name, "int64" if x.dtype == "bool" else x.dtype)
            for x in dict.fromkeys(slots.values())
        }
        self._arrays = {scalar: arrays[slot] for scalar, slot in slots.items()}

    def _array(self, name: str, dtype: str) -> Buffer:
        length = self._most + _PADDING_BYTES // np.dtype(dtype).itemsize
        return Buffer(name, dtype, (linear.integer(length),), (0,))

    def over(self, start: Expr, stop: Expr) -> Body:
        stop = values.cast("int64", stop)
        if self._parts.breaks:
            work = self._in_segments(start, stop)
        else:
            steps = self._steps(self._parts.steps, _Lanes(start, linear.sub(stop, start)))
            work = (If(values.apply("<", start, stop), steps),)
        return (*map(Declare, dict.fromkeys(self._arrays.values())), *work)

    def _in_segments(self, start: Expr, stop: Expr) -> Body:
        """Each ends at the next break."""
        first, end = (values.load(Buffer(name, "int64")) for name in ("first", "end"))
        done = Label("done")

        def cut(at: Expr) -> Assign:
            is_inside = values.apply(
                "and", values.apply("<", first, at), values.apply("<", at, end)
            )
            return Assign(end, values.apply("select", is_inside, at, end))

        segment = (
            If(values.apply(">=", first, stop), (Exit(done),)),
            *define(end, stop),
            *(cut(values.cast("int64", each)) for each in self._parts.breaks),
            *self._steps(self._parts.steps, _Lanes(first, linear.sub(end, first))),
            Assign(first, end),
        )
        return (*define(first, start), Block(done, (Repeat(segment),)))

    def _steps(self, steps: Sequence[Step], lanes: _Lanes) -> Body:
        return tuple(each for step in steps for each in self._step(step, lanes))

    def _step(self, step: Step, lanes: _Lanes) -> Iterator[Statement]:
        if isinstance(step, Compressed):
            yield from self._compressed(step, lanes)
        elif isinstance(step, Branch):
            then, otherwise = (self._steps(each, lanes) for each in (step.then, step.otherwise))
            yield If(substitute(step.condition, {self._loop.counter: lanes.first}), then, otherwise)
        elif step.kind == "call":
            yield Launch("strip_call", 1, (self._loop_of(step, lanes),))
        else:
            yield self._loop_of(step, lanes)

    def _compressed(self, branch: Compressed, lanes: _Lanes) -> Iterator[Statement]:
        """Each lane is written to the end of each list, and one list grows: nothing mispredicts."""
        testing = self._loop_of(branch.test, lanes)
        *definitions, test = testing.body
        taken = values.load(Buffer("taken", "int64"))
        listing = [*definitions, *define(taken, values.cast("int64", test.expressions[0]))]
        sides = []
        for steps, growth in ((branch.then, taken), (branch.otherwise, linear.sub(1, taken))):
            if steps:
                numbers = self._array("lanes", "int32")
                count = values.load(Buffer("count", "int64"))
                yield from (Declare(numbers), *define(count, linear.ZERO))
                listing += [
                    Assign(values.load(numbers, [count]), values.cast("int32", testing.counter)),
                    Assign(count, linear.add(count, growth)),
                ]
                own = self._steps(steps, _Lanes(lanes.first, count, (*lanes.lists, numbers)))
                sides.append(If(values.apply(">", count, linear.ZERO), own))
        yield from (replace(testing, body=tuple(listing), kind="serial"), *sides)

    def _loop_of(self, phase: Phase, lanes: _Lanes) -> Loop:
        lane = Var("int64", "lane")

        def element(scalar: Load) -> Load:
            index = lanes.outer(lane, self._parts.depths[scalar.buffer])
            return values.load(self._arrays[scalar.buffer], [index])

        def read(value: Expr) -> Expr:
            is_kept = isinstance(value, Load) and value.buffer in self._arrays
            return (
                values.cast(value.dtype, element(value))
                if isinstance(value, Load) and is_kept
                else value
            )

        def expanded(statement: Statement) -> Statement:
            statement = with_expressions(statement, read)
            if isinstance(statement, Assign) and statement.target.buffer in self._arrays:
                place = element(statement.target)
                return replace(
                    statement, target=place, value=values.cast(place.dtype, statement.value)
                )
            return with_bodies(statement, lambda inner: map(expanded, inner))

        body = self._with_repeated_scalars(phase)
        if phase.kind != "call" and body[-1].written:
            # A selection between scalars vectorises, and one between elements may not.
            body = on_copies(body, (x for x in _under_conditions(body) if x in self._arrays))
        body = tuple(map(expanded, body))
        inside = whole(body)
        own = [x for x in inside.accesses if x in self._loop.declared and x not in inside.declared]
        point = {self._loop.counter: linear.add(lanes.first, lanes.outer(lane, 0))}
        body = instantiate((*map(Declare, own), *body), point)
        updates = any(x.updates for each in inside.accesses.values() for x in each)
        kind = self._loop.kind if updates else "parallel"
        return Loop(lane, lanes.count, body, kind, self._loop.line)

    def _with_repeated_scalars(self, phase: Phase) -> Body:
        needed = set(whole(tuple(phase.statements)).accesses)
        definitions: list[Statement] = []
        for scalar, definition in reversed(self._parts.repeated.items()):
            if scalar in needed:
                needed.update(definition.accesses)
                definitions.insert(0, definition)
        return (*definitions, *phase.statements)


def _under_conditions(body: Body) -> list[Buffer]:
    found: list[Buffer] = []
    for each in body:
        found += (x for inner in each.bodies for x in whole(inner).accesses)
        for value in each.expressions:
            certain = Counter(dependence.always_read(value))
            found += (x.buffer for x in Counter(value.loads) - certain)
    return list(dict.fromkeys(found))
