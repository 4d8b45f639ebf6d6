"""Prints for CUDA: each `Launch` is a kernel, on the caller's stream."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from gt_aot.ir import dependence, intervals, linear, values
from gt_aot.ir.intrinsics import is_portable
from gt_aot.ir.nodes import (
    Assign,
    Body,
    Buffer,
    Declare,
    Expr,
    Function,
    Launch,
    Load,
    Loop,
    Op,
    Statement,
    define,
    walk,
    whole,
)
from gt_aot.ir.reductions import reduced_buffers, scalar_totals
from gt_aot.ir.rewriting import relocate
from gt_aot.signature import Signature
from gt_aot.targets.cpp.expressions import type_name
from gt_aot.targets.cpp.printer import Printer
from gt_aot.targets.cuda.warps import Warp
from gt_aot.targets.target import InPlace

_KERNEL = "__global__ void __launch_bounds__(gt_aot::cuda::most_threads{})"
_MANY_ELEMENTARY_CALLS = 48
"""From here on, their code overflows the instruction cache, and takes registers until one block
fills a multiprocessor. So such a kernel calls them, and is held to room for two blocks."""
_GRIDS = {
    "point_per_thread": "Points",
    "grid_stride": "Grid::over",
    "resident_grid": "Grid::bounded",
    "column_per_thread": "Grid::of_columns",
    "warp_per_row": "Grid::over",
    "warp_windows": "Grid::of_warps",
    "memcpy": "Grid::over",
}
_JOINS = {
    "+": "Sum",
    "*": "Product",
    "min": "Least",
    "max": "Greatest",
    "and": "BitAnd",
    "or": "BitOr",
    "&": "BitAnd",
    "|": "BitOr",
    "^": "BitXor",
}


class CudaPrinter(Printer):
    target = "cuda"
    most_stack_bytes = 2048

    def __init__(self, function: Function, signature: Signature, in_place: InPlace) -> None:
        super().__init__(function, signature, in_place)
        launches = (each for each in walk(function.body) if isinstance(each, Launch))
        self._on_device = {b for x in launches for b in x.written - x.declared if b.is_scalar}
        self._scattered: frozenset[Buffer] = frozenset()
        self._grid = ""
        self._warp: Warp | None = None
        self._grid_is_known = self._has_narrow_offsets = self._is_large = False

    def callee(self, function: str) -> str:
        is_called = self._is_large and is_portable(function)
        return super().callee(f"out_of_line::{function}" if is_called else function)

    def launch(self, statement: Statement) -> bool:
        if not isinstance(statement, Launch):
            return False
        with self.host.block():
            if statement.schedule == "one_thread":
                self._make_grid(statement.body, "Grid::single()", known=True)
                with self._kernel(statement.body):
                    self.body(statement.body)
            else:
                self._nest(statement)
        return True

    def _nest(self, launch: Launch) -> None:
        (loop,), schedule = launch.body, launch.schedule
        assert isinstance(loop, Loop)
        loops, gathered = dependence.nest(loop)[: launch.depth], scalar_totals(loop)
        self._scattered = frozenset(b for each in loops for b in reduced_buffers(each) if b.shape)
        is_rows = schedule == "warp_per_row"
        row = next(x for x in loops[-1].body if isinstance(x, Loop)) if is_rows else None
        counts = [*(each.count for each in loops), *[linear.integer(32)] * is_rows]
        known = all(map(intervals.is_known, counts))
        self._warp = Warp(self, loops, launch) if schedule == "warp_windows" else None
        with self.preparing(self.names.of(loop, "grid")) if known else nullcontext():
            extents = ", ".join(map(self.text64, counts))
        memory = f", sizeof({self._warp.memory})" if self._warp else ""
        self._make_grid((loop,), f"{_GRIDS[schedule]}(call, {{{extents}}}{memory})", known)
        with ExitStack() as stack:
            if schedule == "memcpy" and (copied := self._copy_arguments(loops)):
                stack.enter_context(self.host.block(f"if (!call.copy({copied}))"))
            with self._kernel((loop,), has_points=schedule == "point_per_thread"):
                if self._warp:
                    self._warp.print()
                elif schedule == "point_per_thread":
                    self._point(loops)
                else:
                    self._has_narrow_offsets = schedule == "column_per_thread"
                    self._threads(loops, gathered, row)
                    self._has_narrow_offsets = False
        self._scattered, self._warp = frozenset(), None
        for buffer, how in gathered.items():
            name = self.name_of(buffer)
            arguments = [self._grid, f"{name}parts.of(0)", f"{name}.of(0)", _join(how)]
            self.host.write_call("call.finish(", arguments, ");")

    def _make_grid(self, body: Body, made: str, known: bool) -> None:
        """A grid that the inputs decide is made first, so that its scratch is too."""
        self._grid, self._grid_is_known = self.names.of(body[0], "grid"), known
        (self.prologue if known else self.host).write(
            f"const auto {self._grid} = gt_aot::cuda::{made};"
        )

    @contextmanager
    def _kernel(self, body: Body, has_points: bool = False) -> Iterator[None]:
        self._is_large = _elementary_calls(body) >= _MANY_ELEMENTARY_CALLS
        head = _KERNEL.format(", 2" * self._is_large)
        with self.outlined(body, head, ["gt_aot::cuda::Corner corner"] * has_points) as call:
            yield
        may_fail = whole(body).may_fail
        if may_fail:
            self.host.write("const gt_aot::cuda::FaultWatch faults(call);")
        self.host.write_call("call.launch(", [call[0], self._grid, *call[1:]], ");")
        if may_fail:
            self.host.write("faults.report();")

    def faults(self) -> str:
        if self.frame is self.host:
            return super().faults()
        return self.frame.use("faults", "gt_aot::RecordsFault")

    def _point(self, loops: list[Loop]) -> None:
        with ExitStack() as stack:
            for loop, axis in zip(loops, "zyx"[-len(loops) :], strict=True):
                name = stack.enter_context(self.counter(loop.counter))
                self.frame.write(f"const int64_t {name} = corner.{axis}<{len(loops)}>();")
            beyond = (f"{self.counters[x.counter]} >= {self.text(x.count)}" for x in loops)
            self.frame.write(f"if ({' || '.join(beyond)}) return;")
            self._has_narrow_offsets = True
            self.body(loops[-1].body)
            self._has_narrow_offsets = False

    def _threads(self, loops: list[Loop], gathered: dict[Buffer, str], row: Loop | None) -> None:
        own = {buffer: Buffer("own", buffer.dtype) for buffer in gathered}
        body = loops[-1].body
        for buffer, how in gathered.items():
            self.body(define(values.load(own[buffer]), values.identity(how, buffer.dtype)))
            body = relocate(body, buffer, lambda place: values.load(own[place.buffer]))
        with ExitStack() as stack:
            axes = "zy" if row else "zyx"
            walked = None
            if len(loops) > len(axes):
                stack.enter_context(self._folded(loops[: len(loops) - 2]))
                loops = loops[-2:]
            elif len(loops) > 1:
                walked = loops[0]
            pairs = list(zip(loops, axes[-len(loops) :], strict=True))
            for loop, axis in reversed(pairs):
                start, step = f"gt_aot::cuda::first_{axis}()", f"gt_aot::cuda::step_{axis}()"
                count = self.text(loop.count)
                if loop is not walked:
                    stack.enter_context(self.counting(loop, start, count, step))
                    continue
                # Neighbouring points, in the innermost loop: they share addresses and cache lines.
                self.frame.write(f"const gt_aot::cuda::Stretch own({start}, {step}, {count});")
                stack.enter_context(self.counting(loop, "own.start", "own.stop"))
            self._row(body, row) if row else self.body(body)
        for buffer, how in gathered.items():
            parts = f"{self.name_of(buffer)}parts"
            self._grid_scratch(buffer, parts, f"{self._grid}.block_count()")
            self.frame.use(parts, f"{type_name(buffer.dtype)}*")
            arguments = [parts, self.name_of(own[buffer]), _join(how)]
            self.frame.write_call("gt_aot::cuda::store_block_total(", arguments, ");")

    @contextmanager
    def _folded(self, loops: list[Loop]) -> Iterator[None]:
        """Several loops along the grid's z axis."""
        start, step = "gt_aot::cuda::first_z()", "gt_aot::cuda::step_z()"
        head = f"for (int64_t z = {start}; z < {self.points_in(loops)}; z += {step})"
        with self.frame.block(head), self.unfolded(loops, "z"):
            yield

    def _row(self, body: Body, row: Loop) -> None:
        """A warp shares one row of a reduction. Its first thread does the rest."""
        ((total, how),) = scalar_totals(row).items()
        part = values.load(Buffer("part", total.dtype))
        self.body(define(part, values.identity(how, total.dtype)))
        with self.counting(row, "threadIdx.x", self.text(row.count), "32"):
            self.body(relocate(row.body, total, lambda _: part))
        name = self.name_of(part.buffer)
        self.frame.write(f"{name} = gt_aot::cuda::warp_total({name}, {_join(how)});")
        with self.frame.block("if (threadIdx.x == 0)"):
            self.body(tuple(Assign(values.load(total), part, how) if s is row else s for s in body))

    def _copy_arguments(self, loops: list[Loop]) -> str | None:
        """Tables and truth values are converted as they are read, so they need the kernel."""
        (copy,) = loops[-1].body
        assert isinstance(copy, Assign) and isinstance(copy.value, Load)
        sides = []
        for place in (copy.target, copy.value):
            buffer = place.buffer
            if self.is_table(buffer) or buffer.dtype == "bool":
                return None
            factors = [[linear.factor_of(x.counter, i) for i in place.index] for x in loops]
            steps = [
                " + ".join(f"{f} * {self.stride(buffer, d)}" for d, f in enumerate(each) if f)
                or "0"
                for each in factors
            ]
            start = values.load(
                buffer,
                (
                    linear.sub(
                        i,
                        linear.combine(
                            (x.counter, linear.factor_of(x.counter, i) or 0) for x in loops
                        ),
                    )
                    for i in place.index
                ),
            )
            sides.append(f"&{self.place(start)}, {{{', '.join(steps)}}}")
        counts = ", ".join(self.text64(each.count) for each in loops)
        return f"{{{counts}}}, {', '.join(sides)}"

    def _grid_scratch(self, buffer: Buffer, name: str, copies: str) -> None:
        if self._grid_is_known:
            self.workspace(buffer, name, copies)
        else:
            inner, self.frame = self.frame, self.host
            self.host.write(self.scratch(buffer, name, buffer.shape, copies))
            self.frame = inner

    def private_array(self, buffer: Buffer) -> None:
        name, element = self.name_of(buffer), self.stored_type(buffer)
        self._grid_scratch(buffer, f"{name}all", f"{self._grid}.thread_count()")
        self.frame.use(f"{name}all", f"{element}* __restrict__")
        self.frame.own.add(name)
        self.frame.write(f"const gt_aot::cuda::Interleaved<{element}> {name}({name}all);")

    def declare(self, declaration: Declare) -> None:
        buffer = declaration.buffer
        if buffer in self._on_device and self.frame is self.host:
            self.workspace(buffer, self.name_of(buffer), "1")
        else:
            super().declare(declaration)

    def assign(self, assign: Assign) -> None:
        if assign.combine and assign.target.buffer in self._scattered:
            place, value = self.place(assign.target), self.text(assign.value)
            join = _join(assign.combine)
            self.frame.write(f"gt_aot::cuda::join_atomically(&{place}, {value}, {join});")
        else:
            super().assign(assign)

    def place(self, place: Load) -> str:
        if self._warp and (slot := self._warp.slot(place)):
            return slot
        if place.buffer not in self._on_device:
            return super().place(place)
        return f"{self.frame.use(self.name_of(place.buffer), type_name(place.dtype) + '*')}[0]"

    def read_truth(self, place: Load) -> str:
        if place.buffer.role != "argument":
            return super().read_truth(place)
        return f"{self._truth_rule(place.buffer)}.read({self.fetch(place)})"

    def stored(self, target: Load, value: Expr) -> str:
        if target.dtype != "bool" or target.buffer.role != "argument":
            return super().stored(target, value)
        return f"{self._truth_rule(target.buffer)}.byte({self.text(value)})"

    def _truth_rule(self, buffer: Buffer) -> str:
        name, kind = f"{self.name_of(buffer)}truth", "gt_aot::cuda::TruthRule"
        with self.preparing(name) as prologue:
            if prologue:
                prologue.write(f"const {kind} {name}(call.array({self.number_of(buffer)}));")
        return self.frame.use(name, kind)

    def fetch(self, place: Load) -> str:
        is_remote = not place.buffer.is_scalar or place.buffer in self._on_device
        stored = self.place(place)
        return f"call.fetch(&{stored})" if is_remote and self.frame is self.host else stored

    def offset(self, place: Load) -> str:
        """A loop over few arrays does best with addresses that step. Others lack the registers."""
        buffer = place.buffer
        if (
            not self._has_narrow_offsets
            or self.name_of(buffer) in self.frame.own
            or buffer.role == "constant"
            or buffer.dynamic
        ):
            return super().offset(place)
        if buffer.role == "argument":
            is_narrow = self.assuming(f"call.has_narrow_offsets({self.number_of(buffer)})")
        else:
            extents = ", ".join(self.of_call(values.cast("int64", x)) for x in buffer.shape)
            is_narrow = self.assuming(f"gt_aot::elements({{{extents}}}) < INT32_MAX")
        kind = f"gt_aot::Offset<{is_narrow}>"
        parts = (
            f"{kind}({self.text(index)})" + f" * {kind}({stride})" * (stride != "1")
            for index, stride in self.steps(place)
        )
        return " + ".join(parts) or "0"

    def first_element(self, argument: Buffer, element: str) -> str:
        if not self.is_table(argument):
            return super().first_element(argument, element)
        name = f"{self.name_of(argument)}table"
        kind = f"gt_aot::cuda::Table<{self.stored_type(argument)}>"
        self.prologue.write(f"const {kind} {name}(call, call.array({self.number_of(argument)}));")
        return f"{name}.first()"

    def constant(self, buffer: Buffer, name: str, qualifier: str = "") -> str:
        return f"call.address_of({super().constant(buffer, name, '__device__ ')})"


def _join(combine: str) -> str:
    return f"gt_aot::cuda::{_JOINS[combine]}{{}}"


def _elementary_calls(body: Body) -> int:
    def within(value: Expr) -> int:
        return (isinstance(value, Op) and is_portable(value.name)) + sum(
            map(within, value.children)
        )

    return sum(within(value) for each in walk(body) for value in each.expressions)
