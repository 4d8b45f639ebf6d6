"""What steps add to a model: their tables in the API library, and each language's interface."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Sequence

from gt_aot.emit.c_types import cpp_literal
from gt_aot.emit.interface import api_symbol, table_symbol
from gt_aot.emit.layout import INCLUDE_DIR, PRIVATE_DIR, api_library
from gt_aot.emit.names import c_name, c_names, c_prefix
from gt_aot.emit.rendering import c_string, render
from gt_aot.step import Constant, Declared, Path, Step

_PUBLIC_HEADERS = ("gt_aot/step.h", "gt_aot/step.hpp")
_CODES = {"xor": "xor_", "int": "int_", "float": "float_"}
_WEAK = {"bool": "bool", "int": "int64", "float": "float64"}


def dtype_of(declared: Declared) -> str:
    return _WEAK.get(declared.dtype, declared.dtype)


def describe(declared: Declared) -> str:
    dimensions = "" if declared.rank is None else f"[{', '.join(':' * declared.rank)}]"
    return declared.dtype + dimensions


def api_sources(package: str, steps: Sequence[Step]) -> dict[str, str]:
    prefix = c_prefix(package)
    programs = [_program_symbol(package, each) for each in steps]
    units = {f"step_{each.name}.cpp": _program(package, each) for each in steps}
    return {**units, "steps.cpp": render("steps.cpp", prefix=prefix, programs=programs)}


def python_files(package: str, steps: Sequence[Step], on_gpu: bool) -> dict[str, str]:
    """Relative to `<package>/aot`."""
    files = {f"{PRIVATE_DIR}/steps.json": {x.name: x.settings.function for x in steps}}
    described = {
        f"{PRIVATE_DIR}/steps/{step.name}.json": {
            "function": step.settings.function,
            "sources": step.sources,
            "on_gpu": on_gpu,
            "symbols": {
                "library": f"lib{api_library(package)}.so",
                "api": api_symbol(package),
                "program": _program_symbol(package, step),
                "functions": f"{c_prefix(package)}_private_steps",
            },
            "paths": [[x.parent, x.link, x.key, x.key_path] for x in step.paths],
            "read_after_callback": [
                (at, path.name)
                for at, path in enumerate(step.paths)
                if path.is_read_after_callback and path.link in ("attribute", "item") and path.key
            ],
            "events": step.events,
            "families": step.families,
        }
        for step in steps
    }
    return {name: json.dumps(each) + "\n" for name, each in {**files, **described}.items()}


def headers(package: str, steps: Sequence[Step]) -> dict[str, str]:
    """Relative to a prefix or to `PRIVATE_DIR`."""
    prefix, classes = c_prefix(package), c_names((x.name for x in steps), taken={"detail"})
    values = {
        "prefix": prefix,
        "namespace": "::".join(map(c_name, (*package.split("."), "aot"))),
        "steps": [(step, classes[step.name], _comment(step)) for step in steps],
    }
    return {
        **{f"include/{x}": (INCLUDE_DIR / x).read_text(encoding="utf-8") for x in _PUBLIC_HEADERS},
        f"include/{prefix}/steps.h": render("steps.h", **values),
        f"include/{prefix}/steps.hpp": render("steps.hpp", **values),
    }


def _comment(step: Step) -> str:
    lines = [f"The step {step.name}: {step.settings.function}", ""]
    for each in step.keywords:
        assert each.declared
        lines.append(f"{each.short_name}: {describe(each.declared)}, as {each.name}")
    return "\n".join((*lines, *(f"callback: {each}" for each in step.callbacks)))


def _program_symbol(package: str, step: Step) -> str:
    """A runtime that was built with another trace finds nothing under it."""
    return f"{c_prefix(package)}_private_step_{step.name}_{step.digest[:16]}"


def _program(package: str, step: Step) -> str:
    firsts = itertools.accumulate((len(each.operands) for each in step.instructions), initial=0)
    return render(
        "step_program.cpp",
        step=step,
        symbol=_program_symbol(package, step),
        stencils=[table_symbol(package, each) for each in step.stencils],
        paths=[(path, _traits(path), _dtype_code(path)) for path in step.paths],
        constants=list(map(_constant, step.constants)),
        instructions=[
            (each, _CODES.get(each.code, each.code), first)
            for each, first in zip(step.instructions, firsts, strict=False)
        ],
    )


def _traits(path: Path) -> str:
    traits = {
        "OPERAND": path.is_operand,
        "ASSIGNED": path.is_assigned,
        "OPAQUE": path.is_opaque,
        "KEYWORD": path.is_keyword,
        "TABLE": path.is_table,
        "REVERSED": path.is_reversed,
        "WEAK": path.declared and path.declared.dtype in _WEAK,
    }
    return " | ".join(name for name, held in traits.items() if held) or "0"


def _dtype_code(path: Path) -> str:
    return f"GT_AOT_{dtype_of(path.declared).upper()}" if path.declared else "0"


def _constant(value: Constant) -> str:
    if isinstance(value, str):
        return f"Kind::text, 0, 0, 0, {c_string(value)}"
    if isinstance(value, float):
        literal = value.hex() if math.isfinite(value) else cpp_literal(value, "float64")
        return f"Kind::number, GT_AOT_FLOAT64, 0, {literal}, nullptr"
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        dtype = "GT_AOT_BOOL" if isinstance(value, bool) else "GT_AOT_INT64"
        return f"Kind::number, {dtype}, {cpp_literal(int(value), 'int64')}, 0, nullptr"
    return f"Kind::{'none' if value is None else 'missing'}, 0, 0, 0, nullptr"
