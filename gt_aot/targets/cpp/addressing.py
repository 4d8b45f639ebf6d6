"""Prints inputs and the places of elements, and fetches what those need at the start of `run`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from gt_aot.ir import linear, values
from gt_aot.ir.nodes import (
    Buffer,
    Expr,
    Function,
    Load,
    Op,
    Var,
)
from gt_aot.signature import Array, Signature
from gt_aot.targets.cpp import expressions
from gt_aot.targets.cpp.expressions import type_name
from gt_aot.targets.cpp.frame import Frame, Names, wrapped
from gt_aot.targets.target import InPlace


class Addressing:
    def __init__(self, function: Function, signature: Signature, in_place: InPlace) -> None:
        self.function, self.signature, self.in_place = function, signature, in_place
        self.line = 0
        """That of the statement that is being printed."""
        self.names = Names()
        self.definitions: list[str] = []
        self._written = frozenset(b for each in function.body for b in each.written)
        self.counters: dict[Var, str] = {}
        self._arrays = {array.name: (n, array) for n, array in enumerate(signature.arrays)}
        self._extents: dict[tuple[Buffer, int | None], Buffer] = {}
        self._names_inputs = True
        self.tuned_for: dict[str, None] = {}
        """What the tuned instance of the kernel assumes of a call. The other one serves any."""
        self.changing: frozenset[Buffer] = frozenset()
        self.start_run()

    def start_run(self) -> None:
        self.prologue = Frame()
        self.frame = self.host = Frame()
        self._prepared: set[str] = set()

    def text(self, value: Expr) -> str:
        return expressions.text(value, self)

    def text64(self, value: Expr) -> str:
        return self.text(values.cast("int64", value))

    def of_call(self, value: Expr) -> str:
        """A value of inputs alone, for outside `run`, where they have no names."""
        self._names_inputs = False
        printed = self.text(value)
        self._names_inputs = True
        return printed

    def variable(self, variable: Var) -> str:
        if not self._names_inputs:
            return self._input(variable)
        if not variable.is_input:
            return self.frame.use(self.counters[variable], "int64_t")
        name, dtype = self.names.of(variable, variable.name), type_name(variable.dtype)
        with self.preparing(name) as prologue:
            if prologue:
                prologue.write(f"const {dtype} {name} = {self._input(variable)};")
        return self.frame.use(name, dtype)

    def _input(self, variable: Var) -> str:
        if found := re.fullmatch(r"(.+)\.(shape|origin|stride)\[(\d+)\]", variable.name):
            return f"call.array({self._arrays[found[1]][0]}).{found[2]}[{found[3]}]"
        if variable.name in (sizes := [each.name for each in self.signature.sizes]):
            return f"call.size({sizes.index(variable.name)})"
        number = [each.name for each in self.signature.scalars].index(variable.name)
        return f"call.scalar<{type_name(variable.dtype)}>({number})"

    def callee(self, function: str) -> str:
        return f"gt_aot::{function}"

    def read(self, place: Load) -> str:
        buffer = place.buffer
        if self.stored_type(buffer) != type_name(buffer.dtype):
            return self.read_truth(place)
        stored = self.fetch(place)
        if self.is_table(buffer):
            base = self._from_view(buffer, "base", "base")
            if self._arrays[buffer.name][1].skip_values:
                return f"gt_aot::neighbour({stored}, {base})"
            return f"({stored} - {type_name(buffer.dtype)}({base}))"
        return stored

    def read_truth(self, place: Load) -> str:
        return f"({self.fetch(place)} != 0)"

    def stored(self, target: Load, value: Expr) -> str:
        """The value as the place holds it."""
        return self.text(value)

    def fetch(self, place: Load) -> str:
        return self.place(place)

    def place(self, place: Load) -> str:
        buffer = place.buffer
        if buffer.is_scalar:
            changes = self.frame is not self.host and buffer in self.changing
            return self.frame.use(
                self.name_of(buffer), type_name(buffer.dtype) + "& __restrict__" * changes
            )
        return f"{self.pointer(buffer)}[{self.offset(self.in_memory(place))}]"

    def offset(self, place: Load) -> str:
        parts = []
        for index, stride in self.steps(place):
            printed = self.text(index)
            if stride != "1" or printed.startswith("-") or index.dtype != "int64":
                printed = expressions.factor(index, self)
            parts.append(printed if stride == "1" else f"{printed} * {stride}")
        return " + ".join(parts) or "0"

    def steps(self, place: Load) -> Iterator[tuple[Expr, str]]:
        """Each part of the index that is not 0, slowest first, with its stride."""
        buffer = place.buffer
        dimensions = [(0, buffer.order[0])] if place.flat else [(d, d) for d in buffer.order[::-1]]
        for position, dimension in dimensions:
            if (index := place.index[position]) != linear.ZERO:
                yield index, self.stride(buffer, dimension)

    def pointer(self, buffer: Buffer) -> str:
        name = self.name_of(buffer)
        element = self.element_type(buffer)
        if buffer.role != "temporary":
            with self.preparing(name) as prologue:
                if prologue:
                    self.prepare_pointer(buffer, name, element)
        may_alias = buffer.role == "argument" and buffer.name in self.in_place.shared
        return self.frame.use(name, f"{element}*{'' if may_alias else ' __restrict__'}")

    def prepare_pointer(self, buffer: Buffer, name: str, element: str) -> None:
        if buffer.role != "argument":
            first = self.constant(buffer, f"{name}values")
        elif origins := ", ".join(map(str, self._origins(buffer))):
            given = self.first_element(buffer, element)
            first = f"call.without_origin({self.number_of(buffer)}, {{{origins}}}, {given})"
        else:
            first = self.first_element(buffer, element)
        self.prologue.write(f"{element}* const {name} = {first};")

    def first_element(self, argument: Buffer, element: str) -> str:
        return f"static_cast<{element}*>(call.array({self.number_of(argument)}).data)"

    def _origins(self, buffer: Buffer) -> dict[int, Var]:
        """They are folded into the argument's pointer, which saves a register for each."""
        if buffer.role != "argument" or buffer.pinned:
            return {}
        names = {d: f"{buffer.name}.origin[{d}]" for d in range(len(buffer.shape))}
        return {d: self.function.inputs[x] for d, x in names.items() if x in self.function.inputs}

    def constant(self, buffer: Buffer, name: str, qualifier: str = "") -> str:
        assert buffer.contents is not None
        numbers = [expressions.literal(values.literal(each)) for each in buffer.contents.flat]
        start = f"{qualifier}const {self.stored_type(buffer)} {name}[] = {{"
        if (definition := "\n".join(wrapped(start, numbers, "};"))) not in self.definitions:
            self.definitions.append(definition)
        return name

    def stride(self, buffer: Buffer, dimension: int) -> str:
        rank = buffer.order.index(dimension)
        if buffer.role == "argument":
            number, array = self._arrays[buffer.name]
            if array.unit_stride == dimension:
                return "1"
            stride = self._from_view(buffer, f"stride{dimension}", f"stride[{dimension}]")
            # Tables come in either order, and a gather gains little from knowing which.
            if rank > 0 or array.unit_stride is not None or array.kind == "table":
                return stride
            is_unit = self.assuming(f"call.has_unit_stride({number}, {dimension})")
            return f"({is_unit} ? 1 : {stride})"
        size = linear.product(buffer.shape[d] for d in buffer.order[:rank])
        if linear.constant(size) is not None:
            return str(linear.constant(size))
        name = self.stride_name(buffer, dimension)
        with self.preparing(name) as prologue:
            if prologue and not buffer.dynamic:
                prologue.write(f"const int64_t {name} = {self.text(size)};")
        return self.frame.use(name, "int64_t")

    def assuming(self, assumption: str) -> str:
        """A constant that is true in the tuned instance, which gets only such calls."""
        self.tuned_for[assumption] = None
        self.frame.is_template = True
        return "Tuned"

    def in_memory(self, place: Load) -> Load:
        """The place as counted from its pointer. Its marks become operators for `bounded`."""
        buffer, index = place.buffer, list(place.index)
        for d, extent in enumerate(linear.extents(place)):
            if buffer.dynamic:
                extent = values.load(self.extent_of(buffer, None if place.flat else d))
            if d in place.checked:
                site = map(linear.integer, (self.number_of(buffer), -1 if place.flat else d))
                index[d] = Op("int64", "checked", (index[d], extent, *site))
            elif d in place.masked:
                index[d] = Op("int64", "clamped", (index[d], extent))
        for d, origin in self._origins(buffer).items():
            index[d] = linear.add(index[d], origin)
        return replace(place, index=tuple(index), checked=(), masked=())

    def bounded(self, index: Op) -> str:
        position, extent, *site = map(self.text64, index.arguments)
        if index.name == "checked":
            where = f"{{{', '.join(site)}, {self.line}}}"
            return f"gt_aot::checked({self.faults()}, {position}, {extent}, {where})"
        clamped = f"gt_aot::clamped({position}, {extent})"
        return f"({self.when_masked_reads_fit()} ? {position} : {clamped})"

    def when_masked_reads_fit(self) -> str:
        assert self.function.masked_reads_fit
        return self.assuming(self._input(self.function.masked_reads_fit))

    def faults(self) -> str:
        """What a failed check in the current function reports to."""
        return "gt_aot::ThrowsFault{}"

    def extent_of(self, dynamic: Buffer, dimension: int | None) -> Buffer:
        """The scalar that keeps one extent of a dynamic array, or else its size."""
        return self._extents.setdefault((dynamic, dimension), Buffer("extent", "int64"))

    def number_of(self, buffer: Buffer) -> int:
        """In the signature's arrays, or -1."""
        return self._arrays[buffer.name][0] if buffer.role == "argument" else -1

    def stride_name(self, buffer: Buffer, dimension: int) -> str:
        return f"{self.name_of(buffer)}stride{dimension}"

    def _from_view(self, buffer: Buffer, suffix: str, member: str) -> str:
        name = self.name_of(buffer) + suffix
        with self.preparing(name) as prologue:
            if prologue:
                number = self._arrays[buffer.name][0]
                prologue.write(f"const int64_t {name} = call.array({number}).{member};")
        return self.frame.use(name, "int64_t")

    def name_of(self, buffer: Buffer) -> str:
        return self.names.of(buffer, buffer.name)

    def stored_type(self, buffer: Buffer) -> str:
        """A host's true may be any byte but 0, so boolean arrays are read as bytes."""
        return (
            "uint8_t"
            if buffer.dtype == "bool" and not buffer.is_scalar
            else type_name(buffer.dtype)
        )

    def element_type(self, buffer: Buffer) -> str:
        return "const " * (buffer not in self._written) + self.stored_type(buffer)

    def is_table(self, buffer: Buffer) -> bool:
        return buffer.role == "argument" and self.argument(buffer)[1].kind == "table"

    def argument(self, buffer: Buffer) -> tuple[int, Array]:
        return self._arrays[buffer.name]

    @contextmanager
    def preparing(self, name: str) -> Iterator[Frame | None]:
        """Yields the start of `run` to define the name in, or None where that is done already."""
        if name in self._prepared:
            yield None
            return
        self._prepared.add(name)
        outer, self.frame = self.frame, self.prologue
        yield self.prologue
        self.frame = outer
