"""A digest of a `@dace.program` or a `gt4py.next` definition that needs no frontend's parser.

It covers the source, the annotations, and every function and value that those name. A build and an
activated model both take it, so a stencil runs only the code that was built from the same.
"""

from __future__ import annotations

import contextlib
import enum
import hashlib
import sys
import typing
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .constants import Constants
from .gtscript_source import MISSING, cells_of, follow, read

_LIBRARIES = ("builtins", "dace", "gt4py", "math", "numpy", "scipy", "sympy", "typing")
_CAPTURED = "_gt_aot_captured"


class Survey:
    def __init__(self, definition: object) -> None:
        self._numbers: dict[int, tuple[int, object]] = {}
        self.constants = Constants()
        self.digest: str | None = None
        """None where a function that it reaches has no source, or an object cannot be described."""
        with contextlib.suppress(Exception):
            self.digest = _hash(self._spell(definition).encode(errors="backslashreplace"))

    def _spell(self, value: Any) -> str:
        if isinstance(value, enum.Enum):
            return self._spell(value.value)
        if value is None or value is ... or isinstance(value, str | bytes | int | float | complex):
            return f"{type(value).__name__} {value!r}"
        if isinstance(value, np.ndarray | np.generic):
            return f"{value.dtype}{value.shape} {_hash(value.tobytes())}"
        if isinstance(value, Mapping):
            return self._spell(list(value.items()))
        if isinstance(value, tuple | list):
            return f"({','.join(map(self._spell, value))})"
        if isinstance(value, set | frozenset):
            return self._spell(sorted(value, key=repr))
        if isinstance(value, ModuleType):
            return value.__name__
        if arguments := typing.get_args(value):
            return self._spell([typing.get_origin(value), *arguments])
        # Numbered in the order in which they are met, which also ends a cycle.
        if id(value) in self._numbers:
            return f"#{self._numbers[id(value)][0]}"
        if (of_library := self._of_library(value)) is not None:
            return of_library
        self._numbers[id(value)] = (len(self._numbers), value)
        return self._of_model(value)

    def _of_library(self, value: Any) -> str | None:
        """None for what holds code or data of the model's."""
        named = value if isinstance(value, type | FunctionType) else type(value)
        if str(named.__module__).partition(".")[0] not in _LIBRARIES:
            return None
        if named is value:
            return f"{value.__module__.partition('.')[0]}.{value.__qualname__}"
        own = getattr(value, "__dict__", {})
        if isinstance(value, MethodType) or own.keys() & {"definition_stage", "dec_args"}:
            return None
        if named.__name__ == "TypeAliasType":
            return self._spell(value.__value__)
        if named.__name__ == "FrozenNamespace":
            return self._spell(own)
        if named.__name__ == "SDFG":
            return str(value.hash_sdfg())
        if named.__name__ == "BuiltInFunction":
            return str(value.function.__name__)
        owner = getattr(value, "__self__", None)  # as of `table.get`
        details = (str(getattr(value, name, "")) for name in ("dtype", "strides", "offset"))
        text = repr(value).partition(" at 0x")[0]
        return " ".join((text, *details, self._spell(owner)))

    def _of_model(self, value: Any) -> str:
        own = getattr(value, "__dict__", {})
        if stage := own.get("definition_stage"):
            scan = self._spell(getattr(stage, "attributes", None))
            return f"{scan} {self._function(stage.definition, _captured_by(value))}"
        if "dec_args" in own:
            function = self._function(value.f, {value.objname: value.methodobj}, value.objname)
            return f"{self._spell(value.dec_args)} {function}"
        if isinstance(value, FunctionType):
            return self._function(value, {})
        if isinstance(value, MethodType):
            return self._spell([value.__func__, value.__self__])
        if isinstance(value, type):
            scope = getattr(sys.modules.get(value.__module__), "__dict__", {})
            members = list(value) if issubclass(value, enum.Enum) else None
            return self._spell([value.__name__, members, *_annotations(value, scope)])
        # What pickle would save covers slots, and the state of a compiled class.
        is_plain = hasattr(value, "__dict__") and not _has_slots(value)
        state = own if is_plain else value.__reduce_ex__(4)[1:]
        return f"{type(value).__name__} {self._spell(state)}"

    def _function(
        self, function: FunctionType, captured: dict[str, Any], instance: str | None = None
    ) -> str:
        source, cells = read(function.__code__), cells_of(function)
        words: list[object] = [source.text, function.__defaults__, function.__kwdefaults__]
        words += _annotations(function, function.__globals__)
        code = function.__code__
        variables = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        for chain in (*source.outside, *(x for x in source.inside if x[0] == instance)):
            scope = next((x for x in (captured, cells) if chain[0] in x), function.__globals__)
            words.append(value := follow(scope, chain))
            if value is MISSING or (callable(value) and not _is_of_model(value)):
                continue
            if scope is cells:
                self.constants.add_attributes(variables[chain[0]], ("cell_contents", *chain[1:]))
            else:
                self.constants.add_global(scope, chain)
        return self._spell(words)


def capture(definition: Any) -> None:
    """GT4Py takes what a definition's names mean as it is decorated. So must this, if it is not."""
    function = definition.definition_stage.definition
    names = function.__globals__
    found = {name: names[name] for name in _names_in(function.__code__) if name in names}
    vars(definition)[_CAPTURED] = {**found, **cells_of(function)}


def _captured_by(definition: Any) -> dict[str, Any]:
    own = vars(definition)
    parsed = own.get("foast_stage") or own.get("past_stage")
    return dict(own.get(_CAPTURED) or getattr(parsed, "closure_vars", {}))


def _has_slots(value: object) -> bool:
    return any(vars(each).get("__slots__") for each in type(value).__mro__)


def _is_of_model(function: object) -> bool:
    is_own = str(getattr(function, "__module__", "")).partition(".")[0] not in _LIBRARIES
    return hasattr(function, "dec_args") or (isinstance(function, FunctionType) and is_own)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _names_in(each)


def _annotations(owner: Any, scope: dict[str, Any]) -> Iterator[object]:
    for name, annotation in getattr(owner, "__annotations__", {}).items():
        text = getattr(annotation, "__forward_arg__", annotation)
        with contextlib.suppress(Exception):  # then its text stands for it
            annotation = eval(text, scope) if isinstance(text, str) else annotation
        yield name, annotation


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
