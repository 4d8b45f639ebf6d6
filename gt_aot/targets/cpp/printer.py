"""What printing is for every target: statements, nests, and the stencil's entry."""

from __future__ import annotations

import abc
import hashlib
import itertools
import math
import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import jinja2

from gt_aot.ir import dependence, linear, values
from gt_aot.ir.nodes import (
    Assign,
    Block,
    Body,
    Buffer,
    Declare,
    Exit,
    Expr,
    Fail,
    Function,
    If,
    Load,
    Loop,
    Native,
    Prefetch,
    Repeat,
    Statement,
    Var,
    walk,
)
from gt_aot.signature import Signature
from gt_aot.targets.cpp import line_directives
from gt_aot.targets.cpp.addressing import Addressing
from gt_aot.targets.cpp.expressions import type_name
from gt_aot.targets.cpp.frame import (
    Frame,
    counter_name,
    identifier,
    wrapped,
    wrapped_expression,
)
from gt_aot.targets.target import InPlace

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "."),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def entry_name(signature: Signature) -> str:
    digest = hashlib.sha256(signature.qualified_name.encode())
    return f"gt_aot_kernel_{identifier(signature.name)[:40].rstrip('_')}_{digest.hexdigest()[:12]}"


def source_name(signature: Signature, target: str) -> str:
    return f"{entry_name(signature)}.{'cu' if target == 'cuda' else 'cpp'}"


class Printer(Addressing, abc.ABC):
    """Loop nests become functions of their own. `run` prepares what they need and calls them."""

    target: str
    most_stack_bytes: int

    def __init__(self, function: Function, signature: Signature, in_place: InPlace) -> None:
        super().__init__(function, signature, in_place)
        self._nests: dict[Hashable, tuple[str, list[int]]] = {}
        """By the pattern of each function: its name, and the order of its parameters."""

    @classmethod
    def source_of(cls, function: Function, signature: Signature, in_place: InPlace) -> str:
        return cls(function, signature, in_place).source()

    def source(self) -> str:
        """Each variant is a function of its own, so a call prepares only what it uses."""
        body, variants = self.function.body, []
        while len(body) == 1 and isinstance(body[0], If) and body[0].is_variant:
            variants.append((self.of_call(body[0].condition), self._run(body[0].then)))
            body = body[0].otherwise
        generic = self._run(body)
        texts = itertools.chain(self.definitions, generic, *(lines for _, lines in variants))
        uses_complex = any("gt_aot::complex" in each for each in texts)
        text = _TEMPLATES.get_template("kernel.cpp.jinja").render(
            name=ascii(self.signature.qualified_name)[1:-1],
            entry=entry_name(self.signature),
            target=self.target,
            preamble=["#include <gt_aot/kernel/complex.hpp>"] * uses_complex
            + [*self.function.preamble],
            definitions=self.definitions,
            generic=generic,
            variants=variants,
            tuned_for=list(self.tuned_for),
            copied=[
                (self.number_of(output), self.number_of(other), type_name(other.dtype))
                for pair in self.in_place.copied
                for output, other in [map(self.function.arguments.__getitem__, pair)]
            ],
        )
        if self.function.debug_file is None:
            return text
        return line_directives.on_every_line(text, source_name(self.signature, self.target))

    def _run(self, body: Body) -> list[str]:
        self.start_run()
        self.body(body)
        return [*self.prologue.lines, *self.host.lines]

    @abc.abstractmethod
    def launch(self, statement: Statement) -> bool:
        """Prints a statement of `run` as a function of its own, if it is to be one."""

    @abc.abstractmethod
    def private_array(self, buffer: Buffer) -> None:
        """Gives each thread of the current nest an array of its own."""

    def body(self, body: Body) -> None:
        for statement in body:
            if self.frame is not self.host or not self.launch(statement):
                self.statement(statement)

    def statement(self, statement: Statement) -> None:
        frame = self.frame
        self.line = getattr(statement, "line", None) or self.line
        if self.function.debug_file is not None and isinstance(statement, Assign | Loop):
            line = self.function.first_line + max(self.line, 1) - 1
            frame.write(line_directives.directive(self.function.debug_file, line))
        match statement:
            case Declare():
                self.declare(statement)
            case Assign():
                self.assign(statement)
            case Loop():
                self.loop(statement)
            case If(condition) if self.function.masked_reads_fit in condition.variables:
                with frame.block(f"if constexpr (!{self.when_masked_reads_fit()})"):
                    self.branch(statement, self.body)
            case If():
                self.branch(statement, self.body)
            case Repeat(inside):
                with frame.block("while (true)"):
                    self.body(inside)
            case Block(label, inside):
                is_used = any(label in each.exits for each in inside)
                with frame.block(
                    closing=f"}} {self.names.of(label, label.name)}:;" if is_used else "}"
                ):
                    self.body(inside)
            case Exit(label):
                frame.write(f"goto {self.names.of(label, label.name)};")
            case Prefetch(place):
                frame.write(f"__builtin_prefetch(&{self.place(replace(place, checked=()))});")
            case Fail(argument):
                fault = (
                    f"GT_AOT_MASK_PICKS_OUTSIDE, {{{self.number_of(argument)}, -1, {self.line}}}"
                )
                frame.write(f"{self.faults()}.stop({{{fault}, 0, 0}});")
            case Native():
                self._native(statement)

    def branch(self, branch: If, print_side: Callable[[Body], None]) -> None:
        with self.frame.block(f"if ({self.text(branch.condition)})"):
            print_side(branch.then)
        if branch.otherwise:
            self.frame.lines.pop()
            with self.frame.block("} else"):
                print_side(branch.otherwise)

    def loop(self, loop: Loop) -> None:
        count = self.text(loop.count)
        loses_pragmas = "gt_aot::" in count and self.pragmas(loop)  # GCC, if the test has a call
        is_named = loses_pragmas or not dependence.is_invariant(loop.count, loop)
        with self.frame.block() if is_named else nullcontext():
            if is_named:
                self.frame.write(f"const int64_t {self.names.of(loop, 'count')} = {count};")
                count = self.names.of(loop, "count")
            with self.counting(loop, "0", count):
                self.body(loop.body)

    @contextmanager
    def counting(
        self, loop: Loop, start: str, stop: str, step: str | None = None
    ) -> Iterator[None]:
        self.frame.write(*self.pragmas(loop))
        with self.counter(loop.counter) as name:
            advance = f"{name} += {step}" if step else f"++{name}"
            with self.frame.block(f"for (int64_t {name} = {start}; {name} < {stop}; {advance})"):
                yield

    @contextmanager
    def counter(self, counter: Var) -> Iterator[str]:
        name = self.counters[counter] = counter_name(len(self.counters))
        self.frame.own.add(name)
        yield name
        del self.counters[counter]

    def points_in(self, loops: list[Loop]) -> str:
        return " * ".join(f"({self.text64(each.count)})" for each in loops)

    @contextmanager
    def unfolded(self, loops: list[Loop], point: str) -> Iterator[None]:
        """Gives the counters of several loops, from one that counts all their points."""
        with ExitStack() as stack:
            for level, loop in enumerate(loops):
                name = stack.enter_context(self.counter(loop.counter))
                position = " / ".join([point, *(self.points_in([x]) for x in loops[level + 1 :])])
                position += f" % {self.points_in([loop])}" if level else ""
                self.frame.write(f"[[maybe_unused]] const int64_t {name} = {position};")
            yield

    def pragmas(self, loop: Loop) -> list[str]:
        return []

    def assign(self, assign: Assign) -> None:
        value = assign.value
        if assign.combine:
            value = values.cast(value.dtype, values.apply(assign.combine, assign.target, value))
        target, lines = self.place(assign.target), self.frame.lines
        declaration = f"{type_name(value.dtype)} {target}"
        if lines and lines[-1].strip() == declaration + "{};" and assign.target not in value.loads:
            lines.pop()
            target = declaration
        statement = f"{target} = {self.stored(assign.target, value)};"
        self.frame.write(*wrapped_expression(statement, self.frame.depth))

    def declare(self, declaration: Declare) -> None:
        buffer, name = declaration.buffer, self.name_of(declaration.buffer)
        if buffer.is_scalar:
            self.frame.own.add(name)
            self.frame.write(f"{type_name(buffer.dtype)} {name}{{}};")
        elif declaration.shape:
            self._dynamic_array(buffer, declaration.shape)
        elif self.frame is self.host:
            self.workspace(buffer, name, "1")
        elif (size := _constant_size(buffer)) * _bytes(buffer) <= self.most_stack_bytes:
            self.frame.own.add(name)
            self.frame.write(f"{self.stored_type(buffer)} {name}[{max(size, 1)}];")
        else:
            self.private_array(buffer)

    def workspace(self, buffer: Buffer, name: str, copies: str) -> None:
        with self.preparing(name) as prologue:
            if prologue:
                prologue.write(self.scratch(buffer, name, buffer.shape, copies))

    def scratch(self, buffer: Buffer, name: str, shape: tuple[Expr, ...], copies: str) -> str:
        extents = ", ".join(map(self.text64, shape))
        kind = f"gt_aot::{self.target}::Scratch<{self.stored_type(buffer)}>"
        return f"const {kind} {name}(call, gt_aot::elements({{{extents}}}), {copies});"

    def _dynamic_array(self, buffer: Buffer, shape: tuple[Expr, ...]) -> None:
        self.frame.own.add(self.name_of(buffer))
        self.frame.write(self.scratch(buffer, self.name_of(buffer), shape, "1"))
        for dimension, extent in (*enumerate(shape), (None, linear.product(shape))):
            if buffer.has_checks:
                name = self.name_of(self.extent_of(buffer, dimension))
                self.frame.own.add(name)
                self.frame.write(f"[[maybe_unused]] const int64_t {name} = {self.text(extent)};")
        for rank, dimension in list(enumerate(buffer.order))[1:]:
            name = self.stride_name(buffer, dimension)
            size = linear.product(shape[d] for d in buffer.order[:rank])
            self.frame.own.add(name)
            self.frame.write(f"[[maybe_unused]] const int64_t {name} = {self.text(size)};")

    def _native(self, native: Native) -> None:
        with self.frame.block():
            for number, binding in enumerate(native.bindings):
                to = binding.to
                if binding.form == "value" or not isinstance(to, Load):
                    self.frame.write(f"{type_name(to.dtype)} bound{number} = {self.text(to)};")
                else:
                    pointer = f"({type_name(to.dtype)}*)&{self.place(to)}"
                    bound = pointer if binding.form == "pointer" else f"*{pointer}"
                    self.frame.write(f"auto&& bound{number} = {bound};")
            with self.frame.block():
                for number, binding in enumerate(native.bindings):
                    self.frame.write(f"[[maybe_unused]] auto& {binding.name} = bound{number};")
                self.frame.lines += native.code.splitlines()

    @contextmanager
    def outlined(self, body: Body, head: str, first: list[str]) -> Iterator[list[str]]:
        """Prints a function for the body. Afterwards the list holds its name and its arguments."""
        self.frame = frame = Frame()
        self.changing = frozenset(buffer for each in body for buffer in each.written)
        call: list[str] = []
        yield call
        self.frame = self.host
        pattern, used = frame.pattern()
        key = (head, *first, pattern)
        if key not in self._nests:  # variants have many nests in common
            stem = identifier(self.signature.name)[:40].rstrip("_")
            name = f"{stem}_nest{len(self._nests) + 1}"
            listed = sorted(used, key=lambda own: ("*" not in frame.parameters[own].type, own))
            places = {own: number for number, own in enumerate(used)}
            self._nests[key] = (name, [places[own] for own in listed])
            parameters = [*first, *(f"{frame.parameters[own].type} {own}" for own in listed)]
            lines = [f"// {where}" for where in (source_lines(body),) if where]
            lines += ["template <bool Tuned>"] * frame.is_template
            lines += [*wrapped(f"{head} {name}(", parameters, ") {"), *frame.lines, "}"]
            self.definitions.append("\n".join(lines))
        name, order = self._nests[key]
        call.append(f"{name}<Tuned>" if frame.is_template else name)
        call += [frame.parameters[used[number]].argument for number in order]


def source_lines(body: Body) -> str | None:
    lines = {each.line for each in walk(body) if isinstance(each, (Assign, Loop)) and each.line}
    if len(lines) < 2:
        return f"line {lines.pop()} of the stencil" if lines else None
    return f"lines {min(lines)} to {max(lines)} of the stencil"


def _constant_size(buffer: Buffer) -> Any:
    size = linear.constant(linear.product(buffer.shape))
    return math.inf if size is None else size


def _bytes(buffer: Buffer) -> int:
    return int(re.sub(r"\D", "", buffer.dtype) or 8) // 8
