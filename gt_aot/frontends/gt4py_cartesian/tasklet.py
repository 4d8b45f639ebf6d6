"""Writes the statements of one stage as the Python code of a tasklet.

The meaning is that of GT4Py's `numpy` backend, where its backends differ.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from gt4py.cartesian.gtc import common, oir

from gt_aot.errors import StencilError
from gt_aot.frontends.gt4py_cartesian.stages import AXES, Node, Stage, dtype_of

POINT = {"I": "__i", "J": "__j", "K": "__k"}

_FUNCTIONS = {"round": "nearbyint", "round_away_from_zero": "dace.math.round", "gamma": "tgamma"}
_NARROW = ("int8", "int16")


@dataclass(frozen=True)
class Storage:
    """Where a field or a scalar lies in the SDFG."""

    container: str
    starts: Mapping[str, str]
    """For each of its axes, the index of the domain's first point."""
    levels: str = ""
    """Its extent along K."""


class Tasklet:
    def __init__(
        self, stage: Stage, storage: Mapping[str, Storage], domain: Mapping[str, str]
    ) -> None:
        self._storage, self._domain = storage, domain
        self._locals: dict[str, tuple[str, str]] = {}
        self.inputs: dict[str, str] = {}
        """The container behind each connector."""
        self.outputs: dict[str, str] = {}
        body = list(self._block(stage.statements, ""))
        declarations = (f"{name}: dace.{dtype}" for name, dtype in self._locals.values())
        self.code = "\n".join((*declarations, *body))

    def _block(self, statements: list[Node], indent: str) -> Iterator[str]:
        if not statements:
            yield f"{indent}pass"
        for previous, node in zip([None, *statements], statements, strict=False):
            if isinstance(node, oir.AssignStmt):
                yield f"{indent}{self._place(node.left, self.outputs)} = {self._value(node.right)}"
                continue
            if _is_else(node, previous):
                yield f"{indent}else:"
            elif isinstance(node, oir.MaskStmt):
                yield f"{indent}if {self._value(node.mask)}:"
            elif isinstance(node, oir.HorizontalRestriction):
                yield f"{indent}if {' and '.join(self._region(node.mask)) or True}:"
            elif isinstance(node, oir.While):
                yield f"{indent}while {self._value(node.cond)}:"
            else:
                raise _unsupported(node)
            yield from self._block(node.body, f"{indent}    ")

    def _region(self, mask: Node) -> Iterator[str]:
        for axis, interval in (("I", mask.i), ("J", mask.j)):
            for bound, test in ((interval.start, ">="), (interval.end, "<")):
                if bound is not None:
                    yield f"{POINT[axis]} {test} {position(bound, self._domain[axis])}"

    def _value(self, node: Node) -> str:
        if isinstance(node, oir.FieldAccess | oir.ScalarAccess):
            return self._place(node, self.inputs)
        if isinstance(node, oir.TernaryOp):
            then, otherwise = self._value(node.true_expr), self._value(node.false_expr)
            return f"({then} if {self._value(node.cond)} else {otherwise})"
        if isinstance(node, oir.Literal):
            if isinstance(node.value, common.BuiltInLiteral):
                return str(node.value == common.BuiltInLiteral.TRUE)
            return _as(node, node.value)
        if isinstance(node, oir.Cast):
            return _as(node, self._value(node.expr))
        if isinstance(node, oir.IteratorAccess):
            return _as(node, POINT[node.name.value])
        if isinstance(node, oir.NativeFuncCall):
            function = _FUNCTIONS.get(node.func.value, node.func.value)
            return _as(node, f"{function}({', '.join(map(self._value, node.args))})")
        if isinstance(node, oir.UnaryOp):
            text = f"({node.op.value} {self._value(node.expr)})"
        elif isinstance(node, oir.BinaryOp):
            text = f"({self._value(node.left)} {node.op.value} {self._value(node.right)})"
        else:
            raise _unsupported(node)
        return _as(node, text) if dtype_of(node) in _NARROW else text

    def _place(self, node: Node, connectors: dict[str, str]) -> str:
        storage = self._storage.get(node.name)
        if storage is None:
            local = (f"{readable(node.name)}_{len(self._locals)}", dtype_of(node))
            return self._locals.setdefault(node.name, local)[0]
        connector = f"__{'out' if connectors is self.outputs else 'in'}_{storage.container}"
        connectors[connector] = storage.container
        if isinstance(node, oir.ScalarAccess):
            return _as(node, connector)
        indices = [self._index(node.offset, axis, storage) for axis in storage.starts]
        return f"{connector}[{', '.join([*indices, *map(self._value, node.data_index)])}]"

    def _index(self, offset: Node, axis: str, storage: Storage) -> str:
        start = storage.starts[axis]
        if isinstance(offset, common.CartesianOffset):
            return f"{start} + {POINT[axis]} + {(offset.i, offset.j, offset.k)[AXES.index(axis)]}"
        if axis != "K":
            return f"{start} + {POINT[axis]}"
        level = f"{start} + dace.int64({self._value(offset.k)})"
        if isinstance(offset, common.VariableKOffset):
            level += f" + {POINT[axis]}"
        elif not offset.k.walk_values().if_isinstance(oir.FieldAccess).to_list():
            return level  # the guards check it
        return f"max(min({level}, {storage.levels} - 1), 0)"


def position(bound: Node, size: str) -> str:
    return (
        f"{size} + {bound.offset}" if bound.level == common.LevelMarker.END else f"{bound.offset}"
    )


def readable(name: str) -> str:
    """Without the parts that GT4Py makes of addresses and hashes, which differ from run to run."""
    stem = name.partition("__")[0].rstrip("0123456789_")
    return f"{stem}_" if stem.isascii() and stem[:1].isalpha() else "value_"


def _is_else(node: Node, previous: Node) -> bool:
    """GT4Py writes both branches as masks. Its mask is one node, and no branch assigns to it."""
    return (
        isinstance(node, oir.MaskStmt)
        and isinstance(previous, oir.MaskStmt)
        and isinstance(node.mask, oir.UnaryOp)
        and node.mask.op == common.UnaryOperator.NOT
        and node.mask.expr is previous.mask
    )


def _as(node: Node, text: str) -> str:
    return f"dace.{dtype_of(node)}({text})"


def _unsupported(node: Node) -> StencilError:
    return StencilError(f"it holds GT4Py's {type(node).__name__}, which is not supported")
