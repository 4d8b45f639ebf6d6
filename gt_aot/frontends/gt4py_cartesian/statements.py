"""Builds the statements of one stage, for one point.

The meaning is that of GT4Py's `numpy` backend, where its backends differ.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from gt4py.cartesian.gtc import common, oir

from gt_aot.errors import StencilError
from gt_aot.frontends.gt4py_cartesian.stages import AXES, Node, Stage, dtype_of, is_else, readable
from gt_aot.frontends.gt4py_cartesian.varying_externals import EdgeOffset
from gt_aot.ir import intrinsics, linear, values
from gt_aot.ir.nodes import (
    Assign,
    Block,
    Body,
    Buffer,
    Const,
    Exit,
    Expr,
    If,
    Label,
    Load,
    Repeat,
    Statement,
    define,
)
from gt_aot.signature import DTYPES

Point = Mapping[str, Expr]
"""An integer for each of I, J and K."""


@dataclass(frozen=True)
class Storage:
    buffer: Buffer
    starts: Point
    """For each of its axes, the index of the domain's first point."""


@dataclass(frozen=True)
class Scope:
    fields: Mapping[str, Storage]
    scalars: Mapping[str, Expr]
    domain: Point
    externals: Mapping[str, Any] = field(default_factory=dict)
    """The scalars that stand for externals, each with the value that it was built with."""

    def position(self, bound: Node, axis: str) -> Expr:
        is_from_end = bound.level == common.LevelMarker.END
        return linear.add(self.domain[axis] if is_from_end else 0, int(bound.offset))


def of_stage(stage: Stage, scope: Scope, point: Point, line_of: Callable[[Node], int]) -> Body:
    builder = _Builder(scope, point, line_of)
    body = tuple(builder.block(stage.statements))
    zeros = (define(x, values.cast(x.dtype, linear.ZERO)) for x in builder.locals.values())
    return (*(each for pair in zeros for each in pair), *body)


class _Builder:
    def __init__(self, scope: Scope, point: Point, line_of: Callable[[Node], int]) -> None:
        self._scope, self._point, self._line_of = scope, point, line_of
        self.locals: dict[str, Load] = {}

    def block(self, nodes: list[Node]) -> Iterator[Statement]:
        for previous, node, following in zip([None, *nodes], nodes, [*nodes[1:], None]):  # noqa: B905
            if isinstance(node, oir.AssignStmt):
                place = self._place(node.left)
                yield Assign(
                    place,
                    values.cast(place.dtype, self._value(node.right)),
                    None,
                    self._line_of(node.left),
                )
            elif isinstance(node, oir.MaskStmt):
                if not is_else(node, previous):
                    otherwise = following.body if following and is_else(following, node) else []
                    condition = values.cast("bool", self._value(node.mask))
                    yield If(condition, (*self.block(node.body),), (*self.block(otherwise),))
            elif isinstance(node, oir.HorizontalRestriction):
                inside = values.apply("and", values.TRUE, *self._region(node.mask))
                yield If(inside, (*self.block(node.body),))
            elif isinstance(node, oir.While):
                done = Label("done")
                leave = If(values.apply("not", self._value(node.cond)), (Exit(done),))
                yield Block(done, (Repeat((leave, *self.block(node.body))),))
            else:
                raise _unsupported(node)

    def _region(self, mask: Node) -> Iterator[Expr]:
        for axis, interval in (("I", mask.i), ("J", mask.j)):
            for bound, test in ((interval.start, ">="), (interval.end, "<")):
                if bound is not None:
                    yield values.apply(test, self._point[axis], self._scope.position(bound, axis))
                    if isinstance(bound.offset, EdgeOffset):
                        yield self._scope.scalars[bound.offset.parameter]

    def _value(self, node: Node) -> Expr:
        dtype = dtype_of(node)
        if isinstance(node, oir.ScalarAccess) and node.name in self._scope.scalars:
            return values.cast(dtype, self._scope.scalars[node.name])
        if isinstance(node, oir.FieldAccess | oir.ScalarAccess):
            return self._place(node)
        if isinstance(node, oir.TernaryOp):
            return self._apply("select", node.cond, node.true_expr, node.false_expr)
        if isinstance(node, oir.Literal):
            is_external = node.value in self._scope.externals
            return (
                values.cast(dtype, self._scope.scalars[node.value])
                if is_external
                else _literal(node)
            )
        if isinstance(node, oir.Cast):
            return values.cast(dtype, self._value(node.expr))
        if isinstance(node, oir.IteratorAccess):
            return values.cast(dtype, self._point[node.name.value])
        if isinstance(node, oir.NativeFuncCall):
            if node.func.value in DTYPES:
                return values.cast(dtype, self._value(node.args[0]))
            if node.func == common.NativeFunction.POW:
                return values.cast(dtype, self._power(*node.args))
            return values.cast(dtype, self._apply(intrinsics.NAMES[node.func.value], *node.args))
        if isinstance(node, oir.UnaryOp):
            operator = {"+": None, "-": "negate"}.get(node.op.value, node.op.value)
            result = self._apply(operator, node.expr) if operator else self._value(node.expr)
        elif isinstance(node, oir.BinaryOp):
            result = self._apply(node.op.value, node.left, node.right)
        else:
            raise _unsupported(node)
        return values.cast(dtype, result) if dtype in ("int8", "int16") else result

    def _power(self, base: Node, exponent: Node) -> Expr:
        """While an external is the 2.0 or 0.5 that it was built as, it gives a product or root."""
        operator, scope = intrinsics.NAMES["pow"], self._scope
        operand, power = self._value(base), self._value(exponent)
        general = values.apply(operator, operand, power)
        if isinstance(power, Const) or not scope.externals:
            return general
        built = {name: values.literal(each) for name, each in scope.externals.items()}
        as_built = replace(scope, scalars={**scope.scalars, **built})
        usual = _Builder(as_built, self._point, self._line_of)._value(exponent)
        if not isinstance(usual, Const) or not float(4 * usual.value.real).is_integer():
            return general
        is_usual = values.apply("==", power, usual)
        return values.apply("select", is_usual, values.apply(operator, operand, usual), general)

    def _apply(self, operator: str, *operands: Node) -> Expr:
        return values.apply(operator, *map(self._value, operands))

    def _place(self, node: Node) -> Load:
        storage = self._scope.fields.get(node.name)
        if storage is None:
            if node.name not in self.locals:
                self.locals[node.name] = values.load(Buffer(readable(node.name), dtype_of(node)))
            return self.locals[node.name]
        indices = [self._index(node.offset, axis, storage) for axis in storage.starts]
        return values.load(storage.buffer, [*indices, *map(self._value, node.data_index)])

    def _index(self, offset: Node, axis: str, storage: Storage) -> Expr:
        start, position = storage.starts[axis], self._point[axis]
        if isinstance(offset, common.CartesianOffset):
            return linear.add(start, position, (offset.i, offset.j, offset.k)[AXES.index(axis)])
        if axis != "K":
            return linear.add(start, position)
        level = linear.add(start, linear.index(self._value(offset.k)))
        if isinstance(offset, common.VariableKOffset):
            level = linear.add(level, position)
        elif not offset.k.walk_values().if_isinstance(oir.FieldAccess).to_list():
            return level  # the guards check it
        last = linear.sub(storage.buffer.shape[len(storage.starts) - 1], 1)
        return linear.extreme("max", linear.extreme("min", level, last), 0)


def _literal(node: Node) -> Expr:
    if isinstance(node.value, common.BuiltInLiteral):
        return values.literal(node.value == common.BuiltInLiteral.TRUE)
    dtype = dtype_of(node)
    number = float(node.value) if "float" in dtype else np.dtype(dtype).type(node.value)
    return values.cast(dtype, values.literal(number))


def _unsupported(node: Node) -> StencilError:
    return StencilError(f"it holds GT4Py's {type(node).__name__}, which is not supported")
