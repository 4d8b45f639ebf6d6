"""Attributes, by Python's rules for descriptors, and assignments to the model's objects."""

from __future__ import annotations

import enum
import functools
import logging
import types

import numpy as np

from ..python import step_paths
from ..python.step_paths import class_member, identity
from . import arithmetic, arrays, calls, containers, host_calls, operands, sources, stencils
from .aliases import Link
from .state import Key, State
from .values import (
    UNKNOWN,
    Elements,
    Formatted,
    Inherited,
    Input,
    Intrinsic,
    Library,
    Local,
    Partial,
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

_LOGGING = ("debug", "info", "warning", "error", "critical", "log")
_OF_A_MODEL = ("function ", "class ", "a ", "an instance of ")


def get(state: State, owner: Value, name: str) -> Value:
    return state.each(owner, lambda each: _get(state, each, name))


def _get(state: State, owner: Value, name: str) -> Value:
    sample = sample_of(owner)
    if isinstance(sample, types.ModuleType | type):
        owner = pinned(state, owner)
    if method := host_calls.method(state, owner, name):
        return method
    if isinstance(owner, Library):
        return _of_library(state, owner, name)
    if isinstance(owner, Inherited):
        return _bound(state, state.follow(owner.bound, "inherited", name), owner.instance, name)
    if isinstance(owner, Input) and isinstance(sample, enum.Enum) and name in ("name", "value"):
        return get_plain(state, owner, f"_{name}_")
    if isinstance(owner, Formatted) or isinstance(sample, str):
        return _method_of_text(state, owner, name)
    if method := containers.method(state, owner, name):
        return method
    if isinstance(owner, Local):
        return _of_local(state, owner, name)
    is_data = is_array(sample) or is_field(sample) or is_number(sample)
    if is_data or isinstance(sample, np.dtype) or type(owner) in (Symbol, Elements):
        return arrays.attribute(state, owner, name)
    if isinstance(owner, Input):
        return _of_input(state, owner, name)
    if is_constant(owner):
        raise Raised(AttributeError, f"{owner!r} has no attribute `{name}`")
    raise Untraceable(f"`.{name}` of {describe(owner)} is not traced")


def _of_input(state: State, owner: Input, name: str) -> Value:
    sample = owner.sample
    if sample is None and state.is_taken:
        state.assume(arithmetic.apply(state, "is_none", owner))
        raise Raised(AttributeError, f"`{owner.text}` is None")
    if sample is None or sample is UNKNOWN or isinstance(sample, types.ModuleType | type):
        return get_plain(state, owner, name)
    if isinstance(sample, logging.Logger | logging.LoggerAdapter) and name in _LOGGING:
        state.fact(owner, "identity")
        return Intrinsic(lambda *arguments, **keywords: None)
    if method := stencils.method(state, owner, name):
        return method
    found = class_member(type(sample), name)
    if step_paths.is_plain(type(sample), name):
        return get_plain(state, owner, name)
    if not hasattr(found, "__set__") and name in getattr(sample, "__dict__", ()):
        return get_plain(state, owner, name)
    if isinstance(found, functools.cached_property) and has(state, owner, name):
        return get_plain(state, owner, name)
    if type(found).__module__.startswith("dace."):
        return state.follow(owner, "program", name)
    return _bound(state, state.follow(owner, "member", name), owner, name)


def _of_local(state: State, owner: Local, name: str) -> Value:
    if (owner, ("attribute", name)) in state.heap:
        return state.heap[owner, ("attribute", name)]
    if isinstance(owner.kind, Input):
        member = state.follow(owner.kind, "class_member", name)
        if member.sample is not UNKNOWN:
            is_descriptor = hasattr(type(member.sample), "__get__")
            return _bound(state, member, owner, name) if is_descriptor else member
    raise Untraceable(f"`.{name}` of {describe(owner)} is not traced")


def _bound(state: State, member: Input, owner: Value, name: str) -> Value:
    if isinstance(member.sample, types.FunctionType):
        return Partial(member, (owner,))
    kind = state.fact(member, "identity")
    if kind == "a property":
        return calls.call(state, state.follow(member, "attribute", "fget"), [owner])
    if kind == "a cached_property":
        result = calls.call(state, state.follow(member, "attribute", "func"), [owner])
        assign_plain(state, owner, name, result)
        return result
    if kind == "a staticmethod":
        return state.follow(member, "attribute", "__func__")
    if kind == "a classmethod":
        return Partial(state.follow(member, "attribute", "__func__"), (type_of(state, owner),))
    if isinstance(member.sample, types.WrapperDescriptorType) and name == "__setattr__":
        return Intrinsic(lambda key, value: assign_plain(state, owner, key, value))
    if member.sample is object.__init__:
        return Intrinsic(lambda: None)
    raise Untraceable(f"`{name}` of {describe(owner)} is {kind}, which is not traced")


def type_of(state: State, owner: Value) -> Value:
    if isinstance(owner, Input):
        return state.follow(owner, "type")
    if isinstance(owner, Local) and isinstance(owner.kind, Input):
        return owner.kind
    raise Untraceable(f"it asks for the type of {describe(owner)}")


def _of_library(state: State, owner: Library, name: str) -> Value:
    if owner.sample is object and name == "__setattr__":
        return Intrinsic(
            lambda on, key, value: assign_plain(state, on, arithmetic.literal(state, key), value)
        )
    if not hasattr(owner.sample, name):
        raise Untraceable(f"`.{name}` of {describe(owner)} is not traced")
    found = getattr(owner.sample, name)
    if isinstance(found, types.ModuleType | type) or callable(found):
        own = identity(found)
        return Library(f"{owner.name}.{name}" if own.startswith(_OF_A_MODEL) else own, found)
    if owner.name in ("module numpy", "module math") and is_constant(found):
        return found
    return get_plain(state, as_input(state, owner), name)


def _method_of_text(state: State, text: Value, name: str) -> Value:
    def run(*arguments: Value, **keywords: Value) -> Value:
        if name == "format":
            return Formatted([(Intrinsic(run), -1, "")])  # good for a logger alone
        given = [
            tuple(containers.items(state, x)) if containers.kind_of(state, x) else x
            for x in (text, *arguments)
        ]
        own, *others = arithmetic.literal(state, tuple(given))
        result = getattr(own, name)(*others, **keywords)
        return containers.new(state, list, tuple(result)) if isinstance(result, list) else result

    if not hasattr(str, name):
        raise Raised(AttributeError, f"a text has no attribute `{name}`")
    return Intrinsic(run)


def pinned(state: State, value: Value) -> Value:
    """A module, class or function of a library as such, by an assumption. Others stay."""
    if not isinstance(value, Input) or value.sample is UNKNOWN:
        return value
    name = identity(value.sample)
    home = name.removeprefix("module ")
    is_of_model = name.startswith("module ") and not step_paths.library_of(home)
    if is_of_model or name.startswith(_OF_A_MODEL):
        return value
    state.fact(value, "identity")
    return Library(name, np if name == "module numpy" else value.sample)


def as_input(state: State, value: Value) -> Input:
    if isinstance(value, Input):
        return value
    sample = sample_of(value)
    if isinstance(sample, types.ModuleType):
        return state.module(sample.__name__)
    home = state.module(getattr(sample, "__module__", None) or "builtins")
    found = state.follow(home, "attribute", getattr(sample, "__name__", ""))
    if found.sample is not sample or sample is UNKNOWN:
        raise Untraceable(f"{describe(value)} cannot be named")
    return found


def has(state: State, owner: Value, name: str) -> Value:
    """Without regard to `__getattr__`."""
    if isinstance(owner, Input):
        key = _key(state, owner, ("attribute", name))[0], ("has", name)
        return state.heap[key] if key in state.heap else state.fact(owner, "has", name)
    if isinstance(owner, Local):
        is_own = (owner, ("attribute", name)) in state.heap
        return is_own or hasattr(getattr(owner.kind, "sample", owner.kind), name)
    sample = sample_of(owner)
    if sample is UNKNOWN:
        raise Untraceable(f"it asks whether {describe(owner)} has `{name}`")
    return hasattr(sample, name)


def get_plain(state: State, owner: Input, name: str) -> Value:
    found = read(state, owner, ("attribute", name))
    if not isinstance(found, Input) or found.parent is not owner:
        return found
    if isinstance(found.sample, enum.IntEnum) and owner.sample is type(found.sample):
        sources.rely_on(state, owner.sample.__module__)
        state.defaults[found] = int(found.sample)
    is_absent = found.sample is UNKNOWN and owner.sample is not UNKNOWN and owner.sample is not None
    if not is_absent:
        return found
    is_made_up = hasattr(type(owner.sample), "__getattr__")
    if not (state.is_taken or state.handlers or is_made_up):
        return found  # it may exist by the time that a call comes here
    if state.fact(owner, "has", name):
        raise Untraceable(f"`{found.text}` is worked out in a way that is not traced")
    if state.fact(owner, "has", "__getattr__"):
        return calls.call(state, get(state, owner, "__getattr__"), [name])
    raise Raised(AttributeError, f"`{owner.text}` has no attribute `{name}`")


def read(state: State, owner: Input, link: Link) -> Value:
    key = _key(state, owner, link)
    return state.heap[key] if key in state.heap else state.follow(owner, *link)


def write(state: State, owner: Input, link: Link, value: Value) -> None:
    state.aliases.note_store(owner, link)
    key = _key(state, owner, link)
    operands.keep(state, value, "store", state.follow(owner, *link))
    state.heap[key] = value
    if link[0] == "attribute":
        state.heap[key[0], ("has", link[1])] = True


def _key(state: State, owner: Input, link: Link) -> Key:
    return state.aliases.representative(owner, link), link


def assign(state: State, owner: Value, name: str, value: Value) -> None:
    state.each(owner, lambda each: _assign(state, each, name, value))


def _assign(state: State, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Input) and owner.sample is not UNKNOWN:
        member = functools.partial(state.follow, owner, "member")
    elif isinstance(owner, Local) and isinstance(owner.kind, Input):
        member = functools.partial(state.follow, owner.kind, "class_member")
    else:
        assign_plain(state, owner, name, value)
        return
    if state.fact(member("__setattr__"), "identity").startswith("function "):
        calls.call(state, member("__setattr__"), [owner, name, value])
    elif isinstance(member(name).sample, property):
        state.fact(member(name), "identity")
        calls.call(state, state.follow(member(name), "attribute", "fset"), [owner, value])
    else:
        assign_plain(state, owner, name, value)


def assign_plain(state: State, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Local):
        state.heap[owner, ("attribute", name)] = value
    elif isinstance(owner, Input) and state.fact(owner, "can_assign", name):
        write(state, owner, ("attribute", name), value)
    else:
        raise Untraceable(
            f"it assigns to `{name}` of {describe(owner)}",
            "Keep that in an attribute of an instance",
        )
