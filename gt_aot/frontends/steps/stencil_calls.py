"""Matches a traced call to a built stencil's parameters, as that stencil's shim would."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gt_aot.frontends.steps.code import Code, Operand, Register, inputs_behind
from gt_aot.frontends.steps.trace import Input, Operation
from gt_aot.signature import Array, Group, Parameter, Scalar, Signature

_AXES = "IJK"


class Mismatch(Exception):
    """Python would raise TypeError."""


class Catalogue:
    def __init__(self, shims: Mapping[str, Signature]) -> None:
        """By the name of each one's shim, as `module:name`."""
        self._shims = shims

    @functools.cache  # noqa: B019  # it lasts for one build
    def family(self, name: str) -> dict[str, Signature]:
        """The builds that a stencil of that name may run."""
        named = (x for shim, x in self._shims.items() if name in (shim, *_names_of(x)))
        kinds = set(map(_kind, named))
        return {shim: each for shim, each in self._shims.items() if _kind(each) in kinds}


def _names_of(signature: Signature) -> tuple[str, ...]:
    if signature.gtscript:
        return signature.gtscript.stencil, signature.gtscript.function
    whole = signature.qualified_name.removesuffix("_without_".join(("", *signature.absent)))
    return whole, whole.rpartition("_")[0] if signature.recorded_types else whole


def _kind(signature: Signature) -> str:
    if signature.gtscript:
        return signature.gtscript.function
    return signature.definition_digest or signature.qualified_name


def call(code: Code, family: Mapping[str, Signature], operation: Operation) -> Any:
    """Gives what the stencil returns."""
    _, code.place, callee, *arguments = operation.arguments
    first = next(iter(family.values()))
    build = code.inputs.follow(callee, "build")
    results = [Register() for _ in range(max(len(each.results) for each in family.values()))]
    own = {shim: shim if first.gtscript else next(iter(family)) for shim in family}
    code.families.update(own)
    candidates = sorted(family.items(), key=lambda each: -len(each[1].absent))
    whole = candidates[-1][1]
    if not first.gtscript or len(family) == 1:
        code.add("assume", build, own[candidates[0][0]], text="")

    def among(rest: Sequence[tuple[str, Signature]]) -> None:
        (shim, signature), *others = rest
        if not others and len(family) > 1 and first.gtscript:
            code.add("assume", build, shim, text="")
        if not others:
            _Call(code, signature, callee, results).emit(dict(given))
            return
        fits = code.value("eq", build, shim) if first.gtscript else _fits(code, signature, given)
        then, otherwise = code.branch(fits)
        with code.inside(then):
            _Call(code, signature, callee, results).emit(dict(given))
        with code.inside(otherwise):
            among(others)

    try:
        given = _by_name(whole, arguments, operation.keywords)
        among(candidates)
    except Mismatch as error:
        code.add(
            "fail", "builtins:TypeError", text=f"{code.place}: {first.qualified_name}: {error}"
        )
    return tuple(results) if whole.returns_tuple else results[0] if results else None


def _by_name(signature: Signature, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    names = [each.name for each in signature.parameters if each.name not in signature.keyword_only]
    given = dict(zip(names, arguments, strict=False))
    if len(arguments) > len(names) or given.keys() & keywords.keys():
        raise Mismatch("it got too many arguments, or one twice")
    return {**given, **keywords}


def _fits(code: Code, signature: Signature, given: Mapping[str, Any]) -> Operand:
    """Whether the call is one for this build of a DaCe program."""
    tests: list[Operand] = [code.value("is_none", given.get(name)) for name in signature.absent]
    tests += [
        code.value("not_", code.value("is_none", given.get(name)))
        for name in signature.optional
        if name not in signature.absent
    ]
    for name, text in signature.recorded_types:
        if name not in signature.absent and name in given:
            dtype = re.split(r"\W", text)[0]
            tests.append(code.value("eq", code.value("dtype", given[name]), dtype))
            tests.append(code.value("eq", code.value("rank", given[name]), text.count(":")))
    return functools.reduce(functools.partial(code.value, "and_"), tests or [True])


class _Call:
    def __init__(
        self, code: Code, signature: Signature, callee: Input, results: list[Register]
    ) -> None:
        self._code, self._signature, self._callee = code, signature, callee
        self._results = results[: len(signature.results)]

    def emit(self, given: dict[str, Any]) -> None:
        code, signature = self._code, self._signature
        for name in signature.absent:
            given.pop(name, None)
        has_placement = signature.gtscript or signature.takes_domain
        domain = given.pop("domain", None) if has_placement else None
        origin = given.pop("origin", None) if signature.gtscript else None
        provider = given.pop("offset_provider", None) if signature.takes_offset_provider else None
        leaves: dict[Array | Scalar, Operand] = {}
        for each in signature.parameters:
            part = domain if signature.takes_domain and each.name == "out" else None
            leaves.update(self._leaves(each, self._take(given, each), part))
        leaves.update({each: self._member(provider, each.name) for each in signature.tables})
        for parameter, operand in leaves.items():
            for behind in inputs_behind(operand):
                code.parameters[behind].append((signature, parameter))
                code.written.update({behind} if getattr(parameter, "written", False) else ())
        if signature.gtscript:
            sizes = self._place(leaves, origin, domain)
        else:
            keywords = (Scalar(x.name, "int64") for x in signature.sizes if x.formula is None)
            sizes = [self._take(given, each) for each in keywords]
        if given:
            raise Mismatch(f"it has no parameter {next(iter(given))!r}")
        arrays = signature.arrays[: len(signature.arrays) - len(signature.results)]
        operands = [*(leaves[x] for x in arrays), *(leaves[x] for x in signature.scalars), *sizes]
        if any(isinstance(each, tuple | list | dict) for each in operands):
            raise Mismatch("it got a collection for an array or a number")
        number = code.stencils.setdefault(signature, len(code.stencils))
        code.add("stencil", *operands, *self._results, detail=number)

    def _take(self, given: dict[str, Any], parameter: Parameter) -> Any:
        signature, name = self._signature, parameter.name
        if name in given:
            return given.pop(name)
        if name in signature.external_parameters:
            return self._code.inputs.follow(self._callee, "external", name)
        if isinstance(parameter, Scalar) and parameter.default is not None:
            return parameter.default
        if signature.gtscript and name in signature.gtscript.none_by_default:
            return None
        raise Mismatch(f"it lacks the argument {name!r}")

    def _member(self, collection: Any, key: str | int) -> Any:
        if isinstance(collection, Input):
            return self._code.inputs.follow(collection, "item", key)
        try:
            return collection[key]
        except (LookupError, TypeError):
            raise Mismatch(f"it lacks the table or the member {key!r}") from None

    def _leaves(
        self, parameter: Parameter, value: Any, domain: Any
    ) -> Iterator[tuple[Array | Scalar, Operand]]:
        if isinstance(parameter, Group):
            if isinstance(value, tuple) and len(value) != len(parameter.members):
                raise Mismatch(f"{parameter.name!r} must hold {len(parameter.members)} members")
            for at, member in enumerate(parameter.members):
                own = self._member(domain, at) if isinstance(domain, tuple) else domain
                yield from self._leaves(member, self._member(value, at), own)
            return
        names = [each.name for each in getattr(parameter, "dimensions", ())]
        for name, (start, stop) in (domain or {}).items():
            if name not in names:
                raise Mismatch("'domain' must have the dimensions of 'out'")
            value = self._code.value("part", value, names.index(name), start, stop)
        yield parameter, value

    def _place(self, leaves: dict[Array | Scalar, Operand], origin: Any, domain: Any) -> list[Any]:
        """Gives each field of a GTScript stencil its origin, and returns the domain."""
        code, gtscript = self._code, self._signature.gtscript
        assert gtscript
        rooms: list[list[Operand]] = [[] for _ in _AXES]
        for array in (x for x in leaves if isinstance(x, Array) and x.name not in gtscript.unused):
            axes = [_AXES.index(each.name) for each in array.dimensions if each.name]
            starts = _origin_of(array.name, axes, origin)
            halos = dict(gtscript.halos)[array.name] if domain is None else ()
            for at, halo in enumerate(halos):
                room = code.value("sub", code.value("extent", leaves[array], at), starts[at])
                rooms[axes[at]].append(code.value("sub", room, halo))
            leaves[array] = code.value("place", leaves[array], *starts)
        if domain is not None:
            if not isinstance(domain, tuple) or len(domain) != len(_AXES):
                raise Mismatch("'domain' must hold the sizes along I, J and K")
            return list(domain)

        def least(a: Operand, b: Operand) -> Operand:
            return code.value("numpy", "minimum", a, b)

        return [
            code.value("numpy", "maximum", functools.reduce(least, each), 0) if each else 1
            for each in rooms
        ]


def _origin_of(field: str, axes: list[int], origin: Any) -> list[Operand]:
    if isinstance(origin, dict):
        if isinstance(own := origin.get(field), tuple) and len(own) >= len(axes):
            return list(own[: len(axes)])
        if own is not None:
            raise Mismatch(f"the origin of {field!r} must hold an index for each axis")
        origin = origin.get("_all_")
    if not isinstance(origin, tuple):
        return [origin or 0] * len(axes)
    if axes and max(axes) >= len(origin):
        raise Mismatch(f"'origin' must hold an index for each axis of {field!r}")
    return [origin[axis] for axis in axes]
