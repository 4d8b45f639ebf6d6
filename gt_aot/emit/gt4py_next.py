"""What a `gt4py.next` program adds to the emitted interfaces."""

from __future__ import annotations

import json
from collections.abc import Iterable

from gt_aot.emit.names import shim_module
from gt_aot.manifest import BuiltStencil
from gt_aot.signature import Signature


def takes_domain(signature: Signature) -> bool:
    """An operator does, in Python. A program has no keyword-only parameters."""
    return signature.convention == "gt4py.next" and "out" in signature.keyword_only


def index(package: str, stencils: Iterable[BuiltStencil]) -> str:
    """What `gt4py_backend` searches."""
    entries = [
        {
            "digest": each.signature.source_digest,
            "source": each.signature.module,
            "module": shim_module(package, each.signature.module),
            "name": each.signature.name,
            "on_gpu": "cuda" in dict(each.entries),
        }
        for each in stencils
        if each.signature.source_digest
    ]
    return json.dumps(entries) + "\n"
