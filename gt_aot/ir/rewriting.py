"""Rebuilds expressions and statements with some of their parts replaced."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from gt_aot.ir import linear, values
from gt_aot.ir.nodes import (
    Assign,
    Block,
    Body,
    Buffer,
    Declare,
    Exit,
    Expr,
    If,
    Label,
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

Rule = Callable[[Expr], Expr]


def rewrite(value: Expr, rule: Rule) -> Expr:
    """Applies the rule to every part, innermost first."""
    return rule(rewrite_children(value, rule))


def rewrite_children(value: Expr, rule: Rule) -> Expr:
    return with_children(value, [rewrite(child, rule) for child in value.children])


def with_children(value: Expr, children: list[Expr]) -> Expr:
    if all(new is old for new, old in zip(children, value.children, strict=True)):
        return value
    if isinstance(value, Load):
        parts, rank = tuple(map(linear.index, children)), len(value.index)
        return replace(value, index=parts[:rank], margins=parts[rank:])
    if isinstance(value, Sum):
        factors = (factor for _, factor in value.terms)
        return linear.combine([*zip(children, factors, strict=True), (value.constant, 1)])
    assert isinstance(value, Op)
    return values.cast(
        value.dtype, children[0] if value.name == "cast" else values.apply(value.name, *children)
    )


def substitute(value: Expr, replacements: Mapping[Var, Expr]) -> Expr:
    if value.variables.isdisjoint(replacements):
        return value
    return rewrite(value, substitution(replacements))


def substitution(replacements: Mapping[Var, Expr]) -> Rule:
    return lambda part: replacements.get(part, part) if isinstance(part, Var) else part


def with_bodies(statement: Statement, change: Callable[[Body], Iterable[Statement]]) -> Statement:
    """The statement with each of its bodies changed. It is the same object if none did."""
    return replace_bodies(statement, [tuple(change(body)) for body in statement.bodies])


def replace_bodies(statement: Statement, bodies: list[Body]) -> Statement:
    if tuple(bodies) == statement.bodies:
        return statement
    if isinstance(statement, If):
        return replace(statement, then=bodies[0], otherwise=bodies[1])
    assert isinstance(statement, (Loop, Repeat, Block, Launch))
    return replace(statement, body=bodies[0])


def with_expressions(statement: Statement, read: Rule, target: Rule | None = None) -> Statement:
    """Rewrites what the statement itself reads, and with `target` the places that it writes."""

    def place(load: Expr) -> Load:
        inner = rewrite_children(load, read)
        moved = target(inner) if target else inner
        assert isinstance(moved, Load)
        return moved

    if isinstance(statement, Assign):
        to, value = place(statement.target), rewrite(statement.value, read)
        if to is statement.target and value is statement.value:
            return statement
        return replace(statement, target=to, value=values.cast(statement.value.dtype, value))
    if isinstance(statement, Loop):
        count = linear.index(rewrite(statement.count, read))
        return statement if count == statement.count else replace(statement, count=count)
    if isinstance(statement, If):
        test = rewrite(statement.condition, read)
        return statement if test is statement.condition else replace(statement, condition=test)
    if isinstance(statement, Declare) and statement.shape:
        shape = tuple(linear.index(rewrite(extent, read)) for extent in statement.shape)
        return replace(statement, shape=shape)
    if isinstance(statement, Prefetch):
        return Prefetch(place(statement.place))
    if isinstance(statement, Native):
        bindings = tuple(
            replace(each, to=rewrite(each.to, read) if each.form == "value" else place(each.to))
            for each in statement.bindings
        )
        return replace(statement, bindings=bindings)
    return statement


def rewrite_body(body: Body, rule: Rule) -> Body:
    """Applies the rule to all that the body reads and writes, at any depth."""
    return tuple(
        with_bodies(with_expressions(each, rule, rule), lambda inner: rewrite_body(inner, rule))
        for each in body
    )


def innermost_first(body: Body, change: Callable[[Body], Iterable[Statement]]) -> Body:
    """Changes every body, those inside before those around them."""
    inner = tuple(with_bodies(each, lambda b: innermost_first(b, change)) for each in body)
    return tuple(change(inner))


def relocate(body: Body, buffer: Buffer, move: Callable[[Load], Load]) -> Body:
    """Sends every access to the buffer elsewhere."""

    def rule(part: Expr) -> Expr:
        return move(part) if isinstance(part, Load) and part.buffer is buffer else part

    return tuple(
        with_bodies(with_expressions(each, rule, rule), lambda b: relocate(b, buffer, move))
        if buffer in each.accesses
        else each
        for each in body
    )


def on_copies(body: Body, scalars: Iterable[Buffer]) -> Body:
    """The body, working on copies of the scalars, which it takes first and hands back last."""
    copies = {each: values.load(each.twin()) for each in scalars}
    written, first, last = whole(body).written, list[Statement](), list[Statement]()
    for scalar, copy in copies.items():
        first.append(Declare(copy.buffer))
        if not starts_by_writing(body, scalar):
            first.append(Assign(copy, values.load(scalar)))
        if scalar in written:
            last.append(Assign(values.load(scalar), copy))
    body = rewrite_body(body, lambda x: copies.get(x.buffer, x) if isinstance(x, Load) else x)
    return (*first, *body, *last)


def starts_by_writing(body: Body, scalar: Buffer) -> bool:
    """Whether it surely writes the scalar, and before any read."""
    for each in body:
        if scalar in each.accesses:
            is_read = any(x.buffer is scalar for value in each.expressions for x in value.loads)
            writes = all(starts_by_writing(inner, scalar) for inner in each.bodies)
            return writes and not is_read and isinstance(each, Assign | If)
    return False


def instantiate(body: Body, replacements: Mapping[Var, Expr]) -> Body:
    """A copy of a body, with temporaries, counters and labels of its own."""
    counters = dict(replacements)
    buffers: dict[Buffer, Buffer] = {}
    labels: dict[Label, Label] = {}

    def rule(part: Expr) -> Expr:
        if isinstance(part, Load) and part.buffer in buffers:
            return replace(part, buffer=buffers[part.buffer])
        return counters.get(part, part) if isinstance(part, Var) else part

    def copy(statement: Statement) -> Statement:
        if isinstance(statement, Declare):
            buffers[statement.buffer] = twin = statement.buffer.twin()
            twin.shape = tuple(linear.index(substitute(x, replacements)) for x in twin.shape)
            statement = replace(statement, buffer=twin)
        elif isinstance(statement, Loop):
            counters[statement.counter] = fresh = Var("int64", statement.counter.name)
            statement = replace(statement, counter=fresh)
        elif isinstance(statement, Block):
            labels[statement.label] = label = Label(statement.label.name)
            statement = replace(statement, label=label)
        elif isinstance(statement, Exit):
            statement = Exit(labels.get(statement.label, statement.label))
        return with_bodies(with_expressions(statement, rule, rule), lambda b: map(copy, b))

    return tuple(map(copy, body))
