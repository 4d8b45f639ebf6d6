"""Calls of stencils. They are noted as Python made them, and the build matches the parameters."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

from ..python import dace_arguments, step_stencils
from ..recorder import facts, watch_dace, watch_gt4py_next, watch_gtscript
from . import arithmetic, containers, objects, operands
from .state import State
from .values import (
    UNKNOWN,
    Choice,
    Input,
    Intrinsic,
    Local,
    Partial,
    Symbol,
    Untraceable,
    Value,
    describe,
    is_native,
    sample_of,
)


def recognise(state: State, callee: Input) -> Intrinsic | None:
    if step_stencils.frontend_of(callee.sample):
        return Intrinsic(functools.partial(_call, state, callee))
    inner = getattr(callee.sample, "__dict__", {}).get("stencil_object")
    if type(callee.sample).__name__ in ("FrozenStencil", "_Frozen") and inner is not None:
        kind = type(callee.sample).__module__
        if kind.startswith("gt4py.") or kind.endswith(".activate_gtscript"):
            stencil, *place = (
                objects.get(state, callee, x) for x in ("stencil_object", "origin", "domain")
            )
            frozen = dict(zip(("origin", "domain"), place, strict=True))
            return Intrinsic(functools.partial(_call, state, stencil, **frozen))
    return None


def method(state: State, owner: Input, name: str) -> Value:
    if step_stencils.frontend_of(owner.sample) not in ("gtscript", "shim"):
        return None

    def run(_domain_: Value, _origin_: Value, exec_info: Value = None, **named: Value) -> Value:
        return _call(state, owner, domain=_domain_, origin=_origin_, exec_info=exec_info, **named)

    def freeze(*, origin: Value, domain: Value) -> Value:
        return Partial(owner, (), {"origin": origin, "domain": domain})

    return {"run": Intrinsic(run), "freeze": Intrinsic(freeze)}.get(name)


def _call(state: State, callee: Input, /, *arguments: Value, **keywords: Value) -> Value:
    if state.handlers:
        raise Untraceable("an error of a stencil may be caught", "Move the `try` out of the step")
    frontend = step_stencils.frontend_of(callee.sample)
    name = _note(frontend, callee.sample, arguments, keywords)
    if name is None:
        raise Untraceable(
            f"`{callee.text}` is a stencil that no build can import", "See the warning about it"
        )
    is_gtscript = frontend == "gtscript" or hasattr(callee.sample, "freeze")
    if is_gtscript:
        keywords.pop("validate_args", None)
        if sample_of(keywords.pop("exec_info", None)) is not None:
            state.notes.add("its stencils will not fill in `exec_info`. GT_AOT_PROFILE times them")
    keywords.pop("enable_jit", None)

    def operand(key: str, value: Value) -> Value:
        is_provider = key == "offset_provider"
        if is_provider and isinstance(value, Input) and not state.aliases.has_changed_items(value):
            return value  # only the build knows which of its tables the stencil reads
        if key in ("origin", "domain") and isinstance(value, Input) and value.sample is None:
            state.assume(arithmetic.apply(state, "is_none", value), f"that `{key}` is None")
            return None
        if key == "domain" and "out" in keywords and not is_gtscript and value is not None:
            if containers.kind_of(state, value) == "tuple":
                return tuple(operand(key, each) for each in containers.items(state, value))
            return ranges(state, value)
        return _expanded(state, value)

    given = [_expanded(state, each) for each in arguments]
    named = {key: operand(key, each) for key, each in keywords.items()}
    result = state.effect("stencil", name, str(state.place), callee, *given, keywords=named)
    if frontend not in ("dace", "shim"):
        return None
    result.is_temporary, result.is_late = True, True
    return result


def _expanded(state: State, value: Value) -> Value:
    """Collections as tuples and dictionaries of their members."""
    if isinstance(value, Choice):
        return operands.to_pass(state, state.each(value, functools.partial(_expanded, state)))
    kind = containers.kind_of(state, value)
    if kind == "dict":
        return {key: _expanded(state, x) for key, x in containers.pairs(state, value).items()}
    if kind:
        return tuple(_expanded(state, each) for each in containers.items(state, value))
    made = sample_of(value.kind) if isinstance(value, Local) else type(sample_of(value))
    if dataclasses.is_dataclass(made) and not is_native(value):
        if isinstance(value, Input):
            state.fact(value, "identity")
        members = (objects.get(state, value, each.name) for each in dataclasses.fields(made))
        return tuple(_expanded(state, each) for each in members)
    is_placed = any(hasattr(sample_of(value), x) for x in ("__gt_origin__", "__gt_dims__"))
    if is_placed and not is_native(value):
        raise Untraceable(
            f"{describe(value)} carries its own origin or dimensions",
            "Pass its array, and `origin`",
        )
    return operands.to_pass(state, value)


def ranges(state: State, domain: Value) -> dict[str, tuple[Value, Value]]:
    """The start and the stop along each dimension, by its name."""

    def name(dimension: Value) -> str:
        is_text = isinstance(sample_of(dimension), str)
        text = dimension if is_text else objects.get(state, dimension, "value")
        return str(arithmetic.literal(state, text))

    def ends(given: Value) -> tuple[Value, Value]:
        if containers.kind_of(state, given):
            start, stop = containers.items(state, given)
            return start, stop
        if is_native(given):
            return 0, given
        return objects.get(state, given, "start"), objects.get(state, given, "stop")

    if containers.kind_of(state, domain) == "dict":
        pairs = list(containers.pairs(state, domain).items())
    else:
        columns = (
            containers.items(state, objects.get(state, domain, x)) for x in ("dims", "ranges")
        )
        pairs = list(zip(*columns, strict=True))
    return {name(dimension): ends(given) for dimension, given in pairs}


def _note(
    frontend: str | None, stencil: Any, arguments: tuple[Value, ...], keywords: dict[str, Value]
) -> str | None:
    """Has the record hold it, also where the run never calls it."""
    if frontend == "shim":
        return step_stencils.name_of_shim(stencil)
    if frontend == "gtscript":
        return watch_gtscript.name_of(step_stencils.definition_of(stencil))
    samples = {key: sample_of(x) for key, x in keywords.items() if isinstance(x, Symbol)}
    if frontend == "gt4py_next":
        known = (samples.get(key) for key in ("offset_provider", "out"))
        provider, out = (None if each is UNKNOWN else each for each in known)
        out = out if getattr(out, "domain", None) else None
        watch_gt4py_next.note(stencil, provider, {}, out, is_needed=False)
        return watch_gt4py_next.name_of(stencil)
    if name := watch_dace.name_of(stencil):
        named = {key: sample_of(each) for key, each in keywords.items()}
        places = dace_arguments.places(stencil)
        given = dace_arguments.undeclared(places, [*map(sample_of, arguments)], named)
        types = {key: dace_arguments.with_shape(each) for key, each in given.items()}
        if not any(each.startswith("class ") for each in types.values()):
            facts.note_stencil(name, is_needed=False, **{"use": {"types": types}} if types else {})
    return name
