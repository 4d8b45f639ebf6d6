"""What a GTScript stencil adds to the emitted interfaces."""

from __future__ import annotations

import json
from collections.abc import Iterable

from gt_aot.emit.names import shim_module
from gt_aot.signature import Array, ParameterUse, Signature, leaves

CALL_KEYWORDS = (
    ("domain", "_Domain", "None"),
    ("origin", "_Origin", "None"),
    ("validate_args", "bool", "True"),
    ("exec_info", "object", "None"),
)
"""Name, hint and default of what follows the stencil's own parameters in Python."""


def letters(signature: Signature) -> str:
    """`Stencil::parameters`, in upper case for those that are not read."""
    assert signature.gtscript
    unused = signature.gtscript.unused
    kinds = ((each.name, "a" if isinstance(each, Array) else "s") for each in signature.parameters)
    return "".join(kind.upper() if name in unused else kind for name, kind in kinds)


def index(package: str, signatures: Iterable[Signature]) -> str:
    """What `gt4py_stencil` and an activated model search."""
    entries = [
        {
            "stencil": each.gtscript.stencil,
            "function": each.gtscript.function,
            "source": each.gtscript.source,
            "dtypes": dict(each.gtscript.dtypes),
            "precision": each.gtscript.precision,
            "sets_precision": each.gtscript.sets_precision,
            "externals": dict(each.gtscript.externals),
            "varying": each.gtscript.varying,
            "parameters": dict(each.gtscript.external_parameters),
            "shim": [shim_module(package, each.module), each.name],
            "uses": [_described(use, each) for use in each.gtscript.uses],
            "least_levels": each.gtscript.least_levels,
        }
        for each in signatures
        if each.gtscript
    ]
    return json.dumps(entries) + "\n"


def _described(use: ParameterUse, signature: Signature) -> dict[str, object]:
    parameter = next(x for x in leaves(signature.parameters) if x.name == use.name)
    is_field = isinstance(parameter, Array)
    axes = [x.name for x in getattr(parameter, "dimensions", ()) if x.name] if is_field else None
    return {**vars(use), "dtype": parameter.dtype, "axes": axes}
