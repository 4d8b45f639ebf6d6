"""The Python side of an installed model: a shim module and a stub for each source module."""

from __future__ import annotations

import json
import keyword
import math
import re
from collections.abc import Iterator

from gt_aot import manifest
from gt_aot.emit import gt4py_next, gtscript
from gt_aot.emit.interface import api_symbol, functions_by_module, keyword_sizes, table_symbol
from gt_aot.emit.layout import MANIFEST_FILE, PRIVATE_DIR, RUNTIME_DIR, api_library
from gt_aot.emit.names import ascii_name, c_prefix, inner_path, shim_module
from gt_aot.emit.rendering import render
from gt_aot.errors import BuildError
from gt_aot.manifest import BuiltStencil, Model
from gt_aot.signature import Array, Group, Parameter, Scalar, Signature, Value


def python_files(model: Model, has_steps: bool = False) -> dict[str, str]:
    """Shims, stubs, the Python runtime and the manifest, relative to `<package>/aot`."""
    package = model.package
    # A user's type checker follows imports into the runtime, and may lack what that imports.
    heads = {".py": "# mypy: ignore-errors\n", ".pyi": "", ".txt": ""}
    files = {
        f"{PRIVATE_DIR}/{source.name}": heads[source.suffix] + source.read_text(encoding="utf-8")
        for source in sorted((RUNTIME_DIR / "python").glob("*.*"))
        if source.suffix in heads
    }
    files[f"{PRIVATE_DIR}/startup/sitecustomize.py"] = files.pop(f"{PRIVATE_DIR}/startup.py")
    files[MANIFEST_FILE] = manifest.dumps(model)
    files["py.typed"] = ""
    files["__main__.py"] = render("__main__.py", package=package, prefix=c_prefix(package))

    functions = functions_by_module(model)
    signatures = [function.signature for each in functions.values() for function in each]
    files[f"{PRIVATE_DIR}/gtscript.json"] = gtscript.index(package, signatures)
    files[f"{PRIVATE_DIR}/gt4py_next.json"] = gt4py_next.index(package, model.stencils)
    files[f"{PRIVATE_DIR}/definitions.json"] = _index_of_definitions(package, signatures)
    modules = _mirror(package, list(functions))
    packages = {path[:depth] for path in modules for depth in range(len(path))} | {()}
    for path in sorted(packages | set(modules)):
        parts = (*path, "__init__") if path in packages else path
        source = modules.get(path)
        stencils = [function.stencil for function in functions[source]] if source else []
        values = {
            "title": docstring(f"Compiled stencils of {source or '.'.join(path) or package}."),
            "runtime": "." * len(parts) + PRIVATE_DIR,
            "library": f"lib{api_library(package)}.so",
            "api_symbol": api_symbol(package),
            "sources": dict(sorted(pair for stencil in stencils for pair in stencil.sources)),
            "has_activate": not path and ("activate",) not in {*packages, *modules},
            "has_steps": not path and has_steps,
            "has_gtscript_lookup": not path and any(each.gtscript for each in signatures),
            "has_gt4py_backend": not path and any(each.source_digest for each in signatures),
            "command": model.rebuild_command,
            "without": _builds_without([each.signature for each in stencils]),
            "classes": _classes([each.signature.name for each in stencils]),
            "stencils": [_describe(package, stencil) for stencil in stencils],
        }
        files["/".join(parts) + ".py"] = render("shim.py", **values)
        if stencils:
            files["/".join(parts) + ".pyi"] = render("shim.pyi", **values)
    return files


def shim_name(package: str, signature: Signature) -> str:
    return f"{shim_module(package, signature.module)}:{_identifier(signature.name)}"


def _index_of_definitions(package: str, signatures: list[Signature]) -> str:
    """What an activated model searches."""
    entries = [
        {
            "digest": each.definition_digest,
            "stencil": each.qualified_name,
            "types": dict(each.recorded_types),
            "module": shim_module(package, each.module),
            "name": _identifier(each.name),
        }
        for each in signatures
        if each.definition_digest
    ]
    return json.dumps(entries) + "\n"


def _builds_without(signatures: list[Signature]) -> dict[str, dict[tuple[str, ...], str]]:
    """For each shim with optional arrays, the shims that lack some."""
    found: dict[str, dict[tuple[str, ...], str]] = {}
    for each in (each for each in signatures if each.absent):
        whole = each.name.removesuffix("_without_".join(("", *each.absent)))
        if any(other.name == whole for other in signatures):
            found.setdefault(_identifier(whole), {})[each.absent] = _identifier(each.name)
    return found


def _classes(names: list[str]) -> dict[str, dict[str, str]]:
    """So that the shim of `Class.member` has that name too."""
    found: dict[str, dict[str, str]] = {}
    for name in (each for each in names if each.count(".") == 1):
        owner, member = name.split(".")
        found.setdefault(owner, {})[member] = _identifier(name)
    return {owner: members for owner, members in found.items() if owner not in names}


def docstring(text: str) -> str:
    """A literal with exactly this value, which keeps its line breaks."""
    escaped = "".join(
        c if c == "\n" or (c.isprintable() and c != "\\") else c.encode("unicode_escape").decode()
        for c in text
    )
    return '"""' + re.sub(r'"(?="|\Z)', r'\\"', escaped) + '"""'


def _mirror(package: str, sources: list[str]) -> dict[tuple[str, ...], str]:
    modules: dict[tuple[str, ...], str] = {}
    for source in sources:
        path = inner_path(package, source)
        owner = "gt-aot" if path[:1] in (("__main__",), (PRIVATE_DIR,)) else modules.get(path)
        if owner:
            raise BuildError(
                f"The shims of {source} belong in {shim_module(package, source)}, which "
                f"{owner} takes. Rename the module, or set another `package` in [tool.gt-aot]."
            )
        modules[path] = source
    return modules


def _describe(package: str, stencil: BuiltStencil) -> dict[str, object]:
    signature = stencil.signature
    results = [
        f"_np.{_numpy_type(r.array.dtype)}" if r.scalar else _hint(r.array, "_NDArray")
        for r in signature.results
    ]
    return {
        "name": _identifier(signature.name),
        "symbol": table_symbol(package, signature),
        "doc": None if stencil.doc is None else docstring(stencil.doc),
        "parameters": list(_declarations(signature, typed=False)),
        "typed_parameters": list(_declarations(signature, typed=True)),
        "returns_tuple": signature.returns_tuple,
        "takes_domain": signature.takes_domain,
        "is_gtscript": signature.gtscript is not None,
        "returns": f"tuple[{', '.join(results)}]"
        if signature.returns_tuple
        else "".join(results) or "None",
    }


def _declarations(signature: Signature, typed: bool) -> Iterator[str]:
    def declare(name: str, hint: str, default: str | None) -> str:
        head = f"{_identifier(name)}: {hint}" if typed else _identifier(name)
        return head if default is None else (" = " if typed else "=").join((head, default))

    keywords = False
    cartesian = signature.gtscript
    sizes = () if cartesian else keyword_sizes(signature)
    for position, parameter in enumerate((*signature.parameters, *sizes)):
        if typed and parameter.name in signature.external_parameters:
            continue
        if not keywords and (
            parameter.name in signature.keyword_only or position >= len(signature.parameters)
        ):
            keywords = True
            yield "*"
        default = parameter.default if isinstance(parameter, Scalar) else None
        literal = None if default is None else _literal(default)
        hint = _hint(parameter)
        if cartesian and parameter.name in (*cartesian.unused, *cartesian.none_by_default):
            hint += " | None"
            literal = "None" if parameter.name in cartesian.none_by_default else literal
        if parameter.name in signature.optional:
            hint, literal = f"{hint} | None", "None"
        yield declare(parameter.name, hint, literal)
    if cartesian:
        yield from ["*"] * (not keywords)
        yield from (declare(*each) for each in gtscript.CALL_KEYWORDS)
    if signature.takes_domain:
        yield declare("domain", "object", "None")
    if signature.takes_offset_provider:
        if not keywords:
            yield "*"
        if signature.tables:
            yield declare("offset_provider", "_OffsetProvider", None)
        else:
            yield declare("offset_provider", "_OffsetProvider | None", "None")


def _identifier(name: str) -> str:
    """Beside `Class.member`, only an SDFG built by hand has names that Python cannot spell."""
    if keyword.iskeyword(name):
        return f"{name}_"
    flat = name.replace(".", "_")
    return flat if flat.isidentifier() else ascii_name(name)


def _hint(parameter: Parameter, generic: str | None = None) -> str:
    if isinstance(parameter, Group):
        return f"tuple[{', '.join(map(_hint, parameter.members)) or '()'}]"
    if isinstance(parameter, Array):
        generic = generic or ("_Array" if parameter.kind == "array" else "_Field")
        return f"{generic}[_np.{_numpy_type(parameter.dtype)}]"
    builtin = parameter.dtype.lstrip("u").rstrip("0123456789")
    return f"{builtin} | _np.{_numpy_type(parameter.dtype)}"


def _numpy_type(dtype: str) -> str:
    return "bool_" if dtype == "bool" else dtype


def _literal(value: Value) -> str:
    if isinstance(value, complex):
        return f"complex({_literal(value.real)}, {_literal(value.imag)})"
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f'float("{value}")'
    return repr(value if isinstance(value, bool) else int(value))
