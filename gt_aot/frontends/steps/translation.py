"""Turns the operations of a trace into instructions."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from gt_aot.errors import BuildError
from gt_aot.frontends.steps import stencil_calls
from gt_aot.frontends.steps.code import Code, Node, Operand, inputs_behind
from gt_aot.frontends.steps.stencil_calls import Catalogue
from gt_aot.frontends.steps.trace import Block, Branch, Input, Operation, Result, Trace

_BINARY = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift eq ne lt le gt ge is_"
_UNARY = "neg pos invert abs truth not_ int float round item is_none is_array rank dtype ndarray"
_OPERAND_COUNTS: dict[str, Sequence[int]] = {
    **dict.fromkeys(_UNARY.split(), (1,)),
    **dict.fromkeys((*_BINARY.split(), "cast", "extent", "assume_same"), (2,)),
    **dict.fromkeys(("select", "reduce", "allocate_like"), (3,)),
    **dict.fromkeys(("math", "numpy"), (2, 3)),
    "assign": (2,),
    "transpose": range(1, 10),
}
"""Of the operations that are one instruction as they stand."""


class Translation:
    def __init__(self, trace: Trace, catalogue: Catalogue) -> None:
        self._trace, self._catalogue = trace, catalogue
        self.code = Code(trace.inputs)
        self.callbacks = callback_names(trace.settings.host_calls)
        self.events: list[dict[str, Any]] = []
        self._values: dict[Result, Any] = {}

    def variant(self, block: Block) -> list[Node]:
        self._values.clear()
        nodes: list[Node] = []
        with self.code.inside(nodes):
            self._block(block)
        return nodes

    def _block(self, block: Block) -> None:
        code = self.code
        for each in block:
            code.place = f"{self._trace.file.name}:{each.line}"
            if isinstance(each, Branch):
                sides = code.branch(self._operand(each.condition))
                for nodes, side in zip(sides, (each.then, each.otherwise), strict=True):
                    with code.inside(nodes):
                        self._block(side)
                continue
            arguments, keywords = self._operand((each.arguments, each.keywords))
            result = self._operation(
                dataclasses.replace(each, arguments=arguments, keywords=keywords)
            )
            if each.result:
                self._values[each.result] = result

    def _operand(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._operand(each) for key, each in value.items()}
        if isinstance(value, tuple | list):
            return type(value)(map(self._operand, value))
        return self._values[value] if isinstance(value, Result) else value

    def _operation(self, operation: Operation) -> Any:
        code = self.code
        match operation.name, operation.arguments:
            case "stencil", (str(name), str(), Input(), *_):
                if not (family := self._catalogue.family(name)):
                    raise BuildError(
                        f"{self._trace.file}: the step calls {name}, which is not built. Add it to"
                        " `stencils` in [tool.gt-aot], or take it out of `exclude`."
                    )
                return stencil_calls.call(code, family, operation)
            case "assume", (value, expected, *reason):
                code.add("assume", value, expected, text="".join(reason))
            case "assume_apart", (tuple(assigned), tuple(others)):
                code.add("assume_apart", *assigned, *others, detail=len(assigned))
            case "refuse", (str(reason),):
                code.add("refuse", text=reason)
            case "fail", (str(reason), str(kind)):
                code.add("fail", kind, text=reason)
            case "index", (tuple() as results, int(position)):
                return results[position]
            case "index", (array, *indices):
                letters = "".join(map(_letter, indices))
                parts = [x for each in indices if each not in (None, "...") for x in leaves(each)]
                return code.value("index", array, *parts, spelling=letters)
            case "allocate", (dtype, order, tuple() as names, *ends):
                spelling = "".join(f"{name}\0" for name in names)
                return code.value("allocate", dtype, order, *leaves(ends), spelling=spelling)
            case "call_function" | "call_method", (str(entry), str(source), callee, *given):
                code.place = source
                return self._callback(operation, entry, callee, given)
            case "store", (Input(link="attribute" | "item") as place, value):
                self._store(place, value, {"kind": "store", "place": place})
            case "result", (value,):
                self._store(code.inputs.follow(None, "result"), value, {"kind": "result"})
            case name, operands if len(operands) in _OPERAND_COUNTS.get(name, ()):
                code.written.update(inputs_behind(operands[0]) if name == "assign" else ())
                return code.value(name, *operands)
            case _:
                raise ValueError(f"line {operation.line} holds an unknown operation")
        return None

    def _callback(self, operation: Operation, entry: str, callee: Operand, given: list[Any]) -> Any:
        named = [*(("", each) for each in given), *operation.keywords.items()]
        flat = [(name, leaf) for name, value in named for leaf in leaves(value)]
        self.code.written.update(x for _, leaf in flat for x in inputs_behind(leaf))
        method = entry.rpartition(".")[2] if operation.name == "call_method" else None
        template = _template((callee, tuple(given), operation.keywords))
        self.events.append({"kind": "call", "method": method, "values": template})
        return self.code.value(
            "callback",
            callee,
            *(leaf for _, leaf in flat),
            detail=len(self.events) - 1,
            more=self._trace.settings.host_calls.index(entry),
            spelling="".join(f"{name}\0" for name, _ in flat),
        )

    def _store(self, place: Input, value: Any, event: dict[str, Any]) -> None:
        """Python assigns to its own objects, and a host's step to its copy of them."""
        self.events.append({**event, "values": _template(value)})
        self.code.add("event", *leaves(value), detail=len(self.events) - 1)
        self.code.add("store", place, value=value)


def callback_names(entries: Sequence[str]) -> list[str]:
    """The name of each function alone, where that tells them apart."""
    parts = [entry.replace(":", ".").removesuffix(".__call__").split(".") for entry in entries]
    counts = Counter(each[-1] for each in parts)
    return [".".join(each[-1 if counts[each[-1]] == 1 else -2 :]) for each in parts]


def leaves(value: Any) -> Iterator[Operand]:
    if isinstance(value, tuple | list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    else:
        yield value


def _template(value: Any) -> Any:
    """None stands for the next of its leaves."""
    if isinstance(value, dict):
        return ["dict", [*map(_template, value.values())], list(value)]
    is_sequence = isinstance(value, tuple | list)
    return [type(value).__name__, [*map(_template, value)]] if is_sequence else None


def _letter(index: Any) -> str:
    """For a slice, an ellipsis, a new axis and an integer."""
    if isinstance(index, tuple):
        _, _, _ = index
        return "s"
    return "e" if index == "..." else "n" if index is None else "i"
