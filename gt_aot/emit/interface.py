"""A stencil's function in the C ABI, which the C++ and Fortran interfaces wrap."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass

from gt_aot.emit.names import ascii_name, c_names, c_prefix, digest, distinct, inner_path
from gt_aot.manifest import BuiltStencil, Model, to_json
from gt_aot.signature import Array, Scalar, Signature, leaves


@dataclass(frozen=True)
class Argument:
    parameter: Array | Scalar
    c_name: str
    is_result: bool = False
    is_scalar_result: bool = False

    @property
    def is_array(self) -> bool:
        return isinstance(self.parameter, Array)

    @property
    def written(self) -> bool:
        return self.is_result or (isinstance(self.parameter, Array) and self.parameter.written)


@dataclass(frozen=True)
class Function:
    stencil: BuiltStencil
    symbol: str
    arguments: tuple[Argument, ...]
    """The stencil's own, with tuples flattened; then tables, keyword sizes and results."""

    @property
    def signature(self) -> Signature:
        return self.stencil.signature


def functions_by_module(model: Model) -> dict[str, list[Function]]:
    """In an order that does not depend on how the stencils were found."""
    prefix = c_prefix(model.package)
    stencils = sorted(model.stencils, key=lambda s: (s.signature.module, s.signature.name))

    def spell(signature: Signature) -> str:
        path = inner_path(model.package, signature.module)
        symbol = ascii_name(".".join((prefix, *path, signature.name)))
        return symbol + "_" * (symbol in (f"{prefix}_last_error", f"{prefix}_abi_version"))

    symbols = distinct({s.signature.qualified_name: spell(s.signature) for s in stencils})
    modules = defaultdict(list)
    for stencil in stencils:
        signature = stencil.signature
        function = Function(stencil, symbols[signature.qualified_name], _arguments(signature))
        modules[signature.module].append(function)
    return dict(modules)


def keyword_sizes(signature: Signature) -> tuple[Scalar, ...]:
    return tuple(Scalar(size.name, "int64") for size in signature.sizes if size.formula is None)


def table_symbol(package: str, signature: Signature) -> str:
    """Under which the dispatcher finds the stencil. A shim of another signature finds nothing."""
    return f"{c_prefix(package)}_private_{digest(json.dumps(to_json(signature)), 16)}"


def api_symbol(package: str) -> str:
    return f"{c_prefix(package)}_private_api"


def result_names(signature: Signature) -> list[str]:
    """What hosts and messages call the results, whose own names are DaCe's."""
    taken = {leaf.name for leaf in (*leaves(signature.parameters), *signature.tables)}
    taken.update(size.name for size in signature.sizes)
    names = []
    for index in range(len(signature.results)):
        name = f"result_{index}" if signature.returns_tuple else "result"
        while name in taken:
            name += "_"
        names.append(name)
    return names


def _arguments(signature: Signature) -> tuple[Argument, ...]:
    own = (x for x in leaves(signature.parameters) if x.name not in signature.external_parameters)
    given = (*own, *signature.tables, *keyword_sizes(signature))
    results = result_names(signature)
    names = c_names([*(parameter.name for parameter in given), *results], taken={"context"})
    return (
        *(Argument(parameter, names[parameter.name]) for parameter in given),
        *(
            Argument(result.array, names[name], is_result=True, is_scalar_result=result.scalar)
            for name, result in zip(results, signature.results, strict=True)
        ),
    )
