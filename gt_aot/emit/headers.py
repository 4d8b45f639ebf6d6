"""The C header of a model, and the C++ header that wraps it."""

from __future__ import annotations

from gt_aot.emit.c_types import c_type, cpp_literal, cpp_type
from gt_aot.emit.interface import Argument, Function
from gt_aot.emit.layout import abi_version
from gt_aot.emit.names import c_name, c_names, c_prefix, inner_path
from gt_aot.emit.rendering import comment_lines, render
from gt_aot.signature import Array, Scalar


def c_header(package: str, modules: dict[str, list[Function]]) -> str:
    return render(
        "stencils.h",
        prefix=c_prefix(package),
        abi_version=abi_version(),
        functions=[function for functions in modules.values() for function in functions],
        comment=_comment,
        c_type=c_type,
    )


def cpp_header(package: str, modules: dict[str, list[Function]]) -> str:
    paths = {module: inner_path(package, module) for module in modules}
    namespaces = []
    for module, functions in modules.items():
        path = paths[module]
        below = (p[len(path) :] for p in paths.values() if p[: len(path)] == path)
        inner = {c_name(rest[0]) for rest in below if rest}
        names = c_names((function.signature.name for function in functions), taken=inner)
        wrappers = [(f, names[f.signature.name], _cpp_parameters(f)) for f in functions]
        namespaces.append(("::".join(map(c_name, (*package.split("."), *path))), wrappers))
    return render("stencils.hpp", prefix=c_prefix(package), namespaces=namespaces, comment=_comment)


def describe_argument(argument: Argument, reverse: bool = False) -> str:
    """For a comment: `float64[NI, NJ], written`."""
    parameter = argument.parameter
    if isinstance(parameter, Scalar):
        default = "" if parameter.default is None else f", by default {parameter.default!r}"
        return parameter.dtype + default
    extents = [d.name or d.extent or ":" for d in parameter.dimensions]
    notes = {
        "written": argument.written,
        "contiguous": parameter.contiguous or argument.is_result,
        "a neighbour table": parameter.kind == "table",
    }
    shape = f"{parameter.dtype}[{', '.join(extents[::-1] if reverse else extents)}]"
    return ", ".join([shape, *(note for note, holds in notes.items() if holds)])


def _comment(function: Function) -> list[str]:
    text = comment_lines(function.stencil.doc or function.signature.qualified_name)
    for position, argument in enumerate(function.arguments):
        described = comment_lines(f"@param {argument.c_name} {describe_argument(argument)}")
        text += [""] * (position == 0) + described
    return text


def _cpp_parameters(function: Function) -> list[str]:
    """A default can stand only where every later parameter has one."""
    declarations: list[str] = []
    optional = True
    for argument in reversed(function.arguments):
        parameter = argument.parameter
        kind, default = cpp_type(parameter.dtype), ""
        if isinstance(parameter, Array):
            element = kind if argument.written else f"const {kind}"
            kind = f"const ::gt_aot::array_view<{element}, {len(parameter.dimensions)}>&"
        elif optional and parameter.default is not None:
            default = f" = {cpp_literal(parameter.default, parameter.dtype)}"
        optional = bool(default)
        declarations.insert(0, f"{kind} {argument.c_name}{default}")
    return declarations
