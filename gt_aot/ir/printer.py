"""Prints the IR for people, in a syntax that Python can parse. `docs/ir.md` describes it."""

from __future__ import annotations

import itertools
import keyword
import re
from collections.abc import Hashable, Iterator

from gt_aot.ir import values
from gt_aot.ir.nodes import (
    Assign,
    Block,
    Body,
    Buffer,
    Const,
    Declare,
    Exit,
    Expr,
    Fail,
    Function,
    If,
    Launch,
    Load,
    Loop,
    Native,
    Op,
    Prefetch,
    Repeat,
    Statement,
    Sum,
    Var,
    whole,
)

# Python's precedence, as far as the IR needs it.
_CHOICE, _LOGIC, _COMPARISON, _BITS, _SUM, _PRODUCT, _UNARY, _ATOM = range(8)
_BINDING = {
    **dict.fromkeys(("and", "or"), _LOGIC),
    **dict.fromkeys(values.COMPARISONS, _COMPARISON),
    **dict.fromkeys(("&", "|", "^", "<<", ">>"), _BITS),
    **dict.fromkeys(("+", "-"), _SUM),
    **dict.fromkeys(("*", "/", "times", "floor_div", "mod"), _PRODUCT),
}
_SYMBOLS = {"times": "*", "floor_div": "//", "mod": "%", "negate": "-", "not": "not "}
_RANGES = {"serial": "range", "parallel": "parallel", "reduction": "reduction"}
_COUNTERS = "ijklmn"


def text_of(function: Function, with_lines: bool = False) -> str:
    """`with_lines` marks each loop with its line in the stencil's file."""
    return Printer(function.first_line if with_lines else None).function(function)


class Printer:
    """Gives each buffer, counter and label one name, and no two the same."""

    def __init__(self, first_line: int | None = None) -> None:
        self._first_line = first_line
        self._names: dict[Hashable, str] = {}
        self._taken: set[str] = set(keyword.kwlist)

    def function(self, function: Function) -> str:
        inputs = function.inputs.values()
        self._taken.update(each.name for each in inputs)
        constants = (each for each in whole(function.body).accesses if each.role == "constant")
        heads = (
            *(self.declaration(x, x.shape) for x in (*function.arguments.values(), *constants)),
            *(f"{each.name}: input({each.dtype})" for each in inputs if each.dtype != "int64"),
        )
        return "\n".join((*heads, *self.body(function.body)))

    def name(self, thing: Hashable, hint: str) -> str:
        if thing not in self._names:
            stem = re.sub(r"\W", "_", hint).strip("_") or "value"
            numbered = (f"{stem}_{number}" for number in itertools.count(2))
            names = itertools.chain([stem], numbered)
            self._names[thing] = next(each for each in names if each not in self._taken)
            self._taken.add(self._names[thing])
        return self._names[thing]

    def body(self, body: Body) -> Iterator[str]:
        for statement in body:
            yield from self.statement(statement)

    def indented(self, head: str, body: Body, line: int | None = None) -> Iterator[str]:
        if line and self._first_line:
            yield f"{head}:  # line {self._first_line + line - 1}"
        else:
            yield f"{head}:"
        yield from (f"    {each}" for each in [*self.body(body)] or ["pass"])

    def statement(self, statement: Statement) -> Iterator[str]:
        match statement:
            case Declare(buffer, shape):
                yield self.declaration(buffer, shape or buffer.shape)
            case Assign(target, value, combine) if combine:
                yield f"combine({self.text(target)}, {combine!r}, {self.text(value)})"
            case Assign(target, value):
                yield f"{self.text(target)} = {self.text(value)}"
            case Loop():
                yield from self.loop(statement)
            case If(condition, then, otherwise, is_variant):
                test = f"variant({self.text(condition)})" if is_variant else self.text(condition)
                yield from self.indented(f"if {test}", then)
                if otherwise:
                    yield from self.indented("else", otherwise)
            case Repeat(inside):
                yield from self.indented("while True", inside)
            case Block(label, inside):
                yield from self.indented(f"with block({self.name(label, label.name)})", inside)
            case Launch(schedule, depth, inside):
                yield from self.indented(f"with launch({schedule}, {depth})", inside)
            case Exit(label):
                yield f"leave({self.name(label, label.name)})"
            case Fail(argument):
                yield f"fail({self.name(argument, argument.name)})"
            case Prefetch(place):
                yield f"prefetch({self.text(place)})"
            case Native(code, bindings):
                bound = (f"{each.name}={self.text(each.to)}" for each in bindings)
                yield f"native({', '.join((repr(code), *bound))})"

    def loop(self, loop: Loop) -> Iterator[str]:
        count = self.text(loop.count)
        free = (each for each in _COUNTERS if each not in self._taken)
        name = self.name(loop.counter, next(free, "i"))
        yield from self.indented(
            f"for {name} in {_RANGES[loop.kind]}({count})", loop.body, loop.line
        )
        self._taken.remove(self._names.pop(loop.counter))

    def declaration(self, buffer: Buffer, shape: tuple[Expr, ...]) -> str:
        kind = buffer.dtype + (f"[{', '.join(map(self.text, shape))}]" if shape else "")
        if buffer.order != tuple(reversed(range(len(shape)))):
            kind += f".order({', '.join(map(str, buffer.order))})"
        if buffer.pinned:
            kind = f"pinned({kind})"
        if buffer.dynamic:
            kind = f"dynamic({kind})"
        if buffer.role != "temporary":
            kind = f"{buffer.role}({kind})"
        return f"{self.name(buffer, buffer.name)}: {kind}"

    def text(self, value: Expr) -> str:
        return self._print(value)[0]

    def constant(self, constant: Const) -> str:
        is_plain = constant.dtype in ("bool", "int32", "int64", "float64")
        return repr(constant.value) if is_plain else self.cast(constant.dtype, repr(constant.value))

    def variable(self, variable: Var) -> str:
        return variable.name if variable.is_input else self.name(variable, variable.name or "i")

    def cast(self, dtype: str, operand: str) -> str:
        return f"{dtype}({operand})"

    def load(self, place: Load) -> str:
        name = self.name(place.buffer, place.buffer.name) + (".flat" if place.flat else "")
        if place.buffer.is_scalar:
            return name
        index = [self.text(each) for each in place.index]
        for mark, parts in (("checked", place.checked), ("masked", place.masked)):
            index = [f"{mark}({each})" if d in parts else each for d, each in enumerate(index)]
        return f"{name}[{', '.join(index) or '()'}]"

    def term(self, term: Expr) -> str:
        """As a factor of a 64-bit product."""
        is_product = isinstance(term, Op) and term.name == "times"
        return self._operand(term, _PRODUCT if is_product else _UNARY)

    def _operand(self, value: Expr, least: int) -> str:
        printed, binding = self._print(value)
        return printed if binding >= least else f"({printed})"

    def _print(self, value: Expr) -> tuple[str, int]:
        if isinstance(value, Const):
            printed = self.constant(value)
            return printed, _UNARY if printed.startswith("-") else _ATOM
        if isinstance(value, Var):
            return self.variable(value), _ATOM
        if isinstance(value, Load):
            return self.load(value), _ATOM
        if isinstance(value, Sum):
            return self._sum(value), _SUM
        assert isinstance(value, Op)
        return self._operation(value)

    def _sum(self, value: Sum) -> str:
        terms = [(factor, self.term(term)) for term, factor in value.terms]
        parts = [
            (factor, term if abs(factor) == 1 else f"{abs(factor)} * {term}")
            for factor, term in sorted(terms, key=lambda each: (each[0] < 0, each[1]))
        ]
        if value.constant:
            parts.append((value.constant, str(abs(value.constant))))
        joined = "".join(f" {'-' if sign < 0 else '+'} {part}" for sign, part in parts)[3:]
        return joined if parts[0][0] > 0 else f"-{joined}"

    def _operation(self, value: Op) -> tuple[str, int]:
        name, arguments = value.name, value.arguments
        symbol = _SYMBOLS.get(name, name)
        if name == "cast":
            return self.cast(value.dtype, self.text(arguments[0])), _ATOM
        if name == "select":
            operands = (self._operand(each, _LOGIC) for each in arguments)
            return "{1} if {0} else {2}".format(*operands), _CHOICE
        if name in ("not", "negate", "~"):
            return symbol + self._operand(arguments[0], _ATOM), _LOGIC if name == "not" else _UNARY
        if name == "times":
            return " * ".join(map(self.term, arguments)), _PRODUCT
        if name in _BINDING:
            binding = _BINDING[name]
            first = self._operand(arguments[0], binding + (binding < _SUM))
            others = (self._operand(each, binding + 1) for each in arguments[1:])
            return f" {symbol} ".join((first, *others)), binding
        function = "pow" if name == "integer_power" else name
        return f"{function}({', '.join(map(self.text, arguments))})", _ATOM
