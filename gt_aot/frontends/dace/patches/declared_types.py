"""Before 2.0.0b2, DaCe misreads an annotation that is postponed or optional."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

import dace


def standing_in(program: Any, descriptors: Mapping[str, Any]) -> AbstractContextManager[object]:
    """For its annotations. None is for an optional parameter that is absent."""
    declared = dict(program.signature.parameters)
    for name, descriptor in descriptors.items():
        annotation = dace.compiletime if descriptor is None else descriptor
        declared[name] = declared[name].replace(annotation=annotation)
    signature = program.signature.replace(parameters=list(declared.values()))
    return mock.patch.object(program, "signature", signature)
