"""The operations that a trace is made of, and their text."""

from __future__ import annotations

import keyword
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from .values import Input, Symbol, Value

_WIDTH = 100


@dataclass(eq=False)
class Operation:
    name: str
    arguments: tuple[Value, ...]
    keywords: dict[str, Value] = field(default_factory=dict)
    result: Symbol | None = None
    is_needed: bool = True
    """False if it can go where nothing uses its result."""


@dataclass(eq=False)
class Branch:
    condition: Symbol
    then: Block
    otherwise: Block


Block = list[Operation | Branch]


def symbols_in(operand: Value) -> Iterator[Symbol]:
    if isinstance(operand, Symbol):
        yield operand
    elif isinstance(operand, tuple | list | dict):
        for each in operand.values() if isinstance(operand, dict) else operand:
            yield from symbols_in(each)


def without_dead_code(block: Block, used: set[Symbol]) -> Block:
    """Adds to `used` each symbol that what remains reads."""
    kept: Block = []
    for each in reversed(block):
        if isinstance(each, Branch):
            sides = without_dead_code(each.then, used), without_dead_code(each.otherwise, used)
            if any(sides):
                used.add(each.condition)
                kept.append(Branch(each.condition, *sides))
        elif each.is_needed or each.result in used:
            used.update(symbols_in((each.arguments, each.keywords)))
            kept.append(each)
    return kept[::-1]


class Printer:
    def __init__(self, used: set[Symbol]) -> None:
        self._used = used
        self._numbers: dict[Symbol, int] = {}

    def lines(self, block: Block, indent: str = "    ") -> Iterator[str]:
        if not block:
            yield f"{indent}pass"
        for each in block:
            if isinstance(each, Operation):
                yield from self._operation(each, indent)
                continue
            yield f"{indent}if {self.operand(each.condition)}:"
            yield from self.lines(each.then, indent + "    ")
            if each.otherwise:
                yield f"{indent}else:"
                yield from self.lines(each.otherwise, indent + "    ")

    def _operation(self, operation: Operation, indent: str) -> Iterator[str]:
        words = [*map(self.operand, operation.arguments)]
        for name, each in operation.keywords.items():
            is_plain = name.isidentifier() and name.isascii() and not keyword.iskeyword(name)
            words.append(
                f"{name}={self.operand(each)}" if is_plain else f"**{self.operand({name: each})}"
            )
        head = f"{indent}{operation.name}("
        if operation.result and operation.result in self._used:
            number = self._numbers[operation.result] = len(self._numbers) + 1
            head = f"{indent}_{number} = {operation.name}("
        line = f"{head}{', '.join(words)})"
        if len(line) <= _WIDTH or len(words) < 5:
            yield line
        else:
            yield from (head, *(f"{indent}    {word}," for word in words), f"{indent})")

    def operand(self, value: Value) -> str:
        if isinstance(value, Input):
            return value.text
        if isinstance(value, Symbol):
            return f"_{self._numbers[value]}"
        if isinstance(value, dict):
            return "{" + ", ".join(f"{k!r}: {self.operand(x)}" for k, x in value.items()) + "}"
        if isinstance(value, list):
            return f"[{', '.join(map(self.operand, value))}]"
        if isinstance(value, tuple):
            return f"({', '.join(map(self.operand, value))}{',' * (len(value) == 1)})"
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        return repr(value)
