"""What a GTScript stencil adds to the emitted interfaces."""

from __future__ import annotations

import json
from collections.abc import Iterable

from gt_aot.emit.names import shim_module
from gt_aot.signature import Array, Signature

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
    """What `gt4py_stencil` searches."""
    entries = [
        {
            "stencil": each.gtscript.stencil,
            "function": each.gtscript.function,
            "source": each.gtscript.source,
            "types": each.gtscript.types,
            "externals": dict(each.gtscript.externals),
            "shim": [shim_module(package, each.module), each.name],
        }
        for each in signatures
        if each.gtscript
    ]
    return json.dumps(entries) + "\n"
