"""`activate`, and how an active package finds the shim for one of the model's own stencils."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Mapping
from typing import Any, Literal

_PACKAGE = str(__package__).removesuffix(".aot._gt_aot")


class NotBuiltError(LookupError):
    is_unknown = True


def activate(missing: Literal["error", "jit"] = "error") -> None:
    """Makes the model's own DaCe and GT4Py stencils run this package's build.

    One that was not built, or differs from the build's, raises RuntimeError when it is called. With
    `missing="jit"` it goes to its own JIT, with a warning. Call this before importing the model,
    which then parses no stencil.
    """
    from . import active

    active.add(_PACKAGE, missing)


def by_definition(definition: Any, function: Any) -> tuple[Any, Any]:
    """The shim of a `@dace.program` or of a `gt4py.next` definition, and its `Survey`."""
    from .definitions import Survey

    name = f"{function.__module__}:{function.__qualname__}"
    survey = Survey(definition)
    if survey.digest is None:
        raise LookupError(
            f"{name} cannot be compared with the build, since it reaches a function that has no "
            "source file. Call its shim"
        )
    if entry := _built().get(survey.digest):
        return getattr(importlib.import_module(entry["module"]), entry["name"]), survey
    if any(entry["stencil"] == name for entry in _built().values()):
        raise LookupError(
            f"{name} is not what was built into {_PACKAGE}: its source, a function or constant "
            "that it reads, or a type differs. Run with the versions and the environment of the "
            "build, or build again"
        )
    raise NotBuiltError(
        f"{name} was not built into {_PACKAGE}. Add it to `stencils` in [tool.gt-aot]; for GT4Py, "
        "a run under `gt-aot record` adds all that it uses. Then build again"
    )


def of_gtscript(function: Any, externals: Mapping[str, Any], types: str) -> Any:
    from .gtscript_lookup import find

    return find(function, externals, types)


@functools.cache
def _built() -> dict[str, dict[str, Any]]:
    import json  # not with the model, since these are slow to import
    from pathlib import Path

    entries = json.loads(Path(__file__).with_name("definitions.json").read_bytes())
    return {entry["digest"]: entry for entry in entries}
