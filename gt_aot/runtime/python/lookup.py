"""`activate`, and how an active package finds the shim for one of the model's own stencils."""

from __future__ import annotations

import functools
import importlib
import os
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


def save_step(step: str, file: str | os.PathLike[str], /, *arguments: Any, **keywords: Any) -> None:
    """Writes a step's inputs to a file that a C, C++ or Fortran host loads.

    The arguments are those of a call, with the instance of a method first. Any may be left out.
    """
    from pathlib import Path

    from .steps import step_named

    step_named(step).save(Path(file), arguments, keywords)


def by_definition(definition: Any, function: Any, types: dict[str, str]) -> tuple[Any, Any]:
    """The shim of a `@dace.program` or of a `gt4py.next` definition, and its `Survey`.

    `types` are those of the arguments that it has no annotations for.
    """
    from .definitions import Survey
    from .gtscript_source import name_of

    name, survey = name_of(function), Survey(definition)
    if survey.digest is None:
        raise LookupError(
            f"{name} cannot be compared with the build, since it reaches a function that has no "
            "source file. Call its shim"
        )
    alike = [entry for entry in _built() if entry["digest"] == survey.digest]
    if entry := next((each for each in alike if each["types"] == types), None):
        return getattr(importlib.import_module(entry["module"]), entry["name"]), survey
    if alike:
        listed = ", ".join(f"{key}: {each}" for key, each in types.items())
        raise LookupError(f"{name} was not built for {listed}. {how_to_record()}")
    if any(entry["stencil"] == name for entry in _built()):
        raise LookupError(
            f"{name} is not what was built into {_PACKAGE}: its source, a function or constant "
            "that it reads, or a type differs. Run with the versions and the environment of the "
            "build, or build again"
        )
    raise NotBuiltError(
        f"{name} was not built into {_PACKAGE}. Add it to `stencils` in [tool.gt-aot], and build "
        f"again. {how_to_record()}"
    )


def any_build(definition: Any) -> tuple[str, Any]:
    """The name of one of its shims, whatever types that was built for, and its `Survey`."""
    from .definitions import Survey

    survey = Survey(definition)
    for entry in (each for each in _built() if each["digest"] == survey.digest):
        return f"{entry['module']}:{entry['name']}", survey
    raise NotBuiltError


def of_gtscript(function: Any, *how_it_is_made: Any) -> Any:
    from .gtscript_lookup import find

    return find(function, *how_it_is_made)


def how_to_record() -> str:
    return (
        "To get all that this run lacks at once, run it under `gt-aot record --compile -- COMMAND`"
        " in the project's folder before you build"
    )


@functools.cache
def _built() -> Any:
    import json  # not with the model, since these are slow to import
    from pathlib import Path

    return json.loads(Path(__file__).with_name("definitions.json").read_bytes())
