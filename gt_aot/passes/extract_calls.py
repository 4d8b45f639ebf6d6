"""Gives each call of an elementary function a statement of its own, for `distribute_loops`.

Equal calls become one, and powers of one base stand together, since they share its logarithm. A
call that only one side of a choice needs moves there, and the choice becomes an `if`. Each side of
an `if` around calls works on scalars of its own, and hands them over at its end.

Before:

    a: argument(float64[N])
    for i in parallel(N):
        a[i] = portable_pow(a[i], 0.3) + portable_pow(a[i], 0.7) * portable_pow(a[i], 0.3)

After:

    a: argument(float64[N])
    for i in parallel(N):
        x: float64
        x = a[i]
        y: float64
        y = portable_pow(x, 0.3)
        y_2: float64
        y_2 = portable_pow(x, 0.7)
        a[i] = y + y_2 * y
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gt_aot.ir import dependence, values
from gt_aot.ir.intrinsics import is_portable
from gt_aot.ir.nodes import (
    Assign,
    Body,
    Buffer,
    Declare,
    Expr,
    If,
    Load,
    Loop,
    Op,
    Statement,
    define,
    walk,
    whole,
)
from gt_aot.ir.rewriting import innermost_first, on_copies, starts_by_writing, with_children
from gt_aot.passes.distribute_loops import is_candidate, why_illegal
from gt_aot.passes.forward_substitute import substituted
from gt_aot.passes.pipeline import Context


def extract_calls(body: Body, context: Context) -> Body:
    def extract(statements: Body) -> Iterator[Statement]:
        for each in statements:
            if not (isinstance(each, Loop) and is_candidate(each) and _has_calls(each.body, each)):
                yield each
            elif reason := why_illegal(each):
                context.decline(reason, each)
                yield each
            else:
                yield _extracted(each)

    return innermost_first(body, extract)


def _extracted(loop: Loop) -> Loop:
    lazy = substituted(loop.body, loop.declared, lambda value: _calls(value, loop))
    return replace(loop, body=_Block(loop, {}).extracted(lazy))


def _calls(value: Expr, loop: Loop) -> bool:
    """A call that is the same at every point is the compiler's to hoist."""
    if isinstance(value, Op) and is_portable(value.name):
        return not dependence.is_invariant(value, loop)
    return any(_calls(each, loop) for each in value.children)


def _has_calls(body: Body, loop: Loop) -> bool:
    return any(_calls(x, loop) for each in walk(body) for x in each.expressions)


class _Block:
    def __init__(self, loop: Loop, known: dict[Expr, Load]) -> None:
        self._loop, self._known = loop, dict(known)
        self._results: set[Buffer] = set()
        self._runs: list[list[Statement]] = []
        self._bases: dict[Expr, tuple[Load, list[Statement]]] = {}
        """For each base of a power: the scalar that holds it, and the run of its powers."""

    def extracted(self, body: Body) -> Body:
        for each in body:
            self._add(each)
        return tuple(each for run in self._runs for each in run)

    def _add(self, statement: Statement) -> None:
        if isinstance(statement, Assign):
            target = self._value(statement.target)
            assert isinstance(target, Load)
            self._runs.append(
                [replace(statement, target=target, value=self._value(statement.value))]
            )
        elif isinstance(statement, If):
            self._branch(replace(statement, condition=self._value(statement.condition)))
        else:
            self._runs.append([statement])
        self._forget(statement.written)

    def _forget(self, written: frozenset[Buffer]) -> None:
        to_argument = any(each.role == "argument" for each in written)

        def holds(value: Expr) -> bool:
            read = (each.buffer for each in value.loads)
            return not any(x in written or (to_argument and x.role == "argument") for x in read)

        if written:
            self._known = {key: each for key, each in self._known.items() if holds(key)}
            self._bases = {key: each for key, each in self._bases.items() if holds(key)}

    def _branch(self, branch: If) -> None:
        if any(_has_calls(each, self._loop) for each in branch.bodies):
            sides = [_Block(self._loop, self._known).extracted(each) for each in branch.bodies]
            for own, other in (sides, sides[::-1]):
                if _is_default(own, other, branch.condition):
                    self._runs.append([*own])
                    sides[sides.index(own)] = ()
            then, otherwise = map(_on_own_scalars, sides) if branch.condition.loads else sides
            branch = replace(branch, then=then, otherwise=otherwise)
        self._runs.append([branch])

    def _value(self, value: Expr) -> Expr:
        if not _calls(value, self._loop):
            return value
        if value in self._known:
            return self._known[value]
        if isinstance(value, Op) and value.name in ("select", "and", "or"):
            first, *lazy = value.arguments
            if any(_calls(each, self._loop) for each in lazy):
                return self._choice(value.name, first, lazy)
        if isinstance(value, Op) and is_portable(value.name):
            self._known[value] = result = self._call(value)
            return result
        return with_children(value, list(map(self._value, value.children)))

    def _choice(self, operator: str, condition: Expr, lazy: list[Expr]) -> Load:
        if operator != "select":
            rest = values.apply(operator, *lazy)
            lazy = [rest, values.FALSE] if operator == "and" else [values.TRUE, rest]
        chosen = values.load(Buffer("chosen", lazy[0].dtype))
        self._runs.append([Declare(chosen.buffer)])
        then, otherwise = ((Assign(chosen, values.cast(chosen.dtype, x)),) for x in lazy)
        self._branch(If(self._value(condition), then, otherwise))
        return chosen

    def _call(self, call: Op) -> Load:
        result = values.load(Buffer("y", call.dtype))
        self._results.add(result.buffer)
        base, exponent = call.arguments[0], call.arguments[-1]
        if call.name == "portable_pow" and not exponent.loads and self._is_uniform(exponent):
            if base not in self._bases:
                self._bases[base] = (self._held(base), [])
                self._runs.append(self._bases[base][1])
            held, run = self._bases[base]
            run += define(result, replace(call, arguments=(held, exponent)))
        else:
            operands = tuple(map(self._held, call.arguments))
            self._runs.append([*define(result, replace(call, arguments=operands))])
        return result

    def _is_uniform(self, value: Expr) -> bool:
        return dependence.is_invariant(value, self._loop)

    def _held(self, value: Expr) -> Load:
        value = self._value(value)
        if isinstance(value, Load) and value.buffer in self._results:
            return value
        scalar = values.load(Buffer("x", value.dtype))
        self._runs.append([*define(scalar, value)])
        return scalar


def _on_own_scalars(side: Body) -> Body:
    """A side runs on a list of its points, and a store through that list does not vectorise."""
    inside = whole(side)
    outer = (
        buffer
        for buffer, accesses in inside.accesses.items()
        if buffer.is_scalar
        and buffer in inside.written - inside.declared
        and not any(each.updates for each in accesses)
    )
    return on_copies(side, outer)


def _is_default(side: Body, other: Body, condition: Expr) -> bool:
    """Whether it only copies to scalars, and may do so at every point. It then needs no list."""
    return bool(condition.loads) and all(
        isinstance(each, Assign)
        and not (each.combine or each.value.children or each.target.index)
        and each.target not in condition.loads
        and starts_by_writing(other, each.target.buffer)
        for each in side
    )
