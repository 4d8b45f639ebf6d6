"""A step's instructions while they still nest, and name their operands by objects."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gt_aot.frontends.steps.trace import Input, Inputs
from gt_aot.signature import Array, Scalar, Signature

Operand = Any
"""An `Input`, a `Register` or a constant."""

_PASSING_ON = ("select", "index", "transpose", "ndarray", "part", "place")
"""Their result may be an operand, or a view of one."""


@dataclass(eq=False)
class Register:
    origins: frozenset[Input | Register] = frozenset()
    """The inputs and the temporaries that it may be, or be a view of."""


@dataclass(eq=False)
class Node:
    code: str
    operands: tuple[Operand, ...]
    text: str
    target: Register | None = None
    detail: int = 0
    more: int = 0
    spelling: str = ""
    sides: tuple[list[Node], ...] = ()
    value: Any = None
    """What a store puts in its place, which may be a container."""


def origins_of(operand: Operand) -> frozenset[Input | Register]:
    if isinstance(operand, Register):
        return operand.origins
    return frozenset({operand} if isinstance(operand, Input) else ())


def inputs_behind(operand: Operand) -> list[Input]:
    return [each for each in origins_of(operand) if isinstance(each, Input)]


@dataclass
class Code:
    inputs: Inputs
    block: list[Node] = field(default_factory=list)
    place: str = ""
    stencils: dict[Signature, int] = field(default_factory=dict)
    parameters: dict[Input, list[tuple[Signature, Array | Scalar]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """Those of stencils that each input may be passed as."""
    written: set[Input] = field(default_factory=set)
    families: dict[str, str] = field(default_factory=dict)

    def add(self, code: str, *operands: Operand, **more: Any) -> Node:
        self.block.append(node := Node(code, operands, more.pop("text", self.place), **more))
        return node

    def value(self, code: str, *operands: Operand, **more: Any) -> Register:
        result = Register()
        if code in _PASSING_ON:
            passed = operands[1:] if code == "select" else operands[:1]
            result.origins = frozenset().union(*map(origins_of, passed))
        elif code.startswith("allocate"):
            result.origins = frozenset({result})
        self.add(code, *operands, target=result, **more)
        return result

    def branch(self, condition: Operand) -> tuple[list[Node], ...]:
        return self.add("branch", condition, sides=([], [])).sides

    @contextlib.contextmanager
    def inside(self, block: list[Node]) -> Iterator[None]:
        outer, self.block = self.block, block
        try:
            yield
        finally:
            self.block = outer
