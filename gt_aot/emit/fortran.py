"""The Fortran modules of a model, as one source file."""

from __future__ import annotations

import math
import struct
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gt_aot.emit.headers import describe_argument
from gt_aot.emit.interface import Argument, Function
from gt_aot.emit.names import FORTRAN_LIMIT, ascii_name, c_prefix, digest, fortran_names, inner_path
from gt_aot.emit.rendering import comment_lines, render
from gt_aot.emit.steps import dtype_of
from gt_aot.signature import DTYPES, Array, Scalar, Value
from gt_aot.step import Path, Step

_WIDTH = 100

_TYPES = {
    "bool": ("logical", "c_bool"),
    **{f"{u}int{n}": ("integer", f"c_int{n}_t") for u in ("", "u") for n in (8, 16, 32, 64)},
    "float32": ("real", "c_float"),
    "float64": ("real", "c_double"),
    "complex64": ("complex", "c_float_complex"),
    "complex128": ("complex", "c_double_complex"),
}

# Fortran reserves no words. These are the names that the wrappers themselves rely on.
_USED = frozenset(
    {"stat", "errmsg", "gpu_stream", "present", "transfer", "c_int", "c_intptr_t"}
    | {kind for _, kind in _TYPES.values()}
)
_TYPE_NAMES = frozenset({"integer", "real", "complex", "logical", "character", "doubleprecision"})
_NUMBERS_OF_STEPS = ("int32", "int64", "float32", "float64")


@dataclass(frozen=True)
class _Dummy:
    """One argument of a wrapper."""

    argument: Argument
    name: str
    type: str
    comment: str
    rank: int = 0
    reversed: bool = False
    default: str | None = None
    origin: str | None = None
    base: str | None = None
    is_size: bool = False
    is_unused: bool = False
    """Such an array is optional, which lets a host pass one that it has not allocated."""

    @property
    def dtype(self) -> str:
        return self.argument.parameter.dtype


@dataclass(frozen=True)
class _Keyword:
    """One of a step. A number has no rank."""

    path: Path
    name: str
    dtype: str
    type: str
    rank: int | None


def fortran_source(
    package: str, modules: dict[str, list[Function]], steps: Sequence[Step] = ()
) -> str:
    prefix = c_prefix(package)
    support = fortran_names({package: f"{prefix}_aot"})[package]
    # Module names and C symbols are both global identifiers.
    taken = {f.symbol.lower() for functions in modules.values() for f in functions}
    module_names = fortran_names(
        {module: ".".join((prefix, *inner_path(package, module))) for module in modules},
        taken | {support.lower(), f"{prefix}_last_error".lower()},
    )
    described, shapes = [], set()
    for module, functions in modules.items():
        outer = _USED | {module_names[module].lower(), support.lower()}
        names = fortran_names({f.signature.name: f.signature.name for f in functions}, outer)
        procedures = []
        for function in functions:
            name = names[function.signature.name]
            dummies = _dummies(function, outer | {name.lower()})
            shapes |= {(d.dtype, d.rank) for d in dummies if d.argument.is_array}
            procedures.append((function, name, digest(function.symbol, 8), dummies))
        described.append((module_names[module], module, procedures))
    values: dict[str, object] = {
        "prefix": prefix,
        "support": support,
        "type_of": _type,
        "code_of": lambda dtype: DTYPES.index(dtype) + 1,
        "kinds": sorted({kind for _, kind in _TYPES.values()}),
    }
    of_steps, pointer_shapes = _step_shapes(steps)
    reserved = {f"{prefix}_{x}".lower() for x in ("last_error", "aot_steps", "aot_step_support")}
    values["aliases"] = _aliases(package, module_names, taken | reserved | {support.lower()})
    text = render("stencils.f90", modules=described, shapes=sorted(shapes | of_steps), **values)
    if steps:
        own = fortran_names({x: f"{prefix}_aot_{x}" for x in ("steps", "step_support")})
        outer = _USED | {support.lower(), *map(str.lower, own.values()), "c_char", "c_loc"}
        names = fortran_names({step.name: step.name for step in steps}, outer | _TYPE_NAMES)
        text += render(
            "steps.f90",
            module=own["steps"],
            step_support=own["step_support"],
            steps=[
                (x, names[x.name], _keywords(x, outer | {names[x.name].lower()})) for x in steps
            ],
            numbers=[("truth", "logical"), *((x, _type(x)) for x in _NUMBERS_OF_STEPS)],
            pointer_shapes=sorted(pointer_shapes),
            **values,
        )
    return "".join(f"{part}\n" for line in text.splitlines() for part in _fold(line))


def _aliases(package: str, names: dict[str, str], taken: set[str]) -> dict[str, str]:
    """For each module whose name was cut to fit: the package's name, and as many of the module's
    last parts as make it unique."""
    prefix, used = c_prefix(package), taken | {name.lower() for name in names.values()}
    paths = {module: inner_path(package, module) for module in names}
    endings = {
        module: [ascii_name(".".join((prefix, *path[-n:]))) for n in range(1, len(path) + 1)]
        for module, path in paths.items()
    }
    counts = Counter(each.lower() for own in endings.values() for each in own)
    aliases = {}
    for module, own in endings.items():
        free = (x for x in own if counts[x.lower()] == 1 and x.lower() not in used)
        alias = next((x for x in free if len(x) <= FORTRAN_LIMIT), None)
        if alias and len(own[-1]) > FORTRAN_LIMIT:
            aliases[alias] = names[module]
    return aliases


def _step_shapes(steps: Sequence[Step]) -> tuple[set[tuple[str, int]], set[tuple[str, int]]]:
    """The dtypes and ranks that steps describe, and those that they have pointers for.

    A view may have any lower rank. An unsigned type would clash with its signed twin.
    """
    declared = [x.declared for step in steps for x in step.paths if x.declared]
    arrays = {(x.dtype, x.rank) for x in declared if x.rank is not None}
    arrays |= {(x.dtype, len(x.dimensions)) for s in steps for y in s.stencils for x in y.arrays}
    pointers = {(x, n + 1) for x, rank in arrays for n in range(rank) if not x.startswith("uint")}
    return arrays | pointers, pointers


def _keywords(step: Step, taken: frozenset[str]) -> list[_Keyword]:
    given = {x: x.declared for x in step.keywords if x.declared}
    names = fortran_names({x.short_name: x.short_name for x in given}, taken | {"c_null_char"})
    found = []
    for path, declared in given.items():
        dtype = dtype_of(declared)
        kind = _type(dtype)
        if declared.rank is None and dtype not in _NUMBERS_OF_STEPS:
            kind = "logical" if dtype == "bool" else _type("int32")
        kind = _type("int32") if declared.dtype == "int" else kind
        found.append(_Keyword(path, names[path.short_name], dtype, kind, declared.rank))
    return found


def _dummies(function: Function, taken: frozenset[str]) -> list[_Dummy]:
    signature = function.signature
    wanted = {}
    for argument in function.arguments:
        parameter = argument.parameter
        name = argument.c_name if argument.is_result else ascii_name(parameter.name)
        wanted[parameter.name] = name
        if isinstance(parameter, Array) and parameter.kind != "array" and parameter.dimensions:
            wanted[f"{parameter.name} origin"] = f"{name}_origin"
        if isinstance(parameter, Array) and parameter.kind == "table":
            wanted[f"{parameter.name} base"] = f"{name}_base"
    names = fortran_names(wanted, taken)
    unused = signature.gtscript.unused if signature.gtscript else ()

    def dummy(argument: Argument) -> _Dummy:
        parameter = argument.parameter
        key, dtype = parameter.name, parameter.dtype
        reverse = isinstance(parameter, Array) and parameter.kind == "array"
        comment = " ".join(comment_lines(describe_argument(argument, reverse)))
        if isinstance(parameter, Scalar):
            return _Dummy(
                argument,
                names[key],
                "logical" if dtype == "bool" else _type(dtype),
                comment,
                default=None if parameter.default is None else _literal(parameter.default, dtype),
                is_size=parameter not in signature.scalars,
            )
        return _Dummy(
            argument,
            names[key],
            _type(dtype),
            comment,
            rank=0 if argument.is_scalar_result else len(parameter.dimensions),
            reversed=reverse,
            origin=names.get(f"{key} origin"),
            base=names.get(f"{key} base"),
            is_unused=key in unused,
        )

    return [dummy(argument) for argument in function.arguments]


def _type(dtype: str) -> str:
    return "{}({})".format(*_TYPES[dtype])


def _literal(value: Value, dtype: str) -> str:
    family, kind = _TYPES[dtype]
    if family == "logical":
        return _literal(int(bool(value)), "int8")  # as it is passed to C
    if family == "complex":
        part = "float32" if dtype == "complex64" else "float64"
        parts = f"{_literal(value.real, part)}, {_literal(value.imag, part)}"
        if "transfer" in parts:
            return f"transfer([{parts}], {_literal(0, dtype)})"
        return f"({parts})"
    bits = int(dtype.lstrip("abcdefghijklmnopqrstuvwxyz"))
    if family == "integer":
        half = 2 ** (bits - 1)
        signed = (int(value.real) + half) % (2 * half) - half
        return f"{signed}_{kind}" if signed > -half else f"-{half - 1}_{kind} - 1_{kind}"
    number = float(value.real)
    smallest = sys.float_info.min if bits == 64 else 2.0**-126
    if number == 0 or (math.isfinite(number) and abs(number) >= smallest):
        return f"{number!r}_{kind}"
    pattern = int.from_bytes(struct.pack("<d" if bits == 64 else "<f", number), "little")
    return f"transfer({_literal(pattern, f'int{bits}')}, 0.0_{kind})"


def _fold(line: str) -> Iterator[str]:
    """Continues a long statement at a blank, or else within a token. Comments stay whole."""
    code = line.partition("!")[0].rstrip()
    if len(code) <= _WIDTH:
        yield line
        return
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    while len(line.partition("!")[0].rstrip()) > _WIDTH:
        cut = line.rfind(" ", len(indent) + 1, _WIDTH - 2)
        while cut > 0 and line.count('"', 0, cut) % 2:  # within a string
            cut = line.rfind(" ", len(indent) + 1, cut)
        if cut < 0:
            yield f"{line[: _WIDTH - 1]}&"
            line = f"{indent}&{line[_WIDTH - 1 :]}"
        else:
            yield f"{line[:cut]} &"
            line = indent + line[cut + 1 :]
    yield line
