"""Python's statements.

`return`, `break` and `continue` set a frame's `EXIT`. What follows is traced under a branch on it,
so an early exit adds one branch, and not a copy of the rest.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Sequence
from typing import Any

from . import arithmetic, arrays, calls, containers, expressions, objects, variables
from .state import RESULT, State
from .values import (
    UNDEFINED,
    Frame,
    Generator,
    Input,
    Library,
    Local,
    Place,
    Raised,
    Symbol,
    Untraceable,
    Value,
    sample_of,
)

EXIT = "(exit)"


def run(state: State, frame: Frame, block: Sequence[ast.stmt]) -> None:
    for node in block:
        state.count_statement()
        state.place = Place(frame.file, node.lineno)
        if state.heap[frame, EXIT] == "":
            _execute(node, state, frame)
        elif isinstance(state.heap[frame, EXIT], str):
            return
        else:
            rest = block[block.index(node) :]
            _unless_exited(state, frame, functools.partial(run, state, frame, rest))
            return


def has_exit(state: State, frame: Frame, *kinds: str) -> Value:
    return state.each(state.heap[frame, EXIT], lambda each: each in kinds)


def _unless_exited(state: State, frame: Frame, work: Callable[[], object]) -> None:
    def go_on() -> None:
        state.heap[frame, EXIT] = ""
        work()

    state.branch(has_exit(state, frame, ""), go_on)


def _resume_after(state: State, frame: Frame, kind: str) -> None:
    state.heap[frame, EXIT] = state.each(state.heap[frame, EXIT], lambda x: "" if x == kind else x)


@functools.singledispatch
def _execute(node: ast.stmt, state: State, frame: Frame) -> None:
    raise Untraceable(f"`{ast.unparse(node).splitlines()[0]}` is not traced")


@_execute.register(ast.Pass)
def _(node: ast.Pass, state: State, frame: Frame) -> None:
    pass


@_execute.register(ast.Expr)
def _(node: ast.Expr, state: State, frame: Frame) -> None:
    expressions.evaluate(node.value, state, frame)


@_execute.register(ast.Assign)
def _(node: ast.Assign, state: State, frame: Frame) -> None:
    value = expressions.evaluate(node.value, state, frame)
    for target in node.targets:
        assign(state, frame, target, value)


@_execute.register(ast.AnnAssign)
def _(node: ast.AnnAssign, state: State, frame: Frame) -> None:
    if node.value:
        assign(state, frame, node.target, expressions.evaluate(node.value, state, frame))


@_execute.register(ast.AugAssign)
def _(node: ast.AugAssign, state: State, frame: Frame) -> None:
    target = node.target
    read: Callable[[], Value]
    write: Callable[[Value], object]
    if isinstance(target, ast.Name):
        read = functools.partial(variables.read, state, frame, target.id)
        write = functools.partial(variables.write, state, frame, target.id)
    elif isinstance(target, ast.Attribute):
        owner = expressions.evaluate(target.value, state, frame)
        read = functools.partial(objects.get, state, owner, target.attr)
        write = functools.partial(objects.assign, state, owner, target.attr)
    else:
        both = [expressions.evaluate(x, state, frame) for x in (target.value, target.slice)]
        read = functools.partial(containers.get, state, *both)
        write = functools.partial(containers.assign, state, *both)

    def update(old: Value, other: Value) -> Value:
        if isinstance(old, Local) and old.kind is list and isinstance(node.op, ast.Add):
            calls.call(state, objects.get(state, old, "extend"), [other])
            return old
        if isinstance(old, Local) or isinstance(sample_of(old), list | dict):
            raise Untraceable(f"`{ast.unparse(node)}` changes a container in place")
        new = arithmetic.binary(state, node.op, old, other)
        return arrays.updated(state, old, new) if isinstance(old, Symbol) else new

    write(state.spread(update, read(), expressions.evaluate(node.value, state, frame)))


def assign(state: State, frame: Frame, target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Name):
        variables.write(state, frame, target.id, value)
    elif isinstance(target, ast.Attribute):
        objects.assign(state, expressions.evaluate(target.value, state, frame), target.attr, value)
    elif isinstance(target, ast.Subscript):
        owner, key = (expressions.evaluate(x, state, frame) for x in (target.value, target.slice))
        containers.assign(state, owner, key, value)
    else:
        assert isinstance(target, ast.Tuple | ast.List)
        for each, part in zip(target.elts, _unpacked(state, target.elts, value), strict=True):
            assign(state, frame, each.value if isinstance(each, ast.Starred) else each, part)


def _unpacked(state: State, targets: list[ast.expr], value: Value) -> list[Value]:
    star = next((at for at, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
    if arrays.is_result(value) and star is None:
        return [containers.get(state, value, at) for at in range(len(targets))]
    items = containers.items(state, value)
    if star is not None and len(items) >= len(targets) - 1:
        end = len(items) - (len(targets) - 1 - star)
        items[star:end] = [containers.new(state, list, tuple(items[star:end]))]
    if len(items) != len(targets):
        raise Raised(ValueError, f"{len(items)} values are unpacked into {len(targets)}")
    return items


@_execute.register(ast.Delete)
def _(node: ast.Delete, state: State, frame: Frame) -> None:
    for target in node.targets:
        if not isinstance(target, ast.Name) or target.id in frame.declared:
            raise Untraceable(f"`{ast.unparse(node)}` changes the structure of the model")
        variables.write(state, frame, target.id, UNDEFINED)


@_execute.register(ast.Global)
@_execute.register(ast.Nonlocal)
def _(node: ast.Global, state: State, frame: Frame) -> None:
    frame.declared.update(dict.fromkeys(node.names, type(node).__name__.lower()))


@_execute.register(ast.Import)
@_execute.register(ast.ImportFrom)
def _(node: ast.Import, state: State, frame: Frame) -> None:
    variables.bind_imports(state, frame, node)


@_execute.register(ast.FunctionDef)
def _(node: ast.FunctionDef, state: State, frame: Frame) -> None:
    function = calls.close_over(state, frame, node)
    for decorator in reversed(node.decorator_list):
        function = calls.call(state, expressions.evaluate(decorator, state, frame), [function])
    variables.write(state, frame, node.name, function)


@_execute.register(ast.Return)
def _(node: ast.Return, state: State, frame: Frame) -> None:
    result = expressions.evaluate(node.value, state, frame) if node.value else None
    state.heap[frame, RESULT], state.heap[frame, EXIT] = result, "return"


@_execute.register(ast.Break)
@_execute.register(ast.Continue)
def _(node: ast.stmt, state: State, frame: Frame) -> None:
    state.heap[frame, EXIT] = type(node).__name__.lower()


@_execute.register(ast.If)
def _(node: ast.If, state: State, frame: Frame) -> None:
    condition = expressions.test(node.test, state, frame)
    state.branch(
        condition, lambda: run(state, frame, node.body), lambda: run(state, frame, node.orelse)
    )


@_execute.register(ast.Match)
def _(node: ast.Match, state: State, frame: Frame) -> None:
    subject = expressions.evaluate(node.subject, state, frame)

    def matches(pattern: ast.pattern) -> Value:
        if isinstance(pattern, ast.MatchValue):
            expected = expressions.evaluate(pattern.value, state, frame)
            return arithmetic.truth(state, arithmetic.compare(state, ast.Eq(), subject, expected))
        if isinstance(pattern, ast.MatchSingleton):
            return arithmetic.compare(state, ast.Is(), subject, pattern.value)
        if isinstance(pattern, ast.MatchOr):
            tests = (functools.partial(matches, each) for each in pattern.patterns)
            return arithmetic.any_of(state, tests)
        if not isinstance(pattern, ast.MatchAs) or pattern.pattern:
            raise Untraceable(f"the pattern `{ast.unparse(pattern)}` is not traced", "Use `if`")
        if pattern.name:
            variables.write(state, frame, pattern.name, subject)
        return True

    def choose(cases: list[ast.match_case]) -> None:
        if cases:
            holds, guard = matches(cases[0].pattern), cases[0].guard
            if guard:
                holds = state.branch(
                    holds, lambda: expressions.test(guard, state, frame), lambda: False
                )
            state.branch(holds, lambda: run(state, frame, cases[0].body), lambda: choose(cases[1:]))

    choose(node.cases)


@_execute.register(ast.For)
def _(node: ast.For, state: State, frame: Frame) -> None:
    def one_pass(item: Value) -> None:
        state.heap[frame, EXIT] = ""
        assign(state, frame, node.target, item)
        run(state, frame, node.body)
        _resume_after(state, frame, "continue")

    def is_over() -> Value:
        return has_exit(state, frame, "break", "return")

    containers.for_each(state, expressions.evaluate(node.iter, state, frame), one_pass, is_over)
    run(state, frame, node.orelse)
    _resume_after(state, frame, "break")


@_execute.register(ast.While)
def _(node: ast.While, state: State, frame: Frame) -> None:
    def goes_on(condition: Value) -> bool:
        state.place = Place(frame.file, node.lineno)
        return bool(state.assume(condition, "whether the `while` goes on"))

    while goes_on(has_exit(state, frame, "")):
        state.heap[frame, EXIT] = ""
        if not goes_on(expressions.test(node.test, state, frame)):
            break
        run(state, frame, node.body)
        _resume_after(state, frame, "continue")
    run(state, frame, node.orelse)
    _resume_after(state, frame, "break")


@_execute.register(ast.Assert)
def _(node: ast.Assert, state: State, frame: Frame) -> None:
    def fail() -> None:
        raise Raised(AssertionError, f"assert {ast.unparse(node.test)}")

    state.branch(expressions.test(node.test, state, frame), lambda: None, fail)


@_execute.register(ast.Raise)
def _(node: ast.Raise, state: State, frame: Frame) -> None:
    named = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
    kind = _exception_class(state, expressions.evaluate(named, state, frame)) if named else None
    if not isinstance(kind, type):
        raise Untraceable(f"`{ast.unparse(node)}` names no class of exceptions")
    raise Raised(kind, ast.unparse(node))


def _exception_class(state: State, value: Value) -> Any:
    if isinstance(value, tuple):
        return tuple(_exception_class(state, each) for each in value)
    if isinstance(value, Input):
        state.fact(value, "identity")
    return sample_of(value)


@_execute.register(ast.Try)
def _(node: ast.Try, state: State, frame: Frame) -> None:
    try:
        _run_with_handlers(node, state, frame)
    except Raised:
        _clean_up(state, frame, lambda: run(state, frame, node.finalbody))
        raise
    _clean_up(state, frame, lambda: run(state, frame, node.finalbody))


def _run_with_handlers(node: ast.Try, state: State, frame: Frame) -> None:
    caught = None
    state.handlers += bool(node.handlers)
    try:
        run(state, frame, node.body)
    except Raised as error:
        caught = error
    finally:
        state.handlers -= bool(node.handlers)
    if caught is None:
        run(state, frame, node.orelse)
        return
    for handler in node.handlers:
        named = expressions.evaluate(handler.type, state, frame) if handler.type else None
        if named is None or issubclass(caught.kind, _exception_class(state, named)):
            if handler.name:
                variables.write(state, frame, handler.name, containers.new(state, Exception))
            run(state, frame, handler.body)
            return
    raise caught


def _clean_up(state: State, frame: Frame, work: Callable[[], object]) -> None:
    """It runs after an exit too."""
    pending, state.heap[frame, EXIT] = state.heap[frame, EXIT], ""
    work()
    state.heap[frame, EXIT] = state.each(state.heap[frame, EXIT], lambda own: own or pending)


@_execute.register(ast.With)
def _(node: ast.With, state: State, frame: Frame) -> None:
    _enter(state, frame, node.items, node.body)


def _enter(state: State, frame: Frame, items: list[ast.withitem], body: list[ast.stmt]) -> None:
    if not items:
        run(state, frame, body)
        return

    def inside(value: Value) -> None:
        if items[0].optional_vars:
            assign(state, frame, items[0].optional_vars, value)
        try:
            _enter(state, frame, items[1:], body)
        except Raised:
            if state.handlers:
                raise Untraceable("an exception leaves a `with`", "Test with `if`") from None
            raise

    def under(manager: Value) -> None:
        if isinstance(manager, Generator) and manager.is_context:
            manager.run(inside, lambda: False)
        elif isinstance(manager, Library):
            raise Untraceable(f"`with {ast.unparse(items[0])}` is not traced")
        else:
            leave = objects.get(state, manager, "__exit__")
            inside(calls.call(state, objects.get(state, manager, "__enter__"), []))
            calls.call(state, leave, [None] * 3)

    state.each(expressions.evaluate(items[0].context_expr, state, frame), under)
