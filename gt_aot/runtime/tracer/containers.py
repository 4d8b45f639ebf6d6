"""Tuples, lists and dictionaries, the model's and the step's own, and loops over them."""

from __future__ import annotations

import ast
import collections
import functools
from collections.abc import Callable
from typing import Any

from ..python import step_paths
from . import arithmetic, arrays, calls, objects
from .state import MOST_PASSES, State, too_large
from .values import (
    UNKNOWN,
    Choice,
    Formatted,
    Generator,
    Input,
    Intrinsic,
    Lazy,
    Local,
    Preparatory,
    Raised,
    Symbol,
    Untraceable,
    Value,
    describe,
    is_array,
    is_constant,
    is_field,
    is_number,
    sample_of,
)

CONTENTS = "(contents)"
_KEPT = "(kept)"


def new(state: State, kind: type | Input, contents: Value = None) -> Local:
    made = Local(kind)
    state.heap[made, "made"] = True
    if contents is not None:
        state.heap[made, CONTENTS] = contents
    return made


def freeze(state: State, value: Value) -> None:
    """The model gets a copy of a container that the step has made, so that must not change."""
    if isinstance(value, Local):
        if (value, _KEPT) in state.heap:
            raise Untraceable("one new container is kept in two places", "Give each its own")
        state.heap[value, _KEPT] = True
    if isinstance(value, Local | tuple):
        for each in pairs(state, value).values() if _is_dict(state, value) else items(state, value):
            freeze(state, each)


def kind_of(state: State, value: Value) -> str | None:
    if isinstance(value, Input):
        is_container = step_paths.container(value.sample) is not UNKNOWN
        return str(state.fact(value, "container")) if is_container else None
    if isinstance(value, Local) and (value, CONTENTS) in state.heap:
        return value.kind.__name__ if isinstance(value.kind, type) else "tuple"
    return "tuple" if isinstance(value, tuple) else None


def _is_container(state: State, value: Value) -> bool:
    """With no assumption, for where the links that follow check it."""
    if isinstance(value, Input):
        return step_paths.container(value.sample) is not UNKNOWN
    return kind_of(state, value) is not None


def _is_dict(state: State, value: Value) -> bool:
    if isinstance(value, Input):
        return bool(step_paths.container(value.sample) == "dict")
    return kind_of(state, value) == "dict"


def _contents(state: State, owner: Local) -> Any:
    contents = state.heap[owner, CONTENTS]
    if isinstance(contents, Choice):
        raise Untraceable("a branch decides the length of a container", "Branch around its use")
    return contents


def _replace(state: State, owner: Local, change: Callable[[Any], Any]) -> None:
    if (owner, _KEPT) in state.heap:
        raise Untraceable("a new container changes after it was assigned", "Fill it first")
    state.heap[owner, CONTENTS] = state.each(state.heap[owner, CONTENTS], change)


def count(state: State, value: Value, what: str = "a count") -> int:
    number = int(arithmetic.literal(state, value, what))
    if number > MOST_PASSES:
        raise too_large(f"{MOST_PASSES:,} passes of a loop")
    return number


def length(state: State, value: Value) -> Value:
    if isinstance(value, Choice):
        return state.each(value, functools.partial(length, state))
    if isinstance(value, Lazy):
        return len(value.items)
    if isinstance(value, tuple | str):
        return len(value)
    if _is_container(state, value):
        if isinstance(value, Input):
            return state.follow(value, "length")
        return state.each(state.heap[value, CONTENTS], len)
    if is_array(sample_of(value)):
        return arrays.extent(state, value, 0)
    return calls.call(state, objects.get(state, value, "__len__"), [])


def lazy_items(state: State, value: Value) -> list[Callable[[], Value]]:
    if isinstance(value, Lazy):
        if value.is_iterator and (value, "used") in state.heap:
            raise Untraceable("it goes through an iterator twice", "Make it a list")
        if value.is_iterator:
            state.heap[value, "used"] = True
        return value.items
    if _is_dict(state, value):
        return [functools.partial(_same, key) for key in keys(state, value)]
    if isinstance(value, Input) and _is_container(state, value):
        kind_of(state, value)
    if _is_container(state, value) or is_array(sample_of(value)):
        size = count(state, length(state, value), "" if isinstance(value, Input) else "a length")
        return [functools.partial(get, state, value, at) for at in range(size)]
    effects = state.effects
    found = items(state, value)
    if state.effects != effects:
        raise Untraceable("a generator with effects is not used by a plain `for`")
    return [functools.partial(_same, each) for each in found]


def _same(value: Value) -> Value:
    return value


def _is_sized(state: State, value: Value) -> bool:
    return isinstance(value, Lazy) or _is_container(state, value) or is_array(sample_of(value))


def items(state: State, value: Value) -> list[Value]:
    if _is_sized(state, value):
        return [each() for each in lazy_items(state, value)]
    collected = new(state, list, ())
    extend(state, collected, value)
    return list(_contents(state, collected))


def for_each(
    state: State, value: Value, work: Callable[[Value], None], is_over: Callable[[], Value]
) -> None:
    if isinstance(value, Choice):
        state.each(value, lambda each: for_each(state, each, work, is_over))
    elif isinstance(value, Generator):
        value.run(work, is_over)
    elif isinstance(value, Local) and isinstance(state.heap.get((value, CONTENTS)), Choice):
        for_each(state, state.heap[value, CONTENTS], work, is_over)
    elif _is_sized(state, value):
        pending = lazy_items(state, value)
        for each in pending:
            state.count_statement()
            state.branch(is_over(), lambda: None, lambda item=each: work(item()))  # type: ignore[misc]
        if isinstance(value, Local) and length(state, value) != len(pending):
            raise Untraceable("a container changes its length in a loop over it")
    elif isinstance(value, Input | Local) and sample_of(value) is not None:
        for_each(state, calls.call(state, objects.get(state, value, "__iter__"), []), work, is_over)
    else:
        raise Untraceable(f"it loops over {describe(value)}")


def extend(state: State, owner: Local, more: Value) -> None:
    for_each(state, more, lambda x: _replace(state, owner, lambda own: (*own, x)), lambda: False)


def keys(state: State, owner: Value) -> list[Value]:
    """Numbers and texts as constants. Any other key stays an input."""
    if isinstance(owner, Local):
        return list(_contents(state, owner))
    if all(map(is_constant, owner.sample)):
        state.fact(owner, "keys_as_text")
        return list(owner.sample)
    listed = state.follow(owner, "keys")
    found = (state.follow(listed, "item", at) for at in range(state.fact(listed, "length")))
    return [state.assume(each) if is_constant(each.sample) else each for each in found]


def pairs(state: State, owner: Value) -> dict[Any, Value]:
    if isinstance(owner, Choice):
        joined = state.each(owner, functools.partial(pairs, state))
        if isinstance(joined, dict):
            return joined
    if not _is_dict(state, owner):
        raise Untraceable(f"the keys of {describe(owner)} are not traced", "Use a `dict`")
    return {key: get(state, owner, key) for key in keys(state, owner)}


def update(state: State, owner: Value, source: Value) -> None:
    given = tuple(pairs(state, source).items()) if _is_dict(state, source) else source
    for_each(state, given, lambda pair: assign(state, owner, *items(state, pair)), lambda: False)


def _key(state: State, owner: Value, key: Value) -> Any:
    """The key as the dictionary has it, if it does."""
    is_plain = is_number(sample_of(key)) or isinstance(sample_of(key), str)
    if is_plain or not isinstance(key, Input):
        key = arithmetic.literal(state, key, "a key of a dictionary")
    for own in _contents(state, owner) if isinstance(owner, Local) else ():
        is_symbolic = isinstance(own, Input) or isinstance(key, Input)
        if own is key or (is_symbolic and state.assume(arithmetic.equals(state, own, key))):
            return own
    return key


def contains(state: State, owner: Value, key: Value) -> Value:
    if _is_dict(state, owner):
        key = _key(state, owner, key)
        if isinstance(owner, Local):
            return key in _contents(state, owner)
        return state.fact(owner, "has_key", key)
    if isinstance(sample_of(owner), str):
        return arithmetic.literal(state, key) in arithmetic.literal(state, owner)
    if not _is_sized(state, owner) and not isinstance(owner, Generator):
        found = calls.call(state, objects.get(state, owner, "__contains__"), [key])
        return arithmetic.truth(state, found)
    tests = (functools.partial(arithmetic.equals, state, x, key) for x in items(state, owner))
    return arithmetic.any_of(state, tests)


def get(state: State, owner: Value, key: Value) -> Value:
    return state.spread(functools.partial(_get, state), owner, key)


def _get(state: State, owner: Value, key: Value) -> Value:
    if isinstance(owner, Formatted | str):
        raise Untraceable("it takes a part of a text")
    if _is_dict(state, owner):
        return _entry(state, owner, _key(state, owner, key))
    if not isinstance(owner, Lazy) and not _is_container(state, owner):
        if _is_data(owner):
            return arrays.index(state, owner, key)
        return calls.call(state, objects.get(state, owner, "__getitem__"), [key])
    if isinstance(key, slice):
        part = slice(*arithmetic.literal(state, (key.start, key.stop, key.step), "a slice"))
        found = tuple(items(state, owner)[part])
        return new(state, list, found) if kind_of(state, owner) == "list" else found

    def at(position: int) -> Value:
        if isinstance(owner, Input):
            return objects.read(state, owner, ("item", position))
        if isinstance(owner, Lazy):
            return owner.items[position]()
        return (owner if isinstance(owner, tuple) else _contents(state, owner))[position]

    return _at_position(state, owner, key, at)


def _is_data(owner: Value) -> bool:
    sample = sample_of(owner)
    is_data = is_array(sample) or is_field(sample) or is_number(sample)
    return isinstance(owner, Symbol) and (is_data or sample is UNKNOWN or sample is None)


def _entry(state: State, owner: Value, key: Any) -> Value:
    if isinstance(owner, Local):
        if key not in _contents(state, owner):
            raise Raised(KeyError, describe(key))
        return _contents(state, owner)[key]
    if isinstance(key, Input) and state.aliases.has_changed_items(owner):
        raise Untraceable(f"`{owner.text}` is assigned to, and has keys that are objects")
    found = objects.read(state, owner, ("item", key))
    if isinstance(found, Input) and found.sample is UNKNOWN and (state.is_taken or state.handlers):
        state.fact(owner, "has_key", key)
        if hasattr(type(owner.sample), "__missing__"):
            raise Preparatory(f"`{owner.text}` makes up an entry", "Add it before the step")
        raise Raised(KeyError, describe(key))
    return found


def _at_position(state: State, owner: Value, index: Value, work: Callable[[int], Value]) -> Value:
    """An index that is a formula, such as that of a time level, keeps each item as a branch."""
    if isinstance(index, int) and isinstance(owner, Input) and 0 <= index < len(owner.sample):
        return work(index)
    size = count(state, length(state, owner), "" if isinstance(owner, Input) else "a length")
    is_negative = arithmetic.truth(state, arithmetic.compare(state, ast.Lt(), index, 0))
    position = state.branch(
        is_negative, lambda: arithmetic.apply(state, "add", index, size), lambda: index
    )

    def among(first: int, end: int) -> Value:
        if end - first == 1:
            if not 0 <= first < size:
                raise Raised(IndexError, f"an index lies outside {describe(owner)}")
            return work(first)
        middle = (first + end) // 2
        is_below = arithmetic.truth(state, arithmetic.compare(state, ast.Lt(), position, middle))
        return state.branch(is_below, lambda: among(first, middle), lambda: among(middle, end))

    return among(-1, size + 1)


def assign(state: State, owner: Value, key: Value, value: Value) -> None:
    state.spread(lambda *both: _assign(state, *both, value), owner, key)  # type: ignore[call-arg]


def _assign(state: State, owner: Value, key: Value, value: Value) -> None:
    if _is_data(owner):
        arrays.assign(state, owner, key, value)
        return
    kind = kind_of(state, owner)
    if kind is None:
        calls.call(state, objects.get(state, owner, "__setitem__"), [key, value])
    elif kind == "dict":
        _assign_entry(state, owner, _key(state, owner, key), value)
    elif kind == "tuple":
        raise Raised(TypeError, "a tuple is assigned to")
    elif isinstance(key, slice):
        part = slice(*arithmetic.literal(state, (key.start, key.stop, key.step), "a slice"))
        changed = items(state, owner)
        changed[part] = items(state, value)
        _refill(state, owner, changed)
    elif isinstance(owner, Input):
        _at_position(state, owner, key, lambda at: objects.write(state, owner, ("item", at), value))
    else:

        def put(at: int) -> None:
            _replace(state, owner, lambda own: (*own[:at], value, *own[at + 1 :]))

        _at_position(state, owner, key, put)


def _assign_entry(state: State, owner: Value, key: Any, value: Value) -> None:
    if isinstance(owner, Local):
        _replace(state, owner, lambda own: {**own, key: value})
    elif isinstance(key, Input):
        raise Untraceable(f"it assigns to `{owner.text}` under a key that is an object")
    elif not state.fact(owner, "has_key", key):
        raise Preparatory(f"it adds a key to `{owner.text}`", "Add it before the step")
    else:
        objects.write(state, owner, ("item", key), value)


def _refill(state: State, owner: Value, contents: list[Value]) -> None:
    if isinstance(owner, Local):
        _replace(state, owner, lambda own: tuple(contents))
        return
    if len(contents) != len(owner.sample):
        raise Untraceable(f"it changes the length of `{owner.text}`")
    for at, each in enumerate(contents):
        objects.write(state, owner, ("item", at), each)


def method(state: State, owner: Value, name: str) -> Intrinsic | None:
    if not _is_container(state, owner):
        return None
    is_dict = _is_dict(state, owner)
    table = _of_dict(state, owner) if is_dict else _of_sequence(state, owner)
    own = step_paths.class_member(type(sample_of(owner)), name)
    is_redefined = step_paths.identity(own).startswith("function ")
    return Intrinsic(table[name]) if name in table and not is_redefined else None


def _of_dict(state: State, owner: Value) -> dict[str, Callable[..., Value]]:
    def view(make: Callable[[Value], Value]) -> Callable[[], Lazy]:
        return lambda: Lazy([functools.partial(make, key) for key in keys(state, owner)])

    def entry(key: Value) -> Value:
        return get(state, owner, key)

    def get_or(key: Value, default: Value = None, /) -> Value:
        return entry(key) if contains(state, owner, key) else default

    def set_default(key: Value, default: Value = None, /) -> Value:
        if not contains(state, owner, key):
            assign(state, owner, key, default)
        return entry(key)

    def pop(key: Value, /, *default: Value) -> Value:
        if not isinstance(owner, Local):
            raise Untraceable(f"it removes a key from {describe(owner)}")
        found = get_or(key, *default) if default else entry(key)
        gone = _key(state, owner, key)
        _replace(state, owner, lambda own: {k: x for k, x in own.items() if k != gone})
        return found

    def update_from(source: Value = (), /, **more: Value) -> None:
        update(state, owner, source)
        update(state, owner, tuple(more.items()))

    return {
        "keys": view(_same),
        "values": view(entry),
        "items": view(lambda key: (key, entry(key))),
        "get": get_or,
        "setdefault": set_default,
        "pop": pop,
        "update": update_from,
        "copy": lambda: new(state, dict, pairs(state, owner)),
    }


def _of_sequence(state: State, owner: Value) -> dict[str, Callable[..., Value]]:
    def changing(name: str, *fixed: bool) -> Callable[..., Value]:
        """`fixed` says which arguments are positions or counts."""

        def run(*arguments: Value) -> Value:
            given = zip(arguments, fixed, strict=False)
            own = (collections.deque if name == "rotate" else list)(items(state, owner))
            result = getattr(own, name)(*(count(state, x) if is_it else x for x, is_it in given))
            _refill(state, owner, list(own))
            return result

        return run

    def extend_by(more: Value, /) -> None:
        if not isinstance(owner, Local):
            raise Untraceable(f"it changes the length of {describe(owner)}")
        extend(state, owner, more)

    return {
        "append": lambda item, /: extend_by((item,)),
        "extend": extend_by,
        "insert": changing("insert", True, False),
        "pop": changing("pop", True),
        "reverse": changing("reverse"),
        "rotate": changing("rotate", True),
        "copy": lambda: new(state, list, tuple(items(state, owner))),
    }
