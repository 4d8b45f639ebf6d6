"""What a GTScript definition says, and which externals it reads, without GT4Py's parser.

A build and a later look-up both use this, so they agree on when two stencils are the same.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import hashlib
import inspect
import sys
import textwrap
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import CellType, CodeType, FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from .gtscript_externals import Chain, Role, may_vary, roles
from .gtscript_types import field_types_in_scope, resolved, spell_dtypes, spell_type

MISSING = "<missing>"


@dataclass(frozen=True)
class Source:
    text: str
    outside: tuple[Chain, ...]
    inside: tuple[Chain, ...]
    """Those that start at a parameter or a local variable."""
    externals: tuple[tuple[Chain, Role], ...]
    imported: frozenset[str]


@dataclass(frozen=True)
class Survey:
    digest: str
    """Of the definition and every function and constant that it reaches."""
    externals: dict[str, str]
    """Each external that those functions read, spelt as in `variants`, or `MISSING`."""
    imported: frozenset[str]
    """The externals that they import. GT4Py wants a value even for one that is never read."""
    function_count: int
    varying: frozenset[str]
    """The externals that a kernel can take at run time."""
    dtypes: dict[str, str]
    """Those that can matter to it, and that its globals do not tell."""


def survey(
    definition: FunctionType,
    externals: Mapping[str, Any],
    dtypes: Mapping[Any, Any],
    precision: tuple[int, int],
) -> Survey:
    """`precision` is that of integer literals and of real ones."""
    in_scope = field_types_in_scope(definition)
    dtypes = {**in_scope, **dtypes}
    words = []
    used: dict[str, str] = {}
    places: defaultdict[str, set[Role]] = defaultdict(set)
    functions = [definition]

    def reach(value: object) -> str:
        function = _written_by_user(value)
        if function is None:
            return spell(value)
        if function not in functions:
            functions.append(function)
        return f"function {functions.index(function)}"

    for function in functions:
        source, scope = read(function.__code__), scope_of(function)
        # GT4Py takes a helper's constants as the helper is decorated.
        taken = {} if function is definition else vars(function).get("_gtscript_", {})
        constants = taken.get("nonlocals", {})
        words += [source.text, spell(function.__defaults__), spell(function.__kwdefaults__)]
        annotations = (resolved(x, function, dtypes) for x in function.__annotations__.values())
        words += [spell_type(each) or spell(each) for each in annotations]
        for chain in source.outside:
            words.append(reach(constants.get(".".join(chain), follow(scope, chain))))
        for chain, role in source.externals:
            value = follow(externals, chain)
            used[".".join(chain)] = spell(value)
            places[".".join(chain)].add(role)
            if _written_by_user(value):
                words.append(reach(value))
    sources = [read(each.__code__) for each in functions]
    spelt = spell_dtypes(dtypes, "".join(each.text for each in sources), precision)
    words.append(repr(spelt))
    return Survey(
        hashlib.sha256(ascii(words).encode()).hexdigest()[:32],
        dict(sorted(used.items())),
        frozenset().union(*(each.imported for each in sources)),
        len(functions),
        frozenset(key for key, each in used.items() if may_vary(each, places[key])),
        {key: each for key, each in spelt.items() if each != spell_type(in_scope.get(key))},
    )


def precision_of(build_options: Any) -> tuple[int, int]:
    return build_options.literal_int_precision, build_options.literal_float_precision


def default_precision() -> tuple[int, int]:
    """As GT4Py's environment set it."""
    defaults = sys.modules["gt4py.cartesian.definitions"]
    return defaults.LITERAL_INT_PRECISION, defaults.LITERAL_FLOAT_PRECISION


def name_of(function: FunctionType | type) -> str:
    """As `module:name`. A build imports a script as a module, so that is its name here too."""
    module = function.__module__
    if module in ("__main__", "__mp_main__"):
        script = sys.modules[module]
        stem = Path(getattr(script, "__file__", module)).stem
        module = getattr(script.__spec__, "name", stem)
    return f"{module}:{function.__qualname__}"


def spell(value: Any) -> str:
    """Values that GT4Py would compile differently are spelt differently."""
    kind: type = type(value)
    if isinstance(value, str):
        return MISSING if value is MISSING else repr(value)
    if isinstance(value, np.generic):
        return f"{value.dtype}({value.item()!r})"
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, int | float):
        return repr(int(value) if isinstance(value, int) else float(value))
    if isinstance(value, tuple | list | dict):
        items = value.items() if isinstance(value, dict) else value
        return f"({', '.join(map(spell, items))})"
    if isinstance(value, FunctionType | type):
        return name_of(_written_by_user(value) or value)
    if kind.__name__ == "AxisIndex":
        return f"{value.axis}[{value.index}]{value.offset:+}".removesuffix("+0")
    if kind.__name__ == "Axis":
        return str(value)
    if spelt := spell_type(value):
        return spelt
    is_described = kind.__module__.startswith("gt4py.")
    return repr(value) if is_described and "__repr__" in vars(kind) else kind.__qualname__


def follow(scope: Mapping[str, Any], chain: Chain) -> Any:
    value = scope.get(chain[0], MISSING)
    for attribute in chain[1:]:
        value = getattr(value, attribute, MISSING)
    return value


def scope_of(function: FunctionType) -> dict[str, Any]:
    return {**function.__globals__, **cells_of(function)}


def cells_of(function: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not yet assigned
            found[name] = cell.cell_contents
    return found


def read(code: CodeType) -> Source:
    return _read(code, code.co_filename)


@functools.cache
def _read(code: CodeType, file: str) -> Source:
    # Under an `if`, a text of any indentation parses, whatever its comments and strings hold.
    lines = inspect.getsource(code)
    block: Any = ast.parse("if 1:\n" + textwrap.indent(lines, " ")).body[0]
    node = block.body[0]
    body = node.body[1:] if ast.get_docstring(node) is not None else node.body
    imported = {
        alias.name
        for part in ast.walk(node)
        if isinstance(part, ast.ImportFrom) and str(part.module).endswith("__externals__")
        for alias in part.names
    }
    found = sorted({each for statement in body for each in roles(statement)})
    chains = dict(found)
    return Source(
        text="".join(map(ast.dump, (node.args, *body))),
        outside=tuple(chain for chain in chains if chain[0] not in code.co_varnames),
        inside=tuple(chain for chain in chains if chain[0] in code.co_varnames),
        externals=tuple((chain, role) for chain, role in found if chain[0] in imported),
        imported=frozenset(imported),
    )


def _written_by_user(value: object) -> FunctionType | None:
    if not isinstance(value, FunctionType):
        return None
    if value.__qualname__.startswith("lazy_function."):
        value = scope_of(value)["func"]
    assert isinstance(value, FunctionType)
    return None if value.__module__.startswith("gt4py.") else value


def namespaces(values: Mapping[Chain, Any]) -> dict[str, Any]:
    """A scope in which each chain of attributes leads to its value."""
    below: defaultdict[str, dict[Chain, Any]] = defaultdict(dict)
    for (name, *rest), value in values.items():
        below[name][tuple(rest)] = value
    return {
        name: inner[()] if () in inner else SimpleNamespace(**namespaces(inner))
        for name, inner in below.items()
    }


def copy_of(function: FunctionType, scope: dict[str, Any]) -> FunctionType:
    code = function.__code__
    cells = tuple(CellType(scope.get(name)) for name in code.co_freevars)
    twin = FunctionType(code, scope, function.__name__, function.__defaults__, cells)
    for attribute in ("__module__", "__qualname__", "__doc__", "__kwdefaults__"):
        setattr(twin, attribute, getattr(function, attribute))
    twin.__annotations__ = dict(function.__annotations__)
    return twin


def with_present_constants(function: FunctionType) -> FunctionType:
    scope = scope_of(function)
    chains = read(function.__code__).outside
    values = {chain: follow(scope, chain) for chain in chains}
    unsure = {chain[0] for chain, value in values.items() if value is MISSING}
    # Annotations in quotes may want more of a library than the body names.
    libraries = {
        chain[0]
        for chain in chains
        if str(getattr(scope.get(chain[0]), "__name__", "")).startswith(("gt4py", "numpy"))
    }
    known = {chain: x for chain, x in values.items() if chain[0] not in unsure | libraries}
    return copy_of(function, {**scope, **namespaces(known)})
