"""Python's expressions."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Sequence

from . import arithmetic, calls, containers, objects, statements, variables
from .state import State
from .values import (
    Formatted,
    Frame,
    Generator,
    Inherited,
    Input,
    Place,
    Untraceable,
    Value,
    is_constant,
)


@functools.singledispatch
def evaluate(node: ast.expr, state: State, frame: Frame) -> Value:
    raise Untraceable(f"`{ast.unparse(node)}` is not traced")


def test(node: ast.expr, state: State, frame: Frame) -> Value:
    """A truth value, or a symbol of one."""
    if isinstance(node, ast.BoolOp):
        return _short_circuit(node.op, node.values, state, frame, test)
    return arithmetic.truth(state, evaluate(node, state, frame))


def _all(nodes: Sequence[ast.expr], state: State, frame: Frame) -> list[Value]:
    found = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            found += containers.items(state, evaluate(node.value, state, frame))
        else:
            found.append(evaluate(node, state, frame))
    return found


@evaluate.register(ast.Constant)
def _(node: ast.Constant, state: State, frame: Frame) -> Value:
    if not is_constant(node.value) and node.value is not ...:
        raise Untraceable(f"a step has no {type(node.value).__name__} values")
    return node.value


@evaluate.register(ast.Name)
def _(node: ast.Name, state: State, frame: Frame) -> Value:
    return variables.read(state, frame, node.id)


@evaluate.register(ast.NamedExpr)
def _(node: ast.NamedExpr, state: State, frame: Frame) -> Value:
    value = evaluate(node.value, state, frame)
    while frame.outer and (frame, statements.EXIT) not in state.heap:  # of a comprehension
        frame = frame.outer
    variables.write(state, frame, node.target.id, value)
    return value


@evaluate.register(ast.Attribute)
def _(node: ast.Attribute, state: State, frame: Frame) -> Value:
    return objects.get(state, evaluate(node.value, state, frame), node.attr)


@evaluate.register(ast.Subscript)
def _(node: ast.Subscript, state: State, frame: Frame) -> Value:
    return containers.get(state, *_all([node.value, node.slice], state, frame))


@evaluate.register(ast.Slice)
def _(node: ast.Slice, state: State, frame: Frame) -> Value:
    parts = (node.lower, node.upper, node.step)
    return slice(*(evaluate(each, state, frame) if each else None for each in parts))


@evaluate.register(ast.Tuple)
def _(node: ast.Tuple, state: State, frame: Frame) -> Value:
    return tuple(_all(node.elts, state, frame))


@evaluate.register(ast.List)
def _(node: ast.List, state: State, frame: Frame) -> Value:
    return containers.new(state, list, tuple(_all(node.elts, state, frame)))


@evaluate.register(ast.Dict)
def _(node: ast.Dict, state: State, frame: Frame) -> Value:
    made = containers.new(state, dict, {})
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            containers.update(state, made, evaluate(value, state, frame))
        else:
            containers.assign(state, made, *_all([key, value], state, frame))
    return made


@evaluate.register(ast.JoinedStr)
def _(node: ast.JoinedStr, state: State, frame: Frame) -> Value:
    def part(each: ast.expr) -> str | tuple[Value, int, Value]:
        if not isinstance(each, ast.FormattedValue):
            return str(evaluate(each, state, frame))
        value = evaluate(each.value, state, frame)
        form = evaluate(each.format_spec, state, frame) if each.format_spec else ""
        return value, each.conversion, form

    return Formatted([part(each) for each in node.values])


@evaluate.register(ast.UnaryOp)
def _(node: ast.UnaryOp, state: State, frame: Frame) -> Value:
    if isinstance(node.op, ast.Not):
        return arithmetic.negation(state, test(node.operand, state, frame))
    name = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}[type(node.op)]
    return arithmetic.apply(state, name, evaluate(node.operand, state, frame))


@evaluate.register(ast.BinOp)
def _(node: ast.BinOp, state: State, frame: Frame) -> Value:
    work = functools.partial(arithmetic.binary, state, node.op)
    return state.spread(work, *_all([node.left, node.right], state, frame))


@evaluate.register(ast.BoolOp)
def _(node: ast.BoolOp, state: State, frame: Frame) -> Value:
    return _short_circuit(node.op, node.values, state, frame, evaluate)


def _short_circuit(
    operator: ast.boolop,
    nodes: list[ast.expr],
    state: State,
    frame: Frame,
    read: Callable[[ast.expr, State, Frame], Value],
) -> Value:
    first = read(nodes[0], state, frame)
    if len(nodes) == 1:
        return first
    is_and = isinstance(operator, ast.And)
    sides = (
        lambda: _short_circuit(operator, nodes[1:], state, frame, read),
        lambda: (not is_and) if read is test else first,
    )
    return state.branch(arithmetic.truth(state, first), *sides[:: 1 if is_and else -1])


@evaluate.register(ast.Compare)
def _(node: ast.Compare, state: State, frame: Frame) -> Value:
    def from_link(at: int, left: Value) -> Value:
        other = node.comparators[at]
        if isinstance(other, ast.Set) and isinstance(node.ops[at], ast.In | ast.NotIn):
            right = tuple(_all(other.elts, state, frame))
        else:
            right = evaluate(other, state, frame)
        result = arithmetic.compare(state, node.ops[at], left, right)
        if at + 1 == len(node.ops):
            return result
        holds = arithmetic.truth(state, result)
        return state.branch(holds, lambda: from_link(at + 1, right), lambda: result)

    return from_link(0, evaluate(node.left, state, frame))


@evaluate.register(ast.IfExp)
def _(node: ast.IfExp, state: State, frame: Frame) -> Value:
    sides = (functools.partial(evaluate, x, state, frame) for x in (node.body, node.orelse))
    return state.branch(test(node.test, state, frame), *sides)


@evaluate.register(ast.Lambda)
def _(node: ast.Lambda, state: State, frame: Frame) -> Value:
    return calls.close_over(state, frame, node)


@evaluate.register(ast.Call)
def _(node: ast.Call, state: State, frame: Frame) -> Value:
    if isinstance(node.func, ast.Name) and node.func.id == "super" and not node.args:
        return _inherited(state, frame)
    function = evaluate(node.func, state, frame)
    arguments = _all(node.args, state, frame)
    keywords: dict[str, Value] = {}
    for each in node.keywords:
        value = evaluate(each.value, state, frame)
        keywords.update({each.arg: value} if each.arg else containers.pairs(state, value))
    state.place = Place(frame.file, node.lineno)
    return calls.call(state, function, arguments, keywords)


def _inherited(state: State, frame: Frame) -> Inherited:
    instance, after = frame.first_argument, variables.read(state, frame, "__class__")
    owner = instance if isinstance(instance, Input) else instance.kind
    return Inherited(instance, state.follow(after, "inherited_by", owner))


@evaluate.register(ast.Yield)
def _(node: ast.Yield, state: State, frame: Frame) -> Value:
    assert frame.on_yield
    frame.on_yield(evaluate(node.value, state, frame) if node.value else None)


@evaluate.register(ast.YieldFrom)
def _(node: ast.YieldFrom, state: State, frame: Frame) -> Value:
    assert frame.on_yield
    is_over = functools.partial(statements.has_exit, state, frame, "return")
    containers.for_each(state, evaluate(node.value, state, frame), frame.on_yield, is_over)


@evaluate.register(ast.GeneratorExp)
def _(node: ast.GeneratorExp, state: State, frame: Frame) -> Value:
    return _comprehension([node.elt], node.generators, state, frame)


@evaluate.register(ast.ListComp)
def _(node: ast.ListComp, state: State, frame: Frame) -> Value:
    made = containers.new(state, list, ())
    containers.extend(state, made, _comprehension([node.elt], node.generators, state, frame))
    return made


@evaluate.register(ast.DictComp)
def _(node: ast.DictComp, state: State, frame: Frame) -> Value:
    made = containers.new(state, dict, {})
    pairs = _comprehension([node.key, node.value], node.generators, state, frame)
    containers.update(state, made, pairs)
    return made


def _comprehension(
    elements: list[ast.expr], clauses: list[ast.comprehension], state: State, outer: Frame
) -> Generator:
    first = evaluate(clauses[0].iter, state, outer)

    def run(consume: Callable[[Value], None], is_over: Callable[[], Value]) -> None:
        frame = variables.new_frame(state, Frame(outer.module, outer.file, outer=outer))

        def loop(at: int) -> None:
            if at == len(clauses):
                parts = _all(elements, state, frame)
                consume(tuple(parts) if parts[1:] else parts[0])
                return

            def one_pass(item: Value) -> None:
                statements.assign(state, frame, clauses[at].target, item)
                holds = _short_circuit(
                    ast.And(), [ast.Constant(True), *clauses[at].ifs], state, frame, test
                )
                state.branch(holds, lambda: loop(at + 1))

            items = evaluate(clauses[at].iter, state, frame) if at else first
            containers.for_each(state, items, one_pass, is_over)

        loop(0)

    return Generator(run)
