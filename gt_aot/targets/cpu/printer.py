"""Prints for the CPU: each outermost parallel nest is a function that threads call on tiles."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from gt_aot.ir import dependence, intervals, linear, values
from gt_aot.ir.nodes import (
    Assign,
    Body,
    Buffer,
    Expr,
    If,
    Launch,
    Load,
    Loop,
    Op,
    Statement,
    Var,
    walk,
)
from gt_aot.ir.reductions import scalar_totals, scatters
from gt_aot.ir.rewriting import rewrite_body
from gt_aot.passes.distribute_loops import LONGEST_STRIP, is_strip_length
from gt_aot.targets.cpp import expressions
from gt_aot.targets.cpp.expressions import type_name
from gt_aot.targets.cpp.printer import Printer
from gt_aot.targets.cpu.costs import COSTS

_SHORT = 16
_LEAST_WORK_ON_A_LIST = 32
"""A compressed branch has many loops. With less work, SIMD only costs time to compile."""
_IN_LANES = {"+": "+", "*": "*", "min": "gt_aot_min", "max": "gt_aot_max"}


def is_threaded(statement: Statement) -> bool:
    return isinstance(statement, Loop) and statement.kind != "serial" and not scatters(statement)


class CpuPrinter(Printer):
    target = "cpu"
    most_stack_bytes = 8192

    _thread = "0"
    _innermost: Loop | None = None

    def variable(self, variable: Var) -> str:
        if is_strip_length(variable):
            return "gt_aot::cpu::strip_length"
        return super().variable(variable)

    def launch(self, statement: Statement) -> bool:
        loop = statement
        if not isinstance(loop, Loop) or loop.exits or any(b.dynamic for b in loop.declared):
            return False
        if is_threaded(loop):
            self._in_tiles(loop)
        elif not any(map(is_threaded, walk(loop.body))):
            self._thread = "0"
            with self.outlined((loop,), "GT_AOT_NEST void", []) as call:
                self.loop(loop)
            self.host.write_call(f"{call[0]}(", call[1:], ");")
        else:
            return False
        return True

    def statement(self, statement: Statement) -> None:
        match statement:
            case Launch(body=(Loop() as loop,)):
                self._strip_call(loop)
            case _:
                super().statement(statement)

    def _strip_call(self, loop: Loop) -> None:
        def operand(value: Expr) -> str:
            if isinstance(value, Load) and loop.counter in value.variables:
                return self.pointer(value.buffer)
            return self.text(value)

        calls = [each for each in loop.body if isinstance(each, Assign)]
        function = calls[0].value
        assert isinstance(function, Op)
        if function.name == "portable_pow":
            powers = (f"{{{operand(x.target)}, {operand(x.value.children[1])}}}" for x in calls)
            arguments = [operand(function.arguments[0]), f"{{{', '.join(powers)}}}"]
        else:
            arguments = list(map(operand, (calls[0].target, *function.arguments)))
        head = f"gt_aot::strip::{function.name}<{type_name(function.dtype)}>("
        self.frame.write_call(head, [self.text(loop.count), *arguments], ");")

    def _in_tiles(self, loop: Loop) -> None:
        shared = dependence.parallel_nest(loop)[:2] or [loop]
        reduced = scalar_totals(loop)
        counts = [self.text64(each.count) for each in shared]
        work = self._work(_in_longest_strips(loop), {}, outermost=True)
        self._thread = "tile.thread"
        with self.outlined((loop,), "GT_AOT_NEST void", ["gt_aot::cpu::Tile tile"]) as call:
            self._tile(shared, reduced)
        with self.host.block():
            team = ", ".join([*counts, "1"][:2])
            self.host.write(f"const gt_aot::cpu::Team team({team}, {work});")
            with self.host.block("team.run([&](gt_aot::cpu::Tile tile)", "});"):
                self.host.write_call(f"{call[0]}(", ["tile", *call[1:]], ");")
            for buffer, combine in reduced.items():
                total = self.name_of(buffer)
                with self.host.block("for (int thread = 0; thread < team.size(); ++thread)"):
                    part = values.load(Buffer("part", buffer.dtype))
                    self.host.write(f"const auto {self.text(part)} = *{total}parts.of(thread);")
                    self.assign(Assign(values.load(buffer), part, combine))

    def _tile(self, shared: list[Loop], reduced: dict[Buffer, str]) -> None:
        for buffer, combine in reduced.items():
            name, start = self.name_of(buffer), values.identity(combine, buffer.dtype)
            self.frame.own.add(name)
            self.frame.write(f"{type_name(buffer.dtype)} {name} = {self.text(start)};")
        with ExitStack() as stack:
            for level, loop in enumerate(shared):
                stack.enter_context(
                    self.counting(loop, f"tile.start[{level}]", f"tile.stop[{level}]")
                )
            self.body(shared[-1].body)
        for buffer in reduced:
            name = self.name_of(buffer)
            self.workspace(buffer, f"{name}parts", "gt_aot::cpu::most_threads()")
            self.frame.use(
                f"{name}part", f"{type_name(buffer.dtype)}*", f"{name}parts.of(tile.thread)"
            )
            self.frame.write(f"*{name}part = {name};")

    def _work(self, loop: Loop, counts: dict[Var, Expr], outermost: bool = False) -> str:
        """About how long the loop takes, so that a small one does not wake the threads."""
        count = loop.count if outermost else intervals.bound(loop.count, counts, above=True)
        of_host = all(each.is_input or each in self.counters for each in loop.count.variables)
        if of_host and not loop.count.loads:
            count = loop.count
        if count is None:
            return f"{max(COSTS.of_body((loop,)), 1)}.0"
        counts = {**counts, loop.counter: loop.count}
        steps = list(_on_longer_sides(loop.body))
        plain = tuple(each for each in steps if not isinstance(each, Loop))
        parts = [self._work(each, counts) for each in steps if isinstance(each, Loop)]
        parts += [f"{COSTS.of_body(plain) + 1}.0"] if plain or not parts else []
        inside = parts[0] if len(parts) == 1 else f"({' + '.join(parts)})"
        return f"{inside} * {expressions.factor(count, self)}"

    def private_array(self, buffer: Buffer) -> None:
        name = self.name_of(buffer)
        self.workspace(buffer, name, "1" if self._thread == "0" else "gt_aot::cpu::most_threads()")
        self.frame.use(
            name, f"{self.stored_type(buffer)}* __restrict__", f"{name}.of({self._thread})"
        )

    @contextmanager
    def counting(
        self, loop: Loop, start: str, stop: str, step: str | None = None
    ) -> Iterator[None]:
        outer, self._innermost = self._innermost, loop
        with super().counting(loop, start, stop, step):
            yield
        self._innermost = outer

    def place(self, place: Load) -> str:
        """A gather's row stands apart, since compilers do not regroup signed sums to hoist it."""
        loop = self._innermost
        if loop is None or not dependence.is_gathered(place, loop):
            return super().place(place)
        place = self.in_memory(place)
        parts = zip(*(dependence.invariant_and_varying(x, loop) for x in place.index), strict=True)
        row, within = (self.offset(replace(place, index=each)) for each in parts)
        offset = within if row == "0" else f"({row}) + ({within})"
        return f"{self.pointer(place.buffer)}[{offset}]"

    def pragmas(self, loop: Loop) -> list[str]:
        is_innermost = len(loop.counters) == 1 and all(each.is_scalar for each in loop.declared)
        if (
            loop.kind == "serial"
            or scatters(loop)
            or loop.may_fail
            or not is_innermost
            or dependence.has_native_code(loop)
        ):
            return []
        reduced = scalar_totals(loop)
        if not reduced:
            return _for_independent_steps(loop)
        if not all(b.dtype.startswith("float") and x in _IN_LANES for b, x in reduced.items()):
            return []
        clauses = (
            f"reduction({_IN_LANES[how]} : {self.place(values.load(buffer))})"
            for buffer, how in reduced.items()
        )
        return [f"#pragma omp simd {' '.join(clauses)}"]


def _in_longest_strips(loop: Loop) -> Loop:
    """Only with a number for their length do the loops over strips have bounds."""
    longest = linear.integer(LONGEST_STRIP)
    (known,) = rewrite_body((loop,), lambda each: longest if is_strip_length(each) else each)
    assert isinstance(known, Loop)
    return known


def _on_longer_sides(body: Body) -> Iterator[Statement]:
    """Its statements, with each branch around loops replaced by its longer side."""
    for each in body:
        if isinstance(each, If | Launch) and each.counters:
            yield from _on_longer_sides(max(each.bodies, key=COSTS.of_body))
        else:
            yield each


def _for_independent_steps(loop: Loop) -> list[str]:
    if dependence.gathers(loop):  # a cache line of doubles, so that each is fetched once
        return [f"#pragma omp simd simdlen({8 if _gains_from_lanes(loop) else 1})"]
    # GCC writes a short loop out as scalars. That serves plain arithmetic, and not selections.
    is_short = (linear.constant(loop.count) or _SHORT + 1) <= _SHORT
    selects = any(isinstance(x, If) or any(map(_selects, x.expressions)) for x in walk(loop.body))
    return ["GT_AOT_INDEPENDENT", *["#pragma GCC unroll 1"] * (is_short and selects)]


def _gains_from_lanes(loop: Loop) -> bool:
    """Of a loop that gathers."""
    moved = [
        x for own in loop.accesses.values() for x in own if dependence.is_gathered(x.place, loop)
    ]
    if dependence.mostly_gathers(loop) or any(each.writes for each in moved):
        return False
    tables = [x.buffer for each in moved for x in each.place.loads[:-1] if x.index]
    has_list = tables and all(each.role == "temporary" for each in tables)
    return not has_list or COSTS.of_body(loop.body) >= _LEAST_WORK_ON_A_LIST


def _selects(value: Expr) -> bool:
    return isinstance(value, Op) and (
        value.name in ("select", "min", "max") or any(map(_selects, value.arguments))
    )
