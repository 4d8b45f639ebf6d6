"""Forward substitution: a scalar that is set once and read once moves into its reader.

That also puts a read behind the test of its index, as in `a[i - 1] if i > 0 else 0.0`, where the
source worked it out beforehand.

Before:

    a: argument(float64[N])
    b: argument(float64[N])
    for i in parallel(N):
        left: float64
        left = a[i - 1]
        b[i] = left if i > 0 else 0.0

After:

    a: argument(float64[N])
    b: argument(float64[N])
    for i in parallel(N):
        left: float64
        b[i] = a[i - 1] if i > 0 else 0.0
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container

from gt_aot.ir.nodes import Assign, Body, Buffer, Expr, If, Load, Op, Statement, walk, whole
from gt_aot.ir.rewriting import innermost_first, with_expressions
from gt_aot.passes.pipeline import Context

_DEEPEST = 24
"""Of an expression. Deeper ones are hard to read, and make every later pass recurse further."""


def forward_substitute(body: Body, context: Context) -> Body:
    return substituted(body, whole(body).declared, lambda _: False)


def substituted(body: Body, own: Container[Buffer], is_costly: Callable[[Expr], bool]) -> Body:
    """Of the scalars in `own`. What `is_costly` also moves behind a condition on data."""
    uses: Counter[tuple[Buffer, bool]] = Counter()
    for statement in walk(body):
        uses.update((load.buffer, False) for each in statement.expressions for load in each.loads)
        uses.update((store.place.buffer, True) for store in statement.stores)
    once = {b for b, _ in uses if b.is_scalar and b in own and uses[b, True] == uses[b, False] == 1}
    return innermost_first(body, lambda inner: _fold(inner, once, is_costly))


def _fold(body: Body, once: set[Buffer], is_costly: Callable[[Expr], bool]) -> Body:
    result: list[Statement | None] = []
    waiting: dict[Buffer, tuple[int, Expr]] = {}
    for original in body:
        statement = original
        if isinstance(statement, (Assign, If)):
            reached = [load for each in statement.expressions for load in _foldable(each)]
            read = (load for each in statement.expressions for load in each.loads)
            reached += (x for x in read if x.buffer in waiting and is_costly(waiting[x.buffer][1]))
            taken = {x.buffer: waiting.pop(x.buffer) for x in reached if x.buffer in waiting}
            for position, _ in taken.values():
                result[position] = None
            statement = _with_values(statement, {b: value for b, (_, value) in taken.items()})
        for buffer, (_, value) in list(waiting.items()):
            if any(_may_change(load.buffer, statement) for load in value.loads):
                del waiting[buffer]
        if (
            isinstance(statement, Assign)
            and statement.target.buffer in once
            and _is_legal(statement)
            and _is_profitable(statement)
        ):
            waiting[statement.target.buffer] = (len(result), statement.value)
        result.append(statement)
    return tuple(each for each in result if each is not None)


def _is_legal(definition: Assign) -> bool:
    return not definition.combine and definition.target not in definition.value.loads


def _is_profitable(definition: Assign) -> bool:
    return _depth(definition.value) < _DEEPEST


def _may_change(buffer: Buffer, statement: Statement) -> bool:
    """An input may be the same view as an output, so its reads stay in front of the stores."""
    if buffer.role != "argument":
        return buffer in statement.written
    return any(each.role == "argument" and each.dtype == buffer.dtype for each in statement.written)


def _with_values(statement: Statement, folded: dict[Buffer, Expr]) -> Statement:
    if not folded:
        return statement
    return with_expressions(
        statement, lambda x: folded.get(x.buffer, x) if isinstance(x, Load) else x
    )


def _foldable(value: Expr) -> list[Load]:
    """Work behind a condition on data stays in front of it, where it is easier to vectorise."""
    children = value.children
    if (
        isinstance(value, Op)
        and value.name in ("select", "and", "or")
        and not _tests_index(children[0])
    ):
        children = children[:1]
    found = [load for child in children for load in _foldable(child)]
    return [*found, value] if isinstance(value, Load) else found


def _tests_index(condition: Expr) -> bool:
    if isinstance(condition, Op) and condition.name in ("and", "or", "not"):
        return any(map(_tests_index, condition.arguments))
    return not condition.loads


def _depth(value: Expr) -> int:
    return 1 + max(map(_depth, value.children), default=0)
