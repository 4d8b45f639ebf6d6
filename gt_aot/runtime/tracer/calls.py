"""Calls: of the model's functions and classes, and of whatever stands for one."""

from __future__ import annotations

import ast
import dataclasses
import inspect
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..python import step_paths
from . import (
    containers,
    expressions,
    host_calls,
    library,
    objects,
    sources,
    statements,
    stencils,
    variables,
)
from .state import RESULT, State, too_large
from .values import (
    UNKNOWN,
    Closure,
    Frame,
    Generator,
    Input,
    Intrinsic,
    Library,
    Local,
    Partial,
    Raised,
    Untraceable,
    Value,
    describe,
)

DEEPEST_CALL = 50

Keywords = Mapping[str, Value]


def call(
    state: State, function: Value, arguments: Sequence[Value], keywords: Keywords | None = None
) -> Value:
    return state.each(function, lambda each: _call(state, each, [*arguments], {**(keywords or {})}))


def _call(state: State, function: Value, arguments: list[Value], keywords: Keywords) -> Value:
    function = host_calls.function(state, function) or function
    if isinstance(function, Partial):
        more = {**function.keywords, **keywords}
        return call(state, function.function, [*function.arguments, *arguments], more)
    if isinstance(function, Closure):
        outer = function.frame
        frame = Frame(outer.module, outer.file, outer=outer)
        given = _bind(state, function.node, arguments, keywords, function.defaults.__getitem__)
        return interpret(state, frame, function.node, given)
    if isinstance(function, Input) and function.sample is not UNKNOWN:
        if stencil := stencils.recognise(state, function):
            return stencil.run(*arguments, **keywords)
        function = objects.pinned(state, function)
    if isinstance(function, Library):
        function = library.find(state, function)
    if isinstance(function, Intrinsic):
        try:
            inspect.signature(function.run).bind(*arguments, **keywords)
        except TypeError as error:
            raise Untraceable(f"this form of the call is not traced ({error})") from None
        return function.run(*arguments, **keywords)
    if isinstance(function, Input):
        return _call_input(state, function, arguments, keywords)
    if isinstance(function, Local):
        return call(state, objects.get(state, function, "__call__"), arguments, keywords)
    raise Untraceable(f"it calls {describe(function)}")


def _call_input(state: State, function: Input, arguments: list[Value], keywords: Keywords) -> Value:
    def part(name: str) -> Input:
        return state.follow(function, "attribute", name)

    if function.sample is UNKNOWN or not callable(function.sample):
        raise Untraceable(
            f"it calls `{function.text}`, which is no function in the recorded call",
            "Record a call in which it is one",
        )
    if step_paths.identity(function.sample).startswith("an instance of "):
        return call(state, objects.get(state, function, "__call__"), arguments, keywords)
    kind = state.fact(function, "identity")
    if kind.startswith("class "):
        return _construct(state, function, arguments, keywords)
    if kind == "a context manager":
        manager = call(state, part("__wrapped__"), arguments, keywords)
        return Generator(manager.run, is_context=True)
    if kind == "a partial":
        bound = containers.items(state, part("args"))
        more = {**containers.pairs(state, part("keywords")), **keywords}
        return call(state, part("func"), [*bound, *arguments], more)
    if kind == "a method":
        listed = host_calls.method(state, part("__self__"), function.sample.__name__)
        bound_method = listed or Partial(part("__func__"), (part("__self__"),))
        return call(state, bound_method, arguments, keywords)
    if not kind.startswith("function "):
        raise Untraceable(f"it calls `{function.text}`, which is {kind}")
    frame, node = enter(state, function)

    def default(name: str) -> Value:
        positional = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        key = positional.index(name) - len(positional) if name in positional else name
        found = state.follow(function, "default", key)
        if found.sample is UNKNOWN:
            raise KeyError(name)
        return state.assume(found) if found.sample is None else found

    return interpret(state, frame, node, _bind(state, node, arguments, keywords, default))


def enter(state: State, function: Input) -> tuple[Frame, sources.Function]:
    written = step_paths.as_written(function.sample)
    node = sources.definition(state, written)
    module = state.module(written.__globals__["__name__"])
    return Frame(module, written.__code__.co_filename, function), node


def close_over(state: State, frame: Frame, node: sources.Function) -> Closure:
    spec = node.args
    positional = [*spec.posonlyargs, *spec.args]
    pairs = [*zip(positional[len(positional) - len(spec.defaults) :], spec.defaults, strict=True)]
    pairs += [(x, y) for x, y in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if y]
    return Closure(node, frame, {x.arg: expressions.evaluate(y, state, frame) for x, y in pairs})


def _bind(
    state: State,
    node: sources.Function,
    arguments: list[Value],
    keywords: Keywords,
    default: Callable[[str], Value],
) -> dict[str, Value]:
    spec, title = node.args, getattr(node, "name", "a lambda")
    positional = [each.arg for each in (*spec.posonlyargs, *spec.args)]
    named = [each.arg for each in (*spec.args, *spec.kwonlyargs)]
    given = dict(zip(positional, arguments, strict=False))
    others = {key: value for key, value in keywords.items() if key not in named}
    is_twice = any(key in given for key in keywords if key in named)
    if (
        is_twice
        or (arguments[len(positional) :] and not spec.vararg)
        or (others and not spec.kwarg)
    ):
        raise Raised(TypeError, f"`{title}` does not take these arguments")
    given.update((key, value) for key, value in keywords.items() if key in named)
    for name in (each for each in (*positional, *named) if each not in given):
        try:
            given[name] = default(name)
        except KeyError:
            raise Raised(TypeError, f"`{title}` lacks the argument `{name}`") from None
    if spec.vararg:
        given[spec.vararg.arg] = tuple(arguments[len(positional) :])
    if spec.kwarg:
        given[spec.kwarg.arg] = containers.new(state, dict, others)
    return given


def interpret(state: State, frame: Frame, node: sources.Function, given: dict[str, Value]) -> Value:
    body: list[ast.stmt] = (
        [ast.copy_location(ast.Return(node.body), node.body)]
        if isinstance(node, ast.Lambda)
        else node.body
    )

    def run() -> Value:
        if state.depth >= DEEPEST_CALL:
            raise too_large(f"{DEEPEST_CALL} calls inside one another")
        variables.new_frame(state, frame).first_argument = next(iter(given.values()), None)
        state.heap[frame, statements.EXIT] = ""
        for name, value in given.items():
            variables.write(state, frame, name, value)
        place = state.place
        state.depth += 1
        try:
            statements.run(state, frame, body)
        except Untraceable as error:
            error.place = error.place or state.place
            raise
        finally:
            state.depth -= 1
        state.place = place
        has_returned = statements.has_exit(state, frame, "return")
        return state.branch(has_returned, lambda: state.heap[frame, RESULT])

    def generate(consume: Callable[[Value], None], is_over: Callable[[], Value]) -> None:
        def stop() -> None:
            state.heap[frame, RESULT], state.heap[frame, statements.EXIT] = None, "return"

        def on_yield(item: Value) -> None:
            consume(item)
            state.branch(is_over(), stop)

        if frame.on_yield:
            raise Untraceable("it goes through a generator twice", "Make it a list")
        frame.on_yield = on_yield
        run()

    return Generator(generate) if sources.is_generator(node) else run()


def _construct(state: State, kind: Input, arguments: list[Value], keywords: Keywords) -> Value:
    sample = kind.sample
    for base in sample.__mro__:
        if step_paths.identity(base).startswith("class "):
            sources.rely_on(state, base.__module__)
    made = containers.new(state, kind)
    initialiser = state.follow(kind, "class_member", "__init__")
    is_named_tuple = issubclass(sample, tuple) and hasattr(sample, "_fields")
    is_written = not step_paths.identity(initialiser.sample).endswith(":0")
    if sample.__new__ is not object.__new__ and not is_named_tuple:
        raise Untraceable(f"it makes a `{sample.__qualname__}`", "Make that before the step")
    if is_named_tuple or (dataclasses.is_dataclass(sample) and not is_written):
        fields = _fields(state, kind, arguments, keywords)
        state.heap.assign_all({(made, ("attribute", name)): each for name, each in fields.items()})
        if is_named_tuple:
            state.heap[made, containers.CONTENTS] = tuple(fields.values())
        elif hasattr(sample, "__post_init__"):
            call(state, objects.get(state, made, "__post_init__"), [])
    elif isinstance(initialiser.sample, types.FunctionType):
        call(state, initialiser, [made, *arguments], keywords)
    return made


def _fields(
    state: State, kind: Input, arguments: list[Value], keywords: Keywords
) -> dict[str, Any]:
    signature = inspect.signature(kind.sample)
    try:
        given = signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise Raised(TypeError, str(error)) from None
    for name in signature.parameters.keys() - given.keys():
        if issubclass(kind.sample, tuple):
            given[name] = containers.get(state, objects.get(state, kind, "_field_defaults"), name)
        else:
            given[name] = state.follow(kind, "class_member", name)
            if given[name].sample is UNKNOWN or inspect.ismemberdescriptor(given[name].sample):
                raise Untraceable(f"the default of the field `{name}` is not traced", "Pass it")
    return {name: given[name] for name in signature.parameters}
